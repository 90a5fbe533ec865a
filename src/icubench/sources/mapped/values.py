"""From a user's names, units and words to our variables and units. Each row that cannot be used is counted."""

import re
from collections import Counter
from typing import Any

import polars as pl

from icubench.config.mapping import PRESSURES, Item, Mapping, is_treatment, is_valueless, span_of
from icubench.config.variables import VARIABLES
from icubench.core.errors import InputError
from icubench.sources.mapped.staged import count_unmapped
from icubench.sources.quality import BOUND, ELSEWHERE, NOT_GIVEN, Dropped
from icubench.sources.readers.parsing import listed, place, quoted, reworded
from icubench.sources.readers.sheets import NOTHING, by_distinct
from icubench.sources.readers.treatments import was_given
from icubench.sources.readers.units import Terms, conversion, ratio, spelling, stated, units_of

UNKNOWN_UNIT = "unknown unit"
SKIPPED = "a unit that the mapping skips"
NO_NUMBER = "not a number"
_MAX_WORDS = 10
_MAX_WORD_LENGTH = 24
_PART = r"(\d+(?:[.,]\d+)?)"
_PRESSURE = (
    rf"^{_PART}\s*/\s*{_PART}\s*(?:mm ?[hH]g\s*)?(?:[(\[/\s]\s*(?i:map|mean|m)?[\s:=]*{_PART}\s*[)\]]?)?\s*(\D*)$"
)
_VARIABLE = pl.col("variable")
_VALUE = pl.col("value")
_TEXT = pl.col("text")
_BEYOND_ANY_DOSE = 1e12


def _with_pressures(rows: pl.DataFrame) -> pl.DataFrame:
    """120/80 and 120/80 (93) become a row for each pressure."""
    parts = pl.when(_VARIABLE.is_in(PRESSURES)).then(_VALUE).str.extract_groups(_PRESSURE)
    rows = rows.with_columns(parts=parts)
    high, second, third, rest = (pl.col("parts").struct[at] for at in range(4))
    # Monitors put the mean in the middle or at the end.
    swapped = pl.lit(0) < pl.sum_horizontal(
        (sign * part.str.replace(",", ".").cast(pl.Float64) for sign, part in ((1, second), (-1, third))),
        ignore_nulls=False,
    )
    low = pl.when(swapped).then(third).otherwise(second)
    mean = pl.when(swapped).then(second).otherwise(third)
    each = [
        rows.filter(part.is_not_null()).with_columns(variable=pl.lit(name, rows["variable"].dtype), value=part + rest)
        for name, part in zip(PRESSURES, (high, low, mean), strict=True)
    ]
    return pl.concat([rows.filter(high.is_null()), *each]).drop("parts")


def is_surely_nitrogen(name: str) -> bool:
    return bool(re.search(listed("words")["nitrogen"], name, re.I))


def unit_in_name(variable: str, name: str) -> str | None:
    """As in the header Creatinine (µmol/L)."""
    found = re.search(r"[(\[]([^()\[\]]+)[)\]]$", name)
    return found[1] if found and conversion(variable, found[1]) else None


class Values:
    """Give it each batch of rows: first to `named`, and with its numbers read to `converted`."""

    def __init__(self, mapping: Mapping, wanted: Mapping, own: str | None = None) -> None:
        self.mapping = mapping
        self.items = mapping.items
        self.dropped: Dropped = Counter()
        self.seen: set[str] = set()  # the keys of the items that had a row
        self.notes: dict[str, None] = {}
        self._rules: dict[tuple[str | None, ...], Terms | str] = {}
        self._variables = pl.Enum(list(dict.fromkeys([*mapping.variables, *PRESSURES])))
        self.wanted = [*wanted.variables, *(() if own else PRESSURES)]
        self._valueless, self._treatment, self._lasts, self._urine = (
            _VARIABLE.is_in(list(filter(fits, mapping.variables)))
            for fits in (is_valueless, is_treatment, span_of, lambda name: name == "urine")
        )
        highest = {
            name: min(VARIABLES[name].plausible[1], VARIABLES[name].valid[1])
            for name in self.wanted
            if name in VARIABLES
        }
        likely = [(key, name, highest.get(name)) for key, (name, _) in self.items.items()]
        schema = pl.Schema({"name": pl.Enum(list(self.items)), "variable": self._variables, "most": pl.Float64()})
        self._known = pl.DataFrame(likely, schema=schema, orient="row").with_columns(key=pl.col("name").cast(pl.String))

    def count(self, rows: pl.DataFrame, reason: str) -> None:
        for name, number in rows["variable"].value_counts().iter_rows():
            self.dropped["events", name, reason] += number

    def keep(self, rows: pl.DataFrame, good: pl.Expr, otherwise: str) -> pl.DataFrame:
        mask = rows.select(good.fill_null(False)).to_series()
        if mask.all():
            return rows
        self.count(rows.select("variable").filter(~mask), otherwise)
        return rows.filter(mask)

    def named(self, rows: pl.DataFrame, counts: bool = True) -> pl.DataFrame:
        """The mapped rows, with their item's `name`, their `variable`, their value's `text`, and a `value` to read."""

        def look_up(names: pl.Series) -> pl.DataFrame:
            keys = names.str.normalize("NFKC").str.replace_all(r"\s+", " ").str.to_lowercase().to_frame("key")
            found = keys.join(self._known, on="key", how="left", maintain_order="left").drop("key")
            self.seen.update(found["name"].drop_nulls())
            return found

        found = by_distinct(rows["name"], look_up)
        if counts:
            count_unmapped(self.dropped, rows["name"].filter(found["name"].is_null()))
        absent = {name: pl.lit(None, pl.String) for name in ("value", "unit") if name not in rows.columns}
        rows = rows.with_columns(*found, **absent).drop_nulls("name")
        for name in self.mapping.words.keys() & self.mapping.variables.keys():
            meant = pl.when(name == _VARIABLE).then(reworded("value", self.mapping.words[name]))
            rows = rows.with_columns(value=meant.otherwise(_VALUE))
        if rows.filter(_VARIABLE.is_in(PRESSURES))["value"].str.contains("/", literal=True).any():
            rows = _with_pressures(rows)
        valueless = self._valueless
        nothing = by_distinct(rows["value"], lambda texts: texts.str.to_lowercase().is_in(NOTHING))
        written = pl.when(self._treatment | ~pl.lit(nothing)).then(_VALUE)
        return rows.with_columns(text=written, value=pl.when(~valueless).then(written))

    def _denied(self, rows: pl.DataFrame) -> pl.Expr:
        """Whether a row says that its treatment was not given. A word that may mean either is an error."""
        valueless = self._valueless
        worded = valueless | (self._treatment & _VALUE.is_null())
        verdicts = {word: was_given(word, self.mapping) for word in rows.filter(worded)["text"].drop_nulls().unique()}
        unknown = rows.filter(valueless, _TEXT.is_in([word for word, verdict in verdicts.items() if verdict is None]))
        if unknown.height:
            words = unknown["text"].unique(maintain_order=True).head(_MAX_WORDS)
            # A longer text may be a note on a patient.
            shown = ", ".join(quoted(word) if len(word) <= _MAX_WORD_LENGTH else "a longer text" for word in words)
            raise InputError(
                f"{place(unknown.row(0, named=True))}: these values of a treatment may mean given or not given: "
                f'{shown}. List each in the mapping, as in given: [WORD] or not_given: [WORD]. "*" there stands for '
                "every other word."
            )
        said_no = _TEXT.is_in([word for word, verdict in verdicts.items() if verdict is False])
        return ((worded & said_no) | (valueless & (_VALUE <= 0))).fill_null(False)

    def _unknown(self, row: dict[str, Any], item: Item, unit: str | None) -> str:
        variable = row["variable"]
        known = list(filter(None, units_of(row["variable"])))
        fault = f"'{item.name}' " + (f"has the unknown unit {quoted(unit)}" if unit else "has no unit")
        line = f"units: {{{variable}: {{{quoted(unit)}: {quoted(next(iter(known), 1))}}}}}"
        remedy = (
            f"Say in the mapping what it is, as in {line}. "
            f"That may be {''.join(f'{each}, ' for each in known)}a factor, or skip to leave such rows out"
        )
        if self.mapping.unknown_units == "refuse":
            raise InputError(f"{place(row)}: {fault}. {remedy}.")
        self.notes[f"{fault}, so those rows are left out. {remedy}"] = None
        return UNKNOWN_UNIT

    def _terms(self, row: dict[str, Any]) -> Terms | str:
        """For a name, its unit and what follows its number: the conversion, or why such rows are left out."""
        variable = row["variable"]
        item = self.items[row["name"]][1]
        flags = listed("words")["flags"]
        if variable == "urine" and not item.measured:
            return NO_NUMBER
        unit = row["unit"] or item.unit or unit_in_name(variable, item.name)
        if rest := row["value_rest"]:
            bare = re.sub(rf"(?i)^(?:(?:{flags})\s+)*(.*?)(?:\s+(?:{flags})|[*!↑↓])*$", r"\1", rest)
            if spelling(bare) and (beside := stated(self.mapping, variable, bare)):
                # 1.2 L of urine may be litres or low.
                if beside != stated(self.mapping, variable, unit) and unit and (row["unit"] or len(bare) == 1):
                    return "a number beside another unit than its row's"
                unit = bare
            elif not re.fullmatch(rf"(?i)(?:(?:{flags})\s*)*", bare) and spelling(bare) != spelling(unit):
                return NO_NUMBER
        terms = stated(self.mapping, variable, unit) or self._unknown(row, item, unit)
        if isinstance(terms, str):
            return SKIPPED if terms == "skip" else terms
        if (variable == "bun" or item.of) and terms != conversion(variable, "mmol/L"):
            if item.of == "urea":
                return terms._replace(factor=terms.factor * ratio(listed("units")["nitrogen_in_urea"]))
            if not (item.of or is_surely_nitrogen(item.name)):
                self.notes[
                    f"'{item.name}' is taken for urea nitrogen, though urea itself weighs 2.14 times as much. Say "
                    f"which it is, as in bun: {{name: {quoted(item.name)}, of: urea}} or with of: nitrogen"
                ] = None
        return terms

    def _with_terms(self, rows: pl.DataFrame) -> pl.DataFrame:
        keys = ["name", "variable", "unit", "value_rest"]
        places = [name for name in ("file", "line") if name in rows.columns]
        firsts = rows.select(*keys, *places).filter(rows["value"].is_not_null() & ~rows["denied"])
        firsts = firsts.unique(keys, keep="first", maintain_order=True)
        for row in firsts.iter_rows(named=True):
            if (key := tuple(row[name] for name in keys)) not in self._rules:
                self._rules[key] = self._terms(row)
        found = [self._rules[key] for key in firsts.select(keys).iter_rows()]
        terms = [(*each, None) if isinstance(each, Terms) else (None, None, False, each) for each in found]
        schema = {"offset": pl.Float64, "factor": pl.Float64, "per_patient": pl.Boolean, "fault": pl.Categorical}
        rules = firsts.select(keys).hstack(pl.DataFrame(terms, schema=schema, orient="row"))
        return rows.join(rules, on=keys, how="left", nulls_equal=True, maintain_order="left")

    def converted(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With `value` in our unit, and without the rows that say nothing."""
        rows = self.keep(rows, _VARIABLE.is_in(self.wanted), ELSEWHERE)
        rows = self._with_terms(rows.with_columns(denied=self._denied(rows)))
        denied = pl.col("denied")
        fault = pl.col("fault")
        valueless = self._valueless
        lasts = self._lasts
        self.count(rows.select("variable", "denied").filter(valueless & denied), NOT_GIVEN)
        value = pl.when(denied).then(0).otherwise(((_VALUE + pl.col("offset")) * pl.col("factor")).round(9))
        if "end_time" in rows.columns:  # an infusion with an end ran, whatever its dose
            ran = lasts & ~valueless & pl.col("end_time").is_not_null() & _TEXT.is_null()
            value = value.fill_null(pl.when(ran & _VALUE.is_null()).then(_BEYOND_ANY_DOSE))
        # Urine without a volume goes on, to become an unknown one: left as a gap, it would look like oliguria.
        # An empty cell, though, was not charted.
        is_unknown_urine = self._urine & (_TEXT.is_not_null() | _VALUE.is_not_null()) & fault.ne_missing(SKIPPED)
        rows = rows.with_columns(value=value, usable=valueless | value.is_not_null() | is_unknown_urine)
        for (reason,), lost in rows.select("variable", "fault", "usable").filter(~pl.col("usable")).group_by("fault"):
            self.count(lost, str(reason or NO_NUMBER))
        rows = rows.filter("usable", lasts | ~denied)  # a row that says no ends a span
        self.count(rows.select("variable").filter(rows["value_bounded"] & rows["value"].is_not_null()), BOUND)
        return rows
