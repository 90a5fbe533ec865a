"""Means, intervals and tests of a study's ratings, which are not independent: raters and cases both repeat."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import stats

from icubench.core.tables import write_csv
from icubench.llm.journal import make_private
from icubench.study.storage import ITEMS, Rating, load_ratings, load_study

SUMMARY = {
    **dict.fromkeys(["item", "condition"], pl.String),
    **dict.fromkeys(["n", "raters", "cases"], pl.Int64),
    **dict.fromkeys(["mean", "low", "high", "p_value"], pl.Float64),
    "note": pl.String,
}


def _cluster_variance(residuals: np.ndarray, clusters: np.ndarray) -> float:
    _, index = np.unique(clusters, return_inverse=True)
    sums = np.bincount(index, residuals)
    return float(len(sums) / (len(sums) - 1) * (sums**2).sum() / len(residuals) ** 2)


def crossed_mean(values: np.ndarray, raters: np.ndarray, cases: np.ndarray) -> dict[str, Any]:
    """The mean, with a 95% interval and a test against 0 from a variance clustered by rater and by case.

    The two-way estimate can be too small, even negative, with few clusters, so the largest of it and the one-way
    estimates is used, with the degrees of freedom of the scarcer kind of cluster.
    """
    counts = {"n": len(values), "raters": len(set(raters)), "cases": len(set(cases))}
    clusters = min(counts["raters"], counts["cases"])
    result: dict[str, Any] = {**counts, "mean": float(values.mean()) if len(values) else None}
    if clusters < 2:
        return {**result, "note": "an interval needs two raters and two cases"}
    residuals = values - values.mean()
    by_rater, by_case, alone = (_cluster_variance(residuals, by) for by in (raters, cases, np.arange(len(values))))
    error = np.sqrt(max(by_rater + by_case - alone, by_rater, by_case, alone))
    if error < 1e-12:
        return {**result, "note": "all values are equal, so their spread cannot be estimated"}
    reach = float(stats.t.ppf(0.975, clusters - 1) * error)
    p_value = float(2 * stats.t.sf(abs(result["mean"]) / error, clusters - 1))
    return {**result, "low": result["mean"] - reach, "high": result["mean"] + reach, "p_value": p_value}


def _row(item: str, condition: str, values: dict[tuple[str, int], float], scale: tuple[int, int]) -> dict[str, Any]:
    raters, cases = (np.array([key[part] for key in values]) for part in (0, 1))
    row = {"item": item, "condition": condition, **crossed_mean(np.array([*values.values()], float), raters, cases)}
    if "low" in row:
        row |= {"low": max(row["low"], scale[0]), "high": min(row["high"], scale[1])}
    return row if condition == "B minus A" else {**row, "p_value": None}


def summarise(ratings: list[Rating]) -> pl.DataFrame:
    shown = {way: {(r.rater, r.case): r for r in ratings if r.condition == way} for way in ("A", "B")}
    rows = []
    for item in ITEMS:
        a, b = ({key: getattr(rating, item) for key, rating in shown[way].items()} for way in ("A", "B"))
        paired = {key: b[key] - a[key] for key in a if key in b}
        rows += [_row(item, "A", a, (1, 5)), _row(item, "B", b, (1, 5)), _row(item, "B minus A", paired, (-4, 4))]
    rows.append(_row("unfaithful", "B", {key: bool(rating.unfaithful) for key, rating in shown["B"].items()}, (0, 1)))
    return pl.DataFrame(rows, schema=SUMMARY)


def ratings_table(ratings: list[Rating]) -> pl.DataFrame:
    whole = dict.fromkeys(["position", "case", *ITEMS], pl.Int64)
    columns = {"rater": pl.String, "condition": pl.String, **whole, "unfaithful": pl.Boolean, "comment": pl.String}
    return pl.DataFrame([rating.model_dump() for rating in ratings], schema=columns).sort("rater", "position")


def write_results(places: dict[str, str], summary: Path, ratings: Path) -> None:
    """Turn a study's ratings so far into means, intervals and tests."""
    drawn = load_study(Path(places["folder"]))
    given = list(load_ratings(Path(places["folder"]), drawn).values())
    make_private(ratings.parent)  # a comment may quote the record
    write_csv(ratings, ratings_table(given))
    write_csv(summary, summarise(given))
    print(f"{summary}: from {len(given)} of {sum(len(rater.order) for rater in drawn.raters.values())} ratings")
