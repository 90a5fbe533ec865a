job = Stage(plan.data.cohort)


rule cohort:
    """Apply a task's exclusions, label its samples, and split them by patient."""
    input:
        staged=job.input("staged"),
        dataset=job.input("dataset"),
        variables=job.input("variables"),
        linked=job.input("linked"),
        job=job.record,
    output:
        samples=paths.SAMPLES,
        attrition=paths.ATTRITION,
        split=paths.SPLIT,
    log:
        job.log,
    wildcard_constraints:
        task=plan.tasks_where(lambda task: not (is_dos(task) or plan.has_unknown_folds(task))),
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        REUSING + RUN


job = Stage(plan.data.cohort)


checkpoint cohort_by_group:
    """The same with a fold for each hospital or other group. Only then is the number of fits known."""
    input:
        staged=job.input("staged"),
        dataset=job.input("dataset"),
        variables=job.input("variables"),
        linked=job.input("linked"),
        job=job.record,
    output:
        samples=paths.SAMPLES,
        attrition=paths.ATTRITION,
        split=paths.SPLIT,
    log:
        job.log,
    wildcard_constraints:
        task=plan.tasks_where(plan.has_unknown_folds),
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        REUSING + RUN


job = Stage(plan.data.sofa)


rule sofa:
    """Work out MIMIC-IV's hourly SOFA, as mimic-code does."""
    input:
        staged=job.input("staged"),
        job=job.record,
    output:
        sofa=paths.SOFA,
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


job = Stage(plan.data.cohort)


rule dos:
    """Make MIMIC-DOS: its pool, its features, and its locked and training cases."""
    input:
        staged=job.input("staged"),
        dataset=job.input("dataset"),
        variables=job.input("variables"),
        sofa=job.input("sofa"),
        job=job.record,
    output:
        samples=paths.SAMPLES,
        attrition=paths.ATTRITION,
        split=paths.SPLIT,
        pool=paths.POOL,
        by_hour=paths.LABEL_BY_HOUR,
    log:
        job.log,
    wildcard_constraints:
        task=plan.tasks_where(is_dos),
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


job = Stage(plan.data.export_meds)


rule export_meds:
    """Write a task's labels and its dataset's events in MEDS's schemas."""
    input:
        stays=job.input("stays"),
        dataset=job.input("dataset"),
        samples=job.input("samples"),
        job=job.record,
    output:
        folder=directory(paths.MEDS),
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN
