"""One shard of MIMIC-IV as it was charted, and mimic-code's grid of clock hours."""

from functools import cached_property

import polars as pl

from icubench.sources.shards import Shard

HOUR = 3_600_000_000  # microseconds
TIME = pl.col("charttime")
NUMBER = pl.col("valuenum")


def clock_hours(since: pl.Expr, until: pl.Expr) -> pl.Expr:
    """How many full hours the clock strikes in between, which is what SQL's DATE_DIFF counts."""
    return until.dt.epoch("us") // HOUR - since.dt.epoch("us") // HOUR


def hour_of(time: pl.Expr) -> pl.Expr:
    """The hour whose interval (end - 1 h, end] holds the time. `zero` is the end of hour 0."""
    return (-((pl.col("zero") - time).dt.total_microseconds() // HOUR)).cast(pl.Int32).alias("hour")


class Tables:
    def __init__(self, shard: Shard) -> None:
        self.shard = shard

    def read(self, name: str) -> pl.DataFrame:
        return self.shard.read(name)

    @cached_property
    def _chart(self) -> pl.DataFrame:
        return self.read("chartevents").drop("valueuom").drop_nulls("charttime")

    @cached_property
    def _labs(self) -> pl.DataFrame:
        return self.read("labevents").drop_nulls("charttime")

    def chart(self, *items: int) -> pl.DataFrame:
        return self._chart.filter(pl.col("itemid").is_in(items))

    def labs(self, *items: int) -> pl.DataFrame:
        return self._labs.filter(pl.col("itemid").is_in(items))

    @cached_property
    def stays(self) -> pl.DataFrame:
        """Those with a heart rate. Hour 0 ends at the first one, rounded up."""
        rates = self.chart(220045).group_by("stay_id").agg(first_rate=TIME.min(), last_rate=TIME.max())
        first = pl.col("first_rate")
        return (
            self.read("icustays")
            .join(rates, on="stay_id")
            .with_columns(
                zero=(first - pl.duration(microseconds=1)).dt.truncate("1h") + pl.duration(hours=1),
                last_hour=clock_hours(first, pl.col("last_rate")),
            )
            .sort("stay_id")
        )

    def on_grid(self, rows: pl.DataFrame, by: str = "stay_id") -> pl.DataFrame:
        """Add stay_id and hour, for each stay that `by` links a row to."""
        stays = self.stays.select(*{by, "stay_id"}, "zero")
        return rows.join(stays, on=by).with_columns(hour_of(TIME))

    @cached_property
    def pressures(self) -> pl.DataFrame:
        """Mean arterial pressure, averaged over the lines and cuffs charted at one time."""
        rows = self.chart(220052, 220181, 225312).filter(NUMBER > 0, NUMBER < 300)
        return self.on_grid(rows.group_by("stay_id", "charttime").agg(map=NUMBER.mean().round(9)))
