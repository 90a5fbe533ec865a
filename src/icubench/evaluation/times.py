"""What a time to an event adds to a binary task's figures: the concordance index, and incidence by risk group."""

from typing import Any

import numpy as np

from icubench.core.schemas import CENSORED, COMPETING, EVENT
from icubench.evaluation.bootstrap import Draws
from icubench.evaluation.testsets import TestSet
from icubench.inputs.follow_up import FollowUp

RISK_GROUPS = ("lowest third", "middle third", "highest third")
CURVE_POINTS = 24


def _in_prefix(rank: np.ndarray, weight: np.ndarray, length: np.ndarray, own_rank: np.ndarray) -> np.ndarray:
    """For each query, the weight among the first `length` samples that ranks below `own_rank`. A tie counts half.

    A prefix is a few blocks whose sizes are powers of 2, and all blocks of one size are sorted at once.
    """
    ranks = int(max(rank.max(initial=0), own_rank.max(initial=0))) + 1
    found = np.zeros(len(length))
    for level in range(len(rank).bit_length()):
        keys = (np.arange(len(rank)) >> level) * ranks + rank
        order = np.argsort(keys)
        keys = keys[order]
        sums = np.r_[0, np.cumsum(weight[order])]
        asking = np.flatnonzero((length >> level) & 1)
        start = ((length[asking] >> level) - 1) * ranks
        below, up_to = (sums[np.searchsorted(keys, start + own_rank[asking] + tie)] for tie in (0, 1))
        found[asking] += (below + up_to) / 2 - sums[np.searchsorted(keys, start)]
    return found


def _pairs(key: np.ndarray, rank: np.ndarray, as_case: np.ndarray, as_control: np.ndarray, ties: bool) -> np.ndarray:
    """Each sample's part in the concordant pairs and in all pairs, as [2, sample].

    A control's key lies below its case's, or with `ties` equals it.
    """
    parts = np.zeros((2, len(key)))
    for sign, own, other in ((1, as_case, as_control), (-1, as_control, as_case)):
        asking = np.flatnonzero(own)
        others = np.flatnonzero(other)
        others = others[np.argsort(sign * key[others])]
        length = np.searchsorted(sign * key[others], sign * key[asking], "right" if ties else "left")
        ranked = rank if sign == 1 else rank.max(initial=0) - rank
        parts[0, asking] += own[asking] * _in_prefix(ranked[others], other[others], length, ranked[asking])
        parts[1, asking] += own[asking] * np.r_[0, np.cumsum(other[others])][length]
    return parts


class Concordance:
    """Wolbers et al., Biostatistics 2014: how often a sample with the event by the horizon has a higher risk than one
    that outlasts it, or that had a competing event before. Pairs are weighted for censoring, and share a fold.

    A resample changes each pair's weight by its two patients' counts, which is taken to first order.
    """

    def __init__(self, test: TestSet, follow_up: FollowUp, risk: np.ndarray, horizon: int) -> None:
        hours = follow_up.hours
        is_case = follow_up.labels(horizon) == 1
        has_competing = (follow_up.event == COMPETING) & (hours <= horizon)
        weight = test.shares * follow_up.weights(horizon)
        followed_past = follow_up.followed(hours, inclusive=True)
        with_later = np.divide(weight, followed_past, out=np.zeros(len(hours)), where=is_case & (followed_past > 0))
        time = np.unique(hours, return_inverse=True)[1]
        rank = np.unique(risk, return_inverse=True)[1]
        lasted = 2 * time + (follow_up.event == CENSORED)  # a censoring follows an event of the same time
        fold = np.zeros(len(hours)) if test.fold is None else test.fold
        parts = np.zeros((2, len(hours)))
        for at in (np.flatnonzero(fold == each) for each in np.unique(fold)):
            parts[:, at] += _pairs(-lasted[at], rank[at], with_later[at], test.shares[at], ties=False)
            parts[:, at] += _pairs(time[at], rank[at], (weight * is_case)[at], (weight * has_competing)[at], ties=True)
        self._sums = np.array([np.bincount(test.patient, part, test.patients) for part in parts])

    def metrics(self, counts: np.ndarray) -> Draws:
        concordant, pairs = self._sums.sum(1)
        if not pairs:
            return {"c_index": np.full(counts.shape[1], np.nan)}
        index = concordant / pairs
        influence = 2 * (self._sums[0] - index * self._sums[1]) / pairs  # each pair was counted for both its samples
        return {"c_index": (index + influence @ (counts - 1)).clip(0, 1)}


def incidence_by_risk(test: TestSet, risk: np.ndarray, horizon: int) -> list[dict[str, Any]]:
    """Aalen and Johansen's curve in each third of the predicted risks, with the patients behind each point."""
    group = np.searchsorted(np.quantile(risk, [1 / 3, 2 / 3]), risk)
    hours = np.linspace(0, horizon, CURVE_POINTS + 1)[1:]
    curves = []
    for number in np.unique(group):
        member = group == number
        own = FollowUp.of(test.rows.filter(member))
        patient = test.patient[member]
        curves.append(
            {
                "group": RISK_GROUPS[number],
                "patients": len(np.unique(patient)),
                "predicted": float(risk[member].mean()),
                "hours": hours.tolist(),
                "incidence": own.incidence(hours).tolist(),
                "with_event": [len(np.unique(patient[(own.event == EVENT) & (own.hours <= end)])) for end in hours],
            }
        )
    return curves if len(curves) > 1 else []
