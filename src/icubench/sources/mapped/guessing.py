"""Which column or variable a hospital's name is likely to be. concepts/names.yaml lists the names."""

import difflib
import math
import re
from dataclasses import dataclass, field
from unicodedata import normalize

import polars as pl

from icubench.config.mapping import PRESSURES, Mapping, is_valueless
from icubench.config.variables import VARIABLES
from icubench.sources.mapped.survey import Named
from icubench.sources.mapped.values import is_surely_nitrogen, unit_in_name
from icubench.sources.readers.parsing import listed
from icubench.sources.readers.treatments import was_given
from icubench.sources.readers.units import conversion, units_of
from icubench.sources.records import is_antibiotic

_FAR = 3
_MOST_RAISED = 100


def words_of(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]|ID\b)", " ", name).casefold()
    return " ".join(re.findall(r"[a-z0-9]+", re.sub("[\u0300-\u036f]", "", normalize("NFKD", spaced))))


def columns_like(key: str, headers: list[str]) -> list[str]:
    return [header for header in headers if re.fullmatch(listed("names")["columns"][key], words_of(header))]


@dataclass
class Guess:
    variable: str
    item: dict[str, str]
    doubts: list[str] = field(default_factory=list)


def _variable(name: str) -> tuple[str, bool] | None:
    """The variable, and whether the name is a known one for it."""
    names = listed("names")
    own = {each: words_of(spec.label) for each, spec in VARIABLES.items() if not (spec.sql or spec.sum_of)}
    patterns = {each: f"{re.escape(words_of(each))}|{re.escape(label)}" for each, label in own.items()}
    patterns |= {each: f"{patterns.get(each, each)}|{more}" for each, more in names["variables"].items()}
    whole = words_of(name)
    bare = words_of(re.sub(r"[(\[][^()\[\]]+[)\]]$", "", name))
    foreign = re.search(rf"\b({names['elsewhere']})\b", whole)
    shortened = " ".join(re.sub(rf"\b({names['fillers']})\b", "", bare).split())
    for text in (whole,) if foreign and not re.match("urin", bare) else (whole, bare, shortened):
        if found := next((each for each, pattern in patterns.items() if re.fullmatch(pattern, text)), None):
            return found, True
    if foreign:
        return None
    if pl.DataFrame({"name": [name]}).select(is_antibiotic("name")).item():
        return "antibiotic", True
    within = [
        each
        for each, pattern in patterns.items()
        for word in shortened.split()
        if len(word) > 2 and re.fullmatch(pattern, word)
    ]
    close = difflib.get_close_matches(shortened, own.values(), n=1, cutoff=0.8)
    found = next(iter(within or [each for each, label in own.items() if [label] == close]), None)
    return (found, False) if found else None


def _distance(variable: str, unit: str | None, median: float | None) -> float:
    """The factor by which the median lies outside the normal range. Infinite where no patients' median could lie."""
    if median is None or not (terms := conversion(variable, unit)):
        return math.inf
    value = (median + terms.offset) * terms.factor
    low, high = VARIABLES[variable].plausible if variable in VARIABLES else (1, 6)
    if terms.per_patient:
        return 1
    if not low <= value <= high:
        return math.inf
    low, high = (VARIABLES[variable].normal if variable in VARIABLES else None) or (0, 0)
    if low == high or low <= value <= high:
        return 1
    if value > high:
        factor = value / high if high > 0 else 1
        return factor if factor < _MOST_RAISED else math.inf
    # Illness can raise a median many times over, but lowers it only so far.
    is_too_low = low > 0 and value < max(low / _FAR, low - _FAR * (high - low))
    return math.inf if is_too_low else low / value if low > 0 else 1


def _likeliest_units(variable: str, usual: str, median: float | None) -> list[str]:
    """Those that bring the median nearest to normal. Of equal units, only the first spelling."""
    units = {conversion(variable, unit): unit for unit in reversed((usual, *units_of(variable)))}
    molar_first = sorted(units.values(), key=lambda unit: "mol" not in unit)
    distances = {unit: _distance(variable, unit, median) for unit in (usual, *molar_first)}
    least = min(distances.values())
    return [usual] if least == math.inf else [unit for unit, distance in distances.items() if distance == least]


def guess(name: str, rows: Named) -> Guess | None:
    """None also where the values contradict the name."""
    texts = rows.texts
    is_pair = bool(texts) and sum(bool(re.match(r"\d{2,3} ?/ ?\d{2,3}\b", text)) for text in texts) > len(texts) / 2
    if is_pair and not re.search(rf"\b({listed('names')['elsewhere']}|pap?)\b", words_of(name)):
        known = re.search(r"\b(n?i?bp|abp|rr|art|blood pressure|blutdruck)\b", words_of(name))
        return Guess(PRESSURES[0], {"name": name}, [] if known else ["only its values look like blood pressures"])
    if not (found := _variable(name)):
        return None
    variable, is_known = found
    result = Guess(variable, {"name": name}, [] if is_known else ["the name is only alike"])
    if is_valueless(variable):
        if any(was_given(text, Mapping(variables={"hr": name})) is None for text in texts):  # type: ignore[dict-item]
            result.doubts.append("some of its words need a place under 'given' or 'not_given'")
        return result
    for unit, count in rows.units.items():
        meant = unit or unit_in_name(variable, name)
        median = rows.median(unit)
        if not meant and not conversion(variable, None):
            usual = "mL" if variable == "urine" else VARIABLES[variable].unit
            meant, *others = _likeliest_units(variable, usual, median)
            result.item["unit"] = meant
            result.doubts.append("no unit is given" + "".join(f", and it might be {other}" for other in others[:1]))
        if not conversion(variable, meant):
            result.doubts.append(f"the unit {unit} needs a line under 'units'")
        elif (distance := _distance(variable, meant, median)) == math.inf or (not is_known and distance > _FAR):
            if median is not None and 2 * count > rows.units.total():
                return None
            if median is not None or len(rows.units) == 1:
                result.doubts.append("its values are unlikely")
        if (
            variable == "bun"
            and not is_surely_nitrogen(name)
            and conversion("bun", meant) != conversion("bun", "mmol/L")
        ):
            result.item["of"] = "urea"
            result.doubts.append("it may be urea or its nitrogen")
    return result
