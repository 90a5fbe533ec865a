"""The figures of a predicted number: its errors, its interval's coverage, and the predicted against the observed."""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from icubench.evaluation.bootstrap import Draws, resample
from icubench.evaluation.intervals import estimate, mean_of_defined, stored
from icubench.evaluation.subgroups import by_group
from icubench.evaluation.testsets import TestSet

METRICS = ("mae", "rmse", "r2", "bias", "coverage", "interval_width")
OF_SUBGROUPS = ("mae", "bias", "coverage")
MOST_BINS = 10
PATIENTS_PER_BIN = 20


class Errors:
    """One method's numbers for one set of samples, as per-patient sums. `bounds` are the intervals' two ends."""

    def __init__(
        self,
        patient: np.ndarray,
        patients: int,
        label: np.ndarray,
        prediction: np.ndarray,
        weight: np.ndarray,
        bounds: np.ndarray | None = None,
    ) -> None:
        error = prediction - label
        centred = label - (label[0] if len(label) else 0)  # so that its square loses no digits
        terms = {"total": np.ones(len(label)), "mae": np.abs(error), "squared": error**2, "bias": error}
        terms |= {"label": centred, "label_squared": centred**2}
        if bounds is not None:  # an invalid answer has none, which covers nothing
            low, high = bounds.T
            terms |= {"coverage": (low <= label) & (label <= high), "width": np.nan_to_num(high - low)}
            terms["bounded"] = ~np.isnan(low)
        self._sums = {name: np.bincount(patient, term * weight, patients) for name, term in terms.items()}

    def metrics(self, counts: np.ndarray) -> Draws:
        with np.errstate(divide="ignore", invalid="ignore"):
            total = self._sums["total"] @ counts
            mean = {name: own @ counts / total for name, own in self._sums.items()}
            variance = mean["label_squared"] - mean["label"] ** 2
            is_spread = variance > 1e-12 * mean["label_squared"]
            result: Draws = {name: mean[name] for name in ("mae", "bias", "coverage") if name in mean}
            result["rmse"] = np.sqrt(mean["squared"])
            result["r2"] = np.where(is_spread, 1 - mean["squared"] / variance, np.nan)
            if "width" in mean:
                result["interval_width"] = mean["width"] / mean["bounded"]
        return result


def _answers(rows: pl.DataFrame) -> tuple[np.ndarray, np.ndarray | None]:
    """Predictions and bounds. An invalid answer counts as the farther of the lowest label and the highest."""
    label = pl.col("label")
    worst = pl.when(label - label.min() > label.max() - label).then(label.min()).otherwise(label.max())
    prediction = rows.select(pl.when("valid").then("prediction").otherwise(worst)).to_series().to_numpy()
    bounds = rows.select("prediction_low", "prediction_high").to_numpy()
    return prediction, bounds if rows["prediction_low"].count() else None


def _errors(test: TestSet, rows: pl.DataFrame, only: np.ndarray | None = None) -> list[Errors]:
    """Of each part, on all rows or those in the mask `only`."""
    prediction, bounds = _answers(rows)
    found = []
    for number, part in enumerate(test.parts):
        weight = test.weights[number] if test.weights else np.ones(len(part))
        kept = slice(None) if only is None else only[part]
        at = part[kept]
        own = None if bounds is None else bounds[at]
        found.append(Errors(test.patient[at], test.patients, test.labels[at], prediction[at], weight[kept], own))
    return found


def _observed(test: TestSet, rows: pl.DataFrame) -> list[dict[str, Any]]:
    """By the size of the prediction, lowest first: the means of the predicted, its interval and the observed."""
    rows = rows.with_columns(share=test.shares).filter("valid")
    count = int(np.clip(test.patients // PATIENTS_PER_BIN, 1, MOST_BINS))
    edges = np.quantile(rows["prediction"].to_numpy(), np.arange(1, count) / count)
    rows = rows.with_columns(bin=np.searchsorted(edges, rows["prediction"].to_numpy()))
    share = pl.col("share")
    names = {"predicted": "prediction", "low": "prediction_low", "high": "prediction_high", "observed": "label"}
    means = {
        name: pl.when(pl.col(column).count() > 0).then((pl.col(column) * share).sum() / share.sum())
        for name, column in names.items()
    }
    return rows.group_by("bin").agg(**means, patients=pl.col("patient_id").n_unique()).sort("bin").to_dicts()


def figures(test: TestSet, rows: pl.DataFrame, groups: pl.DataFrame, resamples: int, seed: int) -> dict[str, Any]:
    """`rows` are the test set's, with their predictions."""
    if not rows["valid"].any():
        return {"row": {"status": "no valid answer"}}
    by_part = resample(_errors(test, rows), test.patients, resamples, seed)
    draws = {name: mean_of_defined(values) for name, values in by_part.items()}
    row: dict[str, Any] = {"status": "ok"}
    for name, values in draws.items():
        row |= estimate(name, values, test.patients)
    on_valid = resample(_errors(test, rows, rows["valid"].to_numpy()), test.patients, 0, seed)
    row["mae_valid"] = float(mean_of_defined(on_valid["mae"])[0])
    if test.fold is not None and len(test.parts) == 1 and not test.weights:
        by_fold = resample(_errors(test.by_fold(), rows), test.patients, 0, seed)["mae"][:, 0]
        row |= {"folds": len(by_fold), "mae_sd": float(by_fold.std(ddof=1)) if len(by_fold) > 1 else None}

    def described(member: np.ndarray) -> tuple[dict[str, Any], dict[str, int]]:
        patients = test.patients_among(member)
        return {"n": int(member.sum()), "patients": patients}, defaultdict(lambda: patients)

    return {
        "row": row,
        "draws": {"mae": stored(draws["mae"])},
        "cases": test.patients,
        "subgroups": by_group(
            test, groups, lambda member: _errors(test, rows, member), described, OF_SUBGROUPS, resamples, seed
        ),
        "bins": {"observed": _observed(test, rows)},
    }
