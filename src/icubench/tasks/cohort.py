"""What the tasks share: a dataset's files, the exclusions common to all, and the count of what each one removes."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from icubench.clinical.events import with_hours, with_lowest_pressures, within_stays
from icubench.config.protocols import Protocol
from icubench.config.tasks import TaskSpec
from icubench.config.traits import TaskType
from icubench.core.descriptions import DatasetAbout
from icubench.core.events import read_events
from icubench.core.files import read_json, write_json
from icubench.core.parallel import each
from icubench.core.schemas import FOLLOW_UP, KEY, OF_LATER_REPEATS, SAMPLES
from icubench.core.tables import write_csv, write_parquet
from icubench.tasks.records import Records
from icubench.tasks.splits import by_protocol
from icubench.tasks.splits.by_choice import choose_split
from icubench.tasks.splits.shared_patients import OtherDatasets
from icubench.tasks.steps import (
    BY_ELIGIBILITY,
    BY_ITEMS,
    HAS_A_LENGTH,
    HAS_ENDED,
    STILL_THERE,
    WITHIN_THE_STAY,
    Step,
    excluding,
    old_enough,
)

log = logging.getLogger(__name__)


@dataclass
class CohortJob:
    data: Path  # results/data/{dataset}
    out: Path
    task: TaskSpec
    protocol: Protocol
    seed: int
    threads: int = 1
    user_variables: Sequence[str] = ()
    linked: Sequence[str] = ()  # datasets that may hold the same patients, and that share a model with this one

    @cached_property
    def other_datasets(self) -> OtherDatasets:
        return OtherDatasets(self.data, self.stays, self.linked)

    @cached_property
    def records(self) -> Records:
        return Records(self.data, self.task, self.out.name, self.user_variables, self.threads)

    @cached_property
    def stays(self) -> pl.DataFrame:
        return pl.read_parquet(self.data / "stays.parquet", glob=False)

    @cached_property
    def about(self) -> DatasetAbout:
        about: DatasetAbout = read_json(self.data / "dataset.json")
        return about

    @property
    def max_hours(self) -> int:
        return int(self.about["max_hours"])

    @property
    def last_hour(self) -> int:
        """Of any sample."""
        return self.max_hours if self.task.last_hour is None else min(self.task.last_hour, self.max_hours)

    @property
    def looks_ahead(self) -> bool:
        return self.protocol.eligibility == "whole_stay"

    @property
    def ends_at_discharge(self) -> bool:
        """Whether an onset must lie in the stay. It need not where records end early, nor under YAIB's choices."""
        return self.about["whole_stays"] and not (self.looks_ahead and self.protocol.onset_labels == "around")

    def warn(self, count: int, what: str) -> None:
        if count:
            log.warning("%s, %s: %s %s.", self.data.name, self.out.name, f"{count:,}", what)

    def from_events(self, variables: list[str], derive: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
        """The rows that `derive` makes of each shard's events of these variables."""

        def work(path: Path) -> pl.DataFrame:
            events = with_lowest_pressures(with_hours(read_events(path, variables), self.protocol))
            return derive(within_stays(events, self.stays) if self.ends_at_discharge else events)

        return pl.concat(each(work, sorted((self.data / "events").glob("*.parquet")), self.threads, self.out.name))


@dataclass
class Selection:
    """Stays, each with the hours `first` to `last` that are still samples."""

    stays: pl.DataFrame
    steps: list[tuple[str, int, int]] = field(default_factory=list)
    given: pl.DataFrame | None = None  # where only these rows, by stay_id and hour, can be samples

    def step(self, name: str, first: pl.Expr | None = None, last: pl.Expr | None = None) -> None:
        """Narrow each stay's hours. A null bound leaves them as they are."""
        self.stays = self.stays.with_columns(
            first=pl.max_horizontal("first", pl.lit(None) if first is None else first),
            last=pl.min_horizontal("last", pl.lit(None) if last is None else last),
        ).filter(pl.col("last") >= pl.col("first"))
        if self.given is None:
            self.steps.append((name, self.stays.height, int((self.stays["last"] - self.stays["first"] + 1).sum())))
        else:
            bounded = self.given.join(self.stays.select("stay_id", "first", "last"), on="stay_id")
            self.given = bounded.filter(pl.col("hour").is_between("first", "last")).drop("first", "last")
            self.steps.append((name, self.given["stay_id"].n_unique(), self.given.height))

    def take(self, steps: Iterable[Step]) -> None:
        for step in steps:
            self.step(step.name, step.first, step.last)

    def exclude(self, name: str, condition: pl.Expr) -> None:
        self.take([excluding(name, condition)])

    def samples(self, label: pl.Expr) -> pl.DataFrame:
        hours = pl.int_ranges("first", pl.col("last") + 1, dtype=pl.Int32)
        columns = self.stays.select("stay_id", pl.col("^(onset_hour|outcome)$"), hour=hours)
        return columns.explode("hour").with_columns(label=label)


def admit(job: CohortJob, cohort: Selection) -> None:
    """The steps of every task: the protocol's, the age, and then each `where`."""
    protocol = job.protocol
    usual = [*BY_ITEMS[protocol.items], *BY_ELIGIBILITY[protocol.eligibility], old_enough(job.task.min_age)]
    if not job.task.exclusions:
        # A record that ends early may be predicted from in its last hour. A stay that has ended is not.
        usual = [STILL_THERE if job.about["whole_stays"] and not job.task.has_label_rows else WITHIN_THE_STAY]
    # An open stay has no label, but it can be censored.
    cohort.take([HAS_A_LENGTH if job.task.events else HAS_ENDED, *usual, *job.other_datasets.steps()])
    for name, kept in job.records.conditions(cohort.stays):
        cohort.exclude(name, ~pl.col("stay_id").is_in(kept.implode()))


def base_cohort(job: CohortJob, stays: pl.DataFrame, first: int, last: int) -> Selection:
    """The stays that are admitted, with their hours from `first` to `last`."""
    cohort = Selection(stays.with_columns(first=pl.lit(first, pl.Int64), last=pl.lit(last, pl.Int64)))
    cohort.step("all stays")
    admit(job, cohort)
    return cohort


def write_task(
    out: Path,
    samples: pl.DataFrame,
    attrition: pl.DataFrame,
    split: dict[str, Any],
    version: str,
    task_type: TaskType = "binary",
) -> None:
    of_type: dict[str, Any] = {"binary": {}, "number": {"label": pl.Float64}, "time_to_event": FOLLOW_UP}
    columns = [
        (pl.col(name) if name in samples.columns else pl.lit(None)).cast(kind).alias(name)
        for name, kind in (SAMPLES | of_type[task_type]).items()
    ]
    optional = pl.col("^(in_pool_test|fold)$"), pl.col(OF_LATER_REPEATS)
    write_parquet(out / "samples.parquet", samples.select("stay_id", *columns, *optional).sort(KEY))
    write_csv(out / "attrition.csv", attrition.with_columns(version=pl.lit(version)))
    if "fold" in samples.columns:
        split = split | {"folds": samples["fold"].unique().sort().to_list() or [0]}  # an empty cohort has one
    write_json(out / "split.json", split)


def finish(job: CohortJob, samples: pl.DataFrame, steps: list[tuple[str, int, int]], members: pl.Series) -> None:
    """Split and store. `members` are the stays that a split by id divides."""
    about: dict[str, Any]
    own = job.task.own_split
    if job.protocol.split == "stays_by_id" and own.kind == "protocol":
        assigned, about = by_protocol.by_id(job.stays.filter(pl.col("stay_id").is_in(members.implode())))
    else:
        assigned, about = by_protocol.by_time(job.stays, job.seed, job.about)
    if own.kind != "protocol":
        chosen = choose_split(own, job.stays, samples, job.out)
        assigned = assigned.drop("split").join(chosen.stays, on="stay_id")
        about = {"ordered_by": chosen.ordered_by, "temporal": f"Divided by {chosen.ordered_by}.", "notes": chosen.notes}
    about["cohort"] = {"kind": job.task.kind, "window_hours": job.task.window_hours, "once": job.task.clock == "once"}
    if job.task.type != "binary":
        about["cohort"] |= {"type": job.task.type, "horizons": job.task.horizons_hours}
    if job.other_datasets.later:
        about["apart_from"] = list(job.other_datasets.later)
    placed = samples.join(assigned, on="stay_id", maintain_order="left")
    if placed.height < samples.height:
        steps = [*steps, ("has a place in the split", placed["stay_id"].n_unique(), placed.height)]
    attrition = pl.DataFrame(steps, schema=["step", "stays", "samples"], orient="row")
    samples = placed
    about["notes"] = [*about.get("notes", []), *job.records.noted.get("notes", [])]
    write_task(job.out, samples, attrition, about, job.about["version"], job.task.type)
