"""A hospital's own export: a table of stays and a long table of events, as a mapping file describes them."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from icubench.config.datasets import DatasetSpec
from icubench.config.mapping import Mapping, load_mapping
from icubench.errors import InputError
from icubench.sources.engine import Budget
from icubench.sources.mapped import Dropped, converted, count_unmapped, items_of, read
from icubench.sources.parsing import Numbers, Times, refuse
from icubench.sources.records import minutes, sex
from icubench.sources.shards import write_part
from icubench.sources.sheets import batches, holds_typed_numbers
from icubench.sources.units import WITHOUT_VALUE

__all__ = ["check", "extract", "read"]

_YES, _NO = "1 1.0 true t yes y dead died expired", "0 0.0 false f no n alive survived"
_SEXES = ["f", "female", "m", "male", "u", "unknown", "o", "other", "x", "d", "diverse"]


def _batches(dataset: DatasetSpec, mapping: Mapping, section: str) -> tuple[Path, Iterator[pl.DataFrame]]:
    settings = getattr(mapping, section).model_dump(exclude_none=True)
    file, sheet = dataset.folder / settings.pop("file"), settings.pop("sheet", None)
    columns = {"name" if ours == "variable" else ours: theirs for ours, theirs in settings.items()}
    # A spreadsheet turns the id 12 into 12.0.
    ids = pl.col("^(stay|patient)_id$").str.replace(r"^(\d+)[.,]0+$", "${1}")
    return file, (part.with_columns(ids) for part in batches(file, columns, sheet, mapping.encoding))


def _readers(file: Path, mapping: Mapping) -> tuple[Times, Numbers]:
    return Times(file, mapping.dates, mapping.timezone), Numbers(file, mapping.decimal, holds_typed_numbers(file))


def _demand(file: Path, rows: pl.DataFrame, good: pl.Expr, column: str, complaint: str) -> None:
    if (bad := rows.filter(~good.fill_null(False))).height:
        refuse(file, bad.with_columns(pl.col(column).fill_null("")), column, complaint)


def _stays(dataset: DatasetSpec, mapping: Mapping) -> tuple[pl.DataFrame, Times]:
    file, parts = _batches(dataset, mapping, "stays")
    rows = pl.concat([pl.DataFrame(), *parts], how="diagonal")
    if rows.is_empty():
        raise InputError(f"{file} holds no stays. Export it again.")
    _demand(file, rows, pl.col("stay_id").is_not_null(), "stay_id", "is no stay id. Give every row one.")
    _demand(
        file, rows, pl.col("admission").is_not_null(), "stay_id", "has no admission time. Add it or remove the row."
    )
    _demand(file, rows, pl.col("stay_id").is_first_distinct(), "stay_id", "is there twice. Give each stay one row.")
    times, numbers = _readers(file, mapping)
    readers: dict[str, Times | Numbers] = dict.fromkeys(("admission", "discharge", "aki_onset", "sepsis_onset"), times)
    readers |= dict.fromkeys(("age", "height", "weight"), numbers)
    readers = {column: reader for column, reader in readers.items() if column in rows.columns}
    for column, reader in readers.items():
        reader.learn(rows, column)
    for column, reader in readers.items():
        parsed = reader.parse(rows, column)
        complaint = "is not a number. Correct or empty it."
        if reader is times:
            complaint = "is skipped or repeated by a clock change. Add its offset, such as +01:00."
        _demand(file, rows, pl.col(column).is_null() | pl.lit(parsed).is_not_null(), column, complaint)
        rows = rows.with_columns(parsed)
    for column in {"died_icu", "died_hospital"} & set(rows.columns):
        word = pl.col(column).str.to_lowercase()
        _demand(
            file,
            rows,
            word.is_null() | word.is_in(f"{_YES} {_NO}".split()),
            column,
            "is neither yes nor no. Use 1 and 0.",
        )
        rows = rows.with_columns(word.is_in(_YES.split()))
    if "sex" in rows.columns:
        known = pl.col("sex").str.to_lowercase().is_in(_SEXES).fill_null(True)
        _demand(file, rows, known, "sex", "is not a known code for sex. Use F, M or unknown.")
        rows = rows.with_columns(sex("sex"))
    onsets = {f"{name}_minute": minutes(name, "admission") for name in readers if name.endswith("_onset")}
    patient = pl.coalesce(pl.col("^patient_id$"), "stay " + pl.col("stay_id"))
    rows = rows.with_columns(**onsets, patient_id=patient).rename({"admission": "intime", "discharge": "outtime"})
    return rows, times


def _mapped_events(parts: Iterator[pl.DataFrame], mapping: Mapping, dropped: Dropped) -> Iterator[pl.DataFrame]:
    name = pl.col("name").str.to_lowercase()
    for part in parts:
        mapped = name.is_in(list(items_of(mapping))).fill_null(False)
        count_unmapped(dropped, part.filter(~mapped)["name"])
        yield part.filter(mapped).with_columns(name, unit=pl.coalesce(pl.col("^unit$"), pl.lit(None, pl.String)))


def check(dataset: DatasetSpec) -> str:
    """Reads the stays and the first events."""
    mapping = load_mapping(dataset.mapping_file, "table")
    stays, _ = _stays(dataset, mapping)
    file, parts = _batches(dataset, mapping, "events")
    for part in _mapped_events(parts, mapping, Counter()):
        converted(part.drop_nulls("value").with_columns(value=0.0), mapping, file)
        break
    return f"hospital export ({stays.height:,} stays)"


def _stage_events(
    dataset: DatasetSpec, mapping: Mapping, ids: pl.DataFrame, stay_times: Times, out: Path, shards: int
) -> Dropped:
    """Two passes, since the last value may be the one that settles how the first is read."""
    file, parts = _batches(dataset, mapping, "events")
    times, numbers = _readers(file, mapping)
    dropped: Dropped = Counter()
    valueless = pl.col("name").is_in([key for key, (name, _) in items_of(mapping).items() if name in WITHOUT_VALUE])
    with tempfile.TemporaryDirectory(prefix="icubench-") as scratch:
        for number, part in enumerate(_mapped_events(parts, mapping, dropped)):
            times.learn(part, "time")
            numbers.learn(part.filter(~valueless), "value")
            part.write_parquet(Path(scratch, f"{number:06}.parquet"))
        if len(times.zoned | stay_times.zoned) > 1 and not mapping.timezone:
            raise InputError(
                f"{file} and {stay_times.file}: some times have a UTC offset and some have none. "
                "Set 'timezone' in the mapping, such as Europe/Zurich."
            )
        kept = 0
        for number, path in enumerate(sorted(Path(scratch).iterdir())):
            part = pl.read_parquet(path).with_columns(value=pl.when(~valueless).then("value"))
            part = part.with_columns(times.parse(part, "time"), numbers.parse(part, "value"), text="value")
            is_number = valueless | pl.col("value").is_not_null()
            known = pl.col("stay_id").is_in(ids["text"].implode()).fill_null(False)
            for reason, rows in (
                ("unknown stay", ~known),
                ("not a number", known & ~is_number),
                (
                    "kept: a limit such as <0.01, read as its number",
                    known & is_number & pl.col("text").str.contains("^[<>≤≥]"),
                ),
            ):
                for name, count in part.filter(rows)["name"].value_counts().iter_rows():
                    dropped["events", items_of(mapping)[name][0], reason] += count
            part = converted(part.filter(known, is_number), mapping, file)
            part = part.select("variable", "time", "value", text="stay_id").join(ids, on="text").drop("text")
            write_part(out, "events", part, shards, number)
            kept += part.height
    if not kept:
        raise InputError(
            f"{file}: no row has a mapped variable, a number and the id of a stay in {stay_times.file.name}. "
            "Check 'variables' in the mapping, and that both files write ids alike."
        )
    return dropped


def extract(dataset: DatasetSpec, out: Path, budget: Budget) -> dict[str, Any]:
    mapping = load_mapping(dataset.mapping_file, "table")
    stays, times = _stays(dataset, mapping)
    numeric = stays["stay_id"].str.contains(r"^(0|[1-9][0-9]{0,17})$").all()
    stays = stays.with_columns(pl.col("stay_id").cast(pl.Int64 if numeric else pl.String), text="stay_id")
    write_part(out, "stays", stays.drop("text", "line"), budget.shards)
    dropped = _stage_events(dataset, mapping, stays.select("stay_id", "text"), times, out, budget.shards)
    return {
        "version": f"hospital export ({stays.height:,} stays)",
        "ordered_by": "the time of the first admission",
        "temporal": "Temporal: patients are ordered by the true time of their first admission.",
        "true_dates": True,
        "supplied": [kind for kind in ("aki", "sepsis") if f"{kind}_onset" in stays.columns],
        "dropped": [[*key, rows] for key, rows in sorted(dropped.items())],
    }
