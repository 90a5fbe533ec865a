rule cohort:
    input:
        stays="results/data/{dataset}/stays.parquet",
        signals="results/data/{dataset}/signals",
        about="results/data/{dataset}/dataset.json",
        tables="results/data/{dataset}/tables",
    output:
        samples="results/data/{dataset}/{task}/samples.parquet",
        attrition="results/data/{dataset}/{task}/attrition.csv",
        split="results/data/{dataset}/{task}/split.json",
    log:
        "results/logs/cohort/{dataset}/{task}.log",
    wildcard_constraints:
        task=plan.data.task_pattern(dos=False),
    conda:
        "../../envs/icubench.yaml"
    threads: needs.shard_threads
    resources:
        mem_mb=needs.mem_mb("shards"),
        runtime=needs.runtime("shards"),
    params:
        spec=lambda wildcards: plan.data.task_spec(wildcards.dataset, wildcards.task),
    shell:
        run_script(
            "cohort", "--spec {params.spec:q} --stays {input.stays:q} --samples {output.samples:q} --threads {threads}"
        )


rule dos:
    input:
        tables="results/data/{dataset}/tables",
        sofa="results/data/{dataset}/sofa.parquet",
    output:
        samples="results/data/{dataset}/{task}/samples.parquet",
        pool="results/data/{dataset}/{task}/pool.parquet",
        by_hour="results/data/{dataset}/{task}/label_by_hour.csv",
        attrition="results/data/{dataset}/{task}/attrition.csv",
        split="results/data/{dataset}/{task}/split.json",
    log:
        "results/logs/cohort/{dataset}/{task}.log",
    wildcard_constraints:
        task=plan.data.task_pattern(dos=True),
    conda:
        "../../envs/icubench.yaml"
    threads: needs.shard_threads
    resources:
        mem_mb=needs.mem_mb("shards"),
        runtime=needs.runtime("shards"),
    params:
        spec=lambda wildcards: plan.data.task_spec(wildcards.dataset, wildcards.task),
    shell:
        run_script(
            "dos",
            "--spec {params.spec:q} --tables {input.tables:q} --sofa {input.sofa:q} --samples {output.samples:q} "
            "--threads {threads}",
        )


rule export_meds:
    input:
        stays="results/data/{dataset}/stays.parquet",
        samples="results/data/{dataset}/{task}/samples.parquet",
    output:
        folder=directory("results/meds/{dataset}/{task}"),
    log:
        "results/logs/export_meds/{dataset}/{task}.log",
    conda:
        "../../envs/icubench.yaml"
    resources:
        mem_mb=needs.mem_mb("shards"),
        runtime=needs.runtime("shards"),
    params:
        spec=lambda wildcards: plan.data.export_spec(wildcards.dataset, wildcards.task),
    shell:
        run_script("export_meds", "--stays {input.stays:q} --samples {input.samples:q} --folder {output.folder:q}")
