"""Each model's share in a blend, chosen on samples that none of them was fitted to."""

import numpy as np
from scipy.optimize import minimize

from icubench.methods.calibration import logistic

PULL = 10  # as a prior with a standard deviation of 0.22 on each share


def shares_near(
    prior: np.ndarray, scores: np.ndarray, targets: np.ndarray, weights: np.ndarray, patient: np.ndarray
) -> np.ndarray:
    """From log-odds [sample, model]. The evidence counts by positive patients, so a few leave it near the prior."""
    weights = weights * len(np.unique(patient[targets == 1])) / (weights @ targets)

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        score = scores @ point[:-1] + point[-1]
        away = point[:-1] - prior
        residual = weights * (logistic(score) - targets)
        value = weights @ (np.logaddexp(0, score) - targets * score) + PULL * away @ away
        return value, np.r_[residual @ scores + 2 * PULL * away, residual.sum()]

    shares = minimize(loss, np.r_[prior, 0], jac=True, bounds=[(0, None)] * len(prior) + [(None, None)]).x[:-1]
    return np.asarray(shares / shares.sum() if shares.any() else prior)


def shares_of_numbers(predictions: np.ndarray, labels: np.ndarray, patients: int) -> np.ndarray:
    """From [sample, model], by the absolute error. A few patients leave the shares near to equal."""
    equal = np.full(predictions.shape[1], 1 / predictions.shape[1])
    usual_error = np.abs(predictions @ equal - labels).mean() or 1.0

    def loss(shares: np.ndarray) -> float:
        error = np.abs(predictions @ shares - labels).mean() / usual_error
        return float(error + PULL / patients * ((shares - equal) ** 2).sum())

    adds_up = {"type": "eq", "fun": lambda shares: shares.sum() - 1}
    return np.asarray(minimize(loss, equal, bounds=[(0, 1)] * len(equal), constraints=adds_up, method="SLSQP").x)
