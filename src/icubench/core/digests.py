"""Digests of settings, files and code. Code counts by its syntax tree, so comments, docstrings and layout do not."""

import ast
import hashlib
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

FOLDER_TIME = ".snakemake_timestamp"  # Snakemake keeps an output folder's time in this file
FILES_AT_ONCE = 4
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def stamp(path: Path) -> list[int]:
    """It changes whenever the file's content does."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def of_bytes(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:16]


def files_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and path.name != FOLDER_TIME)


def of_content(path: Path, of_file: Callable[[Path], str] = of_bytes) -> str:
    """A file, or a folder with the names of its files."""
    if not path.is_dir():
        return of_file(path)
    files = files_under(path)
    with ThreadPoolExecutor(FILES_AT_ONCE) as pool:  # a dataset's events are gigabytes
        return digest(
            dict(zip((file.relative_to(path).as_posix() for file in files), pool.map(of_file, files), strict=True))
        )


def of_code_with_imports(path: Path) -> tuple[str, list[str]]:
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
    return digest(ast.unparse(tree)), sorted(imports)
