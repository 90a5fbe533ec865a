"""A file in config/sources/: the user's own code that reads their data."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, field_validator, model_validator

from icubench.config.protocols import MOST_HOURS
from icubench.config.reading import Name, Settings, extended_files, load_named, named_files
from icubench.core.errors import InputError, nearest
from icubench.core.kinds import DOTTED

DATABASES = ("mimic_iv", "mimic_iii", "eicu", "hirid")
MAPPED = ("table", "meds", "omop", "clif")  # the sources that have a mapping
BUILT_IN = (*DATABASES, "yaib", *MAPPED)


class Download(Settings):
    kind: str = Field(pattern=f"^{DOTTED.pattern}$")  # a function that takes an address, a folder and the sets
    url: str = Field(pattern=r"^https?://")
    megabytes: int = 50  # once unpacked; it sizes the jobs


class SourceSpec(Settings):
    kind: str  # a function that takes the dataset's path and `params`, and gives stays and events
    params: dict[str, JsonValue] = {}
    cultures: bool = False  # whether they are charted well enough to define suspected infection
    true_dates: bool = False  # whether `admission_time` orders different patients
    variables: list[Name] | None = None  # all that it gives beyond PULSE's. They are then stored with those
    columns: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")], Literal["text", "number"]] = {}  # of stays
    known_at_admission: list[str] = []  # of `columns`. The others are known only once the stay has ended
    sets: list[Name] = []  # parts of the data, among which a dataset's `sets` chooses
    lacks: list[Literal["mortality", "aki", "sepsis"]] = []  # kinds of task that it cannot label
    whole_stays: bool = True  # false where a record may end before its stay does
    max_hours: int | None = Field(default=None, ge=1, le=MOST_HOURS)  # in place of the protocol's
    demo: Download | None = None

    @field_validator("kind")
    @classmethod
    def _is_code(cls, kind: str) -> str:
        if not DOTTED.fullmatch(kind):
            remedy = (
                f"Write 'source: {kind}' in the dataset itself."
                if kind in BUILT_IN
                else "Write it like my_module.read."
            )
            raise ValueError(f"'{kind}' is no dotted path to a function. {remedy}")
        return kind

    @model_validator(mode="after")
    def _names_its_columns(self) -> Self:
        for name in self.known_at_admission:
            if name not in self.columns:
                raise ValueError(f"'known_at_admission' lists '{name}', which is not under 'columns'. Add it there.")
        return self


def known_source(name: str) -> str:
    names = [*BUILT_IN, *named_files("sources")]
    if name not in names and not DOTTED.fullmatch(name):
        raise ValueError(
            f"'{name}' is neither built in, nor in config/sources/, nor a dotted path. {nearest(name, names)}"
        )
    if name in BUILT_IN and name in named_files("sources"):
        raise InputError(f"{named_files('sources')[name]}: {name} is a built-in source. Give the file another name.")
    return name


def load_source(name: str) -> SourceSpec:
    if name in named_files("sources"):
        return load_named(SourceSpec, "sources", name, "a dataset's 'source'")
    return SourceSpec(kind=name)


def known_at_admission(name: str) -> list[str]:
    return [] if name in BUILT_IN else load_source(name).known_at_admission


def lineage(name: str) -> list[str]:
    """A source, and those whose files it extends."""
    files = extended_files("sources", name, "a dataset's 'source'") if name in named_files("sources") else []
    return [name, *(path.stem for path in files)]


def source_columns() -> dict[str, str]:
    """The columns that some source's file adds to the stays, with their types in SQL."""
    declared = (each for name in named_files("sources") for each in load_source(name).columns.items())
    return {name: "varchar" if kind == "text" else "double" for name, kind in declared}


def adapter_of(source: str) -> str:
    """The module whose `read` turns a shard of this source's staged tables into records."""
    if source in MAPPED:
        return f"icubench.sources.mapped.{source}"
    if source in BUILT_IN:
        return f"icubench.sources.databases.{source}"
    return "icubench.sources.user_defined"


def stager_of(source: str) -> str:
    """The module whose `extract` stages its raw files."""
    return "icubench.sources.databases.scan" if source in DATABASES else adapter_of(source)
