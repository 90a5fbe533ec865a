"""A fitted model's predictions for a cohort's test samples, as it is or recalibrated. Each fold gets its own."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from icubench.features.cohort import Cohort
from icubench.models import recalibration
from icubench.models.fitted import FittedModel
from icubench.predictions import write_predictions

_SETTINGS = ("class_path", "params", "trials", "max_epochs", "train_rows", "variables")
_OF_ONE_FIT = ("fold", "calibration", "recalibration", "threshold")
Part = tuple[pl.DataFrame, dict[str, Any]]  # a fold's predictions, and what is known of its model


def _predicted(fitted: FittedModel, fold: Cohort, test_set: str) -> Part:
    samples = fold.test_set(test_set)
    if fitted.status != "ok":
        return samples.keys, fitted.about
    started = time.perf_counter()
    probability = fitted.predict(samples)
    seconds = (time.perf_counter() - started) / max(len(samples), 1)
    notes = [*fitted.about.get("notes", []), *fitted.notes_on(samples)]
    table = samples.keys.with_columns(probability=probability, seconds=seconds)
    return table, fitted.about | {"notes": notes, "fold": fold.fold}


def _recalibrated(fitted: FittedModel, fold: Cohort, table: pl.DataFrame, about: dict[str, Any]) -> Part:
    val = fold.split("val")
    if fitted.status != "ok":
        return table, about
    if not val.has_both_classes:
        return table, about | {"status": "not recalibrated: the validation split holds one class"}
    table, made = recalibration.recalibrated(table, fold, val, fitted.predict(val.samples))
    return table, about | made | {"calibration": None}


def _settings(abouts: list[dict[str, Any]]) -> dict[str, Any]:
    """Where the folds differ in a setting, as tuning makes them, it is a list with each fold's."""
    settings = {}
    for name in _SETTINGS:
        values = [about[name] for about in abouts if name in about]
        if any(value != values[0] for value in values):
            settings[f"{name}_by_fold"] = values
        elif values:
            settings[name] = values[0]
    return settings


def _store(path: Path, parts: list[Part], key: str) -> None:
    """One fold without a model leaves the whole without a score."""
    abouts = [about for _, about in parts]
    about = next((about for about in abouts if about["status"] != "ok"), abouts[0])
    about = {name: value for name, value in about.items() if name not in _OF_ONE_FIT}
    about |= {"key": key, "settings": _settings(abouts)}
    if about["status"] != "ok":
        return write_predictions(path, parts[0][0].clear(), about)
    decided = (table.with_columns(decision=pl.col("probability") >= own["threshold"]) for table, own in parts)
    about["fits"] = [{name: own.get(name) for name in _OF_ONE_FIT} for own in abouts]
    about["threshold"] = float(np.mean([own["threshold"] for own in abouts]))
    about["notes"] = list(dict.fromkeys(note for own in abouts for note in own.get("notes", [])))
    return write_predictions(path, pl.concat(decided).with_columns(status=pl.lit("ok")), about)


def score_test_samples(
    model_for: Callable[[Cohort], FittedModel],
    cohort: Cohort,
    key: str,
    plain: Path,
    recalibrated: Path | None = None,
    test_set: str | None = None,
) -> None:
    as_they_are, adjusted = [], []
    for fold in cohort.folds():
        fitted = model_for(fold)
        as_they_are.append(_predicted(fitted, fold, test_set or cohort.widest_test_set))
        if recalibrated:
            adjusted.append(_recalibrated(fitted, fold, *as_they_are[-1]))
    _store(plain, as_they_are, key)
    if recalibrated:
        _store(recalibrated, adjusted, key)
