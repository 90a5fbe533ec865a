"""What cannot be so, beyond a variable's own `valid` range: a stay's columns, and values that contradict each other."""

from collections import Counter

import polars as pl

from icubench.sources.quality import OUT_OF_RANGE, Dropped

ADULT = 18
# An adult's least height is mimic-code's, and the least weight eicu-code's. Less is inches, or the other's field.
LEAST_HEIGHT = 120
LEAST_WEIGHT = 20
_MOST_BMI = 100
_DAY = 24 * 60
# Beyond these lie placeholders, such as an age of 999 or a date in 1900 or 9999.
_STAY_LIMITS = {
    "age": (0, 120),
    "los_minutes": (-1000 * _DAY, 1000 * _DAY),
    "death_minute": (-7300 * _DAY, 7300 * _DAY),
    "aki_onset_minute": (-7300 * _DAY, 7300 * _DAY),
    "sepsis_onset_minute": (-7300 * _DAY, 7300 * _DAY),
}
SWAPPED_BODY = "height and weight swapped"
CROSSED = "systolic pressure not above the diastolic"
NO_CELLS = "a differential count of zeros"
_VARIABLE = pl.col("variable")
_VALUE = pl.col("value")
_OTHER = pl.col("other")
_MOMENT = ["stay_id", "minute"]
# Two variables, and when the first's highest `value` of a minute contradicts the `other`'s lowest.
PAIRS = {
    CROSSED: ("sbp", "dbp", _VALUE <= _OTHER),
    SWAPPED_BODY: (
        "height",
        "weight",
        (_VALUE >= LEAST_WEIGHT) & (_OTHER >= LEAST_HEIGHT) & (_OTHER / (_VALUE / 100) ** 2 > _MOST_BMI),
    ),
    NO_CELLS: ("neut", "lymph", (_VALUE == 0) & (_OTHER == 0)),
}


def limited_stays(stays: pl.DataFrame) -> tuple[pl.DataFrame, Dropped]:
    """With a null for each value outside its column's limits, and their number."""
    dropped: Dropped = Counter()
    for name in _STAY_LIMITS.keys() & set(stays.columns):
        possible = pl.col(name).cast(pl.Float64).is_between(*_STAY_LIMITS[name])
        if count := stays.filter(~possible).height:
            dropped["stays", name, OUT_OF_RANGE] = count
            stays = stays.with_columns(pl.when(possible).then(name))
    return stays, dropped


def _marked(rows: pl.DataFrame, places: pl.Series) -> pl.Series:
    return pl.repeat(False, rows.height, eager=True).scatter(places, True)


def contradictions(rows: pl.DataFrame, adults: pl.Series) -> dict[str, pl.Series]:
    """By reason, which rows belong to a pair of one minute that cannot both be right, or can only be a child's."""
    present = set(rows["variable"].unique())
    found = {}
    for reason, (first, second, conflict) in PAIRS.items():
        if not {first, second} <= present:
            continue
        firsts = rows.lazy().filter(first == _VARIABLE).group_by(_MOMENT).agg(_VALUE.max())
        seconds = rows.lazy().filter(second == _VARIABLE).group_by(_MOMENT).agg(other=_VALUE.min())
        moments = firsts.join(seconds, on=_MOMENT).filter(conflict).select(_MOMENT).collect()
        if moments.height:
            numbered = rows.select(*_MOMENT, "variable").with_row_index().filter(_VARIABLE.is_in([first, second]))
            places = numbered.join(moments, on=_MOMENT, how="semi")["index"]
            found[reason] = _marked(rows, places)
    if present & {"height", "weight"}:
        short = (_VARIABLE == "height") & (_VALUE < LEAST_HEIGHT)
        light = (_VARIABLE == "weight") & (_VALUE < LEAST_WEIGHT)
        small = rows.select(short | light).to_series().arg_true()
        if small.len():
            too_small = _marked(rows, small.filter(rows["stay_id"].gather(small).is_in(adults.implode())))
            found[OUT_OF_RANGE] = too_small & ~found[SWAPPED_BODY] if SWAPPED_BODY in found else too_small
    return found
