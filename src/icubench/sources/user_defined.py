"""A source that is the user's own function. It gives stays and events, which are checked, then counted like any."""

import inspect
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from icubench.config.datasets import DatasetSpec
from icubench.config.mapping import LABEL_INPUTS
from icubench.config.protocols import Extraction
from icubench.config.sources import SourceSpec, load_source
from icubench.config.variables import VARIABLES, Catalog, catalog, read_as, source_variables_of
from icubench.core import record_views
from icubench.core.errors import InputError, nearest
from icubench.core.kinds import resolve
from icubench.core.variables import BUNDLED
from icubench.sources.mapped.staged import count_unmapped, records_of
from icubench.sources.quality import ELSEWHERE, Dropped
from icubench.sources.records import STAY_COLUMNS, Records, sex
from icubench.sources.shards import Budget, Shard, write_part

log = logging.getLogger(__name__)
_AS_THEY_ARE = (
    *("patient_id", "age", "sex", "admission_time", "unit", "admission_type", "race", "stay_number"),
    *("died_icu", "died_hospital", "death_minute", "aki_onset_minute", "sepsis_onset_minute"),
)
_STAYS: dict[str, pl.DataType | None] = {
    **dict.fromkeys(("stay_id", "hospital")),  # whole numbers or text
    **dict.fromkeys(("los_hours", "height", "weight"), pl.Float64()),
    **{name: STAY_COLUMNS[name] for name in _AS_THEY_ARE},
}
_EVENTS: dict[str, pl.DataType | None] = {
    "stay_id": None,
    "variable": pl.String(),
    "value": pl.Float64(),
    **dict.fromkeys(("minute", "known_minute", "end_minute"), pl.Int64()),
}
_ALSO_READ = (*LABEL_INPUTS, "abx", "culture", "rass", "egcs", "vgcs", "mgcs", "tgcs")


def _as_type(column: pl.Series, kind: pl.DataType | None, where: str) -> pl.Series:
    given = column.dtype
    if given.is_float():
        column = column.fill_nan(None)  # pandas' word for a missing value
    if kind is None:
        whole = given.is_integer() or given == pl.Null or (given.is_float() and (column == column.floor()).all())
        kind = pl.Int64() if whole else pl.String()
    if kind == pl.Boolean:
        fits = given == pl.Boolean or (given.is_numeric() and column.cast(pl.Float64).is_in([0.0, 1.0]).all())
    elif kind == pl.Datetime:
        fits = given == pl.Datetime
    else:
        fits = not given.is_nested() if kind == pl.String else given.is_numeric() or given == pl.Boolean
    if not fits and column.count():
        wanted = {"Boolean": "true or false", "Datetime": "a datetime", "String": "text"}.get(type(kind).__name__)
        raise InputError(f"{where}: '{column.name}' is of type {given}. Make it {wanted or 'a number'}.")
    if given == pl.Datetime and column.dtype.time_zone:  # type: ignore[attr-defined]
        column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    return (column.floor() if given.is_float() and kind == pl.Int64 else column).cast(kind, strict=False)


def _checked(table: Any, types: Mapping[str, pl.DataType | None], required: list[str], where: str) -> pl.DataFrame:
    try:
        rows = table.collect() if isinstance(table, pl.LazyFrame) else pl.DataFrame(table)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{where}: {error}. Give a table of Polars, pandas or Arrow, with one type a column."
        ) from None
    for name in rows.columns:
        if name not in types:
            raise InputError(f"{where} have the unknown column '{name}'. {nearest(name, types)}")
    if missing := [name for name in required if name not in rows.columns]:
        raise InputError(f"{where} lack these columns: {', '.join(missing)}. Add them.")
    return pl.DataFrame([_as_type(column, types[column.name], where) for column in rows])


def _stays(table: Any, source: SourceSpec) -> pl.DataFrame:
    where = f"{source.kind}: the stays"
    if reserved := set(source.columns) & {*_STAYS, *record_views.STAY_COLUMNS}:
        name = min(reserved)
        raise InputError(f"{where} have a column '{name}' anyway. Remove it from 'columns' in the source's file.")
    of_source = {name: pl.String() if kind == "text" else pl.Float64() for name, kind in source.columns.items()}
    stays = _checked(table, {**_STAYS, **of_source}, ["stay_id", "los_hours", *of_source], where)
    if stays["stay_id"].null_count() or not stays["stay_id"].is_unique().all():
        raise InputError(f"{where}: a stay_id is missing or there twice. Give each stay one row.")
    if "sex" in stays.columns:
        odd = stays.filter(sex("sex").is_null(), pl.col("sex").str.to_lowercase() != "unknown")["sex"]
        if odd.len():
            raise InputError(f"{where}: '{odd[0][:24]}' is not a known code for sex. Use F, M, unknown or null.")
        stays = stays.with_columns(sex("sex"))
    return stays.with_columns(patient_id=pl.coalesce(pl.col("^patient_id$"), pl.format("stay {}", "stay_id")))


def _function(source: SourceSpec) -> Callable[..., Any]:
    function = resolve(source.kind)
    try:
        inspect.signature(function).bind(Path(), **source.params, **({"sets": None} if source.sets else {}))
    except TypeError as error:
        raise InputError(
            f"{source.kind}: {error}. It must take the dataset's path, and the source's 'params'."
        ) from None
    return function


def _parts(dataset: DatasetSpec, source: SourceSpec) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    chosen = {"sets": dataset.sets} if source.sets else {}
    given = _function(source)(dataset.folder, **source.params, **chosen)
    for part in given if isinstance(given, Iterator | list) else [given]:
        if not (isinstance(part, tuple) and len(part) == 2):
            raise InputError(
                f"{source.kind} gave a {type(part).__name__}. Return (stays, events), or yield such pairs."
            )
        stays = _stays(part[0], source)
        events = _checked(part[1], _EVENTS, ["stay_id", "minute", "variable", "value"], f"{source.kind}: the events")
        if events.height and events["stay_id"].dtype != stays["stay_id"].dtype:
            raise InputError(f"{source.kind}: stay_id is a number in one table and text in the other. Use one type.")
        absent = {name: pl.lit(None, kind) for name, kind in _EVENTS.items() if name not in events.columns}
        yield stays, events.with_columns(**absent).select(*_EVENTS).cast({"stay_id": stays["stay_id"].dtype})


def _wanted(events: pl.DataFrame, stays: pl.DataFrame, wanted: list[str], dropped: Dropped) -> pl.DataFrame:
    charted = [name for name in VARIABLES if not (VARIABLES[name].sql or VARIABLES[name].sum_of)]
    variable = pl.col("variable")
    known = variable.is_in([*charted, *_ALSO_READ]).fill_null(False)
    count_unmapped(dropped, events.filter(~known)["variable"])
    events = events.filter(known)
    for reason, good in {
        ELSEWHERE: variable.is_in(wanted),
        "unknown stay": pl.col("stay_id").is_in(stays["stay_id"].implode()).fill_null(False),
    }.items():
        for name, rows in events.filter(~good)["variable"].value_counts().iter_rows():
            dropped["events", name, reason] += rows
        events = events.filter(good)
    return events


def check(dataset: DatasetSpec) -> str:
    """The function is not called, since it may take hours."""
    source = load_source(dataset.source)
    _function(source)
    return f"{source.kind} can be called; what it gives is checked at extraction"


def extract(dataset: DatasetSpec, out: Path, budget: Budget, own: str | None = None) -> dict[str, Any]:
    source = load_source(dataset.source)
    dropped = Counter[tuple[str, str, str]]()
    every: list[pl.DataFrame] = []
    names: set[str] = set()
    of_source = [] if own else list(source_variables_of(dataset.source))
    for number, (stays, events) in enumerate(_parts(dataset, source)):
        events = _wanted(events, stays, [own] if own else [*BUNDLED, *_ALSO_READ, *of_source], dropped)
        if every and stays["stay_id"].dtype != every[0]["stay_id"].dtype:
            raise InputError(f"{source.kind}: stay_id is a number in one pair and text in another. Use one type.")
        is_of_source = pl.col("variable").is_in(of_source)
        write_part(out, "events", events.filter(~is_of_source), budget.shards, number)
        write_part(out, "source_variables", events.filter(is_of_source), budget.shards, number)
        names.update(events["variable"].unique())
        every.append(stays)
    stays = pl.concat([pl.DataFrame(), *every], how="diagonal_relaxed")
    if stays.is_empty() or not stays["stay_id"].is_unique().all():
        raise InputError(f"{source.kind} gave no stay, or one stay in two pairs. Give each once, with all its events.")
    if source.true_dates and "admission_time" not in stays.columns:
        raise InputError(f"{source.kind}: 'true_dates' needs the stays' column admission_time. Add it.")
    write_part(out, "stays", stays, budget.shards)
    with_onsets = [kind for kind in ("aki", "sepsis") if f"{kind}_onset_minute" in stays.columns]
    for kind, inputs in {"aki": {"crea", "urine"}, "sepsis": {"antibiotic", "abx"}}.items():
        if not (own or kind in (*with_onsets, *source.lacks) or inputs & names):
            log.warning("%s has no event of %s, so no onset of %s.", dataset.name, " or ".join(sorted(inputs)), kind)
    read_by = {name: read_as(name) for name in names if name in VARIABLES}
    return {
        "version": f"{dataset.source} ({stays.height:,} stays)",
        "ordered_by": "the time of the first admission" if source.true_dates else "a seeded hash",
        "temporal": "Temporal: the source's file says that the dates are true."
        if source.true_dates
        else "Not temporal: dates may be shifted. Set 'true_dates' in the source's file if they are not.",
        **source.model_dump(include={"true_dates", "cultures", "whole_stays", "columns"}),
        "source_onsets": with_onsets,
        "read_as": read_by,
        "mapped": sorted(read_by.get(name) or LABEL_INPUTS.get(name, name) for name in names),
        "dropped": [[*key, rows] for key, rows in sorted(dropped.items())],
    }


def _records(shard: Shard, events: pl.DataFrame, choices: Extraction, variables: Catalog) -> Records:
    stays = shard.read("stays").with_columns(los_minutes=(pl.col("los_hours") * 60).round(6).floor().fill_nan(None))
    records = records_of(stays, events.rename({"end_minute": "end"}), shard.about, choices, variables)
    of_source = stays.select("stay_id", *shard.about["columns"])
    records.stays = records.stays.join(of_source, on="stay_id", maintain_order="left")
    return records


def read(shard: Shard, choices: Extraction, variables: Catalog) -> Records:
    return _records(shard, shard.read("events"), choices, variables)


def read_further(shard: Shard, choices: Extraction, name: str) -> Records:
    """One of the variables that the source's file names. Its events bear the name that it is read as."""
    return _records(shard, shard.read("source_variables").filter(variable=name), choices, catalog(name))
