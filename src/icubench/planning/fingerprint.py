"""Fingerprints of what a job really uses. Snakemake reruns a job when its spec, a JSON string, changes.

Code counts by its syntax tree, so comments, docstrings, layout, file times and install paths do not.
"""

import ast
import atexit
import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from icubench import bundled
from icubench.job import digest as digest
from icubench.parallel import each

_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_FILES_AT_ONCE = 4
_MEMO = Path(".snakemake/icubench/digests.json")


def spec(**settings: Any) -> str:
    return json.dumps(settings, sort_keys=True)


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
    status = path.stat()
    stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    name = f"{compute.__name__}:{path.absolute()}"
    if _memo().get(name, [None])[0] != stamp:
        _memo()[name] = [stamp, compute(path)]
    return _memo()[name][1]


def _bytes_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:16]


def _yaml_digest(path: Path) -> str:
    return digest(repr(yaml.load(path.read_bytes(), yaml.CSafeLoader)))


def _digest_and_imports(path: Path) -> list[Any]:
    tree = ast.parse(path.read_bytes(), str(path))
    imports = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            imports |= {module} | {f"{module.removesuffix('.')}.{alias.name}" for alias in node.names}
        elif isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
    return [digest(ast.unparse(tree)), sorted(imports)]


def file(path: Path) -> str:
    """The content of a data file, read again only when its size or times change."""
    return str(_remembered(path, _bytes_digest))


def files(paths: list[Path]) -> list[str]:
    """Several at once, since no job can start until a database's gigabytes are read."""
    _memo()  # made once, before threads share it
    return each(file, paths, _FILES_AT_ONCE, "checksums")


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


@cache
def code(*entries: str | Path) -> str:
    """Modules (dotted names), scripts, YAML files and templates (paths), with all that the code imports.

    Imports through importlib are not followed: a dispatcher's choice is named by the planner,
    so that a change to one model, label or source reruns no other.
    """
    pending = [entry if isinstance(entry, Path) else module_file(entry) for entry in entries]
    if None in pending:
        raise ModuleNotFoundError(entries[pending.index(None)])
    digests: dict[Path, str] = {}
    while pending:
        path = pending.pop()
        if path is None or path in digests:
            continue
        if path.suffix == ".py":
            digests[path], imports = _remembered(path, _digest_and_imports)
            pending += [module_file(name, path if name.startswith(".") else None) for name in imports]
        else:
            digests[path] = _remembered(path, _yaml_digest if path.suffix in (".yaml", ".yml") else _bytes_digest)
    return digest(sorted(digests.values()))


def script(name: str) -> Path:
    return bundled.SCRIPTS / f"{name}.py"
