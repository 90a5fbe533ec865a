"""Sepsis, predicted every hour."""

import polars as pl

from icubench.clinical import sepsis3
from icubench.tasks.cohort import CohortJob
from icubench.tasks.labels.onset import finish_onset, onset_cohort, source_onsets


def _without_drugs(stays: pl.DataFrame) -> pl.Series:
    """The stays of a hospital and period for which no drug at all is recorded."""
    recorded = pl.col("charts_drugs").fill_null(True).any().over("hospital", "charting_period")
    return stays.filter(~recorded)["stay_id"]


def build(job: CohortJob) -> None:
    as_yaib = job.protocol.suspected_infection == "yaib"
    stays = job.stays
    cultures = bool(job.about["cultures"])
    onsets = of_source = source_onsets(job)
    if onsets is None:
        onsets = job.from_events(sepsis3.INPUTS, lambda events: sepsis3.onsets(events, stays, as_yaib, cultures))
    cohort = onset_cohort(job, onsets)
    if of_source is None and not job.looks_ahead:
        uncharted = pl.col("stay_id").is_in(_without_drugs(stays).implode())
        job.warn(cohort.stays.filter(uncharted).height, "stays are left out because their hospital charts no drugs")
        cohort.exclude("hospital charts drugs", uncharted)
    finish_onset(job, cohort)
