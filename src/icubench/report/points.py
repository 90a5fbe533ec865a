"""A method's score bins, joined into the points of its curves. All its curves share them, so no two differ by a few."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

MOST_POINTS = 100


def _evenly_first(count: int) -> list[int]:
    """The places between so many bins: the middle, then the quarters, and so on."""
    return sorted(range(1, count), key=lambda place: -(place & -place))


def points_of(
    bins: dict[str, list[Any]], edges: Sequence[float], is_large_enough: Callable[[pl.DataFrame], bool]
) -> pl.DataFrame:
    """positive, negative, score, lowest and highest, from the lowest scores up. `edges` come first as cuts."""
    table = pl.DataFrame(bins)
    cuts = [0, len(bins["lowest"])]
    wanted = [bisect_left(bins["lowest"], edge) for edge in edges]
    for place in [*wanted, *_evenly_first(len(table))]:
        if place in cuts or len(cuts) > MOST_POINTS:
            continue
        at = bisect_left(cuts, place)
        if is_large_enough(table[cuts[at - 1] : place]) and is_large_enough(table[place : cuts[at]]):
            cuts.insert(at, place)
    return _joined(table, np.searchsorted(cuts, np.arange(len(table)), "right"))


def _joined(table: pl.DataFrame, group: np.ndarray) -> pl.DataFrame:
    share = pl.col("positive") + pl.col("negative")
    score = (pl.col("score") * share).sum() / share.sum()
    joined = table.with_columns(group=group).group_by("group", maintain_order=True)
    return joined.agg(
        pl.col("positive", "negative").sum(), score, pl.col("lowest").min(), pl.col("highest").max()
    ).drop("group")


def fewer(points: pl.DataFrame, most: int) -> pl.DataFrame:
    """Neighbours joined into at most so many points of about equal size."""
    share = (points["positive"] + points["negative"]).to_numpy()
    return _joined(points, np.floor((share.cumsum() - share / 2) / share.sum() * most))
