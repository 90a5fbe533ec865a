"""Stays whose times cannot be so. A patient's stays may lie in different shards, so this sees the whole table."""

import polars as pl

AFTER_DEATH = "death before ICU admission"
AFTER_HOSPITAL = "ICU admission after the hospital discharge"
BACKWARDS = "discharge before admission"
OVERLAP = "admission during another stay of the patient"
_SLACK_MINUTES = 60  # two units may both claim the time of a handover


def with_impossible(stays: pl.DataFrame) -> pl.DataFrame:
    """Fill in `impossible`, the reason. Of two stays in conflict it marks the later, so the future decides nothing."""
    dated = pl.col("admission_time").is_not_null()
    death = pl.col("death_minute")
    start = pl.col("start")
    clock = ("patient_id", "hospital_stay")
    timed = stays.with_columns(start=pl.coalesce(pl.col("admission_time").dt.epoch("s") // 60, "hospital_minute"))
    end = pl.when(pl.col("ongoing").ne_missing(True)).then(start + pl.col("los_minutes"))
    on_a_clock = dated | pl.col("hospital_stay").is_not_null()
    # eICU orders a patient's hospital stays only by their year.
    in_a_later_year = ~dated & (
        pl.col("admitted") > pl.when(death.is_not_null()).then("admitted").min().over("patient_id")
    )
    others_death = (start + death).cum_min().forward_fill().shift().over(clock)
    reason = (
        pl.when((death < 0) | (on_a_clock & (start >= others_death)) | in_a_later_year)
        .then(pl.lit(AFTER_DEATH))
        .when(pl.col("los_minutes") < 0)
        .then(pl.lit(BACKWARDS))
        .when(on_a_clock & (start + _SLACK_MINUTES < end.cum_max().forward_fill().shift().over(clock)))
        .then(pl.lit(OVERLAP))
    )
    ordered = timed.sort("start", "los_minutes", "stay_id")
    return ordered.with_columns(impossible=pl.coalesce("impossible", reason)).drop("start").sort("stay_id")
