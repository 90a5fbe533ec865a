"""Platt's scaling: a rising logistic map from a method's output to a risk, which keeps its ranking."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from icubench.inputs.labelled import Labelled

_EDGE = 1e-7
_WIDEST_EDGE = 0.005
# The prior on the level and on the logarithm of the slope is Student's t. Few events leave both near what is expected,
# and its heavy tails let go where the output is plainly on another scale.
_PRIOR_SCALE = 0.2
_PRIOR_FREEDOM = 3
_LOG_SLOPES = (-6, 6)
Line = tuple[float, float]  # slope and offset


def log_odds(probability: np.ndarray, edge: float = _EDGE) -> np.ndarray:
    within = edge + probability * (1 - 2 * edge)
    return np.asarray(np.log(within) - np.log1p(-within))


def logistic(score: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(-np.logaddexp(0, -score)))


def class_log_odds(rows: Labelled) -> float:
    """Of the weighted share of positives."""
    return float(log_odds(np.average(rows.labels, weights=rows.weights)))


def by_patients(rows: Labelled) -> np.ndarray:
    """The weights, scaled so that the rarer class weighs as many as it has patients: their hours are much alike."""
    weights = rows.weights_or_ones
    scales = [
        len(np.unique(rows.samples.patient[side])) / weights[side].sum()
        for side in sorted((rows.labels == 1, rows.labels == 0), key=lambda side: weights[side].sum())
        if weights[side].any()
    ]
    return weights * scales[0] if scales else weights


def platt_line(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> Line:
    """For scores on any scale, of which nothing is known beforehand."""
    from scipy.optimize import minimize  # slow to import, and most jobs do not need it

    positives = int(labels.sum())
    target = np.where(labels == 1, (positives + 1) / (positives + 2), 1 / (len(labels) - positives + 2))
    share = np.full(len(labels), 1 / len(labels)) if weights is None else weights / weights.sum()

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        score = line[0] * scores + line[1]
        residual = share * (logistic(score) - target)
        return share @ (np.logaddexp(0, score) - target * score), np.array([residual @ scores, residual.sum()])

    slope, offset = minimize(loss, [1.0, 0.0], jac=True, bounds=[(1e-3, None), (None, None)]).x
    return float(slope), float(offset)


def _edge_of(output: np.ndarray) -> float:
    """A forest's or an LLM's 0 is no certainty. It is taken for half of the smallest step that the method makes."""
    from_an_end = np.minimum(output, 1 - output)
    if from_an_end.all():
        return _EDGE
    return float(np.clip(from_an_end[from_an_end > 0].min(initial=1) / 2, _EDGE, _WIDEST_EDGE))


@dataclass(frozen=True)
class Calibration:
    """The risk's log-odds are `slope` times the output's, plus `offset`."""

    slope: float = 1.0
    offset: float = 0.0
    edge: float = _EDGE

    def risk(self, output: np.ndarray) -> np.ndarray:
        return logistic(self.slope * log_odds(output, self.edge) + self.offset)

    def risk_at(self, threshold: float) -> float:
        """A threshold on the output, as one on the risk. One above every output stays so."""
        return float(self.risk(np.array(max(threshold, 0)))) if threshold <= 1 else threshold

    def output_at(self, risk: float) -> float:
        """The inverse of `risk`."""
        within = logistic((log_odds(np.clip(risk, 1e-15, 1 - 1e-15), 0) - self.offset) / self.slope)
        return float((within - self.edge) / (1 - 2 * self.edge))

    @classmethod
    def fit(cls, output: np.ndarray, held_out: Labelled, expected_offset: float = 0.0) -> Self:
        """`expected_offset` is the exact correction for the weights with which the method was fitted."""
        from scipy.optimize import minimize

        edge = _edge_of(output)
        if not len(held_out):
            return cls(1.0, expected_offset, edge)
        weights = by_patients(held_out)
        labels = held_out.labels
        expected = log_odds(output, edge) + expected_offset
        # Turning about this score leaves the mean risk nearly as it is, so that the two priors do not interfere.
        information = weights * logistic(expected) * logistic(-expected)
        pivot = float(np.average(expected, weights=information + 1e-300))
        centred = expected - pivot

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            slope = np.exp(point[0])
            level = point[1]
            score = pivot + level + slope * centred
            residual = weights * (logistic(score) - labels)
            spread = _PRIOR_FREEDOM * _PRIOR_SCALE**2 + point**2
            value = (
                weights @ (np.logaddexp(0, score) - labels * score) + (_PRIOR_FREEDOM + 1) / 2 * np.log(spread).sum()
            )
            gradient = np.array([slope * (residual @ centred), residual.sum()]) + (_PRIOR_FREEDOM + 1) * point / spread
            return value, gradient

        log_slope, level = minimize(loss, [0.0, 0.0], jac=True, bounds=[_LOG_SLOPES, (None, None)]).x
        slope = float(np.exp(log_slope))
        return cls(slope, float(pivot + level + slope * (expected_offset - pivot)), edge)
