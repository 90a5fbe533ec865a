"""What a run prints when it ends: its new warnings, and a small table for each task and dataset."""

import csv
from collections import defaultdict
from pathlib import Path

from icubench.config.traits import FIRST_REPEAT, MAIN_TEST_SETS, ranks_as_its_original
from icubench.core import paths
from icubench.core.files import write_text
from icubench.core.schemas import HORIZON, split_notes

TOP = 3
MOST_WARNINGS = 10
MOST_CHARACTERS = 240
_METHOD = ("trained_on", "model", "method")
Row = dict[str, str]


def at_horizon(task: str, hours: object) -> str:
    """For readers, to whom each horizon is a task of its own."""
    return f"{task} at {hours} h"


def _read(path: Path) -> list[Row]:
    if not path.exists():
        return []
    with path.open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    return [row | {"task": at_horizon(row["task"], row[HORIZON])} if row.get(HORIZON) else row for row in rows]


def _in_a_line(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else text[: MOST_CHARACTERS - 3] + "..."


def warnings(notes: Path, earlier: Path) -> list[str]:
    """Those that the last run did not give, each once. They may be of jobs that ran on another node."""
    said = {row["note"] for row in _read(earlier)}
    jobs = defaultdict(list)
    for row in _read(notes):
        jobs[row["note"]].append(row["about"])
    lines = [
        _in_a_line(f"warning: {first}{f' and {len(others)} more' if others else ''}: {note}")
        for note, (first, *others) in jobs.items()
        if note not in said
    ][:MOST_WARNINGS]
    if lines and len(lines) < len(jobs):
        lines.append(f"All {len(jobs)} warnings are in {notes}.")
    return lines


def _figure(row: Row, column: str) -> str:
    value, low, high = (row[column + suffix] for suffix in ("", "_low", "_high"))
    return f"{float(value):.3f}" + (f" ({float(low):.3f} to {float(high):.3f})" if low else "")


def _name(row: Row) -> str:
    name = row["model"] + ("" if row["method"] == "supervised" else f" {row['method']}")
    return name if row["trained_on"] in (row["dataset"], "none") else f"{name} from {row['trained_on']}"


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
    """The rows of each main test set, and of each other one that has a method which those before it lack."""
    cells = defaultdict(list)
    for row in rows:
        if not ranks_as_its_original(row["method"], row["ranked_by"]):
            cells[row["task"], row["dataset"], row["test_set"]].append(row)
    shown: dict[tuple[str, str], set[tuple[str, ...]]] = defaultdict(set)
    kept = set()
    for name in (*MAIN_TEST_SETS, FIRST_REPEAT, "small"):
        for (task, dataset, test_set), members in cells.items():
            methods = {tuple(row[key] for key in _METHOD) for row in members}
            if test_set == name and not methods <= shown[task, dataset]:
                shown[task, dataset] |= methods
                kept.add((task, dataset, test_set))
    return [members for cell, members in cells.items() if cell in kept or cell[2] == "all"]


def _identity(row: Row) -> tuple[str | None, ...]:
    return tuple(map(row.get, ("task", "dataset", "test_set", *_METHOD, "score", "status")))


def _table(members: list[Row], earlier: set[tuple[str | None, ...]]) -> list[str]:
    """The leaders, each model's best row that is new, and whatever failed."""
    first = members[0]
    title = f"{first['task']} on {first['dataset']}, test set {first['test_set']}"
    if not first["rank"] and len({row["status"] for row in members}) == 1:
        return [f"{title}: {first['status']}", ""]
    new = {row["model"]: row for row in reversed(members) if _identity(row) not in earlier}
    shown = [
        row
        for place, row in enumerate(members)
        if place < TOP or row is new.get(row["model"]) or row["status"].startswith("failed")
    ]
    has_leader = bool(first["vs_best_low"])
    of_all = [note for note in split_notes(first["notes"]) if all(note in split_notes(row["notes"]) for row in members)]
    lines = []
    for row in shown:
        remarks = [note for note in split_notes(row["notes"]) if note not in of_all]
        if has_leader and row["tier"] == "1" and row["rank"] != "1":
            remarks.insert(0, "tied with the best")
        place = row["rank"] if has_leader and row["rank"] else "-"
        if row["rank"]:
            lines.append([f"  {place}", _name(row), _figure(row, "score"), "; ".join(remarks)])
        else:
            lines.append(["  -", _name(row), "", row["status"]])
    if first["test_set"] == "small" and first["prevalence_weighted"]:
        whole = float(first["prevalence_weighted"])
        if abs(float(first["prevalence"]) - whole) > 0.1 * whole:
            of_all.append("this draw is rich in positives, so the `_weighted` columns hold the split's AUPRC")
    heading = f"{title}: {first['ranked_by']} (95% interval)" if first["rank"] else title
    return [heading, *_aligned(lines), *(f"  Note: {note}." for note in of_all), ""]


def top_rows(leaderboard: Path, earlier: Path | None = None) -> str:
    """`earlier` is the last run's leaderboard."""
    rows = _read(leaderboard)
    known = set(map(_identity, _read(earlier))) if earlier else set()
    lines = [line for members in _compared(rows) for line in _table(members, known)]
    if any(row["data"] == "synthetic" for row in rows):
        lines.append("Rows on synthetic data show that the workflow runs; they say nothing about patients.")
    return "\n".join(["", *lines, f"All {len(rows)} rows are in {leaderboard}.", ""])


def publish(tables: Path, report: list[Path], leaderboard: Path) -> None:
    write_text(leaderboard, (tables / "leaderboard.csv").read_text(encoding="utf-8"))
    outdated = Path(paths.OUTDATED)
    lines = warnings(tables / "notes.csv", outdated / tables.name / "notes.csv")
    lines += [top_rows(leaderboard, outdated / leaderboard.name), *published_rows(tables / "published.csv")]
    print(*lines, *(f"The site is {index}." for index in report), sep="\n")
