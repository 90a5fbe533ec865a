"""An export as it stood at one moment, made into the arrays that a model reads, by the workflow's own steps."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import polars as pl

from icubench.config.datasets import DatasetSpec
from icubench.config.mapping import mapping_of
from icubench.config.protocols import MOST_HOURS, Extraction
from icubench.config.variables import VARIABLES
from icubench.core import paths
from icubench.core.errors import InputError
from icubench.core.files import read_json, write_json
from icubench.core.variables import PULSE, STATIC
from icubench.hourly import user_variables
from icubench.hourly.resampling import build
from icubench.inputs.arrays import write_arrays
from icubench.plan.variables import VariablePlan
from icubench.sources.records import minutes
from icubench.sources.shards import Budget, shards_of, write_part
from icubench.sources.staging import extract
from icubench.specs.data import OwnVariableSpec, Places, ResampleSpec

_OUTCOMES = ("died_icu", "died_hospital", "death_minute", "aki_onset_minute", "sepsis_onset_minute")
_IS_OPEN = pl.col("is_open")


@dataclass(frozen=True)
class OpenStays:
    stays: pl.DataFrame  # stay_id, and `hour`, the last that has ended
    folder: Path  # laid out as a dataset's results
    mapped: set[str]


def on_the_exports_clock(moment: datetime, dataset: DatasetSpec) -> datetime:
    """Times are staged in UTC where their zone is known, and otherwise as they are written."""
    zone = mapping_of(dataset).timezone
    if moment.tzinfo is None and zone:
        local = moment.replace(tzinfo=ZoneInfo(zone))
        if local.utcoffset() != local.replace(fold=1).utcoffset():
            raise InputError(f"{moment} is skipped or repeated by a clock change. Add its offset, such as +01:00.")
        moment = local
    if moment.tzinfo is None:
        return moment
    if not zone and dataset.source != "clif":
        raise InputError(f"{moment} has an offset, and the mapping names no zone. Add 'timezone', or leave it out.")
    return moment.astimezone(UTC).replace(tzinfo=None)


def _as_it_stood(whole: Path, cut: Path, moment: datetime, with_earlier: bool) -> pl.DataFrame:
    """Stage the open stays again, ending at the moment and without any later row."""
    (shard,) = shards_of(whole)
    stays = shard.read("stays").filter(pl.col("intime") <= moment).with_columns(now=minutes(pl.lit(moment)))
    has_ended = pl.col("outtime") <= moment
    if "death_minute" in stays.columns:
        has_ended |= pl.col("death_minute") <= pl.col("now")
    stays = stays.with_columns(is_open=~has_ended.fill_null(False))
    stays = stays.filter(_IS_OPEN.any().over("patient_id") if with_earlier else _IS_OPEN).with_columns(
        *(pl.when(~_IS_OPEN).then(name).alias(name) for name in _OUTCOMES if name in stays.columns),
        outtime=pl.when(_IS_OPEN).then(pl.lit(moment)).otherwise("outtime").cast(stays.schema["outtime"]),
    )
    if stays.height:
        write_part(cut, "stays", stays.drop("now", "is_open"), 1)
        write_json(cut / "about.json", shard.about)
    if stays.height and shard.has("events"):
        events = shard.read("events").join(stays.select("stay_id", "now"), on="stay_id", maintain_order="left")
        write_part(cut, "events", events.filter(pl.col("minute") < pl.col("now")).drop("now"), 1)
    return stays.filter(_IS_OPEN).select("stay_id", hour=(pl.col("now") // 60 - 1).cast(pl.Int32)).sort("stay_id")


def _write_columns(dataset: DatasetSpec, choices: Extraction, variables: tuple[str, ...], threads: int) -> None:
    plan = VariablePlan([dataset])
    folder = paths.at(paths.DATASET, dataset=dataset.name)
    done = set()
    for name in (name for name in variables if name not in PULSE):
        _, hourly = plan.variable_outputs(dataset.name, name)
        for job in hourly.job.upstream():
            if isinstance(job.spec, OwnVariableSpec) and job not in done:
                spec = job.spec.model_copy(update={"choices": choices})
                user_variables.build(spec, Places(**job.places()), Path(job["events"].path), threads)
                done.add(job)
        write_arrays(Path(hourly.path), folder / "stays.parquet", folder / "columns" / name, (name,))


def prepare(
    dataset: DatasetSpec, moment: datetime, choices: Extraction, variables: tuple[str, ...], threads: int
) -> OpenStays:
    """It writes results/ in the working directory. The hourly table reaches as far as the longest open stay."""
    folder = paths.at(paths.DATASET, dataset=dataset.name)
    whole = folder / "whole"
    staged = paths.at(paths.STAGED, dataset=dataset.name)
    extract(dataset, whole, Budget(1, threads))
    has_queries = any(VARIABLES[name].sql for name in variables if name not in STATIC)
    stays = _as_it_stood(whole, staged, on_the_exports_clock(moment, dataset), has_queries)
    if stays.height:
        hours = int(stays["hour"].clip(0, MOST_HOURS - 1).to_numpy().max()) + 1
        choices = choices.model_copy(update={"max_hours": hours})
        build(staged, folder, ResampleSpec(name=dataset.name, source=dataset.source, choices=choices), threads)
        write_arrays(folder / "hourly.parquet", folder / "stays.parquet", folder / "arrays")
        _write_columns(dataset, choices, variables, threads)
    return OpenStays(stays, folder, set(read_json(whole / "about.json")["mapped"]))
