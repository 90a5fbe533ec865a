"""A dataset in the Common Longitudinal ICU data Format, 2.1 or 3.0. config/mappings/clif.yaml holds its vocabulary."""

from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from icubench.config.mapping import is_treatment
from icubench.config.protocols import Extraction
from icubench.config.variables import VARIABLES, Catalog, read_as
from icubench.core.errors import InputError
from icubench.core.variables import OWN
from icubench.sources.mapped import extraction, staged
from icubench.sources.mapped.extraction import ExportJob, Tables
from icubench.sources.mapped.visits import icu_stays, standard_table, whole, with_outcomes, with_row_of
from icubench.sources.quality import NO_ICU_STAY
from icubench.sources.readers.parsing import listed
from icubench.sources.records import Records, sex
from icubench.sources.shards import Shard

__all__ = ["check", "extract", "read"]

_TRIPS = ["procedural", "radiology", "dialysis"]
_US_MIDNIGHTS = (4, 10)  # in hours of UTC, in which CLIF gives its times
_CARRY = 6 * 60  # minutes for which a part of the coma scale stands
_SELDOM_THERE = ("microbiology_culture", "output")


def _word(column: str) -> pl.Expr:
    return pl.col(column).str.to_lowercase()


def _is_listed(column: str, key: str) -> pl.Expr:
    return _word(column).str.replace_all(r"[^a-z]+", " ").is_in(listed("clif")[key])


def _stays(job: ExportJob) -> pl.DataFrame:
    adt, visits, people = (standard_table(job, name) for name in ("adt", "hospitalization", "patient"))
    places = whole(job, adt, "intime", "outtime").sort("visit", "intime")
    # A trip from the ICU and back to it, as to theatre, does not end the stay.
    ward = pl.when(~_word("place").is_in(_TRIPS).fill_null(False)).then(_word("place").eq_missing("icu"))
    between = ward.forward_fill().over("visit") & ward.backward_fill().over("visit")
    stays = icu_stays(job, places.with_columns(in_icu=between.fill_null(False)).drop("place"))
    if stays.is_empty():
        raise InputError(f"{adt.files[0]} has no row whose location_category is icu. Export it again.")
    stays = with_row_of(stays, whole(job, visits, "hospital_end"), "visit", visits)
    stays = with_row_of(stays, whole(job, people, "death"), "patient_id", people)
    job.dropped["stays", "", "no row in hospitalization"] += stays["patient_id"].null_count()
    stays = stays.drop_nulls("patient_id").with_columns(
        sex("sex"),
        pl.col("age").cast(pl.Float64, strict=False),
        stay_id=pl.format("{}-{}", "visit", pl.int_range(pl.len()).over("visit") + 1),
        owner="visit",
        expired=pl.when(~_is_listed("outcome", "no_outcome")).then(_word("outcome") == "expired"),
    )
    death = pl.col("death")
    is_date = (death.dt.truncate("1h") == death) & death.dt.hour().is_between(*_US_MIDNIGHTS)
    return with_outcomes(stays, job.mapping.timezone, is_date).drop("outcome")


def _of_labs(job: ExportJob, rows: pl.DataFrame) -> pl.DataFrame:
    rows = _apart(rows, _names(job, is_treatment), "lab:")
    other_fluid = ~_is_listed("specimen", "blood")
    name = pl.when(other_fluid).then(pl.format("{} ({})", "name", "specimen")).otherwise("name")
    return rows.with_columns(name=name, value=pl.coalesce("number", "value"))


def _of_support(rows: pl.DataFrame) -> pl.DataFrame:
    """Any other device ends a ventilation. Where none is named, a ventilator's mode shows one."""
    by_device = pl.when(_word("device") != "other").then(_is_listed("device", "ventilators"))
    on = (
        pl.coalesce(by_device, pl.when(_is_listed("mode", "ventilator_modes")).then(True)).cast(pl.Int8).cast(pl.String)
    )
    values = {"device_category": on, "fio2_set": pl.col("fio2")}
    return pl.concat(
        rows.with_columns(name=pl.lit(name), value=value).drop_nulls("value") for name, value in values.items()
    )


def _was_not_given() -> pl.Expr:
    return _word("action").is_in(["stop", "not_given"]) | (_word("outcome") == "not_administered")


def _names(job: ExportJob, fits: Callable[[str], bool]) -> list[str]:
    return [key for key, (variable, _) in job.values.items.items() if fits(variable)]


def _is_measured(variable: str) -> bool:
    """Of a bundled variable, or one that extends it: no drug's dose is a value of it."""
    return not is_treatment(variable) and not (variable in VARIABLES and read_as(variable) == OWN)


def _apart(rows: pl.DataFrame, names: list[str], prefix: str) -> pl.DataFrame:
    """One word may be a category of two tables, as albumin is. These `names` are not meant for this one."""
    return rows.with_columns(name=pl.when(_word("name").is_in(names)).then(prefix + _word("name")).otherwise("name"))


def _of_infusions(job: ExportJob, rows: pl.DataFrame) -> pl.DataFrame:
    prefixed = [key.removeprefix("infusion:") for key in job.values.items if key.startswith("infusion:")]
    rows = _apart(rows, [*_names(job, _is_measured), *prefixed], "infusion:")
    return rows.with_columns(
        name=pl.when(_word("route") == "inhaled").then(pl.col("name") + " (inhaled)").otherwise("name"),
        value=pl.when(_was_not_given()).then(pl.lit("stop")).otherwise("value"),
    )


def _of_cultures(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(pl.col("name").fill_null("culture"))


def _of_doses(job: ExportJob, rows: pl.DataFrame) -> pl.DataFrame:
    """A dose is known by its group, so that a bolus of a pressor is not taken for a rate."""
    given = _word("action").is_in(["given", "bolus"]) | (_word("outcome") == "administered")
    drug = "dose:" + _word("drug")
    return _apart(rows, _names(job, _is_measured), "dose:").with_columns(
        name=pl.when(drug.is_in(list(job.values.items))).then(drug).otherwise("name"),
        value=pl.when(given & ~_was_not_given().fill_null(False)).then(pl.lit("given")).otherwise(pl.lit("not given")),
    )


def _events(job: ExportJob) -> Iterator[pl.DataFrame]:
    shapes: dict[str, Callable[[pl.DataFrame], pl.DataFrame]] = {
        "vitals": pl.DataFrame.clone,
        "labs": partial(_of_labs, job),
        "patient_assessments": pl.DataFrame.clone,
        "respiratory_support": _of_support,
        "medication_admin_continuous": partial(_of_infusions, job),
        "medication_admin_intermittent": partial(_of_doses, job),
        "microbiology_culture": _of_cultures,
        "output": pl.DataFrame.clone,
    }
    for name, shaped in shapes.items():
        if not (table := standard_table(job, name)).files and name not in _SELDOM_THERE:
            job.note(f"it has no table {name}")
        yield from job.rows_of(table, shaped, may_hold_labs=name == "labs")


def _with_tubes(events: pl.DataFrame) -> pl.DataFrame:
    """A verbal score of 0 marks a tube, and the total beside it is then set to 15. As charted, the score was 1."""
    variable = pl.col("variable")
    minute = pl.col("minute")
    tube = (variable == "gcs_verbal") & (pl.col("value") == 0)
    if events.filter(tube).is_empty():
        return events
    verbal = events.filter(variable == "gcs_verbal").select("stay_id", "minute", tube=tube).sort("minute", "tube")
    totals = events.with_row_index().filter(variable == "gcs").sort("minute")
    totals = totals.join_asof(verbal, on="minute", by="stay_id", tolerance=_CARRY, check_sortedness=False)
    set_to_15 = pl.int_range(pl.len()).is_in(totals.filter("tube", value=15)["index"].cast(pl.Int64).implode())
    marks = events.filter(tube).with_columns(variable=pl.lit("intubated"), end=minute)
    return pl.concat([events.filter(~set_to_15).with_columns(value=pl.when(tube).then(1).otherwise("value")), marks])


def read(shard: Shard, choices: Extraction, variables: Catalog) -> Records:
    return staged.read(shard, choices, variables, _with_tubes)


def tables(job: ExportJob) -> Tables:
    return Tables("CLIF", _stays(job), _events(job), NO_ICU_STAY)


extract = partial(extraction.extract, tables)
check = partial(extraction.check, tables)
