job = Stage(plan.data.synthesize)


rule synthesize:
    """Invent stays, in a public database's raw layout."""
    input:
        job=job.record,
    output:
        folder=directory(paths.SYNTHETIC),
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


job = Stage(plan.data.download)


rule download:
    """Fetch an open demo or challenge. It runs locally, since compute nodes may have no internet."""
    input:
        job=job.record,
    output:
        folder=directory(paths.DOWNLOAD),
    log:
        job.log,
    localrule: True
    conda:
        "../../envs/icubench.yaml"
    shell:
        RUN


job = Stage(plan.data.extract)


rule extract:
    """Read the raw files once, into typed tables in shards."""
    input:
        raw=job.input("raw"),
        job=job.record,
    output:
        staged=directory(paths.STAGED),
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        REUSING + RUN


job = Stage(plan.data.resample)


rule resample:
    """Turn those into stays and events, and the events into one row an hour."""
    input:
        staged=job.input("staged"),
        job=job.record,
    output:
        stays=paths.STAYS,
        events=directory(paths.EVENTS),
        hourly=paths.HOURLY,
        about=paths.ABOUT_DATASET,
        quality=paths.QUALITY,
        coverage=paths.COVERAGE,
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        REUSING + RUN


job = Stage(plan.data.variable)


rule variable:
    """Make the events and the hourly column of one user-defined variable."""
    input:
        dataset=job.input("dataset"),
        variables=job.input("variables"),
        raw=job.input("raw"),
        job=job.record,
    output:
        events=paths.VARIABLE_EVENTS,
        hourly=paths.VARIABLE_HOURLY,
        quality=paths.VARIABLE_QUALITY,
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN
