"""Acute kidney injury, predicted every hour."""

import polars as pl

from icubench.clinical import kdigo, urine
from icubench.clinical.events import hour_of, per_hour
from icubench.clinical.urine import KIDNEY_INPUTS
from icubench.core.variables import SUPERSEDED
from icubench.tasks.cohort import CohortJob
from icubench.tasks.labels.onset import finish_onset, onset_cohort, source_onsets
from icubench.tasks.steps import Step, excluding

MAX_BASELINE = 4  # mg/dL: above it, the kidneys had failed before the stay
_REVISED = "crea" + SUPERSEDED  # it was known, whatever came later
_CAN_BE_JUDGED = Step(
    "a creatinine, or urine and a weight, so far", first=pl.coalesce("judged_from", pl.col("last") + 1)
)


def _baselines(events: pl.DataFrame, job: CohortJob) -> pl.DataFrame:
    """The baseline is the lowest of the values before admission and the first one after.

    Gives the hours in which the first of these above the limit, and the first within it, became known.
    """
    hour = pl.col("hour")
    known = pl.col("known")
    high = pl.col("crea") > MAX_BASELINE
    results = per_hour(events, "crea", hour_of(pl.col("known_minute").max(), job.protocol))
    values = kdigo.creatinine(events).with_columns(known=results["crea"])
    candidates = values.filter((hour < 0) | (hour == hour.filter(hour >= 0).min().over("stay_id")))
    return candidates.group_by("stay_id").agg(high_from=known.filter(high).min(), low_from=known.filter(~high).min())


def _judged_from(events: pl.DataFrame, job: CohortJob) -> pl.DataFrame:
    """The first hour by whose end a creatinine was known, or a urine volume of the stay and a weight."""

    def first(rows: pl.Expr) -> pl.Expr:
        return pl.col("known_minute").filter(rows).min()

    variable = pl.col("variable")
    volume = first((variable == "urine") & (pl.col("minute") >= 0))
    weight = first(variable == "weight")
    by_urine = pl.when(volume.is_not_null(), weight.is_not_null()).then(pl.max_horizontal(volume, weight))
    known = pl.min_horizontal(first(variable.is_in(["crea", _REVISED])), by_urine)
    return events.group_by("stay_id").agg(judged_from=hour_of(known, job.protocol))


def _kidneys(events: pl.DataFrame, job: CohortJob) -> pl.DataFrame:
    onsets = kdigo.onsets(events, job.protocol.urine_criterion == "kdigo", job.task.stage)
    judged = urine.unjudged(events, events.select("stay_id").unique()).join(
        _judged_from(events, job), on="stay_id", how="left"
    )
    return judged.join(_baselines(events, job), on="stay_id", how="left").join(onsets, on="stay_id", how="left")


def _baseline_step(job: CohortJob) -> Step:
    high = pl.col("high_from")
    low = pl.col("low_from")
    from_the_start = high <= pl.col("first")
    low_or_never = low.fill_null(job.max_hours + 1)
    return {
        "whole_stay": excluding("baseline creatinine at most 4 mg/dL", high.is_not_null() & low.is_null()),
        "so_far": Step(
            "baseline creatinine, as known so far, at most 4 mg/dL",
            first=pl.when(from_the_start).then(low_or_never),
            last=pl.when(~from_the_start, high < low_or_never).then(high - 1),
        ),
    }[job.protocol.eligibility]


def build(job: CohortJob) -> None:
    kidneys = job.from_events([*KIDNEY_INPUTS, _REVISED], lambda events: _kidneys(events, job))
    of_source = source_onsets(job) if job.task.stage == 1 else None  # an export's own onsets have no stage
    if of_source is not None:
        kidneys = of_source.join(kidneys.drop("onset_hour"), on="stay_id", how="left")
    cohort = onset_cohort(job, kidneys)
    cohort.take([_baseline_step(job)])
    if of_source is None and not job.looks_ahead:
        cohort.take([_CAN_BE_JUDGED])
    if of_source is None and job.protocol.urine_criterion == "kdigo":
        negative = cohort.stays.filter(pl.col("onset_hour").is_null())
        job.warn(negative.filter("no_weight").height, "negative stays have urine but no weight to judge it by")
    finish_onset(job, cohort)
