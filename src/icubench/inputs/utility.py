"""The utility of the 2019 challenge (Reyna et al., Crit Care Med 2020), which pays for the hour of an alarm."""

import polars as pl

FALSE_ALARM = -0.05


def alarm_gain(label_lead_hours: int | None) -> pl.Expr:
    """What an alarm earns in each sample over silence. The table must hold all of a stay's samples.

    An alarm earns from 12 hours before the onset on, and 1 at 6 hours before. From then until 3 hours after, it earns
    less, but silence costs up to 2. A positive stay without an `onset_hour` has its onset `label_lead_hours` after its
    first positive sample, as in the challenge's scorer. Without that number, its gains are unknown.
    """
    first_positive = pl.col("hour").filter(pl.col("label") == 1).min().over("stay_id")
    onset = pl.col("onset_hour").max().over("stay_id")
    if label_lead_hours is not None:
        onset = onset.fill_null(first_positive + label_lead_hours)
    late = (pl.col("hour") - onset).cast(pl.Float64)
    return (
        pl.when(onset.is_null() & first_positive.is_null())
        .then(FALSE_ALARM)
        .when(late <= -6)
        .then(((late + 12) / 6).clip(lower_bound=FALSE_ALARM))
        .when(late <= 3)
        .then((late + 15) / 9)
        .when(late > 3)
        .then(0.0)
    )
