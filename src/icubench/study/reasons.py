"""Why a tree model scored a sample as it did: the variables that moved its score most."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from icubench.config.model_kinds import KINDS
from icubench.config.variables import VARIABLES
from icubench.inputs.case import Case
from icubench.inputs.cohort import Cohort
from icubench.inputs.samples import HourlySamples
from icubench.methods.fitted import load_for
from icubench.solvers.chart import FACT_LABELS, number

MOST = 8


@dataclass(frozen=True)
class Reasons:
    unit: str
    shares: list[
        tuple[str, str, float]
    ]  # each with its label and latest value. The largest first, and last that of all other variables


def _value(name: str, case: Case) -> str:
    """The latest. A name that is no variable's is of a summary of the model's own."""
    values: dict[str, Any] = case.facts | case.static | {each: carried[-1] for each, carried in case.carried.items()}
    if name not in values:
        return ""
    if values[name] is None:
        return "missing"
    unit = VARIABLES[name].unit if name in VARIABLES else ""
    return values[name] if isinstance(values[name], str) else f"{number(values[name])} {unit}".rstrip()


def _largest(shares: dict[str, float], unit: str, case: Case) -> Reasons:
    names = sorted((name for name in shares if shares[name]), key=lambda name: -abs(shares[name]))
    labels = {name: VARIABLES[name].label if name in VARIABLES else FACT_LABELS.get(name, name) for name in names}
    rows = [(labels[name], _value(name, case), shares[name]) for name in names[:MOST]]
    if len(names) > MOST:
        rows.append(("All other variables", "", sum(shares[name] for name in names[MOST:])))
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
            samples = fold.samples(own)
            if isinstance(samples, HourlySamples) and fitted.encoder:
                samples = samples.choosing(fitted.encoder.variables)
            for at, shares in enumerate(fitted.contributions(samples)):
                scaled = {name: slope * share for name, share in shares.items()}
                found[samples.keys.row(at)] = _largest(scaled, unit, samples.case(at))
    return found
