"""For whom a model works: its figures in each subgroup, hospital and period."""

from typing import Any

import polars as pl

from icubench.config.evaluation import PERIOD
from icubench.evaluation import meta
from icubench.evaluation.results import CELL, ENTRY
from icubench.report import charts, forest
from icubench.report.blocks import METRIC_NAMES, Figure, Section, Table, interval
from icubench.report.curves import leaders
from icubench.report.inputs import IS_RECALIBRATED, Inputs, by

METRICS = ("auroc", "tpr", "tnr", "ppv", "calibration_intercept", "calibration_slope", "mae", "bias", "coverage")
MOST_DRAWN = 20
MOST_HOSPITALS = 60
_COUNTED = {"Patients": "patients", "With the outcome": "positive_patients", "Samples": "n", "Positive": "positives"}
_FILTERS = ("Task", "Dataset", "Test set", "Model")


def _names(row: dict[str, Any]) -> dict[str, str]:
    where = {"Task": row["task"], "Dataset": row["dataset"], "Test set": row["test_set"]}
    return where | {"Group": row["label"], "Model": row["name"]}


def _forests(inputs: Inputs, rows: pl.DataFrame, hospitals: pl.DataFrame) -> list[Figure]:
    """Of the leading model."""
    name, title = inputs.naming(rows)
    figures = []
    for metric in (metric for metric in forest.DRAWN if metric in hospitals.columns):
        own = hospitals.drop_nulls(f"{metric}_low").sort("patients", descending=True, maintain_order=True)
        sites = {
            site: tuple(ends) for site, *ends in own.select("group", metric, f"{metric}_low", f"{metric}_high").rows()
        }
        if pooled := meta.pool(metric, list(sites.values())):
            chart = forest.chart(metric, dict(list(sites.items())[:MOST_HOSPITALS]), pooled)
            figures.append(
                Figure(f"hospitals-{metric}-{name}", f"{title}: {own['name'][0]}", chart, inputs.marks(rows))
            )
    return figures


def _figures(inputs: Inputs, rows: pl.DataFrame, groups: pl.DataFrame) -> list[Figure]:
    is_number = rows["is_number"][0]
    metric = "mae" if is_number else "auroc"
    best = rows.drop_nulls("rank").head(2) if is_number else leaders(rows, 2)
    own = groups.join(best, on=CELL + ENTRY, how="semi", maintain_order="left").drop_nulls(metric)
    name, title = inputs.naming(rows)
    is_drawn = pl.col("patients").rank("ordinal", descending=True).over("name", "by") <= MOST_DRAWN
    parts = {"subgroup": own.filter(~pl.col("by").is_in(["hospital", PERIOD]), is_drawn), PERIOD: own.filter(by=PERIOD)}
    figures = []
    for kind, part in parts.items():
        if len(part):
            chart = charts.dots(part, metric, METRIC_NAMES[metric], label="label", colour="name")
            figures.append(Figure(f"{kind}s-{name}", f"{title}: by {kind}", chart, inputs.marks(rows)))
    hospitals = groups.filter(by="hospital").join(best.head(1), on=CELL + ENTRY, how="semi", maintain_order="left")
    return figures + _forests(inputs, rows, hospitals)


def section(inputs: Inputs, rows: pl.DataFrame, charted: pl.DataFrame) -> Section:
    groups = inputs.subgroups.join(rows.filter(~IS_RECALIBRATED), on=CELL + ENTRY, how="semi", maintain_order="left")
    groups = groups.with_columns(label=pl.format("{}: {}", "by", "group"))
    figures = [
        figure
        for _, own in by(charted.filter(~IS_RECALIBRATED, pl.col("test_set") != "small"), *CELL)
        for figure in _figures(inputs, own, groups)
    ]
    rules = inputs.disclosure
    for (dataset,), own in by(inputs.table("subgroups"), "dataset"):
        rules = rules.beside(own.select(pl.col(_COUNTED.values()).fill_null(0)).to_numpy().flat, dataset)
    table = []
    contrasts = []
    for row in groups.to_dicts():
        counts = {title: rules.count(row[name], row["dataset"]) for title, name in _COUNTED.items()}
        table.append(_names(row) | {METRIC_NAMES[name]: interval(row, name) for name in METRICS} | counts)
        if row["reference"] not in (None, row["group"]):
            gaps = {METRIC_NAMES[name]: interval(row, f"{name}_difference") for name in METRICS}
            contrasts.append(_names(row) | gaps | {"Against": row["reference"]})
    name = "-".join(rows.select("base_task", "dataset").row(0)) if len(rows) else ""
    hidden = frozenset(["PPV", "Calibration intercept", "Samples", "Positive"])
    return Section(
        "For whom does it work?",
        "By the columns in `evaluation.subgroups`, with the same model for all groups. Small groups are left out. "
        "Hospitals are pooled by a random-effects meta-analysis. Contrasts do not allow for their number.",
        [
            *figures,
            Table(f"groups-{name}", "Within each group", table, _FILTERS, hidden_columns=hidden),
            Table(
                f"contrasts-{name}",
                "Each group less the largest of its column",
                contrasts,
                _FILTERS,
                hidden_columns=hidden,
            ),
        ],
    )
