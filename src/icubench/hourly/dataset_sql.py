"""One dataset as a user's SQL sees it: whole, as its results were reported, or as known at some moments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from icubench.config.sources import known_at_admission
from icubench.config.tables import OwnTable
from icubench.core import cut, record_views, sql
from icubench.core.files import read_json
from icubench.sources.readers.user_tables import read_tables


@dataclass
class DatasetSql:
    folder: Path  # results/data/{dataset}
    user_variables: Sequence[str] = ()
    tables: Mapping[str, OwnTable] = field(default_factory=dict)
    texts: Sequence[str] = ()  # of the queries, which say what the tables' columns are called
    threads: int = 1

    @cached_property
    def stays(self) -> pl.DataFrame:
        return pl.read_parquet(self.folder / "stays.parquet", glob=False)

    @cached_property
    def _tables(self) -> dict[str, pl.DataFrame]:
        return read_tables(self.tables, self.texts, self.stays["stay_id"])

    @cached_property
    def _views(self) -> dict[str, sql.View]:
        return record_views.whole(self.folder, self.user_variables)

    def whole(self) -> sql.Session:
        """For a label, which sees each result as it was last revised."""
        return sql.Session({**self._views, **self._tables}, self.threads)

    def as_reported(self) -> sql.Session:
        """For a cohort or a variable."""
        return sql.Session({**cut.as_reported(self._views), **self._tables}, self.threads)

    def as_known(self, moments: pl.DataFrame, dated: Sequence[str] = ()) -> sql.Session:
        """`moments` has stay_id and `cut`, the first minute that is not known, for at most one stay of a patient."""
        source = read_json(self.folder / "dataset.json")["source"]
        later = cut.later_columns(self.stays.columns, known_at_admission(source))
        views = cut.as_known(cut.as_reported(self._views), later, dated)
        return sql.Session({cut.MOMENTS: moments.select("stay_id", "cut"), **views, **self._tables}, self.threads)

    def in_turns(self, hours: pl.DataFrame) -> list[pl.DataFrame]:
        """From stay_id and `hour`, the moments at which those hours end: as many tables as a patient has stays."""
        rows = hours.join(self.stays.select("stay_id", "patient_id"), on="stay_id", maintain_order="left")
        turns = rows.select("stay_id", cut=(pl.col("hour") + 1) * 60, turn=pl.int_range(pl.len()).over("patient_id"))
        return turns.partition_by("turn", include_key=False)
