"""Beyond the headline metrics: what a ward would see of the alarms, and the bins behind the curves."""

from typing import Any

import numpy as np
import polars as pl

from icubench.evaluation.benefit import THRESHOLDS
from icubench.evaluation.testsets import TestSet

SCORE_BINS = 200
Bins = dict[str, list[Any]]


def alarms(rows: pl.DataFrame) -> dict[str, Any]:
    """An onset is caught by an alarm in a positive hour before it. Each alarm in a negative hour is false."""
    before_onset = rows.filter(pl.col("label") == 1, pl.col("hour") < pl.col("onset_hour"))
    lead = before_onset.group_by("stay_id").agg(lead=(pl.col("onset_hour") - pl.col("hour")).filter("alarm").max())
    false_alarms = rows.filter("alarm", pl.col("label") == 0).height
    return {
        "onsets": len(lead),
        "onsets_caught": lead["lead"].is_not_null().mean(),
        "lead_hours": lead["lead"].median(),
        "false_alarms_per_day": 24 * false_alarms / len(rows),
    }


def _binned(test: TestSet, score: np.ndarray, edges: np.ndarray) -> Bins:
    """Lowest first. A bin begins at each of `edges`, and at quantiles that never divide a tie."""
    quantiles = np.quantile(score, np.arange(SCORE_BINS) / SCORE_BINS, method="lower")
    starts = np.unique(np.r_[quantiles, edges])
    rows = pl.DataFrame({"patient": test.patient, "label": test.labels, "share": test.shares, "score": score})
    rows = rows.with_columns(bin=np.searchsorted(starts, score, "right") - 1)
    # A patient is `counted` in one bin only, so joined bins hold at least the sum of those, or any bin's `distinct`.
    counted = pl.int_range(pl.len()).over("patient", "label") == pl.len().over("patient", "label") // 2
    share = pl.col("share")
    columns = {}
    for name, label in (("positive", 1), ("negative", 0)):
        own = pl.col("label") == label
        columns[name] = share.filter(own).sum()
        columns[f"{name}_counted"] = pl.col("counted").filter(own).sum()
        columns[f"{name}_distinct"] = pl.col("patient").filter(own).n_unique()
    columns["counted"] = pl.col("first").sum()
    columns["score"] = (pl.col("score").clip(0, 1) * share).sum() / share.sum()
    columns |= {"lowest": pl.col("score").min(), "highest": pl.col("score").max()}
    first = pl.int_range(pl.len()).over("patient") == pl.len().over("patient") // 2
    table = rows.with_columns(counted=counted, first=first).group_by("bin").agg(**columns).sort("bin")
    return table.drop("bin").to_dict(as_series=False)


def _within_folds(test: TestSet, probability: np.ndarray) -> np.ndarray:
    """Each sample's place among the negatives of its fold."""
    rows = pl.DataFrame({"fold": test.fold, "score": probability, "negative": test.shares * (test.labels == 0)})
    ties = rows.group_by("fold", "score").agg(pl.col("negative").sum()).sort("score")
    negative = pl.col("negative")
    ties = ties.with_columns(place=((negative.cum_sum() - negative / 2) / negative.sum()).over("fold").fill_nan(0.5))
    return rows.join(ties, on=["fold", "score"], maintain_order="left")["place"].to_numpy()


def score_bins(test: TestSet, weighted: TestSet, probability: np.ndarray, decision: np.ndarray) -> dict[str, Any]:
    """`risk` is behind the calibration and decision curves, and `rank` behind the others where those differ."""
    alarmed = probability[decision == 1]
    edges = np.r_[THRESHOLDS, alarmed.min()] if len(alarmed) else THRESHOLDS
    bins = {"risk": _binned(weighted, probability, edges), "edges": edges[::-1].tolist()}
    if test.fold is not None:
        return bins | {"rank": _binned(test, _within_folds(test, probability), np.empty(0))}
    return bins if weighted is test else bins | {"rank": _binned(test, probability, edges)}
