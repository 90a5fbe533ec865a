"""A dataset's raw events as models get them: each sample's own stay, as it was known at the end of its hour."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from icubench.core.errors import InputError
from icubench.core.variables import SUPERSEDED

MOST_ROWS = 200_000_000
_ROW_SPAN = 2**24  # more minutes than any stay has, so that a stay's first row and a minute make one number


@dataclass(frozen=True)
class Events:
    sample: np.ndarray
    minute: np.ndarray  # since admission
    variable: np.ndarray  # its place among the model's variables
    value: np.ndarray

    def take(self, at: np.ndarray) -> Self:
        return type(self)(self.sample[at], self.minute[at], self.variable[at], self.value[at])

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """By sample and then by time."""
        whole = cls(
            *(np.concatenate(columns) for columns in zip(*(vars(part).values() for part in parts), strict=True))
        )
        return whole.take(np.lexsort((whole.minute, whole.sample)))


def scan_events(folder: Path, variables: tuple[str, ...]) -> pl.LazyFrame:
    """Those of the dataset, and of each of the user's variables that is stored apart."""
    files = sorted((folder / "events").glob("*.parquet"))
    files += [path for name in variables if (path := folder / "variables" / name / "events.parquet").exists()]
    names = [*variables, *(name + SUPERSEDED for name in variables)]
    rows = pl.concat((pl.scan_parquet(path, glob=False) for path in files), how="vertical_relaxed")
    return rows.filter(pl.col("variable").is_in(names))


@dataclass(frozen=True)
class EventStore:
    """Sorted by stay and by when each event became known, so that a sample's events are one stretch."""

    known: np.ndarray  # the stay's first row and the minute, as one number
    replaced: np.ndarray  # the minute in which a result was revised, or a very late one
    rows: Events  # whose `sample` is not used

    @classmethod
    def read(cls, folder: Path, variables: tuple[str, ...], first_rows: pl.DataFrame) -> Self:
        """Age and sex are events at the admission."""
        people = pl.scan_parquet(folder / "stays.parquet", glob=False)
        people = people.select("stay_id", "age", sex=(pl.col("sex") == "Male").cast(pl.Float64))
        at_admission = people.unpivot(index="stay_id").with_columns(minute=0, known_minute=0)
        rows = pl.concat([scan_events(folder, variables), at_admission], how="diagonal_relaxed").drop_nulls("value")
        name = pl.col("variable").str.strip_suffix(SUPERSEDED)
        known = pl.max_horizontal("minute", "known_minute").clip(0, _ROW_SPAN - 1)
        table = (
            rows.join(first_rows.lazy(), on="stay_id")
            .select(
                known=pl.col("first_row") * _ROW_SPAN + known,
                replaced=pl.col("replaced_minute").fill_null(_ROW_SPAN).cast(pl.Int32),
                minute=pl.col("minute").cast(pl.Int32),
                variable=name.replace_strict(variables, range(len(variables)), default=None, return_dtype=pl.Int16),
                value=pl.col("value").cast(pl.Float32),
            )
            .drop_nulls("variable")
            .sort("known", "minute", "variable", "value")
            .collect()
        )
        known_at, replaced, minute, variable, value = (column.to_numpy() for column in table)
        return cls(known_at, replaced, Events(minute, minute, variable, value))

    def of(self, first_row: np.ndarray, hour: np.ndarray, most: int | None = None) -> Events:
        """With `most`, only so many of each sample's latest."""
        cut = 60 * (hour.astype(np.int64) + 1)
        end = np.searchsorted(self.known, first_row * _ROW_SPAN + cut)
        counts = (end - np.searchsorted(self.known, first_row * _ROW_SPAN)).clip(max=most)
        if counts.sum() > MOST_ROWS:
            raise InputError(
                f"These {len(hour):,} samples have {counts.sum():,} events, and the limit is {MOST_ROWS:,}. "
                "Ask for some at a time, as in features.events(slice(0, 1000))."
            )
        sample = np.repeat(np.arange(len(hour)), counts)
        at = np.arange(counts.sum()) + np.repeat(end - counts.cumsum(), counts)
        stands = self.replaced[at] >= cut[sample]
        at = at[stands]
        return Events.joined(
            [Events(sample[stands], self.rows.minute[at], self.rows.variable[at], self.rows.value[at])]
        )
