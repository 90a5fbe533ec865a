"""The floors of a number: the training split's median, and the variable's last value."""

from pathlib import Path

import numpy as np

from icubench.core.files import read_json, write_json
from icubench.inputs.encoding import Features
from icubench.methods.model import Model
from icubench.methods.numbers import last_values


class Median(Model):
    cannot_overfit = True

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        self.median = float(np.median(labels))

    def predict(self, features: Features) -> np.ndarray:
        return np.full(len(features), self.median)

    def save(self, folder: Path) -> None:
        write_json(folder / "median.json", self.median)

    def load(self, folder: Path) -> None:
        self.median = read_json(folder / "median.json")


class LastValue(Median):
    """A stay without one gets the median."""

    def predict(self, features: Features) -> np.ndarray:
        return last_values(features, self.context.variable, self.median)
