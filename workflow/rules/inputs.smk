job = Stage(plan.arrays)


rule arrays:
    """Store PULSE's variables as memory-mapped arrays, which all models and folds share."""
    input:
        hourly=job.input("hourly"),
        stays=job.input("stays"),
        job=job.record,
    output:
        folder=directory(paths.ARRAYS),
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


job = Stage(plan.column)


rule column:
    """The same for one other variable."""
    input:
        hourly=job.input("hourly"),
        stays=job.input("stays"),
        job=job.record,
    output:
        folder=directory(paths.COLUMN),
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


job = Stage(plan.fitted.history)


rule history:
    """Summarise each stay so far."""
    input:
        samples=job.input("samples"),
        features=job.input("features"),
        job=job.record,
    output:
        folder=directory(paths.HISTORY),
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        REUSING + RUN


job = Stage(plan.draws)


rule draws:
    """Draw the small test set."""
    input:
        samples=job.input("samples"),
        job=job.record,
    output:
        draws=paths.DRAWS,
    log:
        job.log,
    localrule: True
    conda:
        "../../envs/icubench.yaml"
    shell:
        RUN
