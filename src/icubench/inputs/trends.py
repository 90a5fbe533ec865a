"""`history: trends`: each variable's level, range and change over several windows, and how it was measured."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from icubench.clinical import bedside
from icubench.core.variables import BEDSIDE, LABS, STATIC
from icubench.inputs.stays_so_far import Stays

Column = tuple[str, str]  # variable and detail
Block = tuple[list[str], str, np.ndarray]  # some variables, one detail, and its values as [variable, row]
# The details that tell what was measured and when, and nothing of any value.
OF_MEASURING = ("count", "hours_since", "share_measured", "since_admission")
_FREQUENT = (*BEDSIDE, "gcs")
_ONCE = (*STATIC, "hours_before_icu", "surgical_unit", "cardiac_unit")
_WINDOWS = (4, 8, 32)
_RATIOS = {"hr": "sbp", "bun": "crea", "po2": "fio2", "o2sat": "fio2"}
_LARGEST = float(np.finfo(np.float16).max)


def _of_every_variable(stays: Stays, names: list[str]) -> Iterator[Block]:
    at = list(map(stays.variables.index, names))
    now = stays.values[at]
    measured = stays.measured[at]
    counted = measured.astype(np.float32)
    count = stays.over(counted, np.add)
    yield names, "hours_since", stays.hours_since(measured)
    yield names, "count", count
    yield names, "count_16h", stays.over(counted, np.add, 16)
    yield names, "min", stays.over(now, np.fmin)
    yield names, "max", stays.over(now, np.fmax)
    yield names, "above_mean", now - stays.over(np.where(measured, now, 0), np.add) / np.maximum(count, 1)
    last = stays.last_row(measured)
    yield names, "last_change", np.where(last < 0, np.nan, np.take_along_axis(now - stays.earlier(now, 1), last, 1))


def _of_frequent_ones(stays: Stays, names: list[str]) -> Iterator[Block]:
    at = list(map(stays.variables.index, names))
    now = stays.values[at]
    known = (~np.isnan(now)).astype(np.float32)
    level = np.nan_to_num(now).astype(np.float64)
    means = {}
    for hours in _WINDOWS:
        count = stays.over(known, np.add, hours)
        means[hours] = stays.over(level, np.add, hours) / count
        yield names, f"mean_{hours}h", means[hours]
        if hours > _WINDOWS[0]:
            yield names, f"min_{hours}h", stays.over(now, np.fmin, hours)
            yield names, f"max_{hours}h", stays.over(now, np.fmax, hours)
            yield (
                names,
                f"sd_{hours}h",
                np.sqrt((stays.over(level**2, np.add, hours) / count - means[hours] ** 2).clip(0)),
            )
            yield names, f"mean_4h_above_{hours}h", means[_WINDOWS[0]] - means[hours]
    yield names, "count_4h", stays.over(stays.measured[at].astype(np.float32), np.add, 4)
    yield names, "share_measured", stays.over(stays.measured[at].astype(np.float32), np.add) / (stays.hour + 1)


def _across_variables(stays: Stays) -> Iterator[tuple[str, str, np.ndarray]]:
    have = set(stays.variables)
    yield "hour", "since_admission", stays.hour
    for above, below in _RATIOS.items():
        if {above, below} <= have:
            yield above, f"over_{below}", stays.value(above) / np.maximum(stays.value(below), 0.1)
    if {"sbp", "dbp"} <= have:
        yield "sbp", "above_dbp", stays.value("sbp") - stays.value("dbp")
    if "crea" in have:
        crea = stays.value("crea")
        yield "crea", "over_min", crea / np.maximum(stays.over(crea, np.fmin), 0.1)
        yield "crea", "above_min_48h", crea - stays.over(crea, np.fmin, 48)
    for hours in (2, 4, 6, 12, 24) if "urine" in have else ():
        per_hour = stays.urine(hours) / np.minimum(hours, stays.hour + 1)
        yield "urine", f"ml_per_kg_h_{hours}h", per_hour / np.nan_to_num(stays.value("weight"), nan=80)
    for group, members in {"labs": LABS, "vital_signs": BEDSIDE}.items():
        at = [place for place, name in enumerate(stays.variables) if name in members]
        count = stays.measured[at].sum(0, dtype=np.float32)
        for span in (1, 4, 16, None):
            yield group, f"count_{span}h" if span else "count", stays.over(count, np.add, span)
        yield group, "hours_since", stays.hours_since(count > 0)
        yield group, "hours_since_first", stays.over(np.minimum(stays.over(count, np.add), 1), np.add)
    for name in bedside.INPUTS:
        points = stays.score(name)
        yield name, "points", points
        yield name, "above_min_24h", points - stays.over(points, np.fmin, 24)
        yield name, "mean_8h", stays.over(points, np.add, 8) / np.minimum(8, stays.hour + 1)


def _means_and_spreads(stays: Stays, names: list[str]) -> Iterator[Block]:
    at = list(map(stays.variables.index, names))
    now = stays.values[at]
    count = stays.over(stays.measured[at].astype(np.float32), np.add)
    seen = np.where(stays.measured[at], now, 0).astype(np.float64)
    mean = stays.over(seen, np.add) / count
    yield names, "mean", mean
    yield names, "sd", np.sqrt((stays.over(seen**2, np.add) / count - mean**2).clip(0))
    hours_known = stays.over((~np.isnan(now)).astype(np.float32), np.add, 24)
    yield names, "mean_24h", stays.over(np.nan_to_num(now), np.add, 24) / hours_known


def _blocks(stays: Stays) -> Iterator[Block]:
    """A stored model knows its columns by their places, so new ones go at the end."""
    changing = [name for name in stays.variables if name not in _ONCE]
    yield list(stays.variables), "value", stays.values
    yield from _of_every_variable(stays, changing)
    yield from _of_frequent_ones(stays, [name for name in stays.variables if name in _FREQUENT])
    for name, detail, values in _across_variables(stays):
        yield [name], detail, values[None]
    yield from _means_and_spreads(stays, changing)


def trends(stays: Stays, rows: np.ndarray) -> np.ndarray:
    """[row, column], NaN where unknown. Three digits are more than most readings have, and halve the file."""
    with np.errstate(invalid="ignore", divide="ignore"):
        columns = np.concatenate([values for _, _, values in _blocks(stays)], dtype=np.float32)
    return columns.T[rows].clip(-_LARGEST, _LARGEST).astype(np.float16, order="C")


@cache
def trend_columns(variables: tuple[str, ...]) -> list[Column]:
    hourly = sum(name not in STATIC for name in variables)
    one_hour = Stays(variables, np.ones((len(variables), 1), np.float32), np.ones((hourly, 1), bool), np.zeros(1, int))
    with np.errstate(invalid="ignore", divide="ignore"):
        return [(name, detail) for names, detail, _ in _blocks(one_hour) for name in names]
