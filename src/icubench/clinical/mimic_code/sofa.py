"""Hourly SOFA: each organ's worst score in 24 clock hours."""

import polars as pl

from icubench.clinical.mimic_code.oxygenation import hourly_ratios
from icubench.clinical.mimic_code.pressors import rates_at_hour_ends
from icubench.clinical.mimic_code.tables import NUMBER, TIME, Tables
from icubench.clinical.mimic_code.urine import urine_rates
from icubench.clinical.sofa import ORGANS, rolling_sofa
from icubench.core.schemas import KEY

PARTS = [f"sofa_{organ}" for organ in ORGANS]
_GCS = {"eyes": (220739, 4), "verbal": (223900, 5), "motor": (223901, 6)}


def _gcs(tables: Tables) -> pl.DataFrame:
    """Missing parts come from the one row before, if under 6 hours old. An intubated patient scores 15."""
    score = pl.when(pl.col("value").str.strip_chars() == "No Response-ETT").then(0).otherwise(NUMBER)
    rows = (
        tables.chart(*(item for item, _ in _GCS.values()))
        .with_columns(**{part: pl.when(pl.col("itemid") == item).then(score) for part, (item, _) in _GCS.items()})
        .group_by("stay_id", "charttime")
        .agg(pl.col(*_GCS).max())
        .sort("stay_id", TIME)
    )
    recent = (pl.col("stay_id").shift() == pl.col("stay_id")) & (TIME.diff() < pl.duration(hours=6))
    before = {part: pl.when(recent).then(pl.col(part).shift()) for part in _GCS}
    carried = before["verbal"].ne_missing(0)
    summed = pl.sum_horizontal(
        pl.coalesce(part, pl.when(carried).then(before[part]), normal) for part, (_, normal) in _GCS.items()
    )
    gcs = pl.when(pl.coalesce("verbal", before["verbal"]) == 0).then(15).otherwise(summed)
    return tables.on_grid(rows.select("stay_id", TIME, gcs=gcs)).group_by(KEY).agg(pl.col("gcs").min())


def _labs(tables: Tables) -> pl.DataFrame:
    rows = tables.labs(50912, 50885, 51265).filter(NUMBER > 0).select("hadm_id", "itemid", TIME, NUMBER)
    item = pl.col("itemid")
    return (
        tables.on_grid(rows, "hadm_id")
        .group_by(KEY)
        .agg(
            crea=pl.when(item == 50912, NUMBER <= 150).then(NUMBER).max(),
            bili=pl.when(item == 50885).then(NUMBER).max(),
            plt=pl.when(item == 51265).then(NUMBER).min(),
        )
    )


def hourly_sofa(tables: Tables) -> pl.DataFrame:
    """stay_id, hour, the time at which it ends, sofa_total and the six parts, from hour 0 on."""
    hour = pl.int_ranges(-24, pl.col("last_hour") + 1, dtype=pl.Int32)
    hours = tables.stays.select("stay_id", "zero", hour=hour).explode("hour")
    for measured in (
        hourly_ratios(tables),
        _labs(tables),
        tables.pressures.group_by(KEY).agg(pl.col("map").min()),
        rates_at_hour_ends(tables),
        _gcs(tables),
        tables.on_grid(urine_rates(tables)).group_by(KEY).agg(pl.col("urine_per_day").max()),
    ):
        hours = hours.join(measured, on=KEY, how="left", maintain_order="left")
    scored = rolling_sofa(hours, 24).filter(pl.col("hour") >= 0)
    return scored.select(*KEY, (pl.col("zero") + pl.duration(hours="hour")).alias("time"), "sofa_total", *PARTS)
