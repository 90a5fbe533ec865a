rule cohort:
    input:
        stays="results/data/{dataset}/stays.parquet",
        events="results/data/{dataset}/events",
        about="results/data/{dataset}/dataset.json",
        tables="results/data/{dataset}/tables",
        for_sql=lambda wildcards: plan.data.sql_inputs(wildcards.dataset, wildcards.task),
        linked=lambda wildcards: expand(
            "results/data/{other}/stays.parquet", other=plan.data.linked(wildcards.dataset, wildcards.task)
        ),
        job=job_file("cohort/{dataset}/{task}", plan.data.task_spec),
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
    shell:
        REUSING + run_script("cohort", "--stays {input.stays:q} --samples {output.samples:q} --threads {threads}")


rule dos:
    input:
        tables="results/data/{dataset}/tables",
        sofa="results/data/{dataset}/sofa.parquet",
        for_sql=lambda wildcards: plan.data.sql_inputs(wildcards.dataset, wildcards.task),
        job=job_file("cohort/{dataset}/{task}", plan.data.task_spec),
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
    shell:
        run_script(
            "dos",
            "--tables {input.tables:q} --sofa {input.sofa:q} --samples {output.samples:q} " "--threads {threads}",
        )


rule export_meds:
    input:
        stays="results/data/{dataset}/stays.parquet",
        events="results/data/{dataset}/events",
        samples="results/data/{dataset}/{task}/samples.parquet",
        job=job_file("export_meds/{dataset}/{task}", plan.data.export_spec),
    output:
        folder=directory("results/meds/{dataset}/{task}"),
    log:
        "results/logs/export_meds/{dataset}/{task}.log",
    conda:
        "../../envs/icubench.yaml"
    resources:
        mem_mb=needs.mem_mb("shards"),
        runtime=needs.runtime("shards"),
    shell:
        run_script("export_meds", "--stays {input.stays:q} --samples {input.samples:q} --folder {output.folder:q}")
