"""The ICU stays of an OMOP dataset: from `visit_detail`, or else from the visits that are ICU stays themselves."""

import polars as pl

from icubench.config.mapping import plain
from icubench.core.errors import InputError
from icubench.sources.mapped.extraction import ExportJob
from icubench.sources.mapped.visits import (
    follows_closely,
    icu_stays,
    is_midnight,
    standard_table,
    whole,
    with_outcomes,
    with_row_of,
)
from icubench.sources.readers.parsing import listed

_OF_THE_END = ("end_date", "hospital_end", "outcome", "outcome_5_3")
_END = pl.col("hospital_end")


def as_id(column: str) -> pl.Expr:
    """A data frame writes a column of ids that has gaps as 8507.0."""
    return pl.col(column).str.strip_suffix(".0")


def _with_icus(job: ExportJob, places: pl.DataFrame) -> pl.DataFrame:
    sites = standard_table(job, "care_site")
    places = with_row_of(places.with_columns(as_id("site")), whole(job, sites), "site", sites)
    ours = [*listed("omop")["icu"], *map(plain, job.mapping.omop.icu)]
    marks = (as_id("concept"), as_id("service"), pl.col("unit", "source").str.to_lowercase())
    in_icu = pl.any_horizontal(mark.is_in(ours) for mark in marks).fill_null(False)
    return places.with_columns(in_icu=in_icu, unit=pl.coalesce("unit", "concept"))


def _has_icu(places: pl.DataFrame) -> bool:
    return bool(places.filter("in_icu")["intime"].count())


def _from_details(job: ExportJob, places: pl.DataFrame) -> pl.DataFrame:
    # Without its visit, a row can still be joined to the patient's next.
    stays = icu_stays(job, places.with_columns(pl.coalesce("visit", "of " + pl.col("patient_id"))))
    visits = standard_table(job, "visit_occurrence")
    known = whole(job, visits, "end_date", "hospital_end", keep=pl.col("visit").is_in(stays["visit"].implode()))
    return with_row_of(stays, known.select("visit", *_OF_THE_END), "visit", visits).with_columns(icu_only=False)


def _from_visits(job: ExportJob, visits: pl.DataFrame) -> pl.DataFrame:
    """The hospital stay is the visit that goes on longest among those of the stay. It may be the ICU's own."""
    places = visits.select("patient_id", "intime", "in_icu", "unit", stay_id="visit", outtime="hospital_end")
    stays = icu_stays(job, places.with_columns(visit="patient_id"))
    ends = visits.select("patient_id", *_OF_THE_END, began="intime", icu_only="in_icu", hospital_stay="visit")
    around = stays.join(ends, on="patient_id").filter(pl.col("began") <= pl.col("outtime"), pl.col("outtime") <= _END)
    last = around.sort("hospital_end", ~pl.col("icu_only"), "hospital_stay").unique("stay_id", keep="last")
    last = last.select("stay_id", *_OF_THE_END, "icu_only", "hospital_stay")
    stays = stays.join(last, on="stay_id", how="left", maintain_order="left")
    return stays.with_columns(visit=pl.coalesce("hospital_stay", "stay_id"))


def _with_hospital_stays(job: ExportJob) -> pl.DataFrame:
    details = standard_table(job, "visit_detail")
    table = standard_table(job, "visit_occurrence")
    places = _with_icus(job, whole(job, details, "intime", "outtime"))
    if _has_icu(places):
        return _from_details(job, places)
    visits = _with_icus(job, whole(job, table, "intime", "end_date", "hospital_end"))
    if _has_icu(visits):
        return _from_visits(job, visits)
    common = pl.concat([places["concept"], visits["concept"]]).drop_nulls().value_counts(sort=True).head(8)["concept"]
    raise InputError(
        f"{job.dataset.folder} has no ICU row with the time of its start, in visit_detail or visit_occurrence. Their "
        f"commonest concepts are {', '.join(common) or 'empty'}. List the ICUs' concepts or care sites in the mapping, "
        "as in omop: {icu: [ID, NAME]}."
    )


def _expired(zone: str | None) -> pl.Expr:
    """Many databases record a death only in its own table. One soon after the visit's end is the visit's."""
    outcome = pl.coalesce(as_id("outcome"), as_id("outcome_5_3")).replace("0", None)
    death = pl.col("death")
    next_day = is_midnight(death, zone) & (death > _END)
    by_time = pl.when(_END.is_not_null()).then((follows_closely(_END, zone) & ~next_day).fill_null(False))
    return pl.coalesce(outcome == listed("omop")["died"], by_time)


def read_stays(job: ExportJob) -> pl.DataFrame:
    stays = _with_hospital_stays(job)
    zone = job.mapping.timezone
    people = standard_table(job, "person")
    deaths = standard_table(job, "death")
    theirs = pl.col("patient_id").is_in(stays["patient_id"].implode())
    stays = with_row_of(stays, whole(job, people, keep=theirs), "patient_id", people)
    died = (
        whole(job, deaths, "death_date", "death", keep=theirs)
        .group_by("patient_id")
        .agg(pl.coalesce("death", "death_date").min())
    )
    year, month, day = (as_id(name).cast(pl.Int32, strict=False) for name in ("year", "month", "day"))
    admitted = pl.col("intime").dt
    too_early = admitted.month().cast(pl.Int32) * 100 + admitted.day() < month * 100 + day.fill_null(1)
    stays = stays.join(died, on="patient_id", how="left", maintain_order="left")
    stays = stays.with_columns(hospital_end=pl.coalesce(_END, "end_date"))
    stays = stays.with_columns(expired=_expired(zone))
    stays = stays.select(
        *("stay_id", "patient_id", "visit", "intime", "outtime", "moved", "unit", "race", "death", "expired"),
        # Where only the ICU's visits are there, nothing says whether a later death was in hospital.
        unseen=pl.col("icu_only") & pl.col("death").is_not_null(),
        hospital_end=pl.when(is_midnight(_END, zone)).then(_END + pl.duration(days=1, minutes=-1)).otherwise(_END),
        owner="patient_id",
        sex=as_id("sex").replace_strict(listed("omop")["sex"], default=None),
        age=admitted.year() - year - too_early.fill_null(False),
    )
    if not stays["stay_id"].is_unique().all() or stays["stay_id"].has_nulls():
        raise InputError(f"{job.dataset.folder}: an ICU row's id is missing or there twice. Export the table again.")
    in_hospital = pl.col("died_hospital")
    stays = with_outcomes(stays, zone)
    return stays.with_columns(pl.when(in_hospital | pl.col("unseen").ne_missing(True)).then(in_hospital)).drop("unseen")
