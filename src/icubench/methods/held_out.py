"""What held-out patients decide for a number, its interval, and for a time, its calibrations and thresholds."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from icubench.core.descriptions import ModelAbout
from icubench.core.errors import InputError
from icubench.inputs.labelled import Labelled
from icubench.methods.calibration import Calibration
from icubench.methods.conformal import Interval
from icubench.methods.fitted import FittedModel
from icubench.methods.thinning import thin_at_random
from icubench.methods.thresholds import choose_threshold

PATIENTS_FOR_INTERVAL = 800  # with whom its coverage is known to about one point
REFITS = 3
MOST_ROWS = 100_000
Refit = Callable[[Labelled, int], FittedModel]  # on these training samples, under this number


def _patients(rows: Labelled) -> int:
    return len(np.unique(rows.samples.patient))


def _require_numbers(kind: str, output: np.ndarray, labels: np.ndarray) -> None:
    """A user's class that was written for yes or no may take any labels in silence."""
    if len(output) and output.min() >= 0 and output.max() <= 1 and np.quantile(np.abs(labels), 0.25) > 1:
        raise InputError(
            f"{kind}.predict gives probabilities, and this task's labels are numbers. Return numbers where "
            "`self.context.type` is \"number\", or limit the model file's 'tasks'."
        )


def interval(fitted: FittedModel, held_out: Labelled, output: np.ndarray, train: Labelled, refit: Refit | None) -> Any:
    """Too few held-out patients are joined by training patients, each scored by a fit that lacks them."""
    _require_numbers(fitted.about["kind"], output, train.labels)
    parts = [(fitted.calibrated(output), held_out)]
    part_of = np.unique(train.samples.patient, return_inverse=True)[1] % REFITS
    for part in range(REFITS):
        if refit is None or sum(_patients(rows) for _, rows in parts) >= PATIENTS_FOR_INTERVAL:
            break
        left_out = train.take(np.flatnonzero(part_of == part))
        other = fitted if fitted.model.cannot_overfit else refit(train.take(np.flatnonzero(part_of != part)), part)
        parts.append((other.predict(left_out.samples), left_out))
    prediction = np.concatenate([own for own, _ in parts])
    labels = np.concatenate([rows.labels for _, rows in parts])
    return asdict(Interval.fit(prediction, labels, sum(_patients(rows) for _, rows in parts)))


def _calibrations(hazards: np.ndarray, steps: Labelled, is_seen: np.ndarray) -> list[dict[str, float] | None]:
    assert steps.weights is not None
    found = []
    for step in range(hazards.shape[1]):
        at_risk = np.flatnonzero(steps.weights[:, step])
        rows = Labelled(steps.samples, steps.labels[:, step], weights=steps.weights[:, step]).take(at_risk)
        found.append(asdict(Calibration.fit(hazards[at_risk, step], rows)) if is_seen[step] else None)
    return found


def calibrations_and_thresholds(
    fitted: FittedModel, held_out: Labelled, output: np.ndarray, train: Labelled
) -> ModelAbout:
    """Each hazard is calibrated by itself, so the incidence still cannot fall with the horizon."""
    found: ModelAbout = {"calibrations": []}
    if not fitted.model.cannot_overfit:
        is_seen = train.steps(fitted.horizons).labels.sum(0) > 0
        found["calibrations"] = _calibrations(output, held_out.steps(fitted.horizons), is_seen)
    if not (len(held_out) and len(held_out.at_horizon(fitted.horizons[-1])[0])):
        held_out = thin_at_random(train, MOST_ROWS, fitted.about["seed"])
        output = fitted.output(held_out.samples)
    incidence = replace(fitted, about=fitted.about | found).calibrated(output)
    found["thresholds"] = []
    for column, horizon in enumerate(fitted.horizons):
        rows, known = held_out.at_horizon(horizon)
        metric = fitted.model.context.metric
        found["thresholds"].append(choose_threshold(incidence[known, column], rows, Calibration(), metric))
    return found
