"""Logistic regression on standardised columns, stored as its coefficients."""

import warnings
from pathlib import Path

import numpy as np
from scipy.special import expit

from icubench.inputs.encoding import Features
from icubench.methods.model import Model, predict_in_batches
from icubench.methods.parameters import construct


class Logistic(Model):
    max_train_rows = 300_000
    packages = ("scikit-learn",)
    reads_only_the_matrix = True

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        from sklearn.exceptions import ConvergenceWarning  # scoring alone is spared this slow import
        from sklearn.linear_model import LogisticRegression
        from sklearn.preprocessing import StandardScaler

        matrix = train.matrix()
        scaler = StandardScaler(copy=False)
        for start in range(0, len(matrix), 10_000):
            scaler.partial_fit(matrix[start : start + 10_000])
        regression = construct(LogisticRegression, {"random_state": self.context.seed} | self.params)
        with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):  # the row says so
            regression.fit(scaler.transform(matrix), labels)
        if regression.n_iter_.max() >= regression.max_iter:
            self.notes = (f"training was cut short by 'max_iter: {regression.max_iter}'",)
        self.weights = regression.coef_[0].astype(np.float64) / scaler.scale_
        self.intercept = regression.intercept_[0] - self.weights @ scaler.mean_

    def predict(self, features: Features) -> np.ndarray:
        return predict_in_batches(features, lambda batch: expit(batch @ self.weights + self.intercept))

    def save(self, folder: Path) -> None:
        np.savez(folder / "coefficients.npz", weights=self.weights, intercept=self.intercept)

    def load(self, folder: Path) -> None:
        with np.load(folder / "coefficients.npz") as stored:
            self.weights = stored["weights"]
            self.intercept = stored["intercept"]
