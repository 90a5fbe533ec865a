"""Acute kidney injury, predicted every hour."""

import polars as pl

from icubench.clinical import kdigo
from icubench.clinical.signals import LAST_HOUR
from icubench.tasks.cohort import Job
from icubench.tasks.onset import finish_onset, onset_cohort, supplied_onsets

MAX_BASELINE = 4  # mg/dL: above it, the kidneys had failed before the stay


def _kidneys(signals: pl.DataFrame, by_kdigo: bool) -> pl.DataFrame:
    crea, hour = pl.col("crea"), pl.col("hour")
    baselines = (
        kdigo.creatinine(signals)
        .group_by("stay_id")
        .agg(
            before=crea.filter(hour < 0).min(),
            in_icu=crea.filter(hour >= 0).first(),
            in_icu_hour=hour.filter(hour >= 0).first(),
        )
    )
    return baselines.join(kdigo.onsets(signals, by_kdigo), on="stay_id", how="full", coalesce=True)


def build(job: Job) -> None:
    kidneys = job.from_signals(lambda signals: _kidneys(signals, job.protocol.urine_criterion == "kdigo"))
    if (supplied := supplied_onsets(job)) is not None:
        kidneys = supplied.join(kidneys.drop("onset_hour"), on="stay_id", how="left")
    cohort = onset_cohort(job, kidneys)
    # The baseline is the lowest of the values before admission and the first one after.
    failed = pl.min_horizontal("before", "in_icu") > MAX_BASELINE
    if job.looks_ahead:
        cohort.exclude("baseline creatinine at most 4 mg/dL", failed)
    else:
        cohort.step(
            "baseline creatinine, as known so far, at most 4 mg/dL",
            first=pl.when(pl.col("before") > MAX_BASELINE).then(pl.col("in_icu_hour").fill_null(LAST_HOUR + 1)),
            last=pl.when(failed).then(pl.col("in_icu_hour") - 1),
        )
    finish_onset(job, cohort)
