"""Answers and spending of one model, as append-only JSON lines. docs/llms.md gives the format.

Each process writes a file of its own, so nothing relies on atomic appends, which NFS lacks.
"""

import hashlib
import json
import logging
import os
import re
import time
import uuid
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from icubench.errors import InputError
from icubench.llm.messages import Reply

FORMAT_VERSION = 1
log = logging.getLogger(__name__)
_REPLY = TypeAdapter(Reply)


def private_folder(path: Path) -> Path:
    """Create `path`, and the parents that it lacks, for the owner only."""
    if not path.is_dir():
        try:
            private_folder(path.parent)
            path.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise InputError(f"{path} cannot be created: {error.strerror}. Choose a writable folder.") from None
    return path


class Journal:
    """A new owner-only file of JSON lines in `folder`, created at the first record."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}-{uuid.uuid4().hex[:12]}.jsonl"
        self._descriptor: int | None = None

    def append(self, record: dict[str, Any], sync: bool = True) -> None:
        """The record outlives this process at once; with `sync` it also outlives the machine."""
        line = (json.dumps({"format_version": FORMAT_VERSION, **record}) + "\n").encode()
        try:
            if self._descriptor is None:
                private_folder(self.path.parent)
                self._descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
            while line:
                line = line[os.write(self._descriptor, line) :]
            if sync:
                self.sync()
        except OSError as error:
            raise InputError(f"{self.path} cannot be written: {error.strerror}. Free space, then run again.") from None

    def sync(self) -> None:
        if self._descriptor is not None:
            os.fsync(self._descriptor)

    def close(self) -> None:
        if self._descriptor is not None:
            self.sync()
            os.close(self._descriptor)
            self._descriptor = None


class AnswerCache:
    def __init__(self, root: Path, identity: dict[str, Any]) -> None:
        # One folder per model name, whatever its revision, so that a budget covers them all.
        name = str(identity["model"])
        slug = re.sub(r"[^A-Za-z0-9._-]+", "_", name)[:80]
        self.folder = root / "answers" / f"{slug}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        self.answers: dict[str, Reply] = {}
        self.spent = 0.0  # dollars, with every unsettled call at the most that it can cost
        self._journal = Journal(self.folder)

    def load(self) -> None:
        self.answers, self.spent = {}, 0.0
        for path in sorted(self.folder.glob("*.jsonl")):
            with path.open("rb") as lines:
                damaged = sum(not self._read(line, path) and line.endswith(b"\n") for line in lines)
            if damaged:
                log.warning("%s: skipped %d damaged lines; those answers will be asked for again", path, damaged)

    def _read(self, line: bytes, path: Path) -> bool:
        try:
            record = json.loads(line)
            if record["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path} has cache format {record['format_version']}. Upgrade icubench to read it.")
            self.spent += record["charge"]
            if "reply" in record:
                self.answers.setdefault(record["key"], _REPLY.validate_python(record["reply"]))
        except (ValueError, KeyError, TypeError, RecursionError):
            return False
        return True

    def charge(self, dollars: float) -> None:
        """Set money aside before a call, or hand it back with a negative amount."""
        if dollars:
            self._journal.append({"charge": dollars}, sync=False)
            self.spent += dollars

    def store(self, key: str, reply: Reply, correction: float) -> None:
        """Keep an answer, and correct what was set aside for it to what it cost."""
        self._journal.append({"charge": correction, "key": key, "reply": asdict(reply)}, sync=False)
        self.answers[key] = reply
        self.spent += correction

    def sync(self) -> None:
        self._journal.sync()

    def close(self) -> None:
        self._journal.close()
