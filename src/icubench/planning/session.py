"""What a run does around its jobs: hold the folder's lock, and leave a true leaderboard when a job fails."""

import fcntl
import os
import shutil
import socket
import subprocess
import sys
import uuid
from pathlib import Path
from typing import IO, TYPE_CHECKING

from icubench import bundled
from icubench.files import write_json, write_text
from icubench.job import OWNER
from icubench.planning import fingerprint
from icubench.planning.evaluation import MANIFEST

if TYPE_CHECKING:
    from icubench.planning.plan import Plan

_STATE = Path(".snakemake/icubench")
_LAST_FAILURE = _STATE / "last_failure"
_held: list[IO[str]] = []


def python_command(use_conda: bool) -> list[str]:
    if not use_conda:
        return [sys.executable]
    # A folder that holds icubench alone, so that this environment's other packages do not shadow conda's.
    link = _STATE.absolute() / "import" / fingerprint.digest(str(bundled.PACKAGE)) / "icubench"
    if not link.is_symlink():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(bundled.PACKAGE)
    paths = [str(link.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    return ["env", f"PYTHONPATH={os.pathsep.join(paths)}", "python"]


def begin(plan: "Plan") -> None:
    _STATE.mkdir(parents=True, exist_ok=True)
    lock = (_STATE / "lock").open("a")
    try:
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        sys.exit(f"error: another run is using {Path.cwd()}. Wait for it, or choose another folder with --directory.")
    _held.append(lock)
    os.environ[OWNER] = f"{os.getpid()}@{socket.gethostname()}"
    write_json(MANIFEST, plan.evaluation.manifest)


def last_failure() -> str:
    """Changes with every failed run, so that the tables it left are never taken as up to date."""
    return _LAST_FAILURE.read_text() if _LAST_FAILURE.exists() else ""


def publish_what_finished(plan: "Plan") -> None:
    if not _held:
        return
    Path("results/leaderboard.csv").unlink(missing_ok=True)
    shutil.rmtree("results/report", ignore_errors=True)
    write_text(_LAST_FAILURE, uuid.uuid4().hex)
    tables = ["--tables", "results/tables"]
    steps = {
        "aggregate": ["--manifest", str(MANIFEST), *tables],
        "report": ["--spec", plan.evaluation.report_spec(), *tables, "--index", "results/report/index.html"],
        "leaderboard": [*tables, "--leaderboard", "results/leaderboard.csv"],
    }
    if not plan.config.report.enabled:
        del steps["report"]
    for name, arguments in steps.items():
        if subprocess.call([sys.executable, fingerprint.script(name), *arguments]) and name == "aggregate":
            return
