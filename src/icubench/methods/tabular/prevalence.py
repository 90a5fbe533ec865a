"""The floor: the training split's prevalence, for everyone."""

from pathlib import Path

import numpy as np

from icubench.core.files import read_json, write_json
from icubench.inputs.encoding import Features
from icubench.methods.model import Model


class Prevalence(Model):
    cannot_overfit = True

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        self.prevalence = float(labels.mean())

    def predict(self, features: Features) -> np.ndarray:
        return np.full(len(features), self.prevalence)

    def save(self, folder: Path) -> None:
        write_json(folder / "prevalence.json", self.prevalence)

    def load(self, folder: Path) -> None:
        self.prevalence = read_json(folder / "prevalence.json")
