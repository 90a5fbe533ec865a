"""Whether a task's risks can be believed, and what acting on them would bring."""

from typing import Any

import polars as pl

from icubench.config.evaluation import Measures
from icubench.evaluation.results import CELL
from icubench.report.blocks import Figure, Section, Table, interval, number, share
from icubench.report.curves import MODELS_PER_CHART, Curves
from icubench.report.inputs import IS_RECALIBRATED, Inputs, by

FILTERS = ("Task", "Dataset", "Test set")
_OF_CALIBRATION = ("Calibration slope", "Calibration intercept", "Brier score")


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


def _operating_points(scored: pl.DataFrame) -> list[dict[str, str]]:
    usual = Measures().model_dump(include={"specificity", "alarm_rate"})
    fixed = {name: pl.col(f"fixed_{name}").max().fill_null(value) for name, value in usual.items()}
    return list(map(_operating_point, scored.drop_nulls("rank").with_columns(**fixed).to_dicts()))


def _alarms(scored: pl.DataFrame) -> list[dict[str, str]]:
    return [
        {
            **{"Task": row["task"], "Dataset": row["dataset"], "Test set": row["test_set"], "Model": row["name"]},
            "Onsets caught": share(row["onsets_caught"]),
            "Median lead (h)": number(row["lead_hours"], 1),
            "False alarms a day": number(row["false_alarms_per_day"], 2),
        }
        for row in scored.filter(pl.col("onsets") > 0, pl.col("false_alarms_per_day").is_not_null()).to_dicts()
    ]


def sections(inputs: Inputs, rows: pl.DataFrame, charted: pl.DataFrame, further: list[Figure]) -> list[Section]:
    """`further` figures are of calibration too."""
    if not rows["rank"].count():
        return []
    name = "-".join(rows.select("base_task", "dataset").row(0))
    cells = [Curves(inputs, own, *inputs.naming(own)) for _, own in by(charted.filter(~IS_RECALIBRATED), *CELL)]
    curves = [figure for cell in cells for figure in cell.of_scores()]
    decisions = [figure for cell in cells for figure in cell.of_decisions(inputs.table("decision_curve"))]
    points = _operating_points(rows)
    naming = (*FILTERS, "Model")
    calibration = [{title: row[title] for title in (*naming, *_OF_CALIBRATION)} for row in points]
    decided = [{title: text for title, text in row.items() if title not in _OF_CALIBRATION} for row in points]
    missing = [row for cell in cells for row in cell.missing if row["Curve"] != "all"]
    return [
        Section(
            "Can the risks be believed?",
            f"The best {MODELS_PER_CHART} methods and the best LLM are drawn. Each point pools at least "
            f"{inputs.min_group} patients, and on restricted data that many of either outcome.",
            [
                *(figure for figure in curves if figure.name.startswith("calibration")),
                *further,
                Table(f"calibrations-{name}", "Calibration", calibration, FILTERS),
            ],
        ),
        Section(
            "What would its alarms bring?",
            "Sensitivity, specificity and PPV are those of the method's threshold from validation, or of an LLM's "
            "stated class. The last two columns are read off the test set's ROC curve. An onset is caught by an alarm "
            "within the horizon before it. A curve is coarser than its metric, and is left out where it misleads.",
            [
                *(figure for figure in curves if not figure.name.startswith("calibration")),
                *decisions,
                Table(f"decisions-{name}", "Decisions", decided, FILTERS),
                Table(f"alarms-{name}", "Alarms and lead time", _alarms(rows), FILTERS),
                Table(f"missing-curves-{name}", "Curves that are not drawn", missing, FILTERS),
            ],
        ),
    ]
