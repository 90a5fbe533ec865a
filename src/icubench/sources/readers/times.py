"""Times as people write them. Each shape of text gets a format from its first value, and Polars parses them all."""

import re
from collections import defaultdict
from datetime import datetime, timedelta
from functools import cache
from itertools import product
from zoneinfo import ZoneInfo

import polars as pl

from icubench.config.tables import Dialect
from icubench.core.errors import InputError
from icubench.sources.readers.parsing import demand, listed, refuse
from icubench.sources.readers.sheets import by_distinct

_ORDERS = {"day_first": {"first": "%d", "second": "%m"}, "month_first": {"first": "%m", "second": "%d"}}
_DIRECTIVES = {"fraction": "%.f", "milli": "%3f", "offset": "%#z"}  # any other group is named by its letter
_DAYS_WITHOUT_A_TIME = 10
_REMEDY = "Write it like 2024-03-31 14:05, or give its form in the mapping, as in time_format: '{}'."
_LIKELY_FORMATS = {r"\d{5}([.,]\d+)?": "excel", r"\d{9,10}": "%s", ".*": "%d/%m/%Y %H:%M"}
_ZONE = r"(\d|[AaPp][Mm]) +(?<zone>[A-Z]{1,4}[TZK])$"  # such as CEST. GMT is also among the layouts
_TIME = pl.Datetime("us")


@cache
def _patterns() -> list[re.Pattern[str]]:
    words = listed("words")["times"]
    forms = product(words["layouts"], words["days"], words["clocks"])
    return [re.compile(layout.replace("DAY", day).replace("CLOCK", clock), re.I) for layout, day, clock in forms]


def _format(text: str, order: str) -> str | None:
    if not (found := next(filter(None, (each.fullmatch(text) for each in _patterns())), None)) or "%" in text:
        return None
    directives = _DIRECTIVES | _ORDERS[order] | ({"H": "%I"} if found.groupdict().get("p") else {})
    for name in sorted((name for name, part in found.groupdict().items() if part), key=found.start, reverse=True):
        text = text[: found.start(name)] + directives.get(name, f"%{name}") + text[found.end(name) :]
    return text


def _moments(texts: pl.Series, form: str | None) -> pl.Series:
    if form == "excel":  # days since its epoch
        seconds = (texts.str.replace(",", ".").cast(pl.Float64, strict=False) * 86_400).round()
        return pl.select(
            pl.datetime(1899, 12, 30) + pl.duration(seconds=pl.lit(seconds).cast(pl.Int64, strict=False))
        ).to_series()
    if form is None:
        return texts.clear(texts.len()).cast(_TIME)
    try:
        return texts.str.to_datetime(form, time_unit="us", strict=False, cache=False).dt.replace_time_zone(None)
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"The time_format '{form}' is no format: {cause}. Write it like '%d/%m/%Y %H:%M'.") from None


def _readings(texts: pl.Series, stated: list[str]) -> pl.DataFrame:
    """For each text its time under either order, and what its format says of it."""
    text = pl.col("text")
    usual = text.str.replace_all(r"[^\S ]", " ").str.replace(r"(?i)([ap])\.m\.", "${1}m")
    usual = usual.str.replace(r"(:\d\d),(\d)", "${1}.${2}")
    usual = usual.str.replace_many(listed("words")["times"]["months"], ascii_case_insensitive=True)
    left = texts.to_frame("text").with_row_index().with_columns(zone=pl.lit(None, pl.String))
    left = left.with_columns(usual, late=text.str.contains(r"[ T]24:00(:00)?$"))
    left = left.with_columns(pl.when("late").then(text.str.replace(r"24(:00(:00)?)$", "00${1}")).otherwise(text))
    found = []

    def read(rows: pl.DataFrame, forms: dict[str, str | None]) -> pl.DataFrame:
        moments = {form: _moments(rows["text"], form) for form in set(forms.values())}
        form = forms["day_first"] or ""
        return rows.with_columns(
            **{order: moments[form] + pl.duration(days=pl.col("late").cast(pl.Int8)) for order, form in forms.items()},
            zoned=bool(re.search(r"%[#:]*z|%s|(?i:(?<!%)z$|utc|gmt)", form)),
            bare=form != "excel" and not re.search("%[HIsRT]", form),
            year_first=form.startswith("%Y-"),
            ordered=len(moments) > 1,
        )

    for form in stated:
        rows = read(left, dict.fromkeys(_ORDERS, form))
        found.append(rows.drop_nulls("day_first"))
        left = left.filter(rows["day_first"].is_null())
    zone = text.str.extract(_ZONE, 2).replace("GMT", None)
    left = left.with_columns(
        zone=zone, text=pl.when(zone.is_null()).then(text).otherwise(text.str.replace(_ZONE, "${1}"))
    )
    shapes = left.with_columns(shape=text.str.replace_many(list("123456789"), ["0"]))
    for rows in shapes.partition_by("shape", include_key=False) or [left]:
        first = rows["text"].first()
        found.append(read(rows, {order: _format(str(first), order) if first else None for order in _ORDERS}))
    return pl.concat(found).sort("index").drop("index", "text", "late")


@cache
def _abbreviations(timezone: str) -> dict[str, str]:
    """Of a zone's summer and winter time, each with the one that it means of a time that a clock change repeats."""
    days = (datetime(year, month, 15, tzinfo=ZoneInfo(timezone)) for year in (2000, 2020) for month in (1, 7))
    offsets = {str(day.tzname()): day.utcoffset() or timedelta() for day in days}
    meant = {name: "earliest" if offset == max(offsets.values()) else "latest" for name, offset in offsets.items()}
    return meant | {other: meant[name] for other, name in listed("words")["times"]["zones"].items() if name in meant}


class Times:
    """Reads the times of one table, in UTC where a zone is known."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.orders = [dialect.dates] if dialect.dates else list(_ORDERS)
        self.zoned: dict[bool, str] = {}  # a file whose times have, or lack, an offset
        self._untimed: dict[str, list[pl.DataFrame]] = defaultdict(list)  # a column's days, until one has a time
        self._timed: set[str] = set()
        self._forms: dict[tuple[bool, bool], pl.DataFrame] = {}

    def learn(self, rows: pl.DataFrame, column: str) -> pl.DataFrame:
        readings = by_distinct(rows[column], lambda texts: _readings(texts, self.dialect.time_format))
        empty = rows[column].is_null()
        fits = {order: readings[order].is_not_null() | empty for order in _ORDERS}
        if not (either := fits["day_first"] | fits["month_first"]).all():
            text = rows[column].filter(~either)[0]
            form = next(form for shape, form in _LIKELY_FORMATS.items() if re.fullmatch(shape, text, re.DOTALL))
            demand(rows, either, column, f"is not a date and time. {_REMEDY.format(form)}")
        if not (left := [order for order in self.orders if fits[order].all()]):
            order = max(self.orders, key=lambda order: fits[order].arg_min() or 0)
            complaint = f"is not a date in the order {order}. Write all dates alike, best like 2024-03-31 14:05."
            demand(rows, fits[order], column, complaint)
        self.orders = left
        return readings

    def is_unsettled(self, readings: pl.DataFrame) -> bool:
        return len(self.orders) > 1 and (readings["day_first"] != readings["month_first"]).any()

    def _note(self, rows: pl.DataFrame, column: str) -> None:
        """Keep what `finish` needs. `rows` have a `moment`."""
        moment = pl.col("moment")
        shown = [pl.col("file", "line"), pl.col(column).alias("text")]
        if column not in self._timed and (rows["moment"] != rows["moment"].dt.truncate("1d")).any():
            self._timed.add(column)
        if column not in self._timed:
            self._untimed[column].append(
                rows.unique("moment", keep="first", maintain_order=True).select(*shown, "moment", "bare")
            )
        for kind, after_12th in product(("year_first", "ordered"), (True, False)):
            if (key := (kind == "ordered", after_12th)) not in self._forms and rows[kind].any():
                fits = rows.select(pl.col(kind) & ((moment.dt.day() > 12) == after_12th)).to_series()
                self._forms |= {key: rows.slice(fits.arg_max() or 0, 1).select(shown)} if fits.any() else {}

    def choose(self, rows: pl.DataFrame, column: str, readings: pl.DataFrame) -> pl.DataFrame:
        """A local time that a clock change skips or repeats is null. `{column}_bare` marks a date without a time."""
        if self.is_unsettled(readings):
            complaint = (
                "is ambiguous: the day or the month may come first. "
                "Set 'dates: day_first' or 'dates: month_first' in the mapping."
            )
            refuse(None, rows.filter(readings["day_first"] != readings["month_first"]), column, complaint)
        moment = readings[self.orders[0]]
        if (
            given := readings.with_columns(*rows.select("file", "line", column), moment=moment).drop_nulls("moment")
        ).height:
            self._note(given, column)
            self.zoned |= dict.fromkeys(given.filter(~pl.col("bare"))["zoned"].unique(), rows["file"][0])
        known = _abbreviations(self.dialect.timezone) if self.dialect.timezone else {}
        complaint = (
            "ends in the abbreviation of a zone that 'timezone' does not name, and such letters can stand for several. "
            "Name the zone in the mapping, as in 'timezone: Europe/Zurich'."
        )
        demand(rows, readings["zone"].is_null() | readings["zone"].is_in(list(known)), column, complaint)
        if self.dialect.timezone:
            which = readings["zone"].replace_strict(known, default="null", return_dtype=pl.String)
            local = moment.dt.replace_time_zone(self.dialect.timezone, ambiguous=which, non_existent="null")
            moment = moment.zip_with(readings["zoned"], local.dt.convert_time_zone("UTC").dt.replace_time_zone(None))
            self.zoned = {True: rows["file"][0]}
        return rows.with_columns(
            moment.alias(column), (readings["bare"] & moment.is_not_null()).alias(f"{column}_bare")
        )

    def finish(self, dates_suffice: tuple[str, ...] = ()) -> None:
        """Refuse what shows only in the whole table."""
        for column, parts in self._untimed.items():
            days = pl.concat(parts).unique("moment", keep="first", maintain_order=True)
            if column not in (*self._timed, *dates_suffice) and (
                days["bare"].all() or days.height >= _DAYS_WITHOUT_A_TIME
            ):
                complaint = (
                    "is at midnight or has no time of day, like every time in its column. Export the times too. If "
                    "they have a column of their own, name both, as in time: [Date, Time]."
                )
                refuse(None, days, "text", complaint)
        # A spreadsheet that expects the other order converts the days up to the 12th, wrongly, and leaves the rest.
        if self._forms.keys() == {(False, False), (True, True)}:
            complaint = (
                "seems to have had its day and month swapped by a spreadsheet: only days up to the 12th are in this "
                "form. Export the file again, with all dates alike."
            )
            refuse(None, self._forms[False, False], "text", complaint)


def joined(date: pl.Expr, clock: pl.Expr) -> pl.Expr:
    """From two columns. A workbook gives a date with its midnight, a clock with a first day, and 09:00 as 900."""
    date = date.str.replace(r"[ T]00:00(:00)?(\.0+)?$", "")
    clock = clock.str.replace(r"^\d{4}-\d\d-\d\d[ T]", "")
    digits = clock.str.zfill(pl.when(clock.str.len_bytes() > 4).then(6).otherwise(4))
    clock = pl.when(clock.str.contains(r"^\d+$")).then(digits).otherwise(clock)
    return pl.when(date.is_not_null()).then(pl.concat_str(date, clock, separator=" ", ignore_nulls=True))
