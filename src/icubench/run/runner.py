"""Runs one job from its record, in a process of its own, and leaves its receipt."""

import errno
import importlib
import inspect
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_type_hints

from icubench.config.variables import only_handed
from icubench.core import digests
from icubench.core.errors import InputError
from icubench.core.files import read_json
from icubench.run import user_code
from icubench.run.receipts import Receipt, receipt_path

OWNER = "ICUBENCH_RUN_OWNER"


def _stop_with(owner: int) -> None:
    """Snakemake's jobs outlive a kill -9 of it, and would race the next run for their files."""
    while True:
        time.sleep(0.2)
        try:
            os.kill(owner, 0)
        except ProcessLookupError:
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(5)
            os._exit(1)


class _Warnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.said: dict[str, None] = {}

    def emit(self, record: logging.LogRecord) -> None:
        self.said[record.getMessage()] = None


def _changed(path: str) -> InputError:
    return InputError(f"{path} was changed during the run. Run the same command again, to use it as it now is.")


def _stamps(watched: dict[str, Any]) -> dict[str, list[int] | None]:
    return {path: digests.stamp(Path(path)) if Path(path).exists() else None for path in watched}


def _require_as_planned(watched: dict[str, Any], stamps: dict[str, list[int] | None]) -> None:
    """Or the receipt would vouch for a result of other content than its key names."""
    for path, (stamp, content) in watched.items():
        if stamps[path] != stamp and (stamps[path] is None or digests.of_bytes(Path(path)) != content):
            raise _changed(path)


def _arguments(function: Callable[..., Any], record: dict[str, Any], threads: int) -> dict[str, Any]:
    hints = get_type_hints(function)
    offered = {"threads": threads, "key": record["key"], "code": record["code"], "needs": record["needs"]}
    for name, given in (record["inputs"] | record["outputs"]).items():
        offered[name] = Path(given) if isinstance(given, str) else list(map(Path, given))
    for name in {"spec", "places"} & set(hints):
        offered[name] = hints[name](**record[name])
    return {name: offered[name] for name in inspect.signature(function).parameters if name in offered}


def run_record(record: dict[str, Any], threads: int) -> None:
    receipt_path(record["name"]).unlink(missing_ok=True)
    stamps = _stamps(record["watched"])
    _require_as_planned(record["watched"], stamps)
    warnings = _Warnings()
    logging.getLogger("icubench").addHandler(warnings)
    try:
        with only_handed(record["variables"]):
            module, _, name = record["function"].rpartition(".")
            function = getattr(importlib.import_module(module), name)
            function(**_arguments(function, record, threads))
    finally:
        logging.getLogger("icubench").removeHandler(warnings)
    _require_as_planned(record["watched"], stamps_after := _stamps(record["watched"]))
    outputs = [
        Path(path) for each in record["outputs"].values() for path in ([each] if isinstance(each, str) else each)
    ]
    Receipt(
        key=record["key"] if stamps_after == stamps else "a file was written while the job ran",
        outputs={path.as_posix(): digests.of_content(path) for path in outputs},
        modules=user_code.loaded_modules(),
        finished_ns=max(path.stat().st_mtime_ns for path in outputs),
        warnings=list(warnings.said),
        needs=record["needs"],
    ).save(record["name"])


def main(job_file: str, threads: str) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("icubench").setLevel(logging.INFO)
    owner, _, host = os.environ.get(OWNER, "").partition("@")
    if host == socket.gethostname():
        threading.Thread(target=_stop_with, args=(int(owner),), daemon=True).start()
    try:
        run_record(read_json(Path(job_file)), int(threads))
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        sys.exit(f"error: the disk under {Path.cwd()} is full. Free some space and run the same command again.")
