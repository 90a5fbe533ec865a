"""Any method's predictions after Platt's scaling on local validation samples, with a threshold chosen on the same."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from icubench.core.schemas import HORIZON, KEY
from icubench.inputs.cohort import Cohort
from icubench.inputs.follow_up import FollowUp
from icubench.inputs.labelled import Labelled
from icubench.methods.calibration import Calibration
from icubench.methods.conformal import Interval
from icubench.methods.thresholds import choose_threshold
from icubench.predictions import never_falling, of_repeat, read_about, read_predictions, write_predictions
from icubench.specs.models import PredictSpec

FEWEST_PATIENTS = 10  # of whom a 90% interval can leave one out
Made = tuple[pl.DataFrame, dict[str, Any]]


def write_recalibrated(spec: PredictSpec, plain: Path, validation: Path, predictions: Path, key: str) -> None:
    recalibrate(plain, validation, Cohort.from_spec(spec.cohort), str(spec.test_set), key, predictions)


def _of_risks(table: pl.DataFrame, fold: Cohort, probability: np.ndarray, val: Labelled) -> Made:
    line = Calibration.fit(probability, val)
    threshold = 0.5 if fold.traits.is_balanced else line.risk_at(choose_threshold(probability, val, line, fold.metric))
    risk = pl.Series(line.risk(table["probability"].to_numpy()), nan_to_null=True)
    made = {"fold": fold.fold, "recalibration": asdict(line), "threshold": threshold}
    return table.with_columns(probability=risk, decision=risk >= threshold), made


def _of_numbers(table: pl.DataFrame, fold: Cohort, seen: pl.DataFrame) -> Made:
    """Each is shifted by the median error, and gets an interval from the errors that are left."""
    val = fold.labelled(seen)
    shift = float(np.median(val.labels - seen["prediction"].to_numpy()))
    lowest = 0 if (val.labels >= 0).all() and not (table["prediction"] < 0).any() else -np.inf
    before, prediction = ((each["prediction"].to_numpy() + shift).clip(min=lowest) for each in (seen, table))
    interval = Interval.fit(before, val.labels, seen["patient_id"].n_unique())
    low, high = interval.around(prediction)
    columns = {"prediction": prediction, "prediction_low": low.clip(min=lowest), "prediction_high": high}
    table = table.with_columns(pl.Series(name, values, nan_to_null=True) for name, values in columns.items())
    return table, {"fold": fold.fold, "shift": shift, "interval": asdict(interval)}


def _of_times(table: pl.DataFrame, fold: Cohort, seen: pl.DataFrame) -> Made:
    """Each horizon has a line of its own, and no risk is left below an earlier horizon's."""
    whole = FollowUp.of(fold.rows("val"))
    parts = []
    fits = []
    for horizon in fold.horizons:
        own = seen.filter(pl.col(HORIZON) == horizon)
        val = replace(fold.labelled(own), follow_up=replace(FollowUp.of(own), drawn_from=whole))
        val, known = val.at_horizon(horizon)
        at_horizon = table.filter(pl.col(HORIZON) == horizon)
        part, made = _of_risks(at_horizon, fold, own["probability"].to_numpy()[known], val)
        parts.append(part.with_columns(threshold=made["threshold"]))
        fits.append(made)
    table = never_falling(pl.concat(parts)).with_columns(decision=pl.col("probability") >= pl.col("threshold"))
    made = {"recalibrations": [each["recalibration"] for each in fits], "fold": fold.fold}
    return table, made | {"thresholds": [each["threshold"] for each in fits]}


def _recalibrated(table: pl.DataFrame, fold: Cohort, seen: pl.DataFrame) -> Made:
    """The predictions in `table`, and how they were changed by the validation samples `seen`."""
    if fold.type == "number":
        return _of_numbers(table, fold, seen)
    if fold.type == "time_to_event":
        return _of_times(table, fold, seen)
    return _of_risks(table, fold, seen["probability"].to_numpy(), fold.labelled(seen))


def _obstacle(fold: Cohort, seen: pl.DataFrame) -> str | None:
    if fold.type == "number":
        return "there are too few validation patients" if seen["patient_id"].n_unique() < FEWEST_PATIENTS else None
    if seen.is_empty() or (fold.horizons and seen[HORIZON].n_unique() < len(fold.horizons)):
        return "it gives no probabilities for validation samples"
    return "the validation split holds one class" if seen["label"].n_unique() < 2 else None


def recalibrate(plain: Path, validation: Path, cohort: Cohort, drawn: str, key: str, out: Path) -> None:
    """`validation` holds the method's predictions for the test set `drawn`. Each fold gets a line of its own."""
    about = read_about(plain) | {"key": key}
    table = of_repeat(read_predictions(plain))
    if about.get("status", "ok") != "ok":
        return write_predictions(out, table, about)
    answers = read_predictions(validation).filter(status="ok")
    answers = answers.drop_nulls("prediction" if cohort.type == "number" else "probability")
    parts = []
    counts = []
    fits: list[dict[str, Any]] = []
    for fold in cohort.folds():
        asked = fold.test_rows(drawn)
        seen = asked.join(answers, on=KEY, maintain_order="left")
        if obstacle := _obstacle(fold, seen):
            about.pop("threshold", None)
            return write_predictions(out, table.clear(), about | {"status": f"not recalibrated: {obstacle}"})
        own = table.join(fold.test_rows(fold.traits.widest_test_set), on=KEY, how="semi")
        part, made = _recalibrated(own, fold, seen)
        parts.append(part)
        fits.append(made)
        counts.append(len(asked))
    for name in {"threshold", "thresholds"}.intersection(fits[0]):
        about[name] = np.mean([each[name] for each in fits], axis=0).tolist()
    about |= {"fits": fits, "calibration_labels": round(np.mean(counts))}
    return write_predictions(out, pl.concat(parts), about)
