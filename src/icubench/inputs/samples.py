"""Samples without their labels. A window is cut from the hourly arrays only when it is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from icubench.core.schemas import KEY
from icubench.core.variables import DOS_FEATURES, DOS_RASS_PARTS, STATIC
from icubench.inputs.arrays import Arrays, PooledArrays, hourly_of
from icubench.inputs.case import Case
from icubench.inputs.events import Events
from icubench.inputs.stays_so_far import Stays


def _plain(values: np.ndarray) -> list[float | None]:
    # Through text, so that float32's 37.1 does not become 37.099998.
    return [None if text == "nan" else float(text) for text in values.astype(str)]


def _joined_keys(parts: Sequence["Samples"]) -> pl.DataFrame:
    return pl.concat([part.keys for part in parts], how="vertical_relaxed")


def _patients(keys: pl.DataFrame) -> np.ndarray:
    return keys["patient_id" if "patient_id" in keys.columns else "stay_id"].rank("dense").cast(pl.Int64).to_numpy()


def _joined_patients(parts: Sequence["Samples"]) -> np.ndarray:
    before = np.cumsum([0, *(part.patient.max(initial=0) for part in parts)])
    return np.concatenate([part.patient + count for part, count in zip(parts, before, strict=False)])


@dataclass(frozen=True)
class HourlySamples:
    keys: pl.DataFrame
    arrays: Arrays | PooledArrays
    first_row: np.ndarray
    hour: np.ndarray
    window_hours: int
    patient: np.ndarray  # numbered, so that a fit can divide the samples as the split did

    @classmethod
    def locate(cls, keys: pl.DataFrame, arrays: Arrays, window_hours: int) -> Self:
        found = keys.select(KEY).join(arrays.stays, on="stay_id", how="left", maintain_order="left")
        if not (found["hour"] < found["hours"]).fill_null(False).all():
            raise ValueError("a sample lies outside the hourly table")
        first_row = found["first_row"].to_numpy()
        hour = found["hour"].to_numpy()
        return cls(found.select(KEY), arrays, first_row, hour, window_hours, _patients(keys))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        arrays = PooledArrays(tuple(part.arrays for part in parts))
        first_row = np.concatenate([part.first_row + start for part, start in zip(parts, arrays.starts, strict=False)])
        hour = np.concatenate([part.hour for part in parts])
        window = min(part.window_hours for part in parts)
        return cls(_joined_keys(parts), arrays, first_row, hour, window, _joined_patients(parts))

    def followed_by(self, other: Self) -> Self:
        """`other` is of the same datasets, and of other patients."""
        first_row = np.r_[self.first_row, other.first_row]
        hour = np.r_[self.hour, other.hour]
        both = [self, other]
        return replace(self, keys=_joined_keys(both), first_row=first_row, hour=hour, patient=_joined_patients(both))

    def __len__(self) -> int:
        return len(self.hour)

    @property
    def variables(self) -> tuple[str, ...]:
        return self.arrays.variables

    def choosing(self, variables: tuple[str, ...]) -> Self:
        return replace(self, arrays=self.arrays.choosing(variables))

    def take(self, indices: ArrayLike) -> Self:
        at = np.asarray(indices, dtype=np.int64)
        first_row = self.first_row[at]
        hour = self.hour[at]
        patient = self.patient[at]
        return replace(self, keys=self.keys[at], first_row=first_row, hour=hour, patient=patient)

    def _gather(self, first_row: np.ndarray, hours: np.ndarray, outside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = first_row[:, None] + np.where(outside, 0, hours)
        values, missing = self.arrays.take(rows)
        if outside.any():
            values[outside, : missing.shape[-1]] = np.nan
            missing[outside] = True
        return values, missing

    def windows(self, at: np.ndarray | slice, length: int) -> tuple[np.ndarray, np.ndarray]:
        """Values and missing flags as [sample, hour, column]. Hours before admission are missing."""
        hours = self.hour[at][:, None] + np.arange(1 - length, 1)
        return self._gather(self.first_row[at], hours, hours < 0)

    def _extents(self, at: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        first_row, stay = np.unique(self.first_row[at], return_inverse=True)
        last_hour = np.zeros(len(first_row), np.int64)
        np.maximum.at(last_hour, stay, self.hour[at])
        return first_row, stay, last_hour

    def end_to_end(self, at: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Each stay up to its last sample: values and flags as [row, column], each row's hour and each sample's row."""
        first_row, stay, last_hour = self._extents(at)
        starts = np.cumsum(last_hour + 1) - (last_hour + 1)
        hour = np.arange((last_hour + 1).sum()) - np.repeat(starts, last_hour + 1)
        return *self.arrays.take(np.repeat(first_row, last_hour + 1) + hour), hour, starts[stay] + self.hour[at]

    def stays_so_far(self, at: np.ndarray | slice) -> tuple[Stays, np.ndarray]:
        values, missing, hour, rows = self.end_to_end(at)
        return Stays(self.variables, np.ascontiguousarray(values.T), np.ascontiguousarray(~missing.T), hour), rows

    def by_stays(self, at: np.ndarray | slice = slice(None), rows: int = 8192) -> list[np.ndarray]:
        """The samples' places within `at`, in groups of whole stays that have about so many hours together."""
        _, stay, last_hour = self._extents(at)
        group = (np.cumsum(last_hour + 1) // rows)[stay]
        order = np.argsort(group, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(group[order])) + 1) if len(order) else []

    def whole_stays(self, at: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Values and flags as [stay, hour, column], up to each stay's last sample, and each sample's stay."""
        first_row, stay, last_hour = self._extents(at)
        hours = np.arange(last_hour.max() + 1)[None, :]
        return *self._gather(first_row, hours, hours > last_hour[:, None]), stay

    def events(self, at: np.ndarray | slice, most: int | None = None) -> Events:
        return self.arrays.events(self.first_row[at], self.hour[at], most)

    def case(self, index: int) -> Case:
        stay_id, hour = self.keys.row(int(index))
        length = min(self.window_hours, hour + 1)
        values, missing = (part[0] for part in self.windows(np.array([index]), length))
        hourly = hourly_of(self.variables)
        static: dict[str, Any] = dict.fromkeys(STATIC)
        static |= zip(self.variables[len(hourly) :], _plain(values[-1, len(hourly) :]), strict=True)
        static["sex"] = {1: "Male", 0: "Female"}.get(static["sex"])
        measured = np.where(missing, np.nan, values[:, : len(hourly)])
        return Case(
            stay_id,
            hour,
            static,
            hours=list(range(hour + 1 - length, hour + 1)),
            measured={name: _plain(measured[:, column]) for column, name in enumerate(hourly)},
            carried={name: _plain(values[:, column]) for column, name in enumerate(hourly)},
        )


@dataclass(frozen=True)
class DosSamples:
    keys: pl.DataFrame
    facts: pl.DataFrame
    patient: np.ndarray

    @classmethod
    def locate(cls, keys: pl.DataFrame, pool: pl.DataFrame) -> Self:
        found = keys.select(KEY).join(pool, on=KEY, how="left", maintain_order="left")
        return cls(found.select(KEY), found.select(DOS_FEATURES + DOS_RASS_PARTS), _patients(keys))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(_joined_keys(parts), pl.concat(part.facts for part in parts), _joined_patients(parts))

    def followed_by(self, other: Self) -> Self:
        return self.joined([self, other])

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, indices: ArrayLike) -> Self:
        at = np.asarray(indices, dtype=np.int64)
        return replace(self, keys=self.keys[at], facts=self.facts[at], patient=self.patient[at])

    def case(self, index: int) -> Case:
        stay_id, hour = self.keys.row(int(index))
        return Case(stay_id, hour, facts=self.facts.row(int(index), named=True))


Samples = HourlySamples | DosSamples
