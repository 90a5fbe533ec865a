"""A dataset's stays and events as MEDS data, which the source `meds` reads back to the same hourly table."""

import math
import shutil
from importlib import metadata
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from icubench.config.variables import IN_EVERY_DATASET
from icubench.core.files import read_json, write_json, write_text
from icubench.core.variables import LABS, SPANS, SUPERSEDED, charts

FORMAT = {"icubench.meds_export": "1"}
_TIMES = ("draw_time", "end_time", "replaced_time")
_SCHEMA = pa.schema(
    [
        pa.field("subject_id", pa.int64(), nullable=False),
        ("time", pa.timestamp("us")),
        pa.field("code", pa.string(), nullable=False),
        ("numeric_value", pa.float32()),
        ("text_value", pa.large_string()),
        ("unit", pa.string()),
        ("stay_id", pa.string()),
        *((name, pa.timestamp("us")) for name in _TIMES),
    ],
    FORMAT,
)
_ROWS_PER_FILE = 4_000_000


def _at(minute: str | pl.Expr) -> pl.Expr:
    return pl.col("admission_time") + pl.duration(minutes=minute)


def _of_stays(stays: pl.DataFrame) -> pl.DataFrame:
    def rows(code: pl.Expr | str, time: pl.Expr, where: pl.Expr | bool = True) -> pl.DataFrame:
        code = pl.lit(code) if isinstance(code, str) else code
        return stays.filter(where).select("subject_id", "stay_id", code=code, time=time).drop_nulls(["code", "time"])

    admitted = pl.col("admission_time")
    described = ("hospital", "unit", "admission_type", "race")
    parts = [
        rows("ICU_ADMISSION", admitted),
        rows("ICU_DISCHARGE", _at("los_minutes"), pl.col("ongoing").ne_missing(True)),
        *(rows(pl.format(f"{name.upper()}//{{}}", name), admitted) for name in described),
        *(rows(f"NOT_CHARTED//{name}", admitted, ~pl.col(charts(name))) for name in SPANS),
    ]
    # The sources give an age and no birthday, so the first admission is taken for one.
    born = admitted.dt.truncate("1d").dt.offset_by(pl.format("-{}y", pl.col("age").cast(pl.Int64)))
    died = _at(pl.coalesce("death_minute", pl.when("died_icu").then("los_minutes")))
    people = (
        stays.sort("admission_time")
        .group_by("subject_id")
        .agg(pl.col("sex").drop_nulls().first(), MEDS_BIRTH=born.drop_nulls().first(), MEDS_DEATH=died.min())
    )
    life = people.unpivot(["MEDS_BIRTH", "MEDS_DEATH"], index="subject_id", variable_name="code", value_name="time")
    sexes = people.select("subject_id", code="GENDER//" + pl.col("sex").str.head(1))
    return pl.concat([*parts, life.drop_nulls(), sexes.drop_nulls()], how="diagonal")


def _codes() -> dict[str, tuple[str, str | None]]:
    """Each exported variable's label and unit. A sum is worked out again by whoever reads its parts."""
    charted = {name: (each.label, each.unit or None) for name, each in IN_EVERY_DATASET.items() if not each.sum_of}
    return charted | {"urine": ("Urine volume", "mL"), "antibiotic": ("Systemic antibiotic", None)}


def _of_events(events: pl.LazyFrame, stays: pl.DataFrame) -> pl.LazyFrame:
    """A row's `time` is when it became known, so that cutting at a prediction time hides what had not come."""
    variable = pl.col("variable")
    units = {name: unit for name, (_, unit) in _codes().items()}
    code = variable.str.strip_suffix(SUPERSEDED).replace({"abx": "antibiotic", "urine_unknown": "urine"})
    events = events.with_columns(code=code).filter(pl.col("code").is_in(list(units)))
    is_lab = pl.col("code").is_in(LABS) | (pl.col("known_minute") != pl.col("minute"))
    return events.join(stays.lazy().select("stay_id", "subject_id", "admission_time"), on="stay_id").select(
        "subject_id",
        "stay_id",
        "code",
        time=_at("known_minute"),
        numeric_value=pl.when(variable != "urine_unknown").then("value"),
        text_value=pl.when(variable == "urine_unknown").then(pl.lit("unknown")),
        unit=pl.col("code").replace_strict(units, return_dtype=pl.String),
        draw_time=pl.when(is_lab).then(_at("minute")),
        end_time=_at("end_minute"),
        replaced_time=_at("replaced_minute"),
    )


def write_data(data: Path, stays: pl.DataFrame, out: Path) -> None:
    """`data` is the dataset's folder of results. Its `stays` have a `subject_id` and an `admission_time`."""
    events = pl.scan_parquet(sorted((data / "events").glob("*.parquet")), glob=False)
    scratch = out / "by_subject"
    files = max(1, math.ceil(events.select(pl.len()).collect().item() / _ROWS_PER_FILE))
    rows = pl.concat([_of_events(events, stays), _of_stays(stays).lazy()], how="diagonal")
    # MEDS keeps a subject in one file, while the events' files may divide a patient's stays.
    rows.sink_parquet(
        pl.PartitionBy(scratch, key={"file": pl.col("subject_id").hash() % files}, include_key=False), mkdir=True
    )
    (out / "data").mkdir()
    codes: set[str] = set()
    for number, folder in enumerate(sorted(scratch.iterdir())):
        part = pl.read_parquet(sorted(folder.iterdir()), glob=False, hive_partitioning=False)
        part = part.with_columns(pl.col("stay_id").cast(pl.String)).select(_SCHEMA.names).sort(pl.all())
        pq.write_table(part.to_arrow().cast(_SCHEMA), out / "data" / f"{number}.parquet")
        codes.update(part["code"].unique())
    shutil.rmtree(scratch)
    labels = _codes()
    described = {"code": sorted(codes), "description": [labels.get(code, [code])[0] for code in sorted(codes)]}
    pq.write_table(pa.table(described), out / "metadata" / "codes.parquet")
    about = read_json(data / "dataset.json")
    write_json(
        out / "metadata" / "dataset.json",
        {
            "dataset_name": about["name"],
            "dataset_version": str(about["version"]).partition(" (")[0],
            "etl_name": "icubench",
            "etl_version": metadata.version("icubench"),
            "meds_version": metadata.version("meds"),
            "raw_source_id_columns": ["stay_id"],
            "code_modifier_columns": ["unit"],
            "other_extension_columns": list(_TIMES),
        },
    )
    write_text(out / "mapping.yaml", "extends: meds_export\n")
