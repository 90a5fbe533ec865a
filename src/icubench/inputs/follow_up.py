"""How long each sample was followed and what ended that, with the weights that allow for censoring.

Censoring is taken to be independent of the outcome. A sample whose outcome is known then stands for those like it that
were censored before: it weighs 1 over the chance of having been followed that long (Robins and Rotnitzky, 1992).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from icubench.core.schemas import CENSORED, COMPETING, EVENT


@dataclass(frozen=True)
class FollowUp:
    hours: np.ndarray
    event: np.ndarray  # CENSORED, EVENT or COMPETING
    drawn_from: "FollowUp | None" = None  # whose censoring holds for these too, however they were chosen

    @classmethod
    def of(cls, rows: pl.DataFrame) -> Self:
        return cls(rows["time_hours"].to_numpy(), rows["event"].to_numpy())

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(np.concatenate([part.hours for part in parts]), np.concatenate([part.event for part in parts]))

    @property
    def _whole(self) -> "FollowUp":
        return self.drawn_from or self

    def take(self, at: np.ndarray) -> Self:
        return type(self)(self.hours[at], self.event[at], self._whole)

    @cached_property
    def _uncensored(self) -> tuple[np.ndarray, np.ndarray]:
        """Kaplan and Meier's estimate for the censoring, which follows any event of the same time."""
        times, censored = np.unique(self.hours[self.event == CENSORED], return_counts=True)
        later = len(self.hours) - np.searchsorted(np.sort(self.hours), times, "right")
        return times, np.r_[1, np.cumprod(later / (later + censored))]

    def followed(self, hours: np.ndarray | float, inclusive: bool = False) -> np.ndarray:
        """The chance of not being censored before these hours, or if `inclusive` at them either."""
        times, chances = self._whole._uncensored
        return np.asarray(chances[np.searchsorted(times, hours, "right" if inclusive else "left")])

    def reaches(self, horizon: float) -> bool:
        """False where all that had no event by then were censored, so that nothing stands for them."""
        return bool(self.followed(horizon) > 0)

    def labels(self, horizon: float) -> np.ndarray:
        """Whether the event was seen by the horizon."""
        return ((self.event == EVENT) & (self.hours <= horizon)).astype(np.int8)

    def is_known(self, horizon: float) -> np.ndarray:
        return np.asarray((self.event != CENSORED) | (self.hours >= horizon))

    def weights(self, horizon: float) -> np.ndarray:
        """0 for a sample that is censored before the horizon."""
        horizon = min(horizon, self._whole.hours.max(initial=0))  # past the longest follow-up, nothing more is learnt
        return np.asarray(self.is_known(horizon) / self.followed(np.minimum(self.hours, horizon)))

    def steps(self, horizons: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Labels and weights as [sample, step]. A sample that is not at risk in a step weighs 0 there.

        The horizons cut time into intervals, and each interval asks two things of those still at risk: whether the
        event happens in it, and if not, whether a competing one does. The last interval needs only the first.
        """
        labels = []
        weights = []
        start = -np.inf
        for end in horizons:
            at_risk = (self.hours > start) * self.weights(end) * self.followed(start)
            has_event, has_competing = ((self.event == each) & (self.hours <= end) for each in (EVENT, COMPETING))
            labels += [has_event, has_competing]
            weights += [at_risk, at_risk * ~has_event]
            start = end
        weight = np.column_stack(weights[:-1])
        return (np.column_stack(labels[:-1]) & (weight > 0)).astype(np.int8), weight

    def incidence(self, hours: np.ndarray) -> np.ndarray:
        """Aalen and Johansen's estimate of the event's cumulative incidence at these hours."""
        times = np.sort(self.hours[self.event == EVENT])
        sums = np.r_[0, np.cumsum(1 / self.followed(times))]
        return np.asarray(sums[np.searchsorted(times, hours, "right")] / len(self.hours))


def cumulative_incidence(hazards: np.ndarray) -> np.ndarray:
    """[sample, horizon], from the chances of `FollowUp.steps` as [sample, step]. It cannot fall."""
    at_risk = np.cumprod(np.column_stack([np.ones(len(hazards)), 1 - hazards[:, :-1]]), axis=1)
    return np.asarray(np.cumsum((at_risk * hazards)[:, ::2], axis=1).clip(max=1))
