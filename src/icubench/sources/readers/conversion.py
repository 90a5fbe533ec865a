"""A raw column in its declared type, from what other programs make of it: 12.0 for 12, padding, 2150/01/31."""

import polars as pl
import pyarrow as pa

_TIME_FORMATS = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M", "%Y-%m-%d")


def _time(text: pl.Series) -> pl.Series:
    text = text.str.replace(r"^(\d{4})/(\d\d?)/", "${1}-${2}-").str.replace("T", " ")
    # The databases' times have no zone, but an export may call them UTC.
    text = text.str.replace(r"(:\d\d(\.\d+)?) ?(Z|UTC|\+00(:?00)?)$", "${1}")
    text = pl.select(pl.when(text.str.contains(r"^\d{4}-")).then(text)).to_series()  # or 1-2-20 would be the year 1
    tried = [text.str.to_datetime(form, time_unit="us", strict=False) for form in _TIME_FORMATS]
    return pl.select(pl.coalesce(tried)).to_series()


def _whole(values: pl.Series) -> pl.Series:
    if values.dtype.is_integer():
        return values.cast(pl.Int64, strict=False)
    number = values.cast(pl.Float64, strict=False)
    exact = (number == number.round()) & (number.abs() <= 2**53)
    return pl.select(pl.when(exact).then(number.cast(pl.Int64, strict=False))).to_series()


def convert(column: pa.ChunkedArray, kind: str) -> tuple[pa.Array, int | None]:
    """The column, and the first row whose value cannot be of that kind."""
    values = pl.Series(column)
    if kind == "text":
        return values.cast(pl.String).to_arrow(), None
    if isinstance(values.dtype, pl.Datetime) and kind == "time":
        return values.dt.replace_time_zone(None).dt.cast_time_unit("us").to_arrow(), None
    if kind == "time" or not values.dtype.is_numeric():
        values = values.cast(pl.String).str.strip_chars().replace("", None)
    if kind == "time":
        converted = _time(values)
    else:
        converted = _whole(values) if kind == "int" else values.cast(pl.Float64, strict=False)
    lost = (converted.is_null() & values.is_not_null()).arg_true()
    return converted.to_arrow(), lost[0] if lost.len() else None
