"""The hour alone: how often the outcome follows at each hour since admission, or a number's median there."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from icubench.core.files import read_json, write_json
from icubench.inputs.encoding import Features
from icubench.methods.model import Model

WIDTHS = (0.4, 0.05, 0.1, 0.2, 0.8, 1.6)  # of the smoothing, in log hours. The first serves without validation
PRIOR_POSITIVES = 1  # at the overall rate, which hours with few samples then stay near
NUMBER_LEVELS = 400  # the quantiles among which a median is found
Smoothed = Callable[[np.ndarray], np.ndarray]  # from how near each hour is to each place, the value there


def _place(features: Features) -> np.ndarray:
    return np.log1p(features.samples.keys["hour"].to_numpy().clip(0).astype(np.float64))


def _rates(hour: np.ndarray, labels: np.ndarray) -> Smoothed:
    counts = np.bincount(hour)
    positives = np.bincount(hour, labels)
    return lambda near: (near @ positives + PRIOR_POSITIVES) / (near @ counts + PRIOR_POSITIVES / labels.mean())


def _medians(hour: np.ndarray, labels: np.ndarray) -> Smoothed:
    levels = np.unique(np.quantile(labels, np.linspace(0, 1, NUMBER_LEVELS + 1), method="inverted_cdf"))
    counts = np.zeros((hour.max() + 1, len(levels)))
    np.add.at(counts, (hour, np.searchsorted(levels, labels)), 1)
    up_to = counts.cumsum(1)

    def medians(near: np.ndarray) -> np.ndarray:
        sums = near @ up_to + up_to.sum(0) / len(labels)  # one more sample, of all hours
        return np.asarray(levels[(sums >= sums[:, -1:] / 2).argmax(1)])

    return medians


class Clock(Model):
    cannot_overfit = True

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        seen, number = np.unique(_place(train), return_inverse=True)
        self.places = np.linspace(seen[0], seen[-1], 200)
        smoothed = (_medians if self.context.type == "number" else _rates)(number, labels)

        def curve(width: float) -> np.ndarray:
            return smoothed(np.exp(-0.5 * ((self.places[:, None] - seen) / width) ** 2))

        def error(width: float) -> float:
            errors = np.interp(_place(val), self.places, curve(width)) - val_labels
            return float((np.abs(errors) if self.context.type == "number" else errors**2).sum())

        self.rates = curve(min(WIDTHS, key=error))

    def predict(self, features: Features) -> np.ndarray:
        return np.asarray(np.interp(_place(features), self.places, self.rates))

    def save(self, folder: Path) -> None:
        write_json(folder / "clock.json", {"log_hours": self.places.tolist(), "rates": self.rates.tolist()})

    def load(self, folder: Path) -> None:
        stored = read_json(folder / "clock.json")
        self.places = np.array(stored["log_hours"])
        self.rates = np.array(stored["rates"])
