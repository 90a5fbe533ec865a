"""Each job's record, handed over in a file whose time tells Snakemake whether the job has to run.

Snakemake goes by file times and by records under .snakemake/, and a copy keeps neither. So the receipts decide:
the file of a job whose receipt is current is dated far back, and that of any other job is new.
"""

import json
import os
import shutil
import time
import uuid
from contextlib import suppress
from pathlib import Path

from icubench.core.digests import FOLDER_TIME, digest
from icubench.core.errors import InputError
from icubench.core.files import write_text
from icubench.run import fingerprint
from icubench.run.job import Job
from icubench.run.receipts import Receipt

_FOLDER = Path(".snakemake/icubench/jobs")
_LONG_AGO_NS = 10**9


def _date(path: Path, time_ns: int) -> None:
    with suppress(FileNotFoundError, PermissionError):  # of another user's file, the time stays as it is
        if path.stat().st_mtime_ns != time_ns:
            os.utime(path, ns=(time_ns, time_ns))


def _is_unchanged(receipt: Receipt) -> bool:
    """A deleted output is Snakemake's to notice: it is made again when something needs it."""
    outputs = {Path(path): known for path, known in receipt.outputs.items()}
    try:
        return all(fingerprint.module(Path(path)) == known for path, known in receipt.modules.items()) and all(
            fingerprint.content(path) == known for path, known in outputs.items() if path.exists()
        )
    except (OSError, InputError):
        return False


def record_of(job: Job) -> dict[str, object]:
    """All that the job's process is told."""
    return {
        "name": job.name,
        "function": job.function,
        "key": job.key,
        "code": job.code_digest,
        "spec": job.spec_content,
        "places": job.places(),
        "variables": job.variables.content,
        "inputs": job.input_paths,
        "outputs": job.outputs,
        "needs": [each.name for each in job.needed_jobs],
        "watched": fingerprint.watched([*job.files, *job.opens], job.sources),
    }


class JobFiles:
    def __init__(self, writes: bool = True) -> None:
        """A cluster's job reads the workflow again, and must leave the files as the run's first process wrote them."""
        self._writes = writes
        self._paths: dict[str, Path] = {}
        self._current: set[str] = set()
        self._started_ns = time.time_ns()

    def is_current(self, job: Job) -> bool:
        receipt = Receipt.load(job.name)
        if receipt is None:
            return False
        # With their true times back, the outputs show Snakemake which job ran after which.
        for path in map(Path, receipt.outputs):
            _date(path / FOLDER_TIME if path.is_dir() else path, self._no_later(receipt.finished_ns))
            _date(path, self._no_later(receipt.finished_ns))
        return receipt.key == job.key and _is_unchanged(receipt)

    def was_current(self, name: str) -> bool:
        """When the run was planned. Such a job runs only to make a deleted output again, as it was."""
        return name in self._current

    def _no_later(self, time_ns: int) -> int:
        """Results may come from a machine whose clock is ahead."""
        return min(time_ns, self._started_ns)

    def _bring_back_from_the_future(self, job: Job) -> None:
        """An output that has no receipt of this job would otherwise pass for newer than its record."""
        for output in map(Path, job.output_paths):
            for path in (output, output / FOLDER_TIME):
                if path.exists():
                    _date(path, self._no_later(path.stat().st_mtime_ns))

    def path(self, job: Job) -> str:
        label = digest(job.name, job.key)
        if label not in self._paths:
            # A folder each, since Snakemake lists a folder once and takes what is added later as missing.
            self._paths[label] = _FOLDER / label / "job.json"
            if self._writes:
                self._write(self._paths[label], job)
        return str(self._paths[label])

    def _write(self, path: Path, job: Job) -> None:
        if is_current := self.is_current(job):
            self._current.add(job.name)
        else:
            self._bring_back_from_the_future(job)
        # Snakemake passes over a newer input whose content it has seen before.
        text = json.dumps(record_of(job) | {"unseen": None if is_current else uuid.uuid4().hex})
        try:
            if not (is_current and path.exists() and path.read_text(encoding="utf-8") == text):
                write_text(path, text)
        except OSError as error:
            raise InputError(
                f"{path} cannot be written: {error.strerror}. Check the disk and its permissions."
            ) from None
        _date(path, _LONG_AGO_NS if is_current else time.time_ns())

    def forget_earlier_runs(self) -> None:
        for folder in _FOLDER.glob("*"):
            if folder.name not in self._paths:
                shutil.rmtree(folder, ignore_errors=True)
