"""`icubench check`: all that can be learnt in seconds about whether a config will run."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from icubench.config.config import load_config
from icubench.config.variables import VARIABLES
from icubench.core.errors import InputError
from icubench.plan import binding
from icubench.plan.plan import Plan, load_plan
from icubench.sources.check import check
from icubench.sources.readers.keyed import read_texts
from icubench.tasks.labels.label_files import parsed


def _doubts(plan: Plan) -> Iterator[str]:
    """Label files are read. A query's numbers cannot be, before its dataset is extracted."""
    for dataset, name in plan.cells:
        task = plan.tasks[name].for_samples(dataset)
        path = Path(task.file or "")
        if path.is_file() and path.suffix != ".parquet":
            rows = read_texts(path, "stay_id", "hour", "label")
            parsed(path, rows, pl.DataFrame(schema={"stay_id": pl.String}), task.type == "number")
        if task.type == "binary" and (text := task.label or task.rows):
            given = binding.columns(text, name, VARIABLES, task.tables, task.sql) or {}
            if given.get("label", "BOOLEAN") != "BOOLEAN" and not task.sources:
                yield (
                    f"config/tasks/{name}.yaml: its label is a number, and the run stops at any but 0 or 1. "
                    "Make it true or false, or add 'type: number'."
                )


def check_all(configfiles: Sequence[Path], overrides: dict[str, Any]) -> None:
    if not check(load_config(configfiles, overrides)[0].datasets):
        sys.exit(1)
    plan = load_plan(configfiles, overrides)
    for note in plan.notes:
        print(note)
    if not plan.cells:
        raise InputError("Every task is left out of every dataset, so nothing would be scored. Choose other 'tasks'.")
    print("\n".join(dict.fromkeys(_doubts(plan))) or "The config is ready to run.")
