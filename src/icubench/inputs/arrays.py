"""The hourly table as memory-mapped arrays, after the steps of PULSE's preprocessing that learn nothing.

Outliers become missing, missing values are flagged, and each stay is filled forward.
What is still missing stays NaN until a model's own training statistics fill it (encoding.py).
PULSE's variables share one array. Each other variable has its own, so that a new one changes no model's input.
"""

import logging
import mmap
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
import polars as pl

from icubench.config.variables import VARIABLES
from icubench.core.errors import InputError
from icubench.core.files import atomic
from icubench.core.parallel import Progress
from icubench.core.variables import PULSE, STATIC, history_name
from icubench.inputs.events import Events, EventStore

RANGE_MARGIN = 0.05
LARGE_SHARE = 0.05  # of a variable's values, from which their loss is warned of
STAYS_PER_CHUNK = 5000
Taken = tuple[np.ndarray, np.ndarray]  # values [..., variable] as float32; missing [..., hourly variable]
log = logging.getLogger(__name__)


def hourly_of(variables: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in variables if name not in STATIC)


@dataclass(frozen=True)
class Arrays:
    folder: Path  # the dataset's
    variables: tuple[str, ...] = PULSE  # the hourly ones, then the static ones
    histories: tuple[Path, ...] = ()  # folders of summaries that are stored and current

    @cached_property
    def stays(self) -> pl.DataFrame:
        """stay_id, first_row, hours."""
        return pl.read_parquet(self.folder / "arrays/stays.parquet", glob=False)

    @property
    def rows(self) -> int:
        return len(self._blocks[0][0])

    @cached_property
    def _blocks(self) -> list[tuple[np.memmap, np.memmap]]:
        folders = ["arrays", *(f"columns/{name}" for name in self.variables if name not in PULSE)]
        return [
            (np.load(folder / "values.npy", mmap_mode="r"), np.load(folder / "missing.npy", mmap_mode="r"))
            for folder in map(self.folder.joinpath, folders)
        ]

    @cached_property
    def _places(self) -> tuple[list[int], list[int]]:
        held = (*PULSE, *(name for name in self.variables if name not in PULSE))
        return list(map(held.index, self.variables)), list(map(hourly_of(held).index, hourly_of(self.variables)))

    def take(self, rows: np.ndarray) -> Taken:
        """`missing` is true where nothing was measured in that hour."""
        values, missing = ([np.asarray(block[side]).take(rows, axis=0) for block in self._blocks] for side in (0, 1))
        if self.variables == PULSE:
            return values[0], missing[0]
        return np.concatenate(values, -1)[..., self._places[0]], np.concatenate(missing, -1)[..., self._places[1]]

    @cached_property
    def _events(self) -> EventStore:
        return EventStore.read(self.folder, self.variables, self.stays.select("stay_id", "first_row"))

    def events(self, first_row: np.ndarray, hour: np.ndarray, most: int | None = None) -> Events:
        return self._events.of(first_row, hour, most)

    @cached_property
    def _chosen(self) -> dict[tuple[str, ...], Self]:
        return {}

    def choosing(self, variables: tuple[str, ...]) -> Self:
        """The same object each time, so that what it has read is read once."""
        if variables == self.variables:
            return self
        return self._chosen.setdefault(variables, replace(self, variables=variables))

    def recorded(self) -> set[str]:
        """The hourly variables that were measured in some stay."""
        ever = np.concatenate([~missing.all(0) for _, missing in self._blocks])[self._places[1]]
        return {name for name, seen in zip(hourly_of(self.variables), ever, strict=True) if seen}

    @cached_property
    def _histories(self) -> dict[str, tuple[np.ndarray, np.memmap]]:
        return {at.name: (np.load(at / "rows.npy"), np.load(at / "values.npy", mmap_mode="r")) for at in self.histories}

    def history(self, kind: str, rows: np.ndarray) -> np.ndarray | None:
        """These rows' summaries, if all are stored."""
        if (stored := self._histories.get(history_name(kind, self.variables))) is None or not len(stored[0]):
            return None
        at = np.searchsorted(stored[0], rows).clip(max=len(stored[0]) - 1)
        if (stored[0][at] != rows).any():
            return None
        taken = np.asarray(stored[1]).take(at, axis=0)
        stored[1].base.madvise(mmap.MADV_DONTNEED)  # type: ignore[union-attr]
        return taken

    def release(self) -> None:
        """Hand the pages read so far back to the file cache. While mapped, they count as this job's memory."""
        for array in (array for block in self._blocks for array in block):
            array.base.madvise(mmap.MADV_DONTNEED)  # type: ignore[union-attr]


@dataclass(frozen=True)
class PooledArrays:
    """Several datasets' arrays, read as if one followed the other. Nothing is copied."""

    parts: tuple["Arrays | PooledArrays", ...]

    @property
    def variables(self) -> tuple[str, ...]:
        return self.parts[0].variables

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum([0, *(part.rows for part in self.parts)])

    @property
    def rows(self) -> int:
        return int(self.starts[-1])

    def take(self, rows: np.ndarray) -> Taken:
        values = np.empty((*rows.shape, len(self.variables)), np.float32)
        missing = np.empty((*rows.shape, len(hourly_of(self.variables))), bool)
        for part, start in zip(self.parts, self.starts, strict=False):
            inside = (rows >= start) & (rows < start + part.rows)
            values[inside], missing[inside] = part.take(rows[inside] - start)
        return values, missing

    def events(self, first_row: np.ndarray, hour: np.ndarray, most: int | None = None) -> Events:
        owner = np.searchsorted(self.starts, first_row, "right") - 1
        found = []
        for number, part in enumerate(self.parts):
            at = np.flatnonzero(owner == number)
            own = part.events(first_row[at] - self.starts[number], hour[at], most)
            found.append(replace(own, sample=at[own.sample]))
        return Events.joined(found)

    def choosing(self, variables: tuple[str, ...]) -> Self:
        return type(self)(tuple(part.choosing(variables) for part in self.parts))

    def recorded(self) -> set[str]:
        return set().union(*(part.recorded() for part in self.parts))

    def history(self, kind: str, rows: np.ndarray) -> np.ndarray | None:
        owner = np.searchsorted(self.starts, rows, "right") - 1
        found = []
        for number, part in enumerate(self.parts):
            if (taken := part.history(kind, rows[owner == number] - self.starts[number])) is None:
                return None
            found.append(taken)
        return np.concatenate(found)[np.argsort(np.argsort(owner, kind="stable"))]

    def release(self) -> None:
        for part in self.parts:
            part.release()


def _without_outliers(name: str) -> pl.Expr:
    low, high = VARIABLES[name].plausible
    margin = np.nan_to_num(RANGE_MARGIN * (high - low), posinf=0)
    value = pl.col(name)
    return pl.when(value.is_between(low - margin, high + margin)).then(value).cast(pl.Float32)


def _fill_forward(values: np.ndarray, missing: np.ndarray, starts_stay: np.ndarray) -> np.ndarray:
    rows = np.arange(len(values), dtype=np.int32)
    for column in range(missing.shape[1]):
        source = np.maximum.accumulate(np.where(missing[:, column] & ~starts_stay, 0, rows))
        values[:, column] = values[source, column]
    return values


def begin_array(stream: BinaryIO, kind: str, shape: tuple[int, int]) -> None:
    """For plain writes, since a full disk under a writable memory map is a SIGBUS and not an error."""
    np.lib.format.write_array_header_1_0(stream, {"descr": kind, "fortran_order": False, "shape": shape})


def write_arrays(hourly: Path, stays: Path, folder: Path, variables: tuple[str, ...] = PULSE) -> None:
    table = pl.scan_parquet(hourly, glob=False)
    hourly_count = len(hourly_of(variables))
    timed = [name for name in variables if name not in ("age", "sex")]
    if lacking := set(timed).difference(table.collect_schema()):
        raise InputError(f"{hourly} has no column '{min(lacking)}'. Delete it, and the next run makes it again.")
    index = table.group_by("stay_id", maintain_order=True).agg(hours=pl.len().cast(pl.Int64)).collect()
    index = index.with_columns(first_row=pl.col("hours").cum_sum() - pl.col("hours"))
    people = pl.read_parquet(stays, glob=False).select("stay_id", "age", sex=pl.col("sex") == "Male")
    total = int(index["hours"].sum())
    progress = Progress("arrays", total)
    outliers: Counter[str] = Counter()
    measured: Counter[str] = Counter()
    with atomic(folder) as partial:
        partial.mkdir()
        index.write_parquet(partial / "stays.parquet")
        with (partial / "values.npy").open("wb") as values_file, (partial / "missing.npy").open("wb") as missing_file:
            begin_array(values_file, "<f4", (total, len(variables)))
            begin_array(missing_file, "|b1", (total, hourly_count))
            for chunk in index.iter_slices(STAYS_PER_CHUNK):
                rows = table.slice(chunk["first_row"][0], int(chunk["hours"].sum()))
                given = rows.select("stay_id", "hour", *timed).collect()
                part = given.select("stay_id", "hour", *map(_without_outliers, timed))
                outliers.update({name: part[name].null_count() - given[name].null_count() for name in timed})
                measured.update({name: given[name].count() for name in timed})
                part = part.join(people, on="stay_id", how="left", maintain_order="left")
                values = part.select(pl.col(variables).cast(pl.Float32)).to_numpy(order="fortran", writable=True)
                missing = np.isnan(values[:, :hourly_count])
                values = _fill_forward(values, missing, part["hour"].to_numpy() == 0)
                values_file.write(np.ascontiguousarray(values).data)
                missing_file.write(np.ascontiguousarray(missing).data)
                progress.reach(chunk["first_row"][0] + part.height)
    counted = {name: f"{name} {count:,}" for name, count in outliers.most_common() if count}
    log.info("hourly values outside their plausible range: %s", ", ".join(counted.values()) or "none")
    if many := [text for name, text in counted.items() if outliers[name] > LARGE_SHARE * measured[name]]:
        log.warning("hourly values outside their plausible range are missing to every model: %s", ", ".join(many[:5]))
