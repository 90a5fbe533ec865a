"""Hourly samples of a task that predicts a first onset."""

import polars as pl

from icubench.tasks.cohort import CohortJob, Selection, base_cohort, finish
from icubench.tasks.steps import FOR_ONSETS, by_onset_labels

_ONSET = pl.col("onset_hour")


def source_onsets(job: CohortJob) -> pl.DataFrame | None:
    if job.task.kind not in (job.about.get("source_onsets") or []):
        return None
    minute = pl.col(f"{job.task.kind}_onset_minute")
    late = (minute > pl.col("los_minutes")).fill_null(False) & job.ends_at_discharge
    job.warn(
        job.stays.filter(late).height, "of the source's onsets lie after the discharge, so their stays are negative"
    )
    job.warn(job.stays.filter(minute < 0).height, "of the source's onsets lie before the admission")
    return job.stays.select("stay_id", onset_hour=pl.when(~late).then(minute // 60).cast(pl.Int32))


def onset_cohort(job: CohortJob, onsets: pl.DataFrame) -> Selection:
    """`onsets` has stay_id, onset_hour, and whatever else the task's own exclusions need."""
    stays = job.stays.join(onsets, on="stay_id", how="left", maintain_order="left")
    if job.ends_at_discharge:
        stays = stays.with_columns(pl.when(pl.col("los_minutes") // 60 >= _ONSET).then(_ONSET))
    stays = stays.with_columns(
        hospital_has_cases=_ONSET.is_not_null().any().over("hospital"),
    )
    cohort = base_cohort(job, stays, job.task.window_hours - 1, job.last_hour)
    cohort.take(FOR_ONSETS[job.protocol.eligibility])
    return cohort


def finish_onset(job: CohortJob, cohort: Selection) -> None:
    horizon = job.task.horizon_hours
    cohort.take([by_onset_labels(job.protocol.onset_labels, horizon)])
    if job.protocol.onset_labels == "around":  # YAIB sees no onset beyond its hourly table
        on_grid = pl.min_horizontal(pl.col("los_minutes") // 60, job.max_hours) >= _ONSET
        cohort.stays = cohort.stays.with_columns(pl.when(on_grid).then(_ONSET))
    samples = cohort.samples((_ONSET - pl.col("hour") <= horizon).fill_null(False))
    finish(job, samples, cohort.steps, cohort.stays["stay_id"])
