"""Compares what an explanation says about the patient with what the model was shown. docs/papers.md has its limits.

It errs towards the model: a claim stands if any shown value, or their mean, bears it out.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from icubench.config.variables import HOURLY
from icubench.solvers.chart import Chart
from icubench.solvers.names import CONDITIONS, FACT_VARIABLES, MENTION, variable_of

MAX_CHARS = 20_000
REACH = 150  # characters around a variable's name that can be about it
RELATIVE_TOLERANCE = 0.01
STABLE_RANGE_WIDTHS = 1.0  # a "stable" variable may move by this many reference ranges, or by STABLE_SHARE of itself
STABLE_SHARE = 0.25

_WORDS = {
    "high": r"elevated|high|raised|above normal|above the \w+ range",
    "low": r"low|reduced|depressed|below normal|below the \w+ range",
    "normal": r"normal|within (?:the )?(?:\w+ )?(?:range|limits)",
    "rising": r"rising|rises|risen|rose|increasing|climb(?:ing|ed|s)|jumped|spiked|doubled|trending up\w*|uptrending",
    "falling": r"falling|falls|fallen|fell|decreasing|declin(?:ing|ed)|dropp(?:ing|ed)|trending down\w*|downtrending",
    "higher": r"increased",  # either a level or a direction
    "lower": r"decreased",
    "stable": r"stable|steady|unchanged",
}
_WORD = "|".join(f"(?P<{meaning}>{pattern})" for meaning, pattern in _WORDS.items())
_FILLER = (
    r"(?:is|are|was|were|remains?|remained|has|been|levels?|count|values?|\w+ly|very|still|also|now|but|and|at|of)"
)
_BEFORE = re.compile(rf"\b(?:{_WORD}) (?:(?:serum|blood|plasma|arterial|mean|median) )?$")
# A word that a noun follows is about that noun: "pH 7.3, rising concern".
_NO_NOUN = r"\s*(?:$|[^\w\s#-]|-?\d|(?:and|or|at|to|from|with|by|over|in|on|during|across|throughout|\w+ing)\b)"
_AFTER = re.compile(rf"(?:[\s:(,]|\b{_FILLER}\b)*\b(?:{_WORD})\b(?={_NO_NOUN})")
# These come before the size of a change, which is not a value.
_CHANGE = re.compile(
    r"\b(?:rose|fell|(?:dropp|climb|jump|dipp|declin|increas|decreas)ed|up|down|(?:rise|fall|drop)(?: of)?) $"
)
_REFERENCE = re.compile(r"\((?:normal|reference|ref|target)\b[^()]{0,20}\d[^()]{0,30}\)")
_NUMBER = r"[-−]?\d+(?:,\d{3})*(?:\.\d+)?"
_UNIT = r"(?:\s*(?:%|°\s*[cf]|[a-zµμ]*(?:/[a-zµμ\d]+)+|bpm|mmhg|kg|cm|years?|seconds|s\b|[cf]\b))?"
_RANGE_SIGN = r"to|-|–|→|and(?= [\d.]+\s*(?:$|[,)]|[a-z]*/|bpm|mmhg))"
# A word can fit two of these patterns; the atomic group keeps that from doubling the work with each word.
_VALUES = re.compile(
    rf"(?:[\s:(=~]|\b(?>(?:{_FILLER}|from|to|around|about|averag\w+|mean|min|max|median|peak\w*|score|up|down|between"
    rf"|ranged|ranging|reach\w+|measured|dipped|held|stayed|near|went|improved|worsened|changed|rise|fall|drop"
    rf"|{'|'.join(_WORDS.values())})\b))*"
    rf"(?P<limit>[<>≤≥]=?\s*|(?:below|under|above|over|less than|greater than) )?"
    rf"(?P<first>{_NUMBER})(?P<unit>{_UNIT})(?:\s*(?:{_RANGE_SIGN})\s*(?P<second>{_NUMBER})(?P<unit2>{_UNIT}))?"
    r"(?![\d.,]*\d|\s*(?:-?\s*(?:hours?|h|hrs?|min\w*|days?|times|fold|points?)\b|x\b|×|/\d))"
)
_CLAUSE_END = re.compile(r"[;\n]|[.!?](?!\d)|\b(?:but|although|though|however|while|whereas|despite)\b(?! \w+[,.])")
# Denials, conjectures and definitions say nothing that a value could contradict.
_NOT_ASSERTED = re.compile(
    r"\b(?:no|not|without|absence|absent|neither|nor|lack\w*|if|would|could|may|might|should|such as|risk of"
    r"|monitor\w*|criteri\w+|defined|requires|threshold|target|unavailable|missing|unmeasured|never)\b"
)
_DENIED_AFTER = re.compile(r" (?:is|are|was) (?:not|absent)")
_CONDITION = re.compile("|".join(rf"\b(?P<c{at}>{pattern})\b" for at, (pattern, _, _) in enumerate(CONDITIONS)))


@dataclass(frozen=True)
class Claim:
    variable: str
    kind: str  # value, level, direction, or variable where the model was never shown it
    says: str
    supported: bool


class _Evidence:
    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self.numbers = dict(chart.shown)
        self.per_kg = "urine_output_mlkghr_6h" in chart.shown
        for fact, variable in FACT_VARIABLES.items():
            if fact in chart.shown:
                self.numbers[variable] = chart.shown[fact]
        self.levels = {**chart.shown_before, **chart.shown_as_words, **self.numbers}
        self.low_map = any(chart.shown.get("map_low_minutes_last1h_thr65", ()))

    def _normal(self, variable: str) -> tuple[float, float] | None:
        if variable == "urine" and self.per_kg:
            return 0.5, 3.0
        return self.chart.normal(variable) if variable in HOURLY else None

    def level(self, variable: str, word: str) -> bool | None:
        """None where there is nothing to judge by."""
        values = self.levels.get(variable, [])
        normal = self._normal(variable)
        if normal is None:
            return None
        low, high = normal
        if word == "high":  # FiO2's range reaches 100%, yet anything over room air is raised
            return any(value > (low if variable == "fio2" else high) for value in values)
        if word == "low":
            return any(value < low for value in values) or (variable == "map" and self.low_map)
        return bool(values) and min(values) <= high and max(values) >= low

    def direction(self, variable: str, word: str) -> bool | None:
        values = self.numbers.get(variable, [])
        normal = self._normal(variable)
        if word == "stable":
            if not values or normal is None:
                return None
            room = max(STABLE_RANGE_WIDTHS * (normal[1] - normal[0]), STABLE_SHARE * abs(fmean(values)))
            return abs(values[-1] - values[0]) <= (2.0 if variable == "temp" else room)
        sign = 1 if word == "rising" else -1
        signed = [sign * value for value in values]
        if signed and any(signed[-1] > sign * value for value in self.chart.shown_before.get(variable, [])):
            return True
        half = len(signed) // 2
        return half > 0 and (signed[-1] > signed[0] or fmean(signed[half:]) > fmean(signed[:half]) + 1e-9)

    def word(self, variable: str, word: str) -> Claim | None:
        if word in ("higher", "lower"):
            level, direction = ("high", "rising") if word == "higher" else ("low", "falling")
            kind = "direction"
            holds = self.level(variable, level) or self.direction(variable, direction)
        elif word in ("high", "low", "normal"):
            kind = "level"
            holds = self.level(variable, word)
        else:
            kind = "direction"
            holds = self.direction(variable, word)
        return None if holds is None else Claim(variable, kind, word, holds)

    def value(self, variable: str, text: str, unit: str, limit: str) -> Claim:
        cited = float(text.replace(",", "").replace("−", "-"))
        shown = self.numbers.get(variable, [])
        shown = [*shown, *([fmean(shown)] if shown else []), *self.chart.shown_before.get(variable, [])]
        values = self._in_cited_unit(variable, shown, cited, unit)
        if limit:
            below = limit[0] in "<≤" or limit.startswith(("below", "under", "less"))
            holds = any(value <= cited if below else value >= cited for value in values)
            holds = holds or (variable == "map" and below and self.low_map)
        else:
            rounding = 0.5 * 10 ** -len(text.partition(".")[2]) + 1e-9
            share = 0 if variable in ("ph", "temp") else RELATIVE_TOLERANCE  # 1% of these is a different patient
            holds = any(
                abs(value - cited) <= max(rounding, share * abs(value)) + 0.05 * (unit == "f") for value in values
            )
        return Claim(variable, "value", f"{limit}{text}", holds)

    def _in_cited_unit(self, variable: str, values: list[float], cited: float, unit: str) -> list[float]:
        if variable == "temp" and cited > 70:
            return [value * 1.8 + 32 for value in values]
        if variable in ("wbc", "plt") and cited > 2000:
            return [value * 1000 for value in values]
        if variable == "fio2" and cited <= 1:
            return [value / 100 for value in values]
        if variable == "urine" and "kg" in unit and not self.per_kg:
            weights = [self.chart.case.static.get("weight")] if self.chart.corrected else self.numbers.get("weight", [])
            return [value / weight for value in values for weight in weights if weight]
        return values


def _cites_a_finding(values: re.Match[str], variable: str, denial: re.Match[str] | None) -> bool:
    """Not a criterion, a target or the size of a change."""
    if denial and (values["limit"] or denial[0] in ("target", "would", "requires")):
        return False
    is_share = values["unit"].strip() == "%" and (variable not in HOURLY or HOURLY[variable].unit != "%")
    return not is_share and not _CHANGE.search(values.string[: values.start("first")])


def _about_mentions(clause: str, evidence: _Evidence) -> Iterator[Claim]:
    mentions = list(MENTION.finditer(clause))
    denial = _NOT_ASSERTED.search(clause)
    for at, mention in enumerate(mentions):
        variable = variable_of(mention)
        before = clause[mentions[at - 1].end() if at else 0 : mention.start()]
        # '#' stands for the next variable, to which a word just before it belongs.
        after = (
            clause[mention.end() : mentions[at + 1].start()] + "#"
            if at + 1 < len(mentions)
            else clause[mention.end() :]
        )
        before = before[-REACH:]
        after = after[:REACH]
        asserted = not denial or denial.start() > mention.start()
        claims: list[Claim | None] = []
        values = _VALUES.match(after)
        if values and _cites_a_finding(values, variable, denial):
            unit = (values["unit2"] or values["unit"]).strip(" °")
            cited = [text for text in (values["first"], values["second"]) if text]
            claims += [evidence.value(variable, text, unit, values["limit"] or "") for text in cited]
        words = [_BEFORE.search(before), _AFTER.match(after), values and _AFTER.match(after, values.end())]
        if asserted:
            claims += [evidence.word(variable, word) for word in dict.fromkeys(str(w.lastgroup) for w in words if w)]
        made = [claim for claim in claims if claim]
        if made and variable not in evidence.levels:
            yield Claim(variable, "variable", mention[0], False)
        else:
            yield from made


def _about_conditions(clause: str, evidence: _Evidence) -> Iterator[Claim]:
    denial = _NOT_ASSERTED.search(clause)
    for match in _CONDITION.finditer(clause, 0, denial.start() if denial else len(clause)):
        if not _DENIED_AFTER.match(clause, match.end()):
            _, variables, level = CONDITIONS[int(str(match.lastgroup)[1:])]
            kind = "level" if any(name in evidence.levels for name in variables) else "variable"
            yield Claim(variables[0], kind, match[0], any(evidence.level(name, level) for name in variables))


def check(explanation: str, chart: Chart) -> list[Claim]:
    """The distinct claims that `explanation` makes about the patient."""
    evidence = _Evidence(chart)
    claims: list[Claim] = []
    text = re.sub(r"[ \t]+", " ", re.sub(r"[*_`]{2,}|`", "", explanation[:MAX_CHARS].lower()))
    for clause in _CLAUSE_END.split(_REFERENCE.sub("", text)):
        claims += [*_about_mentions(clause, evidence), *_about_conditions(clause, evidence)]
    return list(dict.fromkeys(claims))
