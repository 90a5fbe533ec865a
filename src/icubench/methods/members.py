"""An ensemble's members. Each is fitted in inner folds, so that every sample gets a score from a fit that lacks it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from icubench.core.files import atomic
from icubench.inputs.labelled import Labelled
from icubench.methods.fitted import FittedModel
from icubench.methods.model import TooFewCases
from icubench.methods.training import fit
from icubench.specs.models import Recipe

FEWEST_FOLDS = 3
MOST_ROWS = 1_000_000
HELD_OUT_EVERY = 8


@dataclass(frozen=True)
class Member:
    """One of a member's fits."""

    fitted: FittedModel
    output: np.ndarray  # for the samples of the inner fold that it held out


def all_rows(train: Labelled, val: Labelled) -> Labelled:
    return Labelled.joined(train.samples.followed_by(val.samples), [train, val])  # type: ignore[arg-type]


def deal(patient: np.ndarray, labels: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each sample's fold. Patients are dealt out within each outcome, so that every fold has both."""
    _, number = np.unique(patient, return_inverse=True)
    is_positive = np.bincount(number, labels) > 0
    order = np.lexsort((np.random.default_rng(seed).random(len(is_positive)), is_positive))
    return np.asarray(np.argsort(order)[number] % folds)


def inner_folds(rows: Labelled, params: dict[str, int], seed: int) -> np.ndarray:
    """The fit that holds each sample out, or -1 for none.

    Where three folds would cost more than `max_rows`, one fit that holds out a part is nearly as good.
    """
    cases = min(len(np.unique(rows.samples.patient[members])) for members in rows.classes)
    if cases < FEWEST_FOLDS:
        raise TooFewCases(f"an ensemble needs {FEWEST_FOLDS} patients of each class")
    affordable = params.get("max_rows", MOST_ROWS) // len(rows) + 1
    if affordable < FEWEST_FOLDS:
        part = deal(rows.samples.patient, rows.classes[-1], min(HELD_OUT_EVERY, cases), seed)
        return np.where(part == 0, 0, -1)
    return deal(rows.samples.patient, rows.classes[-1], min(params.get("folds", 5), affordable, cases), seed)


def fit_member(
    recipe: Recipe, rows: Labelled, fold: np.ndarray, part: int, threads: int, checkpoints: Path | None
) -> Member:
    rest = rows.take(np.flatnonzero(fold != part))
    held_out = rows.take(np.flatnonzero(fold == part))
    fitted = fit(replace(recipe, seed=recipe.seed * 100 + part), rest, held_out, threads, checkpoints, is_member=True)
    return Member(fitted, fitted.output(held_out.samples) if fitted.status == "ok" else np.empty(0))


def fit_if_needed(
    recipe: Recipe, rows: Labelled, params: dict[str, int], part: int, threads: int, checkpoints: Path
) -> Member | None:
    """A job is planned for each inner fold that `params` allows, and the rows may call for fewer."""
    try:
        fold = inner_folds(rows, params, recipe.seed)
    except TooFewCases:
        return None
    return fit_member(recipe, rows, fold, part, threads, checkpoints) if part <= fold.max() else None


def save(member: Member | None, folder: Path) -> None:
    with atomic(folder) as partial:
        partial.mkdir()
        if member:
            member.fitted.save(partial / "model")
            np.save(partial / "held_out.npy", member.output)


def load(folder: Path, threads: int) -> Member:
    return Member(FittedModel.load(folder / "model", threads), np.load(folder / "held_out.npy"))
