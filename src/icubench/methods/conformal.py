"""The 90% interval around a predicted number, from the errors on patients that the fit did not see."""

from dataclasses import dataclass
from typing import Self

import numpy as np

LEVEL = 0.9
PATIENTS_PER_BAND = 150
MOST_BANDS = 6
_SLIGHTLY = 1e-9


def _quantile(values: np.ndarray, weights: np.ndarray, share: float) -> float:
    return float(np.quantile(values, np.clip(share, 0, 1), weights=weights, method="inverted_cdf"))


def _reach(errors: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Below and above. Labels that pile up at a cap leave the upper tail less than its half, and the lower more."""
    above = _quantile(errors, weights, (1 + LEVEL) / 2)
    below = -_quantile(errors, weights, np.average(errors <= above, weights=weights) - LEVEL)
    return max(below, _SLIGHTLY), max(above, _SLIGHTLY)


@dataclass(frozen=True)
class Interval:
    """How far it reaches below and above some predictions. Between them that is interpolated."""

    at: list[float]
    below: list[float]
    above: list[float]

    def around(self, prediction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (
            prediction - np.interp(prediction, self.at, self.below),
            prediction + np.interp(prediction, self.at, self.above),
        )

    @classmethod
    def fit(cls, prediction: np.ndarray, labels: np.ndarray, patients: int, weights: np.ndarray | None = None) -> Self:
        """Split conformal prediction. Errors grow with most outcomes, so bands of predictions give it its shape."""
        weights = np.ones(len(labels)) if weights is None else weights
        errors = labels - prediction
        bands = int(np.clip(patients // PATIENTS_PER_BAND, 1, MOST_BANDS))
        band = np.searchsorted(np.quantile(prediction, np.arange(1, bands) / bands), prediction)
        members = [band == each for each in np.unique(band)]
        at = [float(np.median(prediction[own])) for own in members]
        below, above = np.array([_reach(errors[own], weights[own]) for own in members]).T
        needed = np.maximum(-errors / np.interp(prediction, at, below), errors / np.interp(prediction, at, above))
        factor = _quantile(needed, weights, LEVEL * (1 + bands / patients)) * (1 + _SLIGHTLY)
        return cls(at, (factor * below).tolist(), (factor * above).tolist())
