"""Append-only JSON lines, for what cannot be computed again: answers, the audit log and ratings.

Each process writes a file of its own, so nothing relies on atomic appends, which NFS lacks.
"""

import json
import logging
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from icubench.core.errors import InputError

log = logging.getLogger(__name__)


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def private_folder(path: Path) -> Path:
    """Create `path`, and the parents that it lacks, for the owner only."""
    try:
        if not path.is_dir():
            private_folder(path.parent)
            path.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be created: {error.strerror}. Choose a writable folder.") from None
    return path


def make_private(path: Path) -> None:
    """Close a file or folder to all but its owner. The folder may be one that Snakemake made."""
    if not path.exists():
        path.mkdir(parents=True, exist_ok=True)
    try:
        path.chmod(0o700 if path.is_dir() else 0o600)
    except OSError as error:
        log.warning("%s holds patient data and cannot be closed to others: %s.", path, error.strerror)


def journal_files(folder: Path) -> list[Path]:
    """Oldest first. A folder that cannot be listed must not pass for an empty one."""
    try:
        paths = sorted(path for path in folder.iterdir() if path.suffix == ".jsonl")
        for path in paths:
            path.open("rb").close()
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not folder.exists():
            return []
        raise InputError(f"{error.filename} cannot be read: {error.strerror}. Check its path and owner.") from None
    return paths


class Journal:
    """New owner-only files in `folder`. A file is created at the first record, and again after a failed write."""

    def __init__(self, folder: Path, format_version: int) -> None:
        self.folder = folder
        self.format_version = format_version
        self._descriptors: list[int] = []
        self._ends_in_a_whole_line = False

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"{self.folder} cannot be written to: {error.strerror}. Free space or mend its rights, then run again."
            ) from None

    def append(self, record: dict[str, Any]) -> None:
        """The record outlives this process at once, and the machine after `sync`."""
        line = (json.dumps({"format_version": self.format_version, **record}) + "\n").encode()
        with self._explained():
            if not self._ends_in_a_whole_line:
                name = f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}-{uuid.uuid4().hex[:12]}.jsonl"
                path = private_folder(self.folder) / name
                self._descriptors.append(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600))
            self._ends_in_a_whole_line = False
            while line:
                line = line[os.write(self._descriptors[-1], line) :]
            self._ends_in_a_whole_line = True

    def sync(self) -> None:
        with self._explained():
            for descriptor in self._descriptors:
                os.fsync(descriptor)

    def close(self) -> None:
        self.sync()
        self._ends_in_a_whole_line = False
        while self._descriptors:
            os.close(self._descriptors.pop())
