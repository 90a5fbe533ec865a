"""What fitting needs from the held-out samples: AUROC, and the threshold from which a model decides for yes."""

import numpy as np

from icubench.inputs.labelled import Labelled
from icubench.methods.calibration import Calibration, class_log_odds


def counts_from_top(
    labels: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct score, highest first, with the true and false positives at or above it.

    With risks as `labels`, these are the expected counts.
    """
    values, rank = np.unique(-scores, return_inverse=True)
    weights = np.ones(len(scores)) if weights is None else weights
    true = np.bincount(rank, weights * labels, len(values)).cumsum()
    false = np.bincount(rank, weights * (1 - labels.astype(np.float64)), len(values)).cumsum()
    return -values, true, false


def auroc(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> float:
    _, true, false = counts_from_top(labels, scores, weights)
    return float(np.trapezoid(np.r_[0, true] / true[-1], np.r_[0, false] / false[-1]))


def matthews(tp: np.ndarray, fp: np.ndarray, fn: np.ndarray, tn: np.ndarray) -> np.ndarray:
    """MCC; 0 where every decision is the same, as in scikit-learn."""
    spread = np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    return np.asarray((tp * tn - fp * fn) / np.where(spread > 0, spread, 1))


def min_se_ppv(tp: np.ndarray, fp: np.ndarray, fn: np.ndarray) -> np.ndarray:
    """The lower of sensitivity and precision: event 1 of the 2012 challenge."""
    return np.asarray(tp / (tp + np.maximum(fp, fn)))


def _below_step(values: np.ndarray, step: int) -> float:
    """Halfway to the next lower score."""
    return float(values[step : step + 2].mean())


def _best_expected_mcc(output: np.ndarray, risk: np.ndarray, weights: np.ndarray) -> float:
    values, true, false = counts_from_top(risk, output, weights)
    return _below_step(values, int(np.argmax(matthews(true, false, true[-1] - true, false[-1] - false))))


def _as_many_alarms_as_positives(output: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    """Sensitivity and precision are equal there."""
    values, true, false = counts_from_top(labels, output, weights)
    return _below_step(values, int(np.argmin(np.abs(true + false - true[-1]))))


def _where_alarms_pay(risk: np.ndarray, held_out: Labelled) -> float:
    """The risk from which an alarm is expected to earn more than silence."""
    at_stake = held_out.by_utility()
    return Calibration.fit(risk, at_stake, class_log_odds(at_stake) - class_log_odds(held_out)).output_at(0.5)


def choose_threshold(
    output: np.ndarray,
    held_out: Labelled,
    calibration: Calibration,
    metric: str | None,
    training: tuple[np.ndarray, np.ndarray] | None = None,
) -> float:
    """On the scale of `output`: the threshold that is expected to be best by the metric, or by MCC if that needs none.

    A search for the best score on the held-out labels would follow their noise, and favour a model that holds out more.
    `training` is the output for some training samples, and their labels. They steady the share of alarms, and a model
    that has learnt them by heart gives few of them a score near the threshold, which the held-out ones then decide.
    """
    risk = calibration.risk(output)
    weights = held_out.weights_or_ones
    if metric == "utility" and held_out.gains is not None and held_out.has_both_classes:
        return calibration.output_at(_where_alarms_pay(risk, held_out))
    if metric != "min_se_ppv":
        return _best_expected_mcc(output, risk, weights)
    labels = held_out.labels
    weights = weights / weights.mean()
    if training:
        output = np.r_[output, training[0]]
        labels = np.r_[labels, training[1]]
        weights = np.r_[weights, np.ones(len(training[1]))]
    return _as_many_alarms_as_positives(output, labels, weights)
