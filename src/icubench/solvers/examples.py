"""The labelled cases that a prompt shows. They come from a training split, and from nowhere else."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from icubench.core.schemas import KEY
from icubench.inputs.background import read_cases
from icubench.inputs.cohort import Cohort
from icubench.inputs.neighbours import Neighbours
from icubench.inputs.samples import Samples
from icubench.solvers.chart import Chart

Example = tuple[Chart, float]


def _patients(cohort: Cohort, samples: Samples) -> pl.Series:
    return samples.keys.join(cohort.table, on=KEY, how="left", maintain_order="left")["patient_id"]


class Examples:
    def __init__(
        self, source: Cohort, count: int, nearest: bool, seed: int, corrected: bool, horizon: int | None = None
    ) -> None:
        self._source = source
        self._count = count
        self._corrected = corrected
        train = source.split("train")
        self._samples, self._labels = train.at_horizon(horizon)[0] if horizon else train
        is_searched = nearest and len(self._labels)
        self._neighbours = Neighbours(self._samples, _patients(source, self._samples), seed) if is_searched else None
        self._shared = [] if nearest else self._at_random(seed)

    def _read(self, places: Iterable[int]) -> dict[int, Example]:
        distinct = list(dict.fromkeys(places))
        cases = read_cases(self._source.folder, self._samples.take(distinct), self._corrected) if distinct else []
        return {
            place: (Chart(case, self._corrected), self._labels[place].item())
            for place, case in zip(distinct, cases, strict=True)
        }

    def _at_random(self, seed: int) -> list[Example]:
        """The same cases for every sample, so that they are a shared prefix. Classes alternate."""
        random = np.random.default_rng(seed)
        if self._source.type == "number":  # one from each equal share of the labels, in no order
            if len(self._labels) < self._count:
                return []
            shares = np.array_split(np.argsort(self._labels, kind="stable"), self._count)
            return list(self._read(random.permutation([random.choice(share) for share in shares])).values())
        by_class = [random.permutation(np.flatnonzero(self._labels == label)) for label in (0, 1)]
        places = [(number % 2, number // 2) for number in range(self._count)]
        if any(len(by_class[label]) <= rank for label, rank in places):
            return []
        return list(self._read(by_class[label][rank] for label, rank in places).values())

    def of(self, tested: Cohort, samples: Samples) -> list[list[Example]]:
        """For each sample; fewer than were asked for if the split has too few. The nearest stands last."""
        if self._neighbours is None:
            return [self._shared] * len(samples)
        found = self._neighbours.nearest(samples, _patients(tested, samples), self._count)
        read = self._read(place for places in found for place in places)
        return [[read[place] for place in reversed(places)] for places in found]
