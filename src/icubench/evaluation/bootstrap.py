"""Metrics under resampling of patients.

A resample is a count for each patient, so every metric is a function of a few per-patient sums.
The samples are sorted and summed once; each resample then costs one sparse product.
"""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from scipy import sparse

from icubench.evaluation import calibration
from icubench.methods.thresholds import matthews, min_se_ppv

CALIBRATION_BINS = 10
DRAWS_PER_CHUNK = 32
Draws = dict[str, np.ndarray]


def patient_counts(patients: int, resamples: int, seed: int) -> Iterator[np.ndarray]:
    """[patient, draw] in chunks. Draw 0 is the data as it is. Equal arguments give equal draws, which pairs models."""
    generator = np.random.default_rng(seed)
    for start in range(0, resamples + 1, DRAWS_PER_CHUNK):
        counts = np.ones((patients, min(DRAWS_PER_CHUNK, resamples + 1 - start)))
        first = int(start == 0)
        for column, drawn in enumerate(generator.integers(patients, size=(counts.shape[1] - first, patients)), first):
            counts[:, column] = np.bincount(drawn, minlength=patients)
        yield counts


def _members_by_fold(fold: np.ndarray | None) -> list[np.ndarray | slice]:
    if fold is None:
        return [slice(None)]
    order = np.argsort(fold, kind="stable")
    return [*np.split(order, np.flatnonzero(np.diff(fold[order])) + 1)]


class Scored:
    """One method's answers on one set of samples. `patient` numbers each sample's patient below `patients`."""

    def __init__(
        self,
        patient: np.ndarray,
        patients: int,
        label: np.ndarray,
        probability: np.ndarray | None,
        decision: np.ndarray | None = None,
        ranking_only: bool = False,
        weight: np.ndarray | None = None,
        utility: np.ndarray | None = None,
        fixed: tuple[float, float] | None = None,
        fold: np.ndarray | None = None,
    ) -> None:
        """A probability outside [0, 1] ranks beyond every real one and is clipped for the other metrics.

        `utility` is [sample, 2]: what each decision earned over silence, and what the best one would have.
        `fixed` is a specificity and a share of alarms, at each of which the sensitivity is given.
        Only samples of one `fold` are ranked against each other.
        """
        self._patient = patient
        self._patients = patients
        self._fixed = fixed
        self._weight = np.ones(len(patient)) if weight is None else weight
        self._sums: dict[str, sparse.csr_array] = {}
        positive = label == 1
        if decision is not None:
            self._sum("decided", 2 * positive + (decision == 1), 4)
        if utility is not None:
            self._sum("earned", np.zeros_like(patient), 1, utility[:, 0])
            self._sum("earnable", np.zeros_like(patient), 1, utility[:, 1])
        if probability is None:
            return
        # Only the positives' scores are steps of either curve; negatives lie at a step or between two.
        step = np.zeros(len(label), np.int64)
        tied = np.zeros(len(label), bool)
        self._folds: list[slice] = []  # each one's steps
        start = 0
        for members in _members_by_fold(fold):
            own = -probability[members]
            steps = np.unique(own[positive[members]])
            place = np.searchsorted(steps, own)
            step[members] = start + place
            tied[members] = np.append(steps, np.nan)[place] == own
            self._folds.append(slice(start, start + len(steps) + 1))
            start += len(steps) + 1
        self._sum("positives", step, start, positive)
        self._sum("negatives_above", step, start, ~positive & ~tied)
        self._sum("negatives_tied", step, start, ~positive & tied)
        if not ranking_only:
            probability = probability.clip(0, 1)
            bins = np.minimum(probability * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.int64)
            self._sum("total", np.zeros_like(bins), 1)
            self._sum("excess", bins, CALIBRATION_BINS, probability - label)
            self._sum("squared_error", np.zeros_like(bins), 1, (probability - label) ** 2)
            self._line, terms = calibration.terms(probability, label, self._weight)
            self._sums["line"] = sparse.csr_array([np.bincount(patient, row * self._weight, patients) for row in terms])

    def _sum(self, name: str, group: np.ndarray, groups: int, value: np.ndarray | None = None) -> None:
        value = self._weight if value is None else value * self._weight
        kept = value != 0
        self._sums[name] = sparse.csr_array((value[kept], (group[kept], self._patient[kept])), (groups, self._patients))

    def _over_folds(self, positives: np.ndarray, above: np.ndarray, tied: np.ndarray) -> Draws:
        """AUROC is over all pairs that share a fold. The others are means over the positives, each within its fold."""
        by_fold = [_from_ranking(positives[at], above[at], tied[at], self._fixed) for at in self._folds]
        if len(by_fold) == 1:
            return by_fold[0]
        cases = np.array([positives[at].sum(0) for at in self._folds])
        controls = np.array([above[at].sum(0) + tied[at].sum(0) for at in self._folds])
        result = {}
        for name in by_fold[0]:
            weight = cases * (controls if name == "auroc" else controls > 0)
            values = np.array([own[name] for own in by_fold])
            result[name] = np.where(weight > 0, weight * values, 0).sum(0) / weight.sum(0)
        return result

    def metrics(self, counts: np.ndarray) -> Draws:
        """Each metric for each column of `counts`; NaN where a resample lacks a class that it needs."""
        sums = {name: matrix @ counts for name, matrix in self._sums.items()}
        with np.errstate(divide="ignore", invalid="ignore"):
            result = _from_decisions(sums["decided"]) if "decided" in sums else {}
            if "earned" in sums:
                result["utility"] = np.where(sums["earnable"] > 0, sums["earned"] / sums["earnable"], np.nan)[0]
            if "positives" in sums:
                result |= self._over_folds(sums["positives"], sums["negatives_above"], sums["negatives_tied"])
            if "total" in sums:
                total = sums["total"][0]
                result["brier"] = sums["squared_error"][0] / total
                result["calibration_error"] = np.abs(sums["excess"]).sum(0) / total
                result |= calibration.stepped(self._line, sums["line"])
        return result


def _from_decisions(confusion: np.ndarray) -> Draws:
    tn, fp, fn, tp = confusion
    tpr = tp / (tp + fn)
    tnr = tn / (tn + fp)
    return {
        "mcc": np.where(np.isnan(tpr + tnr), np.nan, matthews(tp, fp, fn, tn)),
        "min_se_ppv": np.where(np.isnan(tpr + tnr), np.nan, min_se_ppv(tp, fp, fn)),
        "tpr": tpr,
        "tnr": tnr,
        "ppv": tp / (tp + fp),
        "balanced_accuracy": (tpr + tnr) / 2,
        "g_mean": np.sqrt(tpr * tnr),
    }


def _caught_within(budget: np.ndarray, spent: np.ndarray, costs: np.ndarray, true: np.ndarray) -> np.ndarray:
    """The share of positives at the steps that `budget` pays for. Of a tie that it pays for in part, that part."""
    step = np.minimum((spent <= budget * (1 + 1e-12)).sum(0), len(spent) - 1)
    draw = np.arange(spent.shape[1])
    before = np.where(step > 0, true[step - 1, draw], 0)
    cost = costs[step, draw]
    paid = np.where(cost > 0, 1 - (spent[step, draw] - budget) / cost, 0).clip(0, 1)
    return np.asarray((before + paid * (true[step, draw] - before)) / true[-1])


def _from_ranking(
    positives: np.ndarray, above: np.ndarray, tied: np.ndarray, fixed: tuple[float, float] | None
) -> Draws:
    true = positives.cumsum(0)
    false = (above + tied).cumsum(0)
    outranked = np.einsum("ij,ij->j", positives, false) - np.einsum("ij,ij->j", positives, tied) / 2
    precision = np.einsum("ij,ij->j", positives, true / np.maximum(true + false, 1e-12))
    result = {
        "auroc": 1 - outranked / (true[-1] * false[-1]),
        "auprc": np.where(false[-1] > 0, precision / true[-1], np.nan),
    }
    if fixed:
        alarms = true + false
        caught = {
            "sensitivity_at_specificity": _caught_within((1 - fixed[0]) * false[-1], false, tied, true),
            "sensitivity_at_alarm_rate": _caught_within(fixed[1] * alarms[-1], alarms, tied + positives, true),
        }
        result |= {name: np.where(false[-1] > 0, share, np.nan) for name, share in caught.items()}
    return result


class Resampled(Protocol):
    def metrics(self, counts: np.ndarray) -> Draws: ...


def resample(scored: Sequence[Resampled], patients: int, resamples: int, seed: int) -> Draws:
    """Each metric as [set, draw], with the same resamples of patients for all sets."""
    chunks = [[each.metrics(counts) for each in scored] for counts in patient_counts(patients, resamples, seed)]
    return {name: np.hstack([[each[name] for each in chunk] for chunk in chunks]) for name in chunks[0][0]}
