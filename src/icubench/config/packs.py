"""The format of a pack: a zip file with pack.json, card.md, and under model/ a fitted model's folder."""

import hashlib
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, FiniteFloat, NonNegativeInt, StringConstraints, model_validator

from icubench.config.model_kinds import KINDS, kind_of_class
from icubench.config.protocols import Protocol
from icubench.config.reading import NAME_PATTERN, Name, Settings, validate
from icubench.config.tasks import TaskSpec
from icubench.config.traits import TaskType
from icubench.config.variables import VariableSpec
from icubench.core.errors import InputError
from icubench.core.variables import BUNDLED, PULSE

FORMAT = "icubench pack"
FORMAT_VERSION = 1
MANIFEST = "pack.json"
MODEL = "model"
NOTICE = "For research only. This is no medical device, and no patient's care may rest on it."
MOST_BYTES = 2_000_000_000
MOST_FILES = 5_000
MOST_JSON_BYTES = 20_000_000
_PART = r"[A-Za-z0-9][A-Za-z0-9_.\-]{0,79}"
FILE_PATTERN = rf"^({_PART}/){{0,8}}{_PART}\.(json|txt|ubj|npz|skops|safetensors|csv|j2)$"
# They choose a site's patients or word a task, and do not change what a label means.
_NOT_OF_THE_LABEL = {
    *("where", "hindsight", "min_age", "exclusions", "last_hour", "datasets", "sources", "split"),
    *("metric", "published", "question", "tables", "file"),
}

Line = Annotated[str, StringConstraints(max_length=2000, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{8,64}$")]
Share = Annotated[float, Field(ge=0, le=1)]
VariableName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,79}$")]


class Distribution(Settings):
    """Of a variable's latest value, at one sample of each patient."""

    measured: Share
    mean: FiniteFloat | None = None
    sd: FiniteFloat | None = None
    quartiles: tuple[FiniteFloat, FiniteFloat, FiniteFloat] | None = None


class Card(Settings):
    cohort: dict[Name, Line]  # counts, as the disclosure gate writes them
    inputs: dict[VariableName, Distribution] = {}
    reliance: dict[VariableName, Share] = {}
    scores: list[dict[Name, Any]] = []
    updates: list[Line] = []  # what later sites did to it


class Manifest(Settings):
    format: Literal["icubench pack"] = "icubench pack"
    format_version: int = FORMAT_VERSION
    notice: Line = NOTICE
    made_with: Line
    model: Name
    trained_on: list[Name] = Field(min_length=1, max_length=100)
    restricted: bool
    data_digests: list[Digest]  # of the raw files, by which a site can tell that it holds the same
    task_name: Name
    task_id: Digest
    task: dict[str, Any] | None  # its file, if that needs nothing of the first site's
    type: TaskType
    min_age: float | None  # None where the task has no exclusions
    hours: tuple[NonNegativeInt, NonNegativeInt]  # of the first and the last training sample
    protocol: Protocol
    variables: dict[VariableName, dict[str, Any]]  # each one's file
    utility_weights: bool = False
    max_train_rows: int | None = None
    card: Card
    files: dict[Annotated[str, StringConstraints(pattern=FILE_PATTERN)], Digest]  # under model/, with their SHA-256

    @model_validator(mode="after")
    def _names_nothing_to_run_or_read(self) -> Self:
        if self.task is not None and not stands_alone(TaskSpec.model_validate(self.task)):
            raise ValueError("its task names code or files, which a pack cannot bring.")
        for name, content in self.variables.items():
            variable = VariableSpec.model_validate({key: each for key, each in content.items() if key != "extends"})
            if variable.tables or content.get("extends") not in (None, *BUNDLED):
                raise ValueError(f"its variable {name} names a file, which a pack cannot bring.")
        return self


def stands_alone(task: TaskSpec) -> bool:
    return not (task.is_code or task.file or task.tables or task.split or task.dos.locked_ids)


def identity(content: Any) -> str:
    """Sites compare these across releases, so the recipe must never change."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def task_id(task: TaskSpec) -> str:
    content = task.model_dump(mode="json", exclude_defaults=True, exclude=_NOT_OF_THE_LABEL)
    content.get("dos", {}).pop("locked_ids", None)
    spaced = {key: " ".join(each.split()) if isinstance(each, str) else each for key, each in content.items()}
    return identity(spaced | {"horizon_hours": task.horizon})


def protocol_choices(protocol: Protocol) -> dict[str, Any]:
    """Those that shape inputs and labels."""
    return protocol.model_dump(exclude={"max_hours", "split", "small_test_set"})


def file_digests(folder: Path) -> dict[str, str]:
    digests = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and re.fullmatch(FILE_PATTERN, name):
            with path.open("rb") as stream:
                digests[name] = hashlib.file_digest(stream, "sha256").hexdigest()
    return digests


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, RuntimeError) as error:
        cause = ascii(str(error))[1:-1][:150]
        raise InputError(f"{path} is damaged, or is no icubench model ({cause}). Ask for it again.") from None


def require_within_limits(archive: zipfile.ZipFile, path: Path) -> None:
    """Reading a member stops at the size that it declares."""
    members = archive.infolist()
    if len(members) > MOST_FILES or sum(each.file_size for each in members) > MOST_BYTES:
        raise InputError(
            f"{path} is over a pack's limit of {MOST_BYTES // 10**9} GB or {MOST_FILES:,} files. Use a smaller model."
        )
    for each in members:
        if each.filename.endswith(".json") and each.file_size > MOST_JSON_BYTES:
            raise InputError(f"{path} holds a JSON file over the limit of {MOST_JSON_BYTES:,} bytes. Ask for it again.")
        if each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("an unknown compression")


def kind_in(about: dict[str, Any]) -> str:
    return kind_of_class(str(about["class_path"])) if "class_path" in about else str(about["kind"])


def travels(kind: str) -> bool:
    """Any other kind needs its author's code, and may store rows, as nearest neighbours do."""
    return kind in KINDS and kind != "torch"


@dataclass(frozen=True)
class Stored:
    """What a pack or a model's folder says of itself, read without loading the model."""

    path: Path
    manifest: Manifest | None  # None for a folder
    about: dict[str, Any]  # its model.json
    kind: str
    variables: tuple[str, ...]
    id: str


def _manifest(archive: zipfile.ZipFile, path: Path) -> Manifest:
    content = json.loads(archive.read(MANIFEST))
    if content["format"] != FORMAT:
        raise ValueError("another format")
    if content["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has pack format {int(content['format_version'])}, newer than this version reads. Upgrade icubench."
        )
    return validate(Manifest, content, f"{path} is damaged")


def describe(path: Path) -> Stored:
    if not (path / "model.json" if path.is_dir() else path).is_file():
        raise InputError(f"{path} is neither a pack nor a folder with a model.json. Check the path.")
    manifest = None
    with reading(path):
        if path.is_dir():
            about = json.loads((path / "model.json").read_bytes())
        else:
            with zipfile.ZipFile(path) as archive:
                require_within_limits(archive, path)
                manifest = _manifest(archive, path)
                about = json.loads(archive.read(f"{MODEL}/model.json"))
        if about["status"] != "ok":
            raise InputError(f"{path} holds no fitted model, since its fit had too few cases. Ask for another.")
        variables = tuple(dict(about["encoder"]).get("variables", PULSE))
        if not all(re.fullmatch(NAME_PATTERN, name) for name in variables):
            raise ValueError("a variable's name")
        files = manifest.files if manifest else file_digests(path)
        return Stored(path, manifest, about, kind_in(about), variables, identity(files))
