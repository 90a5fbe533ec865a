"""The specs of the jobs that turn raw files into stays, events and the hourly table."""

from pydantic import JsonValue

from icubench.config.datasets import DatasetSpec
from icubench.config.protocols import Extraction
from icubench.config.reading import Settings
from icubench.config.sources import Download
from icubench.config.variables import VariableSpec


class Places(Settings):
    """Where a dataset's raw files are. No key holds it, so a moved folder reruns nothing."""

    path: str | None = None
    mapping: str | None = None
    mirror: str | None = None


class SynthesizeSpec(Settings):
    source: str
    stays: int
    seed: int


class DownloadSpec(Settings):
    source: str
    tables: list[str] = []
    demo: Download | None = None  # of a source that has a file
    sets: list[str] = []


class ExtractSpec(Settings):
    dataset: dict[str, JsonValue]  # its entry in the config, less the places and what shapes no staged table
    shards: int

    def located(self, places: Places) -> DatasetSpec:
        return DatasetSpec.model_validate(self.dataset | places.model_dump())


class ResampleSpec(Settings):
    name: str
    source: str
    choices: Extraction


class OwnVariableSpec(Settings):
    name: str
    file: str  # for messages
    variable: VariableSpec
    choices: Extraction
    needs: list[str] = []  # the user's other variables that its SQL names
    extract: ExtractSpec | None = None  # where the raw files are read for it
    lacking: str | None = None  # why the dataset cannot have it
