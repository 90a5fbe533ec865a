"""The explanation checker on generated explanations of real cases: true ones, and each with one planted error."""

import random
from collections import defaultdict
from statistics import fmean

from icubench.inputs.case import Case
from icubench.solvers.chart import Chart, Series, number
from icubench.solvers.checker import check

VALUE = ("{name} is {x} {unit}", "{name} of {x}", "{name} ({x} {unit})", "{name} reached {x}", "{name}: {x}")
WORD = ("{name} is {x}", "{x} {name}", "{name} remains {x}", "{name} is clearly {x}")


def _say(forms: tuple[str, ...], series: Series, x: str, chance: random.Random) -> str:
    return chance.choice(forms).format(name=series.label, unit=series.unit, x=x)


def _level(series: Series) -> str | None:
    sides = {
        "low" if value < series.normal[0] else "elevated" if value > series.normal[1] else "normal"
        for value in series.values
    }
    return sides.pop() if len(sides) == 1 and series.name != "fio2" else None


def _direction(series: Series) -> str | None:
    values = series.values
    if values[0] == values[-1]:
        return None
    return "rising" if values == sorted(values) else "falling" if values == sorted(values, reverse=True) else None


def _explanations(shown: list[Series], hidden: Series, chance: random.Random) -> dict[str, str]:
    """By the kind of error; "none" is the true explanation."""
    one, other = chance.sample(shown, 2)
    true = {"value": _say(VALUE, one, number(chance.choice(one.values)), chance)}
    wrong = max(map(abs, other.values)) * chance.uniform(1.2, 2) + 1
    false = {
        "value": _say(VALUE, other, number(wrong), chance),
        "variable": _say(VALUE, hidden, number(hidden.mean), chance),
    }
    opposite = {"low": "elevated", "elevated": "normal", "normal": "low", "rising": "falling", "falling": "rising"}
    for kind, judge in {"level": _level, "direction": _direction}.items():
        if clear := [(series, word) for series in shown if (word := judge(series))]:
            series, word = chance.choice(clear)
            true[kind], false[kind] = (_say(WORD, series, x, chance) for x in (word, opposite[word]))
    texts = {"none": list(true.values())}
    texts |= {kind: list((true | {kind: sentence}).values()) for kind, sentence in false.items()}
    return {
        kind: chance.choice([". ", ", ", ", and "]).join(chance.sample(parts, len(parts)))
        for kind, parts in texts.items()
    }


def measure(cases: list[Case]) -> dict[str, float]:
    """The share of explanations that are flagged, by the kind of error in them."""
    chance = random.Random(0)
    flagged = defaultdict(list)
    for case in cases:
        present = Chart(case).series()
        if len(present) >= 3:
            hidden = chance.choice(present)
            chart = Chart(case)
            shown = chart.series(series.name for series in present if series is not hidden)
            for kind, text in _explanations(shown, hidden, chance).items():
                flagged[kind].append(any(not claim.supported for claim in check(text, chart)))
    return {kind: fmean(results) for kind, results in flagged.items()}
