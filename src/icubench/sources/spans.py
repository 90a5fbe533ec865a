"""Spans from what was charted. Whether one runs at some minute never depends on a later row."""

import polars as pl

_MINUTE = pl.col("minute")
_END = pl.col("end")
_VALUE = pl.col("value")


def held(rows: pl.DataFrame, hold: pl.Expr) -> pl.DataFrame:
    """Each value holds until the next of its `line`, for `hold` minutes at most. Of one minute's, the highest holds."""
    line = ["stay_id", "variable", "line"]
    rows = rows.sort(*line, "minute", "value", hold)
    same = pl.all_horizontal(pl.col(name).eq_missing(pl.col(name).shift(-1)) for name in line)
    rows = rows.with_columns(end=pl.min_horizontal(pl.when(same).then(_MINUTE.shift(-1)), _MINUTE + hold))
    return rows.filter(_END > _MINUTE, _VALUE.ne_missing(0)).select("stay_id", "variable", "minute", "end", "value")


def episodes(spans: pl.DataFrame) -> pl.DataFrame:
    """The spans of a state that touch or overlap, as one."""
    state = ["stay_id", "variable"]
    begins = (_END.cum_max().shift().over(state) < _MINUTE).fill_null(True)
    merged = spans.sort(*state, "minute").group_by(*state, episode=begins.cum_sum(), maintain_order=True)
    return merged.agg(_MINUTE.min(), _END.max(), _VALUE.max()).drop("episode")
