"""The first page: who leads, whether that is more than noise, and every row."""

from typing import Any

import polars as pl

from icubench.config.traits import LOWER_IS_BETTER
from icubench.evaluation import comparison
from icubench.evaluation.intervals import FEW_CASES
from icubench.evaluation.results import CELL
from icubench.report.blocks import Card, Section, Table, dollars, interval, number, share
from icubench.report.inputs import IS_LLM, IS_RECALIBRATED, Inputs, by

METRIC_NAMES = {
    **{"auroc": "AUROC", "auprc": "AUPRC", "mcc": "MCC", "balanced_accuracy": "Balanced accuracy"},
    **{"utility": "Utility", "min_se_ppv": "Min(sensitivity, PPV)", "mae": "MAE"},
}
# Recalibration keeps a model's ranking, so by AUROC it would only tie with itself.
_RANKS_AS_ITS_ORIGINAL = (IS_RECALIBRATED & pl.col("ranked_by").is_in(["auroc", "auprc"])).fill_null(False)


def _best_llm(rows: pl.DataFrame) -> str:
    """For an LLM that does not lead."""
    llms = rows.filter(IS_LLM, ~_RANKS_AS_ITS_ORIGINAL).drop_nulls("rank")
    if llms.height and llms["rank"][0] > 1:
        row = llms.row(0, named=True)
        return f" The best LLM is {row['name']}, at rank {row['rank']} with {_score(row)}."
    return ""


def _card(inputs: Inputs, task: str, dataset: str, rows: pl.DataFrame) -> Card:
    title = f"{task} · {dataset}"
    marks = inputs.marks(rows)
    ranked = rows.filter(pl.col("rank").is_not_null(), ~_RANKS_AS_ITS_ORIGINAL).to_dicts()
    if not ranked:
        return Card(title, "No ranking", "", f"{rows['status'][0].capitalize()}.", marks)
    best = ranked[0]
    rest = ranked[1:]
    cases = best["patients"] if best["is_number"] else min(best["positive_patients"], best["negative_patients"])
    if cases < FEW_CASES:
        whole = "The test set" if best["is_number"] else "A class"
        text = f"{whole} has fewer than {FEW_CASES} test patients, which is too few to tell methods apart."
        return Card(title, "No leader", "", text + _best_llm(rows), marks)
    sign, nearer, farther = (1, "_low", "_high") if best["ranked_by"] in LOWER_IS_BETTER else (-1, "_high", "_low")
    tied = [row for row in rest if row["tier"] == 1 or sign * (row[f"vs_best{nearer}"] or sign) <= 1e-9]
    if not rest:
        text = "The only method scored here."
    elif tied:
        others = f" and {len(tied) - 1} more" if len(tied) > 1 else ""
        text = f"Within noise: it cannot be told from {tied[0]['name']}{others}."
    elif rest[0]["vs_best_high"] is None:
        text = f"More than noise ahead of {rest[0]['name']}."
    else:
        gap = [sign * rest[0][f"vs_best{end}"] for end in ("", nearer, farther)]
        text = f"More than noise: {gap[0]:.3f} ({gap[1]:.3f} to {gap[2]:.3f}) ahead of {rest[0]['name']}."
    figure = f"{METRIC_NAMES[best['ranked_by']]} {_score(best)}"
    text += _best_llm(rows)
    text += f" Note: {best['notes']}." if best["notes"] else ""
    return Card(title, best["name"], figure, text, marks)


def _score(row: dict[str, Any]) -> str:
    if not row["ranked_by"]:
        return str(row["status"].partition(":")[0])
    return interval(row, row["ranked_by"]) or "withheld"


def _by_dataset(inputs: Inputs) -> list[Table]:
    """For each task and test set, a row for each method and a column for each dataset."""
    tables = []
    for (task, test_set), rows in by(inputs.compared.filter(~_RANKS_AS_ITS_ORIGINAL), "task", "test_set"):
        if not (metrics := rows["ranked_by"].drop_nulls()).is_empty():
            # A dataset may be called Model, and a no-break space keeps its column apart.
            columns = {
                name: name + "\N{NO-BREAK SPACE}" if name == "Model" else name
                for name in rows["dataset"].unique().sort()
            }
            scores = {(row["name"], row["dataset"]): _score(row) for row in rows.to_dicts()}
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


def _row(inputs: Inputs, row: dict[str, Any], ranking: set[str]) -> dict[str, str]:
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
        # The score that ranks a row stands beside its model, which is all that a phone shows at once.
        **({"Score": _score(row), "Ranked by": METRIC_NAMES.get(row["ranked_by"], "")} if len(ranking) > 1 else {}),
        **{METRIC_NAMES[name]: interval(row, name) for name in ("utility", "min_se_ppv", "mae") if name in ranking},
        "AUROC": interval(row, "auroc"),
        "AUPRC": interval(row, "auprc"),
        "MCC": interval(row, "mcc"),
        "Caution": ", ".join(marks),
        "Valid": share(row["valid_rate"]),
        "$/sample": dollars(row["cost_per_sample"]),
        "Status": row["status"],
        "Notes": row["notes"] or "",
        "SD over folds": number(row["auroc_sd"]) if row["folds"] else "",
        "Balanced accuracy": interval(row, "balanced_accuracy"),
        "Kind": row["family"],
        "History": row["history"] or "",
        "Sees the hour": {"true": "yes", "false": "no"}.get(row["sees_hour"], "unknown"),
        "Protocol": row["protocol"],
        "Samples": inputs.disclosure.count(row["n"], row["dataset"]),
        "Positive": inputs.disclosure.count(row["positives"], row["dataset"]),
    }


def _published(inputs: Inputs) -> list[Section]:
    rows = [
        {
            "Task": row["task"],
            "Metric": METRIC_NAMES[row["metric"]],
            "Ours": interval(row, "ours"),
            "Model": row["model"] or "",
            "Published": f"{row['published']:g}",
            "By": row["by"],
            "Setting": row["setting"],
            "Comparable": row["comparable"],
        }
        for row in inputs.table("published").sort(pl.col("ours").is_null(), maintain_order=True).to_dicts()
    ]
    text = "Each stands beside the leader among our rows that were made most like it, if this run has any."
    return [Section("Published scores", text, "", [Table("published", "", rows)])] if rows else []


def sections(inputs: Inputs) -> list[Section]:
    ranking = set(inputs.board["ranked_by"].drop_nulls())
    hidden_rows = frozenset(
        inputs.board.select(pl.arg_where(_RANKS_AS_ITS_ORIGINAL | (IS_RECALIBRATED & pl.col("withheld")))).to_series()
    )
    rows = [_row(inputs, row, ranking) for row in inputs.board.to_dicts()]
    failed = inputs.board.filter(pl.col("status").str.starts_with("failed"))
    failures = [
        Card(f"{task} · {dataset}", f"{', '.join(part['name'].unique().sort())} failed", "", "", ["failed"])
        for (task, dataset), part in by(failed, "task", "dataset")
    ]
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
            "Who leads",
            "A lead counts as more than noise when its paired difference from every other method excludes zero, by "
            "95% intervals over resampled patients that hold for all pairs at once. LLMs are compared on the small "
            "test set, which then has a card of its own.",
            "List a model under `models` in the config.",
            failures + [_card(inputs, task, name, part) for (task, name, _), part in by(inputs.compared, *CELL)],
        ),
        *_published(inputs),
        Section(
            "Leaderboard",
            "Brackets hold 95% intervals. Rows of one test set share their samples, and rows of one tier cannot be "
            "told from that tier's best. An invalid answer counts against its model. "
            "Select a heading to sort.",
            "List a model under `models` in the config.",
            [Table("leaderboard", "", rows, ("Task", "Dataset", "Test set", "Kind"), hidden_rows)],
        ),
        Section(
            "Models by dataset",
            "The leaderboard in the shape of a paper's table.",
            "No method has a score yet.",
            _by_dataset(inputs),
        ),
        Section(
            "Over all tasks and datasets",
            "Means over the cells (task and dataset) in which every listed method has a score.",
            "The methods share no cell yet. Run them on the same tasks and datasets.",
            [Table("summary", "", summary, ("Test set",))],
        ),
    ]
