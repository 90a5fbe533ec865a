"""The jobs whose outputs people read: the site, the papers' tables, the leaderboard, the case viewer and the study."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from icubench import bundled
from icubench.config.variables import VARIABLES
from icubench.core import paths
from icubench.core.errors import InputError
from icubench.plan import prompts, resources
from icubench.plan.cohorts import CohortPlan, for_prompts
from icubench.plan.entry import RECALIBRATED, UNTRAINED, Entry
from icubench.plan.evaluation import EvaluationPlan
from icubench.plan.fits import FitPlan
from icubench.plan.llm import LlmPlan
from icubench.run.job import Job, Output, job
from icubench.specs.evaluation import PagesSpec
from icubench.specs.study import Shown, ViewerCell, ViewerSpec


def _title(entry: Entry) -> str:
    method = "" if entry.method == "supervised" else f", {entry.method}"
    origin = "" if entry.trained_on in (UNTRAINED, entry.dataset) else f", trained on {entry.trained_on}"
    return entry.model + method + origin


class PagePlan:
    def __init__(self, plan: CohortPlan, fitted: FitPlan, llm: LlmPlan, evaluation: EvaluationPlan) -> None:
        self._plan = plan
        self._fitted = fitted
        self._llm = llm
        self._evaluation = evaluation

    def _pages(self, function: str, outputs: dict[str, str | list[str]]) -> Job:
        plan = self._plan
        datasets = self._evaluation.datasets
        cohorts = [plan.data.cohort(*cell) for cell in plan.cells]
        described = ("about", "stays", "quality", "coverage")
        return Job(
            function,
            outputs,
            PagesSpec(
                **plan.config.report.model_dump(exclude={"enabled"}),
                cells=tuple(plan.cohort(*cell) for cell in plan.cells),
                datasets={name: plan.datasets[name].model_dump(include={"access", "protocol"}) for name in datasets},
                seed=plan.config.seed,
                labels={name: VARIABLES[name].label for name in VARIABLES},
            ),
            needs={
                "tables": self._evaluation.aggregate()["tables"],
                "datasets": [each for name in datasets for each in plan.data.resample(name).each(*described)],
                "cohorts": [cohort[name] for cohort in cohorts for name in cohort.outputs],
            },
            code=sorted(path for path in (bundled.PACKAGE / "report" / "assets").iterdir() if path.is_file()),
            resources=resources.of("pages"),
        )

    @job
    def report(self) -> Job:
        return self._pages("icubench.report.site.write_report", {"index": paths.REPORT})

    @job
    def papers(self) -> Job:
        return self._pages("icubench.report.papers.write_papers", {"papers": paths.PAPERS})

    @job
    def summary(self) -> Job:
        return self._pages("icubench.external.summary.write_summary", {"summary": paths.SUMMARY})

    @job
    def leaderboard(self) -> Job:
        report = [self.report()["index"]] if self._plan.config.report.enabled else []
        return Job(
            "icubench.evaluation.headline.publish",
            {"leaderboard": paths.LEADERBOARD},
            needs={"tables": self._evaluation.aggregate()["tables"], "report": report},
        )

    def after_failure(self, unfinished: Collection[str]) -> Iterator[Job]:
        """What can still be shown, from the jobs that finished. The site is not tried twice."""
        if "aggregate" in unfinished:
            yield self._evaluation.aggregate_without(unfinished)
        if "aggregate" in unfinished and "report" in unfinished:
            report = self.report()
            assert isinstance(report.spec, PagesSpec)
            made = [
                each
                for each in report.spec.cells
                if self._plan.data.cohort(each.dataset, each.task).name not in unfinished
            ]
            yield replace(
                report, spec=report.spec.model_copy(update={"cells": tuple(made)}), settings="after a failure"
            )
        if "leaderboard" in unfinished:
            yield replace(self.leaderboard(), settings="after a failure")

    def _is_trees(self, entry: Entry) -> bool:
        return entry.method == "supervised" and self._fitted.model(entry.model).declared.contributions is not None

    @job
    def cases(self) -> Job:
        plan = self._plan
        fitted = self._fitted
        entries = [entry for entry in self._evaluation.entries.values() if not entry.method.endswith(RECALIBRATED)]
        entries = [entry for entry in entries if plan.tasks[entry.task].type == "binary"]
        trees = {
            each: (each.model, each.task, each.trained_on, each.dataset) for each in entries if self._is_trees(each)
        }
        cells = []
        for dataset, task in dict.fromkeys((entry.dataset, entry.task) for entry in entries):
            answers = [
                Shown(
                    name=_title(entry),
                    predictions=entry.predictions,
                    transcripts=entry.transcripts if entry.model in self._llm.jobs else None,
                    trees=fitted.folder_for(*trees[entry]) if entry in trees else None,
                )
                for entry in entries
                if (entry.dataset, entry.task) == (dataset, task)
            ]
            corrected = prompts.framing(plan, dataset, task).corrected
            cells.append(ViewerCell(cohort=plan.cohort(dataset, task), corrected=corrected, entries=answers))
        records = [each for cell in cells for each in self._llm.case_inputs(cell.cohort.dataset, cell.cohort.task)]
        records += [each for entry in trees for each in plan.features(entry.dataset, entry.task, entry.variables)]
        return Job(
            "icubench.study.viewer.write_viewer",
            {"index": paths.CASES},
            ViewerSpec(cells=cells, cases=plan.config.llm.viewer_cases, seed=plan.config.seed),
            needs={
                "records": list(dict.fromkeys(records)),
                "predictions": [entry.output for entry in entries],
                "transcripts": [Output(entry.made_by(), entry.transcripts) for entry in self._llm.entries],
                "models": [each for run in trees.values() for each in fitted.models_for(*run)],
            },
            code=sorted((bundled.PACKAGE / "study" / "pages").glob("*.html")),
            variables=for_prompts(plan, tuple(dict.fromkeys(name for entry in trees for name in entry.variables))),
            resources=resources.of("pages"),
        )

    @job
    def study(self, name: str) -> Job:
        drawn = paths.at(paths.STUDY, name=name)
        if not drawn.exists():
            raise InputError(f"{drawn} does not exist. Start the study with `icubench study --name {name}`.")
        return Job(
            "icubench.study.analysis.write_results",
            {"summary": paths.STUDY_SUMMARY, "ratings": paths.STUDY_RATINGS},
            files=[drawn, *sorted(drawn.parent.glob("ratings/*.jsonl"))],
            places=lambda: {"folder": str(drawn.parent)},
        )
