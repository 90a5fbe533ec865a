"""The hour alone: how often the outcome follows at each hour since admission."""

from pathlib import Path

import numpy as np

from icubench.core.files import read_json, write_json
from icubench.inputs.encoding import Features
from icubench.methods.model import Model

WIDTHS = (0.4, 0.05, 0.1, 0.2, 0.8, 1.6)  # of the smoothing, in log hours. The first serves without validation
PRIOR_POSITIVES = 1  # at the overall rate, which hours with few samples then stay near


def _place(features: Features) -> np.ndarray:
    return np.log1p(features.samples.keys["hour"].to_numpy().clip(0).astype(np.float64))


class Clock(Model):
    gives_risks = True

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        seen, number = np.unique(_place(train), return_inverse=True)
        counts = np.bincount(number)
        positives = np.bincount(number, labels)
        self.places = np.linspace(seen[0], seen[-1], 200)

        def rates(width: float) -> np.ndarray:
            near = np.exp(-0.5 * ((self.places[:, None] - seen) / width) ** 2)
            return np.asarray((near @ positives + PRIOR_POSITIVES) / (near @ counts + PRIOR_POSITIVES / labels.mean()))

        def squared_error(width: float) -> float:
            return float(((np.interp(_place(val), self.places, rates(width)) - val_labels) ** 2).sum())

        self.rates = rates(min(WIDTHS, key=squared_error))

    def predict(self, features: Features) -> np.ndarray:
        return np.asarray(np.interp(_place(features), self.places, self.rates))

    def save(self, folder: Path) -> None:
        write_json(folder / "clock.json", {"log_hours": self.places.tolist(), "rates": self.rates.tolist()})

    def load(self, folder: Path) -> None:
        stored = read_json(folder / "clock.json")
        self.places = np.array(stored["log_hours"])
        self.rates = np.array(stored["rates"])
