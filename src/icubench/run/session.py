"""What a run does around its jobs: hold the folder's lock, and show nothing that the inputs no longer give."""

import fcntl
import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import IO

import yaml

from icubench import bundled
from icubench.config.config import Config
from icubench.core import gpus, paths
from icubench.core.digests import digest
from icubench.core.errors import InputError
from icubench.core.files import remove, write_text
from icubench.run.job import Job
from icubench.run.job_files import JobFiles
from icubench.run.receipts import with_all_before
from icubench.run.runner import OWNER

RUN_JOB = bundled.SCRIPTS / "run_job.py"
_STATE = Path(".snakemake/icubench")
_OUTDATED = Path(paths.OUTDATED)
_held: list[IO[str]] = []
_shown: list[Path] = []
Shown = Mapping[Path, Callable[[], Job]]  # what people look at, each with the job that makes it


def export_places(use_conda: bool, cache: str) -> None:
    """Tell the rules' shell commands where Python, the script and the lock on the GPUs are."""
    python = sys.executable
    folders = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    if use_conda:
        # Conda brings the dependencies. icubench comes through a folder that holds it alone, and so shadows none.
        link = _STATE.absolute() / "import" / digest(str(bundled.PACKAGE)) / "icubench"
        if not link.is_symlink():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(bundled.PACKAGE)
        python = "python"
        folders = [str(link.parent), *folders]
    os.environ[gpus.CACHE] = cache
    os.environ.update(
        ICUBENCH_PYTHON=python, ICUBENCH_PATH=os.pathsep.join(filter(None, folders)), ICUBENCH_RUN_JOB=str(RUN_JOB)
    )


def _lock_folder() -> None:
    _STATE.mkdir(parents=True, exist_ok=True)
    lock = (_STATE / "lock").open("a")
    try:
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        sys.exit(f"error: another run is using {Path.cwd()}. Wait for it, or choose another folder with --directory.")
    _held.append(lock)
    os.environ[OWNER] = f"{os.getpid()}@{socket.gethostname()}"


def _is_outdated(job: Job, job_files: JobFiles, wanted: Collection[str], pending: Collection[str]) -> bool:
    """Whether this run makes it again, or changes a result that it was made from. A new result changes none."""
    if job.name in wanted:
        return job.name in pending
    if "aggregate" in wanted and job.name != "cases" and ("aggregate" in pending or not job_files.is_current(job)):
        return True
    made_from = with_all_before([job.name])
    # A download may be given another config, and changes no result by itself.
    redone = [name for name in pending if not name.startswith("download/") and not job_files.was_current(name)]
    return any(name in made_from for name in redone) if made_from else bool(redone)


def keep_settings(config: Config) -> None:
    text = yaml.safe_dump(config.model_dump(mode="json", exclude_unset=True, by_alias=True), sort_keys=False)
    write_text(Path(paths.LAST_CONFIG), f"# The settings of the last run. It serves as a --configfile.\n{text}")
    installed = sorted({f"{each.name}=={each.version}\n" for each in metadata.distributions()}, key=str.lower)
    write_text(Path(paths.VERSIONS), f"# Python {sys.version.split()[0]}\n{''.join(installed)}")


def start(config: Config, shown: Shown, job_files: JobFiles, wanted: Collection[str], pending: Collection[str]) -> None:
    _lock_folder()
    job_files.forget_earlier_runs()
    keep_settings(config)
    _shown.extend(shown)
    # Before any job, so that a run that is killed leaves no old score either.
    for path, made_by in shown.items():
        if path.exists() and _is_outdated(job := made_by(), job_files, wanted, pending):
            _OUTDATED.mkdir(exist_ok=True)
            remove(_OUTDATED / path.name)
            shutil.move(path, _OUTDATED)
            if job.name not in wanted:
                print(f"{path} is moved to {_OUTDATED}, since the present inputs would not give it.", file=sys.stderr)


def drop_what_was_replaced() -> None:
    for path in _shown:
        if path.exists():
            remove(_OUTDATED / path.name)
    with suppress(OSError):  # something in it has not been made again
        _OUTDATED.rmdir()


def run_after_failure(jobs: Iterable[Job], job_files: JobFiles) -> None:
    """Each has another key than the job that it stands in for, so the next run makes its outputs again."""
    if not _held:
        return
    try:
        for job in jobs:
            if subprocess.call([sys.executable, "-P", RUN_JOB, job_files.path(job), "1"]) and job.name == "aggregate":
                return
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
