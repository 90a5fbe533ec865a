"""A forest plot: each site's estimate, the pooled one, and the range in which a further site's is expected."""

from collections.abc import Mapping
from typing import Any

import altair as alt

from icubench.evaluation.meta import Estimate, Pooled
from icubench.report.blocks import METRIC_NAMES
from icubench.report.charts import COLOURS, GREY

DRAWN = ("auroc", "c_index", "calibration_intercept", "calibration_slope", "mae", "r2", "coverage")
METHOD = (
    "The pooled estimate is of a random-effects model. I² is the share of the sites' differences that chance does not "
    "explain, and the prediction interval is where a further site's true value is expected."
)
_REFERENCES = {"auroc": 0.5, "c_index": 0.5, "calibration_intercept": 0, "calibration_slope": 1, "coverage": 0.9}
_WIDTH = 160


def heterogeneity_row(metric: str, pooled: Pooled) -> dict[str, str]:
    further = "" if pooled.prediction_low is None else f"{pooled.prediction_low:.3f} to {pooled.prediction_high:.3f}"
    spread = {"Sites": str(pooled.sites), "I²": f"{pooled.i2:.0%}", "τ": f"{pooled.tau:.2f}"}
    return {"Metric": METRIC_NAMES[metric], **spread, "Prediction interval": further}


def _line(label: str, value: float | None, low: float, high: float, role: str) -> dict[str, Any]:
    ends = f"{low:.3f} to {high:.3f}"
    text = ends if value is None else f"{value:.3f} ({ends})"
    return {"label": label, "value": value, "low": low, "high": high, "role": role, "text": text}


def chart(metric: str, sites: Mapping[str, Estimate], pooled: Pooled | None) -> Any:
    lines = [_line(name, *estimate, "site") for name, estimate in sites.items()]
    if pooled:
        lines.append(_line(f"Pooled, I² {pooled.i2:.0%}", pooled.value, pooled.low, pooled.high, "pooled"))
    if pooled and pooled.prediction_low is not None and pooled.prediction_high is not None:
        lines.append(_line("Prediction interval", None, pooled.prediction_low, pooled.prediction_high, "further"))
    order = [line["label"] for line in lines]
    roles = ["site", "pooled", "further"]
    base = alt.Chart(alt.InlineData(values=lines)).encode(
        y=alt.Y(
            "label:N", sort=order, scale=alt.Scale(domain=order), title=None, axis=alt.Axis(ticks=False, domain=False)
        )
    )
    colour = alt.Color("role:N", scale=alt.Scale(domain=roles, range=[COLOURS[0], COLOURS[1], COLOURS[1]]), legend=None)
    shape = alt.Shape("role:N", scale=alt.Scale(domain=roles, range=["square", "diamond", "diamond"]), legend=None)
    axis: dict[str, Any] = {
        "title": METRIC_NAMES[metric],
        "scale": alt.Scale(zero=False, nice=False, padding=8),
        "axis": alt.Axis(tickCount=5, format=".3~f"),
    }
    layers = [
        base.mark_rule(strokeWidth=2).encode(alt.X("low:Q", **axis), x2="high", color=colour),
        base.mark_point(filled=True, size=80, opacity=1).encode(alt.X("value:Q", **axis), color=colour, shape=shape),
        base.mark_text(align="left", fontSize=11).encode(x=alt.value(_WIDTH + 8), text="text:N"),
    ]
    if metric in _REFERENCES:
        reference = alt.Chart(alt.InlineData(values=[{"value": _REFERENCES[metric]}]))
        layers.insert(0, reference.mark_rule(color=GREY, strokeDash=[4, 3]).encode(alt.X("value:Q", **axis)))
    return alt.layer(*layers).properties(width=_WIDTH, height=max(20 * len(lines), 44))
