"""Our figures beside the published ones."""

from typing import Any

import polars as pl

from icubench.report import charts
from icubench.report.blocks import Figure, Section, Table, dollars, number
from icubench.report.inputs import IS_LLM, Inputs, by
from icubench.report.papers import TITLES, paper_tables
from icubench.report.split_summary import split_count

USAGE = {
    "tokens_in_per_sample": "Input tokens",
    "tokens_out_per_sample": "Output tokens",
    "seconds_per_sample": "Seconds",
}
HEATMAPS = {"pulse_figure26": "auprc", "pulse_figure27": "auroc", "pulse_figure28": "auprc"}


def _cell(inputs: Inputs, row: dict[str, Any], name: str) -> str:
    value = row[name]
    if isinstance(value, int) and not name.startswith("paper_") and name != "cells":
        return split_count(inputs.disclosure, row, name)
    if name.endswith("cost_per_sample"):
        return dollars(value)
    if isinstance(value, int | float):
        return number(value, 0 if isinstance(value, int) or "tokens" in name else 3)
    return value or ""


def _figures(inputs: Inputs, name: str, table: pl.DataFrame) -> list[Figure]:
    small = inputs.board.filter(test_set="small").drop_nulls("auroc")
    marks = inputs.marks(small)
    datasets = ", ".join(small.filter(IS_LLM)["dataset"].unique().sort())
    method = pl.when(pl.col("method") != "supervised").then("method")
    label = pl.concat_str("model", method, separator=" · ", ignore_nulls=True)
    if metric := HEATMAPS.get(name):
        rows = table.filter(pl.col("task") != "all").with_columns(
            name="model" if name == "pulse_figure26" else label, cell=pl.format("{} · {}", "task", "dataset")
        )
        rows = rows.sort(-pl.col(metric).mean().over("name"), "name")
        chart = len(rows) and charts.heatmap(rows, "cell", "name", metric, metric.upper(), ".3f")
        return [Figure(name, TITLES[name].partition(": ")[2], chart, marks)] if chart else []
    if name == "pulse_figure12":
        return [
            Figure(
                f"{name}-{value}-{task}",
                f"{task} · {datasets}: {title.lower()} per sample",
                charts.heatmap(rows, "method", "model", value, title, ".3~r" if title == "Seconds" else ",.0f"),
                marks,
            )
            for value, title in USAGE.items()
            for (task,), rows in by(table.drop_nulls(value), "task")
        ]
    if name == "pulse_figure5" and len(rows := table.drop_nulls("tokens_per_second")):
        rows = rows.with_columns(name=label, family=pl.lit("LLM"))
        axes = ("seconds_per_sample", "tokens_per_second")
        chart = charts.scatter(rows, *axes, ("Seconds per sample", "Tokens per second"), rows.clear(), unit=False)
        return [Figure("throughput", f"Throughput on {datasets}", chart, marks)]
    return []


def sections(inputs: Inputs) -> list[Section]:
    result = []
    for name, table in paper_tables(inputs).items() if inputs.papers else ():
        if name.partition("_")[0] not in inputs.papers:
            continue
        rows = [
            {column.replace("_", " "): _cell(inputs, row, column) for column in row if column != "controls"}
            for row in table.to_dicts()
        ]
        text = (
            "Columns that start with 'paper' are the published values, on the full databases. "
            "Invalid answers are treated as in the paper: PULSE scores them as 0.5, and CARE leaves them out. "
            f"config/{name.partition('_')[0]}.yaml runs the whole experiment."
        )
        blocks = [*_figures(inputs, name, table), Table(name, "", rows)]
        result.append(Section(TITLES[name], text, blocks))
    return result
