import sys

from icubench import bundled

PYTHON = sys.executable
SCRIPTS = str(bundled.SCRIPTS)


def run_script(name, arguments):
    """The shell command of a rule. Its text holds no path, so moving or reinstalling the code reruns nothing."""
    return f"POLARS_MAX_THREADS={{threads}} {{PYTHON:q}} {{SCRIPTS:q}}/{name}.py {arguments} 2>&1 | tee {{log:q}}"


wildcard_constraints:
    dataset="[^/]+",
    task="[^/]+",
    model="[^/]+",
    method="[^/]+",
    trained_on="[^/]+",
