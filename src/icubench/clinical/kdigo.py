"""Acute kidney injury by KDIGO 2012 (Kidney Int Suppl 2:1). Dialysis is not a criterion here, as in YAIB."""

import polars as pl

from icubench.clinical.events import per_hour, rows_of
from icubench.clinical.urine import urine_rates
from icubench.core.schemas import KEY

# Each criterion's stage, its hours, and the mL/kg/h that the urine is under. The last is anuria.
URINE_CRITERIA = ((1, 6, 0.5), (2, 12, 0.5), (3, 24, 0.3), (3, 12, 1e-9))
_ROUNDING = 1e-9  # 0.8 + 0.3 exceeds 1.1 in binary


def creatinine(events: pl.DataFrame) -> pl.DataFrame:
    return per_hour(events, "crea", pl.col("value").median())


def creatinine_stages(events: pl.DataFrame, exact: bool) -> pl.DataFrame:
    """The `stage` of each hour with a creatinine, against the lowest of 48 hours and of 7 days."""
    lowest = {hours: pl.col("crea").rolling_min_by("hour", f"{hours}i").over("stay_id") for hours in (48, 168)}
    now = pl.col("crea") + (_ROUNDING if exact else 0)
    has_risen = (now >= lowest[48] + 0.3) | (now >= 1.5 * lowest[168])
    is_third = (now >= 3 * lowest[168]) | (has_risen & (now >= 4))
    stage = pl.when(is_third).then(3).when(now >= 2 * lowest[168]).then(2).when(has_risen).then(1).otherwise(0)
    return creatinine(events).select(*KEY, stage=stage)


def yaib_oliguria(events: pl.DataFrame, window: int, limit: float) -> pl.DataFrame:
    """YAIB's rule: hourly rates summed over a window and divided by any weight, but not by the window's hours."""
    charted = rows_of(events, "urine_rate")  # only HiRID has them
    volumes = rows_of(events, "urine").filter(~pl.col("stay_id").is_in(charted["stay_id"].implode()))
    # The order of one minute's volumes matters here, so each source fixes it: by row id, where it has one.
    volumes = volumes.sort("stay_id", "minute", maintain_order=True)
    hours = pl.col("hour").diff().over("stay_id") + 1
    rates = pl.concat([charted, volumes.with_columns(pl.col("value") / pl.when(hours <= 24).then(hours).otherwise(1))])
    weights = rows_of(events, "weight").group_by("stay_id").agg(weight=pl.col("value").median())
    hourly = rates.group_by(KEY).agg(pl.col("value").max()).join(weights, on="stay_id", how="left").sort(KEY)
    summed = pl.col("value").rolling_sum_by("hour", f"{window}i").over("stay_id").round(9)
    return hourly.filter(summed / pl.col("weight").fill_null(1) < limit, pl.col("hour") >= window).select(KEY)


def _oliguria(events: pl.DataFrame, window: int, limit: float) -> pl.DataFrame:
    return urine_rates(events, window).filter(pl.col("rate") < limit).select(KEY)


def onsets(events: pl.DataFrame, by_kdigo: bool, stage: int = 1) -> pl.DataFrame:
    """stay_id and onset_hour: the first hour at this stage or a higher one."""
    oliguria = _oliguria if by_kdigo else yaib_oliguria
    # By urine, the higher stages imply the first at the same hour or before.
    criteria = URINE_CRITERIA[:1] if stage == 1 else [each for each in URINE_CRITERIA if each[0] >= stage]
    injured = [oliguria(events, window, limit) for _, window, limit in criteria]
    injured.append(creatinine_stages(events, exact=by_kdigo).filter(pl.col("stage") >= stage).select(KEY))
    return pl.concat(injured).group_by("stay_id").agg(onset_hour=pl.col("hour").min())


def stages(events: pl.DataFrame) -> pl.DataFrame:
    """In each hour with a creatinine or a urine rate: the higher of the stages that each gave last."""
    weighed = rows_of(events, "weight").group_by("stay_id").agg(weighed=pl.col("hour").min())
    by_urine = pl.concat(
        urine_rates(events, window).select(*KEY, urine=(pl.col("rate") < limit) * stage)
        for stage, window, limit in URINE_CRITERIA
    )
    by_urine = by_urine.join(weighed, on="stay_id").filter(pl.col("hour") >= pl.col("weighed"))
    by_urine = by_urine.group_by(KEY).agg(pl.col("urine").max())
    both = creatinine_stages(events, exact=True).join(by_urine, on=KEY, how="full", coalesce=True).sort(KEY)
    return both.select(*KEY, stage=pl.max_horizontal(pl.col("stage", "urine").forward_fill().over("stay_id")))
