"""The folds' predictions as one table."""

from pathlib import Path
from statistics import fmean
from typing import Any

import polars as pl

from icubench.inputs.cohort import Cohort
from icubench.predictions import read_about, read_predictions, write_predictions
from icubench.specs.models import PredictSpec

_SETTINGS = ("kind", "params", "trials", "max_epochs", "train_rows", "variables")
_OF_ONE_FIT = ("repeat", "fold", "tuning", "calibration", "threshold")
_OF_OTHER_TYPES = ("interval", "calibrations", "thresholds")  # of one fit too
Part = tuple[pl.DataFrame, dict[str, Any]]  # a fold's predictions, and what is known of its model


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


def joined(parts: list[Part], key: str) -> Part:
    """One fold without a model leaves the whole without a score."""
    abouts = [about for _, about in parts]
    about = next((about for about in abouts if about["status"] != "ok"), abouts[0])
    about = {name: value for name, value in about.items() if name not in _OF_ONE_FIT + _OF_OTHER_TYPES}
    about |= {"key": key, "settings": _settings(abouts)}
    if about["status"] != "ok":
        return parts[0][0].clear(), about
    about["fits"] = [{name: own.get(name) for name in _OF_ONE_FIT} for own in abouts]
    if "threshold" in abouts[0]:
        about["threshold"] = fmean(own["threshold"] for own in abouts)
    if "thresholds" in abouts[0]:
        about["thresholds"] = list(map(fmean, zip(*(own["thresholds"] for own in abouts), strict=True)))
    about["notes"] = list(dict.fromkeys(note for own in abouts for note in own.get("notes", [])))
    return pl.concat(table for table, _ in parts), about


def join_folds(spec: PredictSpec, folds: list[Path], predictions: Path, key: str) -> None:
    """A small dataset may have no sample in some folds."""
    repeats = Cohort.from_spec(spec.cohort).repeats()
    tested = {(fold.repeat, fold.fold) for repeat in repeats for fold in repeat.folds()}
    files = [folder / f"{spec.cohort.dataset}.parquet" for folder in folds]
    parts = [(read_predictions(path), read_about(path)) for path in files]
    kept = [(table, about) for table, about in parts if (about["repeat"] or 0, about["fold"]) in tested]
    write_predictions(predictions, *joined(kept, key))
