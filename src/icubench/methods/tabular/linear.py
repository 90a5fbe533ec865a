"""Ridge regression on standardised columns, stored as its coefficients."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from icubench.inputs.encoding import STANDARD_LIMIT, Features
from icubench.methods.model import Model, predict_in_batches
from icubench.methods.parameters import check_names

PENALTIES = np.array([1, 0.001, 0.01, 0.1, 0.3, 3, 10, 100])  # for each sample. The first serves without validation


@dataclass(frozen=True)
class Scaler:
    """A far outlier is clipped, since nothing else bounds a linear prediction."""

    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, matrix: np.ndarray) -> Self:
        from sklearn.preprocessing import StandardScaler  # scoring alone is spared this slow import

        scaler = StandardScaler()
        for start in range(0, len(matrix), 10_000):
            scaler.partial_fit(matrix[start : start + 10_000])
        return cls(scaler.mean_.astype(np.float32), scaler.scale_.astype(np.float32))

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        """In place."""
        matrix -= self.mean
        matrix /= self.scale
        return np.clip(matrix, -STANDARD_LIMIT, STANDARD_LIMIT, out=matrix)


class Linear(Model):
    """The validation split chooses the penalty, unless `params` gives scikit-learn's `alpha`."""

    max_train_rows = 300_000
    packages = ("scikit-learn",)
    wants_standard_labels = True

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        from sklearn.linear_model import Ridge

        check_names(self.params, ["alpha"], "linear regression")
        alphas = np.array([self.params["alpha"]]) if "alpha" in self.params else PENALTIES * len(train)
        matrix = train.matrix()
        self.scaler = Scaler.fit(matrix)
        ridge = Ridge(alphas, copy_X=False).fit(self.scaler(matrix), np.tile(labels[:, None], len(alphas)))
        weights = ridge.coef_.reshape(len(alphas), -1).astype(np.float64)
        intercepts = np.reshape(ridge.intercept_, -1)
        errors = np.zeros(len(alphas))
        for rows, batch in val.batches():
            errors += np.abs(self.scaler(batch) @ weights.T + intercepts - val_labels[rows, None]).sum(0)
        self.weights = weights[errors.argmin()]
        self.intercept = intercepts[errors.argmin()]

    def predict(self, features: Features) -> np.ndarray:
        return predict_in_batches(features, lambda batch: self.scaler(batch) @ self.weights + self.intercept)

    def save(self, folder: Path) -> None:
        np.savez(folder / "coefficients.npz", weights=self.weights, intercept=self.intercept, **vars(self.scaler))

    def load(self, folder: Path) -> None:
        with np.load(folder / "coefficients.npz") as stored:
            self.weights = stored["weights"]
            self.intercept = stored["intercept"]
            self.scaler = Scaler(stored["mean"], stored["scale"])
