"""What a new hospital should do: models moved to it, and how many local labels it takes to overtake them."""

from typing import Any

import polars as pl

from icubench.config.traits import MAIN_TEST_SETS
from icubench.evaluation.notes import ON_TRANSFER, UNLINKABLE
from icubench.report import charts, learning
from icubench.report.blocks import Card, Figure, Section, Table, interval, number
from icubench.report.inputs import IS_FITTED, IS_NUMBER, IS_RECALIBRATED, NAME, Inputs, by, read_table

_CURVE = pl.coalesce(
    pl.format("{} adapted from {}", "local_model", "adapted_from"), pl.format("{} from scratch", "local_model")
).alias("curve")
_IS_RIVAL = (
    ((pl.col("family") == "Transferred") | ~IS_FITTED) & (pl.col("trained_on") != pl.col("dataset")) & ~IS_RECALIBRATED
)
_BEST_FIRST: dict[str, Any] = {"by": "auroc", "descending": True, "maintain_order": True}


def _change(crossings: pl.DataFrame) -> str:
    if crossings.is_empty():
        return "no day-zero curve says when local labels change that"
    first = crossings.sort("stays_to_lead_clearly", "stays_to_lead", nulls_last=True).row(0, named=True)
    if first["stays_to_lead"] is None:
        return f"no model with up to {first['stays_tried']:,} labelled local stays overtakes it"
    lead = f"{first['curve']} leads it from {first['stays_to_lead']:,} labelled local stays on"
    if first["stays_to_lead_clearly"] is None:
        return f"{lead}, though within noise up to {first['stays_tried']:,}"
    return f"{lead}, and by more than noise from {first['stays_to_lead_clearly']:,}"


def _answer(inputs: Inputs, rivals: pl.DataFrame, crossings: pl.DataFrame) -> Card:
    best, *rest = rivals.sort(**_BEST_FIRST).to_dicts()
    against = crossings.filter(**{key: best[key] for key in ("task", "dataset", "test_set", "name")})
    text = f"With no labels, {best['name']} scores best on the {best['test_set']} test set"
    if best["auroc_low"] is None or best["auroc_low"] <= 0.5:
        text += ", but cannot be told from chance"
    elif rest and rest[0]["auroc"] >= best["auroc_low"]:
        text += f", with {rest[0]['name']} inside its interval"
    text += f"; {_change(against)}"
    text += ", and so few test patients make all this weak evidence." if best["tiny"] else "."
    title = f"{best['task']} · {best['dataset']}"
    return Card(title, best["name"], f"AUROC {interval(best, 'auroc')}", text, inputs.marks(rivals))


def _answers(inputs: Inputs) -> list[Card]:
    crossings = inputs.crossings.with_columns(NAME, _CURVE)
    free = inputs.board.filter(_IS_RIVAL, pl.col("test_set").is_in(["full", "small"]), local_labels=0)
    cards = []
    for _, rows in by(free.drop_nulls("auroc"), "task", "dataset"):
        full = rows.filter(test_set="full")
        small = rows.filter(test_set="small")
        cards.append(_answer(inputs, small if len(small) > len(full) else full, crossings))
    return cards


def _curves(inputs: Inputs) -> list[Figure]:
    curves = inputs.day_zero.drop_nulls("auroc").with_columns(_CURVE)
    figures = []
    for (task, dataset, test_set), rows in by(curves, "task", "dataset", "test_set"):
        here = inputs.board.filter(task=task, dataset=dataset, test_set=test_set)
        if test_set == "small" and here.filter(~IS_FITTED).is_empty():
            continue
        rivals = here.filter(_IS_RIVAL).drop_nulls("auroc").sort(**_BEST_FIRST)
        chart = learning.chart(rows, rivals.unique(["family", "model"], keep="first", maintain_order=True))
        name = f"day-zero-{task}-{dataset}" + ("-small" if test_set == "small" else "")
        figures.append(Figure(name, f"{task} · {dataset} · {test_set} test set", chart, inputs.marks(here)))
    return figures


def _crossings(inputs: Inputs) -> Table:
    table = [
        {"Task": row["task"], "Dataset": row["dataset"], "Test set": row["test_set"], "Local model": row["curve"]}
        | {"Rival": row["name"], "Rival's AUROC": number(row["auroc"])}
        | {
            "Rival's local labels": inputs.disclosure.count(row["local_labels"], row["dataset"])
            if row["local_labels"]
            else "0"
        }
        | {"Stays to lead": number(row["stays_to_lead"], 0) or "not reached"}
        | {"Stays to lead clearly": number(row["stays_to_lead_clearly"], 0) or "not reached"}
        for row in inputs.crossings.with_columns(NAME, _CURVE).to_dicts()
    ]
    return Table("day_zero", "When the local model wins", table, ("Task", "Dataset", "Test set"))


def _of_transferred_models(inputs: Inputs) -> pl.DataFrame:
    """Their rows at home too."""
    rows = inputs.board.filter(pl.col("test_set").is_in([*MAIN_TEST_SETS, "all"]), method="supervised")
    return rows.filter((pl.col("family") != "Fitted here").any().over("task", "model")).sort("task", "model")


def _matrices(inputs: Inputs) -> list[Figure]:
    return [
        Figure(
            f"transfer-{task}-{model}" + ("-all" if test_set == "all" else ""),
            f"{task} · {model} · {test_set} test set",
            charts.matrix(rows, "dataset", "trained_on", "auroc", ("Tested on", "Trained on")),
            inputs.marks(rows),
        )
        for (task, model, test_set), rows in by(
            _of_transferred_models(inputs).drop_nulls("auroc"), "task", "model", "test_set"
        )
    ]


def _not_drawn(inputs: Inputs) -> Table:
    unscored = pl.col("auroc").is_null() & ~IS_NUMBER
    rows = pl.concat(
        [_of_transferred_models(inputs).filter(unscored), inputs.board.filter(_IS_RIVAL, ~IS_FITTED, unscored)]
    )
    table = [
        {"Task": row["task"], "Dataset": row["dataset"], "Test set": row["test_set"], "Method": row["name"]}
        | {"Why": row["status"]}
        for row in rows.to_dicts()
    ]
    return Table("transfer-not-drawn", "Not drawn, for want of a score", table)


def _cautions(inputs: Inputs) -> Table:
    left_out = read_table(inputs.tables / "notes.csv").filter(about=ON_TRANSFER)["note"]
    transferred = inputs.main.filter(pl.col("notes").str.contains(UNLINKABLE, literal=True))
    unlinked = [
        f"{dataset} from {origin}: {UNLINKABLE}." for (dataset, origin), _ in by(transferred, "dataset", "trained_on")
    ]
    # A note's count is of two datasets, so it is written as for the one with the stricter rules.
    strictest = max(inputs.configured, key=inputs.disclosure.rounds)
    notes = [{"Note": inputs.disclosure.text(note, strictest)} for note in (*left_out, *unlinked)]
    return Table("transfer-cautions", "Shared patients", notes)


def sections(inputs: Inputs) -> list[Section]:
    return [
        Section(
            "What should a new hospital do?",
            "Each answer uses the largest test set on which all methods without local labels were scored. The best of "
            "them is picked on those same rows, so its score is a little flattered.",
            "Set `transfer: true` in a config with two or more datasets, or add an LLM.",
            _answers(inputs),
        ),
        Section(
            "Day zero",
            "AUROC against the number of labelled local stays. A level line is a method that is not fitted here, with "
            "its leaderboard score; of a model's sources or prompts the best is drawn, and the table has them all. "
            "A curve is fitted anew on each number of stays, of which a fifth serves for validation, so it ends near "
            "the leaderboard's local score and not on it. A lead is clear when its paired 95% interval excludes zero "
            "from then on.",
            "Set `day_zero: {models: [lightgbm], adapt: true}` in the config.",
            [*_curves(inputs), _crossings(inputs)],
        ),
        Section(
            "Transfer matrix",
            "AUROC with no refit and with the source's own preprocessing.",
            "Set `transfer: true` in a config with two or more datasets.",
            [*_matrices(inputs), _not_drawn(inputs), _cautions(inputs)],
        ),
    ]
