"""Patients who are in two datasets, such as two periods of one hospital. Each belongs to the first to see them."""

import logging
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import polars as pl

from icubench.tasks.steps import Step, excluding

# Two hospitals may both count from 1. Equal ids name the same people only if sex and age then agree.
SAME_SEX_SHARE = 0.9
FEW_MATCHES = 5
MEDIAN_YEARS_APART = 5
YEARS_APART_IF_FEW = 1.5
log = logging.getLogger(__name__)


def are_the_same_people(ours: pl.DataFrame, theirs: pl.DataFrame, column: str) -> bool:
    """Whether the ids that two tables of stays share in a column name the same patients."""
    ours, theirs = (each.cast({column: pl.String}).unique(column, keep="first") for each in (ours, theirs))
    matched = ours.join(theirs, on=column)
    if matched.is_empty():
        return False
    older = pl.col("age") - pl.col("age_right")
    apart = older.abs()
    if "admission_time_right" in matched.columns:  # a patient who returns after some years has aged by as many
        passed = (pl.col("admission_time") - pl.col("admission_time_right")).dt.total_days() / 365.25
        apart = pl.min_horizontal(apart, (older - passed).abs())
    same_sex, years, hours = matched.select(
        (pl.col("sex") == pl.col("sex_right")).fill_null(True).mean(),
        apart.median().alias("years"),
        (pl.col("los_hours") - pl.col("los_hours_right")).abs().median(),
    ).row(0)
    if same_sex < SAME_SEX_SHARE:
        return False
    if years is None:
        return hours is not None and bool(hours < 1)
    return bool(years <= (MEDIAN_YEARS_APART if len(matched) >= FEW_MATCHES else YEARS_APART_IF_FEW))


def later_stays(ours: pl.DataFrame, theirs: pl.DataFrame, wins_ties: bool) -> pl.Series | None:
    """Our stays of patients whom the other dataset saw first. None where that cannot part the two."""
    time = pl.col("admission_time")
    first = pl.col("first")
    if ours["admission_time"].has_nulls() or theirs["admission_time"].has_nulls():
        return None
    in_both = ours.join(theirs, on=["patient_id", "admission_time"], how="semi").height
    is_a_copy = 2 * in_both > min(ours.height, theirs.height)
    if is_a_copy or not are_the_same_people(ours, theirs, "patient_id"):
        return None
    shared = ours.join(theirs.group_by("patient_id").agg(first=time.min()), on="patient_id")
    our_first = time.min().over("patient_id")
    return shared.filter(first < our_first if wins_ties else first <= our_first)["stay_id"]


class OtherDatasets:
    def __init__(self, folder: Path, stays: pl.DataFrame, names: Sequence[str]) -> None:
        self._folder = folder
        self._stays = stays
        self._names = names

    @cached_property
    def later(self) -> dict[str, pl.Series]:
        """By each dataset that shares patients with ours: our stays that are left out for it."""
        found = {}
        for name in self._names:
            theirs = pl.read_parquet(self._folder.parent / name / "stays.parquet", glob=False)
            if (stays := later_stays(self._stays, theirs, wins_ties=self._folder.name < name)) is not None:
                found[name] = stays
        return found

    def steps(self) -> list[Step]:
        steps = []
        for name, stays in self.later.items():
            steps.append(excluding(f"no earlier stay in {name}", pl.col("stay_id").is_in(stays.implode())))
            if stays.len():
                log.warning(
                    "%s: %d stays are left out, since their patients had an earlier stay in %s.",
                    *(self._folder.name, stays.len(), name),
                )
        return steps
