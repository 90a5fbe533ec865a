"""The job that takes in a model from elsewhere, and holds it against the site's cohort before it is scored."""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from icubench.config.model_kinds import kind_named
from icubench.config.packs import Card, describe
from icubench.evaluation.sample_size import events_needed
from icubench.external import drift, reliance
from icubench.external.formula import as_model
from icubench.external.opening import unpack
from icubench.inputs.cohort import Cohort
from icubench.inputs.samples import HourlySamples
from icubench.methods.fitted import FittedModel
from icubench.specs.external import ReceiveSpec

SAMPLES_FOR_SIZE = 2_000
log = logging.getLogger(__name__)


def _lacking(fitted: FittedModel, cohort: Cohort, patients: HourlySamples, card: Card | None) -> dict[str, float]:
    """The variables that no sample has and that the model relies on, each with its share of that reliance."""
    last = cohort.samples(cohort.table.group_by("stay_id").agg(pl.col("hour").max()))
    assert isinstance(last, HourlySamples)
    absent = [name for name, values in reliance.latest_values(last).items() if np.isnan(values).all()]
    if not absent or not (card or kind_named(fitted.about["kind"]).has_importance):
        return {}
    shares = card.reliance if card else reliance.without_a_card(fitted, patients)
    return {name: shares[name] for name in sorted(absent, key=lambda name: -shares.get(name, 0)) if shares.get(name)}


def _size(fitted: FittedModel, cohort: Cohort, spec: ReceiveSpec) -> dict[str, int]:
    """A patient's hours are much alike, so events are counted in patients."""
    rows = cohort.table
    if fitted.type == "number" or rows["label"].n_unique() < 2:
        return {}
    some = cohort.samples(rows.sample(min(len(rows), SAMPLES_FOR_SIZE), seed=spec.seed).sort("stay_id", "hour"))
    risks = fitted.predict(some).reshape(len(some), -1)[:, -1]
    needed = events_needed(risks, float(rows["label"].to_numpy().mean()))
    return {"events_needed": needed, "events": rows.filter(label=1)["patient_id"].n_unique()}


def _checked(fitted: FittedModel, cohort: Cohort, card: Card | None, spec: ReceiveSpec) -> FittedModel:
    found: dict[str, Any] = {"model_id": spec.model_id, "task_id": spec.task_id, "lacking": {}, "drift": []}
    notes = [*fitted.about.get("notes", []), *spec.notes]
    status = "ok"
    samples = cohort.samples(cohort.table)
    if isinstance(samples, HourlySamples) and len(samples):
        patients = drift.one_for_each_patient(samples, spec.seed)
        lacking = _lacking(fitted, cohort, patients, card)
        found |= {"lacking": lacking, "drift": drift.beside(drift.distributions(patients), card.inputs if card else {})}
        accepted = lacking if spec.accept_missing is True else spec.accept_missing or ()
        if lacking:
            notes.append(f"the dataset lacks {reliance.in_words(lacking)}")
        if sum(share for name, share in lacking.items() if name not in accepted) >= reliance.LARGE:
            status = f"not scored: {notes.pop()}. Map them, or write 'accept_missing: true' in its model file"
            log.warning("%s on %s is %s.", spec.name, spec.cohort.dataset, status)
    if status == "ok" and (size := _size(fitted, cohort, spec)):
        found |= size
        if size["events"] < size["events_needed"]:
            notes.append(
                f"by Riley's criteria a validation needs about {size['events_needed']:,} events, more than it has"
            )
            log.warning(
                "%s on %s: by Riley's criteria a validation needs about %s events, and %s patients have one.",
                *(spec.name, spec.cohort.dataset, f"{size['events_needed']:,}", f"{size['events']:,}"),
            )
    printable = ["".join(filter(str.isprintable, str(note))) for note in notes]
    return replace(fitted, about=fitted.about | {"status": status, "notes": printable, "external": found})


def receive(spec: ReceiveSpec, places: dict[str, str], model: Path, threads: int) -> None:
    cohort = Cohort.from_spec(spec.cohort)
    model.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=model.parent, prefix=".partial.") as scratch:
        card = None
        if spec.formula:
            samples = cohort.samples(cohort.table)
            assert isinstance(samples, HourlySamples)
            fitted = as_model(spec.formula, samples)
        else:
            stored = describe(Path(places["path"]))
            card = stored.manifest.card if stored.manifest else None
            fitted = unpack(stored, Path(scratch), threads, spec.run_its_code)
        _checked(fitted, cohort, card, spec).save(model)
