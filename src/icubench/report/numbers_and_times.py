"""The figures and tables of tasks that predict a number or a time to an event. Each function needs only `Inputs`."""

from typing import Any

import altair as alt
import polars as pl

from icubench.core.schemas import HORIZON
from icubench.evaluation.results import CELL, ENTRY
from icubench.report import charts
from icubench.report.blocks import Figure, Section, Table, interval, number
from icubench.report.inputs import IS_LOCAL, IS_NUMBER, IS_RECALIBRATED, Inputs, by
from icubench.report.points import fewer

FILTERS = ("Task", "Dataset", "Test set")
MOST_DOTS = 20
_OF_NUMBERS = {"mae": "MAE", "rmse": "RMSE", "r2": "R squared", "bias": "Bias", "coverage": "Interval coverage"}
_OF_TIMES = {"auroc": "AUROC", "c_index": "C-index", "brier": "Brier score", "calibration_slope": "Calibration slope"}


def _numbers(inputs: Inputs) -> pl.DataFrame:
    return inputs.compared.filter(IS_NUMBER).drop_nulls("rank")


def _times(inputs: Inputs) -> pl.DataFrame:
    rows = inputs.compared.drop_nulls("rank")
    return rows.drop_nulls(HORIZON) if HORIZON in rows.columns else rows.clear()


def _names(row: dict[str, Any]) -> dict[str, str]:
    return {"Task": row["task"], "Dataset": row["dataset"], "Test set": row["test_set"], "Model": row["name"]}


def _in_unit(title: str, row: dict[str, Any]) -> str:
    return f"{title} ({row['unit']})" if row["unit"] else title


def _leader(rows: pl.DataFrame) -> list[dict[str, Any]]:
    return rows.filter(IS_LOCAL, ~IS_RECALIBRATED).head(1).to_dicts()


def errors(inputs: Inputs) -> list[Figure | Table]:
    blocks: list[Figure | Table] = []
    for _, rows in by(_numbers(inputs), *CELL):
        name, title = inputs.naming(rows)
        chart = charts.dots(rows.head(MOST_DOTS), "mae", _in_unit("MAE", rows.row(0, named=True)))
        blocks.append(Figure(f"mae-{name}", f"{title}: MAE", chart, inputs.marks(rows)))
    table = [
        _names(row)
        | {"Unit": row["unit"] or ""}
        | {title: interval(row, name) for name, title in _OF_NUMBERS.items()}
        | {"Interval width": number(row["interval_width"])}
        for row in _numbers(inputs).to_dicts()
    ]
    return [*blocks, Table("numbers", "", table, FILTERS)]


def predicted_against_observed(inputs: Inputs) -> list[Figure]:
    figures = []
    for _, rows in by(_numbers(inputs), *CELL):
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


def errors_by_subgroup(inputs: Inputs) -> Table:
    groups = inputs.subgroups.join(_numbers(inputs), on=CELL + ENTRY, how="semi", maintain_order="left")
    rules = inputs.disclosure
    for (dataset,), rows in by(inputs.table("subgroups"), "dataset"):
        rules = rules.beside(rows["patients"], dataset)
    table = [
        _names(row)
        | {"Group": f"{row['by']}: {row['group']}"}
        | {_OF_NUMBERS[name]: interval(row, name) for name in ("mae", "bias", "coverage")}
        | {"MAE less the largest group's": interval(row, "mae_difference")}
        | {"Patients": rules.count(row["patients"], row["dataset"])}
        for row in groups.to_dicts()
    ]
    return Table("number-subgroups", "", table, (*FILTERS, "Group"))


def horizons(inputs: Inputs) -> Table:
    table = [
        _names(row)
        | {title: interval(row, name) for name, title in _OF_TIMES.items()}
        | {"Censored": inputs.disclosure.count(row["censored"], row["dataset"])}
        for row in _times(inputs).to_dicts()
    ]
    return Table("horizons", "", table, FILTERS)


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


def incidence_by_risk(inputs: Inputs) -> list[Figure]:
    figures = []
    for _, rows in by(_times(inputs), *CELL):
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


def calibration_by_horizon(inputs: Inputs) -> list[Figure]:
    """Of the model that leads at the last horizon."""
    figures = []
    times = _times(inputs).drop_nulls("auroc")
    if times.is_empty():
        return []
    for (task, dataset, test_set), rows in by(
        times.with_columns(of=pl.col("task").str.replace(r" at \d+ h$", "")), "of", *CELL[1:]
    ):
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


def sections(inputs: Inputs) -> list[Section]:
    add_a_number = "Add a task with `type: number`, such as `remaining_stay`, to `tasks`."
    add_a_time = "Add a task of `kind: time_to_event`, such as `icu_death`, to `tasks`."
    return [
        Section("Errors of numbers", "With 95% intervals from resampling patients.", add_a_number, errors(inputs)),
        Section(
            "Predicted against observed",
            "The leading model's samples, in up to ten equal groups by its prediction. A point is a group's means, and "
            "a bar its mean 90% interval. Most models aim at the median, so a skewed number lies above the line.",
            add_a_number,
            predicted_against_observed(inputs),
        ),
        Section("Errors by subgroup", "Small groups are left out.", add_a_number, [errors_by_subgroup(inputs)]),
        Section(
            "Times to an event",
            "All figures are weighted for the censored samples. The other pages show each horizon as a task.",
            add_a_time,
            [horizons(inputs)],
        ),
        Section(
            "Cumulative incidence by risk group",
            "The Aalen-Johansen estimate in each third of the leading model's risks at the last horizon.",
            add_a_time,
            incidence_by_risk(inputs),
        ),
        Section(
            "Calibration at each horizon",
            "Of the model that leads at the last horizon.",
            add_a_time,
            calibration_by_horizon(inputs),
        ),
    ]
