job = Stage(plan.fitted.fit_member)


rule fit_member:
    """Fit one member of an ensemble in one of its inner folds."""
    input:
        samples=job.input("samples"),
        features=job.input("features"),
        histories=job.input("histories"),
        job=job.record,
    output:
        folder=directory(paths.MEMBER),
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


ruleorder: fit > fit_on_all
ruleorder: fit > predict


job = Stage(plan.fitted.fit)


rule fit:
    """Fit a model, or blend an ensemble's members, and score the test split."""
    input:
        samples=job.input("samples"),
        features=job.input("features"),
        histories=job.input("histories"),
        members=job.input("members"),
        job=job.record,
    output:
        model=directory(paths.MODEL),
        predictions=paths.LOCAL_PREDICTIONS,
    log:
        job.log,
    wildcard_constraints:
        task=plan.tasks_where(lambda task: not plan.has_folds(task)),
        trained_on=r"[^/+]+",
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


job = Stage(plan.fitted.fit)


rule fit_on_all:
    """Fit on a pool of datasets, or on all stays of a task with folds. Neither has one test split."""
    input:
        samples=job.input("samples"),
        features=job.input("features"),
        histories=job.input("histories"),
        members=job.input("members"),
        job=job.record,
    output:
        model=directory(paths.MODEL),
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


job = Stage(plan.fitted.fit_fold)


rule fit_fold:
    """Fit one fold of a cross-validation, and score the samples that it leaves out."""
    input:
        samples=job.input("samples"),
        features=job.input("features"),
        histories=job.input("histories"),
        members=job.input("members"),
        job=job.record,
    output:
        model=directory(paths.FOLD_MODEL),
        predictions=directory(paths.FOLD_PREDICTIONS),
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


job = Stage(plan.fitted.seed)


rule seed:
    """Fit again under another seed, for the spread of the score."""
    input:
        samples=job.input("samples"),
        features=job.input("features"),
        histories=job.input("histories"),
        model=job.input("model"),
        job=job.record,
    output:
        result=paths.SEED,
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


job = Stage(plan.fitted.day_zero)


rule day_zero:
    """Fit on more and more local stays, from scratch and from each transferred model."""
    input:
        samples=job.input("samples"),
        features=job.input("features"),
        histories=job.input("histories"),
        draws=job.input("draws"),
        transferred=job.input("transferred"),
        job=job.record,
    output:
        result=paths.DAY_ZERO,
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN
