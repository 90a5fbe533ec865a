job = Stage(plan.from_elsewhere.receive)


rule receive:
    """Open a pack or a formula, and hold what it needs against the site's cohort."""
    input:
        samples=job.input("samples"),
        features=job.input("features"),
        job=job.record,
    output:
        model=directory(paths.EXTERNAL_MODEL),
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


job = Stage(plan.from_elsewhere.predict_external)


rule predict_external:
    """Score every sample with it."""
    input:
        samples=job.input("samples"),
        features=job.input("features"),
        models=job.input("models"),
        job=job.record,
    output:
        predictions=paths.PREDICTIONS,
    log:
        job.log,
    wildcard_constraints:
        method=r"(pretrained|formula)(\+validation|\+validation_split)?",
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


job = Stage(plan.from_elsewhere.adapt)


rule adapt:
    """Go on from it with the local labels."""
    input:
        samples=job.input("samples"),
        features=job.input("features"),
        received=job.input("received"),
        job=job.record,
    output:
        model=directory(paths.ADAPTED_MODEL),
        predictions=paths.ADAPTED_PREDICTIONS,
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


ruleorder: day_zero_external > day_zero


job = Stage(plan.from_elsewhere.day_zero_external)


rule day_zero_external:
    """Do so with more and more local stays."""
    input:
        samples=job.input("samples"),
        features=job.input("features"),
        draws=job.input("draws"),
        transferred=job.input("transferred"),
        job=job.record,
    output:
        result=paths.DAY_ZERO,
    log:
        job.log,
    wildcard_constraints:
        model=plan.models_where(lambda model: model in plan.external),
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


job = Stage(plan.pages.summary)


rule summary:
    """Write the aggregates that may leave the hospital."""
    input:
        tables=job.input("tables"),
        datasets=job.input("datasets"),
        cohorts=job.input("cohorts"),
        job=job.record,
    output:
        summary=paths.SUMMARY,
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN
