"""Resolving a `kind` that is a dotted path to code: the user's, an installed package's, or ours."""

import importlib
import re
import sys
from pathlib import Path
from typing import Any

from icubench.core.errors import InputError

DOTTED = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)+")


def module_of(dotted: str) -> str:
    return dotted.rpartition(".")[0]


def resolve(dotted: str, key: str = "kind") -> Any:
    """The class or function. A module in the working directory is found too."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return getattr(importlib.import_module(module_of(dotted)), dotted.rpartition(".")[2])
    except (ImportError, AttributeError) as error:
        raise InputError(f"'{key}: {dotted}' cannot be imported: {error}. Check the dotted path.") from error
