"""A dataset's records as one task's SQL sees them. A choice of stays by what was not yet known is refused."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from icubench.config.tasks import TaskSpec
from icubench.config.variables import VARIABLES, is_checked, named_by
from icubench.core import queries, record_views, sql
from icubench.core.errors import InputError
from icubench.core.variables import EVENT_NAMES
from icubench.hourly.dataset_sql import DatasetSql

Query = Callable[[sql.Session], pl.DataFrame]  # rows with a stay_id
_STAY = pl.col("stay_id")


@dataclass
class Records:
    folder: Path  # results/data/{dataset}
    task: TaskSpec
    name: str  # the task's
    user_variables: Sequence[str] = ()
    threads: int = 1
    notes: list[str] = field(default_factory=list)  # for each of the task's rows on the leaderboard, so without counts

    @property
    def origin(self) -> str:
        return f"config/tasks/{self.name}.yaml"

    @property
    def noted(self) -> dict[str, Any]:
        """For split.json."""
        return {"notes": list(dict.fromkeys(self.notes))} if self.notes else {}

    @cached_property
    def _data(self) -> DatasetSql:
        return DatasetSql(self.folder, self.user_variables, self.task.tables, self.task.sql, self.threads)

    def session(self) -> sql.Session:
        return self._data.whole()

    def query(self, text: str) -> pl.DataFrame:
        with self.session() as session:
            return session.frame(text, self.task.kind)

    def lacking(self, text: str) -> tuple[list[str], list[str]]:
        """The variables that a query reads: those that the dataset never records, and the others."""
        named = queries.variables_in(text, VARIABLES, EVENT_NAMES)
        with self.session() as session:
            probe = "select 1 from events where variable = {} limit 1"
            lacking = [name for name in named if session.frame(probe.format(sql.literal(name)), self.origin).is_empty()]
        if lacking:
            self.notes.append(f"the dataset has no {', '.join(lacking)}, which the task's SQL names")
        return lacking, [name for name in named if name not in lacking]

    def can_be_cut(self, text: str) -> bool:
        """Whether all that a query reads says when it became known."""
        return queries.words_of(text).isdisjoint(self.task.tables) and all(map(is_checked, named_by(text)))

    def as_known(self, query: Query, hours: pl.DataFrame, dated: Sequence[str] = ()) -> pl.DataFrame:
        """Each stay's rows, from its patient's record as it was known at the end of its `hour`."""
        parts = []
        for moments in self._data.in_turns(hours) or [hours.select("stay_id", cut="hour")]:
            with self._data.as_known(moments, dated) as session:
                parts.append(query(session).join(moments, on="stay_id", how="semi"))
        return pl.concat(parts)

    def chosen_by_later_data(self, choose: Query, kept: pl.Series, hours: pl.DataFrame) -> int:
        """How many stays are kept or not otherwise than at the end of their `first` hour, or else of their `last`."""
        for end in ["first"] if hours["first"].equals(hours["last"]) else ["first", "last"]:
            then = self.as_known(choose, hours.select("stay_id", hour=end))["stay_id"]
            if differing := hours.filter(_STAY.is_in(then.implode()) != _STAY.is_in(kept.implode())).height:
                return differing
        return 0

    def conditions(self, hours: pl.DataFrame) -> Iterator[tuple[str, pl.Series]]:
        """Each `where`'s name, and the stays that meet it. `hours` gives each stay's `first` and `last` sample."""
        for name, condition in self.task.conditions.items():

            def choose(session: sql.Session, condition: str = condition) -> pl.DataFrame:
                return session.frame(record_views.stays_where(condition), f"{self.origin}, 'where'")

            with self._data.as_reported() as session:
                kept = choose(session)["stay_id"]
            self.lacking(record_views.stays_where(condition))
            if not self.task.hindsight and (differing := self.chosen_by_later_data(choose, kept, hours)):
                raise InputError(
                    f"{self.origin}, 'where' looks ahead: on {self.folder.name}, `{' '.join(condition.split())[:200]}` "
                    f"decides otherwise for {differing:,} stays when only what was known at their samples is left. Use "
                    "only what is known by the first sample; a source's own column is so if its file lists it under "
                    "'known_at_admission'. Or add 'hindsight: true' to the task, and each of its rows will say so."
                )
            hours = hours.filter(_STAY.is_in(kept.implode()))
            yield name, kept

    def restrict(self, rows: pl.DataFrame, hour: pl.Expr) -> Iterator[tuple[str, pl.DataFrame]]:
        """Each `where`'s name, and the rows left after it, for a task whose samples are already rows."""
        hours = rows.group_by("stay_id", maintain_order=True).agg(first=hour.min(), last=hour.max())
        for name, kept in self.conditions(hours):
            rows = rows.filter(_STAY.is_in(kept.implode()))
            yield name, rows
