"""Fitting one model: preprocessing from the training split; all that is tuned, on the validation split."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from icubench.config.model_kinds import KINDS
from icubench.core.descriptions import ModelAbout
from icubench.core.digests import digest
from icubench.core.errors import InputError
from icubench.core.variables import PULSE
from icubench.inputs.encoding import Encoder
from icubench.inputs.labelled import Labelled
from icubench.inputs.samples import HourlySamples
from icubench.methods.calibration import Calibration, class_log_odds
from icubench.methods.fitted import FittedModel, build_model
from icubench.methods.held_out import calibrations_and_thresholds, interval
from icubench.methods.model import Context, Model, TooFewCases
from icubench.methods.thinning import thin_at_random, thin_by_class
from icubench.methods.thresholds import choose_threshold
from icubench.methods.tuning import Attempt, search
from icubench.run.user_code import loaded_modules
from icubench.specs.models import Recipe

MIN_CASES_PER_CLASS = 2
MIN_PATIENTS_FOR_A_NUMBER = 10
MOST_ROWS_FOR_THRESHOLD = 10_000
logger = logging.getLogger(__name__)


def _versions(packages: tuple[str, ...]) -> dict[str, str]:
    versions = {}
    for name in ("icubench", "numpy", "polars", *packages):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _size(rows: Labelled) -> str:
    size = f"{len(rows):,} samples of {len(np.unique(rows.samples.patient)):,} patients"
    return size if rows.type == "number" else f"{size}, {rows.labels.sum():,} positive"


def _lacking(rows: Labelled) -> str | None:
    """What a model would need, where these are too few."""
    if rows.type == "number":
        is_enough = len(np.unique(rows.samples.patient)) >= MIN_PATIENTS_FOR_A_NUMBER
        return None if is_enough else f"a model of a number needs {MIN_PATIENTS_FOR_A_NUMBER} patients"
    is_enough = min(members.sum() for members in rows.classes) >= MIN_CASES_PER_CLASS
    return None if is_enough else f"a model needs {MIN_CASES_PER_CLASS} of each class"


def _of_the_type(recipe: Recipe, train: Labelled) -> ModelAbout:
    if recipe.type == "number":
        lowest = 0.0 if (train.labels >= 0).all() else None
        return {"type": recipe.type, "unit": recipe.unit, "variable": recipe.variable, "lowest": lowest}
    return {"type": recipe.type, "horizons": list(recipe.horizons)} if recipe.type == "time_to_event" else {}


def _thinned(recipe: Recipe, unfitted: Model, train: Labelled, val: Labelled) -> tuple[Labelled, Labelled]:
    limit = recipe.max_train_rows or unfitted.max_train_rows
    if unfitted.takes_weights:
        return thin_by_class(train, limit, recipe.seed), thin_by_class(val, limit and max(limit // 2, 2), recipe.seed)
    if recipe.utility_weights:
        raise InputError(f"'weights: task' needs a kind that takes weights, and {recipe.kind} does not.")
    return thin_at_random(train, limit, recipe.seed), val


def _correction_for_weights(recipe: Recipe, model: Model, train: Labelled) -> float:
    """What undoes class weights or utility weights in the log-odds. Those of thinning need no correction."""
    if model.balances_classes:
        return class_log_odds(train)
    return class_log_odds(train) - class_log_odds(train.by_utility()) if recipe.utility_weights else 0.0


def _calibration_and_threshold(
    recipe: Recipe, fitted: FittedModel, best: Attempt, train: Labelled, rows_fitted: int
) -> ModelAbout:
    """Every model gets its threshold by the same rule. Only a bundled kind's output is changed."""
    if recipe.balanced or best.output is None:
        return {"calibration": None, "threshold": 0.5}
    held_out = best.held_out
    output = best.output
    training = None
    calibration = Calibration.fit(output, held_out, _correction_for_weights(recipe, best.model, train))
    if not len(held_out) or (recipe.metric == "min_se_ppv" and len(held_out) < len(train)):
        some = thin_at_random(train, min(rows_fitted, MOST_ROWS_FOR_THRESHOLD), recipe.seed)
        if len(held_out):
            training = fitted.output(some.samples), some.labels
        else:
            held_out = some
            output = fitted.output(some.samples)
    threshold = choose_threshold(output, held_out, calibration, recipe.metric, training)
    if best.model.cannot_overfit or recipe.kind not in KINDS:
        return {"calibration": None, "threshold": threshold}
    return {"calibration": asdict(calibration), "threshold": calibration.risk_at(threshold)}


def fit(
    recipe: Recipe,
    train: Labelled,
    val: Labelled,
    threads: int,
    checkpoints: Path | None = None,
    is_member: bool = False,
    start: FittedModel | None = None,
    members: Sequence[Path] = (),
) -> FittedModel:
    """A member of a blend is not calibrated and has no threshold. A warm start keeps the preprocessing of `start`."""
    if start and start.encoder:
        train = train.choosing(start.encoder.variables)
        val = val.choosing(start.encoder.variables)
    variables: tuple[str, ...] = PULSE
    hours = 0
    if isinstance(train.samples, HourlySamples):
        variables = train.samples.variables
        hours = train.samples.window_hours
    if isinstance(recipe.history, int):
        hours = recipe.history

    def build(params: dict[str, Any], attempt: int | str = 0) -> Model:
        folder = checkpoints / str(attempt) if checkpoints else None
        context = Context(
            recipe.seed,
            threads,
            recipe.max_epochs,
            folder,
            variables,
            hours,
            recipe.scale,
            recipe.metric,
            tuple(members),
            type=recipe.type,
            horizons=tuple(recipe.horizons),
            variable=recipe.variable,
            reads_events=recipe.history == "events",
        )
        return build_model(recipe.kind, params, context)

    started = time.perf_counter()
    unfitted = build(recipe.params)
    if checkpoints:  # building it has loaded the user's code, and a fit must not resume from what older code wrote
        checkpoints /= digest(loaded_modules())
    rows, val_rows = _thinned(recipe, unfitted, train, val)
    about: ModelAbout = {
        "kind": recipe.kind,
        "params": recipe.params,
        "seed": recipe.seed,
        "max_epochs": recipe.max_epochs,
        "train_rows": len(rows),
        "variables": "pulse" if variables == PULSE else list(variables),
        "packages": _versions(unfitted.packages),
        **_of_the_type(recipe, train),
    }
    if needed := _lacking(rows):
        return FittedModel(about | {"status": f"too few training cases: {needed}"})

    encoder = (start and start.encoder) or Encoder.fit(train.samples, recipe.history, unfitted.takes_missing)
    logger.info("training on %s; validating on %s; %d columns", _size(rows), _size(val_rows), len(encoder.columns))
    parts = (rows.by_utility(), val_rows.by_utility()) if recipe.utility_weights else (rows, val_rows)

    def attempt(params: dict[str, Any], number: int = 0) -> Attempt:
        model = build(params, number)
        if start:
            model.start = start.model
        held_out, output = model.learn(*parts, encoder) or (val_rows, None)
        if output is None and (recipe.trials or not is_member):
            output = FittedModel(about, encoder, model).output(held_out.samples)
        return Attempt(params, model, held_out, output)

    try:
        best, trials = search(recipe, attempt(recipe.params), attempt)
    except TooFewCases as lacking:
        return FittedModel(about | {"status": f"too few training cases: {lacking}"})
    score = best.score("auroc")
    notes = list(best.model.notes)
    if len(rows) < len(train):
        notes.append("fitted on a random part of the training samples, as 'max_train_rows' asks")
    if train.follow_up and not train.follow_up.reaches(recipe.horizons[-1]):
        notes.append("no training stay was followed up to the last horizon, so its risks are too low")

    def refit(some: Labelled, number: int) -> FittedModel:
        model = build(best.params, f"interval_{number}")
        model.learn(some, val_rows, encoder)
        return FittedModel(about, encoder, model)

    if not is_member:
        fitted = FittedModel(about, encoder, best.model)
        assert best.output is not None
        if recipe.type == "number":
            holds_out_all = best.held_out is not val_rows
            about["interval"] = interval(fitted, best.held_out, best.output, rows, None if holds_out_all else refit)
        elif recipe.type == "time_to_event":
            about |= calibrations_and_thresholds(fitted, best.held_out, best.output, train)
        else:
            about |= _calibration_and_threshold(recipe, fitted, best, train, len(rows))
        if score is None:
            lack = "is empty" if recipe.type == "number" else "lacks a class"
            notes.append(f"the validation split {lack}, so nothing was tuned on it")
        elif recipe.type == "binary":
            logger.info("validation AUROC %.4f; threshold %.4g", score, about["threshold"])
    about |= {
        "status": "ok",
        "notes": notes,
        "params": best.params,
        "packages": _versions(best.model.packages),
        "trials": max(len(trials) - 1, 0),
        "tuning": trials,
        "history": recipe.sees or ("missingness" if recipe.history == "missingness" else encoder.history),
        "first_hour": int(train.samples.keys["hour"].to_numpy().min()),
        "fit_seconds": round(time.perf_counter() - started, 2),
    }
    about |= {"val_mae": score} if recipe.type == "number" else {"val_auroc": score}
    return FittedModel(about, encoder, best.model)
