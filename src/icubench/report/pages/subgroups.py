"""The Performance page's section on subgroups."""

from typing import Any

import polars as pl

from icubench.evaluation.results import CELL, ENTRY
from icubench.report import charts
from icubench.report.blocks import Figure, Section, Table, interval
from icubench.report.curves import leaders
from icubench.report.inputs import Inputs, by

METRICS = {
    **{"auroc": "AUROC", "tpr": "Sensitivity", "tnr": "Specificity", "ppv": "PPV"},
    **{"calibration_intercept": "Calibration intercept", "calibration_slope": "Calibration slope"},
}
MOST_DRAWN = 20


def _names(row: dict[str, Any]) -> dict[str, str]:
    where = {"Task": row["task"], "Dataset": row["dataset"], "Test set": row["test_set"]}
    return where | {"Group": row["label"], "Model": row["name"]}


def section(inputs: Inputs, scored: pl.DataFrame) -> Section:
    groups = inputs.subgroups.join(scored, on=CELL + ENTRY, how="semi", maintain_order="left")
    groups = groups.with_columns(label=pl.format("{}: {}", "by", "group"))
    figures = []
    for _, rows in by(scored, *CELL):
        own = groups.drop_nulls("auroc").join(leaders(rows, 2), on=CELL + ENTRY, how="semi", maintain_order="left")
        own = own.filter(pl.col("patients").rank("ordinal", descending=True).over("name", "by") <= MOST_DRAWN)
        if len(own):
            chart = charts.dots(own, "auroc", "AUROC", label="label", colour="name")
            name, title = inputs.naming(rows)
            figures.append(Figure(f"subgroups-{name}", f"{title}: AUROC by subgroup", chart, inputs.marks(rows)))
    counted = {"Patients": "patients", "With the outcome": "positive_patients", "Samples": "n", "Positive": "positives"}
    rules = inputs.disclosure
    table = []
    contrasts = []
    for (dataset,), rows in by(inputs.table("subgroups"), "dataset"):
        rules = rules.beside(rows.select(counted.values()).to_numpy().flat, dataset)
    for row in groups.to_dicts():
        counts = {title: rules.count(row[name], row["dataset"]) for title, name in counted.items()}
        table.append(_names(row) | {title: interval(row, name) for name, title in METRICS.items()} | counts)
        if row["reference"] not in (None, row["group"]):
            gaps = {title: interval(row, f"{name}_difference") for name, title in METRICS.items()}
            contrasts.append(_names(row) | gaps | {"Against": row["reference"]})
    filters = ("Task", "Dataset", "Test set", "Group")
    return Section(
        "Subgroups",
        "By the columns in `evaluation.subgroups`, at each method's one threshold. Small groups are left out, and a "
        f"figure shows a column's {MOST_DRAWN} largest. The intervals of contrasts do not allow for their number.",
        "No subgroup is large enough to show.",
        [
            *figures,
            Table("subgroups", "Within each group", table, filters),
            Table("contrasts", "Each group less the largest of its column", contrasts, filters),
        ],
    )
