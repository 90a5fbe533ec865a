"""Random-effects meta-analysis of one metric over sites, each given as an estimate with its 95% interval."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtri, stdtrit

FEWEST_FOR_PREDICTION = 3
_EDGE = 0.005
Estimate = tuple[float, float, float]  # with its low and high end
Transform = Callable[[Any], Any]

_SHARE: tuple[Transform, Transform] = (lambda value: logit(np.clip(value, _EDGE, 1 - _EDGE)), expit)
_POSITIVE: tuple[Transform, Transform] = (lambda value: np.log(np.maximum(value, 1e-12)), np.exp)
_PLAIN: tuple[Transform, Transform] = (np.asarray, np.asarray)
# The metrics that are pooled, each with the way to the scale on which sites differ about normally, and back.
SCALES = {
    "auroc": _SHARE,
    "auprc": _SHARE,
    "c_index": _SHARE,
    "tpr": _SHARE,
    "tnr": _SHARE,
    "ppv": _SHARE,
    "utility": _PLAIN,
    "brier": _POSITIVE,
    "calibration_intercept": _PLAIN,
    "calibration_slope": _PLAIN,
    "mae": _POSITIVE,
    "r2": _PLAIN,
    "coverage": _SHARE,
}


@dataclass(frozen=True)
class Pooled:
    value: float
    low: float
    high: float
    sites: int
    tau: float  # the standard deviation between sites, on the metric's pooling scale
    i2: float
    q: float
    prediction_low: float | None  # of the true value at a further site
    prediction_high: float | None


def _q(values: np.ndarray, variances: np.ndarray) -> float:
    return float(((values - np.average(values, weights=1 / variances)) ** 2 / variances).sum())


def pool(metric: str, estimates: Sequence[Estimate]) -> Pooled | None:
    """By Paule and Mandel. None for fewer than two sites whose intervals have a width.

    The interval is Hartung and Knapp's where three or more sites differ, and otherwise Wald's.
    """
    forth, back = SCALES[metric]
    values, lows, highs = forth(np.array(estimates, np.float64).reshape(-1, 3)).T
    values = values[highs > lows]
    variances = ((highs - lows)[highs > lows] / (2 * ndtri(0.975))) ** 2
    sites = len(values)
    if sites < 2:
        return None
    q = _q(values, variances)
    between = 0.0
    if q > sites - 1:
        between = brentq(lambda tried: _q(values, variances + tried) - (sites - 1), 0, 2 * values.var(ddof=1))
    weights = 1 / (variances + between)
    mean = np.average(values, weights=weights)
    error = weights.sum() ** -0.5  # at Paule and Mandel's estimate, Hartung and Knapp's is the same
    margin = error * (stdtrit(sites - 1, 0.975) if between and sites > 2 else ndtri(0.975))
    low = high = None
    if sites >= FEWEST_FOR_PREDICTION:
        reach = stdtrit(sites - 2, 0.975) * np.sqrt(between + error**2)
        low, high = back(np.array([mean - reach, mean + reach])).tolist()
    i2 = 1 - (sites - 1) / q if between else 0.0
    value, lower, upper = back(np.array([mean, mean - margin, mean + margin])).tolist()
    return Pooled(value, lower, upper, sites, between**0.5, i2, q, low, high)
