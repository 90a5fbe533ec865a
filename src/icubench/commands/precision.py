"""How sure the scores of a planned LLM run will be, told from the labels alone, before any call is paid for."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from icubench.core.variables import VALIDATION_DRAW
from icubench.evaluation.intervals import estimate, mean_of_defined
from icubench.evaluation.testsets import TestSet
from icubench.inputs.cohort import Cohort

if TYPE_CHECKING:
    from icubench.plan.plan import Plan

SUPPOSED_AUROC = 0.75
APART = 0.954  # normal scores whose classes lie this many standard deviations apart have it
WITHIN_PATIENT = 0.7  # the share of a score's variance that is the same in all of a patient's hours
_TRIES = 5
_RESAMPLES = 200


def expected_width(test: TestSet) -> float | None:
    """Of the 95% interval that the leaderboard would give to made-up scores of such a method."""
    generator = np.random.default_rng(0)
    label = test.rows["label"].to_numpy()
    widths = []
    for _ in range(_TRIES):
        noise = math.sqrt(WITHIN_PATIENT) * generator.normal(size=test.patients)[test.patient]
        noise += math.sqrt(1 - WITHIN_PATIENT) * generator.normal(size=len(label))
        draws = test.resample(1 / (1 + np.exp(-APART * label - noise)), None, _RESAMPLES, 0, ranking_only=True)
        found = estimate("auroc", mean_of_defined(draws["auroc"]), min(test.patients_by_class()))
        if found["auroc_low"] is None or found["auroc_high"] is None:
            return None
        widths.append(found["auroc_high"] - found["auroc_low"])
    return float(np.mean(widths))


def _of_test_set(cohort: Cohort, name: str) -> str:
    test = TestSet.of(cohort, name)
    if test.rows["label"].n_unique() < 2 or (width := expected_width(test)) is None:
        return f"the {name} test set lacks a class, so it will give no AUROC."
    return (
        f"the {name} test set has {len(test.rows):,} samples, and {test.patients_by_class()[1]:,} patients with the "
        f"outcome. At an AUROC of {SUPPOSED_AUROC}, the 95% interval will be about {width:.2f} wide."
    )


def _of_validation(cohort: Cohort, name: str) -> str:
    by_fold = (fold.test_rows(name) for fold in cohort.folds())
    rows = min(by_fold, key=lambda own: own["label"].sum())
    positives = int(rows["label"].sum())
    if not 0 < positives < len(rows):
        return f"{len(rows):,} validation samples hold one class, so nothing can be recalibrated. Raise 'samples'."
    factor = math.exp(1.96 * math.sqrt(1 / positives + 1 / (len(rows) - positives)))
    return (
        f"{positives:,} of {len(rows):,} validation samples are positive, so recalibration will find the level of the "
        f"odds within a factor of about {factor:.1f}."
    )


def expectations(plan: "Plan") -> Iterator[str]:
    work = (entry for job in plan.llm.jobs.values() for entry in job.work)
    for dataset, task, name in dict.fromkeys((each.cohort.dataset, each.cohort.task, each.test_set) for each in work):
        if plan.tasks[task].type != "binary":
            continue
        if all(Path(each.path).exists() for each in (plan.samples(dataset, task), *plan.small_test_set(dataset, task))):
            describe = _of_validation if name.startswith(VALIDATION_DRAW) else _of_test_set
            yield f"{task} on {dataset}: {describe(Cohort.from_spec(plan.cohort(dataset, task)), name)}"
