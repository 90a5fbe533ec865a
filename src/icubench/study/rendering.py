"""The HTML of the case viewer and of the rating page: escaped text, inline SVG, no script and no outside file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from icubench.config.variables import HOURLY
from icubench.core.variables import DOS_FEATURES
from icubench.inputs.case import Case
from icubench.solvers.chart import Chart, Series, number, percent

PAGES = Path(__file__).parent / "pages"
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; base-uri 'none'"
VITALS = ("hr", "map", "sbp", "dbp", "resp", "o2sat", "temp", "urine")
WHY_UNSUPPORTED = {
    "value": "No value that the model was shown is within 1% of that.",
    "level": "The values that the model was shown do not lie so against the reference range.",
    "direction": "The values that the model was shown do not move that way.",
    "variable": "The model was shown no value of it.",
}
# The plotting area, in a picture of 220 by 90.
LEFT = 38
RIGHT = 212
TOP = 8
BOTTOM = 72

_JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader(PAGES),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_JINJA.filters |= {"number": number, "percent": percent}
_JINJA.globals |= {
    "policy": POLICY,
    "left": LEFT,
    "right": RIGHT,
    "variables": HOURLY,
    "why_unsupported": WHY_UNSUPPORTED,
}


@dataclass(frozen=True)
class Plot:
    series: Series
    points: list[tuple[float, float, int, float, bool]]  # x, y, hour, value, measured in that hour
    band: tuple[float, float]  # the reference range's top and height
    ticks: list[tuple[float, float]]  # y, value


def plot(series: Series) -> Plot:
    normal = series.normal if series.has_range else (series.last, series.last)
    low = min(*series.values, normal[0])
    high = max(*series.values, normal[1])
    hours: Sequence[int] = series.hours

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (value - low) / (high - low or 1), 1)

    def x(hour: int) -> float:
        return round(LEFT + 5 + (RIGHT - LEFT - 10) * (hour - hours[0]) / max(1, hours[-1] - hours[0]), 1)

    points = [
        (x(hour), y(value), hour, value, fresh is not None)
        for hour, value, fresh in zip(hours, series.carried, series.measured, strict=True)
        if value is not None
    ]
    band = y(normal[1]), y(normal[0]) - y(normal[1])
    return Plot(series, points, band, list({y(high): high, y(low): low}.items()))


def record_of(case: Case, corrected: bool, shown: list[str] | None = None) -> dict[str, Any]:
    """What record.html draws. It marks the variables that a model was `shown`."""
    chart = Chart(case, corrected)
    others = sorted((each for each in chart.series() if each.name not in VITALS), key=lambda each: each.label.lower())
    return {
        "patient": chart.patient(),
        "hours": case.hours,
        "groups": {
            "Vital signs": list(map(plot, chart.series(VITALS))),
            "Laboratory and other": list(map(plot, others)),
        },
        "corrected": corrected,
        "shown": shown,
        "baselines": chart.baselines(),
        "unmeasured": [] if case.facts else chart.unmeasured(),
        "facts": chart.facts(name for name in DOS_FEATURES if name in case.facts),
    }


def page(name: str, /, **values: Any) -> str:
    return _JINJA.get_template(f"{name}.html").render(values)
