"""The command line of a workflow script, built from the signature of its main function."""

import argparse
import errno
import gc
import hashlib
import inspect
import json
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from icubench.errors import InputError

Spec = dict[str, Any]
OWNER = "ICUBENCH_RUN_OWNER"


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def key_of(spec: Spec) -> str:
    """The key that the planner expects in the result of a job with this spec."""
    return digest(json.dumps(spec, sort_keys=True))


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


def run(main: Callable[..., None]) -> None:
    """Call `main` with one `--option` per parameter. A `Spec` is read as JSON, a list as many words."""
    gc.freeze()  # what was imported is no garbage, and searching it would slow every job's exit
    parser = argparse.ArgumentParser(description=main.__doc__)
    hints = get_type_hints(main)
    for name, parameter in inspect.signature(main).parameters.items():
        hint = hints[name]
        options: dict[str, Any] = {"type": Path if hint == Path | None else hint}
        if hint == Spec:
            options = {"type": json.loads}
        elif get_origin(hint) is list:
            options = {"type": get_args(hint)[0], "nargs": "*"}
        required = parameter.default is parameter.empty
        default = None if required else parameter.default
        parser.add_argument("--" + name.replace("_", "-"), required=required, default=default, **options)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("icubench").setLevel(logging.INFO)
    owner, _, host = os.environ.get(OWNER, "").partition("@")
    if host == socket.gethostname():
        threading.Thread(target=_stop_with, args=(int(owner),), daemon=True).start()
    try:
        main(**vars(parser.parse_args()))
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        sys.exit(f"error: the disk under {Path.cwd()} is full. Free some space and run the same command again.")
