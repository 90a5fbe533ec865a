"""One row for a method that was fitted in several splits: its mean, with an interval that holds the luck of training.

Training sets overlap, so the scores of J fits are alike, and their mean is less sure than their spread suggests. Nadeau
and Bengio (Machine Learning, 2003) give it the variance (1 / J + test size / training size) times theirs.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from icubench.evaluation.intervals import SHARES, SHARES_AT_FIXED, TAIL, stored

DRAWS = 4000


def corrected_draws(scores: np.ndarray, test_to_training: float, seed: int) -> np.ndarray:
    """The mean of the defined scores, and then draws from Student's t around it, with the corrected variance.

    They are linear in the scores. So the difference of two methods' draws has the distribution of the corrected paired
    t-test, and serves wherever a difference of resamples does.
    """
    scores = scores[~np.isnan(scores)]
    if len(scores) < 2:
        return np.r_[scores.mean() if len(scores) else np.nan, np.full(DRAWS, np.nan)]
    freedom = len(scores) - 1
    generator = np.random.default_rng(seed)
    normal = generator.standard_normal((DRAWS // 2, len(scores))) @ (scores - scores.mean())
    errors = normal * np.sqrt((1 / len(scores) + test_to_training) / generator.chisquare(freedom, DRAWS // 2))
    return np.asarray(scores.mean() + np.r_[0, errors, -errors])


def _estimate(name: str, draws: np.ndarray) -> dict[str, float | None]:
    figures = np.r_[draws[0], np.quantile(draws[1:], [TAIL, 1 - TAIL])]
    if name in SHARES + SHARES_AT_FIXED:
        figures = figures.clip(0, 1)
    return dict(zip((name, f"{name}_low", f"{name}_high"), stored(figures), strict=True))


def over_fits(
    first: dict[str, Any], fits: Sequence[dict[str, Any]], repeats: int, test_to_training: float, seed: int
) -> dict[str, Any]:
    """`first` is the result on the first repeat, whose counts, curves and subgroups stay. `fits` has each fit's."""
    if "draws" not in first:
        return first
    row = first["row"] | {"repeats": repeats}
    draws = {}
    spread = {}
    for name, value in first["row"].items():
        if not isinstance(value, float) or name.endswith(("_low", "_high", "_sd")):
            continue
        scores = np.array([each["row"].get(name) for each in fits], np.float64)
        defined = scores[~np.isnan(scores)]
        if f"{name}_low" in row:
            own = corrected_draws(scores, test_to_training, seed)
            row |= _estimate(name, own)
            draws[name] = stored(own)
            spread[name] = float(defined.std(ddof=1)) if len(defined) > 1 else None
            row[f"{name}_sd"] = spread[name]
        elif len(defined):
            row[name] = float(defined.mean())
    return first | {"row": row, "draws": draws, "spread": spread, "fits": len(fits)}
