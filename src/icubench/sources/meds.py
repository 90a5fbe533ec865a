"""A dataset in the Medical Event Data Standard. A stay runs from an admission code to the next discharge code."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl

from icubench.config.datasets import DatasetSpec
from icubench.config.mapping import Mapping, MedsCodes, load_mapping
from icubench.errors import InputError
from icubench.sources.damage import reading_parquet
from icubench.sources.files import meds_files
from icubench.sources.mapped import Dropped, converted, count_unmapped, items_of, read
from icubench.sources.records import minutes
from icubench.sources.shards import Budget, write_part
from icubench.sources.units import conversion

__all__ = ["check", "extract", "read"]

_CODE, _TIME = pl.col("code"), pl.col("time")
_BEFORE, _AFTER = pl.duration(days=7), pl.duration(days=4)  # as for MIMIC's hospital tables


def _is(code: str) -> pl.Expr:
    return (code == _CODE) | _CODE.str.starts_with(f"{code}//")


def _scan(path: Path) -> pl.LazyFrame:
    rows = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    if missing := {"subject_id", "time", "code", "numeric_value"} - set(rows.collect_schema()):
        raise InputError(f"{path} lacks these MEDS columns: {', '.join(sorted(missing))}. Export it again.")
    unit = pl.coalesce(pl.col("^unit$").cast(pl.String), pl.lit(None, pl.String))
    # MEDS stores 32-bit numbers, in which 1.2 would exceed SOFA's threshold of 1.2.
    value = pl.col("numeric_value").cast(pl.Float64).round_sig_figs(7)
    return rows.select("subject_id", _TIME.cast(pl.Datetime("us")), _CODE.cast(pl.String), unit=unit, value=value)


def _stays(rows: pl.LazyFrame, codes: MedsCodes) -> pl.DataFrame:
    kinds = {
        "intime": codes.admission,
        "outtime": codes.discharge,
        "born": "MEDS_BIRTH",
        "died": "MEDS_DEATH",
        "Female": codes.female,
        "Male": codes.male,
    }
    found = rows.filter(pl.any_horizontal(map(_is, kinds.values()))).collect()
    admissions, discharges = (
        found.filter(_is(kinds[name])).select("subject_id", _TIME.alias(name)).drop_nulls().unique().sort(name)
        for name in ("intime", "outtime")
    )
    people = found.group_by("subject_id").agg(
        *(_TIME.filter(_is(kinds[name])).min().alias(name) for name in ("born", "died")),
        sex=pl.when(_is(codes.female).any()).then(pl.lit("Female")).when(_is(codes.male).any()).then(pl.lit("Male")),
    )
    stays = admissions.join_asof(
        discharges,
        left_on="intime",
        right_on="outtime",
        by="subject_id",
        strategy="forward",
        allow_exact_matches=False,
        check_sortedness=False,
    )
    # A discharge at the moment of admission ends the stay before. If there is none, it ends this one, which is empty.
    unclaimed = discharges.join(stays, on=["subject_id", "outtime"], how="anti").rename({"outtime": "intime"})
    stays = stays.join(unclaimed, on=["subject_id", "intime"], how="anti", maintain_order="left")
    # Admitted again before any discharge: a move between units, within one stay.
    stays = stays.unique(["subject_id", "outtime"], keep="first", maintain_order=True)
    return stays.join(people, on="subject_id", maintain_order="left").select(
        "subject_id",
        "intime",
        "outtime",
        "sex",
        stay_id=pl.format("{}-{}", "subject_id", pl.int_range(pl.len()).over("subject_id") + 1),
        patient_id="subject_id",
        age=(pl.col("intime") - pl.col("born")).dt.total_days() // 365.25,
        died_icu=(pl.col("died") <= pl.col("outtime")).fill_null(False),
        death_minute=minutes("died"),
    )


def _events(path: Path, stays: pl.DataFrame, mapping: Mapping, dropped: Dropped) -> pl.DataFrame:
    rows, items, names, units = _scan(path), items_of(mapping), {}, {}
    codes = rows.select(_CODE).collect()["code"]
    for code in codes.unique().drop_nulls():
        parts = code.lower().split("//")
        prefixes = ("//".join(parts[:length]) for length in range(len(parts), 0, -1))
        if name := next((prefix for prefix in prefixes if prefix in items), None):
            names[code] = name
            # One item may be coded once for each of its units, as LAB//50912//mg/dL and LAB//50912//umol/L.
            if name != code.lower() and conversion(items[name][0], parts[-1]):
                units[code] = parts[-1]
    count_unmapped(dropped, codes.filter(~codes.is_in(list(names))))
    unit = pl.coalesce("unit", _CODE.replace_strict(units, default=None, return_dtype=pl.String))
    mapped = rows.filter(_CODE.is_in(list(names))).with_columns(unit, name=_CODE.replace(names)).collect()
    time = _TIME.fill_null(pl.col("intime"))  # a static row holds from admission on
    return (
        converted(mapped, mapping, path, dropped)
        .lazy()
        .join(stays.lazy(), on="subject_id")
        .filter(time >= pl.col("intime") - _BEFORE, (time <= pl.col("outtime") + _AFTER).fill_null(True))
        .select("stay_id", "variable", time, "value")
        .collect()
    )


def check(dataset: DatasetSpec) -> str:
    for path in meds_files(dataset):
        with reading_parquet(path):
            _scan(path)
    try:
        about = json.loads((dataset.folder / "metadata" / "dataset.json").read_text(encoding="utf-8"))
        return f"MEDS {about['dataset_name']} {about.get('dataset_version', '')}".strip()
    except (OSError, ValueError, KeyError, TypeError):
        return "MEDS dataset"


def extract(dataset: DatasetSpec, out: Path, budget: Budget) -> dict[str, Any]:
    mapping, version = load_mapping(dataset.mapping_file, "meds"), check(dataset)
    dropped: Dropped = Counter()
    seen: set[int] = set()
    count = 0
    for part, path in enumerate(meds_files(dataset)):
        with reading_parquet(path):
            stays = _stays(_scan(path), mapping.meds)
            write_part(out, "events", _events(path, stays, mapping, dropped), budget.shards, part)
        if twice := seen & set(stays["subject_id"]):
            raise InputError(f"{path}: subject {min(twice)} is in another file too. MEDS keeps a subject in one file.")
        write_part(out, "stays", stays, budget.shards, part)
        seen.update(stays["subject_id"])
        count += stays.height
    if not count:
        raise InputError(
            f"{dataset.folder} has no row with the code {mapping.meds.admission}. "
            f"Set 'meds.admission' and 'meds.discharge' in {dataset.mapping_file}."
        )
    dated = mapping.meds.true_dates
    return {
        "version": f"{version} ({count:,} stays)",
        "ordered_by": "the time of the first admission" if dated else "a seeded hash",
        "temporal": "Temporal: the mapping says that the dates are true."
        if dated
        else "Not temporal: dates may be shifted. Set 'meds.true_dates' in the mapping if they are not.",
        "true_dates": dated,
        "dropped": [[*key, rows] for key, rows in sorted(dropped.items())],
    }
