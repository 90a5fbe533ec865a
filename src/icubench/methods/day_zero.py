"""The fits behind a day-zero curve: on more and more of a hospital's labelled stays, from scratch and adapted."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from icubench.inputs.cohort import Cohort
from icubench.methods.adaptation import adapt
from icubench.methods.fitted import FittedModel
from icubench.methods.training import fit
from icubench.specs.models import Recipe

VALIDATION_EVERY = 5
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class LocalFit:
    repeat: int
    fold: Cohort
    from_scratch: FittedModel
    adapted: dict[str, list[tuple[float, FittedModel]]]  # by the dataset that the model came from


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


def sizes(cohort: Cohort, first: int, last: int | None) -> list[int]:
    """The numbers of stays on the curve."""
    total = min(fold.rows("train")["stay_id"].n_unique() for fold in cohort.folds())
    most = min(last or total, total)
    if most == 0:
        return []
    doubling = (first * 2**step for step in range(30))
    return [size for size in doubling if size < 0.8 * most] + [most]


def local_fits(
    recipe: Recipe,
    cohort: Cohort,
    size: int,
    repeats: int,
    transferred: Mapping[str, FittedModel],
    variables: tuple[str, ...] | None,
    threads: int,
) -> Iterator[LocalFit]:
    """The cohort holds what any of these models reads. One from scratch takes only `variables`."""
    for fold in cohort.folds():
        for repeat in range(repeats):
            seeded = replace(recipe, seed=recipe.seed + repeat)
            train, val = map(cohort.labelled, local_stays(fold.rows("train"), size, repeat, recipe.seed))
            if variables:
                local = fit(seeded, train.choosing(variables), val.choosing(variables), threads)
            else:
                local = fit(seeded, train, val, threads)
            adapted = {name: adapt(seeded, model, local, train, val, threads) for name, model in transferred.items()}
            for origin, blend in adapted.items():
                logger.info("from %s, the unchanged model keeps a share of %.2f", origin, blend[0][0])
            yield LocalFit(repeat, fold, local, adapted)
