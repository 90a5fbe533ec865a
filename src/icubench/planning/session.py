"""What a run does around its jobs: hold the folder's lock, and leave a true leaderboard when a job fails."""

import fcntl
import gc
import os
import shutil
import socket
import subprocess
import sys
import threading
import uuid
from pathlib import Path
from typing import IO, TYPE_CHECKING

from icubench import bundled
from icubench.files import write_text
from icubench.job import OWNER
from icubench.planning import fingerprint

if TYPE_CHECKING:
    from icubench.planning.plan import Plan

_STATE = Path(".snakemake/icubench")
_LAST_FAILURE = _STATE / "last_failure"
_SCHEDULER = "snakemake.scheduling.job_scheduler"
_held: list[IO[str]] = []


def collect_garbage_seldom() -> None:
    """Snakemake's modules and its graph of jobs live as long as the run. Searching them took a fifth of planning."""
    gc.freeze()
    gc.set_threshold(100_000)


def export_interpreter(use_conda: bool) -> None:
    """Tell the rules' shell commands where Python and the scripts are."""
    python, paths = sys.executable, os.environ.get("PYTHONPATH", "").split(os.pathsep)
    if use_conda:
        # Conda brings the dependencies. icubench comes through a folder that holds it alone, and so shadows none.
        link = _STATE.absolute() / "import" / fingerprint.digest(str(bundled.PACKAGE)) / "icubench"
        if not link.is_symlink():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(bundled.PACKAGE)
        python, paths = "python", [str(link.parent), *paths]
    os.environ.update(
        ICUBENCH_PYTHON=python,
        ICUBENCH_PATH=os.pathsep.join(filter(None, paths)),
        ICUBENCH_SCRIPTS=str(bundled.SCRIPTS),
    )


def lock_folder() -> None:
    _STATE.mkdir(parents=True, exist_ok=True)
    lock = (_STATE / "lock").open("a")
    try:
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        sys.exit(f"error: another run is using {Path.cwd()}. Wait for it, or choose another folder with --directory.")
    _held.append(lock)
    os.environ[OWNER] = f"{os.getpid()}@{socket.gethostname()}"


def stop_scheduler_timers() -> None:
    """Snakemake sets a timer to look for further jobs, and a finished run would wait up to a second for it."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer) and getattr(thread.function, "__module__", "") == _SCHEDULER:
            thread.cancel()


def last_failure() -> list[str]:
    """An input that is newer than the tables a failed run left, so that they are never taken as up to date."""
    return [str(_LAST_FAILURE)] if _LAST_FAILURE.exists() else []


def publish_what_finished(plan: "Plan") -> None:
    if not _held:
        return
    Path("results/leaderboard.csv").unlink(missing_ok=True)
    shutil.rmtree("results/report", ignore_errors=True)
    tables = ["--tables", "results/tables"]
    steps = {
        "aggregate": ["--manifest", plan.evaluation.manifest_file(), *tables],
        "report": ["--spec", plan.evaluation.report_spec(), *tables, "--index", "results/report/index.html"],
        "leaderboard": [*tables, "--leaderboard", "results/leaderboard.csv"],
    }
    if not plan.config.report.enabled:
        del steps["report"]
    try:
        for name, arguments in steps.items():
            failed = subprocess.call([sys.executable, fingerprint.script(name), *arguments])
            write_text(_LAST_FAILURE, uuid.uuid4().hex)
            if failed and name == "aggregate":
                return
    except OSError as error:  # without the marker, no table may stay
        shutil.rmtree("results/tables", ignore_errors=True)
        Path("results/leaderboard.csv").unlink(missing_ok=True)
        print(f"error: the leaderboard could not be written: {error.strerror}.", file=sys.stderr)
