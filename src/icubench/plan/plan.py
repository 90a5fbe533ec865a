"""Everything that a config asks for, worked out before any job runs."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from icubench.config.config import Config, load_config
from icubench.core import paths
from icubench.core.errors import InputError
from icubench.plan import unused_keys
from icubench.plan.cohorts import CohortPlan
from icubench.plan.evaluation import EvaluationPlan
from icubench.plan.external import ExternalPlan
from icubench.plan.fits import FitPlan
from icubench.plan.llm import LlmPlan
from icubench.plan.pages import PagePlan
from icubench.plan.predictions import PredictionPlan
from icubench.run.job import Job
from icubench.run.terminal import span

_MANY_JOBS = 4000
_JOBS_A_SECOND = 250


class Plan(CohortPlan):
    """Each part builds on those before it."""

    def __init__(self, config: Config, origins: dict[str, str]) -> None:
        super().__init__(config, origins)
        self.fitted = FitPlan(self)
        self.llm = LlmPlan(self, self.fitted)
        self.from_elsewhere = ExternalPlan(self)
        self.predictions = PredictionPlan(self, self.fitted, self.llm, self.from_elsewhere)
        for task, reason in self.fitted.unserved.items():
            if all(entry.task != task for entry in self.predictions.entries):
                raise InputError(f"No model can serve the task {task}: {reason}. Add one that can, such as lightgbm.")
        self.evaluation = EvaluationPlan(self, self.fitted, self.from_elsewhere, self.predictions.entries)
        self.pages = PagePlan(self, self.fitted, self.llm, self.evaluation)
        self.notes = list(dict.fromkeys([*self.notes, *unused_keys.notes(self, self.fitted, self.llm)]))
        # Making a record checks the files that it names, so a fault in one stops the plan, and not a run halfway.
        for dataset, task in self.cells:
            self.data.cohort(dataset, task)
        for entry in self.predictions.entries:
            entry.made_by()

    def models_where(self, holds: Callable[[str], bool]) -> str:
        """For a wildcard constraint."""
        return "|".join(re.escape(name) for name in self.config.day_zero.models if holds(name)) or "(?!)"

    def tasks_where(self, holds: Callable[[str], bool]) -> str:
        """For a wildcard constraint."""
        return "|".join(re.escape(name) for name in self.tasks if holds(name)) or "(?!)"

    @property
    def announcement(self) -> str | None:
        jobs = 2 * len(self.predictions.entries) + len(self.fitted.fits) * (self.config.seeds - 1)
        if jobs < _MANY_JOBS:
            return None
        return f"Planning about {round(jobs, -2):,} jobs, which takes {span(jobs / _JOBS_A_SECOND)} or more."

    def shown(self) -> dict[Path, Callable[[], Job]]:
        """What people look at, each with the job that makes it."""
        return {
            Path(paths.TABLES): self.evaluation.aggregate,
            Path(paths.REPORT).parent: self.pages.report,
            Path(paths.PAPERS[0]).parent: self.pages.papers,
            Path(paths.LEADERBOARD): self.pages.leaderboard,
            Path(paths.SUMMARY): self.pages.summary,
            Path(paths.CASES).parent: self.pages.cases,
        }


def load_plan(configfiles: Sequence[Path] = (), overrides: dict[str, Any] | None = None) -> Plan:
    return Plan(*load_config(configfiles, overrides))
