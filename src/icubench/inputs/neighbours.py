"""The labelled samples that are most like a given one. Every statistic comes from the labelled samples."""

import numpy as np
import polars as pl

from icubench.core.variables import DOS_NUMBERS
from icubench.inputs.samples import DosSamples, Samples

MOST_CANDIDATES = 100_000
_BATCH = 2048
_QUERIES = 64


def _described(samples: Samples) -> np.ndarray:
    """[sample, column]: each variable's last value, each hourly one's mean over the window, and the hour."""
    if isinstance(samples, DosSamples):
        return samples.facts.select(pl.col(DOS_NUMBERS).cast(pl.Float64)).to_numpy()
    parts = []
    for start in range(0, len(samples), _BATCH):
        at = slice(start, start + _BATCH)
        values, missing = samples.windows(at, samples.window_hours)
        hourly = values[:, :, : missing.shape[-1]].astype(np.float64)
        with np.errstate(invalid="ignore"):
            means = np.nansum(hourly, axis=1) / (~np.isnan(hourly)).sum(axis=1)
        parts.append(np.column_stack([values[:, -1], means.round(6), samples.hour[at]]))
    return np.concatenate(parts)


class Neighbours:
    """Distances are between standardised ranks, so that neither a unit nor an outlier decides them."""

    def __init__(self, candidates: Samples, patients: pl.Series, seed: int) -> None:
        kept = np.sort(np.random.default_rng(seed).permutation(len(candidates))[:MOST_CANDIDATES])
        self._patients, patient = np.unique(patients.cast(pl.String).to_numpy()[kept], return_inverse=True)
        self._places = kept[np.argsort(patient, kind="stable")]
        self._starts = np.r_[0, np.cumsum(np.bincount(patient))]
        described = _described(candidates.take(self._places))
        self._sorted = [np.sort(column[~np.isnan(column)]) for column in described.T]
        ranks = self._ranks(described)
        self._spread = np.sqrt((ranks**2).sum(axis=0) / [max(len(each), 1) for each in self._sorted])
        self._spread[self._spread == 0] = np.inf  # a constant column tells no candidate from another
        self._points = ranks / self._spread

    def _ranks(self, described: np.ndarray) -> np.ndarray:
        """From -0.5 to 0.5. A missing value counts as the middle."""
        ranks = np.zeros(described.shape)
        for place, (known, values) in enumerate(zip(self._sorted, described.T, strict=True)):
            if len(known):
                middle = (np.searchsorted(known, values, "left") + np.searchsorted(known, values, "right")) / 2
                ranks[:, place] = np.where(np.isnan(values), 0, middle / len(known) - 0.5)
        return ranks

    def nearest(self, samples: Samples, patients: pl.Series, count: int) -> list[list[int]]:
        """For each sample, up to `count` candidates, the nearest first: each of another patient, and none its own."""
        points = self._ranks(_described(samples)) / self._spread
        own = patients.cast(pl.String).to_numpy()
        lengths = (self._points**2).sum(axis=1)
        found = []
        for start in range(0, len(points), _QUERIES):
            at = slice(start, start + _QUERIES)
            # Rounded, so that the last bits of a product break no tie: another example is another prompt to pay for.
            distances = (lengths - 2 * points[at] @ self._points.T).round(6)
            by_patient = np.minimum.reduceat(distances, self._starts[:-1], axis=1)
            for row, least, patient in zip(distances, by_patient, own[at], strict=True):
                ranked = np.argsort(least, kind="stable")[: count + 1]
                others = ranked[self._patients[ranked] != patient][:count]
                spans = zip(self._starts[others], self._starts[others + 1], strict=True)
                found.append([int(self._places[first + row[first:end].argmin()]) for first, end in spans])
        return found
