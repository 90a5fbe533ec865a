"""Sepsis-3 (Singer et al., JAMA 2016): SOFA rises by 2 around the first suspicion of infection."""

import polars as pl

from icubench.clinical.events import rows_of
from icubench.clinical.ricu.sofa import hourly_sofa
from icubench.core.schemas import KEY
from icubench.core.variables import FOR_SEPSIS

INPUTS = ["crea", "urine", "po2", "fio2", "plt", "bili", "map", "ventilation", *FOR_SEPSIS]
COURSE_HOURS = 72
MAX_PAUSE_HOURS = 24


def continuous_starts(doses: pl.DataFrame, stays: pl.DataFrame, as_yaib: bool = False) -> pl.DataFrame:
    """Antibiotic starts after which no pause exceeds a day, for 72 hours or until death in the ICU."""
    deaths = stays.filter("died_icu").select("stay_id", death=pl.col("death_minute") // 60)
    lasts = ((pl.col("end_minute") - pl.col("minute")) // 60).fill_null(0)
    if not as_yaib:
        lasts = lasts.clip(lower_bound=0)  # eICU often gives a stop before the start
    starts = (
        doses.group_by(KEY)
        .agg(lasts.max().alias("lasts"))
        .join(deaths, on="stay_id", how="left")
        .filter((pl.col("hour") <= pl.col("death")).fill_null(True))
    )
    later = starts.select("stay_id", later="hour", until=pl.col("hour") + pl.col("lasts"))
    limit = pl.min_horizontal("death", pl.col("hour") + COURSE_HOURS)
    pause = pl.col("later").shift(-1).fill_null(limit) - pl.col("until").cum_max()
    return (
        starts.lazy()
        .join(later.lazy(), on="stay_id")
        .filter((pl.col("later") - pl.col("hour")).is_between(0, COURSE_HOURS))
        .sort(*KEY, "later")
        .filter(pause.max().over(KEY) <= MAX_PAUSE_HOURS)
        .select(KEY)
        .unique()
        .collect()
    )


def _followed(first: pl.DataFrame, second: pl.DataFrame, hours: int) -> pl.DataFrame:
    following = second.select("stay_id", next="hour").sort("next")
    paired = first.sort("hour").join_asof(
        following, left_on="hour", right_on="next", by="stay_id", strategy="forward", tolerance=hours,
        check_sortedness=False,
    )  # fmt: skip
    return paired.drop_nulls("next").select(KEY)


def suspicions(events: pl.DataFrame, stays: pl.DataFrame, as_yaib: bool, with_cultures: bool) -> pl.DataFrame:
    """stay_id and hour of each stay's first suspicion of infection."""
    doses = rows_of(events, "abx_ricu" if as_yaib else "abx")
    starts = continuous_starts(doses, stays, as_yaib) if as_yaib or not with_cultures else doses.select(KEY)
    if with_cultures:
        cultures = rows_of(events, "culture").select(KEY)
        starts = pl.concat([_followed(starts, cultures, 24), _followed(cultures, starts, 72)])
    if not as_yaib:  # an infection treated on the ward days ago must not hide a new one
        starts = starts.filter(pl.col("hour") >= -24)
    return starts.group_by("stay_id").agg(pl.col("hour").min())


def onsets(events: pl.DataFrame, stays: pl.DataFrame, as_yaib: bool, with_cultures: bool) -> pl.DataFrame:
    """stay_id and onset_hour: SOFA first 2 above its lowest, from 48 hours before suspicion to 24 after."""
    suspected = suspicions(events, stays, as_yaib, with_cultures)
    windows = suspected.select("stay_id", from_hour=pl.col("hour") - 48, to_hour=pl.col("hour") + 24)
    sofa = pl.col("sofa_total")
    risen = hourly_sofa(events, windows, as_yaib).filter(sofa - sofa.cum_min().over("stay_id") >= 2)
    return risen.group_by("stay_id").agg(onset_hour=pl.col("hour").min())
