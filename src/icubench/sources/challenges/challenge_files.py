"""What PhysioNet's challenges share: a folder for each set, with one small text file for each stay."""

import io
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from icubench.core.errors import InputError

log = logging.getLogger(__name__)
_FILES_AT_ONCE = 5000
_MOST_BYTES = 1 << 20
_MOST_NAMES = 5
REMEDY = "Download it again, or remove it."


def some(names: Sequence[str]) -> str:
    text = ", ".join(names[:_MOST_NAMES])
    if len(names) > _MOST_NAMES:
        text += f" and {len(names) - _MOST_NAMES:,} more"
    return text


def find_sets(path: Path, folders: Mapping[str, str], sets: Sequence[str] | None) -> dict[str, Path]:
    """The folder of each set that is asked for, or else of each that is there. An archive may have nested it."""
    found = {}
    for name, folder in folders.items():
        places = [path / above / folder for above in (folder, "training", "")]
        if path.name == folder:
            places.append(path)
        if place := next((place for place in places if place.is_dir()), None):
            found[name] = place
    if absent := [folders[name] for name in sets or (() if found else folders) if name not in found]:
        raise InputError(f"{path} has no folder {' or '.join(absent)}. Unpack it there, or correct 'path' or 'sets'.")
    return {name: folder for name, folder in found.items() if name in (sets or found)}


@dataclass(frozen=True)
class Form:
    name: str  # a regular expression, whose group is the stay's id
    header: tuple[str, ...]
    separator: str

    def files(self, folder: Path) -> dict[int, Path]:
        """By id. wget's index pages and hidden files are no data."""
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "index.htm")))
        ids = [re.fullmatch(self.name, path.name) for path in paths]
        if foreign := [path.name for path, found in zip(paths, ids, strict=True) if not found]:
            log.warning("%s: these are not named as records are, and are not read: %s.", folder, some(foreign))
        if not any(ids):
            raise InputError(f"{folder} holds no record. Unpack the challenge's files there.")
        return {int(found[1]): path for path, found in zip(paths, ids, strict=True) if found}

    def lines(self, path: Path) -> list[bytes]:
        """Those below the header."""
        with path.open("rb") as stream:
            content = stream.read(_MOST_BYTES)
        header, *lines = content.removeprefix(b"\xef\xbb\xbf").rstrip().splitlines() or [b""]
        if header != self.separator.join(self.header).encode() or len(content) == _MOST_BYTES:
            raise InputError(f"{path} is no file of this challenge: its first line or its size is another. {REMEDY}")
        separator = self.separator.encode()
        wanted = len(self.header) - 1
        if not lines or not content.endswith(b"\n"):
            raise InputError(f"{path} is cut off at line {len(lines) + 1}, which has no line break. {REMEDY}")
        if content.count(separator) != wanted * (len(lines) + 1):
            line = next(at for at, text in enumerate(lines, 2) if text.count(separator) != wanted)
            raise InputError(f"{path}, line {line} does not have the header's {wanted + 1} fields. {REMEDY}")
        return lines

    def tables(self, files: Mapping[int, Path]) -> Iterator[pl.DataFrame]:
        """Some thousand files at a time, as text, with `stay_id` and `line`. One parser for each would take minutes."""
        ids = list(files)
        for start in range(0, len(ids), _FILES_AT_ONCE):
            lines = {each: self.lines(files[each]) for each in ids[start : start + _FILES_AT_ONCE]}
            places = pl.DataFrame({"stay_id": list(lines), "lines": list(map(len, lines.values()))})
            places = places.select("stay_id", line=pl.int_ranges(2, pl.col("lines") + 2)).explode("line")
            rows = pl.read_csv(
                io.BytesIO(b"\n".join(map(b"\n".join, lines.values()))),
                has_header=False,
                schema=dict.fromkeys(self.header, pl.String),
                separator=self.separator,
                quote_char=None,
                encoding="utf8-lossy",
                truncate_ragged_lines=True,
            )
            yield places.hstack(rows)


def refuse(rows: pl.DataFrame, faulty: pl.Expr, files: Mapping[int, Path], cause: str) -> None:
    faults = rows.filter(faulty).select("stay_id", "line")
    if faults.height:
        stay, line = faults.row(0)
        raise InputError(f"{files[stay]}, line {line}: {cause}. {REMEDY}")


def with_numbers(rows: pl.DataFrame, columns: Sequence[str], files: Mapping[int, Path]) -> pl.DataFrame:
    numbers = rows.with_columns(pl.col(columns).cast(pl.Float64, strict=False))
    for name in (name for name in columns if numbers[name].has_nulls()):
        refuse(numbers, pl.col(name).is_null(), files, f"{name} is not a number")
    return numbers.with_columns(pl.col(columns).fill_nan(None))
