"""Invented ICU stays with correlated physiology and planted onsets. No row comes from a real patient.

Each stay has a severity that moves its values and its risks. An onset is announced by a drift of some hours,
which false alarms imitate, and is then made certain by one measurement, so that its hour can serve as an oracle.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

# name: typical value, spread, shift for one unit of severity (in spreads), hours between measurements, decimals
_SIGNS = {
    "hr": (84, 10, 0.7, 1, 0),
    "map": (80, 7, -0.4, 1, 0),
    "resp": (18, 3, 0.6, 1, 0),
    "o2sat": (97, 1.3, -0.5, 1, 0),
    "temp": (36.9, 0.35, 0.1, 4, 1),
    "glu": (130, 25, 0.3, 6, 0),
    "lact": (1.6, 0.4, 0.9, 6, 1),
    "ph": (7.39, 0.04, -0.5, 12, 2),
    "pco2": (40, 5, 0.1, 12, 0),
    "be": (0, 2.5, -0.6, 12, 0),
    "cai": (1.14, 0.06, -0.2, 12, 2),
    "bun": (21, 5, 0.7, 12, 0),
    "k": (4.1, 0.35, 0.2, 12, 1),
    "na": (139, 3, 0, 12, 0),
    "cl": (104, 4, 0.1, 12, 0),
    "bicar": (24, 3, -0.5, 12, 0),
    "ca": (8.5, 0.5, -0.3, 12, 1),
    "mg": (2, 0.2, 0, 12, 1),
    "phos": (3.4, 0.6, 0.3, 12, 1),
    "wbc": (10, 2.2, 0.4, 12, 1),
    "hgb": (10.8, 1.4, -0.3, 12, 1),
    "mch": (30, 1.8, 0, 24, 1),
    "mchc": (33, 1.2, 0, 24, 1),
    "mcv": (90, 5, 0, 24, 0),
    "inr_pt": (1.25, 0.15, 0.5, 24, 1),
    "ptt": (33, 5, 0.4, 24, 1),
    "alb": (3.2, 0.4, -0.6, 48, 1),
    "alp": (90, 20, 0.2, 48, 0),
    "alt": (38, 9, 0.4, 48, 0),
    "ast": (45, 10, 0.5, 48, 0),
    "bili": (0.6, 0.08, 0.3, 48, 1),
    "neut": (76, 6, 0.4, 48, 0),
    "lymph": (14, 3, -0.4, 48, 0),
    "crp": (60, 14, 0.6, 96, 0),
    "fgn": (350, 70, 0, 96, 0),
    "ck": (160, 35, 0.3, 96, 0),
    "ckmb": (5, 1, 0.3, 192, 1),
    "tnt": (0.05, 0.01, 0.5, 192, 2),
    "bnd": (4, 1, 0.4, 192, 0),
    "bili_dir": (0.25, 0.05, 0.3, 192, 1),
    "methb": (0.8, 0.15, 0, 192, 1),
}
# What each kind of trouble does beforehand, in spreads.
_DRIFTS = {
    "sepsis": {"hr": 2, "temp": 3.5, "resp": 2, "wbc": 2.5, "lact": 1.5, "map": -0.8, "crp": 3},
    "aki": {"bun": 2.5, "k": 2, "map": -1, "hr": 0.8, "phos": 1.5},
    "shock": {"hr": 1.8, "lact": 3, "o2sat": -1, "be": -1.5},
}
_RHYTHMS = ("SR (Sinus Rhythm)", "ST (Sinus Tachycardia) ", "AF (Atrial Fibrillation)")


@dataclass
class Population:
    stays: pl.DataFrame  # stay, patient, age, sex, height, weight, minutes, day, died, aki_onset, sepsis_onset
    events: pl.DataFrame  # stay, variable, minute, value; `norepi` rows are hourly rates, `abx` rows are doses


def rhythm(code: pl.Expr) -> pl.Expr:
    return code.cast(pl.Int64).replace_strict(dict(enumerate(_RHYTHMS)), default=None)


class _Stay:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.severity = rng.normal()
        self.hours = int(np.clip(rng.lognormal(3.7 + 0.1 * self.severity, 0.4), 10, 200))
        self.clock = np.arange(self.hours)
        self.age = int(np.clip(rng.normal(63 + 4 * self.severity, 14), 18, 89))
        self.male = rng.random() < 0.55
        self.height = round(rng.normal(176 if self.male else 163, 7))
        self.weight = round(float(np.clip(rng.normal(84 if self.male else 70, 12), 45, 150)))
        self.sepsis = self._onset(-0.7, 10)
        # Kidney injury and shock raise SOFA too, so in a septic stay they come after the planted onset.
        self.aki = self._onset(-0.4, max(10, (self.sepsis or 0) + 2))
        self.shock = self._onset(-0.2, max(12, (self.sepsis or 0) + 2))
        self.died = self._happens(-1.3 + 0.7 * self.severity + 0.6 * (self.shock is not None))
        self.drift = {kind: self._drift(getattr(self, kind)) for kind in _DRIFTS}
        self.rows: list[tuple[str, np.ndarray, np.ndarray]] = []

    def _happens(self, log_odds: float) -> bool:
        return bool(self.rng.logistic() < log_odds + 0.7 * self.severity)

    def _onset(self, log_odds: float, earliest: int) -> int | None:
        latest = min(self.hours - 1, 160)
        return int(self.rng.integers(earliest, latest)) if earliest < latest and self._happens(log_odds) else None

    def _drift(self, onset: int | None) -> np.ndarray:
        false_alarm = np.exp(-(((self.clock - self.rng.uniform(-self.hours, 2 * self.hours)) / 5) ** 2)) * 0.8
        if onset is None:
            return false_alarm
        return np.clip((self.clock - onset + 12) / 12, 0, 1) * self.rng.uniform(0.2, 1.2)

    def _times(self, every: int, *also: int | None) -> np.ndarray:
        regular = self.clock[self.rng.integers(every) :: every]
        return np.union1d(regular, np.array([hour for hour in also if hour is not None], dtype=int))

    def _record(self, name: str, hours: np.ndarray, values: np.ndarray | float, minute: int = 10) -> None:
        self.rows.append((name, hours * 60 + minute, np.broadcast_to(values, hours.shape).astype(float)))

    def _wander(self) -> np.ndarray:
        smooth = np.convolve(self.rng.normal(size=self.hours + 3), [0.5] * 4, "valid")
        return 0.6 * self.rng.normal() + 0.55 * smooth + 0.3 * self.rng.normal(size=self.hours)

    def signs(self) -> None:
        for name, (typical, spread, shift, every, decimals) in _SIGNS.items():
            z = self._wander() + shift * self.severity
            z += sum(effects.get(name, 0) * self.drift[kind] for kind, effects in _DRIFTS.items())
            values = np.clip(
                typical + spread * z, -20 if name == "be" else typical / 5, 100 if name == "o2sat" else None
            )
            if name == "map":
                dips = self.rng.random(self.hours) < 0.05
                if self.shock is not None:
                    dips[self.shock - 8 : self.shock] |= self.rng.random(8) < 0.3
                values = np.where(dips, self.rng.uniform(54, 64, self.hours), values)
                pulse = self.rng.normal(55, 8) + self.rng.normal(0, 4, self.hours)
                self._record("sbp", self.clock, (values + pulse * 2 / 3).round())
                self._record("dbp", self.clock, (values - pulse / 3).round())
            hours = self._times(every)
            self._record(name, hours, values[hours].round(decimals))

    def organs(self) -> None:
        def after(onset: int | None, hours: np.ndarray) -> np.ndarray:
            return hours >= (self.hours if onset is None else onset)

        rng = self.rng
        hours = self._times(12, 1, self.aki)
        crea = rng.uniform(0.6, 1) + rng.uniform(0, 0.08, hours.size) + 0.08 * self.drift["aki"][hours]
        self._record("crea", hours, (crea + after(self.aki, hours) * rng.uniform(0.6, 1.5)).round(2))
        hours = self._times(12, 1, self.sepsis)
        platelets = np.where(after(self.sepsis, hours), rng.uniform(55, 85), rng.uniform(180, 330))
        self._record("plt", hours, (platelets + rng.uniform(0, 10, hours.size)).round())
        flow = np.maximum(1.25 + 0.3 * self._wander() - 0.6 * self.drift["aki"], 0.6)
        self._record("urine", self.clock, np.ceil(flow * self.weight))
        hours = self._times(12)
        self._record("po2", hours, rng.uniform(100, 130, hours.size).round())
        self._record("fio2", hours, rng.choice([21, 24], hours.size))
        for name, normal in (("egcs", 4), ("vgcs", 5), ("mgcs", 6)):
            self._record(name, self.clock[::8], normal)

    def bedside(self) -> None:
        hours = self._times(2)
        rng = self.rng
        self._record("pain", hours, rng.choice([0, 2, 5], hours.size, p=[0.75, 0.15, 0.1]))
        self._record("rass", hours, rng.choice([0, -1, -2, 1], hours.size, p=[0.6, 0.2, 0.1, 0.1]))
        self._record("rhythm", self.clock[::4], rng.choice(3, p=[0.7, 0.15, 0.15]))

    def treatment(self) -> None:
        if self.shock is not None:
            hours = self.clock[self.shock : self.shock + self.rng.integers(4, 16)]
            self._record("norepi", hours, self.rng.uniform(0.04, 0.25, hours.size).round(2))
        if self.sepsis is not None:
            start = self.sepsis + int(self.rng.integers(0, 2))
            self._record("culture", np.array([start]), 1, minute=5)
            self._record("abx", np.arange(start, start + 96, 8), 1, minute=20)


def population(stays: int, seed: int) -> Population:
    rng = np.random.default_rng(seed)
    table: list[dict[str, Any]] = []
    names = []
    lengths = []
    minutes = []
    values = []
    patient = 0
    day = 0
    for number in range(stays):
        stay = _Stay(rng)
        stay.signs()
        stay.organs()
        stay.bedside()
        stay.treatment()
        row: dict[str, Any] = {"age": stay.age, "sex": "M" if stay.male else "F"}
        # One stay in ten is a readmission of the survivor before it, weeks later.
        if table and not table[-1]["died"] and rng.random() < 0.1:
            day += int(rng.integers(40, 90))
            row = {name: table[-1][name] for name in row}
        else:
            patient = patient + 1
            day = int(rng.integers(0, 3650))
        row |= {"height": stay.height, "weight": stay.weight, "minutes": stay.hours * 60 - 20, "day": day}
        row |= {"stay": number, "patient": patient, "died": stay.died}
        table.append(row | {"aki_onset": stay.aki, "sepsis_onset": stay.sepsis})
        for name, times, readings in stay.rows:
            names.append((number, name))
            lengths.append(times.size)
            minutes.append(times)
            values.append(readings)
    series = pl.DataFrame(names, schema=["stay", "variable"], orient="row")
    events = series[np.repeat(np.arange(len(lengths)), lengths)].with_columns(
        minute=np.concatenate(minutes), value=np.concatenate(values)
    )
    onsets = {"aki_onset": pl.Int64, "sepsis_onset": pl.Int64}
    return Population(pl.DataFrame(table, schema_overrides=onsets, infer_schema_length=None), events)
