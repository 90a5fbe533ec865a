"""Choosing a model's parameters on held-out samples, by the metric that ranks the task."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from icubench.inputs.follow_up import cumulative_incidence
from icubench.inputs.labelled import Labelled
from icubench.methods.model import Model
from icubench.methods.thresholds import auroc, counts_from_top, matthews, min_se_ppv
from icubench.specs.models import Recipe

logger = logging.getLogger(__name__)


def _of_classes(metric: str, rows: Labelled, output: np.ndarray) -> float:
    """A metric of decisions is taken at its best threshold."""
    if metric == "utility" and rows.gains is not None:
        gains = rows.gains * rows.weights_or_ones
        earned = np.bincount(np.unique(-output, return_inverse=True)[1], gains).cumsum()
        return float(earned.max(initial=0) / max(gains.clip(min=0).sum(), 1e-12))
    _, true, false = counts_from_top(rows.labels, output, rows.weights)
    if metric == "auprc":
        return float(np.diff(true, prepend=0) @ (true / (true + false)) / true[-1])
    if metric == "mcc":
        return float(matthews(true, false, true[-1] - true, false[-1] - false).max())
    if metric == "min_se_ppv":
        return float(min_se_ppv(true, false, true[-1] - true).max())
    return auroc(rows.labels, output, rows.weights)


def metric_of(recipe: Recipe) -> str:
    return "mae" if recipe.type == "number" else recipe.metric or "auroc"


@dataclass(frozen=True)
class Attempt:
    params: dict[str, Any]
    model: Model
    held_out: Labelled
    output: np.ndarray | None  # for those samples, if it is needed

    def score(self, metric: str) -> float | None:
        """Of a time to an event, at the last horizon. None where the samples cannot give one."""
        rows = self.held_out
        output = self.output
        if output is None or not len(rows):
            return None
        if rows.type == "number":
            return float(np.abs(output - rows.labels).mean())
        if rows.type == "time_to_event":
            rows, known = rows.at_horizon(self.model.context.horizons[-1])
            output = cumulative_incidence(output)[known, -1]
        return _of_classes(metric, rows, output) if rows.has_both_classes else None


def _suggested(trial: Any, name: str, space: dict[str, Any]) -> Any:
    if space["choices"]:
        return space["choices"][trial.suggest_categorical(name, range(len(space["choices"])))]
    if isinstance(space["low"], int) and isinstance(space["high"], int):
        return trial.suggest_int(name, space["low"], space["high"], log=space["log"])
    return trial.suggest_float(name, space["low"], space["high"], log=space["log"])


def search(
    recipe: Recipe, first: Attempt, attempt: Callable[[dict[str, Any], int], Attempt]
) -> tuple[Attempt, list[dict[str, Any]]]:
    """The best attempt, and the table of trials. Trial 0 is `first`, which has the model file's own parameters."""
    metric = metric_of(recipe)
    if not recipe.trials or (best_score := first.score(metric)) is None:
        return first, []
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sign = -1 if metric == "mae" else 1
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=recipe.seed))
    best = first
    chosen = 0
    trials = [{"trial": 0, "score": best_score, "params": {name: recipe.params.get(name) for name in recipe.search}}]
    for number in range(1, recipe.trials + 1):
        trial = study.ask()
        tried = {name: _suggested(trial, name, space) for name, space in recipe.search.items()}
        made = attempt(recipe.params | tried, number)
        score = made.score(metric) or 0.0
        study.tell(trial, sign * score)
        trials.append({"trial": number, "score": score, "params": tried})
        logger.info("trial %d of %d: validation %s %.4f with %s", number, recipe.trials, metric, score, tried)
        if sign * score > sign * best_score:
            best = made
            best_score = score
            chosen = number
    return best, [each | {"metric": metric, "chosen": each["trial"] == chosen} for each in trials]
