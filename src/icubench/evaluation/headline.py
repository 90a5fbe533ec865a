"""What the run prints when it ends: its jobs' warnings, and the leaderboard's top rows."""

import csv
from collections import defaultdict
from pathlib import Path

from icubench.config.traits import MAIN_TEST_SETS
from icubench.core.files import write_text
from icubench.core.schemas import HORIZON

TOP = 3
MOST_WARNINGS = 30
Row = dict[str, str]


def at_horizon(task: str, hours: object) -> str:
    """For readers, to whom each horizon is a task of its own."""
    return f"{task} at {hours} h"


def _read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    return [row | {"task": at_horizon(row["task"], row[HORIZON])} if row.get(HORIZON) else row for row in rows]


def warnings(notes: Path) -> list[str]:
    """Each once, also those of jobs that ran on another node or on another day."""
    jobs = defaultdict(list)
    for row in _read(notes):
        jobs[row["note"]].append(row["about"])
    lines = [
        f"warning: {first}{f' and {len(others)} more' if others else ''}: {note}"
        for note, (first, *others) in jobs.items()
    ]
    rest = len(lines) - MOST_WARNINGS
    if rest > 0:
        return [*lines[:MOST_WARNINGS], f"warning: {rest} more are in {notes}."]
    return lines


def _figure(row: Row, column: str) -> str:
    value, low, high = (row[column + suffix] for suffix in ("", "_low", "_high"))
    return f"{float(value):.3f}" + (f" ({float(low):.3f} to {float(high):.3f})" if low else "")


def _line(row: Row) -> list[str]:
    metric = row["ranked_by"]
    name = row["model"] + ("" if row["method"] == "supervised" else f" {row['method']}")
    name += "" if row["trained_on"] in (row["dataset"], "none") else f" from {row['trained_on']}"
    has_leader = bool(row["vs_best_low"])
    notes = []
    if has_leader and row["tier"] == "1" and row["rank"] != "1":
        notes.append("tied with the best")
    if row["notes"]:
        notes.append(row["notes"])
    place = row["rank"] if has_leader else "-"
    return [row["task"], row["dataset"], row["test_set"], place, name, metric, _figure(row, metric), "; ".join(notes)]


def _on_small_sets(rows: list[Row]) -> list[str]:
    rich = [
        (float(row["prevalence"]), float(row["prevalence_weighted"]), row)
        for row in rows
        if row["test_set"] == "small" and row["calls_per_sample"] and row["prevalence_weighted"]
    ]
    return [
        f"{row['task']}, {row['dataset']}: {drawn:.1%} of the small test set is positive and {whole:.1%} of its "
        "split. The `_weighted` columns give AUPRC, MCC and calibration for the split."
        for drawn, whole, row in rich
        if abs(drawn - whole) > 0.1 * whole
    ]


def _aligned(table: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip() for line in table]


def published_rows(published: Path) -> list[str]:
    """Only those that a row of ours stands beside."""
    table = [
        [row["task"], row["metric"], row["model"], _figure(row, "ours"), f"{float(row['published']):g}", row["by"]]
        for row in _read(published)
        if row["ours"]
    ]
    heading = ["task", "metric", "model", "ours (95% interval)", "published", "by"]
    return [*_aligned([heading, *table]), f"{published} says how far each is comparable.", ""] if table else []


def _compared(rows: list[Row]) -> list[list[Row]]:
    """The ranked rows of each main test set, and of each small one that has a method which the full one lacks."""
    cells = defaultdict(list)
    for row in rows:
        if row["rank"] and not row["method"].endswith("recalibrated"):
            cells[row["task"], row["dataset"], row["test_set"]].append(row)

    def methods(task: str, dataset: str, test_set: str) -> set[tuple[str, ...]]:
        return {(row["trained_on"], row["model"], row["method"]) for row in cells.get((task, dataset, test_set), [])}

    return [
        members
        for (task, dataset, name), members in cells.items()
        if name in MAIN_TEST_SETS or (name == "small" and methods(task, dataset, name) - methods(task, dataset, "full"))
    ]


def _leaders(members: list[Row]) -> list[Row]:
    """The first few, and the best LLM however it ranks."""
    llms = [row for row in members if float(row["calls_per_sample"] or 0) > 0]
    return members[:TOP] + [row for row in llms[:1] if row not in members[:TOP]]


def top_rows(leaderboard: Path) -> str:
    rows = _read(leaderboard)
    shown = [_line(row) for members in _compared(rows) for row in _leaders(members)]
    table = [["task", "dataset", "test set", "rank", "model", "metric", "value (95% interval)", ""], *shown]
    lines = _aligned(table)
    lines += dict.fromkeys(_on_small_sets(rows))
    if any(row["data"] == "synthetic" for row in rows):
        lines.append("Rows on synthetic data show that the workflow runs; they say nothing about patients.")
    unranked = (row for row in rows if not row["rank"] and row["test_set"] != "pool")
    lines += dict.fromkeys(
        f"{row['model'] + ' on ' if row['status'].startswith('failed') else ''}{row['task']}, {row['dataset']}: "
        + row["status"]
        for row in unranked
    )
    return "\n".join(["", *lines, f"All {len(rows)} rows are in {leaderboard}.", ""])


def publish(tables: Path, leaderboard: Path) -> None:
    write_text(leaderboard, (tables / "leaderboard.csv").read_text(encoding="utf-8"))
    print(*warnings(tables / "notes.csv"), top_rows(leaderboard), *published_rows(tables / "published.csv"), sep="\n")
