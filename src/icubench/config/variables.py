"""A file in config/variables/, and the sets of variables that a model or a prompt may choose."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, field_validator, model_validator

from icubench.config.reading import Name, Settings, extended_files, find_file, load_named, named_files
from icubench.config.sources import BUILT_IN, load_source
from icubench.config.tables import OwnTables
from icubench.core import digests, queries
from icubench.core.errors import InputError, nearest
from icubench.core.variables import (
    BEYOND_PULSE,
    BUNDLED,
    EVENT_NAMES,
    OWN,
    PARTS,
    PULSE,
    PULSE_HOURLY,
    SPANS,
    STATIC,
    SUPERSEDED,
    VASOACTIVE,
)

Choice = list[Name] | Literal["all"]
Database = Literal["mimic_iv", "mimic_iii", "eicu", "hirid"]
Range = tuple[float, float]
_RESERVED = ("pulse", "all", "available", "stays", "events", "hourly", "stay_id", "hour", "minute", "variable", "value")
_ANY = (-math.inf, math.inf)
_HOLD = 120


class ItemRule(Settings):
    """Rows of a public database's table: by item, by a pattern in the item's name, or a whole column."""

    items: list[int | str] = []
    pattern: str | None = None
    column: str | None = None
    only: Literal["ricu", "corrected"] | None = None
    # (value + offset) * factor / divisor: for rows whose unit matches `unit`, or for all if that is unset.
    unit: str | None = None
    offset: float = 0
    factor: float = 1
    divisor: float = 1
    not_unit: str | None = None  # rows in this unit measure something else
    unless: str | None = None  # names that `pattern` must not take
    ends: bool = False  # such a row ends a state

    @field_validator("pattern", "unit", "not_unit", "unless")
    @classmethod
    def _is_a_pattern(cls, text: str | None) -> str | None:
        try:
            re.compile(text or "")
        except re.error as error:
            raise ValueError(rf"this is no regular expression: {error}. Put \ before a bracket.") from None
        return text

    @model_validator(mode="after")
    def _names_rows(self) -> Self:
        if bool(self.items or self.pattern) == bool(self.column):
            raise ValueError("give 'items' or 'pattern', or else 'column'.")
        if not self.divisor:
            raise ValueError("'divisor' cannot be 0.")
        return self


class Items(ItemRule):
    table: str
    part: str | None = None  # the rows hold this input of the variable, and not the variable itself

    @field_validator("part")
    @classmethod
    def _is_known(cls, part: str | None) -> str | None:
        if part and part not in PARTS:
            raise ValueError(f"'{part}' is not a part of any variable. {nearest(part, PARTS)}")
        return part


class VariableSpec(Settings):
    label: str
    unit: str = ""
    normal: Range | None = None
    plausible: Range = _ANY  # a model takes a value well outside it as missing
    valid: Range = _ANY  # a row outside it is left out and counted, never clipped
    ricu_valid: Range | None = None  # in its place under the protocol's `items: ricu`
    summary: Literal["median", "sum", "mean", "min", "max", "last"] = "median"  # of an hour's values
    span: Literal["rate", "state"] | None = None  # it lasts: at some rate, or as a state whose value is 1
    hold_minutes: int = Field(default=_HOLD, ge=1, le=10_080)  # of a span that is charted without an end
    units: dict[str, float] = {}  # other units that an export may name, each with its factor to `unit`
    items: dict[Database, list[Items]] | None = None
    sum_of: dict[str, float] | None = None  # bundled spans, each with its weight
    sql: str | None = None
    score: Literal["kdigo", "sofa"] | None = None  # it is worked out from the bundled variables
    tables: OwnTables = {}
    datasets: Annotated[list[Name], Field(min_length=1)] | None = None  # that its SQL is for; the others lack it
    hindsight: bool = False  # true lets its SQL use later data, and says so on each row that it reaches

    @model_validator(mode="before")
    @classmethod
    def _highest_of_a_span(cls, content: Any) -> Any:
        return {"summary": "max"} | content if isinstance(content, dict) and content.get("span") else content

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key in ("normal", "plausible", "valid", "ricu_valid"):
            if (limits := getattr(self, key)) and not limits[0] <= limits[1]:
                raise ValueError(f"'{key}' is a range: give its low end first.")
        ways = [key for key in ("items", "sum_of", "sql", "score") if getattr(self, key)]
        if len(ways) > 1:
            raise ValueError(f"give only one of '{ways[0]}' and '{ways[1]}'. '{ways[0]}: null' drops an inherited one.")
        for key in ("tables", "datasets", "hindsight"):
            if getattr(self, key) and not self.sql:
                raise ValueError(f"'{key}' serves only 'sql'. Remove it.")
        if not self.span and self.hold_minutes != _HOLD:
            raise ValueError("'hold_minutes' applies only to a span. Add 'span: rate' or 'span: state'.")
        if self.span != "state" and any(rule.ends for rules in (self.items or {}).values() for rule in rules):
            raise ValueError("'ends' applies only to a state. Add 'span: state'.")
        if self.sum_of and (self.span != "rate" or not set(self.sum_of) <= set(VASOACTIVE)):
            raise ValueError(f"'sum_of' needs 'span: rate', and adds up some of {', '.join(VASOACTIVE)}.")
        return self

    def items_of(self, source: str) -> list[Items]:
        return next((rules for name, rules in (self.items or {}).items() if name == source), [])

    def limits(self, corrected: bool) -> Range:
        return self.valid if corrected else self.ricu_valid or self.valid


def file_of(name: str) -> Path:
    return find_file("variables", name, "a variable")


def is_free(name: str) -> bool:
    """Whether a variable of the user's may bear the name."""
    return name not in (*EVENT_NAMES, *STATIC, *_RESERVED) and not name.endswith(SUPERSEDED)


def _refusal(name: str, spec: VariableSpec) -> str | None:
    if name in BUNDLED:
        is_sum = name == "norepinephrine_equivalent"
        if spec.sql or spec.score or bool(spec.sum_of) != is_sum or bool(spec.span) != (name in SPANS):
            return f"the bundled {name} cannot change its 'span', or whether it has 'sql' or 'sum_of'"
    elif not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        return "a variable's name is a column in SQL, so it has only lower-case letters, digits and '_'"
    elif not is_free(name):
        return f"icubench uses the name {name} itself"
    return None


@cache
def _read(name: str, working_directory: str) -> VariableSpec:
    spec = load_named(VariableSpec, "variables", name, "a variable")
    if refusal := _refusal(name, spec):
        raise InputError(f"{file_of(name)}: {refusal}. Give the file another name.")
    return spec


@cache
def _names(working_directory: str) -> tuple[str, ...]:
    return tuple(sorted(named_files("variables")))


# Enough to tell whether another file may name a variable. Any job may read these keys of any variable.
_OUTLINE = ("span", "sql", "sum_of", "score")
_handed: list[dict[str, VariableSpec]] = []  # while a job runs


def _with_only(keys: dict[str, Any]) -> VariableSpec:
    """Reading any other key is then an AttributeError, and never a default in silence."""
    fields = VariableSpec.model_fields
    spec = VariableSpec.model_construct(**{key: _adapter(key).validate_python(value) for key, value in keys.items()})
    for key in fields.keys() - keys.keys():
        vars(spec).pop(key, None)
    return spec


@cache
def _adapter(key: str) -> TypeAdapter[Any]:
    annotation: Any = VariableSpec.model_fields[key].annotation
    return TypeAdapter(annotation)


@contextmanager
def only_handed(content: dict[str, dict[str, Any]]) -> Iterator[None]:
    """A job sees of the variables only what its record holds, which is in its key."""
    _handed.append({name: _with_only(keys) for name, keys in content.items()})
    try:
        yield
    finally:
        _handed.pop()


@dataclass(frozen=True)
class Handed:
    """The keys of some variables that a job reads."""

    content: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, names: Iterable[str], *keys: str) -> Self:
        wanted = {*_OUTLINE, *keys}
        return cls({name: VARIABLES[name].model_dump(include=wanted) for name in names if name in VARIABLES})

    def __or__(self, other: Self) -> Self:
        names = self.content | other.content
        return type(self)({name: self.content.get(name, {}) | other.content.get(name, {}) for name in names})

    @cached_property
    def digest(self) -> str:
        return digests.digest(self.content)


class Variables(Mapping[str, VariableSpec]):
    """Some variables, or all that have a file. Each is read when first needed, from the working directory if there."""

    def __init__(self, names: Sequence[str] | None = None) -> None:
        self._given = names

    @property
    def _names(self) -> Sequence[str]:
        return _names(os.getcwd()) if self._given is None else self._given

    def __getitem__(self, name: str) -> VariableSpec:
        if name not in self:
            raise KeyError(name)
        if not _handed:
            return _read(name, os.getcwd())
        if name not in _handed[-1]:
            _handed[-1][name] = _with_only(_read(name, os.getcwd()).model_dump(include=set(_OUTLINE)))
        return _handed[-1][name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


VARIABLES = Variables()
HOURLY = Variables(PULSE_HOURLY)
BODY = Variables(("height", "weight"))
IN_EVERY_DATASET = Variables(BUNDLED)
Catalog = Mapping[str, VariableSpec]  # what a source is asked to read, by the names under which it reads them


def source_variables_of(source: str) -> tuple[str, ...]:
    """The variables, beyond those of every dataset, that a source's file says it gives."""
    given = [] if source in BUILT_IN else load_source(source).variables or []
    if unmeasured := [name for name in given if name not in VARIABLES or VARIABLES[name].sql]:
        name = unmeasured[0]
        raise InputError(
            f"source {source}, 'variables': no file in config/variables/ describes '{name}' as a measured variable. "
            f"{nearest(name, VARIABLES)}"
        )
    return tuple(name for name in given if name not in BUNDLED)


def read_as(name: str) -> str:
    """The bundled variable whose rules the sources apply to this one, such as leaving out venous gases; else OWN."""
    extended = [path.stem for path in extended_files("variables", name, "a variable")]
    owners = [PARTS[rule.part] for rules in (VARIABLES[name].items or {}).values() for rule in rules if rule.part]
    return next((each for each in (*extended, *owners) if each in BUNDLED), OWN)


def catalog(own: str | None = None) -> Catalog:
    """The bundled variables. Or one of the user's own, and those that a source may need to work it out."""
    if own is None:
        return IN_EVERY_DATASET
    idle = {name: spec.model_copy(update={"items": None}) for name, spec in IN_EVERY_DATASET.items()}
    return {**idle, "weight": VARIABLES["weight"], "wbc": VARIABLES["wbc"], read_as(own): VARIABLES[own]}


def named_by(sql: str) -> list[str]:
    """The variables beyond the bundled ones that a query names, or matches by a pattern."""
    if not sql:
        return []
    own = [name for name in VARIABLES if name not in BUNDLED]
    words = {word.removesuffix(SUPERSEDED) for word in queries.words_of(sql)}
    return sorted({*words.intersection(own), *queries.variables_in(sql, own)})


@cache
def _needs(name: str, working_directory: str) -> tuple[str, ...]:
    return tuple(other for other in named_by(VARIABLES[name].sql or "") if other != name)


def read_again() -> None:
    """For a process that plans again after variables' files have changed."""
    for remembered in (_read, _names, _needs):
        remembered.cache_clear()


def needs(name: str) -> tuple[str, ...]:
    """The others that its SQL reads."""
    return _needs(name, os.getcwd())


def with_needs(names: Iterable[str]) -> list[str]:
    """Some variables, and all that they are worked out from."""
    found = [name for name in dict.fromkeys(names) if name in VARIABLES and name not in BUNDLED]
    for name in found:
        found += [other for other in needs(name) if other not in found]
    return found


def is_checked(name: str) -> bool:
    """Whether it is known not to look ahead. Any other is taken only where a file names it."""
    return not any(VARIABLES[each].hindsight or VARIABLES[each].tables for each in with_needs([name]))


def _is_offered(name: str) -> bool:
    """To `all` and `available`. A score adds nothing that its parts lack, so it is an input only by its name."""
    return is_checked(name) and not (name in VARIABLES and VARIABLES[name].score)


def choose(choice: Choice, named_in: object, available: Iterable[str] = BEYOND_PULSE) -> tuple[str, ...]:
    """The names that a `variables` key stands for: PULSE's hourly ones in their order, the others, the static ones."""
    if choice == ["pulse"]:
        return PULSE
    known = ["pulse", *VARIABLES, *STATIC]
    wanted = set(filter(_is_offered, known) if choice == "all" else choice)
    if "available" in wanted:
        wanted = wanted - {"available"} | {"pulse", *filter(_is_offered, available)}
    if unknown := wanted.difference(known):
        name = min(unknown)
        raise InputError(
            f"{named_in}, 'variables': there is no file config/variables/{name}.yaml. {nearest(name, known)}"
        )
    wanted = wanted - {"pulse"} | set(PULSE if "pulse" in wanted else ())
    if wanted <= set(STATIC):
        raise InputError(f"{named_in}, 'variables': name at least one variable that is measured over time.")
    return tuple(name for name in (*PULSE_HOURLY, *sorted(wanted - set(PULSE)), *STATIC) if name in wanted)
