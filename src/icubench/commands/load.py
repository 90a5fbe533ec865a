"""`icubench.load`: a cohort's features for a notebook, exactly as the tabular models get them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from icubench.config.variables import Choice, choose
from icubench.core.errors import InputError, nearest
from icubench.core.files import read_json
from icubench.core.schemas import KEY
from icubench.core.variables import PULSE
from icubench.inputs.cohort import Cohort
from icubench.inputs.encoding import Encoder, Features

SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class Loaded:
    features: np.ndarray  # float32 [sample, column], with nothing missing
    names: list[str]  # of the columns
    labels: np.ndarray
    keys: pl.DataFrame  # stay_id, hour and patient_id


def _require(path: Path, among: Path | None = None) -> None:
    if not path.exists():
        others = [each.name for each in among.parent.glob("*/")] if among and not among.exists() else []
        hint = f" {nearest(among.name, others)}" if among and others else ""
        raise InputError(f"{path} does not exist. Build it with `snakemake --cores 1 {path}`.{hint}")


def _cohort(folder: Path, task: str, variables: tuple[str, ...]) -> Cohort:
    _require(folder / "stays.parquet", folder)
    _require(folder / task / "samples.parquet", folder / task)
    if (folder / task / "pool.parquet").exists():
        return Cohort(folder, task, "dos", 1)
    for name in ("arrays", *(f"columns/{name}" for name in variables if name not in PULSE)):
        _require(folder / name)
    described = read_json(folder / task / "split.json")
    return Cohort(folder, task, variables=variables, apart=False, **described["cohort"])


def load(
    dataset: str,
    task: str,
    split: str,
    fold: int | None = None,
    variables: Choice | None = None,
    history: int | Literal["stay"] | None = None,
    results: Path | str = "results",
) -> Loaded:
    """Missing values are filled from the training split, or with `fold` from that fold's training part."""
    if split not in SPLITS:
        raise InputError(f"There is no split '{split}'. {nearest(split, SPLITS)}")
    folder = Path(results) / "data" / dataset
    available = [path.name for path in (folder / "columns").glob("*/")]
    cohort = _cohort(folder, task, choose(variables or ["pulse"], "load", available))
    folds = [each.fold for each in cohort.folds()]
    if fold is not None and fold not in folds:
        remedy = f"Give one of the folds {folds}." if cohort.has_folds else "This task has no folds."
        raise InputError(f"{task} on {dataset} has no fold {fold}. {remedy}")
    if fold is None and cohort.has_folds and split == "test":
        raise InputError(f"{task} on {dataset} has folds, and each tests other samples. Give `fold`, one of {folds}.")
    cohort = replace(cohort, fold=fold)
    rows = cohort.rows(split)
    features = Features(cohort.samples(rows), Encoder.fit(cohort.split("train").samples, history))
    return Loaded(features.matrix(), features.columns, rows["label"].to_numpy(), rows.select(*KEY, "patient_id"))
