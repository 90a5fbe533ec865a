"""One variable's column of the hourly table. An hour's value rests only on what was known by its end."""

import polars as pl

from icubench.clinical.events import hour_of
from icubench.config.protocols import Extraction
from icubench.config.variables import VariableSpec
from icubench.core.events import total
from icubench.core.schemas import KEY

_VALUE = pl.col("value")
_SUMMARIES = {
    "median": _VALUE.median(),
    "sum": total(),
    "mean": total() / _VALUE.count(),
    "min": _VALUE.min(),
    "max": _VALUE.max(),
    "last": _VALUE.sort_by("minute", "value").last(),
}


def in_their_hours(events: pl.DataFrame, choices: Extraction) -> pl.DataFrame:
    """Each value in the hour in which it became known. A superseded one counts if it outlasted that hour."""
    events = events.with_columns(hour=hour_of(pl.col("known_minute"), choices))
    return events.filter((hour_of(pl.col("replaced_minute"), choices) > pl.col("hour")).fill_null(True))


def _running(spans: pl.DataFrame, choices: Extraction) -> pl.DataFrame:
    """A row for each hour in which a span runs. One without an end runs on."""
    last = hour_of(pl.col("end_minute") - 1, choices).clip(lower_bound="hour").clip(upper_bound=choices.max_hours)
    first = pl.col("hour").clip(lower_bound=0)
    stop = last.fill_null(choices.max_hours) + 1
    return spans.filter(stop > first).with_columns(hour=pl.int_ranges(first, stop, dtype=pl.Int32)).explode("hour")


def hourly_column(
    grid: pl.DataFrame, events: pl.DataFrame, spec: VariableSpec, choices: Extraction, charted: pl.Series | bool = True
) -> pl.Series:
    """From one variable's events. An hour without a span is 0 in the rows of `grid` in which it would be `charted`."""
    rows = in_their_hours(events, choices).select(*KEY, "minute", "end_minute", "value")
    rows = _running(rows, choices) if spec.span else rows
    summary = pl.when(_VALUE.count() > 0).then(_SUMMARIES[spec.summary])
    hours = rows.group_by(KEY).agg(summary.alias("value")).with_columns(found=True)
    joined = grid.select(KEY).join(hours, on=KEY, how="left", maintain_order="left")
    idle = pl.col("found").is_null() & pl.lit(charted) & bool(spec.span)
    return joined.select(pl.when(idle).then(0.0).otherwise(_VALUE)).to_series()
