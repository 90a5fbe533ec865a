"""Numbers as people write them: with either decimal mark, after a limit such as <, or beside a flag or unit."""

import polars as pl

from icubench.sources.readers.parsing import listed, refuse
from icubench.sources.readers.sheets import by_distinct

_POINT = r"^[+-]?(\d+|[1-9]\d{0,2}(,\d{3})+)?(\.\d*)?$"
_COMMA = r"^[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)?(,\d*)?$"
_NUMBER = r"[+-]?[.,]?\d(?:[\d.,]|[\s'’]\d{3})*(?:e[+-]?\d+)?"
_AMBIGUOUS = (
    "is ambiguous: its mark may part decimals or thousands. "
    """Name the decimal mark in the mapping, as 'decimal: "."' or 'decimal: ","'."""
)


def _readings(texts: pl.Series, typed: bool) -> pl.DataFrame:
    """The number under each decimal mark, whether it is only `bounded`, and the `rest` of the text."""
    words = listed("words")
    text = pl.col(texts.name)
    is_plain = text.cast(pl.Float64, strict=False).is_not_null()
    odd = pl.when(~is_plain).then(text).str.normalize("NFKC").str.replace_all("[−–]", "-")
    odd = odd.str.replace(r"^([\d.,]+)-$", "-${1}")
    flag = rf"(?:(?:{words['flags']})\s+|[*!↑↓]+\s*)?"
    parts = rf"(?i)^'?{flag}(?<limit>{words['limits']})?[\s=]*(?<number>{_NUMBER})\s*(?<rest>.*)$"
    found = texts.to_frame().with_columns(parts=odd.str.extract_groups(parts)).unnest("parts")
    number = pl.coalesce(pl.col("number").str.replace_all(r"[\s'’]", ""), pl.when(is_plain).then(text))
    found = found.with_columns(number=number, digits=number.str.replace(r"[eE][+-]?\d+$", ""))
    number = pl.col("number")
    digits = pl.col("digits")
    point = number.str.replace_all(",", "", literal=True).cast(pl.Float64, strict=False)
    comma = number.str.replace_all(".", "", literal=True).str.replace(",", ".").cast(pl.Float64, strict=False)
    # A workbook's or Parquet file's own numbers reach us with a point.
    is_written = digits.str.contains(",") | (not typed)
    return found.select(
        point=pl.when(digits.str.contains(_POINT)).then(point),
        comma=pl.when(digits.str.contains(_COMMA), is_written).then(comma),
        written=is_written & pl.col("rest").str.contains(r"^[\d/:-]").ne_missing(True),
        bounded=pl.col("limit").is_not_null(),
        rest=pl.col("rest").replace("", None),
    )


class Numbers:
    """Reads the numbers of one table. Text that holds none becomes null."""

    def __init__(self, decimal: str | None) -> None:
        self.decimal = decimal
        self.marks: set[str] = set()
        self._ambiguous: pl.DataFrame | None = None  # the first value whose reading rests on the others

    def learn(self, rows: pl.DataFrame, column: str) -> pl.DataFrame:
        def read(texts: pl.Series) -> pl.DataFrame:
            found = _readings(texts, rows["typed"].all())
            for mark, this, other in ((".", "point", "comma"), (",", "comma", "point")):
                if (found[this].is_not_null() & found[other].is_null() & found["written"]).any():
                    self.marks.add(mark)
            return found

        return by_distinct(rows[column], read)

    def is_unsettled(self, readings: pl.DataFrame) -> bool:
        return not (self.decimal or self.marks) and (readings["point"] != readings["comma"]).any()

    def choose(self, rows: pl.DataFrame, column: str, readings: pl.DataFrame) -> pl.DataFrame:
        """Adds `{column}_rest` and `{column}_bounded`. Rows may bring the `most` that their value is likely to be."""
        point = readings["point"]
        comma = readings["comma"]
        first, second = (comma, point) if ({self.decimal} if self.decimal else self.marks) == {","} else (point, comma)
        if not self.decimal and (point != comma).any():
            self._ambiguous = (
                rows.filter(point != comma).head(1).with_columns(text=column)
                if self._ambiguous is None
                else self._ambiguous
            )
            # One analyser's 7.352 among the decimal commas of the rest is no seven thousand.
            if "most" in rows.columns and (bad := rows.filter((first > second) & (first > rows["most"]))).height:
                refuse(None, bad, column, _AMBIGUOUS)
        if self._ambiguous is not None and len(self.marks) != 1:
            refuse(None, self._ambiguous, "text", _AMBIGUOUS)
        more = readings.select(pl.col("rest", "bounded").name.prefix(f"{column}_"))
        return rows.with_columns(first.fill_null(second).alias(column), *more)
