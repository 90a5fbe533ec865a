"""Whether a predicted number, or a cumulative incidence, can be believed."""

from typing import Any

import altair as alt
import polars as pl

from icubench.core.schemas import HORIZON
from icubench.evaluation.results import CELL
from icubench.report import charts
from icubench.report.blocks import METRIC_NAMES, Figure, Section, Table, interval, number
from icubench.report.inputs import IS_RECALIBRATED, Inputs, by
from icubench.report.points import fewer


def _in_unit(title: str, row: dict[str, Any]) -> str:
    return f"{title} ({row['unit']})" if row["unit"] else title


def _leader(rows: pl.DataFrame) -> list[dict[str, Any]]:
    return rows.filter(~IS_RECALIBRATED).head(1).to_dicts()


def _predicted_against_observed(inputs: Inputs, ranked: pl.DataFrame) -> list[Figure]:
    figures = []
    for _, rows in by(ranked, *CELL):
        for row in _leader(rows):
            if not (bins := inputs.of_the_type(row, "observed")):
                continue
            points = [{name: each[name] for name in ("predicted", "observed", "low", "high")} for each in bins]
            base = alt.Chart(alt.InlineData(values=points))
            base = base.encode(x=alt.X("predicted:Q", title=_in_unit("Predicted", row), axis=alt.Axis(tickCount=5)))
            y: dict[str, Any] = {"title": _in_unit("Observed", row), "axis": alt.Axis(tickCount=5)}
            layers = (
                base.mark_rule(color=charts.COLOURS[5], strokeWidth=4).encode(y=alt.Y("low:Q", **y), y2="high:Q"),
                base.mark_line(color=charts.GREY, strokeDash=[4, 3]).encode(y=alt.Y("predicted:Q", **y)),
                base.mark_point(color=charts.COLOURS[0], filled=True, opacity=1).encode(y=alt.Y("observed:Q", **y)),
            )
            chart = alt.layer(*layers).properties(width=charts.WIDTH, height=charts.HEIGHT)
            name, title = inputs.naming(rows)
            figures.append(Figure(f"observed-{name}", f"{title}: {row['name']}", chart, inputs.marks(rows)))
    return figures


def _points_of_curve(inputs: Inputs, curve: dict[str, Any], dataset: str) -> list[tuple[float, float]]:
    """On restricted data, a step is drawn only once enough patients have made it, and enough have not."""
    least = inputs.min_group if dataset in inputs.disclosure.restricted else 0
    points = [(0.0, 0.0)]
    shown = 0
    for hours, incidence, with_event in zip(curve["hours"], curve["incidence"], curve["with_event"], strict=True):
        left = curve["with_event"][-1] - with_event  # the leaderboard tells the whole
        if min(with_event - shown, curve["patients"] - with_event) >= least and not 0 < left < least:
            points.append((hours, incidence))
            shown = with_event
    return points


def _incidence_by_risk(inputs: Inputs, ranked: pl.DataFrame) -> list[Figure]:
    figures = []
    for _, rows in by(ranked, *CELL):
        for row in _leader(rows):
            curves = {
                f"{curve['group']}, predicted {curve['predicted']:.1%}": _points_of_curve(inputs, curve, row["dataset"])
                for curve in inputs.of_the_type(row, "incidence")
            }
            # A curve that is left out would be the whole less the others.
            if len(curves) < 2 or any(len(points) < 2 for points in curves.values()):
                continue
            lines = [(name, *point) for name, points in curves.items() for point in points]
            table = pl.DataFrame(lines, ["name", "hours", "incidence"], orient="row")
            chart = charts.curves(table, "hours", "incidence", ("Hours from the sample", "Cumulative incidence"), False)
            name, title = inputs.naming(rows)
            figures.append(Figure(f"incidence-{name}", f"{title}: {row['name']}", chart, inputs.marks(rows)))
    return figures


def _calibration_by_horizon(inputs: Inputs, ranked: pl.DataFrame) -> list[Figure]:
    """Of the model that leads at the last horizon."""
    figures = []
    for (task, dataset, test_set), rows in by(ranked.drop_nulls("auroc"), "base_task", *CELL[1:]):
        for leader in _leader(rows.filter(pl.col(HORIZON) == pl.col(HORIZON).max())):
            observed = pl.col("positive") / (pl.col("positive") + pl.col("negative"))
            lines = [
                fewer(inputs.points(row, "risk"), 8).select(
                    "score", observed=observed, name=pl.lit(f"{row[HORIZON]} h")
                )
                for row in rows.filter(name=leader["name"]).sort(HORIZON).to_dicts()
            ]
            if lines := [line for line in lines if len(line) > 1]:
                titles = ("Predicted incidence", "Observed incidence")
                chart = charts.curves(pl.concat(lines), "score", "observed", titles, diagonal=True, points=True)
                title = f"{task} · {dataset}: {leader['name']}"
                figures.append(Figure(f"horizons-{task}-{dataset}-{test_set}", title, chart, inputs.marks(rows)))
    return figures


def of_a_time(inputs: Inputs, rows: pl.DataFrame) -> list[Figure]:
    ranked = rows.drop_nulls("rank")
    return _calibration_by_horizon(inputs, ranked) + _incidence_by_risk(inputs, ranked)


def of_a_number(inputs: Inputs, rows: pl.DataFrame) -> Section:
    ranked = rows.drop_nulls("rank")
    table = [
        {"Task": row["task"], "Dataset": row["dataset"], "Test set": row["test_set"], "Model": row["name"]}
        | {METRIC_NAMES[name]: interval(row, name) for name in ("bias", "coverage")}
        | {_in_unit("Interval width", row): number(row["interval_width"])}
        for row in ranked.to_dicts()
    ]
    name = "-".join(ranked.select("task", "dataset").row(0)) if table else ""
    return Section(
        "Can the predictions be believed?",
        "The leading model's samples, in up to ten equal groups by its prediction. A point is a group's means, and "
        "a bar its mean 90% interval. Most models aim at the median, so a skewed number lies above the line.",
        [
            *_predicted_against_observed(inputs, ranked),
            Table(f"intervals-{name}", "Bias and intervals", table, ("Task", "Dataset", "Test set")),
        ],
    )
