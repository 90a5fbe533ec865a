"""The files that a user's code reads, as far as its settings name them. A change to one reruns its job."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from icubench.core import paths
from icubench.core.errors import InputError

# A parameter may name a scratch folder, or one that holds the results themselves.
MOST_FILES_IN_A_NAMED_FOLDER = 1000


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)


def _input_named_by(text: str) -> Path | None:
    with suppress(OSError, ValueError, RuntimeError):  # a text that cannot be a path
        path = Path(text).expanduser()
        if path.is_file():
            return path
        if path.is_dir() and not Path(paths.RESULTS).resolve().is_relative_to(path.resolve()):
            return None if any(islice(path.rglob("*"), MOST_FILES_IN_A_NAMED_FOLDER, None)) else path
    return None


def existing(path: Path, named_in: object) -> Path:
    if not path.exists():
        raise InputError(
            f"{named_in}: {path} cannot be read: it does not exist. Paths are relative to the working directory."
        )
    return path


def among(params: Any, named_in: object, inputs: Sequence[str] = ()) -> list[Path]:
    """The `inputs`, and each text among `params` that is a path."""
    listed = [existing(Path(text).expanduser(), named_in) for text in inputs]
    return [*listed, *filter(None, map(_input_named_by, _texts(params)))]
