job = Stage(plan.pages.report)


rule report:
    """Write the site."""
    input:
        tables=job.input("tables"),
        datasets=job.input("datasets"),
        cohorts=job.input("cohorts"),
        job=job.record,
    output:
        index=paths.REPORT,
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN


job = Stage(plan.pages.papers)


rule papers:
    """Write the papers' figures and tables, beside the published values."""
    input:
        tables=job.input("tables"),
        datasets=job.input("datasets"),
        cohorts=job.input("cohorts"),
        job=job.record,
    output:
        papers=paths.PAPERS,
    log:
        job.log,
    localrule: True
    conda:
        "../../envs/icubench.yaml"
    shell:
        RUN


job = Stage(plan.pages.leaderboard)


rule leaderboard:
    """Last of all, so that this one target builds the site too, and the run ends with the top rows."""
    input:
        tables=job.input("tables"),
        report=job.input("report"),
        job=job.record,
    output:
        leaderboard=paths.LEADERBOARD,
    log:
        job.log,
    localrule: True
    conda:
        "../../envs/icubench.yaml"
    shell:
        RUN_ALOUD


job = Stage(plan.pages.cases)


rule cases:
    """Write the case viewer. It holds patient data, so the default run leaves it out."""
    input:
        records=job.input("records"),
        predictions=job.input("predictions"),
        transcripts=job.input("transcripts"),
        models=job.input("models"),
        job=job.record,
    output:
        index=paths.CASES,
    log:
        job.log,
    conda:
        "../../envs/icubench.yaml"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        RUN_ALOUD


job = Stage(plan.pages.study)


rule study_results:
    """Summarise the clinician study's ratings so far."""
    input:
        job=job.record,
    output:
        summary=paths.STUDY_SUMMARY,
        ratings=paths.STUDY_RATINGS,
    log:
        job.log,
    localrule: True
    conda:
        "../../envs/icubench.yaml"
    shell:
        RUN_ALOUD
