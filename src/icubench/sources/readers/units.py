"""A unit as a hospital spells it, and its conversion to ours. concepts/units.yaml lists them."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple
from unicodedata import normalize

from icubench.config.mapping import LABEL_INPUTS, Mapping, is_valueless
from icubench.config.variables import VARIABLES, read_as
from icubench.core.errors import InputError
from icubench.core.variables import PARTS
from icubench.sources.readers.parsing import listed


class Terms(NamedTuple):
    """(value + offset) * factor."""

    offset: float = 0.0
    factor: float = 1.0
    per_patient: bool = False  # a dose that is still to be divided by the weight


def ratio(text: str) -> float:
    above, _, below = text.partition("/")
    return float(above) / float(below or 1)


@lru_cache(1 << 12)
def spelling(unit: str | None) -> str:
    text = normalize("NFKC", re.sub("(?=[³⁹])", "^", unit or "")).lower()
    for pattern, replacement in listed("units")["spellings"]:
        text = re.sub(pattern, replacement, text)
    return text


def units_of(variable: str) -> dict[str, float]:
    """Its own unit, those that its file lists, and ours for the bundled variable that it is or extends."""
    variable = PARTS.get(LABEL_INPUTS.get(variable, ""), variable)
    spec = VARIABLES[variable]
    like = read_as(variable)
    groups = listed("units")["factors"]
    ours = {unit: ratio(k) for names, units in groups.items() if like in names.split() for unit, k in units.items()}
    inherits = like in VARIABLES and VARIABLES[like].unit == spec.unit
    known = ours if ours and inherits else {spelling(spec.unit): 1.0}
    return known | {spelling(unit): factor for unit, factor in spec.units.items()}


def conversion(variable: str, unit: str | None) -> Terms | None:
    """None for a unit that is not known."""
    if is_valueless(variable):
        return Terms()
    table = listed("units")
    name = spelling(unit)
    known = units_of(variable)
    if name not in known:
        return None
    offset = float(table["offsets"].get(name, 0)) if "c" in known else 0.0
    return Terms(offset, known[name], name in table["per_patient"] and "ug/kg/min" in known)


def stated(mapping: Mapping, variable: str, unit: str | None) -> Terms | Literal["skip"] | None:
    """What the mapping's `units` say of a unit, or else what we know."""
    meanings = {spelling(theirs): meaning for theirs, meaning in mapping.units.get(variable, {}).items()}
    if (meaning := meanings.get(spelling(unit))) is None:
        return conversion(variable, unit)
    if meaning == "skip":
        return "skip"
    if scaled := re.fullmatch(r"(\d*\.?\d+(?:e-?\d+)?)(?: +(.+))?", meaning):
        terms = conversion(variable, scaled[2]) if scaled[2] else Terms()
        terms = terms and terms._replace(
            offset=terms.offset / (float(scaled[1]) or 1), factor=terms.factor * float(scaled[1])
        )
    else:
        terms = conversion(variable, meaning)
    if not (terms and terms.factor):
        raise InputError(
            f"The mapping's 'units.{variable}' cannot be '{meaning}'. Give a factor above 0, skip, or one of these, "
            f"perhaps after a factor: {', '.join(filter(None, units_of(variable))) or '1'}."
        )
    return terms
