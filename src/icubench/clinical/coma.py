"""The Glasgow Coma Scale (Teasdale and Jennett, Lancet 1974), from its total or its parts."""

import polars as pl

from icubench.clinical.events import rows_of

_PARTS = ("egcs", "vgcs", "mgcs")
GCS_INPUTS = (*_PARTS, "tgcs")
_CARRY = 6 * 60


def coma_scale(events: pl.DataFrame) -> pl.DataFrame:
    """stay_id, minute and value: the charted total, or else the sum of all three parts, each at most 6 hours old."""
    minute = pl.col("minute")
    variable = pl.col("variable")
    columns = {name: pl.when(variable == name).then("value") for name in GCS_INPUTS}
    charted = rows_of(events, *columns).select("stay_id", "minute", **columns).group_by("stay_id", "minute").min()
    # All stays on one axis, far apart, so that no part is carried into the next.
    axis = pl.col("stay_id").rle_id().cast(pl.Int64) * 2**32 + minute

    def carried(part: str) -> pl.Expr:
        since = axis - pl.when(pl.col(part).is_not_null()).then(axis).forward_fill()
        return pl.when(since <= _CARRY).then(pl.col(part).forward_fill())

    summed = pl.sum_horizontal(map(carried, _PARTS), ignore_nulls=False)
    return charted.sort("stay_id", "minute").select("stay_id", "minute", value=pl.coalesce("tgcs", summed)).drop_nulls()
