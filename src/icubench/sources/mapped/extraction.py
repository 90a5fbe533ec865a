"""What the sources with a mapping share: each gives stays and batches of rows, which are staged or only tried."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from icubench.config.datasets import DatasetSpec
from icubench.config.mapping import LABEL_INPUTS, Dialect, is_valueless, mapping_of, span_of
from icubench.config.variables import HOURLY, VARIABLES, read_as
from icubench.core.errors import InputError
from icubench.core.variables import LABS, VASOACTIVE
from icubench.sources.mapped.linking import Linker, with_ids
from icubench.sources.mapped.values import Values
from icubench.sources.quality import ELSEWHERE, NOT_GIVEN, OUTSIDE, notes
from icubench.sources.readers.numbers import Numbers
from icubench.sources.readers.parsing import Reader, parsed
from icubench.sources.readers.sheets import TableReader
from icubench.sources.readers.times import Times
from icubench.sources.shards import Budget, write_part

log = logging.getLogger(__name__)
AT_MIDNIGHT = "kept: a date without a time, taken for midnight"
TIMES = ("time", "result_time", "end_time")
_NO_LABS = (
    "no row bears the name of any mapped lab. Add the labs' table, or map the names that it uses. "
    "For data without labs, set each to null under 'variables'"
)
_KINDS = ("mortality", "aki", "sepsis")
_ROWS_TO_TRY = 2_000_000


def _ahead(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Each batch is read while the one before is worked on."""
    left = iter(batches)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, left, None)
        while (rows := coming.result()) is not None:
            coming = pool.submit(next, left, None)
            yield rows


class ExportJob:
    """One pass over a dataset."""

    def __init__(
        self, dataset: DatasetSpec, own: str | None = None, only_trying: bool = False, threads: int = 1
    ) -> None:
        self.dataset = dataset
        self.own = own
        self._only_trying = only_trying
        self.mapping = mapping_of(dataset)
        self.values = Values(self.mapping, self.mapping if only_trying else self.mapping.narrowed(own), own)
        self.dropped = self.values.dropped
        self.yields: Counter[str] = Counter()  # when trying: by variable, the values that a model could see
        self._zoned: dict[bool, str] = {}
        self._threads = threads

    @property
    def without_values(self) -> list[str]:
        """The variables that the user mapped, and that have no value so far."""
        named = (name for name, items in self.mapping.variables.items() if not all(map(self.mapping.is_bundled, items)))
        return [name for name in named if not self.yields[name]]

    @property
    def lacks_labs(self) -> bool:
        """Whether the mapping names labs, and no row so far bears any of their names."""
        labs = {key for key, (name, _) in self.mapping.items.items() if name in LABS}
        return bool(labs) and labs.isdisjoint(self.values.seen)

    @property
    def has_tried_enough(self) -> bool:
        return self._only_trying and self.yields.total() > _ROWS_TO_TRY and not self.without_values

    def note(self, text: str) -> None:
        self.values.notes[text] = None

    def finish(self, table: TableReader, times: Times, dates_suffice: tuple[str, ...] = ()) -> None:
        """After a table's last row."""
        times.finish(dates_suffice)
        self._zoned |= times.zoned
        if len(self._zoned) > 1:
            raise InputError(
                f"{' and '.join(sorted(set(self._zoned.values())))}: some times have a UTC offset and some have none. "
                "Name the zone of the latter in the mapping, as in 'timezone: Europe/Zurich'."
            )
        for sheet, rows in table.passed_over.items():
            self.dropped["events", "", "on a sheet without the table's columns"] += rows
            self.note(f"{sheet} is not read, since it lacks the table's header. Give it that, or set 'sheet'")

    def rows_of(
        self,
        table: TableReader,
        shaped: Callable[[pl.DataFrame], pl.DataFrame],
        dialect: Dialect | None = None,
        may_hold_labs: bool = True,
    ) -> Iterator[pl.DataFrame]:
        """The mapped rows of a table of text, read. `shaped` gives a batch its name, value, unit and times."""
        dialect = dialect or self.mapping
        times = Times(dialect)
        numbers = Numbers(dialect.decimal)

        def mapped(counts: bool = False) -> Iterator[pl.DataFrame]:
            batches = (with_ids(None, rows) for rows in (_ahead(table) if self._threads > 1 else table))
            return filter(len, (self.values.named(shaped(rows), counts) for rows in batches))

        for rows in mapped(counts=True):
            readers: dict[str, Reader] = {column: times for column in TIMES if column in rows.columns}
            rows = parsed(rows, readers | {"value": numbers}, mapped)
            self.values.count(
                rows.select("variable").filter(rows.select(pl.any_horizontal("^.*_bare$")).to_series()), AT_MIDNIGHT
            )
            yield rows
            if self.has_tried_enough and not (self.lacks_labs and may_hold_labs):
                break
        self.finish(table, times, dates_suffice=("end_time",))


@dataclass
class Tables:
    title: str
    stays: pl.DataFrame  # with `intime` and `outtime`, and the `owner` of rows that name no stay
    events: Iterable[pl.DataFrame]  # as `ExportJob.rows_of` gives them, each row with a `stay_id` or an `owner`
    outsiders: str = "unknown stay"  # why a row of no stay and no owner is left out


Source = Callable[[ExportJob], Tables]


def _events(job: ExportJob, tables: Tables, linker: Linker) -> Iterator[pl.DataFrame]:
    for rows in tables.events:
        yield linker.linked(job.values.converted(linker.known(rows, tables.outsiders)))


def _notes(job: ExportJob) -> list[str]:
    mapping = job.mapping
    unused = {} if job.own else mapping.unused_keys()
    found = [f"the mapping's '{key}' has no effect, since {reason}" for key, reason in unused.items()]
    absent = [
        f"'{item.name}' ({name})"
        for key, (name, item) in mapping.narrowed(job.own).items.items()
        if key not in job.values.seen and not mapping.is_bundled(item)
    ]
    if absent:
        found.append(f"no row has these mapped names: {', '.join(absent)}")
    return [*found, *job.values.notes]


def _charting_hospitals(treated: pl.DataFrame, stays: pl.DataFrame, names: dict[str, str]) -> dict[str, list[Any]]:
    """For each span that has a row, the hospitals that chart it. One vasoactive drug shows that all would be."""
    if "hospital" not in stays.columns:
        return {}
    rows = treated.join(stays.select("stay_id", "hospital").drop_nulls(), on="stay_id")
    rows = rows.select("hospital", pl.col("variable").replace(LABEL_INPUTS | names)).unique()
    found: dict[str, list[Any]] = {}
    for name in rows["variable"].unique().sort():
        alike = VASOACTIVE if name in VASOACTIVE else (name,)
        found |= dict.fromkeys(alike, sorted(set(rows.filter(pl.col("variable").is_in(alike))["hospital"])))
    return found


def extract(source: Source, dataset: DatasetSpec, out: Path, budget: Budget, own: str | None = None) -> dict[str, Any]:
    job = ExportJob(dataset, own, threads=budget.threads)
    kept = 0
    tables = source(job)
    linker = Linker(tables.stays, job.values)
    write_part(out, "stays", linker.stays, budget.shards)
    spans = [name for name in job.mapping.variables if span_of(name)]
    treated = [linker.stays.clear().select("stay_id", variable=pl.lit(""))]
    for number, events in enumerate(_events(job, tables, linker)):
        treated.append(events.select("stay_id", "variable").filter(pl.col("variable").is_in(spans)).unique())
        write_part(out, "events", events, budget.shards, number)
        kept += events.height
    if job.lacks_labs and not own:
        job.note(_NO_LABS)
    for note in _notes(job):
        log.warning("%s: %s. See %s.", dataset.name, note, dataset.mapping_file)
    meant = sum(rows for (*_, reason), rows in job.dropped.items() if reason in (NOT_GIVEN, ELSEWHERE))
    if not (own or kept or meant or dataset.source == "meds"):
        raise InputError(
            f"{dataset.folder}: no row has a mapped variable, a number and a known stay. "
            "Check 'variables' in the mapping, and that both files write ids alike."
        )
    mapping = job.mapping.narrowed(own)
    dated = job.mapping.has_true_dates
    names = {name: read_as(name) for name in mapping.variables if name in VARIABLES}
    # Where a bundled mapping finds no row of a treatment, the data may not chart it.
    charted = {
        name
        for key, (name, item) in mapping.items.items()
        if key in job.values.seen or not mapping.is_bundled(item) or mapping.meds.not_charted
    }
    return {
        "version": f"{tables.title} ({tables.stays.height:,} stays)",
        "ordered_by": "the time of the first admission" if dated else "a seeded hash",
        "temporal": "Temporal: patients are ordered by the true time of their first admission."
        if dated
        else "Not temporal: dates may be shifted. Set 'true_dates' in the mapping if they are not.",
        "true_dates": dated,
        "read_as": names,
        "mapped": sorted(names.get(name) or LABEL_INPUTS[name] for name in charted),
        "hold_minutes": {
            names.get(name) or LABEL_INPUTS[name]: hold
            for name, hold in mapping.hold_minutes.items()
            if name in mapping.variables
        },
        "charted_in": {} if mapping.meds.not_charted else _charting_hospitals(pl.concat(treated), linker.stays, names),
        "cultures": any(name == "culture" and key in job.values.seen for key, (name, _) in mapping.items.items()),
        "revised": any(table.result_time for table in mapping.events),
        "source_onsets": [kind for kind in ("aki", "sepsis") if f"{kind}_onset_minute" in tables.stays.columns],
        "dropped": [[*key, rows] for key, rows in sorted(job.dropped.items()) if rows],
    }


def _try(job: ExportJob, events: pl.DataFrame, stays: pl.DataFrame) -> None:
    ends = stays.select("stay_id", last=(pl.col("outtime") - pl.col("intime")).dt.total_minutes() + 60)
    during = pl.col("minute").is_between(-7 * 24 * 60, pl.col("last").fill_null(2**30))
    events = job.values.keep(events.join(ends, on="stay_id"), during, OUTSIDE)
    for (name,), rows in events.group_by("variable"):
        low, high = VARIABLES[name].valid if name in VARIABLES else (-float("inf"), float("inf"))
        fits = pl.col("value").is_between(low, high) | pl.col("per_patient")
        rows = job.values.keep(rows, pl.col("value").is_not_null() | is_valueless(name), "not a number")
        job.yields[name] += (rows if is_valueless(name) else job.values.keep(rows, fits, "out of range")).height


def check(source: Source, dataset: DatasetSpec) -> str:
    """Reads as extraction does, until each table was tried and each variable has values."""
    job = ExportJob(dataset, only_trying=True)
    tables = source(job)
    linker = Linker(tables.stays, job.values)
    for events in _events(job, tables, linker):
        _try(job, events, linker.stays)
    found = ", ".join(f"{name} {rows:,}" for name, rows in sorted(job.yields.items()) if rows)
    lines = [
        f"{tables.title} ({tables.stays.height:,} stays)",
        f"values{' in the first rows of each table' if job.has_tried_enough else ''}: {found or 'none'}",
        *notes(job.dropped, stays=0, values={}),  # a check says all that it finds
        *(note for note in _notes(job) if not (job.has_tried_enough and note.startswith("no row has"))),
    ]
    if missing := [name for name in HOURLY if not job.yields[name] and name not in job.without_values]:
        lines.append(f"{'not found so far' if job.has_tried_enough else 'always missing'}: {', '.join(missing)}")
    lacking = {kind: job.mapping.lacks(kind, "hospital") and job.mapping.lacks(kind, "icu") for kind in _KINDS}
    lines += [f"no {kind} label: {reason}" for kind, reason in lacking.items() if reason]
    faults = []
    for name in job.without_values:
        causes = [f"{why} ({rows:,})" for (_, each, why), rows in sorted(job.dropped.items()) if each == name and rows]
        faults.append(f"{name} yields no value: {'; '.join(causes) or 'no row has its name'}")
    if job.lacks_labs and not faults:
        raise InputError("\n".join([f"{dataset.folder}: {_NO_LABS}.", *lines]))
    if faults or not found:
        summary = f"{dataset.mapping_file}: {'. '.join(faults) or 'no variable yields a value'}."
        raise InputError("\n".join([f"{summary} Correct that, or remove it from 'variables'.", *lines]))
    return "\n".join(lines)
