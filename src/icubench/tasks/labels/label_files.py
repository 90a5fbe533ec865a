"""Reading labels that were made elsewhere: a table of stay_id, hour and label, or MEDS labels."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from icubench.core.errors import InputError
from icubench.core.schemas import KEY
from icubench.sources.readers.damage import reading_parquet
from icubench.sources.readers.keyed import number, read_texts, whole, with_stay_ids
from icubench.sources.readers.parsing import refuse
from icubench.tasks.export import subjects_of

COLUMNS = ("stay_id", "hour", "label")
_MEDS = ("subject_id", "prediction_time")
_CLASSES = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "ja", "oui", "wahr", "vrai"), 1),
    **dict.fromkeys(("0", "false", "f", "no", "n", "nein", "non", "falsch", "faux"), 0),
}


def _numbers() -> pl.Expr:
    """Where every comma is followed by three digits, it may mark thousands or decimals, and so marks neither."""
    text = pl.col("label")
    has_comma = text.str.contains(",")
    is_unclear = has_comma & text.str.contains(r"^-?[1-9]\d{0,2},\d{3}$").filter(has_comma).all()
    return pl.when(number("label").is_finite() & ~is_unclear & ~text.str.contains("%")).then(number("label"))


def parsed(path: Path, rows: pl.DataFrame, stays: pl.DataFrame, is_number: bool = False) -> pl.DataFrame:
    """From text and each row's `line`. An id that is of no stay becomes null."""
    if "onset_hour" not in rows.columns:
        rows = rows.with_columns(onset_hour=pl.lit(None, pl.String))
    for name in KEY:
        lines = rows.filter(pl.col(name).is_null())["line"]
        if lines.len():
            raise InputError(f"{path}, line {lines[0]} has no {name}. Fill it in, or remove the row.")
    label = pl.coalesce(whole("label").cast(pl.String), pl.col("label").str.to_lowercase())
    readings = {
        "hour": whole("hour"),
        "onset_hour": whole("onset_hour"),
        "label": _numbers() if is_number else label.replace_strict(_CLASSES, default=None, return_dtype=pl.Int8),
    }
    for name, reading in readings.items():
        if (bad := rows.filter(pl.col(name).is_not_null(), reading.is_null())).height:
            of_label = "a number, such as 1234.5" if is_number else "1 or 0, or true or false, or add 'type: number'"
            wanted = of_label if name == "label" else "whole hours since ICU admission"
            refuse(path, bad, name, f"is no {name}. Write {wanted}.")
    rows = with_stay_ids(path, rows, stays["stay_id"])
    ids = pl.col("stay_id")
    return rows.select("line", pl.when(ids.is_in(stays["stay_id"].implode())).then(ids), **readings)


def _of_meds(
    path: Path, files: list[Path], stays: pl.DataFrame, warn: Callable[[int, str], None], is_number: bool
) -> pl.DataFrame:
    """A label goes to the last hour that had ended by its prediction time, so that no model sees past that time."""
    time = pl.col("prediction_time")
    value = "float_value" if is_number else "boolean_value"
    columns = (*_MEDS, value)
    with reading_parquet(path):
        parts = [pl.read_parquet(file, glob=False, hive_partitioning=False) for file in files]
    for file, part in zip(files, parts, strict=True):
        if not set(columns) <= set(part.columns) or part.schema["prediction_time"] != pl.Datetime:
            raise InputError(
                f"{file} is no MEDS label file. It needs {', '.join(columns)}, with the time as a timestamp."
            )
    rows = pl.concat([part.select(columns) for part in parts], how="vertical_relaxed").select(
        pl.col("subject_id").cast(pl.Int64, strict=False),
        time.dt.replace_time_zone(None).dt.cast_time_unit("us"),
        label=pl.col(value).cast(pl.Float64).fill_nan(None) if is_number else pl.col(value).cast(pl.Int8),
        line=pl.int_range(pl.len()) + 1,
    )
    admissions = subjects_of(stays).with_columns(stays["los_minutes"]).sort("admission_time")
    rows = rows.sort(time).join_asof(
        admissions, left_on=time, right_on="admission_time", by="subject_id", check_sortedness=False
    )
    # MEDS lets a model see the prediction time itself, so the last microsecond of an hour completes it.
    minute = ((time - pl.col("admission_time")).dt.total_microseconds() + 1) // 60_000_000
    inside = (minute <= pl.col("los_minutes") + 60).fill_null(False)
    rows = rows.select(
        "line",
        pl.when(inside).then("stay_id"),
        "label",
        hour=(minute // 60 - 1).cast(pl.Int32),
        onset_hour=pl.lit(None, pl.Int32),
    )
    first = rows.filter(pl.struct(KEY).is_first_distinct() | pl.col("stay_id").is_null())
    warn(rows.height - first.height, "labels are left out because an earlier one falls in the same hour")
    return first


def read_labels(
    path: Path, stays: pl.DataFrame, warn: Callable[[int, str], None], is_number: bool = False
) -> pl.DataFrame:
    """line, stay_id, hour, label and onset_hour. A folder holds MEDS labels in shards."""
    if path.is_dir():
        if not (shards := sorted(path.rglob("*.parquet"))):
            raise InputError(f"{path} holds no Parquet files. Name a label file, or a folder of MEDS labels.")
        return _of_meds(path, shards, stays, warn, is_number)
    if path.suffix.lower() == ".parquet":
        with reading_parquet(path):
            columns = pl.scan_parquet(path, glob=False, hive_partitioning=False).collect_schema()
        if "prediction_time" in columns and "hour" not in columns:
            return _of_meds(path, [path], stays, warn, is_number)
    return parsed(path, read_texts(path, *COLUMNS, optional=["onset_hour"]), stays, is_number)
