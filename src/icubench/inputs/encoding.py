"""Samples as numbers. Every statistic comes from the training samples and travels with the fitted model."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from icubench.config.variables import VARIABLES
from icubench.core.errors import InputError
from icubench.core.parallel import Progress
from icubench.core.variables import DOS_NUMBERS, PULSE, STATIC
from icubench.inputs.arrays import hourly_of
from icubench.inputs.history import per_kilogram, summary_columns
from icubench.inputs.samples import DosSamples, HourlySamples, Samples
from icubench.inputs.summaries import summaries
from icubench.inputs.trends import OF_MEASURING, trend_columns

BATCH_ROWS = 2048
MAX_STATISTICS_ROWS = 250_000
TREND_STATISTICS_ROWS = 20_000
LARGE_SPLIT = 200_000
STANDARD_LIMIT = 10
OFTEN_MISSING = 0.01  # the share of samples from which trees can learn what a missing trend means

Rows = np.ndarray | slice


def _typical(name: str) -> float:
    """For a variable that the training split never measured; such a column is constant there."""
    ends = VARIABLES[name].normal or VARIABLES[name].plausible if name in VARIABLES else (0, 0)
    return float(np.nan_to_num(sum(ends) / 2, posinf=0, neginf=0))


def _training_rows(train: HourlySamples) -> tuple[np.ndarray, np.ndarray]:
    """Rows that training samples can see (evenly thinned if there are many), and each stay's last one."""
    first_row, stay = np.unique(train.first_row, return_inverse=True)
    hours = np.zeros(len(first_row), np.int64)
    np.maximum.at(hours, stay, train.hour + 1)
    step = math.ceil(hours.sum() / MAX_STATISTICS_ROWS)
    position = np.arange(0, hours.sum(), step)
    ends = np.cumsum(hours)
    return position + (first_row + hours - ends)[np.searchsorted(ends, position, "right")], first_row + hours - 1


@dataclass(frozen=True)
class Encoder:
    window_hours: int  # 0 for MIMIC-DOS
    whole_stay: bool
    fill: list[float]
    mean: list[float]
    scale: list[float]
    rhythms: list[str]
    variables: tuple[str, ...] = PULSE  # a stored model of format 1 names none
    trends: list[int] | None = None  # the trend columns that it keeps. The statistics above are then theirs
    reads_events: bool = False
    left_missing: list[int] = field(default_factory=list)  # the columns that are not filled

    @classmethod
    def _of_trends(cls, train: HourlySamples, only_when_measured: bool, takes_missing: bool) -> Self:
        """It keeps the columns that vary. A gap that training hardly saw is filled, or trees would read it as 0."""
        rows = summaries("trends", train, np.arange(0, len(train), math.ceil(len(train) / TREND_STATISTICS_ROWS)))
        table = pl.DataFrame(rows.astype(np.float32), orient="row", nan_to_null=True).fill_nan(None)
        each = pl.all()
        median = table.select(each.median().fill_null(0)).to_numpy()[0]
        # Outliers would set a standard deviation, and a count that is mostly 0 has no range between its quantiles.
        spread = table.select((each - each.median()).abs().mean().fill_null(0)).to_numpy()[0]
        is_allowed = np.ones(len(spread), bool)
        if only_when_measured:
            is_allowed = np.array([detail.startswith(OF_MEASURING) for _, detail in trend_columns(train.variables)])
        kept = np.flatnonzero(is_allowed & ((spread > 0) | (np.arange(len(spread)) == is_allowed.argmax())))
        centres = median[kept].tolist()
        spreads = np.maximum(spread[kept], 1e-6).tolist()
        encoder = cls(train.window_hours, False, centres, centres, spreads, [], train.variables, kept.tolist())
        if not takes_missing:
            return encoder
        is_often_missing = np.isnan(rows[:, kept]).mean(0) >= OFTEN_MISSING
        return replace(encoder, left_missing=np.flatnonzero(is_often_missing).tolist())

    @classmethod
    def fit(cls, train: Samples, history: int | str | None, takes_missing: bool = False) -> Self:
        if isinstance(train, DosSamples):
            medians = train.facts.select(pl.col(DOS_NUMBERS).median().fill_null(0)).row(0)
            rhythms = train.facts["rhythm_recent_6h"].drop_nulls().unique().sort().to_list()
            return cls(0, False, list(medians), [], [], rhythms)
        if history in ("trends", "missingness"):
            return cls._of_trends(train, history == "missingness", takes_missing)
        rows, last_rows = _training_rows(train)
        (values, missing) = train.arrays.take(rows)
        (last_values, _) = train.arrays.take(last_rows)
        fill = []
        mean = []
        scale = []
        for column, name in enumerate(train.variables):
            if name not in STATIC:
                seen = values[~missing[:, column], column]
                centre = np.median
            else:
                seen = last_values[:, column]
                seen = seen[~np.isnan(seen)]
                centre = np.median if name == "sex" else np.mean  # type: ignore[assignment]
            fill.append(float(centre(seen.astype(np.float64))) if len(seen) else _typical(name))
            filled = np.nan_to_num(values[:, column].astype(np.float64), nan=fill[-1])
            mean.append(float(filled.mean()))
            scale.append(float(filled.std()) if filled.std() > 1e-6 else 1.0)
        window = history if isinstance(history, int) else train.window_hours
        return cls(window, history == "stay", fill, mean, scale, [], train.variables, None, history == "events")

    @property
    def columns(self) -> list[tuple[str, str]]:
        """(variable, detail) for each column of the matrix. No id is among them."""
        if not self.window_hours:
            numbers = [(name, detail) for detail in ("value", "missing") for name in DOS_NUMBERS]
            return numbers + [("rhythm_recent_6h", rhythm) for rhythm in self.rhythms]
        if self.trends is not None:
            return list(map(trend_columns(self.variables).__getitem__, self.trends))
        lags = range(self.window_hours - 1, -1, -1)
        hourly = hourly_of(self.variables)
        window = [(name, f"{detail}_{lag}h_ago") for detail in ("value", "missing") for lag in lags for name in hourly]
        static = [(name, "value") for name in self.variables if name in STATIC]
        return window + static + (summary_columns(self.variables) if self.whole_stay else [])

    @property
    def names(self) -> list[str]:
        """The columns as distinct words, which every library takes: a rhythm is free text."""
        words = [re.sub(r"\W+", "_", f"{variable}__{detail}", flags=re.ASCII) for variable, detail in self.columns]
        uses = Counter(words)
        return [word if uses[word] == 1 else f"{word}_{at}" for at, word in enumerate(words)]

    @property
    def history(self) -> str:
        if self.trends is not None:
            return "trends"
        if self.reads_events:
            return "events"
        return "stay" if self.whole_stay else f"{self.window_hours or 1} h"

    def filled(self, values: np.ndarray) -> np.ndarray:
        fill = np.array(self.fill, np.float32)
        fill[self.left_missing] = np.nan
        return np.where(np.isnan(values), fill, values)

    def channels(self, values: np.ndarray, missing: np.ndarray) -> np.ndarray:
        """Standardised values, then missing flags, as [..., channel]."""
        standard = (self.filled(values) - np.array(self.mean, np.float32)) / np.array(self.scale, np.float32)
        return np.concatenate([standard.clip(-STANDARD_LIMIT, STANDARD_LIMIT), missing], axis=-1, dtype=np.float32)


@dataclass(frozen=True)
class Features:
    """What a model is given: samples that become a matrix on demand, whole or in batches."""

    samples: Samples
    encoder: Encoder
    weights: np.ndarray | None = None  # of each training or validation sample, where they differ

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def columns(self) -> list[str]:
        return [f"{variable}:{detail}" for variable, detail in self.encoder.columns]

    def matrix(self) -> np.ndarray:
        """All samples as float32 [sample, column], with nothing missing unless the kind `takes_missing`."""
        matrix = np.empty((len(self), len(self.encoder.columns)), np.float32)
        for rows, batch in self.batches():
            matrix[rows] = batch
        return matrix

    def events(self, at: Rows = slice(None)) -> pl.DataFrame:
        """sample, minute, variable and value: each sample's stay as it was known at the end of the sample's hour."""
        if not isinstance(self.samples, HourlySamples):
            raise InputError("This task's samples have no events. Limit the model file's 'tasks'.")
        found = self.samples.events(at)
        return pl.DataFrame(
            {
                "sample": np.arange(len(self))[at][found.sample],
                "minute": found.minute,
                "variable": pl.Series(self.samples.variables).gather(found.variable),
                "value": found.value,
            }
        )

    def batches(self, size: int = BATCH_ROWS) -> Iterator[tuple[slice, np.ndarray]]:
        progress = Progress(f"a pass over {len(self):,} samples", len(self))
        for start in range(0, len(self), size):
            rows = slice(start, min(start + size, len(self)))
            yield rows, self.rows(rows)
            progress.reach(rows.stop)

    def rows(self, at: Rows) -> np.ndarray:
        samples = self.samples
        encoder = self.encoder
        if isinstance(samples, DosSamples):
            facts = samples.facts[at]
            numbers = facts.select(DOS_NUMBERS).to_numpy().astype(np.float32)
            rhythms = [(facts["rhythm_recent_6h"] == name).fill_null(False).to_numpy() for name in encoder.rhythms]
            return np.column_stack([encoder.filled(numbers), np.isnan(numbers), *rhythms]).astype(np.float32)
        if encoder.trends is not None:
            return encoder.filled(summaries("trends", samples, at).take(encoder.trends, axis=1).astype(np.float32))
        values, missing = samples.windows(at, encoder.window_hours)
        if isinstance(at, slice) and len(samples) > LARGE_SPLIT:  # a pass in order does not come back to its rows
            samples.arrays.release()
        values = encoder.filled(values)
        count = len(values)
        hourly = missing.shape[-1]
        parts = [values[:, :, :hourly].reshape(count, -1), missing.reshape(count, -1), values[:, -1, hourly:]]
        if encoder.whole_stay:
            parts.append(
                per_kilogram(summaries("stay", samples, at), samples.hour[at], values[:, -1], encoder.variables)
            )
        return np.concatenate(parts, axis=1, dtype=np.float32)
