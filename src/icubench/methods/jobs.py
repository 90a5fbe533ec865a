"""The jobs that fit one model, and that predict with one."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from icubench.core.files import atomic
from icubench.core.tables import write_parquet
from icubench.inputs.cohort import Cohort, pooled
from icubench.methods import members as inner
from icubench.methods.fitted import FittedModel, load_for
from icubench.methods.joining import joined
from icubench.methods.scoring import predicted
from icubench.methods.training import fit
from icubench.predictions import write_predictions
from icubench.specs.models import FitSpec, MemberSpec, PredictSpec


def cohorts_of(spec: FitSpec) -> list[Cohort]:
    return [replace(Cohort.from_spec(each), fold=spec.fold, repeat=spec.repeat or 0) for each in spec.cohorts]


@contextmanager
def _checkpoints(folder: Path, key: str) -> Iterator[Path]:
    """They outlast a kill, even one while the job scores, and are removed when it is done."""
    kept = folder.with_name(f".{folder.name}.checkpoints")
    yield kept / key
    shutil.rmtree(kept, ignore_errors=True)


def _fitted(spec: FitSpec, members: list[Path], checkpoints: Path, threads: int, code: str) -> FittedModel:
    cohorts = cohorts_of(spec)
    fitted = fit(spec.recipe, pooled(cohorts, "train"), pooled(cohorts, "val"), threads, checkpoints, members=members)
    fitted.about["code"] = code
    fitted.warn()
    return fitted


def fit_model(
    spec: FitSpec, members: list[Path], model: Path, threads: int, key: str, code: str, predictions: Path | None = None
) -> None:
    with _checkpoints(model, key) as checkpoints:
        fitted = _fitted(spec, members, checkpoints, threads, code)
        fitted.save(model)
        if predictions:
            write_predictions(predictions, *joined([predicted(fitted, cohorts_of(spec)[0])], key))


def fit_fold(
    spec: FitSpec, members: list[Path], model: Path, predictions: Path, threads: int, key: str, code: str
) -> None:
    """`predictions` gets a file for each dataset, with the samples that this fold tests."""
    with _checkpoints(model, key) as checkpoints:
        fitted = _fitted(spec, members, checkpoints, threads, code)
        fitted.save(model)
        with atomic(predictions) as folder:
            for cohort in cohorts_of(spec):
                table, about = predicted(fitted, cohort)
                if spec.repeat is not None:
                    table = table.with_columns(repeat=spec.repeat)
                write_predictions(folder / f"{cohort.folder.name}.parquet", table, about | {"repeat": spec.repeat})


def fit_member(spec: MemberSpec, folder: Path, threads: int, key: str) -> None:
    cohorts = cohorts_of(spec)
    rows = inner.all_rows(pooled(cohorts, "train"), pooled(cohorts, "val"))
    with _checkpoints(folder, key) as checkpoints:
        member = inner.fit_if_needed(spec.recipe, rows, spec.inner_folds, spec.part, threads, checkpoints)
        inner.save(member, folder)


def predict(spec: PredictSpec, predictions: Path, threads: int, key: str) -> None:
    """Each fold's model scores its own samples. One model from elsewhere scores all."""
    cohort = Cohort.from_spec(spec.cohort)
    folder = Path(spec.model)
    is_one_model = (folder / "model.json").exists()
    parts = [cohort] if is_one_model and not cohort.is_drawn_by_fold(spec.test_set) else cohort.folds()
    scored = [predicted(load_for(folder, part, threads), part, spec.test_set) for part in parts]
    write_predictions(predictions, *joined(scored, key))


def score(spec: PredictSpec, model: Path, scores: Path, threads: int) -> None:
    """Every sample that can be scored, with no label read."""
    fitted = FittedModel.load(model, threads)
    samples = Cohort.from_spec(spec.cohort).unlabelled(fitted.about.get("first_hour", 0))
    write_parquet(scores, fitted.table(samples).drop("decision", strict=False))
