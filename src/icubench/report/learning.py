"""The day-zero chart. A colour says where a method's labels came from, and a line's pattern says which model it is."""

from typing import Any

import altair as alt
import polars as pl

from icubench.report.charts import COLOURS, FAMILIES, HEIGHT, WIDTH

_COLOURS = {"From scratch": FAMILIES["Fitted here"], "Adapted": COLOURS[6]}
_COLOURS |= {name: FAMILIES[name] for name in ("Transferred", "LLM", "Control, no LLM")}


def _chart(rows: pl.DataFrame, *columns: str) -> alt.Chart:
    return alt.Chart(alt.InlineData(values=rows.select("family", "model", "auroc", *columns).to_dicts()))


def chart(curves: pl.DataFrame, rivals: pl.DataFrame) -> Any:
    """Rivals, which need no local labels, are level lines."""
    origin = pl.col("adapted_from")
    several = curves["adapted_from"].drop_nulls().n_unique() > 1
    curves = curves.with_columns(
        family=pl.when(origin.is_null()).then(pl.lit("From scratch")).otherwise(pl.lit("Adapted")),
        model=pl.coalesce(pl.format("{} from {}", "local_model", origin) if several else None, "local_model"),
    )
    shown = [name for name in _COLOURS if name in {*curves["family"], *rivals["family"]}]
    legend: dict[str, Any] = {"title": None, "orient": "bottom", "columns": 1, "labelLimit": 190, "symbolOpacity": 1}
    scale = alt.Scale(domain=shown, range=[_COLOURS[name] for name in shown])
    colour = alt.Color("family:N", scale=scale, legend=alt.Legend(**legend))
    models = list(dict.fromkeys([*curves["model"], *rivals["model"]]))
    pattern = alt.StrokeDash("model:N", sort=models, legend=alt.Legend(symbolSize=600, symbolType="stroke", **legend))
    stays = alt.Axis(values=curves["stays"].unique().to_list(), format="d", labelOverlap=True, labelSeparation=4)
    base = _chart(curves, "curve", "stays", "auroc_low", "auroc_high").encode(
        x=alt.X("stays:Q", title="Labelled local stays", scale=alt.Scale(type="log", nice=False), axis=stays),
        color=colour,
        detail="curve:N",
    )
    y: dict[str, Any] = {"title": "AUROC", "scale": alt.Scale(zero=False)}
    return alt.layer(
        base.mark_area(opacity=0.08).encode(alt.Y("auroc_low:Q", **y), y2="auroc_high"),
        _chart(rivals).mark_rule(strokeWidth=1.5).encode(alt.Y("auroc:Q", **y), color=colour, strokeDash=pattern),
        base.mark_line(strokeWidth=2).encode(alt.Y("auroc:Q", **y), strokeDash=pattern),
        base.mark_point(filled=True, opacity=1).encode(alt.Y("auroc:Q", **y)),
    ).properties(width=WIDTH + 60, height=HEIGHT + 40)
