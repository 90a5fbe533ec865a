"""Any model as one of a number on a standard scale: less its last value, where it has one, and of spread 1."""

from pathlib import Path

import numpy as np

from icubench.core.files import read_json, write_json
from icubench.inputs.encoding import Encoder, Features
from icubench.inputs.samples import HourlySamples
from icubench.methods.model import Model


def last_values(features: Features, variable: str | None, otherwise: float) -> np.ndarray:
    """`otherwise` where it was never measured, and for all if the model is not given the variable."""
    samples = features.samples
    last = np.full(len(samples), np.nan)
    if isinstance(samples, HourlySamples) and variable in samples.variables:
        last = samples.choosing((variable,)).windows(slice(None), 1)[0][:, 0, 0]
    return np.where(np.isnan(last), otherwise, last.astype(np.float64))


class Standardised(Model):
    """Trees cannot carry a value forward as it is, and a network learns a large one slowly."""

    def __init__(self, inner: Model) -> None:
        super().__init__(inner.params, inner.context)
        self.inner = inner
        self.max_train_rows = inner.max_train_rows
        self.packages = inner.packages
        self.takes_weights = inner.takes_weights
        self.takes_missing = inner.takes_missing

    def _anchors(self, features: Features) -> np.ndarray:
        return last_values(features, self.context.variable, self.scaling["median"])

    def _standard(self, features: Features, labels: np.ndarray) -> np.ndarray:
        return np.asarray((labels - self._anchors(features) - self.scaling["centre"]) / self.scaling["spread"])

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        self.scaling = {"median": float(np.median(labels))}
        change = labels - self._anchors(train)
        centre = float(np.median(change))
        self.scaling |= {"centre": centre, "spread": float(np.abs(change - centre).mean()) or 1.0}
        self.inner.fit(train, self._standard(train, labels), val, self._standard(val, val_labels))
        self.notes = self.inner.notes

    def predict(self, features: Features) -> np.ndarray:
        change = self.scaling["centre"] + self.scaling["spread"] * self.inner.predict(features)
        return np.asarray(self._anchors(features) + change)

    def feature_names(self, encoder: Encoder) -> list[str]:
        return self.inner.feature_names(encoder)

    def notes_on(self, features: Features) -> list[str]:
        return self.inner.notes_on(features)

    def save(self, folder: Path) -> None:
        write_json(folder / "scaling.json", self.scaling)
        self.inner.save(folder)

    def load(self, folder: Path) -> None:
        self.scaling = read_json(folder / "scaling.json")
        self.inner.load(folder)
