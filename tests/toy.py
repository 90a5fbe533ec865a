"""A small cohort written straight to the files that models read, with a signal planted in lactate."""

import numpy as np
import polars as pl

from icubench.config.variables import HOURLY
from icubench.core.schemas import CENSORED, COMPETING, EVENT
from icubench.inputs.arrays import write_arrays
from icubench.inputs.cohort import Cohort
from icubench.inputs.draws import draw_as_pulse
from icubench.specs.models import Recipe

HORIZONS = (12, 36, 72)


def toy_tables(stays=240, seed=0):
    random = np.random.default_rng(seed)
    lengths = random.integers(8, 20, stays)
    stay = np.repeat(np.arange(stays), lengths)
    hour = np.concatenate([np.arange(length) for length in lengths]).astype(np.int32)
    columns = {}
    for name, variable in HOURLY.items():
        values = random.uniform(*variable.normal, len(stay))
        columns[name] = np.where(random.random(len(stay)) < 0.7, np.nan, values)
    sick = random.random(len(stay)) < 0.25
    columns["lact"] = np.where(sick, random.normal(5, 1, len(stay)), random.normal(2, 0.6, len(stay))).clip(0.3)
    body = {"height": random.normal(170, 8, stays)[stay], "weight": random.normal(80, 10, stays)[stay]}
    hourly = pl.DataFrame({"stay_id": stay + 100, "hour": hour, **columns, **body}).fill_nan(None)
    people = pl.DataFrame(
        {
            "stay_id": np.arange(stays) + 100,
            "patient_id": (np.arange(stays) // 2).astype(str),
            "age": random.uniform(20, 90, stays),
            "sex": random.choice(["Female", "Male"], stays),
            "los_hours": lengths.astype(float),
        }
    ).with_columns(baseline_crea=pl.lit(None, pl.Float64), baseline_crea_hour=pl.lit(None, pl.Int32))
    samples = hourly.select(
        "stay_id",
        "hour",
        patient_id=pl.Series((stay // 2).astype(str)),
        label=pl.Series(sick).cast(pl.Int8),
        split=pl.Series(np.array(["train"] * 6 + ["val"] * 2 + ["test"] * 2)[stay * 10 // stays]),
        order=pl.Series(stay),
        onset_hour=pl.lit(None, pl.Int32),
    )
    return hourly, people, samples.filter(pl.col("hour") >= 5)


def write_cohort(folder, hourly, people, samples, kind="aki"):
    (folder / kind).mkdir(parents=True, exist_ok=True)
    hourly.write_parquet(folder / "hourly.parquet")
    people.write_parquet(folder / "stays.parquet")
    minute = (60 * pl.col("hour") + 20).cast(pl.Int32)
    events = hourly.unpivot(["hr", "lact"], index=["stay_id", "hour"]).drop_nulls()
    nothing = pl.lit(None, pl.Int32)
    events = events.with_columns(minute=minute, known_minute=minute, end_minute=nothing, replaced_minute=nothing)
    events.drop("hour").write_parquet(folder / "events/0.parquet", mkdir=True)
    samples.write_parquet(folder / kind / "samples.parquet")
    draw_as_pulse(samples, 3, 30, 4, 0).write_parquet(folder / kind / "draws.parquet")
    write_arrays(folder / "hourly.parquet", folder / "stays.parquet", folder / "arrays")
    return Cohort(folder, kind, kind, 6, once=kind == "mortality")


def recipe(kind, params=None, **changes):
    defaults = {"search": {}, "trials": 0, "history": None, "max_train_rows": None, "max_epochs": None, "seed": 0}
    return Recipe(kind, params or {}, **defaults | changes)


def with_a_number(samples, hourly, seed=0):
    """Three times the hour's lactate, with noise that grows with it."""
    lactate = samples.join(hourly, on=["stay_id", "hour"], maintain_order="left")["lact"].to_numpy()
    return samples.with_columns(label=3 * lactate + np.random.default_rng(seed).normal(0, 0.3 * lactate))


def true_incidence(lactate, hours):
    """Death has a constant hazard that lactate raises, and discharge one of 0.02 an hour."""
    death = 0.001 * np.exp(0.6 * lactate)
    return death / (death + 0.02) * -np.expm1(-(death + 0.02) * hours)


def with_a_time(samples, hourly, seed=0):
    """One sample a stay, of which about a quarter are censored."""
    samples = samples.filter(hour=5)
    lactate = samples.join(hourly, on=["stay_id", "hour"], maintain_order="left")["lact"].to_numpy()
    random = np.random.default_rng(seed)
    rates = {CENSORED: 0.008, EVENT: 0.001 * np.exp(0.6 * lactate), COMPETING: 0.02}
    times = np.array([random.exponential(1, len(lactate)) / rate for rate in rates.values()])
    event = np.array(list(rates), np.int8)[times.argmin(0)]
    label = ((event == EVENT) & (times.min(0) <= HORIZONS[-1])).astype(np.int8)
    return samples.with_columns(time_hours=times.min(0), event=event, label=label, lactate=lactate)
