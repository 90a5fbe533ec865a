"""A variable of the user's own. It has a job and a folder to itself, so that adding one reruns nothing else."""

import importlib
import logging
import math
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import polars as pl

from icubench.clinical import kdigo
from icubench.clinical.equivalents import weighted_sum
from icubench.clinical.events import gathered
from icubench.clinical.scores import SOFA_INPUTS, hourly_sofa
from icubench.clinical.urine import KIDNEY_INPUTS
from icubench.config.sources import adapter_of
from icubench.config.variables import catalog, read_as
from icubench.core.events import complete, read_events, write_events
from icubench.core.files import atomic
from icubench.core.parallel import streamed
from icubench.core.schemas import EVENTS, KEY
from icubench.core.tables import write_csv, write_parquet
from icubench.core.variables import PARTS, SUPERSEDED, charts
from icubench.hourly import sql_variables
from icubench.hourly.columns import hourly_column, in_their_hours
from icubench.hourly.dataset_sql import DatasetSql
from icubench.hourly.derived import derived, with_sum_charted
from icubench.sources.quality import Dropped, notes, quality_table
from icubench.sources.shards import Budget, Shard, shards_of
from icubench.sources.staging import extract
from icubench.specs.data import OwnVariableSpec, Places

log = logging.getLogger(__name__)
_ROWS_PER_PASS = 10_000_000


class _Variable:
    def __init__(self, spec: OwnVariableSpec, data: Path, threads: int) -> None:
        self.spec = spec
        self.data = data
        self.threads = threads
        self.stays = pl.read_parquet(data / "stays.parquet", glob=False)
        self.grid = pl.read_parquet(data / "hourly.parquet", columns=KEY, glob=False)
        self.dropped: Dropped = Counter()
        self.charted: list[pl.Series] = [self.stays["stay_id"].clear()]  # stays in which no span means that none ran

    def from_rows(self, places: Places, scratch: Path) -> Iterator[pl.DataFrame]:
        """The source reads its files again, for this variable alone."""
        spec = self.spec
        name = self.spec.name
        if spec.extract is None:
            return
        dataset = spec.extract.located(places)
        variables = catalog(name)
        alias = read_as(name)
        extract(dataset, scratch, Budget(spec.extract.shards, self.threads), name)
        adapter = importlib.import_module(adapter_of(dataset.source))
        shards = shards_of(scratch)

        def work(shard: Shard) -> tuple[pl.DataFrame, pl.DataFrame, Dropped]:
            records = adapter.read(shard, spec.choices, variables)
            parts = records.parts()
            return (
                gathered([*parts, *derived(records.stays, parts, variables)[1]], alias, alias + SUPERSEDED),
                records.stays,
                records.dropped,
            )

        counts = Counter({tuple(key): rows for *key, rows in shards[0].about.get("dropped", []) if key[1] == name})
        ours = [alias, *(part for part, owner in PARTS.items() if owner == alias)]
        for events, stays, dropped in streamed(work, shards, self.threads):
            counts += Counter({(table, name, why): n for (table, each, why), n in dropped.items() if each in ours})
            if spec.variable.span:
                self.charted.append(stays.filter(charts(alias))["stay_id"])
            yield events
        self.dropped += counts

    def from_sum(self) -> Iterator[pl.DataFrame]:
        name = self.spec.name
        variable = self.spec.variable
        self.charted.append(with_sum_charted(self.stays, name, variable).filter(charts(name))["stay_id"])
        for path in sorted((self.data / "events").glob("*.parquet")):
            weights = variable.sum_of or {}
            yield weighted_sum(read_events(path, list(weights)), weights)

    def _kdigo_stages(self) -> Iterator[pl.DataFrame]:
        for path in sorted((self.data / "events").glob("*.parquet")):
            events = read_events(path, [*KIDNEY_INPUTS, "crea" + SUPERSEDED])
            events = events.with_columns(pl.col("variable").replace("crea" + SUPERSEDED, "crea"))
            yield kdigo.stages(in_their_hours(events, self.spec.choices)).rename({"stage": "value"})

    def _sofa_scores(self) -> Iterator[pl.DataFrame]:
        hours = pl.scan_parquet(self.data / "hourly.parquet", glob=False).select(*KEY, *SOFA_INPUTS)
        passes = max(1, math.ceil(self.grid.height * len(SOFA_INPUTS) / _ROWS_PER_PASS))
        for number in range(passes):
            yield hourly_sofa(hours.filter(pl.col("stay_id").hash() % passes == number).collect())

    def from_score(self) -> Iterator[pl.DataFrame]:
        for rows in self._kdigo_stages() if self.spec.variable.score == "kdigo" else self._sofa_scores():
            yield from sql_variables.records_of(rows, self.stays.select("stay_id"), self.spec).parts()

    def write(self, path: Path, parts: Iterable[pl.DataFrame]) -> None:
        name = self.spec.name
        replaced = pl.col("replaced_minute").is_not_null()
        named = pl.when(replaced).then(pl.lit(name + SUPERSEDED)).otherwise(pl.lit(name))
        nothing = pl.DataFrame(schema={"stay_id": self.stays["stay_id"].dtype, **EVENTS})
        rows = (complete(part.with_columns(variable=pl.lit(name))).with_columns(variable=named) for part in parts)
        write_events(path, rows, nothing)

    def column(self, path: Path, grid: pl.DataFrame) -> pl.Series:
        """A share of the stays at a time, so that memory does not grow with the number of events."""
        events = pl.scan_parquet(path, glob=False)
        stay = pl.col("stay_id")
        passes = max(1, math.ceil(events.select(pl.len()).collect().item() / _ROWS_PER_PASS))
        column = pl.repeat(None, grid.height, dtype=pl.Float64, eager=True)
        charted = grid["stay_id"].is_in(pl.concat(self.charted).implode())
        for number in range(passes):
            share = stay.hash() % passes == number
            ours = charted & grid.select(share).to_series()
            found = hourly_column(grid, events.filter(share).collect(), self.spec.variable, self.spec.choices, ours)
            column = column.fill_null(found)
        return column.alias(self.spec.name)

    @cached_property
    def _sql(self) -> DatasetSql:
        variable = self.spec.variable
        return DatasetSql(self.data, self.spec.needs, variable.tables, [str(variable.sql)], self.threads)

    def from_sql(self) -> Iterator[pl.DataFrame]:
        return sql_variables.events(self.spec, self._sql.as_reported(), self.stays, self.dropped)

    def refuse_looking_ahead(self, stored: Path, scratch: Path) -> None:
        whole = pl.scan_parquet(stored, glob=False)
        for moments in filter(len, sql_variables.moments(self.stays, self.grid, whole)):
            self.write(scratch, sql_variables.events(self.spec, self._sql.as_known(moments), self.stays, Counter()))
            sql_variables.require_same(self.spec, whole, pl.scan_parquet(scratch, glob=False), moments, self.data.name)


def build(spec: OwnVariableSpec, places: Places, events: Path, threads: int) -> None:
    """`events` is results/data/{dataset}/variables/{name}/events.parquet."""
    out = events.parent
    data = out.parents[1]
    variable = spec.variable
    job = _Variable(spec, data, threads)
    scratch = out / ".partial.scratch"
    # Patient rows stay inside the results, where the next run clears what a kill has left.
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        is_queried = variable.sql and not spec.lacking
        if is_queried:
            parts = job.from_sql()
        elif variable.score:
            parts = job.from_score()
        else:
            parts = job.from_sum() if variable.sum_of else job.from_rows(places, scratch / "tables")
        job.write(stored := scratch / "events.parquet", parts)
        is_empty = pl.scan_parquet(stored, glob=False).head(1).collect().is_empty()
        if is_empty:
            job.charted = job.charted[:1]
        elif variable.sql:
            job.charted.append(job.stays["stay_id"])
        column = job.column(stored, job.grid)
        if is_queried and not variable.hindsight:
            job.refuse_looking_ahead(stored, scratch / "cut.parquet")
        with atomic(out / "events.parquet") as partial:
            stored.rename(partial)
    finally:
        shutil.rmtree(scratch)
    write_parquet(out / "hourly.parquet", job.grid.with_columns(column))
    write_csv(out / "quality.csv", quality_table(job.dropped))
    for note in notes(job.dropped, job.grid["stay_id"].n_unique(), {spec.name: column.count()}):
        log.warning("%s, %s: %s. See %s.", data.name, spec.name, note, out / "quality.csv")
    if not column.count():
        cause = spec.lacking or f"no row gives a value within a stay. Check {spec.file}"
        log.warning("%s lacks %s, which is missing in every hour: %s.", data.name, spec.name, cause)
