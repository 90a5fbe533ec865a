"""Leaving out training samples at random, where a model would have too many."""

from dataclasses import replace

import numpy as np

from icubench.inputs.labelled import Labelled


def thin_at_random(rows: Labelled, limit: int | None, seed: int) -> Labelled:
    if limit is None or len(rows) <= limit:
        return rows
    return rows.take(np.sort(np.random.default_rng(seed).choice(len(rows), limit, replace=False)))


def weights_of_kept(is_positive: np.ndarray, limit: int, seed: int) -> np.ndarray:
    """0 for those left out. The rarer class is thinned last, and keeps its share, so that probabilities stay right."""
    if len(is_positive) <= limit:
        return np.ones(len(is_positive))
    rarer, other = sorted((np.flatnonzero(is_positive), np.flatnonzero(~is_positive)), key=len)
    few = min(len(rarer), limit // 2)
    generator = np.random.default_rng(seed)
    weights = np.zeros(len(is_positive))
    for members, count in ((rarer, few), (other, limit - few)):
        weights[generator.choice(members, count, replace=False)] = len(members) / max(count, 1)
    return weights * limit / len(is_positive)


def thin_by_class(rows: Labelled, limit: int | None, seed: int) -> Labelled:
    if limit is None or len(rows) <= limit or rows.type == "number":
        return thin_at_random(rows, limit, seed)
    is_positive = rows.labels == 1
    if rows.gains is not None:
        is_positive |= rows.gains > 0
    weights = weights_of_kept(is_positive, limit, seed)
    return replace(rows, weights=weights).take(np.flatnonzero(weights))
