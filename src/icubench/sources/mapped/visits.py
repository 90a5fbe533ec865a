"""ICU stays and their outcomes, from a standard's record of where a patient lay and when they died."""

from datetime import time

import polars as pl

from icubench.core.errors import InputError
from icubench.sources.mapped.extraction import ExportJob
from icubench.sources.mapped.linking import with_ids
from icubench.sources.readers.locating import standard_files
from icubench.sources.readers.parsing import listed, parsed, quoted
from icubench.sources.readers.sheets import TableReader
from icubench.sources.readers.times import Times
from icubench.sources.records import minutes, stay_number

_HANDOVER = pl.duration(hours=1)  # the longest gap between two units within one stay
_LATE_ENTRY = pl.duration(hours=12)  # by which a recorded death may follow the end of its stay, as in MIMIC
_DAY = pl.duration(days=1)
_IN = pl.col("intime")
_OUT = pl.col("outtime")
_DEATH = pl.col("death")
_END = pl.col("hospital_end")


def standard_table(job: ExportJob, name: str) -> TableReader:
    """With the columns that the source's file in concepts/ lists. It has no files if the dataset lacks it."""
    layout = listed(job.dataset.source)["tables"][name]
    optional = layout.get("optional", {})
    files = standard_files(job.dataset.folder, job.dataset.source)[name]
    return TableReader(files, layout["columns"] | optional, encoding=job.mapping.encoding, optional=optional)


def with_row_of(stays: pl.DataFrame, rows: pl.DataFrame, key: str, table: TableReader) -> pl.DataFrame:
    rows = rows.join(stays, on=key, how="semi").unique()
    if (twice := rows.filter(pl.col(key).is_duplicated())).height:
        raise InputError(f"{table.files[0]}: the id {quoted(twice[key].min())} has two rows that differ. Keep one.")
    return stays.join(rows, on=key, how="left", maintain_order="left")


def whole(job: ExportJob, table: TableReader, *moments: str, keep: pl.Expr | bool = True) -> pl.DataFrame:
    """A table that fits in memory, with its times read."""
    nothing = pl.DataFrame(
        schema={**dict.fromkeys(table.columns, pl.String), "line": pl.Int64, "file": pl.String, "typed": pl.Boolean}
    )
    times = Times(job.mapping)
    rows = pl.concat([nothing, *(with_ids(None, rows).filter(keep) for rows in table)], how="diagonal")
    rows = parsed(rows, dict.fromkeys(moments, times))
    job.finish(table, times, dates_suffice=tuple(name for name in moments if name not in ("intime", "outtime")))
    return rows.drop("file", "line", "typed", pl.selectors.ends_with("_bare"))


def icu_stays(job: ExportJob, places: pl.DataFrame) -> pl.DataFrame:
    """From rows with a `visit`, `intime`, `outtime` and whether they are `in_icu`. A stay has its first row's columns.

    ICU rows that touch or overlap are one stay. `moved` is when the patient next came to any other place.
    """
    icu = places.filter("in_icu")
    job.dropped["stays", "", "an ICU row without its start time"] += icu["intime"].null_count()
    icu = icu.drop_nulls("intime").sort("visit", "intime", "outtime", nulls_last=True)
    # A row without an end reaches the next row of the visit, wherever that is.
    starts = places.select("visit", moved="intime").drop_nulls().sort("moved")

    def with_next(rows: pl.DataFrame, after: str, exact: bool) -> pl.DataFrame:
        return rows.sort(after).join_asof(
            starts, left_on=after, right_on="moved", by="visit", strategy="forward", allow_exact_matches=exact,
            check_sortedness=False,
        )  # fmt: skip

    icu = with_next(icu, "intime", exact=False).with_columns(_OUT.fill_null(pl.col("moved"))).drop("moved")
    reach = _OUT.fill_null(pl.datetime(9000, 1, 1)).cum_max().shift().over("visit")
    icu = icu.sort("visit", "intime", "outtime", nulls_last=True)
    stays = icu.group_by("visit", number=(reach + _HANDOVER < _IN).fill_null(True).cum_sum(), maintain_order=True).agg(
        pl.exclude("outtime", "visit").first(), pl.when(~_OUT.has_nulls()).then(_OUT.max())
    )
    return with_next(stays, "outtime", exact=True).sort("intime", "visit").drop("number", "in_icu")


def is_midnight(moment: pl.Expr, zone: str | None = None) -> pl.Expr:
    """Whether a time is how a date without one is written. With a `zone`, times are in UTC."""
    local = moment.dt.replace_time_zone("UTC").dt.convert_time_zone(zone) if zone else moment
    return (local.dt.time() == time(0)) | (moment.dt.time() == time(0))


def _is_on_day(moment: pl.Expr, midnight: pl.Expr) -> pl.Expr:
    return moment.is_between(midnight, midnight + _DAY, closed="left")


def time_of_death(is_date: pl.Expr) -> pl.Expr:
    """A death that has only its date came at the end of the hospital stay or ICU stay of that day."""
    same_day = [pl.when(is_date, _is_on_day(moment, _DEATH)).then(moment) for moment in (_END, _OUT)]
    return pl.coalesce(*same_day, _DEATH)


def with_outcomes(stays: pl.DataFrame, zone: str | None, may_be_date: pl.Expr | bool = False) -> pl.DataFrame:
    """From the patient's `death`, the `hospital_end`, and whether its record says that the patient had `expired`.

    An ICU death falls in the stay, or soon after it with no move between.
    """
    expired = pl.col("expired")
    # The dead are not moved on, so a full hour before a move is some time zone's midnight.
    moved_later = (_DEATH.dt.truncate("30m") == _DEATH) & (pl.col("moved").max().over("visit") > _DEATH + _HANDOVER)
    is_date = (is_midnight(_DEATH, zone) | moved_later | may_be_date).fill_null(False)
    left_alive_that_day = ~expired & is_date & _is_on_day(_END, _DEATH)
    death = pl.when(left_alive_that_day).then(_DEATH + _DAY).otherwise(time_of_death(is_date))
    stays = stays.with_columns(death=pl.coalesce(death, pl.when(expired).then(_END)))
    inside = (pl.coalesce(pl.max_horizontal(_END, _OUT), _DEATH) >= _DEATH).fill_null(False)
    died = pl.when(expired.is_null()).then(pl.when(inside).then(True)).when(expired | ~inside).then(expired)
    stayed = pl.col("moved").is_null() | (pl.col("moved") >= _DEATH)
    in_icu = (_DEATH <= _OUT) | (stayed & follows_closely(_OUT, zone))
    left_alive = pl.when(pl.col("moved").is_not_null() & ~inside).then(False)
    return stays.with_columns(
        died_hospital=died,
        died_icu=pl.when(died).then(in_icu).otherwise(pl.coalesce(died, left_alive)),
        death_minute=minutes("death"),
        stay_number=stay_number(),
    ).drop("death", "expired", "hospital_end", "moved", "visit")


def follows_closely(end: pl.Expr, zone: str | None) -> pl.Expr:
    """Whether the `death` is no later than a late entry would put it, or on the day of an end that is only a date."""
    return (end + _LATE_ENTRY >= _DEATH) | (is_midnight(end, zone) & _is_on_day(_DEATH, end))
