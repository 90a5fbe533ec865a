"""Batches for the networks, each gathered from the memory-mapped hourly array in one step."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import torch

from icubench.inputs.encoding import STANDARD_LIMIT, Features
from icubench.inputs.samples import HourlySamples

STAYS_SORTED_TOGETHER = 16  # batches' worth


class Batches:
    """Yields (inputs, sample indices): inputs is (windows,), or (whole stays, each sample's stay, its hour)."""

    def __init__(self, features: Features, size: int, seed: int | None = None) -> None:
        """With a seed, the order is shuffled by seed and `epoch` alone, so a resumed fit sees the same batches."""
        assert isinstance(features.samples, HourlySamples)
        self._samples = features.samples
        self._encoder = features.encoder
        self._size = size
        self._seed = seed
        self.epoch = 0
        self.labels = np.zeros(len(features), np.float32)
        self.weights = np.ones(len(features), np.float32) if features.weights is None else features.weights.astype("f4")
        self._stays: list[np.ndarray] = []
        if self._encoder.whole_stay:
            order = np.argsort(self._samples.first_row, kind="stable")
            starts = np.flatnonzero(np.diff(self._samples.first_row[order], prepend=-1))
            self._stays = np.split(order, starts)[1:]
            self._lengths = np.maximum.reduceat(self._samples.hour[order], starts) if len(order) else starts
        self._count = len(self._stays) or len(self._samples)
        self._skipped = 0
        self._negative = np.empty(0, np.int64)

    def towards(self, labels: np.ndarray, negative_stays: int | None = None) -> Self:
        """Of the stays with no positive sample, each epoch takes only so many, which then weigh as much as all."""
        self.labels = labels.astype(np.float32)
        self._negative = np.flatnonzero([not labels[stay].any() for stay in self._stays])
        if negative_stays and len(self._negative) > negative_stays:
            self._skipped = len(self._negative) - negative_stays
            self.weights[np.concatenate([self._stays[at] for at in self._negative])] *= (
                len(self._negative) / negative_stays
            )
        return self

    def __len__(self) -> int:
        return -(-(self._count - self._skipped) // self._size)

    def _groups(self) -> list[np.ndarray]:
        generator = np.random.default_rng([self._seed or 0, self.epoch])
        order = np.arange(self._count) if self._seed is None else generator.permutation(self._count)
        if not self._stays:
            return np.array_split(order, len(self))
        if self._skipped:
            order = order[~np.isin(order, generator.choice(self._negative, self._skipped, replace=False))]
        parts = np.array_split(self._arranged(order), len(self))
        groups = [np.concatenate([self._stays[stay] for stay in part]) for part in parts]
        return [groups[at] for at in generator.permutation(len(groups))]

    def _arranged(self, order: np.ndarray) -> np.ndarray:
        """Stays of like length share a batch, which saves most of the padding."""
        together = np.arange(len(order)) // (self._size * STAYS_SORTED_TOGETHER)
        return np.asarray(order[np.lexsort((self._lengths[order], together))])

    def _inputs(self, at: np.ndarray) -> tuple[np.ndarray, ...]:
        if not self._stays:
            return (self._encoder.channels(*self._samples.windows(at, self._encoder.window_hours)),)
        values, missing, stay = self._samples.whole_stays(at)
        return self._encoder.channels(values, missing), stay, self._samples.hour[at].astype(np.int64)

    def __iter__(self) -> Iterator[tuple[tuple[torch.Tensor, ...], torch.Tensor]]:
        for at in self._groups():
            yield tuple(map(torch.from_numpy, self._inputs(at))), torch.from_numpy(at)


class EndToEnd(Batches):
    """Stays without padding: (channels by row, hours since each measurement, each row's hour, each sample's row).

    Their lengths may then be mixed. Where a record's length follows its outcome, sorted batches hold one class each,
    and a network hardly learns from them.
    """

    def _arranged(self, order: np.ndarray) -> np.ndarray:
        return order

    def _inputs(self, at: np.ndarray) -> tuple[np.ndarray, ...]:
        values, missing, hour, rows = self._samples.end_to_end(at)
        place = np.arange(len(hour), dtype=np.float32)[:, None]
        since = place - np.maximum.accumulate(np.where(missing, np.float32(-np.inf), place))
        since[since > hour[:, None]] = np.inf
        return self._encoder.channels(values, missing), since, hour, rows


class PaddedEvents(Batches):
    """(hours before the sample's time, variable, standardised value, mask), each as [sample, event], oldest first.

    A variable is its place among the model's. The mask is false where a shorter record is padded.
    """

    most_events = 1024  # of a sample. Its oldest are left out

    def _inputs(self, at: np.ndarray) -> tuple[np.ndarray, ...]:
        events = self._samples.events(at, self.most_events)
        counts = np.bincount(events.sample, minlength=len(at))
        mask = np.arange(max(counts.max(initial=0), 1)) < counts[:, None]
        variable = events.variable.astype(np.int64)
        mean, scale = (np.array(each, np.float32)[variable] for each in (self._encoder.mean, self._encoder.scale))
        value = ((events.value - mean) / scale).clip(-STANDARD_LIMIT, STANDARD_LIMIT)
        hours_ago = (self._samples.hour[at][events.sample] + 1 - events.minute / 60).astype(np.float32)
        padded = [np.zeros(mask.shape, column.dtype) for column in (hours_ago, variable, value)]
        for target, column in zip(padded, (hours_ago, variable, value), strict=True):
            target[mask] = column
        return *padded, mask
