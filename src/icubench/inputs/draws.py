"""The few samples that an LLM is asked about: the small test set, and validation samples for recalibration."""

import numpy as np
import polars as pl

from icubench.core.schemas import KEY


def with_classes(samples: pl.DataFrame) -> pl.DataFrame:
    """For a draw. All samples of a number are of one class."""
    return samples.with_columns(label=pl.lit(0, pl.Int8)) if samples.schema["label"].is_float() else samples


def _test_samples(samples: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray, np.ndarray]:
    """Sorted, with each stay's first row and number of rows."""
    test = (samples if "fold" in samples.columns else samples.filter(split="test")).sort(KEY)
    counts = test["stay_id"].rle().struct.field("len").to_numpy().astype(np.int64)
    return test, np.cumsum(counts) - counts, counts


def draw_as_pulse(samples: pl.DataFrame, draws: int, stays: int, windows: int, seed: int) -> pl.DataFrame:
    """stay_id, hour, draw: evenly spaced windows of random stays. A split of up to `stays` stays is one draw."""
    test, starts, counts = _test_samples(samples)
    parts = []
    for draw in range(draws if len(counts) > stays else 1):
        chosen = np.sort(np.random.default_rng([seed, draw]).permutation(len(counts))[:stays])
        spaced = [starts[i] + np.linspace(0, counts[i] - 1, min(windows, counts[i])).round() for i in chosen]
        rows = test[np.concatenate([[], *spaced]).astype(np.int64)]
        parts.append(rows.select(*KEY, draw=pl.lit(draw, pl.Int32)))
    return pl.concat(parts)


def _inclusion_probabilities(sizes: np.ndarray, count: int) -> np.ndarray:
    """In proportion to `sizes` but at most 1, and adding up to `count`."""
    certain = np.zeros(len(sizes), bool)
    while count < len(sizes):
        chances = np.where(certain, 1, sizes * (count - certain.sum()) / sizes[~certain].sum())
        if chances.max() <= 1:
            return chances
        certain |= chances >= 1
    return np.ones(len(sizes))


def _systematic(chances: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Evenly spaced from a random start, which takes each place with its chance."""
    points = generator.random() + np.arange(round(chances.sum()))
    return np.unique(np.searchsorted(np.cumsum(chances), points, "right").clip(max=len(chances) - 1))


def _equal_classes(positive: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Sizes under which either class has half of the total."""
    return np.asarray(sizes / np.bincount(positive, sizes, 2)[positive.astype(np.int64)])


def _weighted_back(drawn: pl.DataFrame, whole: pl.DataFrame) -> pl.DataFrame:
    """Each class's weights add up to its size in `whole`, which the labels tell."""
    positives = int(whole["label"].sum())
    size = pl.when(pl.col("label") == 1).then(positives).otherwise(len(whole) - positives)
    return drawn.with_columns(pl.col("weight") * size / pl.col("weight").sum().over("label"))


def draw_weighted(samples: pl.DataFrame, draws: int, stays: int, windows: int, seed: int) -> pl.DataFrame:
    """stay_id, hour, weight: a draw with known probabilities, in which a sample stands for `weight` of the split's.

    It has as many stays as PULSE's draws reach together, so it costs as much. Half have the outcome, if so many do.
    """
    test, starts, counts = _test_samples(samples)
    if test.is_empty():
        return test.select(*KEY, weight=pl.lit(1.0))
    generator = np.random.default_rng(seed)
    positive = test["label"].to_numpy() == 1
    positives = np.add.reduceat(positive.astype(np.int64), starts)
    is_case = positives > 0
    wanted = round(len(counts) * (1 - max(1 - stays / len(counts), 0) ** draws))
    # A stay's chance grows with the square root of its samples: long stays weigh most, but their hours are much alike.
    chances = _inclusion_probabilities(_equal_classes(is_case, np.sqrt(np.where(is_case, positives, counts))), wanted)
    fold = test["fold"].to_numpy()[starts] if "fold" in test.columns else np.zeros(len(counts))
    order = np.lexsort((generator.random(len(counts)), fold, is_case))
    rows = []
    weights = []
    for stay in np.sort(order[_systematic(chances[order], generator)]):
        own = positive[starts[stay] : starts[stay] + counts[stay]]
        within = _inclusion_probabilities(_equal_classes(own, np.ones(len(own))), windows)
        taken = _systematic(within, generator)
        rows.append(starts[stay] + taken)
        weights.append(1 / (chances[stay] * within[taken]))
    drawn = test[np.concatenate(rows)].with_columns(weight=np.concatenate(weights))
    return _weighted_back(drawn, test).select(*KEY, "weight")


def draw_validation_samples(shuffled: pl.DataFrame, whole: pl.DataFrame, size: int) -> pl.DataFrame:
    """The first rows of either class, half of them positive if so many are, weighted back to `whole`."""
    if shuffled.schema["label"].is_float():
        return shuffled.head(size).with_columns(weight=len(whole) / max(min(size, len(shuffled)), 1)).sort(KEY)
    positives = shuffled.filter(label=1)
    negatives = shuffled.filter(label=0)
    positives = positives.head(max(size // 2, size - len(negatives)))
    drawn = pl.concat([positives, negatives.head(size - len(positives))])
    return _weighted_back(drawn.with_columns(weight=1.0), whole).sort(KEY)
