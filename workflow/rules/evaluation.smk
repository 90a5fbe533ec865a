job = Stage(plan.evaluation.evaluate)


rule evaluate:
    """Work out one method's metrics and their resamples."""
    input:
        predictions=job.input("predictions"),
        samples=job.input("samples"),
        draws=job.input("draws"),
        stays=job.input("stays"),
        job=job.record,
    output:
        metrics=paths.METRICS,
    log:
        job.log,
    localrule: True
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


job = Stage(plan.evaluation.importance)


rule importance:
    """Swap each variable between test stays, and score one model again."""
    input:
        samples=job.input("samples"),
        features=job.input("features"),
        models=job.input("models"),
        job=job.record,
    output:
        result=paths.IMPORTANCE,
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


job = Stage(plan.evaluation.aggregate)


rule aggregate:
    """Rank the methods, and write the tables."""
    input:
        metrics=job.input("metrics"),
        importance=job.input("importance"),
        seeds=job.input("seeds"),
        day_zero=job.input("day_zero"),
        datasets=job.input("datasets"),
        patients=job.input("patients"),
        job=job.record,
    output:
        tables=directory(paths.TABLES),
    log:
        job.log,
    localrule: True
    conda:
        "../../envs/icubench.yaml"
    shell:
        RUN
