"""A task's labels and split, with its dataset's events, in the schemas of the Medical Event Data Standard."""

from datetime import datetime
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from icubench.core.errors import InputError
from icubench.core.files import atomic
from icubench.core.schemas import CENSORED, COMPETING, EVENT, KEY
from icubench.tasks.export_events import write_data

_SPLITS = {"train": "train", "val": "tuning", "test": "held_out"}


def subjects_of(stays: pl.DataFrame) -> pl.DataFrame:
    """Each stay's MEDS subject and time zero. Ids that are no integers are numbered, and missing clocks invented."""
    patient = pl.col("patient_id")
    numeric = stays["patient_id"].str.contains(r"^(0|[1-9][0-9]{0,17})$").all()
    invented = pl.lit(datetime(2000, 1, 1)) + pl.duration(days=30 * (pl.col("stay_id").rank().over(patient) - 1))
    return stays.select(
        "stay_id",
        "patient_id",
        subject_id=(patient if numeric else patient.rank("dense")).cast(pl.Int64),
        admission_time=pl.col("admission_time").fill_null(invented),
    )


def export_job(stays: Path, samples: Path, folder: Path) -> None:
    export(stays, samples, folder)


def export(stays_file: Path, samples_file: Path, out: Path) -> None:
    stays = pl.read_parquet(stays_file, glob=False)
    subjects = subjects_of(stays)
    samples = pl.read_parquet(samples_file, glob=False).drop("patient_id").join(subjects, on="stay_id")
    # A sample sees all of its hour, and MEDS lets a model see events up to and including the prediction time.
    time = pl.col("admission_time") + pl.duration(hours=pl.col("hour") + 1, microseconds=-1)
    split = pl.col("split")
    if "in_pool_test" in samples.columns:
        ends = pl.read_parquet(samples_file.with_name("pool.parquet"), columns=[*KEY, "time"], glob=False)
        samples = samples.filter(split != "rest").join(ends, on=KEY)
        time = pl.col("time")
    named = pl.format("fold_{}", "fold") if "fold" in samples.columns else split.replace_strict(_SPLITS)
    splits = samples.select("subject_id", split=named).unique().sort("subject_id")
    if splits["subject_id"].is_duplicated().any():
        raise InputError(
            f"{samples_file}: some patients are in two splits, and MEDS gives each subject one. "
            "Export a dataset whose protocol has 'split: patients_by_time'."
        )
    values = {"boolean_value": pl.col("label") == 1}
    if "time_hours" in samples.columns:
        words = {CENSORED: "censored", EVENT: "event", COMPETING: "competing"}
        values = {
            "float_value": pl.col("time_hours").cast(pl.Float32),
            "categorical_value": pl.col("event").replace_strict(words),
        }
    elif samples.schema["label"].is_float():
        values = {"float_value": pl.col("label").cast(pl.Float32)}
    labels = samples.select("subject_id", prediction_time=time, **values)
    with atomic(out) as partial:
        (partial / "metadata").mkdir(parents=True)
        labels.sort("subject_id", "prediction_time").write_parquet(partial / "labels.parquet")
        subjects.write_parquet(partial / "metadata" / "stays.parquet")
        # MEDS asks for Arrow's plain string type, which Polars does not write.
        table = splits.to_arrow().cast(pa.schema({"subject_id": pa.int64(), "split": pa.string()}))
        pq.write_table(table, partial / "metadata" / "subject_splits.parquet")
        write_data(stays_file.parent, stays.with_columns(*subjects), partial)
