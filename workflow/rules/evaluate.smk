rule evaluate:
    input:
        cohort=lambda wildcards: plan.cohort_files(wildcards.dataset, wildcards.task),
        stays="results/data/{dataset}/stays.parquet",
        predictions="results/predictions/{model}/{method}/{task}/{trained_on}/{dataset}.parquet",
    output:
        metrics="results/metrics/{model}/{method}/{task}/{trained_on}/{dataset}.json",
    log:
        "results/logs/evaluate/{model}/{method}/{task}/{trained_on}/{dataset}.log",
    localrule: True
    conda:
        "../../envs/icubench.yaml"
    resources:
        mem_mb=needs.mem_mb("evaluate"),
    params:
        spec=lambda wildcards: plan.evaluation.metrics_spec(stem(wildcards)),
    shell:
        run_script(
            "evaluate", "--spec {params.spec:q} --predictions {input.predictions:q} --metrics {output.metrics:q}"
        )


rule aggregate:
    input:
        result_paths(plan.evaluation.manifest),
        session.last_failure(),
    output:
        tables=directory("results/tables"),
    log:
        "results/logs/aggregate.log",
    localrule: True
    conda:
        "../../envs/icubench.yaml"
    params:
        manifest=lambda wildcards: plan.evaluation.manifest_file(),
    shell:
        run_script("aggregate", "--manifest {params.manifest:q} --tables {output.tables:q}")


# Last of all, so that this one target builds the report too and the run ends with the top rows.
rule leaderboard:
    input:
        tables="results/tables",
        report=["results/report/index.html"] if plan.config.report.enabled else [],
    output:
        leaderboard="results/leaderboard.csv",
    log:
        "results/logs/leaderboard.log",
    localrule: True
    conda:
        "../../envs/icubench.yaml"
    shell:
        run_script("leaderboard", "--tables {input.tables:q} --leaderboard {output.leaderboard:q}")
