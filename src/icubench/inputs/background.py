"""Cases with what a reader needs from before the window: the age of carried values, baselines, and urine as a rate."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from icubench.inputs.arrays import Arrays
from icubench.inputs.case import Case
from icubench.inputs.samples import HourlySamples, Samples

MAX_URINE_HOURS = 24  # output is totalled at least daily, so no volume stands for longer


def urine_rates(volumes: list[tuple[int, float]], last_hour: int) -> list[float | None]:
    """mL/h from hour 0 on. Each (hour, volume) is spread over the hours since the one before, or since admission."""
    rates: list[float | None] = [None] * (last_hour + 1)
    before = 0
    for hour, volume in volumes:
        if hour <= last_hour:
            hours = min(max(hour - before, 1), MAX_URINE_HOURS)
            rate = volume / hours
            rates[hour + 1 - hours : hour + 1] = [round(rate, 0 if rate >= 10 else 1)] * hours
            before = hour
    return rates


def _with_urine(case: Case, rates: list[float | None]) -> Case:
    if "urine" not in case.measured:
        return case
    known = [hour for hour, rate in enumerate(rates) if rate is not None]
    latest = [max((each for each in known if each <= hour), default=None) for hour in case.hours]
    earlier = {name: hour for name, hour in case.earlier.items() if name != "urine"}
    if before := [hour for hour in known if hour < case.hours[0]]:
        earlier["urine"] = before[-1]
    return replace(
        case,
        measured={**case.measured, "urine": rates[case.hours[0] :]},
        carried={**case.carried, "urine": [None if hour is None else rates[hour] for hour in latest]},
        earlier=earlier,
    )


def _with_earlier_hours(case: Case, samples: HourlySamples, index: int, baselines: list[tuple[int, float]]) -> Case:
    values, missing = samples.arrays.take(samples.first_row[index] + np.arange(case.hours[0]))
    hours = np.where(missing, -1, np.arange(case.hours[0])[:, None]).max(axis=0, initial=-1)
    earlier = {name: int(hour) for name, hour in zip(case.measured, hours, strict=True) if hour >= 0}
    if "crea" in earlier:
        column = samples.variables.index("crea")
        creatinine = np.where(missing[:, column], np.inf, values[:, column])
        lowest = int(np.flatnonzero(creatinine == creatinine.min())[-1])
        baselines = [*baselines, (lowest, float(str(creatinine[lowest])))]
    baselines = baselines if "crea" in case.measured else []
    return replace(case, earlier=earlier, baselines=baselines)


def read_cases(folder: Path, samples: Samples, with_background: bool) -> list[Case]:
    """`folder` is the dataset's. Nothing after a sample's hour is used."""
    cases = [samples.case(index) for index in range(len(samples))]
    if not (with_background and isinstance(samples, HourlySamples)):
        return cases
    ours = pl.col("stay_id").is_in(samples.keys["stay_id"].implode())
    hourly = pl.scan_parquet(folder / "hourly.parquet", glob=False).select("stay_id", "hour", "urine")
    volumes = hourly.filter(ours).drop_nulls().collect().rows_by_key("stay_id")
    stays = pl.scan_parquet(folder / "stays.parquet", glob=False).filter(ours).collect()
    baselines = {
        stay["stay_id"]: [(stay["baseline_crea_hour"], stay["baseline_crea"])]
        for stay in stays.iter_rows(named=True)
        if stay["baseline_crea"] is not None
    }
    return [
        _with_urine(
            _with_earlier_hours(case, samples, index, baselines.get(case.stay_id, [])),
            urine_rates(volumes.get(case.stay_id, []), case.hour),
        )
        for index, case in enumerate(cases)
    ]


def cases_of(samples: HourlySamples, with_background: bool) -> list[Case]:
    """The same for samples of one dataset or of a pool, each from its own dataset's files."""
    arrays = samples.arrays
    if isinstance(arrays, Arrays):
        return read_cases(arrays.folder, samples, with_background)
    cases: dict[int, Case] = {}
    for part, start in zip(arrays.parts, arrays.starts, strict=False):
        at = np.flatnonzero((samples.first_row >= start) & (samples.first_row < start + part.rows))
        own = replace(samples.take(at), arrays=part, first_row=samples.first_row[at] - start)
        cases |= zip(at.tolist(), cases_of(own, with_background), strict=True)
    return [cases[place] for place in range(len(samples))]
