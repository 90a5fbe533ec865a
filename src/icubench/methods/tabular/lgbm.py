"""LightGBM, fed in batches so that only its binned copy of the windows is ever in memory."""

from pathlib import Path
from typing import Any

import lightgbm as lgb
import numpy as np

from icubench.core.errors import InputError
from icubench.core.parallel import Progress
from icubench.inputs.encoding import BATCH_ROWS, Features
from icubench.methods.model import Model, predict_in_batches
from icubench.methods.parameters import check_names

MAX_WHOLE_ROWS = 200_000
_BAGGING_FRACTIONS = ("bagging_fraction", "pos_bagging_fraction", "neg_bagging_fraction")
DEFAULTS = {
    "objective": "binary",
    "metric": "auc",
    "num_iterations": 100,
    "early_stopping_round": 10,
    "data_random_seed": 1,  # the same bins from batches, for which LightGBM does not derive this from `seed`
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}
BY_TYPE = {"number": {"objective": "l1", "metric": "l1"}, "time_to_event": {"metric": "binary_logloss"}}
_METRICS_OF_CLASSES = ("auc", "average_precision", "binary_logloss", "binary", "binary_error")


class _Batches(lgb.Sequence):
    batch_size = BATCH_ROWS

    def __init__(self, features: Features) -> None:
        self._features = features
        self._block_start = -1
        self._block = np.empty(0)
        self._progress = Progress(f"a pass over {len(features):,} samples", len(features))

    def __len__(self) -> int:
        return len(self._features)

    def __getitem__(self, at: Any) -> np.ndarray:
        if isinstance(at, slice):
            self._progress.reach(at.start)
            return self._features.rows(at)
        # LightGBM samples single rows, in ascending order, to choose its bins.
        start = at - at % BATCH_ROWS
        if start != self._block_start:
            self._block_start = start
            self._block = self._features.rows(slice(start, start + BATCH_ROWS))
        return self._block[at - start].astype(np.float64)


def _rows(features: Features) -> np.ndarray | _Batches:
    """To choose bins from batches, LightGBM makes copies that are larger than a small matrix, and slower."""
    return features.matrix() if len(features) <= MAX_WHOLE_ROWS else _Batches(features)


def rows_for_bins(rows: int) -> int:
    """LightGBM warns of poor accuracy if they are under a fifth of the rows and also under 100,000."""
    return min(max(50_000, rows // 5 + 1), 100_000)


class LightGBM(Model):
    packages = ("lightgbm",)
    takes_weights = takes_missing = has_warm_start = wants_standard_labels = reads_only_the_matrix = True

    def _settings(self) -> dict[str, Any]:
        known = lgb.basic._ConfigAliases._get_all_param_aliases()
        main = {alias: name for name, aliases in known.items() for alias in aliases}
        check_names(self.params, main, "LightGBM")
        ours = DEFAULTS | BY_TYPE.get(self.context.type, {})
        ours |= {"seed": self.context.seed, "num_threads": self.context.threads}
        settings: dict[str, Any] = ours | {main[name]: value for name, value in self.params.items()}
        if self.context.type == "number" and settings["metric"] in _METRICS_OF_CLASSES:  # one file serves all types
            settings["metric"] = ours["metric"]
        bags = any(settings.get(name, 1) < 1 for name in _BAGGING_FRACTIONS)
        if bags and settings.setdefault("bagging_freq", 1) <= 0:  # LightGBM would ignore the fraction in silence
            raise InputError("'params.subsample' has no effect while 'subsample_freq' is 0. Remove one of them.")
        return settings

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        settings = {"bin_construct_sample_cnt": rows_for_bins(len(train))} | self._settings()
        rows = Features.matrix if self.start else _rows  # LightGBM cannot score batches with the earlier trees
        data = lgb.Dataset(rows(train), labels, weight=train.weights, feature_name=train.encoder.names, params=settings)
        watched = []
        if len(np.unique(val_labels)) > 1:
            watched = [lgb.Dataset(rows(val), val_labels, weight=val.weights, reference=data, params=settings)]
        else:
            del settings["early_stopping_round"]
        rounds = Progress("boosting rounds", settings["num_iterations"])
        report = [lambda done: rounds.reach(done.iteration - done.begin_iteration + 1)]
        earlier = self.start and self.start.booster
        self.booster = lgb.train(settings, data, valid_sets=watched, callbacks=report, init_model=earlier)

    def predict(self, features: Features) -> np.ndarray:
        return predict_in_batches(features, lambda batch: self.booster.predict(batch, num_threads=self.context.threads))

    def contributions(self, features: Features) -> np.ndarray:
        """Each column's share of each sample's log-odds (TreeSHAP)."""
        return np.asarray(self.booster.predict(features.matrix(), pred_contrib=True))[:, :-1]

    def save(self, folder: Path) -> None:
        (folder / "lightgbm.txt").write_text(self.booster.model_to_string())

    def load(self, folder: Path) -> None:
        self.booster = lgb.Booster(model_str=(folder / "lightgbm.txt").read_text())
