"""Several infusions as one dose, such as the norepinephrine equivalent."""

from collections.abc import Mapping

import polars as pl

from icubench.clinical.events import rows_of
from icubench.core.events import total


def weighted_sum(events: pl.DataFrame, weights: Mapping[str, float]) -> pl.DataFrame:
    """Spans between consecutive starts and ends. Of one drug's two bags the higher counts; no dose gives null."""
    spans = rows_of(events, *weights)
    times = ["minute", "end_minute"]
    edges = pl.concat(spans.select("stay_id", minute=time) for time in times).unique().sort("stay_id", "minute")
    edges = edges.with_columns(end_minute=pl.col("minute").shift(-1)).with_row_index("edge")
    for time in times:
        spans = spans.join(edges.select("stay_id", **{time: "minute", f"{time}_edge": "edge"}), on=["stay_id", time])
    value = pl.col("value")
    weighted = value * pl.col("variable").cast(pl.String).replace_strict(weights, return_dtype=pl.Float64)
    return (
        spans.select("variable", weighted, edge=pl.int_ranges("minute_edge", "end_minute_edge", dtype=pl.UInt32))
        .explode("edge")
        .group_by("edge", "variable")
        .max()
        .group_by("edge")
        .agg(pl.when(value.null_count() == 0).then(total()).alias("value"))
        .join(edges, on="edge", maintain_order="right")
        .drop("edge")
    )
