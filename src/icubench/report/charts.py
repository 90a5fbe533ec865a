"""The site's kinds of chart, in the Okabe-Ito colours, which readers with colour blindness can tell apart."""

from typing import Any

import altair as alt
import polars as pl

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
FAMILIES = {"Fitted here": COLOURS[0], "Transferred": COLOURS[2], "LLM": COLOURS[1]}
FAMILIES |= {"Pooled": COLOURS[3], "Made elsewhere": COLOURS[4], "Control, no LLM": COLOURS[5]}
FAMILIES["Adapted"] = COLOURS[6]
GREY, WIDTH, HEIGHT = "#8a94a0", 270, 220
UNIT = alt.Scale(domain=[0, 1])
LEGEND = alt.Legend(title=None, orient="bottom", columns=1, labelLimit=340, symbolOpacity=1)
THEME = {
    "aria": False,  # it would write every point's numbers into the picture, to twelve digits
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "axis": {"gridColor": "#e9edf1", "domainColor": GREY, "tickColor": GREY, "labelFontSize": 11, "labelLimit": 320},
    "legend": {"labelFontSize": 11},
    "range": {"category": COLOURS},
    "title": {"anchor": "start", "fontSize": 13, "subtitleColor": "#a34400", "subtitleFontWeight": "bold"},
}


def _chart(rows: pl.DataFrame, *columns: str) -> alt.Chart:
    values = rows.select(list(dict.fromkeys(columns))).fill_nan(None).to_dicts()
    return alt.Chart(alt.InlineData(values=values))


def _colour(rows: pl.DataFrame, column: str) -> alt.Color:
    names = rows[column].unique(maintain_order=True).to_list()
    scale = alt.Scale(domain=names, range=[FAMILIES[name] for name in names] if column == "family" else COLOURS)
    return alt.Color(f"{column}:N", scale=scale, legend=LEGEND if len(names) > 1 or column != "family" else None)


def _reference(x: list[float], y: list[float]) -> alt.Chart:
    line = _chart(pl.DataFrame({"x": x, "y": y}), "x", "y").mark_line(color=GREY, strokeDash=[4, 3], strokeWidth=1)
    return line.encode(x="x:Q", y="y:Q")


def dots(rows: pl.DataFrame, metric: str, title: str, label: str = "name", colour: str = "family") -> Any:
    """Estimates with their intervals, one line for each label."""
    ends = [name for name in (f"{metric}_low", f"{metric}_high") if name in rows.columns]
    grouped = rows[label].n_unique() < len(rows)
    order = rows[label].unique(maintain_order=True).to_list()
    base = _chart(rows, label, colour, metric, *ends).encode(
        y=alt.Y(f"{label}:N", sort=order, title=None, axis=alt.Axis(ticks=False, domain=False, labelPadding=6)),
        color=_colour(rows, colour),
        **({"yOffset": alt.YOffset(f"{colour}:N")} if grouped else {}),
    )
    axis: dict[str, Any] = {
        "title": title,
        "scale": alt.Scale(zero=False, padding=8),
        "axis": alt.Axis(tickCount=4, format=".3~f"),
    }
    layers = (
        [base.mark_rule(strokeWidth=2, opacity=0.55).encode(alt.X(f"{ends[0]}:Q", **axis), x2=ends[1])] if ends else []
    )
    layers.append(base.mark_point(filled=True, size=60, opacity=1).encode(alt.X(f"{metric}:Q", **axis)))
    return alt.layer(*layers).properties(width=230, height=max(22 * len(order), 13 * len(rows) if grouped else 0, 44))


def curves(
    rows: pl.DataFrame,
    x: str,
    y: str,
    titles: tuple[str, str],
    diagonal: bool,
    points: bool = False,
    joined: Any = "linear",
) -> Any:
    lines = _chart(rows.with_row_index(), "index", "name", x, y).mark_line(
        point=points, interpolate=joined, strokeWidth=1.8
    )
    lines = lines.encode(
        x=alt.X(f"{x}:Q", title=titles[0], axis=alt.Axis(tickCount=5)),
        y=alt.Y(f"{y}:Q", title=titles[1], axis=alt.Axis(tickCount=5)),
        color=_colour(rows, "name"),
        order="index:Q",
    )
    top = float(max(rows[x].to_numpy().max(), rows[y].to_numpy().max()))
    layers = [_reference([0.0, top], [0.0, top]), lines] if diagonal else [lines]
    return alt.layer(*layers).properties(width=WIDTH, height=HEIGHT)


def matrix(rows: pl.DataFrame, x: str, y: str, value: str, titles: tuple[str, str]) -> Any:
    base = _chart(rows, x, y, value).encode(
        x=alt.X(f"{x}:N", title=titles[0], axis=alt.Axis(labelAngle=-30)), y=alt.Y(f"{y}:N", title=titles[1])
    )
    shade = alt.Color(f"{value}:Q", scale=alt.Scale(scheme="blues", domain=[0.4, 1], clamp=True), title=value.upper())
    ink = alt.condition(f"datum.{value} > 0.75", alt.value("white"), alt.value("black"))
    return alt.layer(
        base.mark_rect(stroke="white", strokeWidth=2).encode(color=shade),
        base.mark_text(fontSize=12).encode(text=alt.Text(f"{value}:Q", format=".3f"), color=ink),
    ).properties(width=alt.Step(56), height=alt.Step(36))


def heatmap(rows: pl.DataFrame, x: str, y: str, value: str, title: str, digits: str) -> Any:
    """Rows and columns keep their order. A pair that was not run stays blank."""
    base = _chart(rows, x, y, value).encode(
        x=alt.X(f"{x}:N", title=None, sort=rows[x].unique().sort().to_list(), axis=alt.Axis(labelAngle=-40)),
        y=alt.Y(f"{y}:N", title=None, sort=rows[y].unique(maintain_order=True).to_list()),
    )
    low = rows[value].to_numpy().min()
    high = rows[value].to_numpy().max()
    ink = alt.condition(f"datum.{value} > {low + 0.6 * (high - low)}", alt.value("white"), alt.value("black"))
    shade = alt.Color(f"{value}:Q", title=title, scale=alt.Scale(scheme="blues", domain=[low, high + 1e-3]))
    return alt.layer(
        base.mark_rect(stroke="white").encode(color=shade),
        base.mark_text(fontSize=10).encode(text=alt.Text(f"{value}:Q", format=digits), color=ink),
    ).properties(width=alt.Step(44), height=alt.Step(18))


def benefit(rows: pl.DataFrame, always: pl.DataFrame) -> Any:
    """Decision curves over alarming always (dashed) and never (zero), as far as any method is of use."""
    top = max(float(always["net_benefit"].to_numpy().max()), float(rows["net_benefit"].to_numpy().max()), 1e-3)
    useful = rows.filter(pl.col("net_benefit") > 0.02 * top)["threshold"].to_numpy()
    x = alt.X("threshold:Q", title="Threshold probability", axis=alt.Axis(tickCount=5))
    x = x.scale(domain=[0, min(1.3 * float(useful.max(initial=0.05)), 0.9)], nice=False)
    y = alt.Y("net_benefit:Q", title="Net benefit (dashed: always alarm)", axis=alt.Axis(tickCount=5))
    y = y.scale(domain=[-0.25 * top, 1.05 * top], nice=False)
    lines = _chart(rows, "name", "threshold", "net_benefit", "stretch")
    lines = lines.mark_line(clip=True, strokeWidth=1.8, point={"size": 20})
    every = _chart(always, "threshold", "net_benefit").mark_line(clip=True, color=GREY, strokeDash=[4, 3])
    never = _chart(pl.DataFrame({"net_benefit": [0.0]}), "net_benefit").mark_rule(color=GREY).encode(y)
    layers = never, every.encode(x, y), lines.encode(x, y, color=_colour(rows, "name"), detail="stretch:N")
    return alt.layer(*layers).properties(width=WIDTH, height=HEIGHT)


def scatter(rows: pl.DataFrame, x: str, y: str, titles: tuple[str, str], line: pl.DataFrame, unit: bool) -> Any:
    """Named points over a dashed line: a Pareto front, or chance."""
    scale = UNIT if unit else alt.Scale(zero=False, padding=24)
    base = _chart(rows, "name", "family", x, y).encode(
        x=alt.X(f"{x}:Q", title=titles[0], scale=scale, axis=alt.Axis(tickCount=5)),
        y=alt.Y(f"{y}:Q", title=titles[1], scale=scale, axis=alt.Axis(tickCount=5)),
    )
    # Labels that would overlap are left to the table beside the chart.
    spans = [max(float(rows[axis].to_numpy().max() - rows[axis].to_numpy().min()), 1e-12, unit) for axis in (x, y)]
    placed: list[tuple[float, float]] = []
    for point in rows.select(x, y).iter_rows():
        if all(abs(point[0] - a) > spans[0] / 2.5 or abs(point[1] - b) > spans[1] / 16 for a, b in placed):
            placed.append(point)
    named = rows.join(pl.DataFrame(placed, [x, y], orient="row"), on=[x, y]).unique(
        [x, y], keep="first", maintain_order=True
    )
    labels = _chart(named, "name", x, y).mark_text(dy=-10, fontSize=10).encode(x=f"{x}:Q", y=f"{y}:Q", text="name:N")
    points = base.mark_point(filled=True, size=70, opacity=0.9).encode(color=_colour(rows, "family"))
    return alt.layer(_reference(line[x].to_list(), line[y].to_list()), points, labels).properties(
        width=WIDTH, height=WIDTH
    )


def paired_bars(rows: pl.DataFrame, x: str, y: str, titles: tuple[str, str]) -> Any:
    bars = _chart(rows, "name", x, y).mark_bar()
    return bars.encode(
        x=alt.X(f"{x}:N", title=titles[0], sort=None, axis=alt.Axis(labelAngle=0)),
        y=alt.Y(f"{y}:Q", title=titles[1], axis=alt.Axis(format="%")),
        xOffset="name:N",
        color=_colour(rows, "name"),
    ).properties(width=WIDTH, height=170)


def bars(rows: pl.DataFrame, label: str, value: str, title: str) -> Any:
    marks = _chart(rows, label, value).mark_bar(color=COLOURS[0])
    return marks.encode(
        x=alt.X(f"{label}:N", title=None, sort=None, axis=alt.Axis(labelFontSize=10, labelAngle=-60)),
        y=alt.Y(f"{value}:Q", title=title, scale=UNIT, axis=alt.Axis(format="%", tickCount=4)),
    ).properties(width=alt.Step(17), height=120)


def tiles(rows: pl.DataFrame, value: str, title: str) -> Any:
    marks = _chart(rows, "x0", "x1", "y0", "y1", value).mark_rect(stroke="white")
    return marks.encode(
        x=alt.X(
            "x0:Q", title="UMAP 1", scale=alt.Scale(zero=False, nice=False), axis=alt.Axis(labels=False, grid=False)
        ),
        y=alt.Y(
            "y0:Q", title="UMAP 2", scale=alt.Scale(zero=False, nice=False), axis=alt.Axis(labels=False, grid=False)
        ),
        x2="x1",
        y2="y1",
        color=alt.Color(f"{value}:Q", title=title, scale=alt.Scale(scheme="cividis", domain=[0, 1])),
    ).properties(width=HEIGHT, height=HEIGHT)
