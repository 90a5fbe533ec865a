"""A case as a model reads it. The chart notes all that it hands out, so that explanations can be checked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import floor, inf, log10
from statistics import fmean, linear_regression
from typing import Any

from icubench.config.llm_methods import Encoding
from icubench.config.variables import VARIABLES
from icubench.inputs.case import Case

FACT_LABELS = {
    "pain_max_last1h": "Highest pain score, last hour (0-10)",
    "rass_window_last1h": "RASS range, last hour",
    "map_median_last1h": "Median MAP, last hour (mmHg)",
    "hr_median_last1h": "Median heart rate, last hour (bpm)",
    "has_map_coverage_last1h": "MAP was monitored, last hour (1 = yes)",
    "map_covered_minutes_last1h": "Minutes of MAP monitoring, last hour",
    "map_low_minutes_last1h_thr65": "Minutes with MAP under 65, last hour",
    "map_low_minutes_last1h_thr60": "Minutes with MAP under 60, last hour",
    "sofa_total": "SOFA total",
    "sofa_resp": "SOFA respiration",
    "sofa_coag": "SOFA coagulation",
    "sofa_liver": "SOFA liver",
    "sofa_cardiovascular": "SOFA cardiovascular",
    "sofa_cns": "SOFA nervous system",
    "sofa_renal": "SOFA renal",
    "lactate_latest_6h": "Latest lactate, 6 h (mmol/L)",
    "urine_output_mlkghr_6h": "Urine output, 6 h (mL/kg/h)",
    "norepi_eq_dose_max_1h": "Highest norepinephrine equivalent, last hour (mcg/kg/min)",
    "spo2_latest_1h": "Latest SpO2, last hour (%)",
    "temperature_latest_4h": "Latest temperature, 4 h (°C)",
    "wbc_latest_24h": "Latest white cell count, 24 h (K/uL)",
    "rhythm_recent_6h": "Latest heart rhythm, 6 h",
}

# PULSE's ranges call a healthy adult's urine output very high, pure oxygen normal, and most women anemic.
URINE_PER_KG = (0.5, 3.0)
URINE_WITHOUT_WEIGHT = (30, 200)
ROOM_AIR = (21, 21)
UNRANGED = (-inf, inf)
NO_RANGE = "no reference range"
HEMOGLOBIN = {"Female": (12, 15.5), "Male": (13.5, 17.5), None: (12, 17.5)}


@lru_cache(maxsize=1 << 16)
def number(value: float) -> str:
    """Three significant digits, and never an exponent."""
    return f"{value:.0f}" if abs(value) >= 100 else f"{float(f'{value:.3g}') + 0:.5f}".rstrip("0").rstrip(".")


def percent(share: float) -> str:
    """Three digits of the distance from 0 or 100, since rare outcomes are told apart only there."""
    distance = 100 * min(share, 1 - share)
    places = min(2 - floor(log10(distance)), 6) if distance > 0 else 1
    return f"{100 * share:.{places}f}".rstrip("0").rstrip(".")


def _span(limits: tuple[float, float]) -> str:
    return " to ".join(dict.fromkeys(map(number, limits)))


def reference(name: str) -> str:
    """A variable's corrected range with its unit, for any patient."""
    variable = VARIABLES[name]
    unranged = ", ".join(filter(None, [variable.unit, NO_RANGE]))
    return {
        "urine": f"{_span(URINE_PER_KG)} mL/kg/h, or about {_span(URINE_WITHOUT_WEIGHT)} mL/h; listed in mL/h",
        "fio2": f"{_span(ROOM_AIR)} % (room air)",
        "hgb": f"{_span(HEMOGLOBIN['Female'])} g/dL in women, {_span(HEMOGLOBIN['Male'])} in men",
    }.get(name, f"{_span(variable.normal)} {variable.unit}".strip() if variable.normal else unranged)


@dataclass(frozen=True)
class Series:
    """One variable over the window. A value is measured in its hour, carried from an earlier one, or None."""

    name: str
    hours: Sequence[int]
    measured: Sequence[float | None]
    carried: Sequence[float | None]
    normal: tuple[float, float]
    earlier: int | None = None  # the hour of the last measurement before the window
    weight: float | None = None  # set where values are also to be told per kg

    @property
    def label(self) -> str:
        return VARIABLES[self.name].label

    @property
    def unit(self) -> str:
        return VARIABLES[self.name].unit

    @property
    def has_range(self) -> bool:
        return self.normal != UNRANGED

    @property
    def reference(self) -> str:
        return _span(self.normal) if self.has_range else "none"

    @property
    def values(self) -> list[float]:
        return [value for value in self.carried if value is not None]

    @property
    def mean(self) -> float:
        return round(fmean(self.values), 9)  # a mean of equal values on a limit must not drift past it

    @property
    def last(self) -> float:
        return self.values[-1]

    @property
    def _ages(self) -> list[int]:
        """Hours since each measurement that the window shows, oldest first."""
        hours = [hour for hour, value in zip(self.hours, self.measured, strict=True) if value is not None]
        if self.measured[0] is None and self.carried[0] is not None:
            hours.insert(0, self.hours[0] - 1 if self.earlier is None else self.earlier)
        return [self.hours[-1] - hour for hour in hours]

    @property
    def age(self) -> int:
        return self._ages[-1]

    @property
    def first_age(self) -> int:
        return self._ages[0]

    @property
    def level(self) -> str:
        """Of the last value as it is printed. It has no degree: a range's width says nothing about danger."""
        if not self.has_range:
            return NO_RANGE
        last = float(number(self.last))
        (low, high) = (float(number(limit)) for limit in self.normal)
        return "low" if last < low else "high" if last > high else "normal"

    @property
    def change(self) -> str:
        first = float(number(self.values[0]))
        last = float(number(self.last))
        return "up from" if last > first else "down from" if last < first else "also"

    @property
    def imputed(self) -> int:
        return sum(value is None for value in self.measured)

    @property
    def cells(self) -> list[str]:
        pairs = zip(self.measured, self.carried, strict=True)
        return ["-" if value is None else number(value) + ("*" if fresh is None else "") for fresh, value in pairs]

    @property
    def deviation(self) -> float:
        """How far the mean lies outside the reference range, in widths of that range. Negative is below."""
        low, high = self.normal
        return (min(self.mean - low, 0) + max(self.mean - high, 0)) / (high - low or high)

    def category(self, encoding: Encoding) -> str:
        if self.deviation == 0:
            return "normal" if self.has_range else NO_RANGE
        degree = "slightly" if round(abs(self.deviation), 9) <= encoding.slight_margin else "very"
        return f"{degree} {'low' if self.deviation < 0 else 'high'}"

    def trend(self, encoding: Encoding) -> str:
        hours = [hour for hour, value in zip(self.hours, self.carried, strict=True) if value is not None]
        if len(hours) < encoding.trend_points:
            return "stable"
        slope = linear_regression(hours, self.values).slope
        scale = encoding.trend_scale.get(self.name) or abs(self.mean) or 1.0
        steps = sum(100 * abs(slope) / scale > limit for limit in encoding.trend_percent)
        if not steps:
            return "stable"
        return f"{('slowly', 'moderately', 'rapidly')[steps - 1]} {'increasing' if slope > 0 else 'decreasing'}"


class Chart:
    def __init__(self, case: Case, corrected: bool = False) -> None:
        self.case = case
        self.corrected = corrected
        self.hours = case.hours
        self.names = list(case.carried)  # the hourly variables that were chosen
        self.shown: dict[str, list[float]] = {}  # numbers, in time order, by variable or fact
        self.shown_as_words: dict[str, list[float]] = {}  # values of which only "high" or "low" was told
        self.shown_before: dict[str, list[float]] = {}  # numbers from before the window

    def normal(self, name: str) -> tuple[float, float]:
        weight = self.case.static.get("weight")
        if self.corrected and name == "urine":
            return (weight * URINE_PER_KG[0], weight * URINE_PER_KG[1]) if weight else URINE_WITHOUT_WEIGHT
        if self.corrected and name in ("fio2", "hgb"):
            return ROOM_AIR if name == "fio2" else HEMOGLOBIN[self.case.static.get("sex")]
        return VARIABLES[name].normal or UNRANGED

    def _chosen(self, names: Iterable[str] | None) -> list[str]:
        return self.names if names is None else [name for name in names if name in self.case.carried]

    def _series(self, names: Iterable[str]) -> list[Series]:
        case = self.case
        weights = {"urine": case.static.get("weight")} if self.corrected else {}
        return [
            Series(
                name,
                case.hours,
                case.measured[name],
                case.carried[name],
                self.normal(name),
                case.earlier.get(name),
                weights.get(name),
            )
            for name in names
            if self.has(name)
        ]

    def has(self, name: str) -> bool:
        return any(value is not None for value in self.case.carried.get(name, ()))

    def knows(self, name: str) -> bool:
        """From before admission too."""
        return self.has(name) or (name == "crea" and bool(self.case.baselines))

    def baselines(self, names: Iterable[str] | None = None) -> list[tuple[int, float, bool]]:
        """Earlier creatinines that the window does not show, as (hours ago, value, from before admission)."""
        case = self.case
        if "crea" not in self._chosen(names) or not case.baselines:
            return []
        carried_in = case.earlier.get("crea") if case.measured["crea"][0] is None else None
        found = [(hour, value) for hour, value in case.baselines if hour != carried_in]
        self.shown_before["crea"] = [value for _, value in found]
        return [(case.hour - hour, value, hour < 0) for hour, value in found]

    def patient(self) -> dict[str, Any]:
        known = {name: value for name, value in self.case.static.items() if value is not None}
        self.shown |= {name: [value] for name, value in known.items() if name != "sex"}
        return known

    def series(self, names: Iterable[str] | None = None) -> list[Series]:
        """Those of `names` that have a value."""
        found = self._series(self._chosen(names))
        self.shown |= {series.name: series.values for series in found}
        return found

    def unmeasured(self, names: Iterable[str] | None = None) -> list[str]:
        return [VARIABLES[name].label for name in self._chosen(names) if not self.knows(name)]

    def remarkable(self) -> list[str]:
        """Variables with any value out of range or with no range, and creatinine, which can mean injury within it."""
        names = [
            series.name
            for series in self._series(self.names)
            if series.name == "crea"
            or not series.has_range
            or min(series.values) < series.normal[0]
            or max(series.values) > series.normal[1]
        ]
        if self.knows("crea") and not self.has("crea"):
            names.append("crea")
        return names

    def abnormal(self) -> list[Series]:
        """Variables whose mean is out of range, the furthest first. Their numbers do not count as shown."""
        found = [series for series in self._series(self.names) if series.deviation]
        self.shown_as_words |= {series.name: [series.mean] for series in found}
        return sorted(found, key=lambda series: -abs(series.deviation))

    def facts(self, names: Iterable[str]) -> list[tuple[str, str]]:
        """MIMIC-DOS's features as (label, value)."""
        lines = []
        for name in names:
            value = self.case.facts.get(name)
            if isinstance(value, int | float):
                self.shown[name] = [float(value)]
            text = "not available" if value is None else value if isinstance(value, str) else number(value)
            lines.append((FACT_LABELS[name], text))
        return lines
