"""The calibration slope and intercept: logistic regressions of the outcome on the log-odds that a method gave.

A resample is not fitted anew. It takes one Newton step from the fit to the data, which needs only per-patient sums
and is right to first order.
"""

import numpy as np
from scipy.special import expit, logit

CERTAIN = 0.001  # what a probability of exactly 0, or 1 less one of exactly 1, is taken for
_MOST_STEPS = 200
_TOLERANCE = 1e-5


def _fit(columns: np.ndarray, offset: np.ndarray | float, label: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Newton's method on [coefficient, sample]. Its steps are bounded, since a whole one can overshoot."""
    point = np.zeros(len(columns))
    for number in range(_MOST_STEPS):
        fitted = expit(point @ columns + offset)
        curvature = (columns * (weight * fitted * (1 - fitted))) @ columns.T
        step = np.linalg.solve(curvature + 1e-12 * np.eye(len(point)), columns @ (weight * (label - fitted)))
        point += step / max(1, np.abs(step).max() / (2 if number < _MOST_STEPS / 2 else 0.2))
        if np.abs(step).max() < _TOLERANCE:
            return point
    return np.full(len(columns), np.nan)


def terms(probability: np.ndarray, label: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The intercept and slope, NaN where one has no finite estimate, and [term, sample] for `stepped`."""
    score = logit(np.where(probability <= 0, CERTAIN, np.where(probability >= 1, 1 - CERTAIN, probability)))
    point = np.full(2, np.nan)
    parts = np.zeros((7, len(label)))
    positives = score[label == 1]
    negatives = score[label == 0]
    if not (len(positives) and len(negatives)):
        return point, parts
    point[0] = _fit(np.ones((1, len(label))), score, label, weight)[0]
    fitted = expit(score + point[0])
    parts[:2] = label - fitted, fitted * (1 - fitted)
    # Where the classes do not overlap, the slope is infinite.
    if positives.min() < negatives.max() and negatives.min() < positives.max():
        centred = score - score.mean()
        spread = score.std()
        line = _fit(np.array([np.ones(len(label)), centred / spread]), 0.0, label, weight)
        point[1] = line[1] / spread
        fitted = expit(line[0] + point[1] * centred)
        residual = label - fitted
        variance = fitted * (1 - fitted)
        parts[2:] = residual, residual * centred, variance, variance * centred, variance * centred**2
    return point, parts


def stepped(point: np.ndarray, sums: np.ndarray) -> dict[str, np.ndarray]:
    """From the terms' sums as [term, draw]."""
    excess, information, residual, moment, mass, first, second = sums
    determinant = mass * second - first**2
    steps = {
        "calibration_intercept": np.where(information > 0, excess / information, np.nan),
        "calibration_slope": np.where(determinant > 1e-12, (mass * moment - first * residual) / determinant, np.nan),
    }
    return {name: start + step for start, (name, step) in zip(point, steps.items(), strict=True)}
