"""A time to an event: what first ended each stay's follow-up, and the samples that are at risk until then."""

import polars as pl

from icubench.core import queries
from icubench.core.errors import InputError, nearest
from icubench.core.schemas import CENSORED, COMPETING, EVENT
from icubench.tasks.cohort import CohortJob, Selection

_MINUTE = pl.col("ending_minute")
_ENDING = pl.col("ending")
_LENGTH = pl.col("los_minutes")


def _rows(job: CohortJob, where: str) -> pl.DataFrame:
    with job.records.session() as session:
        given = session.frame(str(job.task.events), where).rename(str.lower)
    given = given.select(
        pl.col("stay_id").cast(job.stays["stay_id"].dtype, strict=False),
        word=pl.col("event").cast(pl.String).str.strip_chars().replace("", None),
        ending_minute=pl.col("minute").cast(pl.Float64).fill_nan(None),
    )
    rows = given.join(job.stays.select("stay_id", "los_minutes", "ongoing", "impossible"), on="stay_id")
    job.warn(given.height - rows.height, "rows of 'events' are of no stay in this dataset")
    # A stay whose own times are impossible is no fault of the query's.
    is_sound = (_LENGTH >= 0) & pl.col("impossible").is_null()
    if (wrong := rows.filter(is_sound, (_MINUTE < 0) | _MINUTE.is_infinite())["ending_minute"]).len():
        raise InputError(
            f"{where}: {wrong.len():,} times are negative or infinite, such as {wrong[0]:g}. Give minutes since the "
            "ICU admission. For an event that came before it, greatest(minute, 0) leaves the stay out."
        )
    words = rows["word"].drop_nulls().unique().to_list()
    event = str(job.task.event)
    if words and event not in words and queries.literal(event) not in str(job.task.events):
        raise InputError(f"{job.records.origin}, 'event': no row of 'events' has '{event}'. {nearest(event, words)}")
    return rows


def endings(job: CohortJob) -> pl.DataFrame:
    """stay_id, `ending` and `ending_minute`. Of a stay's rows the first counts, and of a tie the event."""
    word = pl.col("word")
    rows = _rows(job, f"{job.records.origin}, 'events'").with_columns(
        ending=pl.when(word.is_null()).then(CENSORED).when(word == job.task.event).then(EVENT).otherwise(COMPETING)
    )
    # An open stay's length reaches its last event, which SQL may take for a discharge.
    is_later = pl.when(_ENDING == EVENT).then(_MINUTE > _LENGTH).otherwise(_MINUTE >= _LENGTH)
    is_open = pl.col("ongoing").fill_null(False) & is_later.fill_null(_ENDING != EVENT)
    rows = rows.with_columns(
        ending=pl.when(is_open).then(CENSORED).otherwise(_ENDING),
        ending_minute=pl.when(is_open).then(_LENGTH).otherwise(_MINUTE),
    )
    # A row without a time may have come first, so it leaves the stay's time unknown. Sorting puts nulls first.
    rows = rows.filter(_MINUTE.is_not_null() | (_ENDING != CENSORED) | _MINUTE.is_null().all().over("stay_id"))
    first = rows.sort(_MINUTE, _ENDING == CENSORED, _ENDING).unique("stay_id", keep="first")
    return first.select("stay_id", _ENDING, _MINUTE)


def at_risk(job: CohortJob, cohort: Selection) -> pl.DataFrame:
    """The samples. The cohort's stays have the columns of `endings`, null where the query gave no row."""
    has_no_row = _ENDING.is_null()
    if count := cohort.stays.filter(has_no_row, pl.col("ongoing").ne_missing(True)).height:
        job.warn(count, "stays have no row in 'events', and are censored at their end. A discharge usually competes")
        job.records.notes.append("stays without an event are censored at their end")
    cohort.stays = cohort.stays.with_columns(
        _ENDING.fill_null(CENSORED), ending_minute=pl.when(has_no_row).then(_LENGTH).otherwise(_MINUTE)
    )
    if unknown := cohort.stays["ending_minute"].null_count():
        job.warn(unknown, "stays are left out because 'events' gives them no time")
        job.records.notes.append("later data decides which stays have a label")
    cohort.exclude("its time is known", _MINUTE.is_null())
    cohort.step("still at risk at the end of the hour", last=(_MINUTE.clip(-1e9, 1e9) // 60).cast(pl.Int64) - 1)
    samples = cohort.samples(pl.lit(None)).join(cohort.stays.select("stay_id", _ENDING, _MINUTE), on="stay_id")
    hours = (_MINUTE - 60 * (pl.col("hour") + 1)) / 60
    is_seen = (_ENDING == EVENT) & (hours.round(9) <= job.task.horizons_hours[-1])
    return samples.select("stay_id", "hour", label=is_seen, time_hours=hours.round(9), event=_ENDING)
