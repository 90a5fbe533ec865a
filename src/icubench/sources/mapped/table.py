"""A hospital's own export: a table of stays and tables of events, long or wide, as a mapping file describes them."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from icubench.config.mapping import EventsFile, StaysFile, TableFile, plain
from icubench.core.errors import InputError
from icubench.sources.mapped import extraction
from icubench.sources.mapped.extraction import AT_MIDNIGHT, ExportJob, Tables
from icubench.sources.mapped.linking import loosely, with_ids
from icubench.sources.mapped.staged import read
from icubench.sources.readers.locating import files_in
from icubench.sources.readers.numbers import Numbers
from icubench.sources.readers.parsing import Reader, demand, listed, parsed, reworded
from icubench.sources.readers.sheets import OTHER, TableReader, by_distinct
from icubench.sources.readers.times import Times, joined
from icubench.sources.readers.units import Terms, stated
from icubench.sources.records import is_antibiotic, minutes, stay_number

__all__ = ["check", "event_rows", "extract", "long_rows", "read"]

_MOMENTS = {"aki_onset": "aki_onset_minute", "sepsis_onset": "sepsis_onset_minute", "death_time": "death_minute"}
_MAX_AGE = 130
_MAX_USUAL_DAYS = 300
_MAX_YEARS = 20
_PLACEHOLDER = "kept: a placeholder such as 9999-12-31, taken for no time"
_PLACE = ("file", "line", "typed")


def _table(job: ExportJob, settings: TableFile, with_others: bool = False) -> TableReader:
    files = files_in(job.dataset.folder, settings.file, f"Correct 'file' in {job.dataset.mapping_file}.")
    ours = {"variable": "name"} | ({"patient_id": "owner"} if isinstance(settings, EventsFile) else {})
    columns = {
        ours.get(key, key) + ending: header
        for key, headers in settings.columns.items()
        for ending, header in zip(("", "_clock"), headers, strict=False)
    }
    table = TableReader(
        files, columns, settings.sheet, job.mapping.dialect_of(settings).encoding, with_others=with_others
    )
    if settings.fill_down:
        table.filled_down = [name for name in ("stay_id", "patient_id", "owner") if name in columns]
    if job.mapping.stays and settings.file == job.mapping.stays.file:  # the outcome is among those, and is no event
        table.not_others = [header for headers in job.mapping.stays.columns.values() for header in headers]
    return table


def _with_clocks(rows: pl.DataFrame) -> pl.DataFrame:
    clocks = {name.removesuffix("_clock"): name for name in rows.columns if name.endswith("_clock") and ":" not in name}
    return rows.with_columns(joined(pl.col(date), pl.col(clock)).alias(date) for date, clock in clocks.items()).drop(
        clocks.values()
    )


def _meant(rows: pl.DataFrame, column: str, kind: str, complaint: str) -> pl.Expr:
    """Each word of the column as its heading in concepts/words.yaml."""
    meanings = {word: meaning for meaning, words in listed("words")[kind].items() for word in words}
    meant = pl.col(column).str.normalize("NFKC").str.to_lowercase().replace_strict(meanings, default=None)
    first, *others = listed("words")[kind]
    remedy = f"Say in the mapping what it means, as in words: {{{column}: {{{{word}}: {first}}}}}"
    choices = f"The other meanings are {' and '.join(others)}"
    demand(rows, pl.col(column).is_null() | meant.is_not_null(), column, f"{complaint}. {remedy}. {choices}.")
    return meant.replace("unknown", None)


def _size(job: ExportJob, rows: pl.DataFrame, column: str) -> pl.Expr:
    """An age, height or weight, which may have its unit beside it."""
    value = pl.col(column)
    rest = pl.col(f"{column}_rest").fill_null("")
    if column == "age":  # >89 and 90+ both stand for 90
        factor = pl.when(rest.str.contains(f"(?i)^({listed('words')['years']})?$")).then(1).otherwise(None)
        value += pl.col("age_text").str.contains(r"^>\s*\d")
    else:
        usual = {"": Terms()} if "" not in job.mapping.units.get(column, {}) else {}
        terms = {
            unit: usual.get(unit) or stated(job.mapping, column, unit)
            for unit in rows.select(rest).to_series().unique()
        }
        factors = {unit: each.factor for unit, each in terms.items() if isinstance(each, Terms)}
        factor = rest.replace_strict(factors, default=None, return_dtype=pl.Float64)
    fits = pl.col(f"{column}_text").is_null() | (value * factor).is_not_null()
    complaint = f"is no {column}. Say in the mapping what it means, as in words: {{{column}: {{{{word}}: null}}}}."
    demand(rows, fits, f"{column}_text", complaint)
    return (value * factor).alias(column)


def _one_row_each(rows: pl.DataFrame) -> pl.DataFrame:
    """Of a table with a row for each event, in which a stay's columns stand on every row or on only some."""
    columns = rows.drop("stay_id", *_PLACE).columns
    for column in columns:
        agrees = (pl.col(column) == pl.col(column).drop_nulls().first().over("stay_id")).fill_null(True)
        complaint = (
            f"differs from the {column} in an earlier row of the same stay. Correct it. If ids are filled down, see "
            "that the rows were not sorted."
        )
        demand(rows, agrees, column, complaint)
    return rows.group_by("stay_id", maintain_order=True).agg(pl.col(*columns, *_PLACE).drop_nulls().first())


def _identified(job: ExportJob, table: TableReader, settings: StaysFile) -> pl.DataFrame:
    rows = with_ids(None, pl.concat([pl.DataFrame(), *map(_with_clocks, table)], how="diagonal"))
    if rows.is_empty():
        raise InputError(f"{table.files[0]} holds no stays. Export it again.")
    rows = rows.with_columns(
        reworded(name, words).alias(name) for name, words in job.mapping.words.items() if name in rows.columns
    )
    if settings.fill_down or any(
        (each.file, each.sheet) == (settings.file, settings.sheet) for each in job.mapping.events
    ):
        rows = _one_row_each(rows)
    if not settings.discharge:
        rows = rows.with_columns(discharge=pl.lit(None, pl.String))
    # A stay that spans two months is in the files of both.
    once = rows.filter(pl.col("file") == pl.col("file").first().over(rows.drop(_PLACE).columns))
    job.dropped["stays", "", "kept: a stay that is in two files, taken once"] += rows.height - once.height
    demand(once, pl.col("stay_id").is_not_null(), "stay_id", "is no stay id. Give every row one.")
    demand(once, pl.col("admission").is_not_null(), "stay_id", "has no admission time. Add it or remove the row.")
    demand(once, pl.col("stay_id").is_first_distinct(), "stay_id", "is there twice. Give each stay one row.")
    if "patient_id" in once.columns:
        patients = once.drop_nulls("patient_id").unique("patient_id", keep="first", maintain_order=True)
        complaint = "is also spelt another way, so one patient could be in two splits. Write the ids alike."
        demand(patients, loosely(patients["patient_id"]).is_first_distinct(), "patient_id", complaint)
    return once


def _is_placeholder(column: str) -> pl.Expr:
    """Databases write 9999-12-31, 2030-12-31 or 1900-01-01 for what has not happened yet."""
    time = pl.col(column).dt
    years = (time.year() - pl.col("admission").dt.year()).abs()
    ends_a_year = (column == "discharge") & (time.month() == 12) & (time.day() == 31)
    return (years > _MAX_YEARS) | (ends_a_year & (years > 2))


def _without_placeholders(job: ExportJob, rows: pl.DataFrame, moments: list[str]) -> pl.DataFrame:
    for column in moments:
        job.dropped["stays", column, _PLACEHOLDER] += rows.filter(_is_placeholder(column)).height
        rows = rows.with_columns(pl.when(~_is_placeholder(column)).then(column))
    for column in ("admission", *moments):
        job.dropped["stays", column, AT_MIDNIGHT] += rows.filter(f"{column}_bare", pl.col(column).is_not_null()).height
    return rows


def _stays(job: ExportJob, settings: StaysFile) -> pl.DataFrame:
    table = _table(job, settings)
    dialect = job.mapping.dialect_of(settings)
    rows = _identified(job, table, settings)
    times = Times(dialect)
    numbers = Numbers(dialect.decimal)
    moments = [name for name in ("discharge", *_MOMENTS) if name in rows.columns]
    sizes = [name for name in ("age", "height", "weight") if name in rows.columns]
    rows = rows.with_columns(pl.when(~pl.col(name).str.contains(r"^0[0\W]*$")).then(name) for name in moments)
    readers: dict[str, Reader] = {**dict.fromkeys(("admission", *moments), times), **dict.fromkeys(sizes, numbers)}
    rows = parsed(rows.with_columns(pl.col(*readers).name.suffix("_text")), readers)
    for column in ("admission", *moments):
        complaint = "is skipped or repeated by a clock change. Add its offset, such as +01:00."
        demand(rows, pl.col(f"{column}_text").is_null() | pl.col(column).is_not_null(), f"{column}_text", complaint)
    job.finish(table, times, tuple(name for name in moments if rows.select(_is_placeholder(name).all()).item()))
    rows = _without_placeholders(job, rows, moments).with_columns(_size(job, rows, name) for name in sizes)
    if "age" in sizes:
        complaint = "is no age in years. Correct it, or empty it in the mapping, as in words: {age: {{word}: null}}."
        demand(rows, pl.col("age").is_between(0, _MAX_AGE).fill_null(True), "age_text", complaint)
    # 24-03-01 and 24-03-02 pass as day-first dates, a year apart.
    days = rows.select((pl.col("discharge") - pl.col("admission")).dt.total_days().abs().median()).item()
    if days and days > _MAX_USUAL_DAYS:
        raise InputError(
            f"{table.files[0]}: the median stay lasts {days:,.0f} days, so the dates cannot be meant as they were "
            "read. Give their form in the mapping, as in time_format: '%y-%m-%d %H:%M'."
        )
    for column in {"died_icu", "died_hospital"} & set(rows.columns):
        rows = rows.with_columns(_meant(rows, column, "died", "is neither yes nor no") == "yes")
    if "sex" in rows.columns:
        rows = rows.with_columns(_meant(rows, "sex", "sex", "is not a known code for sex"))
    rows = rows.select(
        *(name for name in settings.columns if name not in (*_MOMENTS, "patient_id", "discharge")),
        "discharge",
        **{ours: minutes(name, "admission") for name, ours in _MOMENTS.items() if name in moments},
        patient_id=pl.coalesce(pl.col("^patient_id$"), "stay " + pl.col("stay_id")),
    ).rename({"admission": "intime", "discharge": "outtime"})
    return rows.with_columns(stay_number=stay_number(), owner="patient_id") if settings.patient_id else rows


def long_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each value. In a wide table an empty cell is none."""
    if not (others := [name for name in rows.columns if name.startswith(OTHER)]):
        return rows
    rows = rows.unpivot(others, index=rows.drop(others).columns, variable_name="name").drop_nulls("value")
    return rows.with_columns(pl.col("name").replace_strict({name: name.split(":", 2)[2].strip() for name in others}))


def _shaped(job: ExportJob, settings: EventsFile, rows: pl.DataFrame) -> pl.DataFrame:
    rows = long_rows(_with_clocks(rows))
    if "name" not in rows.columns:
        rows = rows.with_columns(name=pl.lit(settings.value, pl.String)).drop_nulls(pl.selectors.matches("^value$"))
    if "*" in job.values.items:

        def or_any(names: pl.Series) -> pl.Series:
            is_mapped = pl.Series([plain(name or "") in job.values.items for name in names], dtype=pl.Boolean)
            return names.to_frame().select(
                name=pl.when(is_antibiotic("name") & ~is_mapped).then(pl.lit("*")).otherwise("name")
            )["name"]

        rows = rows.with_columns(by_distinct(rows["name"], or_any))
    return rows


def event_rows(job: ExportJob) -> Iterator[pl.DataFrame]:
    """Every row of the tables of events, as text, whether or not its name is mapped."""
    for settings in job.mapping.events:
        for rows in _table(job, settings, with_others=not (settings.variable or settings.value)):
            yield _shaped(job, settings, rows)


def _events(job: ExportJob) -> Iterator[pl.DataFrame]:
    for settings in job.mapping.events:
        table = _table(job, settings, with_others=not (settings.variable or settings.value))
        yield from job.rows_of(table, partial(_shaped, job, settings), job.mapping.dialect_of(settings))


def tables(job: ExportJob) -> Tables:
    assert job.mapping.stays
    return Tables("hospital export", _stays(job, job.mapping.stays), _events(job))


extract = partial(extraction.extract, tables)
check = partial(extraction.check, tables)
