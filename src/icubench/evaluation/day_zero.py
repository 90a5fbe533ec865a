"""The day-zero curve: a model's AUROC against the number of labelled local stays, from scratch and adapted."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from icubench.core.files import write_json
from icubench.evaluation.intervals import stored
from icubench.evaluation.refits import auroc_draws, rows_of_fold
from icubench.evaluation.testsets import TestSet
from icubench.inputs.cohort import Cohort
from icubench.methods.calibration import log_odds, logistic
from icubench.methods.day_zero import local_fits, sizes
from icubench.methods.fitted import FittedModel
from icubench.specs.models import DayZeroSpec, Recipe

logger = logging.getLogger(__name__)


def _over_repeats(test: TestSet, scores: np.ndarray, bootstrap: int, seed: int) -> dict[str, Any]:
    """Resamples take the repeats in turn, so intervals cover both."""
    draws = np.array([auroc_draws(test, own, bootstrap, seed) for own in scores])
    mixed = draws[np.arange(bootstrap + 1) % len(scores), np.arange(bootstrap + 1)]
    mixed[0] = draws[:, 0].mean()
    return {"identity": test.identity, "cases": min(test.patients_by_class()), "draws": stored(mixed)}


def day_zero_curve(
    recipe: Recipe,
    cohort: Cohort,
    threads: int,
    first: int,
    repeats: int,
    bootstrap: int,
    last: int | None = None,
    transferred: Mapping[str, FittedModel] | None = None,
    variables: tuple[str, ...] | None = None,
) -> list[dict[str, Any]]:
    """AUROC draws for each number of stays, from scratch and for each model in `transferred`, by its dataset.

    The cohort holds what any of these models reads. One from scratch takes only `variables`.
    """
    cohort.require_apart()
    transferred = {name: each for name, each in (transferred or {}).items() if each.status == "ok"}
    tests = {name: TestSet.of(cohort, name) for name in ("full", "small")}
    predicted: dict[tuple[int, str, int | None], np.ndarray] = {}

    def scored(model: FittedModel, name: str, fold: Cohort) -> np.ndarray:
        if (key := (id(model), name, fold.fold)) not in predicted:
            predicted[key] = model.output(fold.samples(tests[name].rows[rows_of_fold(tests[name], fold)]))
        return predicted[key]

    points = []
    notes = set()
    lasting = set(map(id, transferred.values()))
    for size in sizes(cohort, first, last):
        logger.info("day-zero curve of %s: %d stays", cohort.task, size)
        # With too few cases to fit, a hospital has only the prevalence to go by.
        scores = {key: np.zeros((repeats, len(tests[key[1]].rows))) for key in product([None, *transferred], tests)}
        unfitted: set[int] = set()
        for made in local_fits(recipe, cohort, size, repeats, transferred, variables, threads):
            local = made.from_scratch
            notes |= {note for note in local.about.get("notes", []) if "cut short" in note}
            if local.status != "ok":
                unfitted.add(made.repeat)
            for name, test in tests.items():
                at = rows_of_fold(test, made.fold)
                if local.status == "ok":
                    scores[None, name][made.repeat, at] = scored(local, name, made.fold)
                for origin, blend in made.adapted.items():
                    total = sum(share * log_odds(scored(model, name, made.fold)) for share, model in blend if share)
                    scores[origin, name][made.repeat, at] = logistic(np.asarray(total))
            predicted = {key: each for key, each in predicted.items() if key[0] in lasting}
        for (source, name), by_repeat in scores.items():
            point = {"stays": size, "test_set": name, "adapted_from": source, "repeats_fitted": repeats - len(unfitted)}
            points.append(point | _over_repeats(tests[name], by_repeat, bootstrap, recipe.seed))
    for note in sorted(notes):
        logger.warning(note)
    return points


def write_curve(spec: DayZeroSpec, transferred: list[Path], result: Path, threads: int) -> None:
    recipe = replace(spec.recipe, trials=0)
    cohort = Cohort.from_spec(spec.cohort)
    models = {name: FittedModel.load(folder, threads) for name, folder in zip(spec.origins, transferred, strict=True)}
    points = day_zero_curve(
        recipe, cohort, threads, spec.first, spec.repeats, spec.bootstrap, spec.last, models, spec.variables
    )
    write_json(result, {"points": points})
