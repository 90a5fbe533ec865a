"""What a model's output owes to each variable, found by changing that variable below the model's own features."""

import math
from dataclasses import dataclass, replace

import numpy as np

from icubench.config.variables import VARIABLES
from icubench.inputs.arrays import Arrays, PooledArrays, Taken
from icubench.inputs.events import Events
from icubench.inputs.samples import HourlySamples
from icubench.methods.calibration import log_odds
from icubench.methods.fitted import FittedModel

LARGE = 0.2  # the share of its reliance from which a model is not itself without some variables
MOST_SAMPLES = 300
MOST_NAMED = 8
_STATIC_RANGES = {"age": (45.0, 80.0), "sex": (0.0, 1.0), "height": (160.0, 180.0), "weight": (60.0, 100.0)}


@dataclass(frozen=True, kw_only=True)
class _Replaced(Arrays):
    """One variable has this value in every hour. NaN stands for never measured."""

    original: Arrays
    replaced: str
    value: float

    def take(self, rows: np.ndarray) -> Taken:
        values, missing = super().take(rows)
        if self.replaced in self.variables:
            at = self.variables.index(self.replaced)
            values[..., at] = self.value
            missing[..., at : at + 1] = np.isnan(self.value)  # a static variable has no flag
        return values, missing

    def events(self, first_row: np.ndarray, hour: np.ndarray, most: int | None = None) -> Events:
        own = self.original.choosing(self.variables).events(first_row, hour, most)
        if self.replaced not in self.variables:
            return own
        at = self.variables.index(self.replaced)
        count = 0 if np.isnan(self.value) else len(hour)
        given = Events(np.arange(count), 60 * hour[:count], np.full(count, at), np.full(count, self.value, np.float32))
        return Events.joined([own.take(own.variable != at), given])


def _replacing(arrays: Arrays | PooledArrays, name: str, value: float) -> Arrays | PooledArrays:
    if isinstance(arrays, PooledArrays):
        return PooledArrays(tuple(_replacing(part, name, value) for part in arrays.parts))
    return _Replaced(arrays.folder, arrays.variables, original=arrays, replaced=name, value=value)


def _scores(fitted: FittedModel, samples: HourlySamples, name: str = "", value: float = np.nan) -> np.ndarray:
    """A number, or the log-odds of a risk, which for a time is that of the last horizon."""
    given = fitted.predict(replace(samples, arrays=_replacing(samples.arrays, name, value)))
    return given if fitted.type == "number" else log_odds(given.reshape(len(samples), -1)[:, -1])


def latest_values(samples: HourlySamples) -> dict[str, np.ndarray]:
    """NaN where a variable was not measured so far."""
    return dict(zip(samples.variables, samples.windows(slice(None), 1)[0][:, 0].T, strict=True))


def effects(fitted: FittedModel, samples: HourlySamples) -> dict[str, np.ndarray]:
    """How much higher each sample's score is than it would be had the variable never been measured."""
    whole = _scores(fitted, samples)
    return {
        name: np.zeros(len(samples)) if np.isnan(values).all() else whole - _scores(fitted, samples, name)
        for name, values in latest_values(samples).items()
    }


def _shares(changes: dict[str, np.ndarray]) -> dict[str, float]:
    sizes = {name: float(np.abs(each).mean()) for name, each in changes.items()}
    total = sum(sizes.values())
    return {name: round(size / total, 3) if total > 1e-9 else 0.0 for name, size in sizes.items()}


def _some(samples: HourlySamples) -> HourlySamples:
    return samples.take(np.arange(0, len(samples), math.ceil(len(samples) / MOST_SAMPLES)))


def at_home(fitted: FittedModel, samples: HourlySamples) -> dict[str, float]:
    """Each variable's share of the change that losing it makes."""
    return _shares(effects(fitted, _some(samples)))


def _usual_range(name: str) -> tuple[float, float]:
    if name in _STATIC_RANGES:
        return _STATIC_RANGES[name]
    variable = VARIABLES[name]
    low, high = variable.normal or variable.plausible
    if not np.isfinite([low, high]).all():
        return 0.0, 1.0
    width = high - low  # patients in an ICU lie well outside what is normal
    return max(low - width, variable.plausible[0]), min(high + width, variable.plausible[1])


def without_a_card(fitted: FittedModel, samples: HourlySamples) -> dict[str, float]:
    """Each variable's share of the change between a low and a high value. It needs no value of the site's."""
    some = _some(samples)
    changes = {}
    for name in some.variables:
        low, high = _usual_range(name)
        changes[name] = _scores(fitted, some, name, high) - _scores(fitted, some, name, low)
    return _shares(changes)


def in_words(lacking: dict[str, float]) -> str:
    named = [f"{name} ({lacking[name]:.1%})" for name in sorted(lacking, key=lambda name: -lacking[name])[:MOST_NAMED]]
    if len(lacking) > MOST_NAMED:
        named.append(f"{len(lacking) - MOST_NAMED} more")
    return f"{', '.join(named)}, on which the model relies for {min(sum(lacking.values()), 1):.0%}"
