"""A model from elsewhere after it has learnt from the site's labels: recalibrated, or adapted."""

from dataclasses import asdict, replace
from pathlib import Path

from icubench.inputs.cohort import Cohort
from icubench.methods.adaptation import adapt
from icubench.methods.calibration import Calibration
from icubench.methods.ensemble import Ensemble
from icubench.methods.fitted import FittedModel
from icubench.methods.joining import joined
from icubench.methods.model import Context
from icubench.methods.scoring import predicted
from icubench.methods.thresholds import choose_threshold
from icubench.methods.training import fit
from icubench.predictions import write_predictions
from icubench.specs.external import AdaptSpec
from icubench.specs.models import Recipe


def recalibrated(fitted: FittedModel, cohort: Cohort) -> FittedModel:
    """On the validation split, as its row `recalibrated` is. The new line and its own become one."""
    val = cohort.split("val")
    if not val.has_both_classes:
        return replace(fitted, about=fitted.about | {"status": "not recalibrated: the validation split lacks a class"})
    risk = fitted.predict(val.samples)
    line = Calibration.fit(risk, val)
    threshold = 0.5 if cohort.traits.is_balanced else line.risk_at(choose_threshold(risk, val, line, cohort.metric))
    if first := fitted.calibration:
        line = Calibration(line.slope * first.slope, line.slope * first.offset + line.offset, first.edge)
    return replace(fitted, about=fitted.about | {"calibration": asdict(line), "threshold": threshold})


def _as_member(fitted: FittedModel) -> FittedModel:
    about = fitted.about.copy()
    about.pop("external", None)
    return replace(fitted, about=about)


def adapted(recipe: Recipe, received: FittedModel, cohort: Cohort, threads: int) -> FittedModel:
    """The blend of the day-zero curve on all local labels, stored as an ensemble and calibrated here."""
    if received.status != "ok":
        return received
    train = cohort.split("train")
    val = cohort.split("val")
    parts = adapt(recipe, received, fit(recipe, train, val, threads, is_member=True), train, val, threads)
    names = ["received", "local", "continued"][: len(parts)]
    total = sum(weight for weight, _ in parts)
    blend = Ensemble({}, Context(recipe.seed, threads))
    blend.members = {name: [_as_member(each)] for name, (_, each) in zip(names, parts, strict=True)}
    blend.slopes = {name: weight for name, (weight, _) in zip(names, parts, strict=True)}
    blend.shares = {name: weight / total for name, weight in blend.slopes.items()}
    blend.offset = 0.0
    # As an ensemble's members, the received kind is what a further site fits beside these.
    variables = received.encoder.variables if received.encoder else ()
    members = recipe.params.get("members") or {"local": {"recipe": asdict(recipe), "variables": list(variables)}}
    about = received.about | {"kind": "ensemble", "params": {"members": members}, "calibration": None}
    return recalibrated(FittedModel(about, received.encoder, blend), cohort)


def write_adapted(spec: AdaptSpec, received: Path, model: Path, predictions: Path, threads: int, key: str) -> None:
    cohort = Cohort.from_spec(spec.cohort)
    start = FittedModel.load(received, threads)
    whole = adapted(spec.recipe, start, cohort, threads)
    whole.save(model)
    parts = [
        predicted(adapted(spec.recipe, start, fold, threads) if cohort.has_folds else whole, fold)
        for fold in cohort.folds()
    ]
    write_predictions(predictions, *joined(parts, key))
