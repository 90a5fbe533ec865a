"""Death in the ICU or in hospital, predicted once, at the end of the first day."""

import polars as pl

from icubench.tasks.cohort import CohortJob, base_cohort, finish
from icubench.tasks.steps import Step, excluding

_YAIB_GAP_HOURS = 6  # that a stay must outlast its window


def _outcome(job: CohortJob, hour: int) -> pl.Expr:
    died = pl.col(f"died_{job.task.death}")
    horizon = job.task.death_within_hours
    if horizon is None:
        return died
    end = (hour + 1 + horizon) * 60
    # Without a time of death, a stay that outlasts the horizon still shows survival.
    in_time = pl.coalesce(pl.col("death_minute") <= end, pl.when(pl.col("los_minutes") > end).then(False))
    return died & in_time


def _by_eligibility(choice: str, window: int) -> tuple[int, list[Step]]:
    """The hour of the prediction, and further steps. YAIB's first day has 25 rows."""
    least = window + _YAIB_GAP_HOURS
    outlasting = [
        excluding(f"no ICU death before hour {least}", pl.col("died_icu") & (pl.col("death_minute") < least * 60)),
        excluding(f"lasts {least} hours or more", pl.col("los_minutes") < least * 60),
    ]
    return {"so_far": (window - 1, list[Step]()), "whole_stay": (window, outlasting)}[choice]


def build(job: CohortJob) -> None:
    hour, steps = _by_eligibility(job.protocol.eligibility, job.task.window_hours)
    cohort = base_cohort(job, job.stays.with_columns(outcome=_outcome(job, hour)), hour, hour)
    cohort.take(steps)
    job.warn(cohort.stays["outcome"].null_count(), "stays are left out because their outcome is not recorded")
    cohort.exclude("outcome is known", pl.col("outcome").is_null())
    finish(job, cohort.samples(pl.col("outcome")), cohort.steps, cohort.stays["stay_id"])
