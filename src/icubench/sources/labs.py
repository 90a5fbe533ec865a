"""A laboratory value may be only a bound, its result comes after the draw, and it may be revised."""

import polars as pl

from icubench.core.variables import LABS
from icubench.sources.quality import BOUND, NO_RESULT_TIME, REVISED
from icubench.sources.records import Records

_BOUND = r"(?i)^\s*(?:[<>≤≥]=?|(?:less|greater) than)\s*(-?(?:\d{1,3}(?:,\d{3})+|\d*\.?\d+))(?:[^,\d]|,\D|$)"
_KNOWN = pl.col("known_minute")


def bound(text: pl.Expr) -> pl.Expr:
    """The number of a text that begins like `<0.01` or `greater than 500`."""
    return text.str.extract(_BOUND).str.replace_all(",", "").cast(pl.Float64, strict=False)


def with_bounds(rows: pl.DataFrame, *texts: str) -> pl.DataFrame:
    """Fill an empty `value` from the first of the columns that holds a bound, and mark such rows `bounded`."""
    found = pl.coalesce(bound(pl.when(pl.col("value").is_null()).then(text)) for text in texts)
    return rows.with_columns(bounded=found).with_columns(
        value=pl.coalesce("value", "bounded"), bounded=pl.col("bounded").is_not_null()
    )


def _with_revisions(rows: pl.DataFrame, test: str) -> pl.DataFrame:
    """Add `replaced_minute`: when the next result for the same test and draw came."""
    draw = ["stay_id", test, "minute"]
    results = rows.filter(pl.col("value").is_not_null()).select(*draw, "known_minute")
    results = results.filter(pl.struct(draw).hash().is_duplicated())  # few are, and this is quicker than a window
    revised = results.filter(_KNOWN.min().over(draw) < _KNOWN.max().over(draw)).unique().sort("known_minute")
    revised = revised.with_columns(replaced_minute=_KNOWN.shift(-1).over(draw))
    return rows.join(revised, on=[*draw, "known_minute"], how="left", maintain_order="left")


def add_labs(records: Records, table: str, rows: pl.DataFrame, test: str | None = None) -> None:
    """`known_minute` is null where the source does not say. `test` is the column that tells tests apart."""
    rows = records.timed(table, rows)
    if "bounded" in rows.columns:
        records.count(table, rows.filter("bounded"), BOUND)
    if records.choices.lab_time == "result":
        records.count(table, rows.filter(_KNOWN.is_null(), pl.col("variable").is_in(LABS)), NO_RESULT_TIME)
    rows = rows.with_columns(_KNOWN.fill_null(pl.col("minute")).clip(-(2**30), 2**30).cast(pl.Int32))
    if test and records.choices.corrected:
        rows = _with_revisions(rows, test)
        records.count(table, rows.drop_nulls("replaced_minute"), REVISED)
    # A result cannot come before its draw, whatever the clocks say.
    records.add(table, rows.with_columns(pl.col("^(known|replaced)_minute$").clip(lower_bound=pl.col("minute"))))
