"""Tasks whose label is the user's SQL: an `onset`, predicted every hour, an `outcome`, predicted once, or `events`."""

import polars as pl

from icubench.config.variables import VARIABLES
from icubench.core import sql
from icubench.core.errors import InputError
from icubench.core.schemas import EVENT
from icubench.core.variables import SPANS, charts
from icubench.tasks.cohort import CohortJob, Selection, base_cohort, finish
from icubench.tasks.labels import times
from icubench.tasks.labels.onset import finish_onset, onset_cohort
from icubench.tasks.steps import UNTIL_DISCHARGE

_STAY = pl.col("stay_id")
_ONE_WAY = 20  # a label turns one way only if it does so this many times as often. A revised result can turn it back
_ONSETS = ("aki_onset_minute", "sepsis_onset_minute")


def _answers(job: CohortJob, session: sql.Session, key: str, column: str) -> pl.DataFrame:
    """stay_id and `column`, as a number, of the rows that have one."""
    rows = session.frame(getattr(job.task, key), f"{job.records.origin}, '{key}'").rename(str.lower)
    ids = _STAY.cast(job.stays["stay_id"].dtype, strict=False)
    return rows.select(ids, pl.col(column).cast(pl.Float64).fill_nan(None)).drop_nulls(column)


def _read(job: CohortJob, key: str, column: str) -> tuple[pl.DataFrame, bool]:
    """The answers for this dataset's stays, and whether there were answers only for others."""
    with job.records.session() as session:
        rows = _answers(job, session, key, column)
    known = rows.join(job.stays, on="stay_id", how="semi")
    job.warn(rows.height - known.height, f"rows of '{key}' are of no stay in this dataset")
    return known, known.is_empty() and not rows.is_empty()


def _is_charted(job: CohortJob, span: str) -> pl.Expr:
    """Of a span of the user's own, the hours are null where none would have been charted."""
    if span in SPANS:
        return pl.col(charts(span))
    charted = job.records.query(f"select distinct stay_id from hourly where {sql.identifier(span)} is not null")
    return _STAY.is_in(charted["stay_id"].implode())


def _require_its_variables(job: CohortJob, cohort: Selection, text: str, is_constant: bool) -> None:
    """A label that cannot be seen in a dataset, or in one of its hospitals, is unknown there, not negative."""
    lacking, recorded = job.records.lacking(text)
    if lacking and (is_constant or not recorded):
        cohort.exclude(f"the dataset records {', '.join(lacking)}", pl.lit(True))
    elif spans := [name for name in recorded if name in SPANS or (name in job.user_variables and VARIABLES[name].span)]:
        uncharted = ~pl.any_horizontal(_is_charted(job, name) for name in spans)
        names = " or ".join(spans)
        job.warn(cohort.stays.filter(uncharted).height, f"stays are left out: their hospital charts no {names}")
        cohort.exclude(f"hospital charts {names}", uncharted)


def _onset(job: CohortJob, text: str) -> None:
    rows, are_strangers = _read(job, "onset", "minute")
    first = rows.group_by("stay_id").agg(pl.col("minute").min().clip(-1e9, 1e9).floor().cast(pl.Int64))
    first = first.join(job.stays.select("stay_id", "los_minutes"), on="stay_id")
    in_time = first.filter((pl.col("minute") <= pl.col("los_minutes")).fill_null(True) | (not job.ends_at_discharge))
    job.warn(first.height - in_time.height, "onsets lie after the discharge, so their stays are negative")
    cohort = onset_cohort(job, in_time.select("stay_id", onset_hour=(pl.col("minute") // 60).cast(pl.Int32)))
    _require_its_variables(job, cohort, text, rows.is_empty())
    if are_strangers:
        cohort.exclude("the onsets are of this dataset", pl.lit(True))
    finish_onset(job, cohort)


def _leave_out_decided(job: CohortJob, cohort: Selection, so_far: pl.DataFrame) -> None:
    """A stay in which the outcome has already happened needs no prediction, and would flatter every model.

    It has happened where the label is true on the record so far. But a label such as "never ventilated", or
    `los_hours < 72`, begins true and can only turn false: there it has happened where the label is false.
    """
    both = so_far.join(cohort.stays.select("stay_id", "outcome"), on="stay_id")
    turn_true, turn_false = (both.filter(label=label, outcome=1 - label).height for label in (0, 1))
    decided = both.filter(label=0 if turn_false > _ONE_WAY * turn_true else 1)
    if decided.height:
        job.warn(decided["stay_id"].n_unique(), "stays are left out because their outcome lies within the window")
        cohort.exclude("outcome is still open at the prediction", _STAY.is_in(decided["stay_id"].implode()))


def _note_if_known(job: CohortJob, cohort: Selection, so_far: pl.DataFrame) -> None:
    """Some stays' numbers are final by chance, such as a peak. To leave them out would choose by the outcome."""
    both = so_far.join(cohort.stays.select("stay_id", "outcome"), on="stay_id")
    if 2 * both.filter(pl.col("label").is_close(pl.col("outcome")))["stay_id"].n_unique() > cohort.stays.height:
        job.records.notes.append("most labels are already known at the prediction")


def _require_one_of_the_type(job: CohortJob, where: str, labels: pl.DataFrame) -> None:
    label = pl.col("label")
    torn = labels.filter(_STAY.is_duplicated())["stay_id"].n_unique()
    if job.task.type == "number":
        if not labels["label"].is_finite().all():
            raise InputError(f"{where}: a label is infinite, as after a division by 0. Give a number, or null.")
        if torn:
            raise InputError(f"{where}: {torn:,} stays have several labels. Give one row a stay, as with median(...).")
        return
    if (others := labels.filter(~label.is_in([0.0, 1.0]))["label"]).len():
        raise InputError(f"{where}: a label is {others[0]:g}. Give true or false, or 1 or 0, or add 'type: number'.")
    if torn:
        raise InputError(f"{where}: {torn:,} stays have both labels. Give one row a stay, as with bool_or(...).")


def _outcome(job: CohortJob, text: str) -> None:
    where = f"{job.records.origin}, 'label'"
    labels = _read(job, "label", "label")[0].unique()
    _require_one_of_the_type(job, where, labels)
    hour = job.task.window_hours - 1
    stays = job.stays.join(labels.rename({"label": "outcome"}), on="stay_id", how="left", maintain_order="left")
    cohort = base_cohort(job, stays, hour, hour)
    cohort.take(UNTIL_DISCHARGE[job.protocol.eligibility])
    _require_its_variables(job, cohort, text, labels["label"].n_unique() < 2)
    hours = cohort.stays.select("stay_id", hour="first")
    so_far = job.records.as_known(lambda session: _answers(job, session, "label", "label"), hours, _ONSETS)
    if unknown := cohort.stays["outcome"].null_count():
        job.warn(unknown, "stays are left out because 'label' gives them none")
        if set(so_far["stay_id"]) != set(cohort.stays.drop_nulls("outcome")["stay_id"]):
            job.records.notes.append("later data decides which stays have a label")
    cohort.exclude("outcome is known", pl.col("outcome").is_null())
    if job.task.type == "number" and job.records.can_be_cut(text):
        _note_if_known(job, cohort, so_far)
    elif job.records.can_be_cut(text):
        _leave_out_decided(job, cohort, so_far)
    finish(job, cohort.samples(pl.col("outcome")), cohort.steps, cohort.stays["stay_id"])


def _time_to_event(job: CohortJob, text: str) -> None:
    endings = times.endings(job)
    first = job.task.window_hours - 1
    stays = job.stays.join(endings, on="stay_id", how="left", maintain_order="left")
    cohort = base_cohort(job, stays, first, job.last_hour if job.task.every_hour else first)
    cohort.take(UNTIL_DISCHARGE[job.protocol.eligibility])
    _require_its_variables(job, cohort, text, not (endings["ending"] == EVENT).any())
    samples = times.at_risk(job, cohort)
    finish(job, samples, cohort.steps, cohort.stays["stay_id"])


def build(job: CohortJob) -> None:
    if job.task.onset:
        _onset(job, job.task.onset)
    elif job.task.label:
        _outcome(job, job.task.label)
    elif job.task.events:
        _time_to_event(job, job.task.events)
