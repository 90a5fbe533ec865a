"""The floor of a time to an event: the training split's cumulative incidence, for everyone."""

from pathlib import Path

import numpy as np

from icubench.core.files import read_json, write_json
from icubench.inputs.encoding import Features
from icubench.methods.hazards import mean_hazards
from icubench.methods.model import Model


class AalenJohansen(Model):
    """With censoring weights, the mean hazards multiply out to exactly that estimate."""

    cannot_overfit = fits_all_steps = True

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        self.hazards = mean_hazards(labels, train.weights)

    def predict(self, features: Features) -> np.ndarray:
        return np.tile(self.hazards, (len(features), 1))

    def save(self, folder: Path) -> None:
        write_json(folder / "hazards.json", self.hazards.tolist())

    def load(self, folder: Path) -> None:
        self.hazards = np.array(read_json(folder / "hazards.json"))
