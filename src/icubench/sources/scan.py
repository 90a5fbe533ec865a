"""One pass over each raw table of a public database: the mapped rows, with declared types, in shards by patient."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from icubench.config.datasets import DatasetSpec
from icubench.errors import InputError
from icubench.sources.engine import Budget, Connection, connect, file_literal, literal, reading, write_shards
from icubench.sources.layout import Layout, Table, antibiotics, csv_header, load_layout, require_columns, require_tables

log = logging.getLogger(__name__)
SQL_TYPES = {"int": "BIGINT", "number": "DOUBLE", "text": "VARCHAR", "time": "TIMESTAMP"}
SYNTHETIC_MARK = "SYNTHETIC.txt"


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def header(connection: Connection, path: Path) -> list[str]:
    if not _is_parquet(path):
        return csv_header(path)
    with reading([path]):
        described = connection.execute(f"DESCRIBE FROM read_parquet({file_literal(path)})").fetchall()
    return [row[0].lower() for row in described]


def select(connection: Connection, files: list[Path], table: Table) -> str:
    """A query for the table's columns. No type or dialect is inferred from the rows."""
    alike: dict[tuple[str, ...], list[Path]] = {}
    for path in files:
        names = header(connection, path)
        require_columns(path, names, table)
        alike.setdefault(tuple(names), []).append(path)
    columns = ", ".join(f'"{name}"::{SQL_TYPES[kind]} AS "{name}"' for name, kind in table.columns.items())
    queries = []
    for present, paths in alike.items():
        listed = f"[{', '.join(map(file_literal, paths))}], hive_partitioning = false"
        if _is_parquet(paths[0]):
            queries.append(f"SELECT {columns} FROM read_parquet({listed})")
            continue
        types = ", ".join(
            f"{literal(name if name in table.columns else f'unused{place}')}: "
            f"'{SQL_TYPES[table.columns.get(name, 'text')]}'"
            for place, name in enumerate(present)
        )
        compression = "gzip" if paths[0].suffix.lower() == ".gz" else "none"
        queries.append(
            f"SELECT {columns} FROM read_csv({listed}, auto_detect = false, header = true, delim = ',', "
            f"""quote = '"', escape = '"', compression = '{compression}', columns = {{{types}}})"""
        )
    return " UNION ALL ".join(queries)


def _wanted(table: Table) -> str:
    if table.item is None or table.keep_all:
        return "true"
    item = f"trim({table.item})" if table.columns[table.item] == "text" else table.item
    patterns = [concept.pattern for concept in table.concepts if concept.pattern]
    patterns += [antibiotics().pattern] if table.antibiotics else []
    tests = [f"{item} IN ({', '.join(map(literal, table.items))})"] if table.items else []
    tests += [f"regexp_matches({item}, {literal('|'.join(patterns))}, 'i')"] if patterns else []
    return " OR ".join(tests)


def check_labels(connection: Connection, layout: Layout, found: dict[str, list[Path]]) -> None:
    if not layout.labels:
        return
    files = found["d_labitems"]
    with reading(files):
        rows = connection.execute(select(connection, files, layout.tables["d_labitems"])).fetchall()
    for item, label in rows:
        if item in layout.labels and (label or "").strip().lower() != layout.labels[item].lower():
            raise InputError(
                f"{files[0]}: item {item} is '{label}', but must be '{layout.labels[item]}'. "
                "MIMIC-IV 3.0 gave some lab ids to other tests; use 3.1, which restored them, or 2.2."
            )


def count_stays(connection: Connection, layout: Layout, files: list[Path]) -> int:
    """Also leaves the stays in a table of that name."""
    with reading(files):
        connection.execute(f"CREATE TABLE stays AS {select(connection, files, layout.tables[layout.stays])}")
    columns = layout.tables[layout.stays].columns
    stay = next(name for name in ("stay_id", "icustay_id", "patientunitstayid", "patientid") if name in columns)
    repeated = connection.execute(f"SELECT {stay} FROM stays GROUP BY 1 HAVING count({stay}) <> 1 LIMIT 1").fetchall()
    if repeated:
        cause = f"{stay} {repeated[0][0]} has several rows" if repeated[0][0] is not None else f"a row has no {stay}"
        raise InputError(f"{files[0]}: {cause}. Each stay needs one row; download the file again.")
    count = int(connection.execute("SELECT count(*) FROM stays").fetchall()[0][0])
    if not count:
        raise InputError(f"{files[0]} holds no stays. Download it again.")
    return count


def extract(dataset: DatasetSpec, out: Path, budget: Budget) -> dict[str, Any]:
    layout, found = load_layout(dataset.source), require_tables(dataset.folder, dataset.source)
    with connect(budget) as connection:
        queries = {name: select(connection, found[name], table) for name, table in layout.tables.items() if table.by}
        check_labels(connection, layout, found)
        stays = count_stays(connection, layout, found[layout.stays])
        sizes = {name: sum(path.stat().st_size for path in found[name]) for name in queries}

        def stage(name: str) -> None:
            table, started = layout.tables[name], time.monotonic()
            query = f"FROM ({queries[name]}) WHERE ({_wanted(table)})"
            if table.by == "subject_id":  # most patients of the hospital tables were never in the ICU
                query += " AND subject_id IN (SELECT subject_id FROM stays)"
            if sizes[name] > 100e6:
                log.info("%s: scanning %s (%d MB)", dataset.name, name, sizes[name] / 1e6)
            with reading(found[name]), connection.cursor() as cursor:
                rows = write_shards(cursor, query, str(table.by), budget.shards, out / name)
            if (seconds := time.monotonic() - started) > 2:
                log.info("%s: kept %s rows of %s in %.0f s", dataset.name, f"{rows:,}", name, seconds)

        # A gzip stream feeds only a few threads, so more cores go to more tables at once.
        with ThreadPoolExecutor(max(1, budget.threads // 2)) as pool:
            list(pool.map(stage, sorted(queries, key=lambda name: -sizes[name])))
        units = []
        if "first_careunit" in layout.tables[layout.stays].columns:
            units = [row[0] for row in connection.execute("SELECT DISTINCT first_careunit FROM stays").fetchall()]
    return {
        "version": layout.version(stays, (dataset.folder / SYNTHETIC_MARK).exists()),
        "icu_units": sorted(unit.strip() for unit in units if unit),
        **layout.model_dump(include={"ordered_by", "temporal", "cultures"}),
    }
