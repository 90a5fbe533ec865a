"""The columns of the files through which stages meet. Files may hold more columns than these.

`stay_id` is the source's own: Int64, or String where a hospital's ids are not numbers.
"""

import polars as pl

from icubench.core.variables import BUNDLED, DOS_FEATURES, DOS_RASS_PARTS, DOS_TEXT_FEATURES

Columns = dict[str, type[pl.DataType]]

KEY = ["stay_id", "hour"]

# data/{dataset}/stays.parquet. Sex is "Female", "Male" or null.
# `baseline_crea` is the lowest creatinine of the week before admission whose result was known by then, if there is
# one, and `baseline_crea_hour` the (negative) hour in which it was drawn.
STAYS: Columns = {
    "patient_id": pl.String,
    "age": pl.Float64,
    "sex": pl.String,
    "los_hours": pl.Float64,
    "baseline_crea": pl.Float64,
    "baseline_crea_hour": pl.Int32,
}

# data/{dataset}/events/*.parquet, in no order. Times are minutes since ICU admission. Only a span has an `end_minute`.
# A result that was revised has a `replaced_minute`, and `_superseded` after its name.
EVENTS: Columns = {
    "minute": pl.Int32,
    "known_minute": pl.Int32,
    "end_minute": pl.Int32,
    "variable": pl.String,
    "value": pl.Float64,
    "replaced_minute": pl.Int32,
}

# data/{dataset}/hourly.parquet: sorted by KEY, every hour from 0 on, nothing imputed.
# Height and weight are those that the protocol lets a model know at that hour.
HOURLY_TABLE: Columns = {"hour": pl.Int32, **dict.fromkeys(BUNDLED, pl.Float64)}

# data/{dataset}/{task}/samples.parquet: sorted by KEY. `hour` is the last hour that a model may see.
# `split` is train, val or test; MIMIC-DOS has train, val, test (the locked set) and rest.
# `order` ranks stays by admission, as the split did. `onset_hour` is null without an onset.
# A task with folds adds `fold`, the one that tests the sample; its `split` is then train or val, for the other folds.
# MIMIC-DOS adds `in_pool_test`: true for every sample whose patient is in neither train nor val.
SAMPLES: Columns = {
    "patient_id": pl.String,
    "hour": pl.Int32,
    "label": pl.Int8,
    "split": pl.String,
    "order": pl.Int64,
    "onset_hour": pl.Int32,
}
# Repeated splits add split_1, fold_1 and so on. `split` and `fold` are those of the first repeat, whose number is 0.
OF_LATER_REPEATS = r"^(split|fold)_\d+$"
# The `label` of a number is a Float64. A time to an event adds the hours from the end of the sample's hour until the
# first event or the censoring, and which it was. Its `label` says whether the event was seen by the last horizon.
FOLLOW_UP: Columns = {"time_hours": pl.Float64, "event": pl.Int8}
CENSORED = 0
EVENT = 1
COMPETING = 2

# data/{dataset}/{task}/pool.parquet for MIMIC-DOS, sorted by KEY.
DOS_POOL: Columns = {
    "hour": pl.Int32,
    "label": pl.Int8,
    **{name: pl.String if name in DOS_TEXT_FEATURES else pl.Float64 for name in DOS_FEATURES + DOS_RASS_PARTS},
}

# predictions/{model}/{method}/{task}/{trained_on}/{dataset}.parquet.
# `status` is "ok", or why the answer is invalid; an invalid answer has no probability and no decision.
# `decision` is the class that the method stated, null for a method that only scores.
# `cost` is in US dollars, null where the price is unknown.
# `unsupported_claims` of an explanation's `claims` disagree with what the model was shown.
PREDICTIONS: Columns = {
    "hour": pl.Int32,
    "probability": pl.Float64,
    "decision": pl.Int8,
    "status": pl.String,
    "explanation": pl.String,
    "calls": pl.Int32,
    "tokens_in": pl.Int64,
    "tokens_out": pl.Int64,
    "cost": pl.Float64,
    "seconds": pl.Float64,
    "claims": pl.Int32,
    "unsupported_claims": pl.Int32,
}
# Predictions of a number add these, with a 90% interval, and have no probability and no decision.
NUMBER_PREDICTIONS: Columns = dict.fromkeys(("prediction", "prediction_low", "prediction_high"), pl.Float64)
# Those of a time to an event have a row for each horizon. Its `probability` is the cumulative incidence.
HORIZON = "horizon_hours"

BETWEEN_NOTES = "; "  # in the leaderboard's column `notes`


def split_notes(notes: str | None) -> list[str]:
    return notes.split(BETWEEN_NOTES) if notes else []
