"""`history: stay` for tabular models: summaries of the stay so far, each from the hours up to the sample's own."""

import numpy as np

from icubench.inputs.arrays import hourly_of

PER_VARIABLE = ("hours_since", "count", "above_min", "below_max", "above_mean")
URINE_HOURS = (2, 4, 6, 12, 24)
NEVER_MEASURED_HOURS = 200


def summary_columns(variables: tuple[str, ...]) -> list[tuple[str, str]]:
    found = [(name, summary) for summary in PER_VARIABLE for name in hourly_of(variables)]
    if "urine" in variables and "weight" in variables:
        found += [("urine", f"ml_per_kg_h_{hours}h") for hours in URINE_HOURS]
    if "crea" in variables:
        found.append(("crea", "over_min"))
    return [*found, ("hour", "since_admission")]


def summarise(
    values: np.ndarray, missing: np.ndarray, stay: np.ndarray, hour: np.ndarray, variables: tuple[str, ...]
) -> np.ndarray:
    """[sample, summary_columns] from whole stays. Urine is in mL until `per_kilogram`, which needs a fitted weight."""
    place = {name: column for column, name in enumerate(variables)}
    hourly = values[:, :, : missing.shape[2]]
    now = hourly[stay, hour]
    clock = np.arange(hourly.shape[1], dtype=np.int16)[None, :, None]
    last_measured = np.maximum.accumulate(np.where(missing, -1, clock), axis=1)[stay, hour]
    count = np.cumsum(~missing, axis=1, dtype=np.float32)[stay, hour]
    totals = np.cumsum(np.where(missing, 0, hourly), axis=1)
    lowest = np.fmin.accumulate(hourly, axis=1)[stay, hour]
    parts = [
        np.where(last_measured < 0, NEVER_MEASURED_HOURS, hour[:, None] - last_measured),
        count,
        now - lowest,
        np.fmax.accumulate(hourly, axis=1)[stay, hour] - now,
        now - totals[stay, hour] / np.maximum(count, 1),
    ]
    if "urine" in place and "weight" in place:
        urine = totals[:, :, place["urine"]]
        for hours in URINE_HOURS:
            parts.append(urine[stay, hour] - np.where(hour >= hours, urine[stay, np.maximum(hour - hours, 0)], 0))
    if "crea" in place:
        parts.append(now[:, place["crea"]] / np.maximum(lowest[:, place["crea"]], 0.1))
    return np.nan_to_num(np.column_stack([*parts, hour]).astype(np.float32))


def per_kilogram(summary: np.ndarray, hour: np.ndarray, now: np.ndarray, variables: tuple[str, ...]) -> np.ndarray:
    """`now` has each sample's latest values, with nothing missing."""
    if {"urine", "weight"} <= set(variables):
        for column, hours in enumerate(URINE_HOURS, len(PER_VARIABLE) * len(hourly_of(variables))):
            summary[:, column] = summary[:, column] / np.minimum(hours, hour + 1) / now[:, variables.index("weight")]
    return summary
