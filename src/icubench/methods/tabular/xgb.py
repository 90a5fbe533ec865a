"""XGBoost, fed in batches so that only its binned copy of the windows is ever in memory."""

import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xgboost as xgb

from icubench.core import gpus
from icubench.core.parallel import Progress
from icubench.inputs.encoding import BATCH_ROWS, Features
from icubench.methods.model import Model, predict_in_batches
from icubench.methods.parameters import check_names

DEFAULTS = {"objective": "binary:logistic", "eval_metric": "auc", "n_estimators": 100, "early_stopping_rounds": 10}
BY_TYPE = {
    "number": {"objective": "reg:absoluteerror", "eval_metric": "mae"},
    "time_to_event": {"eval_metric": "logloss"},
}
_METRICS_OF_CLASSES = ("auc", "aucpr", "logloss", "error")
NATIVE_NAMES = ("eta", "alpha", "lambda", "min_split_loss", "seed", "nthread")
ROWS_FOR_BINS = 50_000


class _Batches(xgb.DataIter):
    def __init__(self, features: Features, labels: np.ndarray) -> None:
        self._features = features
        self._labels = labels
        self.reset()
        super().__init__()

    def reset(self) -> None:
        self._batches = self._features.batches(4 * BATCH_ROWS)

    def next(self, input_data: Callable[..., None]) -> bool:
        for rows, batch in self._batches:
            weights = self._features.weights
            input_data(data=batch, label=self._labels[rows], weight=None if weights is None else weights[rows])
            return True
        return False


class _Rounds(xgb.callback.TrainingCallback):
    def __init__(self, rounds: int) -> None:
        super().__init__()
        self._progress = Progress("boosting rounds", rounds)

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        self._progress.reach(epoch + 1)
        return False


def _bins(train: Features, max_bin: int) -> xgb.QuantileDMatrix:
    """From evenly spaced rows on one thread, since a sketch differs with the threads that make it."""
    spaced = train.rows(np.arange(0, len(train), -(-len(train) // ROWS_FOR_BINS)))
    return xgb.QuantileDMatrix(spaced, max_bin=max_bin, nthread=1)


class XGBoost(Model):
    packages = ("xgboost", "xgboost-cu13")
    takes_weights = has_warm_start = wants_standard_labels = reads_only_the_matrix = True

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        check_names(
            self.params, [*set(inspect.signature(xgb.XGBModel).parameters) - {"kwargs"}, *NATIVE_NAMES], "XGBoost"
        )
        ours = DEFAULTS | BY_TYPE.get(self.context.type, {})
        settings: dict[str, Any] = ours | {"seed": self.context.seed, "nthread": self.context.threads} | self.params
        if self.context.type == "number" and settings["eval_metric"] in _METRICS_OF_CLASSES:  # one file serves all
            settings["eval_metric"] = ours["eval_metric"]
        if settings.get("device", "cpu") != "cpu":
            gpus.share_until_exit()
        rounds = settings.pop("n_estimators")
        patience = settings.pop("early_stopping_rounds")
        options = {"nthread": self.context.threads, "max_bin": settings.get("max_bin", 256)}
        data = xgb.QuantileDMatrix(_Batches(train, labels), ref=_bins(train, options["max_bin"]), **options)
        earlier = self.start.booster.copy() if self.start else None
        if earlier is not None:
            earlier.feature_names = None  # the batches have none to match
        boost = partial(xgb.train, settings, data, rounds, callbacks=[_Rounds(rounds)], xgb_model=earlier)
        if patience and len(np.unique(val_labels)) > 1:
            watched = [(xgb.QuantileDMatrix(_Batches(val, val_labels), ref=data, **options), "val")]
            booster = boost(evals=watched, early_stopping_rounds=patience, verbose_eval=False)
            self.booster = booster[: booster.best_iteration + 1]
        else:
            self.booster = boost()
        self.booster.feature_names = train.encoder.names
        self.booster.set_param({"device": "cpu"})  # where the batches are, and where a loaded model scores

    def predict(self, features: Features) -> np.ndarray:
        return predict_in_batches(features, self.booster.inplace_predict)

    def contributions(self, features: Features) -> np.ndarray:
        """Each column's share of each sample's log-odds (TreeSHAP)."""
        return self.booster.predict(xgb.DMatrix(features.matrix()), pred_contribs=True, validate_features=False)[:, :-1]

    def importance(self) -> np.ndarray:
        """Each column's mean gain, summing to 1."""
        gains = self.booster.get_score(importance_type="gain")
        names = self.booster.feature_names or [f"f{column}" for column in range(self.booster.num_features())]
        gain = np.array([gains.get(name, 0.0) for name in names])
        return gain / (gain.sum() or 1)

    def save(self, folder: Path) -> None:
        (folder / "xgboost.ubj").write_bytes(self.booster.save_raw("ubj"))

    def load(self, folder: Path) -> None:
        self.booster = xgb.Booster({"nthread": self.context.threads}, model_file=folder / "xgboost.ubj")
