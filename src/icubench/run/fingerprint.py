"""Fingerprints of what a job really uses. They go into its key."""

import atexit
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from icubench import bundled
from icubench.core import digests
from icubench.core.digests import digest
from icubench.core.errors import InputError
from icubench.core.kinds import module_of
from icubench.core.parallel import each

_MEMO = Path(".snakemake/icubench/digests.json")


@cache
def _memo() -> dict[str, Any]:
    try:
        memo: dict[str, Any] = json.loads(_MEMO.read_text())
    except (OSError, ValueError):
        memo = {}
    atexit.register(_save_memo, _MEMO.resolve(), memo, dict(memo))
    return memo


def _save_memo(path: Path, memo: dict[str, Any], before: dict[str, Any]) -> None:
    if memo != before and path.parents[1].is_dir():
        with suppress(OSError):  # only a speed-up
            path.parent.mkdir(exist_ok=True)
            partial = path.with_suffix(f".{os.getpid()}")
            partial.write_text(json.dumps(memo))
            partial.replace(path)


def _remembered(path: Path, compute: Callable[[Path], Any]) -> Any:
    stamp = digests.stamp(path)
    name = f"{compute.__name__}:{path.absolute()}"
    if _memo().get(name, [None])[0] != stamp:
        _memo()[name] = [stamp, compute(path)]
    return _memo()[name][1]


def _yaml_digest(path: Path) -> str:
    return digest(repr(yaml.load(path.read_bytes(), yaml.CSafeLoader)))


def _read_code(path: Path) -> tuple[str, list[str]]:
    try:
        return digests.of_code_with_imports(path)
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}. Mend the Python.") from None


def file(path: Path) -> str:
    """The content of a data file, read again only when its size or times change."""
    return str(_remembered(path, digests.of_bytes))


def content(path: Path) -> str:
    """The same for a file or a whole folder."""
    _memo()  # made once, before threads share it
    return digests.of_content(path, file)


def module(path: Path) -> str:
    """One file of code, without what it imports."""
    return str(_remembered(path, _read_code)[0])


def contents(named: Sequence[Path]) -> list[str]:
    """Several at once, since no job can start until a database's gigabytes are read."""
    if not named:
        return []
    _memo()  # made once, before threads share it
    try:
        return each(content, list(named), digests.FILES_AT_ONCE, "checksums")
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}. Check its permissions.") from None


@cache
def module_file(name: str, importer: Path | None = None) -> Path | None:
    """The source of an icubench module, or of a user's module in the working directory or on PYTHONPATH."""
    level = len(name) - len(name.lstrip("."))
    if level and importer:
        roots = [importer.absolute().parents[level - 1]]
    elif name.partition(".")[0] == "icubench":
        roots = [bundled.PACKAGE.parent]
    else:
        roots = [Path(), *(Path(root) for root in os.environ.get("PYTHONPATH", "").split(os.pathsep) if root)]
    stems = [root.joinpath(*name.lstrip(".").split(".")) for root in roots]
    candidates = [path for stem in stems for path in (Path(f"{stem}.py"), stem / "__init__.py")]
    return next((path for path in candidates if path.is_file()), None)


def _with_packages(name: str) -> list[str]:
    """Importing a.b runs a/__init__.py too. Ours hold nothing that shapes a result."""
    dots = "." * (len(name) - len(name.lstrip(".")))
    parts = name.lstrip(".").split(".")
    return [name] if parts[0] == "icubench" else [dots + ".".join(parts[:end]) for end in range(1, len(parts) + 1)]


@cache
def _reached(*entries: str | Path) -> dict[Path, tuple[str, list[str]]]:
    """Each file, with its digest and the modules that it imports."""
    pending: list[Path | None] = [entry for entry in entries if isinstance(entry, Path)]
    for name in (entry for entry in entries if isinstance(entry, str)):
        if module_file(name) is None:
            raise ModuleNotFoundError(name)
        pending += map(module_file, _with_packages(name))
    found: dict[Path, tuple[str, list[str]]] = {}
    while pending:
        path = pending.pop()
        if path is None or path in found:
            continue
        if path.suffix == ".py":
            found[path] = _remembered(path, _read_code)
            names = (name for imported in found[path][1] for name in _with_packages(imported))
            pending += [module_file(name, path if name.startswith(".") else None) for name in names]
        else:
            found[path] = _remembered(path, _yaml_digest if path.suffix in (".yaml", ".yml") else digests.of_bytes), []
    return found


@cache
def code(*entries: str | Path) -> str:
    """Modules (dotted names), YAML files and templates (paths), with all that the code imports.

    Imports through importlib are not followed: a dispatcher's choice is named by the planner,
    so that a change to one model, label or source reruns no other.
    """
    return digest(sorted(each for each, _ in _reached(*entries).values()))


def imports(name: str) -> set[str]:
    """All that a module imports, itself or through the modules that we can read."""
    return {imported for _, names in _reached(name).values() for imported in names} if module_file(name) else set()


def of_kind(dotted: str, named_in: object) -> list[str]:
    """The module of a dotted path, as an argument for `code`. An installed package's code is not tracked."""
    name = module_of(dotted)
    if module_file(name):
        return [name]
    if find_spec(name.partition(".")[0]) is None:
        raise InputError(
            f"{named_in}: there is no module '{name}'. Put its file in the working directory, or install it."
        )
    return []


def watched(named: Sequence[Path], sources: Sequence[str | Path]) -> dict[str, tuple[list[int], str]]:
    """The user's files behind a key, each with its stamp and content as the planner found them."""
    files = [each for path in named for each in (digests.files_under(path) if path.is_dir() else [path])]
    return {str(path): (digests.stamp(path), file(path)) for path in (*files, *_users_sources(*sources))}


@cache
def _users_sources(*entries: str | Path) -> list[Path]:
    ours = bundled.PACKAGE, bundled.CONFIG
    return [path for path in _reached(*entries) if not any(map(path.resolve().is_relative_to, ours))]


def forget() -> None:
    """For a process that plans again after files have changed."""
    for remembered in (module_file, _reached, code, _users_sources):
        remembered.cache_clear()
