"""Death in the ICU or in hospital, predicted once, at the end of the first day."""

import polars as pl

from icubench.tasks.cohort import Job, base_cohort, finish


def build(job: Job) -> None:
    # YAIB's first day has 25 rows.
    hour = job.task.window_hours - (0 if job.looks_ahead else 1)
    cohort = base_cohort(job, job.stays.with_columns(outcome=f"died_{job.task.death}"), hour, hour)
    if job.looks_ahead:
        least = job.task.window_hours + job.task.horizon_hours
        cohort.exclude(f"no ICU death before hour {least}", pl.col("died_icu") & (pl.col("death_minute") < least * 60))
        cohort.exclude(f"lasts {least} hours or more", pl.col("los_minutes") < least * 60)
    cohort.exclude("outcome is known", pl.col("outcome").is_null())
    finish(job, cohort.samples(pl.col("outcome")), cohort.steps, cohort.stays["stay_id"])
