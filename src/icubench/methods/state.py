"""Python objects stored with skops, which, unlike pickle, builds only the classes that it is told to trust."""

import zipfile
from pathlib import Path
from typing import Any

import skops.io

from icubench.core.errors import InputError

_FILE = "state.skops"
_TRUSTED = ("sklearn", "numpy", "scipy", "collections")


def save_state(folder: Path, state: dict[str, Any]) -> None:
    skops.io.dump(state, folder / _FILE, compression=zipfile.ZIP_DEFLATED, compresslevel=1)


def load_state(folder: Path, packages: tuple[str, ...]) -> dict[str, Any]:
    path = folder / _FILE
    needed = skops.io.get_untrusted_types(file=path)
    foreign = [name for name in needed if name.partition(".")[0] not in _TRUSTED + packages]
    if foreign:
        raise InputError(
            f"{path} holds {', '.join(foreign)}, which its model's kind does not use. "
            "If you wrote the kind, list their packages in its `trusted_packages`; otherwise fit the model again."
        )
    state: dict[str, Any] = skops.io.load(path, trusted=needed)
    return state
