rule report:
    input:
        tables="results/tables",
        cohorts=plan.evaluation.report_files(),
    output:
        index="results/report/index.html",
    log:
        "results/logs/report.log",
    conda:
        "../../envs/icubench.yaml"
    resources:
        mem_mb=lambda wildcards, attempt: 3000 * attempt,
        runtime=lambda wildcards, attempt: 30 * attempt,
    params:
        spec=lambda wildcards: plan.evaluation.report_spec(),
    shell:
        run_script("report", "--spec {params.spec:q} --tables {input.tables:q} --index {output.index:q}")
