"""A user's SQL, bound against views without rows and against its `tables`."""

import importlib
from collections.abc import Iterable, Sequence
from typing import Any

from icubench.config.sources import source_columns
from icubench.config.tables import DATASET, OwnTables
from icubench.config.variables import VARIABLES
from icubench.core import queries, record_views, sql
from icubench.core.errors import InputError, nearest
from icubench.core.variables import EVENT_NAMES, SUPERSEDED

_MOST_BYTES = 20 * 10**6  # of tables that planning reads. Larger ones wait for their job


def whose_ids(origin: object, key: str, dataset: str) -> str:
    return (
        f"{origin}: '{key}' would be matched by id with several datasets, whose ids may collide. Say whose it is, as "
        f"in 'datasets: [{dataset}]', or put {DATASET} in its path."
    )


def require_files(tables: OwnTables, origin: object) -> None:
    for name, table in tables.items():
        if not table.path.is_file():
            raise InputError(f"{origin}: 'tables.{name}' names {table.file}, which does not exist. Correct it.")


def require_known_variables(text: str, origin: object) -> None:
    known = [name + ending for name in dict.fromkeys([*VARIABLES, *EVENT_NAMES]) for ending in ("", SUPERSEDED)]
    if unknown := queries.unknown_variables(text, known):
        raise InputError(f"{origin}: no event has the variable '{unknown[0]}'. {nearest(unknown[0], VARIABLES)}")


def _read(tables: OwnTables, texts: Sequence[str]) -> dict[str, Any]:
    """The reader needs Polars, which only a plan with `tables` waits for."""
    if not tables:
        return {}
    reader = importlib.import_module("icubench.sources.readers.user_tables")
    return dict(reader.read_tables(tables, texts))


def columns(
    text: str, where: str, variables: Iterable[str], tables: OwnTables, texts: Sequence[str] = ()
) -> dict[str, str] | None:
    """A query's columns and their types. `texts` are all the queries that read the tables.

    Whether ids and hospitals are numbers or text shows only in the data, so SQL that suits either passes.
    """
    if sum(table.path.stat().st_size for table in tables.values()) > _MOST_BYTES:
        return None
    own = _read(tables, texts or [text])
    faults = []
    for ids, hospitals in (("bigint", "bigint"), ("bigint", "varchar"), ("varchar", "bigint"), ("varchar", "varchar")):
        views = record_views.without_rows(variables, ids, hospitals, source_columns())
        typed = {name: rows.clear() for name, rows in own.items()}
        for name, rows in typed.items():
            if "stay_id" in rows.columns:
                typed[name] = rows.cast({"stay_id": int if ids == "bigint" else str})
        try:
            with sql.Session({**views, **typed}) as session:
                return {name.lower(): kind for name, kind in session.columns(text, where).items()}
        except InputError as fault:
            faults.append(fault)
    raise faults[0]
