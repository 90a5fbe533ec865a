job = Stage(plan.predictions.predict)


rule predict:
    """Score a dataset with a model that was fitted elsewhere, or join the predictions of its own folds."""
    input:
        samples=job.input("samples"),
        features=job.input("features"),
        histories=job.input("histories"),
        models=job.input("models"),
        folds=job.input("folds"),
        job=job.record,
    output:
        predictions=paths.PREDICTIONS,
    log:
        job.log,
    wildcard_constraints:
        method=r"supervised(\+validation|\+validation_split)?",
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


job = Stage(plan.predictions.outside)


rule outside:
    """Take in predictions that were made elsewhere."""
    input:
        samples=job.input("samples"),
        job=job.record,
    output:
        predictions=paths.OUTSIDE_PREDICTIONS,
    log:
        job.log,
    wildcard_constraints:
        method=r"outside(\+validation)?",
    localrule: True
    conda:
        "../../envs/icubench.yaml"
    shell:
        RUN


job = Stage(plan.predictions.recalibrate)


rule recalibrate:
    """Map any method's predictions to risks, by local validation samples."""
    input:
        samples=job.input("samples"),
        features=job.input("features"),
        plain=job.input("plain"),
        validation=job.input("validation"),
        job=job.record,
    output:
        predictions=paths.PREDICTIONS,
    log:
        job.log,
    wildcard_constraints:
        method=r"([^/]+\+)?recalibrated",
    localrule: True
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


job = Stage(plan.predictions.score)


rule score:
    """Score every hour of a dataset, with no labels."""
    input:
        features=job.input("features"),
        model=job.input("model"),
        job=job.record,
    output:
        scores=paths.SCORES,
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN
