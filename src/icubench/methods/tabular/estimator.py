"""Any scikit-learn classifier or regressor as a model."""

import inspect
import warnings
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import is_classifier, is_regressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler

from icubench.config.traits import IN_WORDS
from icubench.core.errors import InputError
from icubench.inputs.encoding import Features
from icubench.methods.model import Context, Model, predict_in_batches
from icubench.methods.parameters import construct

STANDARD_LIMIT = 10
# Trees do not care, and naive Bayes either does not or needs values that are not negative.
_INDIFFERENT_TO_SCALE = ("sklearn.ensemble", "sklearn.tree", "sklearn.naive_bayes", "lightgbm", "xgboost", "catboost")


def _with_whole_keys(value: Any) -> Any:
    """JSON has made text of the classes in `class_weight: {0: 1, 1: 5}`."""
    return (
        {int(key) if str(key).isdecimal() else key: each for key, each in value.items()}
        if isinstance(value, dict)
        else value
    )


class Estimator(Model):
    max_train_rows = 300_000
    packages = ("scikit-learn",)
    wants_standard_labels = reads_only_the_matrix = True
    scaler: StandardScaler | None = None

    def __init__(self, params: dict[str, Any], context: Context, factory: Any) -> None:
        super().__init__(params, context)
        accepted = inspect.signature(factory).parameters
        ours = {"random_state": context.seed, "n_jobs": context.threads}
        given = {name: _with_whole_keys(value) for name, value in params.items()}
        self.estimator = construct(factory, {name: ours[name] for name in ours if name in accepted} | given)
        wanted, is_the_other = (
            ("regressor", is_classifier) if context.type == "number" else ("classifier", is_regressor)
        )
        if hasattr(self.estimator, "__sklearn_tags__") and is_the_other(self.estimator):
            raise InputError(
                f"{factory.__name__} cannot predict {IN_WORDS[context.type]}. Name a {wanted} as the model file's "
                "'kind', or limit its 'tasks'."
            )

    @property
    def trusted_packages(self) -> tuple[str, ...]:
        return (type(self.estimator).__module__.partition(".")[0],)

    def _scaled(self, matrix: np.ndarray) -> np.ndarray:
        if self.scaler is None:
            return matrix
        return np.clip(self.scaler.transform(matrix), -STANDARD_LIMIT, STANDARD_LIMIT, out=matrix)

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        matrix = train.matrix()
        scale = self.context.scale
        if not type(self.estimator).__module__.startswith(_INDIFFERENT_TO_SCALE) if scale is None else scale:
            self.scaler = StandardScaler(copy=False).fit(matrix)
        with warnings.catch_warnings(record=True, action="always", category=ConvergenceWarning) as caught:
            self.estimator.fit(self._scaled(matrix), labels)
        for warning in caught:
            warnings.showwarning(warning.message, warning.category, warning.filename, warning.lineno)
        if any(warning.category is ConvergenceWarning for warning in caught):
            self.notes = ("training was cut short before it converged",)

    def predict(self, features: Features) -> np.ndarray:
        if hasattr(self.estimator, "n_jobs"):
            self.estimator.n_jobs = 1  # threads would add a forest's votes in a varying order
        if self.context.type == "number":
            return predict_in_batches(features, lambda batch: self.estimator.predict(self._scaled(batch)).ravel())
        if hasattr(self.estimator, "predict_proba"):
            return predict_in_batches(features, lambda batch: self.estimator.predict_proba(self._scaled(batch))[:, 1])
        return predict_in_batches(features, lambda batch: expit(self.estimator.decision_function(self._scaled(batch))))
