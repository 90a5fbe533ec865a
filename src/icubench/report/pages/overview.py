"""The first page: each task's scores at a glance."""

from dataclasses import replace

import polars as pl

from icubench.report.blocks import METRIC_NAMES, Card, Figure, Page, Section, Table, interval
from icubench.report.inputs import Inputs, by
from icubench.report.pages import transfer


def _failures(inputs: Inputs) -> list[Card]:
    failed = inputs.board.filter(pl.col("status").str.starts_with("failed"))
    return [
        Card(f"{task} · {dataset}", f"{', '.join(part['name'].unique().sort())} failed", part["status"][0], ["failed"])
        for (task, dataset), part in by(failed, "base_task", "dataset")
    ]


def _published(inputs: Inputs) -> Table:
    rows = [
        {
            "Task": row["task"],
            "Metric": METRIC_NAMES[row["metric"]],
            "Ours": interval(row, "ours"),
            "Our model": row["model"],
            "Published": f"{row['published']:g}",
            "By": row["by"],
            "Setting": row["setting"],
            "Comparable": row["comparable"],
        }
        for row in inputs.table("published").drop_nulls("ours").to_dicts()
    ]
    return Table("published", "", rows)


def sections(inputs: Inputs, of_tasks: list[Page]) -> list[Section]:
    scores = [
        replace(block, link=page.name)
        for page in of_tasks
        for block in page.sections[0].blocks
        if isinstance(block, Figure | Card)
    ]
    unscored = [
        Card(page.heading, "No model is scored", link=page.name) for page in of_tasks if not page.sections[0].filled
    ]
    scores.sort(key=lambda block: isinstance(block, Card))
    return [
        Section("Failures", "These rows have no score.", _failures(inputs)),
        Section("Who leads?", "Each task's scores with 95% intervals. Select one for its own page.", scores + unscored),
        transfer.advice(inputs),
        Section(
            "Published scores", "Each is beside the best of our rows that were made most like it.", [_published(inputs)]
        ),
    ]
