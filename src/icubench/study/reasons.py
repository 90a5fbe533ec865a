"""Why a tree model scored a sample as it did: the variables that moved its score most."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from icubench.config.model_kinds import KINDS
from icubench.config.variables import VARIABLES
from icubench.core.schemas import KEY
from icubench.inputs.cohort import Cohort
from icubench.methods.fitted import load_for

MOST = 8


@dataclass(frozen=True)
class Reasons:
    unit: str
    shares: list[tuple[str, float]]  # the largest first, and last that of all other variables


def _largest(shares: dict[str, float], unit: str) -> Reasons:
    names = sorted((name for name in shares if shares[name]), key=lambda name: -abs(shares[name]))
    rows = [(VARIABLES[name].label if name in VARIABLES else name, shares[name]) for name in names[:MOST]]
    if len(names) > MOST:
        rows.append(("All other variables", sum(shares[name] for name in names[MOST:])))
    return Reasons(unit, rows)


def reasons(folder: Path, cohort: Cohort, rows: pl.DataFrame) -> dict[tuple[Any, ...], Reasons]:
    """By sample. With folds, each is explained by the model that scored it."""
    found = {}
    for fold in cohort.folds():
        own = rows if fold.fold is None else rows.filter(fold=fold.fold)
        fitted = load_for(folder, fold)
        if fitted.status == "ok":
            unit = str(KINDS[fitted.about["kind"]].contributions)
            slope = fitted.calibration.slope if fitted.calibration and unit == "log-odds" else 1
            for key, shares in zip(own.select(KEY).rows(), fitted.contributions(fold.samples(own)), strict=True):
                found[key] = _largest({name: slope * share for name, share in shares.items()}, unit)
    return found
