"""Whether two datasets hold some of the same patients, so that a model moved between them has seen its test set."""

from functools import cached_property

import polars as pl

from icubench.core import paths
from icubench.core.files import read_json
from icubench.tasks.splits.shared_patients import are_the_same_people

PULSES_IN_A_SIGNATURE = 12
DISTINCT_PULSES = 6
ONE_HOSPITAL = {"mimic_iii", "mimic_iv", "challenge_2012", "challenge_2019"}


class Patients:
    def __init__(self, dataset: str, source: str) -> None:
        self._folder = paths.at(paths.DATASET, dataset=dataset)
        self._source = source

    @cached_property
    def _stays(self) -> pl.DataFrame:
        return pl.read_parquet(self._folder / "stays.parquet", glob=False)

    @cached_property
    def _signatures(self) -> set[int]:
        """A stay's first hourly heart rates, which an export keeps when it gives the stay another id."""
        hourly = pl.scan_parquet(self._folder / "hourly.parquet", glob=False).select("stay_id", "hr").drop_nulls()
        first = hourly.group_by("stay_id").agg(pl.col("hr").head(PULSES_IN_A_SIGNATURE).round(1))
        pulses = pl.col("hr").list
        telling = first.filter(pulses.len() == PULSES_IN_A_SIGNATURE, pulses.n_unique() >= DISTINCT_PULSES)
        return set(telling.collect()["hr"].hash())

    def cannot_be_linked_with(self, other: "Patients") -> bool:
        """These sources hold the same years of one hospital, under ids that were made anew."""
        return self._source != other._source and {self._source, other._source} <= ONE_HOSPITAL

    def is_kept_apart_from(self, other: "Patients", task: str) -> bool:
        """Whether the task's cohort has left out the later stays of the patients whom the two share."""
        described = self._folder / task / "split.json"
        return described.exists() and other._folder.name in read_json(described).get("apart_from", [])

    def overlap(self, other: "Patients") -> bool:
        if self.cannot_be_linked_with(other):
            return False
        by_id = any(are_the_same_people(self._stays, other._stays, column) for column in ("stay_id", "patient_id"))
        return by_id or not self._signatures.isdisjoint(other._signatures)
