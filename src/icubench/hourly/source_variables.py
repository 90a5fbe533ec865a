"""A variable that only some sources give, stored in their own events and hourly table."""

import polars as pl

from icubench.clinical.events import gathered
from icubench.config.variables import VARIABLES, read_as
from icubench.core.schemas import KEY
from icubench.hourly.columns import hourly_column
from icubench.sources.quality import Dropped
from icubench.sources.records import Records


def with_further(
    parts: list[pl.DataFrame], hourly: pl.DataFrame, records: Records, name: str, dropped: Dropped
) -> tuple[list[pl.DataFrame], pl.DataFrame]:
    """The shard's events and hours, with the variable that `records` were read for."""
    alias = read_as(name)
    events = gathered(records.parts(), alias)
    dropped.update({(table, name, why): n for (table, each, why), n in records.dropped.items() if each == alias})
    column = hourly_column(hourly.select(KEY), events, VARIABLES[name], records.choices)
    names = pl.Enum([*parts[0].schema["variable"].categories, name])  # type: ignore[attr-defined]
    widened = [part.cast({"variable": names}) for part in parts]
    return [*widened, events.with_columns(variable=pl.lit(name, names))], hourly.with_columns(column.alias(name))
