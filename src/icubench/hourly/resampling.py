"""The second job of a dataset: shard by shard, its stays, events, hourly table and quality tables."""

import importlib
import logging
import shutil
from collections import Counter
from pathlib import Path

import polars as pl

from icubench.clinical import urine
from icubench.clinical.events import gathered, with_hours
from icubench.clinical.urine import KIDNEY_INPUTS
from icubench.config.sources import adapter_of
from icubench.config.variables import IN_EVERY_DATASET, source_variables_of
from icubench.core.descriptions import DatasetAbout
from icubench.core.events import write_events
from icubench.core.files import atomic, write_json
from icubench.core.parallel import each
from icubench.core.tables import write_csv, write_parquet
from icubench.hourly.bins import resample
from icubench.hourly.derived import derived
from icubench.hourly.merging import merge, write_sorted_part
from icubench.hourly.source_variables import with_further
from icubench.sources.chronology import AFTER_DEATH, with_impossible
from icubench.sources.quality import (
    NO_KIDNEY_VALUES,
    NO_WEIGHT,
    OUTSIDE,
    STILL_OPEN,
    Dropped,
    coverage_table,
    notes,
    quality_table,
)
from icubench.sources.shards import Shard, shards_of
from icubench.specs.data import ResampleSpec

log = logging.getLogger(__name__)


def _strays(tables: Path) -> Dropped:
    """A shard without a stay is not resampled, but may hold rows."""
    counts: Dropped = Counter()
    for shard in shards_of(tables, with_stays=False):
        for table in filter(shard.has, shard.indexes):
            counts[table, "", "unknown stay"] += shard.read(table).height
    return counts


def _doubts(stays: pl.DataFrame) -> Dropped:
    """Stays that get no samples or no label, or that are taken for adults."""
    counts = Counter({("stays", "", reason): n for reason, n in stays["impossible"].drop_nulls().value_counts().rows()})
    early = (pl.col("death_minute") < 0) & pl.col("impossible").is_null()
    counts["stays", "", f"kept: {AFTER_DEATH}"] = stays.filter(early).height
    counts["stays", "", STILL_OPEN] = stays.filter(pl.col("los_minutes").is_null() | pl.col("ongoing")).height
    counts["stays", "age", "kept: no age, taken for an adult"] = stays["age"].null_count()
    for name, place in (("died_icu", "ICU"), ("died_hospital", "hospital")):
        if stays[name].count():  # a source without this outcome serves no task that needs it
            counts["stays", name, f"kept: no {place} outcome, so no such label"] = stays[name].null_count()
    return counts


def build(tables: Path, out: Path, spec: ResampleSpec, threads: int) -> None:
    choices = spec.choices
    variables = dict(IN_EVERY_DATASET)
    source = importlib.import_module(adapter_of(spec.source))
    shards = shards_of(tables)
    learnt = shards[0].about
    of_source = source_variables_of(spec.source)
    with atomic(out / "events") as folder:
        # Patient rows stay inside the results, where the next run clears what a kill has left.
        scratch = folder / "hourly"
        scratch.mkdir(parents=True)

        def work(shard: Shard) -> tuple[pl.DataFrame, Dropped]:
            records = source.read(shard, choices, variables)
            parts = records.parts()
            stays, worked_out = derived(records.stays, parts, variables)
            parts += worked_out
            done = resample(stays, parts, choices)
            stored = parts
            for name in of_source:
                its = source.read_further(shard, choices, name)
                stored, done.hourly = with_further(stored, done.hourly, its, name, records.dropped)
            write_events(folder / f"{shard.number}.parquet", stored, stored[0].clear())
            records.count("all", done.outside, OUTSIDE)
            unjudged = urine.unjudged(with_hours(gathered(parts, *KIDNEY_INPUTS), choices), done.stays)
            records.count("stays", unjudged.filter("no_weight"), NO_WEIGHT)
            records.count("stays", unjudged.filter("no_values"), NO_KIDNEY_VALUES)
            write_sorted_part(scratch / f"{shard.number}.arrow", done.hourly)
            return done.stays, records.dropped

        results = each(work, shards, threads, spec.name)
        stays = pl.concat(stays for stays, _ in results).sort("stay_id")
        merge(sorted(scratch.iterdir()), stays["stay_id"], out / "hourly.parquet", threads)
        shutil.rmtree(scratch)
    if choices.corrected:
        stays = with_impossible(stays)
    dropped = sum((counts for _, counts in results), Counter({tuple(key): n for *key, n in learnt.get("dropped", [])}))
    dropped += _strays(tables) + _doubts(stays)
    coverage = coverage_table(out / "hourly.parquet", dropped, of_source)
    hours = pl.scan_parquet(out / "hourly.parquet", glob=False).select(pl.len()).collect().item()
    values = dict(coverage.select("variable", pl.col("hours_share") * hours).rows())
    for note in notes(dropped, stays.height, values):
        log.warning("%s: %s. See %s.", spec.name, note, out / "quality.csv")
    for name, warning in coverage.filter(pl.col("warning") != "never measured").select("variable", "warning").rows():
        log.warning("%s, %s: %s", spec.name, name, warning)
    write_parquet(out / "stays.parquet", stays)
    write_csv(out / "quality.csv", quality_table(dropped))
    write_csv(out / "coverage.csv", coverage)
    about = DatasetAbout(
        name=spec.name,
        source=spec.source,
        version=learnt["version"],
        stays=stays.height,
        max_hours=choices.max_hours,
        whole_stays=learnt.get("whole_stays", True),
        ordered_by=learnt.get("ordered_by"),
        temporal=learnt.get("temporal"),
        cultures=learnt.get("cultures"),
        source_onsets=learnt.get("source_onsets"),
    )
    write_json(out / "dataset.json", about)
