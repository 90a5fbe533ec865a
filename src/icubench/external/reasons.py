"""The variables that drive each stay's prediction, in words."""

import numpy as np

from icubench.config.model_kinds import kind_named
from icubench.config.variables import VARIABLES
from icubench.external.reliance import effects, latest_values
from icubench.inputs.samples import HourlySamples
from icubench.methods.fitted import FittedModel

MOST_REASONS = 3
_OF_THE_PERSON = {"age": ("Age", "years"), "sex": ("Sex", "")}


def _shown(name: str, value: float | None) -> str:
    """A name without a value is one of a model's own summaries, such as the hour."""
    if value is None:
        return name
    label, unit = _OF_THE_PERSON.get(name) or (VARIABLES[name].label, VARIABLES[name].unit)
    if np.isnan(value):
        return f"{label} not measured"
    if name == "sex":
        return f"{label} {'male' if value else 'female'}"
    return f"{label} {value:.4g} {unit}".rstrip()


def _shares(fitted: FittedModel, samples: HourlySamples) -> list[dict[str, float]]:
    kind = kind_named(fitted.about["kind"])
    if not kind.has_importance:
        return [{}] * len(samples)
    if kind.contributions and fitted.type == "binary":
        return fitted.contributions(samples)
    changes = effects(fitted, samples)
    return [dict(zip(changes, row, strict=True)) for row in np.column_stack(list(changes.values())).tolist()]


def reasons(fitted: FittedModel, samples: HourlySamples) -> list[str]:
    """For each sample, the variables that move its prediction most, with their latest values."""
    latest = latest_values(samples)
    texts = []
    for at, shares in enumerate(_shares(fitted, samples)):
        largest = sorted(shares, key=lambda name: -abs(shares[name]))[:MOST_REASONS]
        said = [
            f"{_shown(name, latest[name][at] if name in latest else None)} ({'up' if shares[name] > 0 else 'down'})"
            for name in largest
            if abs(shares[name]) > 1e-6
        ]
        texts.append("; ".join(said))
    return texts
