"""A dataset in the OMOP Common Data Model, 5.3 or 5.4. config/mappings/omop.yaml holds its standard concepts."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from icubench.config.mapping import is_valueless
from icubench.config.variables import VARIABLES, read_as
from icubench.core.variables import LABS, OWN
from icubench.sources.mapped import extraction
from icubench.sources.mapped.extraction import ExportJob, Tables
from icubench.sources.mapped.omop_stays import as_id, read_stays
from icubench.sources.mapped.staged import read
from icubench.sources.mapped.visits import standard_table, whole
from icubench.sources.quality import NO_ICU_STAY
from icubench.sources.readers.parsing import listed
from icubench.sources.readers.sheets import by_distinct
from icubench.sources.readers.times import joined
from icubench.sources.records import is_antibiotic, is_systemic

__all__ = ["check", "extract", "read"]

_TREATMENTS = ("drug_exposure", "procedure_occurrence", "device_exposure")
# A date at midnight, which is how the CDM says that the time is not known, and the UTC offset that may follow.
_UNTIMED = (
    r"(?i)^(\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}|\d{8})"
    r"(?:[ T](?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)? ?AM)( ?(?:Z|UTC|[+-]\d[\d:]*))?)?$"
)
_NO_CLOCK = r"(?i)(^|[ T])(0?0:00(:00(\.0+)?)?|12:00(:00)? ?AM)$|^0+$"


def _named(job: ExportJob, rows: pl.DataFrame) -> pl.DataFrame:
    """A local code in the mapping comes before the standard concept. Without either, the code shows in quality.csv."""
    source = "source:" + pl.col("source").str.to_lowercase()
    items = list(job.values.items)
    local = [pl.when(name.is_in(items)).then(name) for name in (source, as_id("source_concept"))]
    return rows.with_columns(name=pl.coalesce(*local, as_id("concept").replace("0", None), source))


def _with_times(rows: pl.DataFrame, otherwise: pl.Expr) -> pl.DataFrame:
    """A row without a time of day takes its `clock`, or else the time `otherwise`. Where that is null, it stays."""
    time = pl.col("time")
    clock = pl.coalesce(pl.col("^clock$"), pl.lit(None, pl.String))
    written = pl.coalesce("time", "date")
    stamps = rows.select(written).to_series()
    day, offset = by_distinct(stamps, lambda texts: texts.str.extract_groups(_UNTIMED).struct.unnest())
    if not day.count():
        return rows.with_columns(time=written)
    told = pl.when(~clock.str.contains(_NO_CLOCK)).then(clock)
    clock = pl.coalesce(told, otherwise, pl.when(time.is_null()).then(clock))
    timed = pl.when(clock.is_not_null()).then(joined(pl.lit(day), clock) + pl.lit(offset).fill_null(""))
    return rows.with_columns(time=pl.coalesce(timed, time))


def _of_values(job: ExportJob, rows: pl.DataFrame) -> pl.DataFrame:
    codes = listed("omop")
    rows = _named(job, rows)
    labs = [key for key, (name, _) in job.values.items.items() if name in VARIABLES and read_as(name) in (*LABS, OWN)]
    rows = _with_times(rows, pl.when(pl.col("name").is_in(labs)).then(pl.lit("23:59:00")))
    unit = as_id("unit_concept").replace_strict(codes["units"], default=None, return_dtype=pl.String)
    written = pl.when(~pl.col("unit").str.to_lowercase().is_in(codes["no_units"])).then("unit")
    unlisted = "concept " + as_id("unit_concept").replace("0", None)
    return rows.with_columns(value=pl.coalesce("value", "written"), unit=pl.coalesce(unit, written, unlisted))


def _of_treatments(job: ExportJob, drugs: pl.DataFrame | None, rows: pl.DataFrame) -> pl.DataFrame:
    rows = _named(job, rows)
    if "route" not in rows.columns:
        return rows
    rows = _with_times(rows, pl.when(pl.col("time").is_null()).then(pl.lit("12:00:00")))  # as for MIMIC-III's orders
    name = pl.col("name")
    items = job.values.items
    if drugs is not None:
        rows = rows.with_columns(as_id("concept")).join(drugs, on="concept", how="left", maintain_order="left")
        worded = pl.when(pl.col("source").str.contains(r"\pL{4}")).then("source")
        rows = rows.with_columns(drug=pl.coalesce("drug", worded))
        unmapped = ~name.is_in(list(items)).fill_null(False)
        if rows.filter(unmapped)["drug"].has_nulls():
            job.note("some drugs have no name, so antibiotics may be missed. Add the vocabulary's table concept")
        rows = rows.with_columns(name=pl.when(unmapped, is_antibiotic("drug")).then(pl.lit("*")).otherwise(name))
    antibiotic = name.is_in([key for key, (variable, _) in items.items() if variable == "antibiotic"])
    local = as_id("route_concept").is_in(listed("omop")["local_routes"]).fill_null(False) | ~is_systemic("route")
    return rows.with_columns(name=pl.when(antibiotic, local).then(name + " (local route)").otherwise(name))


def _events(job: ExportJob) -> Iterator[pl.DataFrame]:
    for name in ("measurement", "observation"):
        yield from job.rows_of(standard_table(job, name), partial(_of_values, job))
    drugs = None
    if "*" in job.values.items:
        drugs = (
            whole(job, standard_table(job, "concept"), keep=pl.col("domain") == "Drug")
            .select("concept", "drug")
            .unique("concept")
        )
    for name in _TREATMENTS if any(map(is_valueless, job.mapping.variables)) else ():
        yield from job.rows_of(standard_table(job, name), partial(_of_treatments, job, drugs))


def tables(job: ExportJob) -> Tables:
    return Tables("OMOP", read_stays(job), _events(job), NO_ICU_STAY)


extract = partial(extraction.extract, tables)
check = partial(extraction.check, tables)
