"""`icubench sql`: one query over every dataset's records and over the results, as they stand on disk."""

import argparse
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from icubench.core import queries, record_views, sql
from icubench.core.errors import InputError

if TYPE_CHECKING:
    import duckdb

_WHERE = "icubench sql"
_BUILT_BY = {
    **dict.fromkeys(record_views.NAMES, "results/data/DATASET/stays.parquet"),
    "samples": "results/data/DATASET/TASK/samples.parquet",
    **dict.fromkeys(("predictions", "leaderboard"), "results/leaderboard.csv"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", help=f"over the views {', '.join(_BUILT_BY)}; - reads it from standard input")
    parser.add_argument("--csv", action="store_true", help="print every row, as CSV")
    parser.add_argument("--rows", type=int, default=40, help="the most rows to show without --csv (default: 40)")
    parser.add_argument("--directory", "-d", type=Path, default=".", help="the working directory, as for snakemake")


def _finished(folder: Path, pattern: str) -> list[Path]:
    """A running job writes under a name that begins with a dot."""
    return sorted(path for path in folder.glob(pattern) if "/." not in f"/{path.relative_to(folder).as_posix()}")


def _records(folders: list[Path]) -> dict[str, sql.View]:
    each = {
        folder.name: record_views.whole(
            folder, [path.parent.name for path in _finished(folder, "variables/*/hourly.parquet")]
        )
        for folder in folders
        if _finished(folder, "events/*.parquet")
    }
    return {
        name: sql.View(
            " union all by name ".join(
                f"select {sql.literal(dataset)} as dataset, * from ({views[name].sql})"
                for dataset, views in each.items()
            ),
            tuple(path for views in each.values() for path in views[name].files),
        )
        for name in (record_views.NAMES if each else ())
    }


def _named_by_path(files: list[Path], *parts: str) -> sql.View:
    """`parts` name the last parts of each file's path, which become columns."""
    path = r"string_split(regexp_replace(filename, '\.parquet$', ''), '/')"
    columns = ", ".join(f"{path}[{place - len(parts)}] as {name}" for place, name in enumerate(parts) if name)
    return sql.View(f"select {columns}, * {sql.of_files(*files).sql}", tuple(files))


def views(results: Path) -> dict[str, sql.View]:
    """Those that have been built. Where one dataset's ids are text, all are."""
    found = _records([path.parent for path in _finished(results, "data/*/stays.parquet")])
    if samples := _finished(results, "data/*/*/samples.parquet"):
        found["samples"] = _named_by_path(samples, "dataset", "task", "")
    if predictions := _finished(results, "predictions/*/*/*/*/*.parquet"):
        found["predictions"] = _named_by_path(predictions, "model", "method", "task", "trained_on", "dataset")
    if (results / "leaderboard.csv").exists():
        found["leaderboard"] = sql.of_files(results / "leaderboard.csv")
    return found


def _print_csv(relation: "duckdb.DuckDBPyRelation") -> None:
    """Whatever is no number, such as a list or a time, is written as DuckDB prints it."""
    from icubench.core.tables import inert

    columns = [
        f"#{place}{'' if sql.is_number(str(kind)) else '::varchar'} as {sql.identifier(name)}"
        for place, (name, kind) in enumerate(zip(relation.columns, relation.types, strict=True), 1)
    ]
    with suppress(BrokenPipeError):  # as into `head`
        sys.stdout.write(inert(relation.project(", ".join(columns)).pl()).write_csv())


def main(arguments: argparse.Namespace) -> None:
    query = sys.stdin.read() if arguments.query == "-" else arguments.query
    results = arguments.directory / "results"
    built = views(results)
    with sql.Session(built, os.cpu_count() or 1) as session:
        try:
            relation = session.relation(query, _WHERE)
        except InputError:
            if unbuilt := queries.words_of(query) & (_BUILT_BY.keys() - built.keys()):
                name = min(unbuilt)
                raise InputError(
                    f"{results} holds no {name} yet. Build {_BUILT_BY[name]} with snakemake, or give --directory."
                ) from None
            raise
        with sql.explained(_WHERE):
            if arguments.csv:
                _print_csv(relation)
            else:
                relation.show(max_rows=max(arguments.rows, 1), max_width=shutil.get_terminal_size((160, 0)).columns)
