"""Prompts and workflows compared, with what they cost."""

import polars as pl

from icubench.report import charts
from icubench.report.blocks import Figure, Section, Table, dollars, interval, number, share
from icubench.report.inputs import IS_FITTED, IS_LOCAL, Inputs, by
from icubench.report.papers import with_system_message

COSTS = {"cost_per_sample": "US dollars", "tokens_per_sample": "Tokens", "seconds_per_sample": "Seconds"}


def _comparisons(inputs: Inputs) -> list[Figure]:
    scored = inputs.board.filter(pl.col("test_set") == "small", pl.col("auroc").is_not_null())
    figures = []
    for (task, dataset), rows in by(scored, "task", "dataset"):
        llms = rows.filter(~IS_FITTED).head(25)
        if len(llms):
            shown = pl.concat([rows.filter(IS_FITTED, IS_LOCAL).head(2), llms]).sort("rank")
            chart = charts.dots(shown, "auroc", "AUROC")
            figures.append(Figure(f"llms-{task}-{dataset}", f"{task} · {dataset}: AUROC", chart, inputs.marks(rows)))
    return figures


def _ablation(inputs: Inputs, llms: pl.DataFrame) -> list[Figure]:
    rows = with_system_message(llms).drop_nulls("auroc")
    figures = []
    for (task,), part in by(rows, "task"):
        means = part.group_by("system_message", "model").agg(pl.col("auroc").mean()).sort("system_message", "model")
        chart = charts.dots(means, "auroc", "Mean AUROC", label="system_message", colour="model")
        figures.append(
            Figure(
                f"system-messages-{task}",
                f"{task} · {', '.join(part['dataset'].unique().sort())}",
                chart,
                inputs.marks(part),
            )
        )
    return figures


def _fronts(inputs: Inputs, llms: pl.DataFrame) -> list[Figure]:
    figures = []
    for cost, unit in COSTS.items():
        for (task, dataset), rows in by(llms.drop_nulls(["auroc", cost]), "task", "dataset"):
            if len(rows) > 1 and (rows[cost] > 0).any():
                cheapest_first = rows.sort(cost, "auroc", descending=[False, True])
                front = cheapest_first.filter(pl.col("auroc") > pl.col("auroc").cum_max().shift(fill_value=-1))
                points = pl.concat([front, rows]).unique("name", maintain_order=True)
                chart = charts.scatter(points, cost, "auroc", (f"{unit} per sample", "AUROC"), front, unit=False)
                title = f"{task} · {dataset}: AUROC against cost"
                figures.append(Figure(f"{cost}-{task}-{dataset}", title, chart, inputs.marks(rows)))
    return figures


def sections(inputs: Inputs) -> list[Section]:
    llms = inputs.board.filter(~IS_FITTED, pl.col("test_set") != "full")
    table = [
        {
            "Task": row["task"],
            "Dataset": row["dataset"],
            "Model": row["name"],
            "AUROC": interval(row, "auroc"),
            "AUPRC": interval(row, "auprc"),
            "AUROC, valid only": number(row["auroc_valid"]),
            "Against its XGBoost": interval(row, "vs_baseline"),
            "Valid": share(row["valid_rate"]),
            "Class contradicts score": share(row["disagreement_rate"]),
            "Unsupported claims": share(row["unsupported_share"]),
            "PULSE score": number(row["pulse_score"], 1),
            "Tokens": number(row["tokens_per_sample"], 0),
            "Seconds": number(row["seconds_per_sample"], 1),
            "$": dollars(row["cost_per_sample"]),
            "Answered by": row["answered_by"] or "",
        }
        for row in llms.to_dicts()
    ]
    return [
        Section(
            "Prompts and workflows",
            "Beside the two best fitted models, on the same small test set.",
            _comparisons(inputs),
        ),
        Section(
            "Answers, tokens and cost",
            "Tokens, seconds and dollars are per sample, over all of its calls, as first paid for.",
            [Table("llms", "", table, ("Task", "Dataset"))],
        ),
        Section(
            "System messages",
            "PULSE's five cumulative system messages.",
            _ablation(inputs, llms),
        ),
        Section(
            "Cost against performance",
            "The dashed line joins the methods that nothing cheaper beats.",
            _fronts(inputs, llms),
        ),
    ]
