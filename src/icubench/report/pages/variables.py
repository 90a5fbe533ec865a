"""What a model uses, and how a site's inputs differ from those that a pack was trained on."""

from typing import Any

import polars as pl

from icubench.evaluation.results import CELL, ENTRY
from icubench.report import charts
from icubench.report.blocks import Figure, Section, Table, interval, number, share
from icubench.report.curves import leaders
from icubench.report.inputs import IS_EXTERNAL, NAME, Inputs, by

MOST_VARIABLES = 12


def importance(inputs: Inputs, scored: pl.DataFrame) -> Section:
    rows = inputs.table("importance").filter(~inputs.disclosure.is_small())
    rows = rows.join(scored, on=CELL + ENTRY, how="semi", maintain_order="left").with_columns(NAME)
    rows = rows.with_columns(variable=pl.Series(map(inputs.label_of, rows["variable"]), dtype=pl.String))
    blocks: list[Figure | Table] = []
    for _, models in by(scored.join(rows, on=CELL + ENTRY, how="semi", maintain_order="left"), *CELL):
        is_number = models["is_number"][0]
        best = models.head(2) if is_number else leaders(models, 2)
        own = rows.join(best, on=CELL + ENTRY, how="semi", maintain_order="left")
        largest = own.filter(pl.int_range(pl.len()).over("name") < MOST_VARIABLES)["variable"]
        own = own.filter(pl.col("variable").is_in(largest.implode()))
        name, title = inputs.naming(models)
        if len(own):
            chart = charts.dots(own, "importance", "MAE gained" if is_number else "AUROC lost", "variable", "name")
            blocks.append(Figure(f"importance-{name}", f"{title}: importance", chart, inputs.marks(models)))
        table = [
            {"Model": row["name"], "Variable": row["variable"], "Importance": interval(row, "importance")}
            for row in rows.to_dicts()
        ]
        blocks.append(Table(f"importances-{name}", f"{title}: importance of each variable", table, ("Model",)))
    text = "The importance of each variable on test stays. It says what a model leans on, not what causes the outcome."
    return Section("What does it use?", text, blocks)


def _shift(here: dict[str, Any], there: dict[str, Any]) -> float | None:
    """The standardised mean difference."""
    if here.get("mean") is None or there.get("mean") is None:
        return None
    spread = ((here["sd"] ** 2 + there["sd"] ** 2) / 2) ** 0.5
    return (here["mean"] - there["mean"]) / spread if spread else None


def _quartiles(distribution: dict[str, Any]) -> str:
    return "{1:g} [{0:g}, {2:g}]".format(*distribution["quartiles"]) if distribution.get("quartiles") else ""


def drift(inputs: Inputs, scored: pl.DataFrame) -> Section:
    tables = []
    for row in scored.filter(IS_EXTERNAL, test_set="all").to_dicts():
        known = inputs.external.get(tuple(row[name] for name in CELL + ENTRY), {})
        compared = [(each["variable"], each["here"], each["in_training"]) for each in known.get("drift", [])]
        compared.sort(
            key=lambda each: -max(abs(_shift(*each[1:]) or 0), abs(each[1]["measured"] - each[2]["measured"]))
        )
        table = [
            {"Variable": inputs.label_of(name), "Standardised difference": number(_shift(here, there), 2)}
            | {"Measured here": share(here["measured"]), "Measured in training": share(there["measured"])}
            | {"Median [IQR] here": _quartiles(here), "Median [IQR] in training": _quartiles(there)}
            for name, here, there in compared
        ]
        title = f"{row['name']} on {row['dataset']}"
        tables.append(Table(f"drift-{row['base_task']}-{row['dataset']}-{row['model']}", title, table))
    text = "Each variable's latest value at one sample of each patient, beside the model card's, by their shift."
    return Section("How do the inputs differ from training?", text, tables)
