"""The leaderboard's top rows, as the run prints them when it ends."""

import csv
from collections import defaultdict
from pathlib import Path

TOP = 3
FEW_POSITIVES = 10


def _line(row: dict[str, str]) -> list[str]:
    metric = row["ranked_by"]
    name = row["model"] + ("" if row["method"] == "supervised" else f" {row['method']}")
    name += "" if row["trained_on"] in (row["dataset"], "none") else f" from {row['trained_on']}"
    value, low, high = (float(row[metric + suffix] or "nan") for suffix in ("", "_low", "_high"))
    notes = ["tied with the best"] * (row["tier"] == "1" and row["rank"] != "1")
    if row["rank"] == "1" and int(row["positive_patients"]) < FEW_POSITIVES:
        notes.append(f"test patients with the outcome: only {row['positive_patients']}")
    figure = f"{value:.3f} ({low:.3f} to {high:.3f})"
    return [row["task"], row["dataset"], row["rank"], name, metric, figure, ", ".join(notes)]


def top_rows(leaderboard: Path) -> str:
    with leaderboard.open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    wide = {(row["task"], row["dataset"]) for row in rows if row["test_set"] == "full"}
    cells = defaultdict(list)
    for row in rows:
        cell = row["task"], row["dataset"]
        is_main = row["test_set"] in ("full", "locked") or (row["test_set"] == "small" and cell not in wide)
        if row["rank"] and is_main and row["method"] != "recalibrated":
            cells[cell].append(_line(row))
    shown = [line for lines in cells.values() for line in lines[:TOP]]
    table = [["task", "dataset", "rank", "model", "metric", "value (95% interval)", ""], *shown]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip() for line in table]
    if any(row["data"] == "synthetic" for row in rows):
        lines.append("Rows on synthetic data show that the workflow runs; they say nothing about patients.")
    unranked = (row for row in rows if not row["rank"] and row["test_set"] != "pool")
    lines += dict.fromkeys(
        f"{row['model'] + ' on ' if row['status'].startswith('failed') else ''}{row['task']}, {row['dataset']}: "
        + row["status"]
        for row in unranked
    )
    return "\n".join(["", *lines, f"All {len(rows)} rows are in {leaderboard}.", ""])
