"""Answers and spending of one model. docs/llms.md gives the format."""

import asyncio
import hashlib
import json
import logging
import math
import re
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter

from icubench.core.errors import InputError
from icubench.llm.journal import Journal, journal_files
from icubench.llm.messages import Reply

FORMAT_VERSION = 2
log = logging.getLogger(__name__)
_REPLY = TypeAdapter(Reply)


class AnswerCache:
    def __init__(self, root: Path, model: str) -> None:
        # One folder per model name, whatever its revision, so that a budget covers them all.
        slug = re.sub(r"[^A-Za-z0-9._-]+", "_", model)[:80]
        self.folder = root / "answers" / f"{slug}-{hashlib.sha256(model.encode()).hexdigest()[:8]}"
        self.answers: dict[str, Reply] = {}
        self.pending: dict[str, asyncio.Task[Reply]] = {}  # asked by any client of this cache, and not yet answered
        self.given_up: set[str] = set()  # requests that the server failed in some run
        self.spent = 0.0  # dollars, with every unsettled call at the most that it can cost
        self._journal = Journal(self.folder, FORMAT_VERSION)

    def load(self) -> None:
        self.answers = {}
        self.spent = 0.0
        for path in journal_files(self.folder):
            with path.open("rb") as lines:
                damaged = sum(not self._read(line, path) and line.endswith(b"\n") for line in lines)
            if damaged:
                log.warning("%s: skipped %d damaged lines; those answers will be asked for again", path, damaged)

    def _read(self, line: bytes, path: Path) -> bool:
        try:
            record = json.loads(line)
            if record["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path} has cache format {record['format_version']}. Upgrade icubench to read it.")
            if math.isfinite(record["charge"]):  # NaN would pass every budget
                self.spent += record["charge"]
            if "reply" in record:
                self.answers.setdefault(record["key"], _REPLY.validate_python(record["reply"]))
            elif "key" in record:
                self.given_up.add(record["key"])
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            return False
        return True

    def charge(self, dollars: float) -> None:
        """Set money aside before a call, or hand it back with a negative amount."""
        if dollars:
            self._journal.append({"charge": dollars})
            self.spent += dollars

    def store(self, key: str, reply: Reply, correction: float) -> None:
        """Keep an answer, and correct what was set aside for it to what it cost."""
        self._journal.append({"charge": correction, "key": key, "reply": asdict(reply)})
        self.answers[key] = reply
        self.spent += correction

    def give_up(self, key: str) -> None:
        if key not in self.given_up:
            self._journal.append({"charge": 0, "key": key})
            self.given_up.add(key)

    def sync(self) -> None:
        self._journal.sync()

    def close(self) -> None:
        self._journal.close()
