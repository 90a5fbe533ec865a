"""Any method's predictions after Platt's scaling on local validation samples, with a threshold chosen on the same."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from icubench.core.schemas import KEY
from icubench.inputs.cohort import Cohort
from icubench.methods.calibration import Calibration
from icubench.methods.thresholds import choose_threshold
from icubench.predictions import read_about, read_predictions, write_predictions
from icubench.specs.models import PredictSpec


def write_recalibrated(spec: PredictSpec, plain: Path, validation: Path, predictions: Path, key: str) -> None:
    recalibrate(plain, validation, Cohort.from_spec(spec.cohort), str(spec.test_set), key, predictions)


def _recalibrated(table: pl.DataFrame, fold: Cohort, seen: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, Any]]:
    """The predictions in `table` as risks and decisions, and how they were made from the validation samples `seen`."""
    probability = seen["probability"].to_numpy()
    val = fold.labelled(seen)
    line = Calibration.fit(probability, val)
    threshold = 0.5 if fold.traits.is_balanced else line.risk_at(choose_threshold(probability, val, line, fold.metric))
    risk = pl.Series(line.risk(table["probability"].to_numpy()), nan_to_null=True)
    made = {"fold": fold.fold, "recalibration": asdict(line), "threshold": threshold}
    return table.with_columns(probability=risk, decision=risk >= threshold), made


def recalibrate(plain: Path, validation: Path, cohort: Cohort, drawn: str, key: str, out: Path) -> None:
    """`validation` holds the method's predictions for the test set `drawn`. Each fold gets a line of its own."""
    about = read_about(plain) | {"key": key}
    table = read_predictions(plain)
    if about.get("status", "ok") != "ok":
        return write_predictions(out, table, about)
    answers = read_predictions(validation).filter(status="ok").drop_nulls("probability")
    parts = []
    counts = []
    fits: list[dict[str, Any]] = []
    for fold in cohort.folds():
        asked = fold.test_rows(drawn)
        seen = asked.join(answers, on=KEY, maintain_order="left")
        if seen["label"].n_unique() < 2:
            lacking = "a class among the validation samples" if len(seen) else "probabilities for validation samples"
            return write_predictions(out, table.clear(), about | {"status": f"not recalibrated: it lacks {lacking}"})
        own = table.join(fold.test_rows(fold.traits.widest_test_set), on=KEY, how="semi")
        part, made = _recalibrated(own, fold, seen)
        parts.append(part)
        fits.append(made)
        counts.append(len(asked))
    threshold = float(np.mean([each["threshold"] for each in fits]))
    about |= {"threshold": threshold, "fits": fits, "calibration_labels": round(np.mean(counts))}
    return write_predictions(out, pl.concat(parts), about)
