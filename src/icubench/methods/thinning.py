"""Leaving out training samples at random, where a model would have too many."""

from dataclasses import replace

import numpy as np

from icubench.inputs.labelled import Labelled


def thin_at_random(rows: Labelled, limit: int | None, seed: int) -> Labelled:
    if limit is None or len(rows) <= limit:
        return rows
    return rows.take(np.sort(np.random.default_rng(seed).choice(len(rows), limit, replace=False)))


def thin_by_class(rows: Labelled, limit: int | None, seed: int) -> Labelled:
    """The rarer class is thinned last. Weights keep each class's share, so that probabilities stay right."""
    if limit is None or len(rows) <= limit:
        return rows
    is_positive = rows.labels == 1
    if rows.gains is not None:
        is_positive |= rows.gains > 0
    rarer, other = sorted((np.flatnonzero(is_positive), np.flatnonzero(~is_positive)), key=len)
    few = min(len(rarer), limit // 2)
    generator = np.random.default_rng(seed)
    weights = np.zeros(len(rows))
    for members, count in ((rarer, few), (other, limit - few)):
        weights[generator.choice(members, count, replace=False)] = len(members) / max(count, 1)
    return replace(rows, weights=weights * limit / len(rows)).take(np.flatnonzero(weights))
