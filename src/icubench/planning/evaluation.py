"""The jobs that turn predictions into the leaderboard and the report."""

from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from icubench import bundled
from icubench.files import write_json
from icubench.planning import fingerprint
from icubench.planning.entry import Entry

if TYPE_CHECKING:
    from icubench.planning.plan import Plan


class EvaluationPlan:
    def __init__(self, plan: "Plan", entries: list[Entry]) -> None:
        self._plan = plan
        self.entries = {entry.stem: entry for entry in entries}

    @cache
    def metrics_spec(self, stem: str) -> str:
        entry, config = self.entries[stem], self._plan.config
        return fingerprint.spec(
            cohort=self._plan.cohort(entry.dataset, entry.task),
            test_sets=entry.test_sets,
            bootstrap=config.bootstrap,
            seed=config.seed,
            upstream=[
                entry.key,
                self._plan.cohort_key(entry.dataset, entry.task),
                self._plan.data.dataset_key(entry.dataset),
            ],
            code=fingerprint.code(fingerprint.script("evaluate")),
        )

    def _row(self, entry: Entry) -> dict[str, Any]:
        plan, dataset = self._plan, self._plan.datasets[entry.dataset]
        local_fit = entry.method == "supervised" and entry.trained_on == entry.dataset
        run = (entry.model, entry.task, entry.dataset)
        return {
            "task": entry.task,
            "dataset": entry.dataset,
            "protocol": dataset.protocol,
            "trained_on": entry.trained_on,
            "model": entry.model,
            "method": entry.method,
            "kind": plan.tasks[entry.task].kind,
            "data": dataset.access,
            "source": dataset.source,
            "baseline": entry.baseline,
            "test_sets": entry.test_sets,
            "logs": [*entry.logs, f"results/logs/evaluate/{entry.stem}.log"],
            "metrics": _result(f"results/metrics/{entry.stem}.json", self.metrics_spec(entry.stem)),
            "seeds": [
                _result(f"results/seeds/{'/'.join(run)}/{offset}.json", plan.fitted.seed_spec(*run, offset))
                for offset in range(1, plan.config.seeds if local_fit else 1)
            ],
        }

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """What the leaderboard is made of: each result's path, and the key that a current one carries."""
        fitted = self._plan.fitted
        return {
            "code": fingerprint.code(fingerprint.script("aggregate")),
            "rows": [self._row(entry) for entry in self.entries.values()],
            "day_zero": [
                dict(zip(("model", "task", "dataset"), run, strict=True))
                | _result(f"results/day_zero/{'/'.join(run)}.json", fitted.day_zero_spec(*run))
                for run in fitted.day_zero
            ],
        }

    def manifest_file(self) -> str:
        """The manifest, too long for a command line, under a name that changes with its content."""
        path = Path(".snakemake/icubench/plans") / f"{fingerprint.digest(self.manifest)}.json"
        if not path.exists():
            write_json(path, self.manifest)
        return str(path)

    def report_files(self) -> list[str]:
        return [f"results/data/{dataset}/{task}/samples.parquet" for dataset, task in self._plan.cells]

    def report_spec(self, script: str = "report") -> str:
        plan = self._plan
        assets = sorted(path for path in (bundled.PACKAGE / "report" / "assets").iterdir() if path.is_file())
        return fingerprint.spec(
            **plan.config.report.model_dump(),
            cells=[plan.cohort(dataset, task) for dataset, task in plan.cells],
            seed=plan.config.seed,
            code=fingerprint.code(fingerprint.script(script), *assets),
        )


def _result(path: str, spec: str) -> dict[str, str]:
    return {"path": path, "key": fingerprint.digest(spec)}


def result_paths(manifest: dict[str, Any]) -> list[str]:
    results = [result for row in manifest["rows"] for result in (row["metrics"], *row["seeds"])]
    return [result["path"] for result in results + manifest["day_zero"]]
