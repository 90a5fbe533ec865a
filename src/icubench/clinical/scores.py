"""Scores as variables: each hour's KDIGO stage and SOFA, from what was known by its end."""

import polars as pl

from icubench.clinical import bedside
from icubench.core.schemas import KEY

SOFA_INPUTS = list(dict.fromkeys(bedside.variables_of("sofa")))
_DAY = 24


def _each_stay(column: pl.Expr) -> pl.Expr:
    return column.over("stay_id")


def hourly_sofa(hours: pl.DataFrame) -> pl.DataFrame:
    """stay_id, hour and value, from the hourly table: the sum of each organ's worst points in the last day."""
    urine = pl.col("urine")
    # Only urine that was charted a day ago too shows that a whole day's is known.
    is_whole_day = _each_stay(urine.forward_fill().shift(_DAY - 1)).is_not_null()
    hours = hours.with_columns(
        fio2=_each_stay(pl.col("fio2").forward_fill(_DAY - 1)),
        urine_per_day=pl.when(is_whole_day).then(_each_stay(urine.rolling_sum(_DAY, min_samples=1))),
    )
    points = bedside.parts("sofa", hours.with_columns(pl.selectors.float().round(4)))
    worst = (_each_stay(pl.col(organ).rolling_max(_DAY, min_samples=1)) for organ in points.columns)
    return hours.select(KEY).hstack(points).select(*KEY, value=pl.sum_horizontal(worst))
