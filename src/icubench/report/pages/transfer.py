"""What a new hospital should do: models moved to it, and how many local labels it takes to overtake them."""

from typing import Any

import polars as pl

from icubench.config.traits import FIRST_REPEAT, MAIN_TEST_SETS
from icubench.evaluation.notes import ON_TRANSFER, UNLINKABLE
from icubench.report import charts, learning
from icubench.report.blocks import Card, Figure, Section, Table, interval, number
from icubench.report.inputs import IS_FITTED, IS_LLM, IS_NUMBER, IS_RECALIBRATED, NAME, Inputs, by, read_table

_CURVE = pl.coalesce(
    pl.format("{} adapted from {}", "local_model", "adapted_from"), pl.format("{} from scratch", "local_model")
).alias("curve")
_IS_RIVAL = (
    ((pl.col("family") == "Transferred") | ~IS_FITTED) & (pl.col("trained_on") != pl.col("dataset")) & ~IS_RECALIBRATED
)
_BEST_FIRST: dict[str, Any] = {"by": "auroc", "descending": True, "maintain_order": True}


def _best(rows: pl.DataFrame) -> list[dict[str, Any]]:
    """The best row on the widest test set that has any, or none."""
    for name in ("full", FIRST_REPEAT, "small"):
        if len(own := rows.filter(test_set=name)):
            return own.sort(**_BEST_FIRST).head(1).to_dicts()
    return []


def _when_local_wins(inputs: Inputs, start: dict[str, Any]) -> str:
    crossings = inputs.crossings.with_columns(NAME, _CURVE)
    own = crossings.filter(**{key: start[key] for key in ("task", "dataset", "test_set", "name")})
    if own.is_empty():
        return ""
    first = own.sort("stays_to_lead", nulls_last=True).row(0, named=True)
    if first["stays_to_lead"] is None:
        return f"No model with up to {first['stays_tried']:,} labelled stays overtakes it."
    noise = "" if first["stays_to_lead_clearly"] else ", within noise"
    return f"{first['curve']} overtakes it from {first['stays_to_lead']:,} labelled stays{noise}."


def _start(free: pl.DataFrame) -> dict[str, Any]:
    """An LLM and a transferred model are compared on the small test set, and the winner shown on its widest."""
    small = free.filter(test_set="small")
    winner = _best(small if len(small) else free)[0]
    if winner["family"] != "LLM":
        return _best(free.filter(~IS_LLM))[0]
    return _best(free.filter(name=winner["name"]))[0]


def _advice(inputs: Inputs, rows: pl.DataFrame, free: pl.DataFrame) -> Card:
    start = _start(free)
    is_chance = start["auroc_low"] is None or start["auroc_low"] <= 0.5
    headline = "Collect labels: nothing without them beats chance" if is_chance else f"Start with {start['name']}"
    options = {
        "Transferred": free.filter(~IS_LLM),
        "LLM": free.filter(IS_LLM),
        "Adapted": rows.filter(family="Adapted"),
        "Trained here": rows.filter(~IS_RECALIBRATED, family="Fitted here"),
    }
    lines = []
    for label, own in options.items():
        for row in _best(own):
            where = ", small test set" if row["test_set"] == "small" else ""
            lines.append((f"{label}: {row['name']}{where}", interval(row, "auroc")))
    adapted = inputs.day_zero.filter(task=start["task"], dataset=start["dataset"], test_set="full")
    if options["Adapted"].is_empty():
        last = adapted.drop_nulls(["adapted_from", "auroc"]).filter(pl.col("stays") == pl.col("stays").max())
        for row in last.with_columns(_CURVE).sort(**_BEST_FIRST).head(1).to_dicts():
            lines.append((f"Adapted: {row['curve']}, {row['stays']:,} stays", interval(row, "auroc")))
    marks = [mark for mark in inputs.marks(free) if not mark.startswith("test set")]
    text = "" if is_chance else _when_local_wins(inputs, start)
    return Card(f"{start['task']} · {start['dataset']}", headline, text, marks, lines)


def advice(inputs: Inputs) -> Section:
    scored = inputs.board.filter(pl.col("test_set").is_in(["full", FIRST_REPEAT, "small"])).drop_nulls("auroc")
    cards = []
    for _, rows in by(scored, "task", "dataset"):
        if len(free := rows.filter(_IS_RIVAL, pl.col("family") != "Control, no LLM", local_labels=0)):
            cards.append(_advice(inputs, rows, free))
    text = "The AUROC of the best method of each kind. It is picked on the same rows, so it is a little flattered."
    return Section("What should a new hospital do?", text, cards)


def _curves(inputs: Inputs) -> list[Figure]:
    curves = inputs.day_zero.drop_nulls("auroc").with_columns(_CURVE)
    figures = []
    for (task, dataset, test_set, model), rows in by(curves, "task", "dataset", "test_set", "local_model"):
        here = inputs.board.filter(task=task, dataset=dataset, test_set=test_set)
        if test_set == "small" and here.filter(~IS_FITTED).is_empty():
            continue
        rivals = here.filter(_IS_RIVAL).drop_nulls("auroc").sort(**_BEST_FIRST)
        chart = learning.chart(rows, rivals.unique("family", keep="first", maintain_order=True))
        name = f"day-zero-{task}-{dataset}-{model}" + ("-small" if test_set == "small" else "")
        figures.append(Figure(name, f"{task} · {dataset} · {model}", chart, inputs.marks(here)))
    return figures


def _crossings(inputs: Inputs) -> Table:
    table = [
        {"Task": row["task"], "Dataset": row["dataset"], "Test set": row["test_set"], "Model": row["curve"]}
        | {"Stays to lead": number(row["stays_to_lead"], 0) or "not reached"}
        | {"Rival": row["name"], "Rival's AUROC": number(row["auroc"])}
        | {
            "Rival's local labels": inputs.disclosure.count(row["local_labels"], row["dataset"])
            if row["local_labels"]
            else "0"
        }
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
    rows = _of_transferred_models(inputs).filter(unscored)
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
            "Day zero",
            "AUROC against the number of labelled local stays. A level line is a method that is not fitted here, with "
            "its leaderboard score; the best transferred model and the best LLM are drawn, and the table has them all. "
            "A curve is fitted anew on each number of stays, of which a fifth serves for validation, so it ends near "
            "the leaderboard's local score and not on it. A lead is clear when its paired 95% interval excludes zero "
            "from then on.",
            [*_curves(inputs), _crossings(inputs)],
        ),
        Section(
            "Transfer matrix",
            "AUROC with no refit and with the source's own preprocessing.",
            [*_matrices(inputs), _not_drawn(inputs), _cautions(inputs)],
        ),
    ]
