"""Measure icubench against stated baselines, each pair in the same run, and print the ratios."""

import argparse
import importlib
import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path

import icubench  # noqa: F401  (turns telemetry off before any library is imported)

SUITES = (
    "extraction",
    "exports",
    "windows",
    "boosters",
    "nets",
    "bootstrap",
    "workflow",
    "outcomes",
    "scoring",
    "challenges",
    "llm",
)
FREE_GB = {False: 8, True: 40}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with the demos and the unpacked challenges")
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--full", action="store_true", help="add the full-size runs")
    parser.add_argument("--scratch", type=Path, default=tempfile.gettempdir())
    arguments = parser.parse_args()
    if shutil.disk_usage(arguments.scratch).free < FREE_GB[arguments.full] * 1e9:
        sys.exit(f"error: {arguments.scratch} has under {FREE_GB[arguments.full]} GB free. Choose another --scratch.")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Work | Target | Measured | |\n|---|---|---|---|", flush=True)
    for name in arguments.only:
        with tempfile.TemporaryDirectory(dir=arguments.scratch) as work:
            suite = importlib.import_module(f"benchmarks.{name}")
            for row in suite.run(Path(work), arguments.data.resolve(), arguments.full):
                verdict = "" if row["met"] is None else "met" if row["met"] else "**missed**"
                print(f"| {row['work']} | {row['target']} | {row['measured']} | {verdict} |", flush=True)


if __name__ == "__main__":
    main()
