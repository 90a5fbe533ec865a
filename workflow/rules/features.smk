rule arrays:
    input:
        hourly="results/data/{dataset}/hourly.parquet",
        stays="results/data/{dataset}/stays.parquet",
    output:
        arrays=directory("results/data/{dataset}/arrays"),
    log:
        "results/logs/arrays/{dataset}.log",
    conda:
        "../../envs/icubench.yaml"
    resources:
        mem_mb=needs.mem_mb("arrays"),
        runtime=needs.runtime("arrays"),
    params:
        key=lambda wildcards: plan.arrays_key(wildcards.dataset),
    shell:
        run_script("arrays", "--hourly {input.hourly:q} --stays {input.stays:q} --arrays {output.arrays:q}")


rule draws:
    input:
        samples="results/data/{dataset}/{task}/samples.parquet",
    output:
        draws="results/data/{dataset}/{task}/draws.parquet",
    log:
        "results/logs/draws/{dataset}/{task}.log",
    localrule: True
    conda:
        "../../envs/icubench.yaml"
    params:
        spec=lambda wildcards: plan.draws_spec(wildcards.dataset, wildcards.task),
    shell:
        run_script("draws", "--spec {params.spec:q} --samples {input.samples:q} --draws {output.draws:q}")
