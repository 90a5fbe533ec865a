"""A test set as the metrics see it: its labelled rows, their patients, folds and weights, and any draws."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from icubench.core.schemas import KEY
from icubench.evaluation.bootstrap import Draws, Scored, resample
from icubench.inputs.cohort import Cohort
from icubench.inputs.follow_up import FollowUp


@dataclass(frozen=True)
class TestSet:
    __test__ = False

    rows: pl.DataFrame
    patient: np.ndarray
    parts: list[np.ndarray]  # whose figures are averaged: PULSE's draws, or else one part with all rows
    weights: list[np.ndarray] | None = None  # for each part: how many samples of the split each of its own stands for
    fold: np.ndarray | None = None  # of each row. Two folds' scores come from two models, so they are never compared

    @classmethod
    def of(cls, cohort: Cohort, name: str) -> Self:
        rows = cohort.test_rows(name)
        patient = rows["patient_id"].rank("dense").to_numpy().astype(np.int64) - 1
        fold = rows["fold"].to_numpy() if "fold" in rows.columns and name != "all" else None
        test = cls(rows, patient, [np.arange(len(rows))], fold=fold)
        if name != "small" or rows.is_empty():
            return test
        drawn = rows.select(KEY).with_row_index().join(cohort.draws, on=KEY).sort("index")
        if "weight" in drawn.columns:
            return replace(test, weights=[drawn["weight"].to_numpy()])
        parts = drawn.sort("draw", maintain_order=True).partition_by("draw")
        return replace(test, parts=[part["index"].to_numpy() for part in parts])

    @property
    def patients(self) -> int:
        return int(self.patient.max(initial=-1)) + 1

    @cached_property
    def labels(self) -> np.ndarray:
        return self.rows["label"].to_numpy()

    def patients_among(self, mask: np.ndarray) -> int:
        return len(np.unique(self.patient[mask]))

    def patients_by_class(self, only: np.ndarray | None = None) -> tuple[int, int]:
        """How many patients have a negative sample, and how many a positive one."""
        kept = True if only is None else only
        return self.patients_among((self.labels == 0) & kept), self.patients_among((self.labels == 1) & kept)

    def confusion(self, decision: np.ndarray, only: np.ndarray | None = None) -> dict[str, int]:
        """How many patients have a sample in each cell of the confusion matrix."""
        kept = True if only is None else only
        cells = {"tp": (1, 1), "fp": (0, 1), "fn": (1, 0), "tn": (0, 0)}
        return {
            name: self.patients_among((self.labels == label) & (decision == decided) & kept)
            for name, (label, decided) in cells.items()
        }

    def weighted_like(self, whole: pl.DataFrame) -> Self:
        """With weights by which it stands for the `whole` split, if it has none.

        PULSE's draw takes as many windows from a short stay as from a long one, and stays end at their onset, so it is
        rich in positives. Weights restore each stay's share within a class, and then each class's size.
        """
        if self.weights:
            return self
        sizes = whole.group_by("stay_id", "label").agg(size=pl.len().cast(pl.Float64))
        sizes = sizes.with_columns(total=pl.col("size").sum().over("label"))
        rows = self.rows.select("stay_id", "label").join(sizes, on=["stay_id", "label"], maintain_order="left")
        weight = pl.col("size") / pl.len().over("stay_id", "label")
        scaled = pl.col("weight") * pl.col("total") / pl.col("weight").sum().over("label")
        weights = [rows[part].with_columns(weight=weight).select(scaled).to_series().to_numpy() for part in self.parts]
        return replace(self, weights=weights)

    def at_horizon(self, horizon: int, whole: FollowUp) -> Self:
        """Of a time to an event: the rows whose outcome is known by then, weighted for those that were censored."""
        follow_up = replace(FollowUp.of(self.rows), drawn_from=whole)
        is_known = follow_up.is_known(horizon)
        place = np.cumsum(is_known) - 1
        weight = follow_up.weights(horizon)
        weights = None
        if self.weights or (weight != 1).any():
            drawn = self.weights or [np.ones(len(part)) for part in self.parts]
            weights = [(own * weight[part])[is_known[part]] for own, part in zip(drawn, self.parts, strict=True)]
        return type(self)(
            self.rows.with_columns(label=follow_up.labels(horizon)).filter(is_known),
            np.unique(self.patient[is_known], return_inverse=True)[1],
            [place[part[is_known[part]]] for part in self.parts],
            weights,
            None if self.fold is None else self.fold[is_known],
        )

    def by_fold(self) -> Self:
        """With a part for each fold."""
        parts = [part["index"].to_numpy() for part in self.rows.select("fold").with_row_index().partition_by("fold")]
        return replace(self, parts=parts, weights=[self.shares[part] for part in parts] if self.weights else None)

    @cached_property
    def shares(self) -> np.ndarray:
        """Each row's share of the set, by its weight and by the parts that it is in."""
        shares = np.zeros(len(self.rows))
        for number, part in enumerate(self.parts):
            own = self.weights[number] if self.weights else np.ones(len(part))
            shares[part] += own / own.sum() / len(self.parts)
        return shares

    @property
    def identity(self) -> str:
        """Equal only for equal sample ids, labels and draws."""
        text = self.rows.select(*KEY, "label").write_csv().encode()
        return hashlib.sha256(text + b"|".join(part.astype("<i8").tobytes() for part in self.parts)).hexdigest()[:16]

    def cases(self, decision: np.ndarray, only: np.ndarray | None = None) -> defaultdict[str, int]:
        """For each metric, the patients that its interval rests on: by default those of the rarer class."""
        negative, positive = self.patients_by_class(only)
        alarmed = self.patients_among((decision == 1) & (True if only is None else only))
        rarer = min(negative, positive)
        return defaultdict(lambda: rarer, tpr=positive, tnr=negative, ppv=min(alarmed, rarer))

    def scored(
        self,
        probability: np.ndarray | None,
        decision: np.ndarray | None,
        only: np.ndarray | None = None,
        ranking_only: bool = False,
        utility: np.ndarray | None = None,
        fixed: tuple[float, float] | None = None,
    ) -> list[Scored]:
        """Each part's answers, on all rows or those in the mask `only`."""
        scored = []
        for number, whole_part in enumerate(self.parts):
            kept = slice(None) if only is None else only[whole_part]
            part = whole_part[kept]
            scored.append(
                Scored(
                    self.patient[part],
                    self.patients,
                    self.labels[part],
                    None if probability is None else probability[part],
                    None if decision is None else decision[part],
                    ranking_only,
                    self.weights[number][kept] if self.weights else None,
                    None if utility is None else utility[part],
                    fixed,
                    None if self.fold is None else self.fold[part],
                )
            )
        return scored

    def resample(
        self, probability: np.ndarray | None, decision: np.ndarray | None, resamples: int, seed: int, **how: Any
    ) -> Draws:
        """Metrics as [part, draw]. `how` is what `scored` takes."""
        return resample(self.scored(probability, decision, **how), self.patients, resamples, seed)
