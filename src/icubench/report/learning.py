"""The day-zero chart of one local model. Each line has a colour of its own."""

from typing import Any

import altair as alt
import polars as pl

from icubench.report.charts import COLOURS, HEIGHT, LEGEND, WIDTH


def _chart(rows: pl.DataFrame, *columns: str) -> alt.Chart:
    return alt.Chart(alt.InlineData(values=rows.select("line", "auroc", *columns).to_dicts()))


def chart(curves: pl.DataFrame, rivals: pl.DataFrame) -> Any:
    """Rivals, which need no local labels, are dashed level lines, drawn over the curves."""
    curves = curves.with_columns(line="curve")
    rivals = rivals.with_columns(line="name")
    names = list(dict.fromkeys([*curves["line"], *rivals["line"]]))
    colour = alt.Color("line:N", scale=alt.Scale(domain=names, range=COLOURS), legend=LEGEND)
    stays = alt.Axis(values=curves["stays"].unique().to_list(), format="d", labelOverlap=True, labelSeparation=4)
    base = _chart(curves, "stays", "auroc_low", "auroc_high").encode(
        x=alt.X("stays:Q", title="Labelled local stays", scale=alt.Scale(type="log", nice=False), axis=stays),
        color=colour,
    )
    y: dict[str, Any] = {"title": "AUROC", "scale": alt.Scale(zero=False)}
    return alt.layer(
        base.mark_area(opacity=0.08).encode(alt.Y("auroc_low:Q", **y), y2="auroc_high"),
        base.mark_line(strokeWidth=2, point=True).encode(alt.Y("auroc:Q", **y)),
        _chart(rivals).mark_rule(strokeWidth=2, strokeDash=[6, 3]).encode(alt.Y("auroc:Q", **y), color=colour),
    ).properties(width=WIDTH, height=HEIGHT)
