"""What became of a dataset's rows, how much of each variable it has, and whether one seems to be in another unit."""

from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from icubench.config.variables import IN_EVERY_DATASET, VARIABLES

Dropped = Counter[tuple[str, str, str]]
LARGE_SHARE = 0.05
MOST_REASONS = 2  # in a warning. quality.csv has them all
NOT_MAPPED = "not mapped"
NO_ICU_STAY = "patient never in the ICU"
FAR = "far from any ICU stay"
OUTSIDE = "outside the hourly grid"
OUT_OF_RANGE = "out of range"
STEP_DOWN = "a step-down unit, which is no ICU"
MOVED = "kept: a move to another ICU, as a part of the stay before"
NO_DEVICE = "names no known oxygen device"
BOUND = "kept: a limit such as <0.01, read as its number"
RESCALED = "kept: a fraction or Fahrenheit, converted"
REVISED = "kept: replaced by a revision, and unused from then on"
NO_RESULT_TIME = "kept: a lab without the time of its result, taken as known when drawn"
NO_DOSE = "no dose in range"
ELSEWHERE = "read by the job of its own variable"
NO_VALUE = "no value"
NOT_GIVEN = "marked as not given"
NOT_SYSTEMIC = "no systemic antibiotic"
STILL_OPEN = "kept: no discharge time, so the stay counts as open"
NO_WEIGHT = "kept: urine without a weight, so oliguria cannot be judged"
NO_KIDNEY_VALUES = "kept: neither creatinine nor 6 hours of urine, so AKI cannot be judged"
# What follows from the definitions or from the source's own flags. Any other reason is said in a warning.
_EXPECTED = {
    *(NOT_MAPPED, NO_ICU_STAY, FAR, OUTSIDE, RESCALED, REVISED, NOT_SYSTEMIC, STEP_DOWN, MOVED, NO_DEVICE),
    *("venous gas", "admission without ICU stay", "invalidated or not measured", "cancelled", "rewritten order"),
    *("marked as an error", "no dose given", ELSEWHERE, NO_VALUE),
    *(NO_WEIGHT, NO_KIDNEY_VALUES),  # the AKI task counts these, for its own cohort
}
_MIN_ROWS = 20
# Where an ICU's median can lie, for variables that are seldom normal there or have no normal range.
_ICU_MEDIANS = {
    "be": (-10, 10),
    "bili_dir": (0.05, 10),
    "bnd": (0, 30),
    "chol": (80, 260),
    "ck": (20, 3000),
    "ckmb": (0.5, 60),
    "crp": (12, 350),
    "fio2": (21, 100),
    "gcs": (3, 15),
    "height": (150, 190),
    "hgb": (7.5, 16),
    "lymph": (3, 45),
    "methb": (0, 3),
    "tni": (0.003, 10),
    "tnt": (0.003, 3),
    "urine": (15, 600),
    "weight": (50, 120),
    "alt": (7, 250),
    "ast": (10, 300),
    "bun": (7, 70),
}


def quality_table(dropped: Dropped) -> pl.DataFrame:
    schema = {"table": pl.String, "variable": pl.String, "reason": pl.String, "rows": pl.Int64}
    rows = [(table, variable or None, reason, count) for (table, variable, reason), count in sorted(dropped.items())]
    return pl.DataFrame(rows, schema=schema, orient="row")


def notes(dropped: Dropped, stays: int, values: dict[str, float]) -> list[str]:
    """What could change a conclusion: a reason that touches a twentieth of the stays, or of a variable's `values`.

    They quote no name from a user's file, whose variable column may hold free text.
    """
    reasons: Counter[str] = Counter()
    for (table, variable, reason), count in sorted(dropped.items()):
        among = stays if table == "stays" else values.get(variable, sum(values.values()))
        if reason not in _EXPECTED and count > LARGE_SHARE * among:
            reasons[reason] += count
    found = []
    unmapped = [count for (table, _, reason), count in dropped.items() if (table, reason) == ("events", NOT_MAPPED)]
    if sum(unmapped) > LARGE_SHARE * sum(values.values()):
        found.append(f"{sum(unmapped):,} rows are left out because their variable is not mapped")
    for kept, verb in ((False, "left out"), (True, "kept, though in doubt")):
        listed = [
            f"{reason.removeprefix('kept: ')} ({count:,})"
            for reason, count in reasons.most_common()
            if reason.startswith("kept: ") == kept
        ]
        if listed:
            found.append(f"rows {verb}: {'; '.join(listed[:MOST_REASONS])}")
    return found


def _warning(name: str, values: pl.Series, median: float | None, outside: int) -> str | None:
    variable = VARIABLES[name]
    expected = f"probable unit error: expected {variable.unit or 'no unit'}"
    if outside >= _MIN_ROWS and outside > values.len() / 2:
        return f"{expected}, but many rows were out of range"  # the site shows this text, so no count
    if median is None:
        return "never measured"
    usual = (
        variable.plausible if variable.span or not variable.normal else (variable.normal[0] / 2, variable.normal[1] * 2)
    )
    low, high = _ICU_MEDIANS.get(name, usual)
    if values.len() >= _MIN_ROWS and not low <= median <= high:
        return f"{expected}, but the median is {median:.4g}"
    return None


def coverage_table(hourly: Path, dropped: Dropped, further: tuple[str, ...] = ()) -> pl.DataFrame:
    """Read one column at a time, since the whole table may not fit in memory."""
    file = pq.ParquetFile(hourly)

    def read(name: str) -> pl.Series:
        return pl.Series(file.read([name], use_threads=False)[name])

    starts = np.flatnonzero(read("hour").to_numpy() == 0)
    hours = max(file.metadata.num_rows, 1)
    count = max(starts.size, 1)
    rows = []
    for name in (*IN_EVERY_DATASET, *further):
        column = read(name)
        values = column.drop_nulls()
        quantiles = values.quantile([0.01, 0.5, 0.99]) if values.len() else [None] * 3
        outside = sum(n for (_, variable, why), n in dropped.items() if (variable, why) == (name, OUT_OF_RANGE))
        shares = np.logical_or.reduceat(column.is_not_null().to_numpy(), starts).sum() / count, values.len() / hours
        rows.append((name, *shares, *quantiles, _warning(name, values, quantiles[1], outside)))
    numbers = dict.fromkeys(["stays_share", "hours_share", "q01", "q50", "q99"], pl.Float64)
    table = pl.DataFrame(rows, schema={"variable": pl.String, **numbers, "warning": pl.String}, orient="row")
    return table.with_columns(pl.col(pl.Float64).round(4))
