"""Locks between processes, which the system releases when their holder dies."""

import fcntl
import logging
import os
from pathlib import Path

log = logging.getLogger(__name__)


def acquire(path: Path, what: str) -> int:
    """Wait for the lock and return its descriptor; closing that releases it."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        log.info("Waiting for another job that is using %s", what)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    except OSError as error:
        log.warning("%s cannot be locked (%s). Let only one job at a time use %s.", path, error.strerror, what)
    return descriptor
