"""The day-zero curve: a model's AUROC against the number of labelled local stays, from scratch and adapted."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from icubench.core.files import write_json
from icubench.evaluation.intervals import stored
from icubench.evaluation.refits import auroc_draws, rows_of_fold
from icubench.evaluation.testsets import TestSet
from icubench.inputs.cohort import Cohort
from icubench.methods.adaptation import adapt
from icubench.methods.calibration import log_odds, logistic
from icubench.methods.fitted import FittedModel
from icubench.methods.training import fit
from icubench.specs.models import DayZeroSpec, Recipe

VALIDATION_EVERY = 5
logger = logging.getLogger(__name__)


def local_stays(train: pl.DataFrame, size: int, repeat: int, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Training and validation rows from `size` consecutive admissions, so that no other label is used.

    Repeat 0 starts at the first admission and the others at a seeded later one.
    Every fifth patient of each outcome serves for validation.
    """
    stays = train.group_by("stay_id").agg(pl.col("order", "patient_id").first(), pl.col("label").max())
    start = 0 if repeat == 0 else int(np.random.default_rng([seed, repeat]).random() * (len(stays) - size + 1))
    chosen = stays.sort("order", "stay_id").slice(start, size)
    patients = chosen.group_by("patient_id", maintain_order=True).agg(pl.col("label").max())
    held_out = patients.filter(pl.int_range(pl.len()).over("label") % VALIDATION_EVERY == VALIDATION_EVERY - 1)
    rows = train.join(chosen, on="stay_id", how="semi", maintain_order="left")
    is_val = pl.col("patient_id").is_in(held_out["patient_id"].implode())
    return rows.filter(~is_val), rows.filter(is_val)


def _sizes(first: int, last: int | None, total: int) -> list[int]:
    most = min(last or total, total)
    if most == 0:
        return []
    doubling = (first * 2**step for step in range(30))
    return [size for size in doubling if size < 0.8 * most] + [most]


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
    folds = cohort.folds()
    transferred = {name: each for name, each in (transferred or {}).items() if each.status == "ok"}
    trains = [fold.rows("train") for fold in folds]
    tests = {name: TestSet.of(cohort, name) for name in ("full", "small")}
    predicted: dict[tuple[int, str, int | None], np.ndarray] = {}

    def scored(model: FittedModel, name: str, fold: Cohort) -> np.ndarray:
        if (key := (id(model), name, fold.fold)) not in predicted:
            predicted[key] = model.output(fold.samples(tests[name].rows[rows_of_fold(tests[name], fold)]))
        return predicted[key]

    points = []
    notes = set()
    lasting = set(map(id, transferred.values()))
    for size in _sizes(first, last, min(train["stay_id"].n_unique() for train in trains)):
        logger.info("day-zero curve of %s: %d stays", cohort.task, size)
        # With too few cases to fit, a hospital has only the prevalence to go by.
        scores = {key: np.zeros((repeats, len(tests[key[1]].rows))) for key in product([None, *transferred], tests)}
        unfitted: set[int] = set()
        for repeat, (fold, train) in product(range(repeats), zip(folds, trains, strict=True)):
            how = replace(recipe, seed=recipe.seed + repeat)
            parts = [cohort.labelled(rows) for rows in local_stays(train, size, repeat, recipe.seed)]
            own = [part.choosing(variables) if variables else part for part in parts]
            local = fit(how, own[0], own[1], threads)
            notes |= {note for note in local.about.get("notes", []) if "cut short" in note}
            blends = {
                name: adapt(how, model, local, parts[0], parts[1], threads) for name, model in transferred.items()
            }
            for name, test in tests.items():
                at = rows_of_fold(test, fold)
                if local.status == "ok":
                    scores[None, name][repeat, at] = scored(local, name, fold)
                for origin, blend in blends.items():
                    total = sum(share * log_odds(scored(model, name, fold)) for share, model in blend if share)
                    scores[origin, name][repeat, at] = logistic(np.asarray(total))
            for origin, blend in blends.items():
                logger.info("from %s, the unchanged model keeps a share of %.2f", origin, blend[0][0])
            unfitted |= {repeat} if local.status != "ok" else set()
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
    sizes = spec.first, spec.repeats, spec.bootstrap, spec.last
    write_json(result, {"points": day_zero_curve(recipe, cohort, threads, *sizes, models, spec.variables)})
