"""What every source makes of a shard: stays, timed values and spans, in their variables' units.

Times are whole minutes since ICU admission, rounded down. A value's `minute` is when it was measured or drawn. A lab
may also have `known_minute`, when its result came, and `replaced_minute`, when a revision took its place.
"""

import math
import re
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache

import polars as pl

from icubench.config.protocols import Extraction
from icubench.config.reading import read_yaml
from icubench.config.variables import Catalog
from icubench.core.events import PRESSORS, VARIABLE, complete, named
from icubench.core.variables import EVENT_NAMES, SOFA_DRUGS, charts
from icubench.sources.devices import with_ventilation
from icubench.sources.layout import CONCEPTS, Concept, RawTable, antibiotics
from icubench.sources.limits import ADULT, LEAST_WEIGHT, contradictions, limited_stays
from icubench.sources.quality import NO_DEVICE, NO_DOSE, NOT_MAPPED, OUT_OF_RANGE, RESCALED
from icubench.sources.spans import episodes, held

# The columns of a source's stays besides stay_id. Those that it cannot give are null.
STAY_COLUMNS = {
    "patient_id": pl.String(),
    "age": pl.Float64(),
    "sex": pl.String(),
    "los_minutes": pl.Int64(),
    "admitted": pl.Float64(),  # any number that orders admissions as well as the source allows
    "admission_time": pl.Datetime("us"),  # as the source gives it, shifted or not
    "hospital_stay": pl.Int64(),  # for a source without dates: the stays that share a clock,
    "hospital_minute": pl.Int64(),  # and each one's admission on it
    "impossible": pl.String(),  # why the stay's times cannot be so
    "hospital": pl.Int64(),  # or text, where a user's are not numbers
    "unit": pl.String(),
    "admission_type": pl.String(),
    "race": pl.String(),
    "stay_number": pl.Int64(),
    "charts_drugs": pl.Boolean(),  # whether any drug is recorded for this stay
    "charting_period": pl.Int64(),  # a hospital records the drugs of all stays that share it, or of none
    "ongoing": pl.Boolean(),
    "died_icu": pl.Boolean(),  # null where the outcome is not recorded
    "died_hospital": pl.Boolean(),
    "death_minute": pl.Int64(),
    "aki_onset_minute": pl.Int64(),  # labels that the user supplies
    "sepsis_onset_minute": pl.Int64(),
}
_ANY_DOSE = 0.001
_LARGEST = sys.float_info.max
_VALUELESS = ["vent_start", "vent_end", "urine_unknown", "culture"]


@cache
def _other_ranges() -> dict[str, list[float]]:
    return read_yaml(CONCEPTS / "ranges.yaml")


def _by_variable(values: dict[str, float], otherwise: float) -> pl.Expr:
    listed = pl.Series([values.get(name, otherwise) for name in EVENT_NAMES], dtype=pl.Float64, strict=False)
    return pl.lit(listed).gather(pl.col("variable").to_physical())


def _in_our_scale() -> pl.Expr:
    """For values that can only be in another scale than their column's: a fraction of oxygen, or Fahrenheit."""
    variable = pl.col("variable")
    value = pl.col("value")
    return (
        pl.when(variable == "fio2", value.is_between(0.21, 1))
        .then(value * 100)
        .when(variable == "temp", value.is_between(82.4, 111.2))
        .then((value - 32) / 1.8)
        .round(6)
    )


def minutes(time: str | pl.Expr, since: str = "intime") -> pl.Expr:
    moment = pl.col(time) if isinstance(time, str) else time
    return (moment - pl.col(since)).dt.total_microseconds() // 60_000_000


def number(column: str) -> pl.Expr:
    return pl.col(column).str.strip_chars(" %").cast(pl.Float64, strict=False)


def says(column: str, word: str) -> pl.Expr:
    """Whether a status column holds the lower-case word. An empty one does not."""
    return pl.col(column).str.strip_chars().str.to_lowercase().eq_missing(word)


def died(column: str, word: str, choices: Extraction) -> pl.Expr:
    """From a discharge status. ricu takes an empty one for survival."""
    return pl.when(says(column, word)).then(True).when(says(column, "alive") | (not choices.corrected)).then(False)


def sex(column: str) -> pl.Expr:
    spellings = {"f": "Female", "female": "Female", "m": "Male", "male": "Male"}
    return pl.col(column).str.strip_chars().str.to_lowercase().replace_strict(spellings, default=None).alias("sex")


def stay_number(patient: str = "patient_id") -> pl.Expr:
    return pl.col("intime").rank("min").over(patient)


def is_antibiotic(drug: str) -> pl.Expr:
    known = antibiotics()
    return pl.col(drug).str.contains(f"(?i){known.pattern}") & ~pl.col(drug).str.contains(f"(?i){known.not_systemic}")


def is_systemic(route: str) -> pl.Expr:
    return ~pl.col(route).str.strip_chars().str.contains(f"(?i){antibiotics().local_routes}").fill_null(False)


def or_any_dose(rate: pl.Expr) -> pl.Expr:
    return pl.when(pl.col("value").is_finite()).then("value").otherwise(rate.sign() * _ANY_DOSE)


def for_sofa(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows of SOFA's four drugs, under the names of its own spans."""
    variable = pl.col("variable")
    rows = rows.filter(variable.is_in(list(SOFA_DRUGS)))
    return rows.with_columns(variable.cast(pl.String).replace(SOFA_DRUGS).cast(VARIABLE))


@lru_cache(1 << 17)  # every shard meets the same names
def _found(pattern: str | None, text: object) -> bool:
    return bool(pattern and re.search(pattern, str(text or ""), re.I))


def _takes(rule: Concept, item: int | str | None, unit: str) -> bool:
    fits = item in rule.items or (_found(rule.pattern, item) and not _found(rule.unless, item))
    return fits and not _found(rule.not_unit, unit)


def _conversions(keys: pl.DataFrame, table: RawTable, choices: Extraction) -> pl.DataFrame:
    """For each distinct item, with its unit if there is one: the variables that it holds and their conversions."""
    concepts = [concept for concept in table.concepts if concept.only in (None, choices.items)]
    listed = {item for concept in concepts for item in concept.items}
    by_pattern = [concept for concept in concepts if concept.pattern]
    matches = {}
    for key in keys.iter_rows():
        item = key[0].strip() if isinstance(key[0], str) else key[0]
        unit = (key[1] or "").strip() if key[1:] else ""
        for rule in concepts if item in listed else by_pattern:
            if _takes(rule, item, unit):
                converts = rule.unit is None or re.search(rule.unit, unit, re.I)
                terms = (rule.offset, rule.factor, rule.divisor) if converts else (0.0, 1.0, 1.0)
                matches[*key, rule.variable] = (*terms, rule.ends)
    schema = {**keys.schema, "variable": VARIABLE, **dict.fromkeys(["offset", "factor", "divisor"], pl.Float64())}
    return pl.DataFrame(
        [key + terms for key, terms in matches.items()], schema=schema | {"ends": pl.Boolean()}, orient="row"
    )


@dataclass
class Records:
    """Rows leave only through `keep` and the `add` methods, so that each is either used or counted."""

    stays: pl.DataFrame
    choices: Extraction
    variables: Catalog
    guesses_scales: bool = False  # a public database's columns mix scales; a user's rows name their unit
    events: list[pl.DataFrame] = field(default_factory=list)  # stay_id, variable, minute, value
    spans: list[pl.DataFrame] = field(default_factory=list)  # the same, and `end`
    dropped: Counter[tuple[str, str, str]] = field(default_factory=Counter)  # by table, variable and reason

    def __post_init__(self) -> None:
        named_hospitals = {"hospital": pl.String()} if self.stays.schema.get("hospital") == pl.String else {}
        columns = [
            (pl.col(name) if name in self.stays.columns else pl.lit(None)).cast(kind).alias(name)
            for name, kind in (STAY_COLUMNS | named_hospitals).items()
        ]
        self.stays = self.stays.select("stay_id", *columns).sort("stay_id")
        if self.choices.corrected:
            self.stays, outside = limited_stays(self.stays)
            self.dropped.update(outside)
        self._adults = self.stays.filter(pl.col("age") >= ADULT)["stay_id"]
        self.lasting = [name for name, spec in self.variables.items() if spec.span]
        self._states = [name for name, spec in self.variables.items() if spec.span == "state"]
        self._charted: list[pl.DataFrame] = []
        self._ranges = _other_ranges() | {
            name: spec.limits(self.choices.corrected) for name, spec in self.variables.items()
        }
        if self.choices.corrected:
            self._ranges |= {ours: self._ranges[drug] for drug, ours in SOFA_DRUGS.items() if drug in self._ranges}
        self.mark_charted(lambda name: False)

    @cached_property
    def _in_range(self) -> pl.Expr:
        low = _by_variable({name: low for name, (low, _) in self._ranges.items()}, -math.inf)
        high = _by_variable({name: high for name, (_, high) in self._ranges.items()}, math.inf)
        return pl.col("value").is_finite() & pl.col("value").is_between(low, high)

    def _lasting_spans(self) -> list[pl.DataFrame]:
        if not self._charted:
            return []
        rows = pl.concat(self._charted)
        minute = pl.col("minute")
        value = pl.col("value")
        has_end = pl.col("end").is_not_null() & value.ne_missing(0)
        hold = _by_variable({name: spec.hold_minutes for name, spec in self.variables.items()}, 0).cast(pl.Int64)
        timed = rows.filter(has_end).with_columns(pl.col("end").clip(minute + 1, 2**30))
        is_state = pl.col("variable").is_in(self._states)
        # A state's charted end also ends what a row without one still holds.
        ends = timed.filter(is_state).with_columns(minute="end", value=0.0)
        untimed = pl.concat([rows.filter(~has_end), ends], how="vertical_relaxed")
        spans = pl.concat([held(untimed, pl.coalesce("hold", hold)), timed], how="diagonal_relaxed")
        spans = spans.drop("line", "hold")
        return [spans.filter(~is_state), episodes(spans.filter(is_state))]

    def _as_events(self, rows: pl.DataFrame) -> pl.DataFrame:
        if "replaced_minute" in rows.columns:
            code = pl.col("variable").to_physical()
            replaced = pl.col("replaced_minute").is_not_null()
            names = pl.lit(pl.Series(VARIABLE.categories, dtype=VARIABLE))
            rows = rows.with_columns(variable=names.gather(code.cast(pl.UInt32) + replaced * len(EVENT_NAMES)))
            rows = rows if self.choices.lab_time == "result" else rows.filter(~replaced)
        if self.choices.lab_time == "draw":
            rows = rows.drop("known_minute", strict=False)
        return complete(rows.rename({"end": "end_minute"}, strict=False))

    def parts(self) -> list[pl.DataFrame]:
        """The shard's events table."""
        first, *others = *self.events, *self.spans, *self._lasting_spans()
        return [self._as_events(rows).rechunk() for rows in (first, *filter(len, others))]

    def count(self, table: str, rows: pl.DataFrame, reason: str) -> None:
        if "variable" in rows.columns:
            for variable, count in rows["variable"].value_counts().iter_rows():
                self.dropped[table, variable or "", reason] += count
        elif rows.height:
            self.dropped[table, "", reason] += rows.height

    def keep(self, table: str, rows: pl.DataFrame, good: pl.Expr, otherwise: str) -> pl.DataFrame:
        mask = rows.select(good.fill_null(False)).to_series()
        if mask.all():
            return rows
        self.count(
            table, rows.select("variable" if "variable" in rows.columns else pl.first()).filter(~mask), otherwise
        )
        return rows.filter(mask)

    def with_concepts(self, rows: pl.DataFrame, table: RawTable, unit: str | None = None) -> pl.DataFrame:
        """The rows with their `variable`, null if they are not mapped, and with `value` converted."""
        keys = [str(table.item), *([unit] if unit else [])]
        lookup = _conversions(rows.select(keys).unique(), table, self.choices)
        given = pl.col("value") if "value" in rows.columns else pl.lit(None, pl.Float64)
        value = (given + pl.col("offset")) * pl.col("factor") / pl.col("divisor")
        if lookup["variable"].is_in(self._states).any():
            is_on = (given.ne_missing(0) & ~pl.col("ends")).cast(pl.Float64)
            value = pl.when(pl.col("variable").is_in(self._states)).then(is_on).otherwise(value)
        mapped = rows.join(lookup, on=keys, how="left", nulls_equal=True).with_columns(value=value)
        return mapped.drop("offset", "factor", "divisor", "ends")

    def mapped(self, name: str, rows: pl.DataFrame, table: RawTable, unit: str | None = None) -> pl.DataFrame:
        """The rows that hold a variable. Those of `table.also` serve another end, so they are not counted."""
        rows = self.with_concepts(rows, table, unit)
        found = pl.col("variable").is_not_null()
        if table.also:
            rows = rows.filter(found | ~pl.col(str(table.item)).is_in(table.also))
        return self.keep(name, rows, found, NOT_MAPPED)

    def with_devices(self, name: str, rows: pl.DataFrame, table: RawTable, text: str) -> pl.DataFrame:
        """Of mapped rows, those of `ventilation` are on or off by their `text`. Those that say neither are counted."""
        if not self.choices.corrected:
            return rows
        item = pl.col(str(table.item))
        item = item.str.strip_chars() if rows.schema[str(table.item)] == pl.String else item
        rows = with_ventilation(rows, text, item.is_in(table.devices))
        return self.keep(
            name, rows, pl.col("value").is_not_null() | pl.col("variable").ne_missing("ventilation"), NO_DEVICE
        )

    def of_known_stays(self, table: str, rows: pl.DataFrame) -> pl.DataFrame:
        return self.keep(table, rows, pl.col("stay_id").is_in(self.stays["stay_id"].implode()), "unknown stay")

    def timed(self, table: str, rows: pl.DataFrame) -> pl.DataFrame:
        return self.keep(table, rows, pl.col("minute").abs() < 2**30, "no usable time").cast({"minute": pl.Int32})

    def consistent(self, table: str, rows: pl.DataFrame) -> pl.DataFrame:
        """Of values in range, those that contradict neither another of their minute nor the patient's age."""
        if not self.choices.corrected:
            return rows
        faults = contradictions(rows, self._adults)
        for reason, faulty in faults.items():
            self.count(table, rows.select("variable").filter(faulty), reason)
        return rows.filter(~pl.any_horizontal(faults.values())) if faults else rows

    def as_weight(self, weight: pl.Expr) -> pl.Expr:
        """A weight that stands beside a dose, or null if the row's patient cannot have it."""
        if not self.choices.corrected:
            return weight
        too_light = (weight < LEAST_WEIGHT) & pl.col("stay_id").is_in(self._adults.implode())
        return pl.when(weight.is_between(*self._ranges["weight"]), ~too_light).then(weight)

    def add_body(self, table: str, stays: pl.DataFrame, minute: int = 0) -> None:
        """From the stays' columns `height` and `weight`."""
        columns = stays.select("stay_id", pl.col("^(height|weight)$").cast(pl.Float64))
        if columns.width > 1:
            rows = columns.unpivot(index="stay_id").drop_nulls("value").cast({"variable": VARIABLE})
            self.add(table, rows.with_columns(minute=minute))

    def add(self, table: str, rows: pl.DataFrame) -> None:
        """Keep the rows that have a time and a number in range."""
        value = pl.col("value")
        variable = pl.col("variable")
        times = pl.col("^(minute|known_minute|replaced_minute)$")
        rows = self.timed(table, rows.select("stay_id", "variable", times, value.cast(pl.Float64)))
        if (lasts := rows["variable"].is_in(self.lasting)).any():
            self.add_lasting(table, rows.filter(lasts))
            rows = rows.filter(~lasts)
        good = self._in_range | variable.is_in(_VALUELESS)
        mask = rows.select(good.fill_null(False)).to_series()
        self.events.append(self.consistent(table, rows.filter(mask)))
        bad = rows.filter(~mask)
        if self.guesses_scales and self.choices.corrected:
            self.events.append(bad.with_columns(value=_in_our_scale()).drop_nulls("value"))
            self.count(table, self.events[-1], RESCALED)
            bad = bad.filter(_in_our_scale().is_null())
        self.count(table, bad.filter(value.is_finite()), OUT_OF_RANGE)
        self.count(table, bad.filter(~value.is_finite().fill_null(False)), "not a number")
        # Left as a gap, a dropped volume would look like oliguria.
        self.events.append(bad.filter(variable == "urine").with_columns(named("urine_unknown")))

    def add_column(self, table: str, rows: pl.DataFrame, column: str, variable: str) -> None:
        """One column of a wide table, whose rows are timed already and whose empty cells are no fault."""
        low, high = self._ranges.get(variable, (-math.inf, math.inf))
        inside = pl.col("value").is_between(max(low, -_LARGEST), min(high, _LARGEST)) & (variable not in self.lasting)
        cells = rows.select("stay_id", "minute", value=column)
        columns = pl.col("stay_id"), named(variable), pl.col("minute", "value")
        self.events.append(kept := cells.filter(inside).select(columns))
        if kept.height < rows[column].count():
            self.add(table, cells.filter(~inside).select(columns))

    def add_marks(self, table: str, rows: pl.DataFrame, variable: str) -> None:
        marks = self.timed(table, rows.select("stay_id", "minute", named(variable)))
        self.add(table, marks.unique().with_columns(value=None))

    def add_spans(self, table: str, rows: pl.DataFrame) -> None:
        """For Sepsis-3. A pressor's rows are counted where they are added as lasting."""
        value = pl.col("value") if "value" in rows.columns else pl.lit(None)
        end = pl.col("end").cast(pl.Int32, strict=False)
        rows = self.timed(table, rows.select("stay_id", "variable", "minute", end, value=value.cast(pl.Float64)))
        possible = ~pl.col("variable").is_in(PRESSORS) | self._in_range
        if self.choices.corrected:  # the drug did run, so SOFA must not score as if none had
            rows = rows.with_columns(value=pl.when(~possible, pl.col("value") > 0).then(_ANY_DOSE).otherwise("value"))
        self.spans.append(rows.filter(possible))

    def with_any_dose(self, table: str, rows: pl.DataFrame, rate: pl.Expr) -> pl.DataFrame:
        """A pressor that runs at some `rate`, but whose dose per kilogram is unknown, counts as the lowest dose."""
        unknown = ~pl.col("value").is_finite().fill_null(False) & pl.col("variable").is_in(self.lasting)
        self.count(table, rows.filter(unknown, rate > 0), "kept: a drug of unknown dose, as the lowest dose")
        return rows.with_columns(value=pl.when(unknown).then(or_any_dose(rate)).otherwise("value"))

    def add_runs(self, table: str, rows: pl.DataFrame, by: str) -> None:
        """One span for each infusion of a pressor, from its first row to its last."""
        runs = rows.group_by("stay_id", "variable", by).agg(pl.col("minute").min(), pl.col("end").max())
        self.add_spans(table, runs.with_columns((pl.col("variable").cast(pl.String) + "_run").cast(VARIABLE)))

    def add_sofa_rates(self, table: str, rows: pl.DataFrame, by: str | None = None) -> None:
        """Pressor rates without an end: each holds until the next, 6 hours at most, and the last for an hour."""
        drug = ["stay_id", "variable", *([by] if by else [])]
        minute = pl.col("minute")
        rows = self.timed(table, for_sofa(rows)).sort(*drug, "minute", "value")
        run = pl.col(by) if by else (minute.diff().over(drug) > 300).fill_null(True).cum_sum()
        self.add_runs(table, rows.with_columns(run=run, end=minute), "run")
        hold = (minute.shift(-1).over(drug) - minute).clip(upper_bound=360).fill_null(60)
        self.add_spans(table, rows.drop_nulls("value").with_columns(end=minute + hold - 1))

    def add_lasting(self, table: str, rows: pl.DataFrame) -> None:
        """Rows of the variables that were asked for.

        A span that has no `end` holds until the next of its `line`, for its own `hold` or its variable's at most.
        """
        lasts = pl.col("variable").is_in(self.lasting)
        value = pl.col("value")
        if (points := rows.filter(~lasts, pl.col("variable").is_in(list(self.variables)))).height:
            self.add(table, points)
        optional = (
            pl.coalesce(pl.col(f"^{name}$"), None).cast(pl.Int64).alias(name) for name in ("end", "line", "hold")
        )
        rows = rows.filter(lasts).select("stay_id", "variable", "minute", value.cast(pl.Float64), *optional)
        rows = self.keep(table, self.timed(table, rows), value.is_finite() & (value >= 0), NO_DOSE)
        rows = self.keep(table, rows, (pl.col("end") >= pl.col("minute")).fill_null(True), "ends before it starts")
        # The drug did run, so the hour must not read as 0.
        possible = self._in_range | (value == 0)
        self.count(table, rows.filter(~possible), "kept: a dose out of range, as a span without a value")
        self._charted.append(rows.with_columns(pl.when(possible).then(value)))

    def with_weights(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add the `weight` that was last known at each row's minute."""
        known = pl.concat(
            part.filter(variable="weight").select("stay_id", "minute", weight="value") for part in self.events
        )
        known = known.cast({"minute": rows["minute"].dtype}).sort("minute", "weight")
        return rows.sort("minute").join_asof(known, on="minute", by="stay_id", check_sortedness=False)

    def mark_charted(self, charted: Callable[[str], pl.Expr | bool]) -> None:
        """Say for each span in which stays the lack of one means that none ran."""
        self.stays = self.stays.with_columns(**{charts(name): charted(name) for name in self.lasting})
