"""Discrimination, calibration, net benefit, importance, subgroups, alarms, and the two protocols side by side."""

from typing import Any

import polars as pl

from icubench.config.evaluation import Measures
from icubench.evaluation.results import CELL, ENTRY
from icubench.report import charts
from icubench.report.blocks import Figure, Section, Table, interval, number, share
from icubench.report.curves import MODELS_PER_CHART, Curves, leaders
from icubench.report.inputs import IS_LLM, IS_LOCAL, IS_NUMBER, IS_RECALIBRATED, NAME, Inputs, by
from icubench.report.pages import subgroups

NO_SCORES = "No method has a score yet. The leaderboard's status column says why."
FILTERS = ("Task", "Dataset", "Test set")
MOST_DOTS = 20
MOST_VARIABLES = 12


def _dots(inputs: Inputs, scored: pl.DataFrame, metric: str) -> list[Figure]:
    figures = []
    for _, rows in by(scored.drop_nulls(metric), *CELL):
        ordered = rows.sort(metric, descending=True, maintain_order=True)
        (name, title) = inputs.naming(rows)
        shown = pl.concat([ordered.head(MOST_DOTS), ordered.filter(IS_LLM).head(1)])
        chart = charts.dots(shown.unique("name", maintain_order=True), metric, metric.upper())
        figures.append(Figure(f"{metric}-{name}", f"{title}: {metric.upper()}", chart, inputs.marks(rows)))
    return figures


def _operating_point(row: dict[str, Any]) -> dict[str, str]:
    def of_split(name: str) -> str:
        return interval(row, f"{name}_weighted" if row["test_set"] == "small" else name)

    return {
        **{"Task": row["task"], "Dataset": row["dataset"], "Test set": row["test_set"], "Model": row["name"]},
        "Calibration slope": of_split("calibration_slope"),
        "Calibration intercept": of_split("calibration_intercept"),
        "Brier score": of_split("brier"),
        "Threshold": number(row["threshold"]),
        "Sensitivity": interval(row, "tpr"),
        "Specificity": interval(row, "tnr"),
        "PPV": of_split("ppv"),
        f"Sensitivity at {100 * row['specificity']:g}% specificity": interval(row, "sensitivity_at_specificity"),
        f"Sensitivity at {100 * row['alarm_rate']:g}% alarms": of_split("sensitivity_at_alarm_rate"),
    }


def _operating_points(inputs: Inputs) -> Table:
    usual = Measures().model_dump(include={"specificity", "alarm_rate"})
    fixed = {name: pl.col(f"fixed_{name}").max().fill_null(value) for name, value in usual.items()}
    rows = inputs.compared.filter(~IS_NUMBER).drop_nulls("rank").with_columns(**fixed)
    return Table("calibration", "", list(map(_operating_point, rows.to_dicts())), FILTERS)


def _importance(inputs: Inputs) -> list[Figure | Table]:
    rows = inputs.table("importance").with_columns(NAME).filter(~inputs.disclosure.is_small())
    figures = []
    for _, models in by(inputs.main.join(rows, on=CELL + ENTRY, how="semi", maintain_order="left"), *CELL):
        is_number = models["is_number"][0]
        own = rows.join(
            models.head(2) if is_number else leaders(models, 2), on=CELL + ENTRY, how="semi", maintain_order="left"
        )
        largest = own.filter(pl.int_range(pl.len()).over("name") < MOST_VARIABLES)["variable"]
        own = own.filter(pl.col("variable").is_in(largest.implode()))
        if len(own):
            chart = charts.dots(
                own, "importance", "MAE gained" if is_number else "AUROC lost", label="variable", colour="name"
            )
            name, title = inputs.naming(models)
            figures.append(Figure(f"importance-{name}", f"{title}: importance", chart, inputs.marks(models)))
    table = [
        {"Task": row["task"], "Dataset": row["dataset"], "Variable": row["variable"], "Model": row["name"]}
        | {"Importance": interval(row, "importance")}
        for row in rows.filter(pl.int_range(pl.len()).over(CELL + ENTRY) < MOST_VARIABLES).to_dicts()
    ]
    return [*figures, Table("importance", "", table, ("Task", "Dataset", "Model"))]


def _alarms(scored: pl.DataFrame) -> Table:
    rows = [
        {
            "Task": row["task"],
            "Dataset": row["dataset"],
            "Model": row["name"],
            "Onsets caught": share(row["onsets_caught"]),
            "Median lead (h)": number(row["lead_hours"], 1),
            "False alarms a day": number(row["false_alarms_per_day"], 2),
        }
        for row in scored.filter(pl.col("onsets") > 0).to_dicts()
    ]
    return Table("alarms", "", rows, ("Task", "Dataset"))


def _protocols(inputs: Inputs, scored: pl.DataFrame) -> list[Figure]:
    return [
        Figure(
            f"protocols-{task}-{source}-{data}",
            f"{task} · {source}: AUROC by protocol",
            charts.dots(rows.unique(["name", "protocol"], maintain_order=True), "auroc", "AUROC", colour="protocol"),
            inputs.marks(rows),
        )
        for (task, source, data), rows in by(scored.filter(pl.col("test_set") != "locked"), "task", "source", "data")
        if rows["protocol"].n_unique() > 1
    ]


def sections(inputs: Inputs) -> list[Section]:
    local = inputs.compared.filter(IS_LOCAL, ~IS_RECALIBRATED, ~IS_NUMBER)
    main = inputs.main.filter(IS_LOCAL, pl.col("auroc").is_not_null())
    cells = [Curves(inputs, rows, *inputs.naming(rows)) for _, rows in by(local, *CELL)]
    benefits = inputs.table("decision_curve")
    curves = [figure for cell in cells for figure in cell.of_scores()]
    decisions = [figure for cell in cells for figure in cell.of_decisions(benefits)]
    missing = [row for cell in cells for row in cell.missing]
    return [
        Section(
            "AUROC",
            "With 95% intervals from resampling patients. LLMs stand beside the fitted models on the small test set.",
            NO_SCORES,
            _dots(inputs, local, "auroc"),
        ),
        Section(
            "AUPRC",
            "Average precision. A constant earns the named set's prevalence.",
            NO_SCORES,
            _dots(inputs, local, "auprc"),
        ),
        Section(
            "Curves",
            f"The best {MODELS_PER_CHART} methods and the best LLM. Each point pools at least {inputs.min_group} "
            "patients, and on restricted data that many of either outcome. So a curve is coarser than its metric, and "
            "one that would contradict it is not drawn.",
            NO_SCORES,
            [*curves, Table("missing-curves", "Not drawn", [row for row in missing if row["Curve"] != "decision"])],
        ),
        Section(
            "Calibration and decisions",
            "Sensitivity, specificity and PPV are those of the method's decisions: its threshold from validation, or "
            "an LLM's stated class. The last two columns are read off the test set's ROC curve. On a small test set, "
            "the figures that depend on the share of positives are weighted.",
            NO_SCORES,
            [_operating_points(inputs)],
        ),
        Section(
            "Decision curves",
            "The net benefit of an alarm for every sample whose probability reaches the threshold. A small test set "
            "is weighted, and a method that only decides keeps its decisions. A line breaks where too few patients lie "
            "between two thresholds. `tables/decision_curve.csv` has every "
            "method and threshold.",
            NO_SCORES,
            [
                *decisions,
                Table("missing-decisions", "Not drawn", [row for row in missing if row["Curve"] == "decision"]),
            ],
        ),
        Section(
            "Importance",
            f"Each fitted model's {MOST_VARIABLES} most important variables, on test stays. It says what the model "
            "leans on, not what causes the outcome. `tables/importance.csv` has all variables.",
            "List a fitted model, and leave `evaluation.importance_stays` above 0.",
            _importance(inputs),
        ),
        subgroups.section(inputs, local),
        Section(
            "Alarms and lead time",
            "At the threshold chosen on validation. An onset is caught by an alarm within the horizon before it; "
            "every alarm in a negative hour is false, counted per patient-day.",
            "Add a task with onsets, such as `aki`, to `tasks`.",
            [_alarms(main)],
        ),
        Section(
            "Prospective beside YAIB",
            "YAIB's labels stay positive after onset and its exclusions look ahead. The cohorts differ, so the "
            "gaps are not paired.",
            "List a dataset a second time, under another name, with `protocol: yaib`.",
            _protocols(inputs, main),
        ),
    ]
