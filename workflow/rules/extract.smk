rule synthesize:
    output:
        folder=directory("results/synthetic/{dataset}"),
    log:
        "results/logs/synthesize/{dataset}.log",
    conda:
        "../../envs/icubench.yaml"
    resources:
        mem_mb=needs.mem_mb("synthesize"),
        runtime=needs.runtime("synthesize"),
    params:
        spec=lambda wildcards: plan.data.origin_spec(wildcards.dataset),
    shell:
        run_script("synthesize", "--spec {params.spec:q} --folder {output.folder:q}")


rule download:
    output:
        folder=directory("results/downloads/{dataset}"),
    log:
        "results/logs/download/{dataset}.log",
    localrule: True  # compute nodes may have no internet
    conda:
        "../../envs/icubench.yaml"
    params:
        spec=lambda wildcards: plan.data.origin_spec(wildcards.dataset),
    shell:
        run_script("download", "--spec {params.spec:q} --folder {output.folder:q}")


rule extract:
    input:
        raw=lambda wildcards: plan.data.raw_input(wildcards.dataset),
    output:
        tables=directory("results/data/{dataset}/tables"),
    log:
        "results/logs/extract/{dataset}.log",
    conda:
        "../../envs/icubench.yaml"
    threads: needs.extract_threads
    resources:
        mem_mb=needs.extract_mem_mb,
        runtime=needs.runtime("scan"),
    params:
        spec=lambda wildcards: plan.data.extract_spec(wildcards.dataset),
    shell:
        run_script("extract", "--spec {params.spec:q} --tables {output.tables:q} --threads {threads}")
