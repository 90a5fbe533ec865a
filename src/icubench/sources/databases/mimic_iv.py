"""MIMIC-IV 2.0 to 3.1."""

import polars as pl

from icubench.config.protocols import Extraction
from icubench.config.variables import Catalog
from icubench.sources.databases.mimic import Mimic, table
from icubench.sources.records import Records
from icubench.sources.shards import Shard


def read(shard: Shard, choices: Extraction, variables: Catalog) -> Records:
    years_on = pl.col("intime").dt.year() - pl.col("anchor_year")
    stays = (
        table(shard, "icustays")
        .join(table(shard, "patients"), on="subject_id", how="left")
        .with_columns(
            age=pl.col("anchor_age") + (years_on if choices.corrected else 0),
            admitted=pl.col("anchor_year_group").str.extract(r"(\d{4})").cast(pl.Int64) + years_on,
        )
    )
    mimic = Mimic(shard, "mimic_iv", choices, variables, stays)
    mimic.chart(mimic.table("chartevents"))
    mimic.labs(mimic.table("labevents"), 52033, ["specimen_id"])
    mimic.urine()
    mimic.infusions("inputevents", mimic.table("inputevents"))
    mimic.infection(mimic.table("prescriptions"))
    mimic.records.add_spans("procedureevents", mimic.procedures("procedureevents").filter(variable="vent"))
    return mimic.records
