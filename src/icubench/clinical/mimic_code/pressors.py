"""Vasopressor rates, and their sum as a norepinephrine equivalent (Goradia et al., J Crit Care 2021)."""

import polars as pl

from icubench.clinical.mimic_code.tables import Tables, hour_of

_DRUGS = {221906: "norepi", 221289: "epi", 221662: "dopa", 221653: "dobu", 221749: "phenyl", 222315: "vasopressin"}
_POTENCY = {"norepi": 1.0, "epi": 1.0, "phenyl": 0.1, "dopa": 0.01, "vasopressin": 2.5 / 60}


def infusions(tables: Tables) -> pl.DataFrame:
    """Rates in mcg/kg/min; vasopressin's in units/h."""
    drug, rate, unit, weight = map(pl.col, ("drug", "rate", "rateuom", "patientweight"))
    fixed = (
        pl.when(drug == "norepi", unit == "mg/kg/min", weight.ne_missing(1))
        .then(rate * 1000)
        .when(drug == "phenyl", unit == "mcg/min")
        .then(rate / weight)
        .when(drug == "vasopressin", unit == "units/min")
        .then(rate * 60)
        .otherwise(rate)
    )
    rows = tables.read("inputevents").with_columns(drug=pl.col("itemid").replace_strict(_DRUGS, default=None))
    return rows.select("stay_id", "starttime", "endtime", "drug", rate=fixed).drop_nulls()


def rates_at_hour_ends(tables: Tables) -> pl.DataFrame:
    rows = infusions(tables).join(tables.stays.select("stay_id", "zero", "last_hour"), on="stay_id")
    tick = pl.duration(microseconds=1)
    first = hour_of(pl.col("starttime") + tick).clip(lower_bound=-24)
    stop = pl.min_horizontal(hour_of(pl.col("endtime") + tick), pl.col("last_hour") + 1)
    rows = rows.filter(stop > first).with_columns(hour=pl.int_ranges(first, stop, dtype=pl.Int32)).explode("hour")
    rate = {drug: pl.when(pl.col("drug") == drug).then("rate").max() for drug in ("norepi", "epi", "dopa", "dobu")}
    # mimic-code scores a running (nor)epinephrine infusion even at a rate of 0.
    return rows.group_by("stay_id", "hour").agg(**rate).with_columns(pl.col("norepi", "epi").clip(lower_bound=1e-12))


def norepinephrine_equivalents(tables: Tables) -> pl.DataFrame:
    """stay_id, start, end and dose, between consecutive starts and stops."""
    rows = infusions(tables).filter(pl.col("drug").is_in(list(_POTENCY)), pl.col("endtime") > pl.col("starttime"))
    edges = rows.unpivot(["starttime", "endtime"], index="stay_id", value_name="start").select("stay_id", "start")
    edges = edges.unique().sort("stay_id", "start").with_columns(end=pl.col("start").shift(-1)).with_row_index("edge")
    for time in ("starttime", "endtime"):
        rows = rows.join(edges.select("stay_id", **{time: "start", f"{time}_edge": "edge"}), on=["stay_id", time])
    dose = pl.col("rate") * pl.col("drug").replace_strict(_POTENCY, return_dtype=pl.Float64)
    return (
        rows.select("drug", dose=dose, edge=pl.int_ranges("starttime_edge", "endtime_edge", dtype=pl.UInt32))
        .explode("edge")
        .group_by("edge", "drug")
        .max()
        .group_by("edge")
        .agg(pl.col("dose").sort().sum().round(9).round(4, mode="half_away_from_zero"))
        .join(edges, on="edge")
        .drop("edge")
    )
