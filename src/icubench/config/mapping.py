"""The file that maps a hospital's export, or an OMOP, CLIF or MEDS dataset, onto icubench's variables."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from unicodedata import normalize

from pydantic import BeforeValidator, Field, field_validator, model_validator

from icubench import bundled
from icubench.config.datasets import DatasetSpec
from icubench.config.reading import Settings, extended_files, overlay, read_yaml, validate
from icubench.config.tables import Dialect as Dialect
from icubench.config.variables import VARIABLES
from icubench.core.errors import InputError, nearest
from icubench.core.variables import BUNDLED, LABS, SOFA_DRUGS

STANDARDS = ("omop", "clif")  # the sources whose mapping adds to the bundled one of their name
# The mapping's names that are not those of their events.
LABEL_INPUTS = {
    **{"gcs": "tgcs", "gcs_eye": "egcs", "gcs_verbal": "vgcs", "gcs_motor": "mgcs"},
    **{"antibiotic": "abx", "ventilated": "ventilation", "culture": "culture"},
}
PRESSURES = ("sbp", "dbp", "map")  # which one value may hold together, as 120/80 (93)
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_SOFA_INPUTS = {"po2", "plt", "bili", "map", "gcs", "crea", "urine", *SOFA_DRUGS}


def span_of(name: str) -> str | None:
    """Of a name in a mapping."""
    name = LABEL_INPUTS.get(name, name)
    return VARIABLES[name].span if name in VARIABLES else None


def is_valueless(name: str) -> bool:
    """Whether any row counts, whatever its value and unit."""
    return name in ("antibiotic", "culture") or span_of(name) == "state"


def is_treatment(name: str) -> bool:
    return name == "antibiotic" or span_of(name) is not None


def plain(text: str) -> str:
    """Names and words as they are compared."""
    return " ".join(normalize("NFKC", text).split()).lower()


def _listed(content: Any) -> list[Any]:
    return content if isinstance(content, list) else [content]


def _items(content: Any) -> list[Any]:
    return [item if isinstance(item, dict) else {"name": item} for item in _listed(content)]


def _require_known(names: Any, known: list[str], what: str) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"'{name}' is not {what}. {nearest(name, known)}")


Each = TypeVar("Each")
OneOrMore = Annotated[list[Each], BeforeValidator(_listed)]
Moment = Annotated[OneOrMore[str], Field(min_length=1, max_length=2)]  # a column, or one of dates and one of clocks


class Item(Settings):
    name: str
    unit: str | None = None  # of rows that name none themselves
    of: Literal["urea", "nitrogen"] | None = None  # what a `bun` in a unit of mass weighs
    until: str | None = None  # in MEDS, the code that ends a span
    measured: bool = True  # false for urine whose number is no volume of that hour: an estimate, a count, a mixture

    @property
    def key(self) -> str:
        """The name as rows are matched against it."""
        return plain(self.name)


class TableFile(Dialect):
    """Each key of a subclass names a column."""

    file: Annotated[OneOrMore[str], Field(min_length=1)]  # files, folders, patterns or archives
    sheet: OneOrMore[str] = []
    fill_down: bool = False  # an id stands only on the first of its rows

    @property
    def columns(self) -> dict[str, list[str]]:
        named = self.model_dump(exclude=set(TableFile.model_fields), exclude_none=True)
        return {ours: _listed(theirs) for ours, theirs in named.items()}


class StaysFile(TableFile):
    stay_id: str
    admission: Moment
    discharge: Moment | None = None  # without it, every stay is open
    patient_id: str | None = None
    age: str | None = None
    sex: str | None = None
    height: str | None = None  # cm
    weight: str | None = None  # kg
    hospital: str | None = None
    unit: str | None = None
    admission_type: str | None = None
    race: str | None = None
    died_icu: str | None = None
    died_hospital: str | None = None
    death_time: Moment | None = None  # without it, a death in the ICU is timed at the discharge
    aki_onset: Moment | None = None  # empty without an onset
    sepsis_onset: Moment | None = None


class EventsFile(TableFile):
    """Without `variable`, a column's header is the name of its values."""

    stay_id: str | None = None
    patient_id: str | None = None  # in its place: a row goes to each of the patient's stays that it is near
    time: Moment
    variable: str | None = None
    value: str | None = None
    unit: str | None = None
    result_time: Moment | None = None  # of a lab, whose `time` is that of the draw
    end_time: Moment | None = None  # of a treatment

    @model_validator(mode="after")
    def _has_one_key(self) -> Self:
        if bool(self.stay_id) == bool(self.patient_id):
            raise ValueError("give 'stay_id', or 'patient_id' for a table that names no stay, but not both.")
        return self


class MedsCodes(Settings):
    """Codes, or their first parts: ICU_ADMISSION also matches ICU_ADMISSION//MICU."""

    admission: str = "ICU_ADMISSION"
    discharge: str = "ICU_DISCHARGE"
    female: str = "GENDER//F"
    male: str = "GENDER//M"
    died_hospital: str | None = None  # a discharge from hospital by death
    venous: str | None = None  # its text says that the gases of that moment are venous
    not_charted: str | None = None  # its later part is a treatment that the stay's hospital does not chart
    # Codes whose later parts give a column of the stays, as RACE//ASIAN does.
    hospital: str | None = None
    unit: str | None = None
    admission_type: str | None = None
    race: str | None = None
    # From our name to a column beyond the standard's.
    columns: dict[Literal["stay_id", "draw_time", "end_time", "replaced_time"], str] = {}


class OmopVisits(Settings):
    icu: OneOrMore[str] = []  # concept ids, names of care sites or source values of the visit details in an ICU


class Mapping(Dialect):
    stays: StaysFile | None = None
    events: OneOrMore[EventsFile] = []
    meds: MedsCodes = MedsCodes()
    omop: OmopVisits = OmopVisits()
    true_dates: bool | None = None  # whether times order different patients
    variables: dict[str, Annotated[list[Item], BeforeValidator(_items)]]
    # Words for a treatment, besides the common ones. "*" stands for every other word.
    given: OneOrMore[str] = []
    not_given: OneOrMore[str] = []
    words: dict[str, dict[str, str | None]] = {}  # by variable or key of the stays: what to read in place of a word
    units: dict[str, dict[str, str]] = {}  # by variable: for a spelling, a known unit, a factor, both, or skip
    unknown_units: Literal["refuse", "skip"] = "refuse"
    hold_minutes: dict[str, Annotated[int, Field(ge=1, le=10_080)]] = {}  # in place of a span's own
    _source: str = "table"
    _bundled: frozenset[str] = frozenset()  # the keys of items that no user wrote, and that a dataset may well lack

    @field_validator("variables", "units", "hold_minutes", mode="before")
    @classmethod
    def _of_variables(cls, content: object) -> object:
        for name in content if isinstance(content, dict) else ():
            _require_known([name], [*VARIABLES, *LABEL_INPUTS], "a variable")
            if name in VARIABLES and (VARIABLES[name].sql or VARIABLES[name].sum_of or VARIABLES[name].score):
                raise ValueError(f"'{name}' is worked out from other variables. Map those instead.")
        return content

    @model_validator(mode="after")
    def _usable(self) -> Self:
        # One name may stand under several pressures, since its values hold several.
        names = [item.key for name, items in self.variables.items() for item in items if name not in PRESSURES] + list(
            {item.key for name in PRESSURES for item in self.variables.get(name, [])}
        )
        if not names:
            raise ValueError("'variables' is empty. Map at least one.")
        if twice := [name for name, times in Counter(names).items() if times > 1]:
            raise ValueError(f"'{twice[0]}' is mapped twice under 'variables'. Keep one.")
        if both := set(map(plain, self.given)) & set(map(plain, self.not_given)):
            raise ValueError(f"'{min(both)}' is under both 'given' and 'not_given'. Keep one.")
        columns = self.stays.columns if self.stays else {}
        _require_known(self.words, [*self.variables, *columns], "a mapped variable or column, so it has no 'words'")
        for name in self.hold_minutes:
            if not span_of(name):
                raise ValueError(f"'{name}' does not last, so it has no 'hold_minutes'. Remove it.")
        if self.stays and not self.stays.patient_id and any(table.patient_id for table in self.events):
            raise ValueError("events by 'patient_id' need 'stays.patient_id'. Add it.")
        return self

    @property
    def items(self) -> dict[str, tuple[str, Item]]:
        """By each item's key: the variable and its item."""
        return {item.key: (name, item) for name, items in reversed(self.variables.items()) for item in items}

    @property
    def has_true_dates(self) -> bool:
        usual = self._source in ("table", "clif")
        return usual if self.true_dates is None else self.true_dates

    def is_bundled(self, item: Item) -> bool:
        return item.key in self._bundled

    def dialect_of(self, table: TableFile) -> Dialect:
        keys = set(Dialect.model_fields)
        return Dialect(**self.model_dump(include=keys) | table.model_dump(include=keys, exclude_unset=True))

    def narrowed(self, own: str | None = None) -> Self:
        """To one variable of the user's own, or to all but those, which jobs of their own read."""
        wanted = [own] if own else [*BUNDLED, *LABEL_INPUTS]
        if own and span_of(own) == "rate":
            wanted.append("weight")  # which a dose may be divided by
        by_variable = {key: getattr(self, key) for key in ("variables", "units", "words", "hold_minutes")}
        others = self.variables.keys() - wanted
        return self.model_copy(
            update={
                key: {name: given[name] for name in given if name not in others} for key, given in by_variable.items()
            }
        )

    def unused_keys(self) -> dict[str, str]:
        """The keys that are set but can have no effect on this dataset, each with the reason."""
        tables: list[tuple[str, TableFile]] = [("events", table) for table in self.events]
        if self.stays:
            tables.insert(0, ("stays", self.stays))
        suffixes = [{Path(file).suffix.lower() for file in table.file} for _, table in tables if table]
        unused = {name: f"the source is not {name}" for name in ("meds", "omop") if self._source != name}
        if self._source == "meds":
            unused |= dict.fromkeys(Dialect.model_fields, "MEDS stores times and numbers as such")
        if tables and set().union(*suffixes) <= {*WORKBOOKS, ".parquet"}:
            unused["encoding"] = "no file is CSV"
        if not any(map(is_treatment, self.variables)):
            unused |= dict.fromkeys(("given", "not_given"), "no treatment is mapped")
        unused = {key: reason for key, reason in unused.items() if key in self.model_fields_set}
        if any(table.result_time for table in self.events) and not set(LABS) & self.variables.keys():
            unused["events.result_time"] = "no lab is mapped"
        for key in ("units", "hold_minutes"):
            unused |= {f"{key}.{name}": "it is not mapped" for name in getattr(self, key) if not self._reads(name)}
        for name, item in self.items.values():
            if item.of and name != "bun" and name in BUNDLED:
                unused[f"variables.{name}.of"] = "it is not bun"
            if not item.measured and name != "urine":
                unused[f"variables.{name}.measured"] = "it is not urine"
            if item.until and not (self._source == "meds" and is_treatment(name)):
                unused[f"variables.{name}.until"] = "it is no treatment in MEDS"
        for (name, table), endings in zip(tables, suffixes, strict=True):
            if table and table.sheet and endings <= {".csv", ".gz", ".tsv", ".txt", ".parquet"}:
                unused[f"{name}.sheet"] = "the file is no workbook"
        return unused

    def _reads(self, name: str) -> bool:
        return name in self.variables or bool(self.stays and name in self.stays.columns) or self._source in STANDARDS

    def lacks(self, kind: str, death: str, timed: bool = False) -> str | None:
        """What is missing for a task's label, if anything is. `timed` asks for the time of death."""
        if kind == "mortality":
            column = f"died_{death}"
            if self.stays is None:
                unmarked = self._source == "meds" and death == "hospital" and not self.meds.died_hospital
                return "its mapping has no 'meds.died_hospital'" if unmarked else None
            needed = [column, "death_time"] if timed and death == "hospital" else [column]
            return next((f"its mapping has no 'stays.{key}'" for key in needed if not getattr(self.stays, key)), None)
        if self.stays and getattr(self.stays, f"{kind}_onset"):
            return None
        weighed = "weight" in self.variables or bool(self.stays and self.stays.weight)
        labels = f", nor labels in 'stays.{kind}_onset'" if self.stays else ""
        if kind == "aki" and "crea" not in self.variables and not ("urine" in self.variables and weighed):
            return f"its mapping has neither 'crea', nor 'urine' with a weight{labels}"
        if kind == "sepsis" and "antibiotic" not in self.variables:
            return f"its mapping has no 'antibiotic'{labels}"
        if kind == "sepsis" and not _SOFA_INPUTS & self.variables.keys():
            return f"its mapping has no input of SOFA, such as 'plt'{labels}"
        return None


def _added(base: dict[str, Any], update: dict[str, Any]) -> dict[str, Any]:
    """Items join those of the extended mapping, and leave the variable that they had there. Null drops a variable."""
    merged = overlay(base, update)
    if isinstance(new := update.get("variables") or {}, dict):
        names = {plain(str(item.get("name"))) for items in new.values() for item in _items(items)}
        old = {
            name: [item for item in _items(items) if plain(item["name"]) not in names]
            for name, items in base.get("variables", {}).items()
        }
        joined = old | {name: items and [*old.get(name, []), *_items(items)] for name, items in new.items()}
        merged["variables"] = {name: items for name, items in joined.items() if items}
    return merged


def _bundled(source: str) -> Path:
    return bundled.CONFIG / "mappings" / f"{source}.yaml"


def _chain(path: Path, source: str) -> list[Path]:
    """The file, after those in config/mappings/ that it extends."""
    parent = read_yaml(path, as_text=True).get("extends")
    chain = extended_files("mappings", str(parent), f"{path}, 'extends'") if parent else []
    chain = [_bundled(source), *chain] if source in STANDARDS else chain
    return list({each.resolve(): each for each in (*chain, path)}.values())


def load_mapping(path: Path, source: str) -> Mapping:
    if not path.is_file():
        remedies = {
            "table": f"Draft one with: icubench map {path.parent}",
            "meds": "Write it, or name a bundled one, as in 'mapping: mimic_iv_meds'.",
        }
        raise InputError(f"{path} does not exist. {remedies.get(source, 'Correct or remove the key mapping.')}")
    content: dict[str, Any] = {}
    ours: set[str] = set()
    for file in _chain(path, source):
        layer = {key: value for key, value in read_yaml(file, as_text=True).items() if key != "extends"}
        content = _added(content, layer)
        mapping = validate(Mapping, content, file)
        if file.resolve().is_relative_to((bundled.CONFIG / "mappings").resolve()):
            ours = set(mapping.items)
    mapping._source = source
    mapping._bundled = frozenset(ours)
    if source == "table" and not (mapping.stays and mapping.events):
        raise InputError(f"{path}: the source table needs both 'stays' and 'events'. Add them.")
    if source != "table" and (mapping.stays or mapping.events):
        raise InputError(f"{path}: {source.upper()} has a fixed layout. Remove 'stays' and 'events'.")
    return mapping


def mapping_of(dataset: DatasetSpec) -> Mapping:
    """A dataset in a standard's vocabulary needs no file of its own."""
    has_none = dataset.source in STANDARDS and not (dataset.mapping or dataset.mapping_file.exists())
    return load_mapping(_bundled(dataset.source) if has_none else dataset.mapping_file, dataset.source)
