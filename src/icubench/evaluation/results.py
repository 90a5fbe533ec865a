"""The planned results as they stand on disk. One whose job did not finish is a failure, never a score."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from icubench.config.traits import LOWER_IS_BETTER, traits_of
from icubench.core import paths
from icubench.core.files import read_json
from icubench.core.schemas import BETWEEN_NOTES, HORIZON
from icubench.evaluation.intervals import is_few
from icubench.specs.evaluation import AggregateSpec, PlannedRow

CELL = ("task", "dataset", "test_set")
ENTRY = ("trained_on", "model", "method")


@dataclass
class Result:
    row: dict[str, Any]
    planned: PlannedRow
    about: dict[str, Any] = field(default_factory=dict)
    detail: dict[str, Any] = field(default_factory=dict)

    def fields(self, names: tuple[str, ...] = (*CELL, HORIZON, *ENTRY)) -> dict[str, Any]:
        return {name: self.row.get(name) for name in names}

    @property
    def cell(self) -> tuple[Any, ...]:
        """What it shares with the rows that it is ranked against."""
        cell = tuple(self.fields(CELL).values())
        return (*cell, self.row[HORIZON]) if self.row.get(HORIZON) else cell

    @property
    def ranked_by(self) -> str:
        return self.planned.metric or traits_of(self.planned.kind, self.planned.type).metric

    @property
    def sign(self) -> int:
        """Times this, a higher score is a better one."""
        return -1 if self.ranked_by in LOWER_IS_BETTER else 1

    @property
    def origins(self) -> list[str]:
        """The datasets that it was trained on: none, one, or those of a pool."""
        if self.planned.is_external:
            return []
        return [name for name in self.row["trained_on"].split("+") if name != "none"]

    @property
    def cases(self) -> int | None:
        """The test patients of the rarer class, or all those of a number."""
        return self.detail.get("cases")

    @property
    def cases_behind_draws(self) -> int | None:
        """By which an interval is widened. Draws over repeats allow for their number themselves."""
        return None if "spread" in self.detail and not is_few(self.cases) else self.cases

    def add_note(self, note: str) -> None:
        """A row's notes share one cell, so none may contain the separator."""
        note = note.replace(BETWEEN_NOTES, ", ")
        self.row["notes"] = BETWEEN_NOTES.join(filter(None, [self.row.get("notes"), note]))

    def draws(self, metric: str) -> np.ndarray | None:
        draws = self.detail.get("draws", {}).get(metric)
        return None if draws is None or draws[0] is None else np.array(draws, dtype=np.float64)


def _aurocs_of_seeds(planned: PlannedRow, files: Sequence[Path], test_set: str) -> list[float]:
    """Each further seed's, over its folds."""
    wildcards = planned.model_dump(include={"model", "task", "dataset"})
    folder = paths.at(paths.SEED, **wildcards, offset=1, fold=0).parents[1]
    by_seed = defaultdict(list)
    for path in files if planned.has_seeds else ():
        if path.parents[1] == folder and (part := read_json(path))["test_set"] == test_set and part["pairs"]:
            by_seed[path.parent.name].append(part)
    return [
        float(np.average([part["auroc"] for part in parts], weights=[part["pairs"] for part in parts]))
        for parts in by_seed.values()
        if all(part["auroc"] is not None for part in parts)
    ]


def _failure(logs: tuple[str, ...]) -> str:
    """`logs` are those of the row's unfinished jobs, first job first."""
    for log in map(Path, logs):
        lines = log.read_text(errors="replace").strip().splitlines() if log.exists() else []
        if any(line.startswith(("error:", "Traceback", "Killed")) for line in lines):
            return f"failed: see {log}"
    return "failed: a job that it needs did not finish; see results/logs"


def read_results(manifest: AggregateSpec, seeds: Sequence[Path] = ()) -> list[Result]:
    results = []
    for planned in manifest.rows:
        metrics = read_json(Path(planned.metrics)) if planned.metrics else None
        for name, horizon in product(planned.test_sets, planned.horizons or [None]):
            row = {key: getattr(planned, key) for key in ("task", "dataset", "protocol", *ENTRY, "data", "source")}
            row |= {"test_set": name, "sees_hour": planned.sees_hour, HORIZON: horizon, "unit": planned.unit}
            if metrics is None:
                results.append(Result(row | {"status": _failure(planned.logs)}, planned))
                continue
            about = metrics["about"]
            detail = metrics["sets"][name][str(horizon)] if horizon else metrics["sets"][name]
            row |= {"history": about.get("history"), "threshold": about.get("threshold")} | detail["row"]
            row["answered_by"] = about.get("answered_by")
            row |= {"local_labels": metrics.get("local_labels"), "notes": None}
            aurocs = [
                value for value in (row.get("auroc"), *_aurocs_of_seeds(planned, seeds, name)) if value is not None
            ]
            if len(aurocs) > 1:
                row |= {
                    "seeds": len(aurocs),
                    "auroc_seed_mean": np.mean(aurocs),
                    "auroc_seed_sd": np.std(aurocs, ddof=1),
                }
            result = Result(row, planned, about, detail)
            for note in (*planned.notes, *about.get("notes", [])):
                result.add_note(note)
            results.append(result)
    return results
