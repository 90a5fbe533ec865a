"""MIMIC-III 1.4: CareVue and MetaVision."""

import polars as pl

from icubench.config.protocols import Extraction
from icubench.config.variables import Catalog
from icubench.sources.databases.mimic import Mimic, table
from icubench.sources.doses import dose
from icubench.sources.records import Records
from icubench.sources.shards import Shard

_NOT_PER_KG = [30044, 30047, 30127]


def _carevue_infusions(mimic: Mimic) -> None:
    rows = mimic.mapped("inputevents_cv", mimic.table("inputevents_cv").with_columns(value="rate"))
    rows = mimic.records.timed("inputevents_cv", mimic.in_stay("inputevents_cv", rows))
    unit = pl.when(pl.col("itemid").is_in(_NOT_PER_KG)).then(pl.lit("mcg/min")).otherwise("rateuom")
    converted = dose(mimic.records.variables, unit, pl.col("weight"))
    dosed = mimic.records.with_weights(rows).with_columns(pl.when(unit.is_null()).then("value").otherwise(converted))
    mimic.records.add_lasting("inputevents_cv", mimic.records.with_any_dose("inputevents_cv", dosed, pl.col("rate")))
    if mimic.choices.corrected:
        weights = pl.concat(mimic.records.events, how="diagonal").filter(pl.col("variable") == "weight")
        rows = rows.join(weights.group_by("stay_id").agg(weight=pl.col("value").median()), on="stay_id", how="left")
        rows = rows.with_columns(
            pl.col("value") / pl.when(pl.col("itemid").is_in(_NOT_PER_KG)).then("weight").otherwise(1)
        )
    mimic.records.add_sofa_rates("inputevents_cv", rows, "linkorderid")


def read(shard: Shard, choices: Extraction, variables: Catalog) -> Records:
    days = (pl.col("intime") - pl.col("dob")).dt.total_minutes() / 1440
    stays = (
        table(shard, "icustays")
        .join(table(shard, "patients"), on="subject_id", how="left")
        .with_columns(age=(days / 365).clip(upper_bound=90), admitted=pl.col("dbsource") == "metavision")
        # CareVue's first years have no prescriptions. Dates are shifted, so only the admission itself can tell.
        .with_columns(charting_period=pl.when(~pl.col("admitted")).then("hadm_id"))
    )
    mimic = Mimic(shard, "mimic_iii", choices, variables, stays)
    chart = mimic.table("chartevents")
    infusions = mimic.table("inputevents_mv")
    if choices.corrected:
        chart = mimic.records.keep("chartevents", chart, pl.col("error").ne_missing(1), "marked as an error")
        given = pl.col("statusdescription").ne_missing("Rewritten")
        infusions = mimic.records.keep("inputevents_mv", infusions, given, "rewritten order")
    mimic.chart(chart)
    unrecorded = {"storetime": pl.lit(None, pl.Datetime("us")), "comments": pl.lit(None, pl.String)}
    mimic.labs(mimic.table("labevents").with_columns(**unrecorded), 50800, ["subject_id", "charttime"])
    mimic.urine()
    mimic.infusions("inputevents_mv", infusions)
    _carevue_infusions(mimic)
    noon = pl.duration(hours=12)  # prescriptions have only dates
    orders = mimic.table("prescriptions")
    mimic.infection(orders.with_columns(starttime=pl.col("startdate") + noon, stoptime=pl.col("enddate") + noon))
    extubated = mimic.procedures("procedureevents_mv").filter(variable="vent_end")
    mimic.records.add_marks("procedureevents_mv", extubated, "vent_end")
    return mimic.records
