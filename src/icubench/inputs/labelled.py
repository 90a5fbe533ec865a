"""Samples with their labels. Fitting and evaluation hold these; a model's `predict` gets the samples alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from icubench.config.traits import TaskType
from icubench.inputs.follow_up import FollowUp
from icubench.inputs.samples import HourlySamples, Samples


@dataclass(frozen=True)
class Labelled:
    samples: Samples
    labels: np.ndarray
    gains: np.ndarray | None = None  # of an alarm, where the task's metric is utility
    weights: np.ndarray | None = None  # how many samples each stands for, after some were left out
    type: TaskType = "binary"
    follow_up: FollowUp | None = None  # of a time to an event, whose `labels` say if it was seen by the last horizon

    @classmethod
    def joined(cls, samples: Samples, parts: Sequence[Self]) -> Self:
        """`samples` are those of `parts`, in their order."""
        gains = [part.gains for part in parts if part.gains is not None]
        follow_ups = [part.follow_up for part in parts if part.follow_up]
        return cls(
            samples,
            np.concatenate([part.labels for part in parts]),
            np.concatenate(gains) if gains else None,
            type=parts[0].type,
            follow_up=FollowUp.joined(follow_ups) if follow_ups else None,
        )

    def __len__(self) -> int:
        return len(self.labels)

    def __iter__(self) -> Iterator[Any]:
        """So that it unpacks as `samples, labels`."""
        return iter((self.samples, self.labels))

    @property
    def has_both_classes(self) -> bool:
        return len(np.unique(self.labels)) == 2

    @property
    def classes(self) -> list[np.ndarray]:
        """A mask for each class. All samples of a number are of one."""
        return [np.ones(len(self), bool)] if self.type == "number" else [self.labels == 0, self.labels == 1]

    @property
    def weights_or_ones(self) -> np.ndarray:
        return np.ones(len(self)) if self.weights is None else self.weights

    def take(self, at: np.ndarray) -> Self:
        gains = None if self.gains is None else self.gains[at]
        weights = None if self.weights is None else self.weights[at]
        follow_up = self.follow_up.take(at) if self.follow_up else None
        return type(self)(self.samples.take(at), self.labels[at], gains, weights, self.type, follow_up)

    def steps(self, horizons: Sequence[int]) -> Self:
        """Of a time to an event: with labels and weights as [sample, step]."""
        assert self.follow_up
        labels, weights = self.follow_up.steps(horizons)
        return type(self)(self.samples, labels, weights=weights * self.weights_or_ones[:, None])

    def at_horizon(self, horizon: int) -> tuple[Self, np.ndarray]:
        """Of a time to an event: those whose outcome is known by then, as a binary task's, and their places."""
        assert self.follow_up
        weights = self.follow_up.weights(horizon) * self.weights_or_ones
        known = np.flatnonzero(weights)
        return type(self)(self.samples, self.follow_up.labels(horizon), weights=weights).take(known), known

    def choosing(self, variables: tuple[str, ...]) -> Self:
        if isinstance(self.samples, HourlySamples):
            return replace(self, samples=self.samples.choosing(variables))
        return self

    def by_utility(self) -> Self:
        """With utility weights: a sample is positive where an alarm earns, and weighs what is at stake."""
        if self.gains is None:
            return self
        at_stake = np.abs(self.gains) * self.weights_or_ones
        weights = at_stake / at_stake.mean() if at_stake.any() else None
        return type(self)(self.samples, (self.gains > 0).astype(self.labels.dtype), weights=weights)
