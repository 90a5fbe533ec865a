"""How much a fitted model leans on each variable: the score that it loses when held-out stays swap that variable.

The swap is made in the hourly arrays, below every model's own features, so it serves any kind of model.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from icubench.core.files import write_json
from icubench.core.schemas import HORIZON, KEY
from icubench.core.variables import DOS_FEATURES, DOS_RASS_PARTS
from icubench.evaluation.bootstrap import Resampled, Scored, resample
from icubench.evaluation.intervals import estimate
from icubench.evaluation.numbers import Errors
from icubench.inputs.arrays import Arrays, Taken
from icubench.inputs.cohort import Cohort
from icubench.inputs.draws import with_classes
from icubench.inputs.events import Events
from icubench.inputs.follow_up import FollowUp
from icubench.inputs.samples import DosSamples, HourlySamples, Samples
from icubench.methods.fitted import FittedModel, load_for
from icubench.specs.evaluation import ImportanceSpec

SAMPLES_PER_STAY = 6  # of each class
RESAMPLES = 200


@dataclass(frozen=True, kw_only=True)
class _Swapped(Arrays):
    """One variable is read from other rows."""

    unswapped: Arrays
    swapped: str
    donor_rows: Callable[[np.ndarray], np.ndarray]

    def take(self, rows: np.ndarray) -> Taken:
        own = super().take(rows)
        if self.swapped in self.variables:
            at = self.variables.index(self.swapped)
            for ours, theirs in zip(own, super().take(self.donor_rows(rows)), strict=True):
                ours[..., at : at + 1] = theirs[..., at : at + 1]  # a static variable has no flag
        return own

    def events(self, first_row: np.ndarray, hour: np.ndarray, most: int | None = None) -> Events:
        own = self.unswapped.choosing(self.variables).events(first_row, hour, most)
        if self.swapped not in self.variables:
            return own
        at = self.variables.index(self.swapped)
        theirs = self.unswapped.choosing(self.variables).events(self.donor_rows(first_row), hour, most)
        return Events.joined([own.take(own.variable != at), theirs.take(theirs.variable == at)])


def _others(count: int, seed: int) -> np.ndarray:
    """For each of so many, a random other one."""
    order = np.random.default_rng(seed).permutation(count)
    return np.roll(order, 1)[np.argsort(order)]


def _swaps_of_series(samples: HourlySamples, seed: int) -> Iterator[tuple[str, Samples | None]]:
    first_row, stay = np.unique(samples.first_row, return_inverse=True)
    hours = np.zeros(len(first_row), np.int64)
    donor = _others(len(first_row), seed)
    np.maximum.at(hours, stay, samples.hour + 1)

    def donor_rows(rows: np.ndarray) -> np.ndarray:
        """The donor's same hour. A shorter stay begins again."""
        own = np.searchsorted(first_row, rows, "right") - 1
        return np.asarray(first_row[donor[own]] + (rows - first_row[own]) % hours[donor[own]])

    assert isinstance(samples.arrays, Arrays)
    values = samples.end_to_end(slice(None))[0]
    for at, name in enumerate(samples.variables):
        arrays = _Swapped(
            samples.arrays.folder, samples.variables, unswapped=samples.arrays, swapped=name, donor_rows=donor_rows
        )
        yield name, None if np.isnan(values[:, at]).all() else replace(samples, arrays=arrays)


def _swaps_of_facts(samples: DosSamples, seed: int) -> Iterator[tuple[str, Samples | None]]:
    donors = samples.facts[_others(len(samples), seed)]
    for name in DOS_FEATURES:
        columns = donors.select(name, *(DOS_RASS_PARTS if name == "rass_window_last1h" else ()))
        yield name, replace(samples, facts=samples.facts.with_columns(columns))


def held_out_rows(cohort: Cohort, stays: int, seed: int) -> pl.DataFrame:
    """Up to so many test stays, half of them with the outcome. `weight` is how many samples each row stands for."""
    rows = with_classes(cohort.rows("test").with_columns(outcome="label")).sample(fraction=1, shuffle=True, seed=seed)
    is_case = pl.col("is_case")
    place = pl.int_range(pl.len())
    drawn = rows.group_by("stay_id").agg(is_case=pl.col("label").max()).sort("stay_id")
    drawn = drawn.sample(fraction=1, shuffle=True, seed=seed).with_columns(size=pl.len().over(is_case))
    cases = min(int(drawn["is_case"].sum()), max(stays // 2, stays - int((drawn["is_case"] == 0).sum())))
    drawn = drawn.filter(place.over(is_case) < pl.when(is_case == 1).then(cases).otherwise(stays - cases))
    drawn = drawn.select("stay_id", weight=pl.col("size") / pl.len().over(is_case))
    own = pl.len().over("stay_id", "label")
    rows = rows.join(drawn, on="stay_id", maintain_order="left")
    rows = rows.with_columns(weight=pl.col("weight") * own / own.clip(upper_bound=SAMPLES_PER_STAY))
    return rows.filter(place.over("stay_id", "label") < SAMPLES_PER_STAY).with_columns(label="outcome").sort(KEY)


def _losses(rows: pl.DataFrame, predictions: dict[str, np.ndarray], is_number: bool, seed: int) -> list[dict[str, Any]]:
    """The first of `predictions` is from the samples as they are. Empty where the metric is not defined."""
    label = rows["label"].to_numpy()
    weight = rows["weight"].to_numpy()
    patient = rows["patient_id"].rank("dense").to_numpy().astype(np.int64) - 1
    patients = int(patient.max(initial=-1)) + 1
    fold = rows["fold"].to_numpy() if "fold" in rows.columns else None
    size: dict[str, Any] = {"n": len(rows), "patients": patients}
    cases = patients
    if not is_number:
        negative, positive = (len(np.unique(patient[label == side])) for side in (0, 1))
        size |= {"positive_patients": positive, "negative_patients": negative}
        cases = min(negative, positive)
    if not cases:
        return []

    def scored(values: np.ndarray) -> Resampled:
        if is_number:
            return Errors(patient, patients, label, values, weight)
        return Scored(patient, patients, label, values, ranking_only=True, weight=weight, fold=fold)

    metric = "mae" if is_number else "auroc"
    before, *after = resample(list(map(scored, predictions.values())), patients, RESAMPLES, seed)[metric]
    if np.isnan(before[0]):
        return []
    size[metric] = float(before[0])
    table = [
        {"variable": name, **estimate("importance", own - before if is_number else before - own, cases), **size}
        for name, own in zip(list(predictions)[1:], after, strict=True)
    ]
    return sorted(table, key=lambda row: -round(row["importance"], 9))


def importance(
    model_for: Callable[[Cohort], FittedModel], cohort: Cohort, stays: int, seed: int
) -> list[dict[str, Any]]:
    """The most important variable first, at each horizon if there are some. Each fold's model scores its own rows."""
    rows = held_out_rows(cohort, stays, seed)
    if rows["label"].n_unique() < 2:
        return []
    samples = cohort.samples(rows)
    parts = [
        (model_for(each), np.arange(len(rows)) if each.fold is None else np.flatnonzero(rows["fold"] == each.fold))
        for each in cohort.folds()
    ]
    if any(fitted.status != "ok" for fitted, _ in parts):
        return []

    def predicted(given: Samples) -> np.ndarray:
        values = np.empty((len(rows), len(cohort.horizons)) if cohort.horizons else len(rows))
        for fitted, at in parts:
            values[at] = fitted.predict(given.take(at))
        return values

    whole = predicted(samples)
    swaps = _swaps_of_facts(samples, seed) if isinstance(samples, DosSamples) else _swaps_of_series(samples, seed)
    predictions = {"": whole} | {name: whole if swapped is None else predicted(swapped) for name, swapped in swaps}
    if not cohort.horizons:
        return _losses(rows, predictions, cohort.type == "number", seed)
    follow_up = replace(FollowUp.of(rows), drawn_from=FollowUp.of(cohort.rows("test")))
    table = []
    for column, horizon in enumerate(cohort.horizons):
        is_known = follow_up.is_known(horizon)
        known = rows.with_columns(label=follow_up.labels(horizon), weight=rows["weight"] * follow_up.weights(horizon))
        own = {name: values[is_known, column] for name, values in predictions.items()}
        table += [row | {HORIZON: horizon} for row in _losses(known.filter(is_known), own, False, seed)]
    return table


def write_importance(spec: ImportanceSpec, result: Path, threads: int) -> None:
    cohort = Cohort.from_spec(spec.cohort)
    rows = importance(lambda fold: load_for(Path(spec.model), fold, threads), cohort, spec.stays, spec.seed)
    write_json(result, {"variables": rows})
