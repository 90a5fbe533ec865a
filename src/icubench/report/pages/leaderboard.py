"""Every row of the leaderboard, and the views across tasks, datasets and protocols."""

from typing import Any

import polars as pl

from icubench.config.traits import LOWER_IS_BETTER
from icubench.evaluation import comparison
from icubench.report import charts
from icubench.report.blocks import METRIC_NAMES, Figure, Section, Table, dollars, interval, number, share
from icubench.report.inputs import IS_LOCAL, IS_RECALIBRATED, Inputs, by
from icubench.report.pages.ranking import RANKS_AS_ITS_ORIGINAL, score

_SHOWN = {"Task", "Dataset", "Test set", "Rank", "Tier", "Model", "Score", "Ranked by", "Caution", "Status"}


def _by_dataset(inputs: Inputs) -> list[Table]:
    """For each task and test set, a row for each method and a column for each dataset."""
    tables = []
    for (task, test_set), rows in by(inputs.compared.filter(~RANKS_AS_ITS_ORIGINAL), "task", "test_set"):
        metrics = rows["ranked_by"].drop_nulls()
        if len(metrics) and rows["dataset"].n_unique() > 1:
            # A dataset may be called Model, and a no-break space keeps its column apart.
            columns = {
                name: name + "\N{NO-BREAK SPACE}" if name == "Model" else name
                for name in rows["dataset"].unique().sort()
            }
            scores = {(row["name"], row["dataset"]): score(row) for row in rows.to_dicts()}
            order = rows.group_by("name").agg(pl.col(metrics[0]).mean())
            order = order.sort(
                metrics[0], "name", descending=[metrics[0] not in LOWER_IS_BETTER, False], nulls_last=True
            )
            table = [
                {"Model": model} | {title: scores.get((model, name), "") for name, title in columns.items()}
                for model in order["name"]
            ]
            title = f"{task}: {METRIC_NAMES[metrics[0]]} on the {test_set} test set"
            tables.append(Table(f"models-{task}-{test_set}", title, table))
    return tables


def _row(inputs: Inputs, row: dict[str, Any]) -> dict[str, str]:
    applies = {"synthetic": row["data"] == "synthetic", "tiny": row["tiny"], "one-sided": row["collapsed"] == "true"}
    marks = [mark for mark in applies if applies[mark]]
    if row["decisions_withheld"] and not row["withheld"]:
        marks.append("decisions withheld")
    return {
        "Task": row["task"],
        "Dataset": row["dataset"],
        "Test set": row["test_set"],
        "Rank": number(row["rank"], 0),
        "Tier": number(row["tier"], 0),
        "Model": row["name"],
        "Score": score(row),
        "Ranked by": METRIC_NAMES.get(row["ranked_by"], ""),
        **{title: interval(row, name) for name, title in METRIC_NAMES.items()},
        "Caution": ", ".join(marks),
        "Valid": share(row["valid_rate"]),
        "$/sample": dollars(row["cost_per_sample"]),
        "Status": row["status"],
        "Notes": row["notes"] or "",
        "SD over folds": number(row["auroc_sd"]) if row["folds"] else "",
        "Kind": row["family"],
        "History": row["history"] or "",
        "Sees the hour": {"true": "yes", "false": "no"}.get(row["sees_hour"], "unknown"),
        "Protocol": row["protocol"],
        "Samples": inputs.disclosure.count(row["n"], row["dataset"]),
        "Positive": inputs.disclosure.count(row["positives"], row["dataset"]),
    }


def _protocols(inputs: Inputs) -> list[Figure]:
    scored = inputs.main.filter(IS_LOCAL, pl.col("auroc").is_not_null(), pl.col("test_set") != "locked")
    return [
        Figure(
            f"protocols-{task}-{source}-{data}",
            f"{task} · {source}: AUROC by protocol",
            charts.dots(rows.unique(["name", "protocol"], maintain_order=True), "auroc", "AUROC", colour="protocol"),
            inputs.marks(rows),
        )
        for (task, source, data), rows in by(scored, "task", "source", "data")
        if rows["protocol"].n_unique() > 1
    ]


def sections(inputs: Inputs) -> list[Section]:
    is_hidden = RANKS_AS_ITS_ORIGINAL | (IS_RECALIBRATED & pl.col("withheld"))
    hidden_rows = frozenset(inputs.board.select(pl.arg_where(is_hidden)).to_series())
    rows = [_row(inputs, row) for row in inputs.board.to_dicts()]
    hidden_columns = frozenset(name for row in rows[:1] for name in row if name not in _SHOWN)
    summary = [
        {
            "Test set": row["test_set"],
            "Model": row["model"],
            "Method": row["method"],
            "Mean rank": number(row["mean_rank"], 1),
            "Mean AUROC": number(row["mean_auroc"]),
            "Cells": str(row["cells"]),
        }
        # Not summary.csv, from whose means a withheld figure could be worked out.
        for row in comparison.summary(inputs.board.drop_nulls("rank").to_dicts())
        if row["cells"]
    ]
    return [
        Section(
            "Leaderboard",
            "Brackets hold 95% intervals. Rows of one test set share their samples, and rows of one tier cannot be "
            "told from that tier's best. An invalid answer counts against its model. Select a heading to sort. "
            "The file `leaderboard.csv` beside this page has the figures that may be shared.",
            [Table("leaderboard", "", rows, ("Task", "Dataset", "Test set", "Kind"), hidden_rows, hidden_columns)],
        ),
        Section("Models by dataset", "Each task's scores, with a column for each dataset.", _by_dataset(inputs)),
        Section(
            "Over all tasks and datasets",
            "Means over the cells (task and dataset) in which every listed method has a score.",
            [Table("summary", "", summary if len(inputs.cells) > 1 else [], ("Test set",))],
        ),
        Section(
            "Prospective beside YAIB",
            "YAIB's labels stay positive after onset and its exclusions look ahead. The cohorts differ, so the "
            "gaps are not paired.",
            _protocols(inputs),
        ),
    ]
