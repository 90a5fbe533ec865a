"""Figures that need a model fitted again under another seed."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from icubench.core.files import write_json
from icubench.evaluation.intervals import mean_of_defined
from icubench.evaluation.testsets import TestSet
from icubench.inputs.cohort import Cohort
from icubench.methods.fitted import FittedModel
from icubench.methods.training import fit
from icubench.specs.models import SeedSpec


def rows_of_fold(test: TestSet, fold: Cohort) -> np.ndarray:
    return np.arange(len(test.rows)) if fold.fold is None else np.flatnonzero(test.rows["fold"] == fold.fold)


def auroc_draws(test: TestSet, probability: np.ndarray, resamples: int, seed: int) -> np.ndarray:
    if test.rows.is_empty():
        return np.full(resamples + 1, np.nan)
    return mean_of_defined(test.resample(probability, None, resamples, seed, ranking_only=True)["auroc"])


def score_another_seed(spec: SeedSpec, model: Path, result: Path, threads: int) -> None:
    """With the parameters that the first fit chose. `pairs` is this fold's weight in the AUROC over all folds."""
    fold = replace(Cohort.from_spec(spec.cohorts[0]), fold=spec.fold)
    tuned = FittedModel.read_about(model)["params"]
    recipe = replace(spec.recipe, params=tuned, trials=0, seed=spec.recipe.seed + spec.offset)
    fitted = fit(recipe, fold.split("train"), fold.split("val"), threads)
    name = fold.traits.main_test_set
    test = TestSet.of(fold, name)
    pairs = int((test.labels == 1).sum()) * int((test.labels == 0).sum())
    auroc = None
    if pairs and fitted.status == "ok":
        auroc = float(auroc_draws(test, fitted.predict(fold.samples(test.rows)), 0, 0)[0])
    write_json(result, {"test_set": name, "auroc": auroc, "pairs": pairs})
