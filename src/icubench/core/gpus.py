"""Taking turns on a machine's GPUs. Fits share them; a vLLM server needs them empty, and locks the same file."""

import fcntl
import hashlib
import logging
import os
import socket
from functools import cache
from pathlib import Path

CACHE = "ICUBENCH_CACHE"  # the run sets it to the config's `llm.cache`
log = logging.getLogger(__name__)


def are_hidden() -> bool:
    """By the user, or by a cluster that gave this job none."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible in ("", "-1") or (visible is None and "SLURM_JOB_ID" in os.environ)


def lock_file(cache: Path) -> Path:
    """A cluster gives each job GPUs of its own, and a user may do the same for each run."""
    place = f"{socket.gethostname()} {os.environ.get('SLURM_JOB_ID')} {os.environ.get('CUDA_VISIBLE_DEVICES')}"
    return cache / "locks" / f"gpus-{hashlib.sha256(place.encode()).hexdigest()[:12]}"


@cache
def share_until_exit() -> None:
    """A process keeps some of a GPU's memory as long as it lives, so it keeps the lock as long."""
    if CACHE not in os.environ:
        return
    path = lock_file(Path(os.environ[CACHE]))
    for folder in (path.parents[1], path.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        log.info("Waiting for an LLM that is using the GPUs")
        fcntl.flock(descriptor, fcntl.LOCK_SH)
    except OSError as error:
        log.warning("%s cannot be locked (%s). Do not run networks beside an LLM on one GPU.", path, error.strerror)
