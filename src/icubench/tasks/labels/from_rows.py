"""Tasks whose samples are given row by row: by a label file, by SQL, or by the user's function."""

from pathlib import Path

import polars as pl

from icubench.core import sql
from icubench.core.errors import InputError
from icubench.core.kinds import resolve
from icubench.core.schemas import KEY
from icubench.tasks.cohort import CohortJob, Selection, admit, finish
from icubench.tasks.labels.label_files import COLUMNS, parsed, read_labels
from icubench.tasks.steps import UNTIL_DISCHARGE

_HOUR = pl.col("hour")


def _from_code(job: CohortJob, origin: str) -> pl.DataFrame:
    if job.task.rows:
        with job.records.session() as session:
            rows = session.frame(job.task.rows, origin).rename(str.lower)
    else:
        rows = resolve(job.task.kind)(job.records, **job.task.params)
    if not isinstance(rows, pl.DataFrame) or not set(COLUMNS) <= set(rows.columns):
        raise InputError(f"{job.records.origin}: {job.task.kind} must return a Polars table of {', '.join(COLUMNS)}.")
    texts = rows.select(*COLUMNS, "^onset_hour$").cast(pl.String).with_row_index("line", 1)
    return parsed(Path(origin), texts, job.stays, job.task.type == "number")


def _usable(job: CohortJob, origin: str, rows: pl.DataFrame) -> tuple[pl.DataFrame, list[tuple[str, int, int]]]:
    """The rows that can be samples, and the count after each step."""
    steps = [("labels given", rows["stay_id"].drop_nulls().n_unique(), rows.height)]
    labels = rows.drop_nulls(["stay_id", "label"]).unique([*KEY, "label"], keep="first", maintain_order=True)
    if (torn := labels.filter(pl.len().over(KEY) > 1).sort(*KEY, "line")["line"]).len():
        both = "two labels" if job.task.type == "number" else "both labels"
        raise InputError(f"{origin}, lines {torn[0]} and {torn[1]} give one stay and hour {both}. Remove one.")
    first = job.task.window_hours - 1 if job.task.first_hour is None else job.task.first_hour
    last = job.last_hour
    for name, condition, otherwise in (
        ("of a stay in this dataset", pl.col("stay_id").is_not_null(), "are of no stay in this dataset"),
        ("has a label", pl.col("label").is_not_null(), "have no label"),
        ("not repeated", pl.struct(KEY).is_first_distinct(), "repeat another"),
        (f"in hours {first} to {last}", _HOUR.is_between(first, last), f"lie outside hours {first} to {last}"),
    ):
        rows = rows.filter(condition)
        job.warn(steps[-1][2] - rows.height, f"rows of {origin} {otherwise}")
        steps.append((name, rows["stay_id"].n_unique(), rows.height))
    return rows, steps


def _are_chosen_by_later_data(job: CohortJob, origin: str, samples: pl.DataFrame) -> bool:
    """Whether some stay's first sample is no row of `rows` on the record as it was known then."""
    first = samples.group_by("stay_id", maintain_order=True).agg(_HOUR.min())

    def keys(session: sql.Session) -> pl.DataFrame:
        rows = session.frame(str(job.task.rows), origin).rename(str.lower)
        return rows.select(KEY).cast(first.schema, strict=False)

    return not first.join(job.records.as_known(keys, first), on=KEY, how="anti").is_empty()


def build(job: CohortJob) -> None:
    origin = job.task.file or (f"{job.records.origin}, 'rows'" if job.task.rows else job.task.kind)
    if job.task.file:
        rows = read_labels(Path(origin), job.stays, job.warn, job.task.type == "number")
    else:
        rows = _from_code(job, origin)
    if strangers := rows["stay_id"].null_count():
        job.records.notes.append(f"{'some' if strangers < rows.height else 'all'} given labels are of unknown stays")
    rows, steps = _usable(job, origin, rows)
    hours = rows.group_by("stay_id").agg(first=_HOUR.min().cast(pl.Int64), last=_HOUR.max().cast(pl.Int64))
    cohort = Selection(job.stays.join(hours, on="stay_id", maintain_order="left"), steps, rows)
    admit(job, cohort)
    cohort.take(UNTIL_DISCHARGE[job.protocol.eligibility])
    samples = cohort.given
    assert samples is not None
    if job.task.rows and _are_chosen_by_later_data(job, origin, samples):
        job.records.notes.append("later data decides which samples have a label")
    job.warn(rows.height - samples.height, f"rows of {origin} are left out by the cohort's steps; see attrition.csv")
    finish(job, samples.drop("line"), cohort.steps, samples["stay_id"].unique())
