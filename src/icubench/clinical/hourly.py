"""From timed values to one row an hour. Bin h holds minutes [60h, 60h + 60); nothing is imputed."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from icubench.clinical.signals import FOR_LABELS, KEY, VARIABLE, rows_of, total
from icubench.config.protocols import Extraction
from icubench.sources.records import Records, named
from icubench.variables import HOURLY

LAST_HOUR = 168
MIN_MEASURED_HOURS = 4
MAX_GAP_HOURS = 12


@dataclass
class Resampled:
    stays: pl.DataFrame
    hourly: pl.DataFrame
    signals: pl.DataFrame


def _body_size(grid: pl.DataFrame, signals: pl.DataFrame, name: str, choices: Extraction) -> pl.Series:
    rows, middle = rows_of(signals, name), pl.col("value").median().alias(name)
    if choices.body_size == "stay_median":
        return grid.join(rows.group_by("stay_id").agg(middle), on="stay_id", how="left", maintain_order="left")[name]
    known = rows.group_by(KEY).agg(middle).sort(KEY)
    return grid.join_asof(known, on="hour", by="stay_id", check_sortedness=False)[name]


def _monitoring(grid: pl.DataFrame, measured: np.ndarray) -> pl.DataFrame:
    """For each stay, the hour by which it was measured often enough, and the one at which a gap became too long."""
    hour, seen = pl.col("hour"), pl.col("measured")
    empty_for = hour - pl.when(seen).then(hour).forward_fill().fill_null(-1)
    return (
        grid.with_columns(measured=measured)
        .group_by("stay_id")
        .agg(
            monitored_from=hour.filter(seen.cum_sum() >= MIN_MEASURED_HOURS).min(),
            gap_from=hour.filter(empty_for > MAX_GAP_HOURS).min(),
        )
    )


def resample(records: Records, choices: Extraction) -> Resampled:
    minute, variable, value = pl.col("minute"), pl.col("variable"), pl.col("value")
    hour = minute.sign() * (minute.abs() // 60) if choices.binning == "yaib" else minute // 60
    hours = (pl.col("los_minutes") // 60).clip(-1, LAST_HOUR).fill_null(-1) + 1
    places = records.stays.select("stay_id", hours=hours, first_row=hours.cum_sum() - hours)
    grid = (
        places.filter(pl.col("hours") > 0)
        .select("stay_id", hour=pl.int_ranges("hours", dtype=pl.Int32))
        .explode("hour")
    )

    events = pl.concat(records.events).lazy().with_columns(hour=hour)
    features = events.filter(variable.to_physical() < len(HOURLY))
    summaries = [(variable != "urine", value.median()), (variable == "urine", total())]
    cells = pl.concat(
        features.filter(rows).group_by(*KEY, "variable").agg(summary, rows=pl.len()) for rows, summary in summaries
    ).collect()
    measured_hours = cells.group_by("stay_id").agg(measured_hours=pl.col("hour").n_unique())
    cells = cells.join(places, on="stay_id")
    on_grid = pl.col("hour").is_between(0, pl.col("hours"), closed="left")
    for name, rows in cells.filter(~on_grid).group_by("variable").agg(pl.col("rows").sum()).iter_rows():
        records.dropped["all", name, "outside the hourly grid"] += rows
    cells = cells.filter(on_grid)
    row = (cells["first_row"] + cells["hour"]).to_numpy()
    matrix = np.full((len(HOURLY), grid.height), np.nan)
    matrix[cells["variable"].to_physical().to_numpy(), row] = cells["value"].to_numpy()
    measured = np.zeros(grid.height, dtype=bool)
    measured[row] = True

    # SOFA needs only each hour's lowest pressure, of which there are many readings.
    lowest = events.filter(variable == "map").group_by(KEY).agg(minute.min(), value.min()).with_columns(named("map"))
    parts = [events.filter(variable.is_in(FOR_LABELS)), lowest]
    parts += [spans.lazy().with_columns(hour=hour) for spans in records.spans]
    empty = pl.LazyFrame(schema={"variable": VARIABLE, "end": pl.Int32})
    signals = pl.concat([*parts, empty], how="diagonal").collect()

    hourly = grid.with_columns(
        *(pl.Series(name, column, nan_to_null=True) for name, column in zip(HOURLY, matrix, strict=True)),
        *(_body_size(grid, signals, name, choices) for name in ("height", "weight")),
    )
    stays = (
        records.stays.join(measured_hours, on="stay_id", how="left")
        .join(_monitoring(grid, measured), on="stay_id", how="left")
        .with_columns(pl.col("measured_hours").fill_null(0), los_hours=pl.col("los_minutes") / 60)
    )
    return Resampled(stays, hourly, signals)
