"""Urine output at each charting: per day for SOFA, and per kilogram and hour over 6 hours."""

import polars as pl

from icubench.clinical.mimic_code.tables import HOUR, NUMBER, TIME, Tables
from icubench.core.events import total

_URINE = [226557, 226558, 226559, 226560, 226561, 226563, 226564, 226565, 226567, 226584, 227489]
_IRRIGANT = 227488


def _weights(tables: Tables) -> pl.DataFrame:
    """Each weight holds from just after `since`. The first is back-filled to two hours before admission."""
    rows = tables.chart(226512, 224639).filter(NUMBER > 0, NUMBER < 1500)
    rows = rows.join(tables.stays.select("stay_id", "intime"), on="stay_id").sort("stay_id", TIME, "itemid", NUMBER)
    early = pl.col("intime") - pl.duration(hours=2)
    on_admission = (pl.col("itemid") == 226512) & pl.struct("stay_id", "itemid").is_first_distinct()
    rows = rows.with_columns(since=pl.when(on_admission).then(early).otherwise(TIME))
    since = pl.col("since")
    first = pl.col("stay_id").is_first_distinct()
    return rows.sort("since", maintain_order=True).select(
        "stay_id",
        since=pl.when(first & (since > pl.col("intime"))).then(early).otherwise(since),
        weight=NUMBER.round(3),
    )


def urine_rates(tables: Tables) -> pl.DataFrame:
    """stay_id, charttime, urine_per_day and mlkghr_6h, each null unless enough time is covered."""
    value = pl.col("value")
    rows = (
        tables.read("outputevents")
        .filter(pl.col("itemid").is_in([*_URINE, _IRRIGANT]), TIME.is_not_null())
        .with_columns(value=pl.when(pl.col("itemid") == _IRRIGANT).then(-value.abs()).otherwise(value))
        .group_by("stay_id", "charttime")
        .agg(total())
        .join(tables.stays.select("stay_id", "first_rate", "outtime"), on="stay_id")
        .sort("stay_id", TIME)
    )
    minute = TIME.dt.epoch("s") // 60
    gap = minute - minute.shift().over("stay_id").fill_null(pl.col("first_rate").dt.epoch("s") // 60)
    rows = rows.with_columns(gap=gap, clock=TIME.dt.epoch("us") // HOUR)

    def day(name: str) -> pl.Expr:
        return pl.col(name).rolling_sum_by("charttime", "23h", closed="both").over("stay_id").round(6)

    def six_clock_hours(name: str) -> pl.Expr:
        this_hour = pl.col(name).cum_sum().over("stay_id", "clock") - pl.col(name).sum().over("stay_id", "clock")
        return (pl.col(name).rolling_sum_by("clock", "6i").over("stay_id") + this_hour).round(6)

    rows = rows.with_columns(
        volume_24=day("value"),
        hours_24=day("gap") / 60,
        volume_6=six_clock_hours("value"),
        hours_6=six_clock_hours("gap") / 60,
    ).join_asof(
        _weights(tables).sort("since", maintain_order=True),
        left_on="charttime",
        right_on="since",
        by="stay_id",
        allow_exact_matches=False,
        check_sortedness=False,
    )
    hours_24 = pl.col("hours_24")
    hours_6 = pl.col("hours_6")
    weighed = pl.col("outtime") + pl.duration(hours=2) >= TIME
    return rows.select(
        "stay_id",
        TIME,
        urine_per_day=pl.when(hours_24.is_between(22, 30)).then(pl.col("volume_24") / hours_24.round(6) * 24),
        mlkghr_6h=pl.when(hours_6 >= 6, weighed).then(pl.col("volume_6") / pl.col("weight") / hours_6).round(4),
    )
