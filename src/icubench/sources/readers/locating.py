"""The files that a table lies in: one, a folder, a pattern, or members of an archive. Light enough for the planner."""

import glob
import gzip
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, Any

from icubench.config.reading import read_yaml
from icubench.core.errors import InputError
from icubench.sources.layout import CONCEPTS

# What systems leave in folders, and what explains a folder. Anything else must be a table, so that none is passed over.
_NO_TABLE = re.compile(
    r"(?i)(^|/)(\.|~\$|__macosx|_success$|thumbs\.db|desktop\.ini|readme|licen[cs]e)|\.(md|pdf|ya?ml)$"
)


@dataclass(frozen=True)
class File:
    path: Path
    member: str = ""  # if `path` is a zip archive

    def __str__(self) -> str:
        return str(self.path / self.member)

    @property
    def suffix(self) -> str:
        return Path(str(self)).suffix.lower()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            stream: Any = stack.enter_context(self.path.open("rb"))
            if self.member:
                stream = stack.enter_context(zipfile.ZipFile(stream).open(self.member))
            if self.suffix == ".gz":
                stream = stack.enter_context(gzip.open(stream))
            yield stream


def _within(path: Path, pattern: str = "*") -> list[File]:
    if path.is_dir():
        inside = (each for each in sorted(path.rglob("*")) if not _NO_TABLE.search(each.relative_to(path).as_posix()))
        return [file for each in inside if not each.is_dir() for file in _within(each)]
    if path.suffix.lower() != ".zip":
        return [File(path)]
    try:
        with zipfile.ZipFile(path) as archive:
            names = sorted(name for name in archive.namelist() if not (name.endswith("/") or _NO_TABLE.search(name)))
    except zipfile.BadZipFile:
        raise InputError(f"{path} is cut off or no zip archive. Export it again.") from None
    return [
        File(path, name)
        for name in names
        if name == pattern or fnmatchcase(name, pattern) or name.startswith(f"{pattern}/")
    ]


def files_in(folder: Path, names: Sequence[str], remedy: str) -> list[File]:
    """A name may go on inside an archive, as export.zip/labs_*.csv does."""
    found: list[File] = []
    for name in names:
        outer, inner = re.fullmatch(r"(?is)(.*?)(?:(?<=\.zip)/(.+))?", name).groups("*")  # type: ignore[union-attr]
        named = [each for each in (outer, f"{outer}.gz") if (folder / each).exists()][:1]
        fitting = glob.glob(outer, root_dir=folder, recursive=True)  # noqa: PTH207  (Path.glob takes no absolute pattern)
        matches = named or sorted(each for each in fitting if not _NO_TABLE.search(Path(each).name))
        files = [file for match in matches for file in _within(folder / match, inner)]
        if not files:
            raise InputError(f"{folder / name} {'holds no table' if matches else 'does not exist'}. {remedy}")
        found += files
    return list(dict.fromkeys(found))


def standard_files(folder: Path, source: str) -> dict[str, list[File]]:
    """Each table of OMOP or CLIF: a file or folder of its name in any case, or numbered parts."""
    found = {}
    for name, table in read_yaml(CONCEPTS / f"{source}.yaml")["tables"].items():
        named = re.compile(rf"(?i)({source}_)?{name}([_-]?\d+)*(\.(csv|tsv|txt|parquet))?(\.gz|\.zip)?")
        paths = [path for path in sorted(folder.iterdir()) if named.fullmatch(path.name)]
        if len({"".join(path.suffixes) for path in paths}) > 1:
            raise InputError(f"{folder} holds {name} in two forms, {paths[0].name} and {paths[-1].name}. Keep one.")
        found[name] = [file for path in paths for file in _within(path)]
        if table.get("required") and not found[name]:
            raise InputError(f"{folder} has no table {name}. Set the dataset's 'path' to the folder with its tables.")
    return found
