"""Cause-specific Cox models with a ridge penalty and Breslow's ties, and the cumulative incidence that they imply."""

from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from icubench.core.schemas import COMPETING, EVENT
from icubench.inputs.encoding import Encoder, Features
from icubench.inputs.follow_up import FollowUp
from icubench.inputs.labelled import Labelled
from icubench.methods.model import Model
from icubench.methods.parameters import check_names
from icubench.methods.tabular.linear import Scaler

PENALTIES = (10, 100, 1, 0.1, 0.01)  # for each event. The first serves without validation
SLICES = 50  # of each interval, within which both hazards are taken to be constant
_LARGEST_SCORE = 30


class PartialLikelihood:
    """Of one cause. Every other ending censors it."""

    def __init__(self, hours: np.ndarray, happened: np.ndarray) -> None:
        self.times, self._time = np.unique(hours, return_inverse=True)
        self._happened = happened
        self._events = np.bincount(self._time, happened, len(self.times))

    def _at_risk(self, score: np.ndarray) -> np.ndarray:
        return np.bincount(self._time, np.exp(score), len(self.times))[::-1].cumsum()[::-1]

    def baseline(self, score: np.ndarray) -> np.ndarray:
        """The cumulative hazard of a score of 0, at each of `times`."""
        return np.asarray(np.cumsum(self._events / self._at_risk(score)))

    def loss(self, score: np.ndarray) -> float:
        return float(self._events @ np.log(self._at_risk(score)) - score[self._happened].sum())

    def coefficients(self, matrix: np.ndarray, alpha: float) -> np.ndarray:
        def penalised(point: np.ndarray) -> tuple[float, np.ndarray]:
            score = _scores(matrix, point)
            residual = np.exp(score) * self.baseline(score)[self._time] - self._happened
            return self.loss(score) + alpha / 2 * point @ point, residual.astype(matrix.dtype) @ matrix + alpha * point

        return np.asarray(minimize(penalised, np.zeros(matrix.shape[1]), jac=True, method="L-BFGS-B").x)


def _scores(matrix: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    scores = (matrix @ coefficients.astype(matrix.dtype)).astype(np.float64)
    return np.asarray(scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE))


class Cox(Model):
    """The validation split chooses each cause's penalty, unless `params` gives it as `alpha`."""

    max_train_rows = 300_000
    packages = ("scipy",)
    fits_all_steps = True

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        raise NotImplementedError("it needs the times themselves, which `learn` is given")

    def _cut(self, follow_up: FollowUp | None, cause: int) -> PartialLikelihood:
        """Follow-up ends at the last horizon, so that hazards need be proportional only until then."""
        assert follow_up
        end = self.context.horizons[-1]
        return PartialLikelihood(follow_up.hours.clip(max=end), (follow_up.event == cause) & (follow_up.hours <= end))

    def learn(self, train: Labelled, val: Labelled, encoder: Encoder) -> None:
        check_names(self.params, ["alpha"], "the Cox model")
        assert train.follow_up
        matrix = Features(train.samples, encoder).matrix()
        self.scaler = Scaler.fit(matrix)
        matrix = self.scaler(matrix)
        held_out = self.scaler(Features(val.samples, encoder).matrix())
        ends = np.r_[0, self.context.horizons]
        edges = np.linspace(ends[:-1], ends[1:], SLICES + 1, axis=1)[:, 1:]
        weights = []
        baselines = []
        for cause in (EVENT, COMPETING):
            likelihood = self._cut(train.follow_up, cause)
            events = max((train.follow_up.event == cause).sum(), 1)
            alphas = [self.params["alpha"]] if "alpha" in self.params else [each * events for each in PENALTIES]
            tried = [likelihood.coefficients(matrix, alpha) for alpha in alphas]
            losses = [self._cut(val.follow_up, cause).loss(_scores(held_out, each)) for each in tried]
            weights.append(tried[np.argmin(losses)])
            cumulative = np.r_[0, likelihood.baseline(_scores(matrix, weights[-1]))]
            at_edges = cumulative[np.searchsorted(likelihood.times, edges.ravel(), "right")]
            baselines.append(np.diff(at_edges, prepend=0).reshape(edges.shape))
        self.weights = np.column_stack(weights)  # [column, cause]
        self.baselines = np.array(baselines)  # each slice's hazard, as [cause, interval, slice]

    def _hazards(self, matrix: np.ndarray) -> np.ndarray:
        ratios = np.exp(_scores(self.scaler(matrix), self.weights))
        of_event, competing = (ratios[:, cause, None, None] * self.baselines[cause] for cause in (0, 1))
        total = of_event + competing
        leaving = np.exp(total - total.cumsum(-1)) * -np.expm1(-total)
        event = (leaving * of_event / np.maximum(total, 1e-300)).sum(-1)
        other = (leaving.sum(-1) - event) / np.maximum(1 - event, 1e-12)
        return np.asarray(np.stack([event, other], -1).reshape(len(matrix), -1)[:, :-1].clip(0, 1))

    def predict(self, features: Features) -> np.ndarray:
        return np.concatenate([self._hazards(batch) for _, batch in features.batches()])

    def save(self, folder: Path) -> None:
        np.savez(folder / "coefficients.npz", weights=self.weights, baselines=self.baselines, **vars(self.scaler))

    def load(self, folder: Path) -> None:
        with np.load(folder / "coefficients.npz") as stored:
            self.weights = stored["weights"]
            self.baselines = stored["baselines"]
            self.scaler = Scaler(stored["mean"], stored["scale"])
