"""What every source makes of a shard: stays, timed values and spans, in the units of variables.py.

Times are whole minutes since ICU admission, rounded down.
"""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache

import polars as pl

from icubench.clinical.signals import PRESSORS, VARIABLE
from icubench.config.protocols import Extraction
from icubench.config.reading import read_yaml
from icubench.sources.layout import CONCEPTS, Table, antibiotics

# The columns of a source's stays besides stay_id. Those that it cannot give are null.
STAY_COLUMNS = {
    "patient_id": pl.String(),
    "age": pl.Float64(),
    "sex": pl.String(),
    "los_minutes": pl.Int64(),
    "admitted": pl.Float64(),  # any number that orders admissions as well as the source allows
    "admission_time": pl.Datetime("us"),  # as the source gives it, shifted or not
    "hospital": pl.Int64(),
    "charts_drugs": pl.Boolean(),
    "ongoing": pl.Boolean(),
    "died_icu": pl.Boolean(),
    "died_hospital": pl.Boolean(),
    "death_minute": pl.Int64(),
    "aki_onset_minute": pl.Int64(),  # labels that the user supplies
    "sepsis_onset_minute": pl.Int64(),
}
_VALUELESS = ["vent_start", "vent_end", "urine_unknown", "culture"]


@cache
def ranges() -> dict[str, list[float]]:
    return read_yaml(CONCEPTS / "ranges.yaml")


@cache
def _limit(side: int) -> pl.Expr:
    limits = [float(ranges().get(name, (-math.inf, math.inf))[side]) for name in VARIABLE.categories]
    return pl.lit(pl.Series(limits)).gather(pl.col("variable").to_physical())


def named(variable: str) -> pl.Expr:
    return pl.lit(variable, VARIABLE).alias("variable")


def minutes(time: str | pl.Expr, since: str = "intime") -> pl.Expr:
    moment = pl.col(time) if isinstance(time, str) else time
    return (moment - pl.col(since)).dt.total_microseconds() // 60_000_000


def number(column: str) -> pl.Expr:
    return pl.col(column).str.strip_chars(" %").cast(pl.Float64, strict=False)


def says(column: str, word: str) -> pl.Expr:
    """Whether a status column holds the lower-case word. An empty one does not."""
    return pl.col(column).str.strip_chars().str.to_lowercase().eq_missing(word)


def sex(column: str) -> pl.Expr:
    spellings = {"f": "Female", "female": "Female", "m": "Male", "male": "Male"}
    return pl.col(column).str.strip_chars().str.to_lowercase().replace_strict(spellings, default=None).alias("sex")


def is_antibiotic(drug: str) -> pl.Expr:
    known = antibiotics()
    return pl.col(drug).str.contains(f"(?i){known.pattern}") & ~pl.col(drug).str.contains(f"(?i){known.not_systemic}")


def is_systemic(route: str) -> pl.Expr:
    return ~pl.col(route).str.strip_chars().str.contains(f"(?i){antibiotics().local_routes}").fill_null(False)


def with_concepts(rows: pl.DataFrame, table: Table, choices: Extraction, unit: str | None = None) -> pl.DataFrame:
    """The mapped rows, with their `variable` and with `value` converted. Rules are matched once per item and unit."""
    keys = [str(table.item), *([unit] if unit else [])]
    concepts = [concept for concept in table.concepts if concept.only in (None, choices.items)]
    matches = {}
    for key in rows.select(keys).unique().iter_rows():
        item, written = key[0].strip() if isinstance(key[0], str) else key[0], (key[1] or "").strip() if unit else ""
        for rule in concepts:
            if item not in rule.items and not (rule.pattern and re.search(rule.pattern, item or "", re.I)):
                continue
            if not (rule.not_unit and re.search(rule.not_unit, written, re.I)):
                converts = rule.unit is None or re.search(rule.unit, written, re.I)
                matches[*key, rule.variable] = (rule.offset, rule.factor, rule.divisor) if converts else (0.0, 1.0, 1.0)
    schema = {name: rows.schema[name] for name in keys} | {"variable": VARIABLE}
    schema |= dict.fromkeys(["offset", "factor", "divisor"], pl.Float64())
    lookup = pl.DataFrame([key + terms for key, terms in matches.items()], schema=schema, orient="row")
    mapped = rows.join(lookup, on=keys, nulls_equal=True)
    if "value" in rows.columns:
        mapped = mapped.with_columns((pl.col("value") + pl.col("offset")) * pl.col("factor") / pl.col("divisor"))
    return mapped.drop("offset", "factor", "divisor")


@dataclass
class Records:
    stays: pl.DataFrame
    events: list[pl.DataFrame] = field(default_factory=list)  # stay_id, variable, minute, value
    spans: list[pl.DataFrame] = field(default_factory=list)  # the same, and `end`
    dropped: Counter[tuple[str, str, str]] = field(default_factory=Counter)  # by table, variable and reason

    def __post_init__(self) -> None:
        columns = [
            (pl.col(name) if name in self.stays.columns else pl.lit(None)).cast(kind).alias(name)
            for name, kind in STAY_COLUMNS.items()
        ]
        self.stays = self.stays.select("stay_id", *columns).sort("stay_id")

    def count(self, table: str, rows: pl.DataFrame, reason: str) -> None:
        if "variable" in rows.columns:
            for variable, count in rows["variable"].value_counts().iter_rows():
                self.dropped[table, variable, reason] += count
        elif rows.height:
            self.dropped[table, "", reason] += rows.height

    def keep(self, table: str, rows: pl.DataFrame, good: pl.Expr, otherwise: str) -> pl.DataFrame:
        mask = rows.select(good.fill_null(False)).to_series()
        if mask.all():
            return rows
        self.count(table, rows.select(pl.col("^(variable|stay_id|subject_id)$")).filter(~mask), otherwise)
        return rows.filter(mask)

    def of_known_stays(self, table: str, rows: pl.DataFrame) -> pl.DataFrame:
        return self.keep(table, rows, pl.col("stay_id").is_in(self.stays["stay_id"].implode()), "unknown stay")

    def timed(self, table: str, rows: pl.DataFrame) -> pl.DataFrame:
        return self.keep(table, rows, pl.col("minute").abs() < 2**30, "no usable time").cast({"minute": pl.Int32})

    def add(self, table: str, rows: pl.DataFrame) -> None:
        """Keep the rows that have a time and a number in range."""
        value, variable = pl.col("value"), pl.col("variable")
        rows = self.timed(table, rows.select("stay_id", "variable", "minute", value.cast(pl.Float64)))
        good = (value.is_finite() & value.is_between(_limit(0), _limit(1))) | variable.is_in(_VALUELESS)
        mask = rows.select(good.fill_null(False)).to_series()
        bad = rows.filter(~mask)
        self.count(table, bad.filter(value.is_finite()), "out of range")
        self.count(table, bad.filter(~value.is_finite().fill_null(False)), "not a number")
        # Left as a gap, a dropped volume would look like oliguria.
        self.events += [rows.filter(mask), bad.filter(variable == "urine").with_columns(named("urine_unknown"))]

    def add_column(self, table: str, rows: pl.DataFrame, column: str, variable: str) -> None:
        """One column of a wide table, whose rows are timed already and whose empty cells are no fault."""
        low, high = ranges()[variable]
        kept = rows.select("stay_id", "minute", value=column).filter(pl.col("value").is_between(low, high))
        if outside := rows[column].count() - kept.height:
            self.dropped[table, variable, "out of range"] += outside
        self.events.append(kept.select("stay_id", named(variable), "minute", "value"))

    def add_marks(self, table: str, rows: pl.DataFrame, variable: str) -> None:
        self.add(table, rows.select("stay_id", "minute").unique().with_columns(named(variable), value=None))

    def add_spans(self, table: str, rows: pl.DataFrame) -> None:
        value = pl.col("value") if "value" in rows.columns else pl.lit(None)
        end = pl.col("end").cast(pl.Int32, strict=False)
        rows = self.timed(table, rows.select("stay_id", "variable", "minute", end, value=value.cast(pl.Float64)))
        dosed = ~pl.col("variable").is_in(PRESSORS) | pl.col("value").is_between(_limit(0), _limit(1))
        self.spans.append(self.keep(table, rows, dosed, "no dose in range"))

    def add_runs(self, table: str, rows: pl.DataFrame, by: str) -> None:
        """One span for each infusion of a pressor, from its first row to its last."""
        runs = rows.group_by("stay_id", "variable", by).agg(pl.col("minute").min(), pl.col("end").max())
        self.add_spans(table, runs.with_columns((pl.col("variable").cast(pl.String) + "_run").cast(VARIABLE)))

    def add_charted_rates(self, table: str, rows: pl.DataFrame, by: str | None = None) -> None:
        """Pressor rates without an end: each holds until the next, 6 hours at most, and the last for an hour."""
        drug, minute = ["stay_id", "variable", *([by] if by else [])], pl.col("minute")
        rows = self.timed(table, rows).sort(*drug, "minute", "value")
        run = pl.col(by) if by else (minute.diff().over(drug) > 300).fill_null(True).cum_sum()
        self.add_runs(table, rows.with_columns(run=run, end=minute), "run")
        hold = (minute.shift(-1).over(drug) - minute).clip(upper_bound=360).fill_null(60)
        dosed = self.keep(table, rows, pl.col("value").is_not_null(), "no dose in range")
        self.add_spans(table, dosed.with_columns(end=minute + hold - 1))
