"""Urine output per kilogram and hour, and the stays whose kidneys cannot be judged."""

import numpy as np
import polars as pl

from icubench.clinical.events import per_hour, rows_of
from icubench.core.events import MAX_URINE_GAP, total
from icubench.core.schemas import KEY

KIDNEY_INPUTS = ["crea", "urine", "urine_rate", "urine_unknown", "weight"]


def urine_rates(events: pl.DataFrame, hours: int = 6) -> pl.DataFrame:
    """mL/kg/h over the `hours` up to each charting, each volume spread over the time since the one before.

    An unknown volume or a day without charting starts a new run, and a run must cover all of them.
    """
    rows = (
        rows_of(events, "urine", "urine_unknown")
        .filter(pl.col("minute") >= 0)
        .group_by(*KEY, "minute")
        .agg(total(), unknown=(pl.col("variable") == "urine_unknown").any())
        .sort("stay_id", "minute")
    )
    weights = per_hour(events, "weight", pl.col("value").median())
    first_weights = weights.group_by("stay_id").agg(first_weight=pl.col("weight").first())
    starts = (pl.col("minute").diff().over("stay_id") > MAX_URINE_GAP).fill_null(True) | pl.col("unknown")
    rows = (
        rows.join_asof(weights, on="hour", by="stay_id", check_sortedness=False)
        .join(first_weights, on="stay_id", how="left", maintain_order="left")
        .with_columns(run=starts.cum_sum(), weight=pl.coalesce("weight", "first_weight"))
        .with_columns(volume=pl.when(starts).then(0).otherwise("value").cum_sum().over("run"))
    )
    # All runs on one axis, far apart, so that one interpolation serves them all.
    axis = rows["run"].to_numpy() * 2.0**31 + rows["minute"].to_numpy()
    volume = rows["volume"].to_numpy()
    recent = volume - np.interp(axis - 60 * hours, axis, volume) if rows.height else volume
    return (
        rows.with_columns(rate=(pl.lit(pl.Series(recent)) / pl.col("weight") / hours).round(9))
        .filter(pl.col("minute") - pl.col("minute").first().over("run") >= 60 * hours)
        .select(*KEY, "minute", "rate")
    )


def unjudged(events: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    """For each stay: whether its urine lacks only a weight, and whether neither criterion can be judged."""

    def among(rows: pl.DataFrame) -> pl.Expr:
        return pl.col("stay_id").is_in(rows["stay_id"].implode())

    rates = urine_rates(events)
    values = rows_of(events, "crea").filter(pl.col("minute") >= 0)
    by_urine = among(rates.drop_nulls("rate"))
    return stays.select("stay_id", no_weight=among(rates) & ~by_urine, no_values=~by_urine & ~among(values))
