"""From stays and events to one row an hour. Bin h holds minutes [60h, 60h + 60); nothing is imputed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from icubench.clinical.events import WEEK, gathered, hour_of, rows_of
from icubench.config.protocols import Extraction
from icubench.config.variables import BODY, HOURLY, VARIABLES
from icubench.core.events import VARIABLE
from icubench.core.schemas import KEY
from icubench.core.variables import BEYOND_PULSE, BUNDLED, EVENT_NAMES, SPANS, SUPERSEDED, charts
from icubench.hourly.columns import hourly_column, in_their_hours
from icubench.hourly.medians import group_medians

MIN_MEASURED_HOURS = 4
MAX_GAP_HOURS = 12


@dataclass
class Resampled:
    stays: pl.DataFrame
    hourly: pl.DataFrame
    outside: pl.DataFrame  # stay_id, hour and variable of the values that lie in no hour of their stay


def _body_size(grid: pl.DataFrame, seen: pl.DataFrame, name: str, choices: Extraction) -> pl.Series:
    rows = rows_of(seen, name)
    middle = pl.col("value").median().alias(name)
    if choices.body_size == "stay_median":
        return grid.join(rows.group_by("stay_id").agg(middle), on="stay_id", how="left", maintain_order="left")[name]
    known = rows.group_by(KEY).agg(middle).sort(KEY)
    return grid.join_asof(known, on="hour", by="stay_id", check_sortedness=False)[name]


def _monitoring(grid: pl.DataFrame, measured: np.ndarray) -> pl.DataFrame:
    """For each stay, the hour by which it was measured often enough, and the one at which a gap became too long."""
    hour = pl.col("hour")
    seen = pl.col("measured")
    empty_for = hour - pl.when(seen).then(hour).forward_fill().fill_null(-1)
    return (
        grid.with_columns(measured=measured)
        .group_by("stay_id")
        .agg(
            monitored_from=hour.filter(seen.cum_sum() >= MIN_MEASURED_HOURS).min(),
            gap_from=hour.filter(empty_for > MAX_GAP_HOURS).min(),
        )
    )


def _cells(events: pl.DataFrame, places: pl.DataFrame, choices: Extraction) -> tuple[np.ndarray, pl.DataFrame]:
    """Each event's cell, a variable's after another's, and the events outside the grid. Those share the last cell."""
    hour = events.select(hour_of(pl.col("known_minute"), choices)).to_series()
    rows = int(places["hours"].sum())
    # A stay's events come in runs, so look up each run once.
    runs = events["stay_id"].rle().struct.unnest()
    runs = runs.join(places, left_on="value", right_on="stay_id", how="left", maintain_order="left")
    first_row, hours = (np.repeat(runs[name].to_numpy(), runs["len"].to_numpy()) for name in ("first_row", "hours"))
    outside = np.flatnonzero((hour.to_numpy() < 0) | (hour.to_numpy() >= hours))
    cells = np.multiply(events["variable"].to_physical().to_numpy(), rows, dtype=np.int64)
    cells += first_row + hour.to_numpy()
    cells[outside] = len(HOURLY) * rows
    return cells, events.select("stay_id", "variable", hour=hour)[outside]


def _medians(
    events: Sequence[pl.DataFrame], places: pl.DataFrame, choices: Extraction
) -> tuple[np.ndarray, pl.DataFrame]:
    """A row for each of PULSE's variables, and their events that lie outside the grid."""
    of_pulse = pl.col("variable").to_physical() < len(HOURLY)
    parts = [part.select("stay_id", "variable", "known_minute", "value").filter(of_pulse) for part in events]
    cells, outside = zip(*(_cells(part, places, choices) for part in parts), strict=True)
    filled, medians = group_medians(np.concatenate(cells), np.concatenate([part["value"].to_numpy() for part in parts]))
    matrix = np.full(len(HOURLY) * int(places["hours"].sum()) + 1, np.nan)
    matrix[filled] = medians
    return matrix[:-1].reshape(len(HOURLY), -1), pl.concat(outside)


def _superseded(events: Sequence[pl.DataFrame], choices: Extraction) -> pl.DataFrame:
    """Under its own name, each superseded value that outlasted the hour in which it came."""
    stood = in_their_hours(gathered(events, *(name + SUPERSEDED for name in BUNDLED)), choices).drop("hour")
    names = pl.lit(pl.Series(EVENT_NAMES, dtype=VARIABLE))
    return stood.with_columns(variable=names.gather(pl.col("variable").to_physical() - len(EVENT_NAMES)))


def _baselines(creatinine: pl.DataFrame) -> pl.DataFrame:
    """Of equal values, the latest."""
    minute = pl.col("minute")
    before = creatinine.filter(minute >= -WEEK, pl.col("known_minute") < 0).sort("value", -minute)
    return before.group_by("stay_id").agg(
        baseline_crea=pl.col("value").first(), baseline_crea_hour=(minute.first() // 60).cast(pl.Int32)
    )


def resample(stays: pl.DataFrame, events: Sequence[pl.DataFrame], choices: Extraction) -> Resampled:
    """`events` is the table in any parts. Joining them would copy millions of rows."""
    hours = ((pl.col("los_minutes") // 60).clip(-1, choices.max_hours).fill_null(-1) + 1).cast(pl.Int32)
    places = stays.select("stay_id", hours=hours, first_row=hours.cum_sum() - hours)
    grid = (
        places.filter(pl.col("hours") > 0)
        .select("stay_id", hour=pl.int_ranges("hours", dtype=pl.Int32))
        .explode("hour")
    )
    known = [*events, _superseded(events, choices)]
    matrix, outside = _medians(known, places, choices)
    others = [*(name for name, spec in HOURLY.items() if spec.summary != "median"), *BEYOND_PULSE]
    rest = in_their_hours(gathered(known, *others, *BODY), choices)
    charted = grid.join(stays.select("stay_id", *map(charts, SPANS)), on="stay_id", how="left", maintain_order="left")
    hourly = grid.with_columns(
        *(pl.Series(name, column, nan_to_null=True) for name, column in zip(HOURLY, matrix, strict=True)),
        *(_body_size(grid, rest, name, choices) for name in BODY),
    ).with_columns(
        hourly_column(
            grid, rows_of(rest, name), VARIABLES[name], choices, name in SPANS and charted[charts(name)]
        ).alias(name)
        for name in others
    )

    measured = ~np.isnan(matrix).all(axis=0)
    stays = stays.join(_monitoring(grid, measured), on="stay_id", how="left")
    stays = stays.join(_baselines(gathered(events, "crea")), on="stay_id", how="left")
    # YAIB also counts the measured hours before and after the grid.
    thin = pl.col("stay_id").is_in(stays.filter(pl.col("monitored_from").is_null())["stay_id"].implode())
    counts = pl.concat([grid.filter(measured), outside.select(KEY)]).filter(thin).unique()["stay_id"].value_counts()
    enough = counts.filter(pl.col("count") >= MIN_MEASURED_HOURS)["stay_id"]
    stays = stays.with_columns(
        barely_measured=thin & ~pl.col("stay_id").is_in(enough.implode()), los_hours=pl.col("los_minutes") / 60
    )
    return Resampled(stays, hourly, outside)
