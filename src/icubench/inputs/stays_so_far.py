"""Whole stays laid end to end, and sums over the hours up to each row. No row depends on a later one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from icubench.clinical import bedside

FRESH_HOURS = 24  # that a bedside score trusts a value for


@dataclass(frozen=True)
class Stays:
    variables: tuple[str, ...]  # the hourly ones, then the static ones
    values: np.ndarray  # [variable, row], carried forward; NaN before the first
    measured: np.ndarray  # [hourly variable, row]
    hour: np.ndarray  # of each row. Every stay begins at 0

    def earlier(self, series: np.ndarray, hours: int, otherwise: float = np.nan) -> np.ndarray:
        """Along the last axis."""
        shifted = np.empty_like(series)
        shifted[..., hours:] = series[..., : max(series.shape[-1] - hours, 0)]
        shifted[..., self.hour < hours] = otherwise
        return shifted

    def doubling(self, series: np.ndarray, combine: np.ufunc) -> Iterator[tuple[int, np.ndarray]]:
        """For 1, 2, 4, … hours without end: each row combined with those before it, by np.add, np.fmin or np.fmax."""
        hours = 1
        while True:
            yield hours, series
            if hours <= self._last_hour:
                series = combine(series, self.earlier(series, hours, 0 if combine is np.add else np.nan))
            hours *= 2

    def over(self, series: np.ndarray, combine: np.ufunc, hours: int | None = None) -> np.ndarray:
        """Over the last `hours`, or the stay so far."""
        if hours is None:
            return next(each for length, each in self.doubling(series, combine) if length > self._last_hour)
        result = None
        covered = 0
        for length, each in self.doubling(series, combine):
            if hours & length:
                part = self.earlier(each, covered, 0 if combine is np.add else np.nan) if covered else each
                result = part if result is None else combine(result, part)
                covered = covered + length
            if result is not None and covered == hours:
                return result
        raise AssertionError

    @cached_property
    def _last_hour(self) -> int:
        return int(self.hour.max(initial=0))

    def last_row(self, happened: np.ndarray) -> np.ndarray:
        """The latest row of the same stay in which it did, or -1."""
        rows = np.arange(len(self.hour), dtype=np.int32)
        last = np.maximum.accumulate(np.where(happened, rows, -1), axis=-1)
        return np.where(last >= rows - self.hour, last, -1)

    def hours_since(self, happened: np.ndarray) -> np.ndarray:
        last = self.last_row(happened)
        return np.where(last < 0, np.nan, np.arange(len(self.hour)) - last).astype(np.float32)

    def value(self, name: str, within_hours: int | None = None) -> np.ndarray:
        """The latest, if it is no older. NaN for a variable that is not among ours."""
        if name not in self.variables:
            return np.full(len(self.hour), np.nan, np.float32)
        at = self.variables.index(name)
        if within_hours is None:
            return self.values[at]
        return np.where(self.hours_since(self.measured[at]) < within_hours, self.values[at], np.nan)

    def urine(self, hours: int) -> np.ndarray:
        """The mL of the last hours; NaN where none was charted in them."""
        volumes = self.value("urine", 1)
        charted = self.over((~np.isnan(volumes)).astype(np.float32), np.add, hours)
        return np.where(charted > 0, self.over(np.nan_to_num(volumes), np.add, hours), np.nan)

    def score(self, name: str) -> np.ndarray:
        """SOFA takes each organ's worst in the last day. The others take the latest values."""
        age = dict.fromkeys(bedside.variables_of(name), 1 if name == "sofa" else FRESH_HOURS)
        columns = {each: self.value(each, FRESH_HOURS if each == "fio2" else hours) for each, hours in age.items()}
        if name == "sofa":
            # Only urine that was charted a day ago too shows that a whole day's is known.
            whole_day = ~np.isnan(self.earlier(self.value("urine"), 23))
            columns["urine_per_day"] = np.where(whole_day, self.urine(24), np.nan)
        # Rounded, or float32's 0.1 would be above 0.1.
        hours = pl.DataFrame(columns, nan_to_null=True).select(pl.all().cast(pl.Float64).round(4))
        points = bedside.parts(name, hours).to_numpy().T.astype(np.float32)
        return np.asarray((self.over(points, np.fmax, 24) if name == "sofa" else points).sum(0))
