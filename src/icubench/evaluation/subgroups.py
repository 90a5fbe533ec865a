"""Each method's figures within the groups of a column of `stays`, and their contrasts with the largest group."""

import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from icubench.config.evaluation import PERIOD
from icubench.core.errors import nearest
from icubench.evaluation.bootstrap import Resampled, resample
from icubench.evaluation.intervals import estimate, mean_of_defined
from icubench.evaluation.testsets import TestSet

METRICS = ("auroc", "tpr", "tnr", "ppv", "calibration_intercept", "calibration_slope")
AGES = {"under 50": 50, "50 to 64": 65, "65 to 79": 80, "80 and over": np.inf}
QUARTERS = ("lowest quarter", "second quarter", "third quarter", "highest quarter")
UNKNOWN = "unknown"
MOST_GROUPS = 300
MOST_QUARTERS = 16
log = logging.getLogger(__name__)


def _named(values: pl.Series) -> pl.Series:
    """Each stay's group, as an Enum in the order of showing. Quarters have no bounds, which are patients' values."""
    if values.dtype.is_temporal():
        values = values.dt.year()
    if values.dtype.is_float():
        values = values.fill_nan(None)
    if values.name == "age" or (values.dtype.is_float() and values.n_unique() > 10):
        bounds = list(AGES.values()) if values.name == "age" else np.nanquantile(values.to_numpy(), [0.25, 0.5, 0.75])
        names = list(AGES if values.name == "age" else QUARTERS)
        number = np.searchsorted(bounds, values.fill_null(0).to_numpy(), "right")
        values = pl.select(pl.when(values.is_not_null()).then(pl.Series(names).gather(number))).to_series()
    else:
        names = values.drop_nulls().unique().sort().cast(pl.String).to_list()
    return values.cast(pl.String).fill_null(UNKNOWN).cast(pl.Enum(list(dict.fromkeys([*names, UNKNOWN]))))


def _periods(admitted: pl.Series) -> pl.Series:
    """Quarters, or years where there would be too many."""
    quarters = admitted.dt.year().cast(pl.String) + " Q" + admitted.dt.quarter().cast(pl.String)
    return (quarters if quarters.n_unique() <= MOST_QUARTERS else admitted.dt.year()).alias(PERIOD)


def read_groups(path: Path, columns: Sequence[str]) -> pl.DataFrame:
    """`stay_id` and a column of groups for each that can be used. Datasets differ, so any other is only warned of."""
    stays = pl.read_parquet(path, glob=False)
    if PERIOD in columns and PERIOD not in stays.columns and "admission_time" in stays.columns:
        stays = stays.with_columns(_periods(stays["admission_time"].cast(pl.Datetime)))
    groups = {}
    usable = [name for name in stays.columns if name not in ("stay_id", "patient_id") and stays[name].count()]
    for name in columns:
        if name in stays.columns and not stays[name].count():
            log.warning("'evaluation.subgroups': '%s' is empty in %s, so it gives no groups here.", name, path)
        elif name not in usable:
            log.warning("'evaluation.subgroups': %s has no groups in '%s'. %s", path, name, nearest(name, usable))
        elif (named := _named(stays[name])).n_unique() > MOST_GROUPS:
            log.warning("'evaluation.subgroups': '%s' of %s has over %d values. Name another.", name, path, MOST_GROUPS)
        else:
            groups[name] = named
    return stays.select("stay_id", **groups)


def by_group(
    test: TestSet,
    groups: pl.DataFrame,
    scored: Callable[[np.ndarray], Sequence[Resampled]],
    described: Callable[[np.ndarray], tuple[dict[str, Any], Mapping[str, int]]],
    metrics: Sequence[str],
    resamples: int,
    seed: int,
) -> list[dict[str, Any]]:
    """Of a group's mask, `scored` gives each part's answers, and `described` its sizes and each metric's cases."""
    people = test.rows.select("stay_id").join(groups, on="stay_id", how="left", maintain_order="left").drop("stay_id")
    members = {(each.name, group): (each == group).to_numpy() for each in people for group in each.unique().sort()}
    if not members:
        return []
    # One pass over the resamples serves all groups, which also pairs them.
    by_part = resample([each for member in members.values() for each in scored(member)], test.patients, resamples, seed)
    draws = {
        name: dict(zip(members, map(mean_of_defined, np.split(by_part[name], len(members))), strict=True))
        for name in metrics
        if name in by_part
    }
    rows = {}
    cases = {}
    for key, member in members.items():
        size, cases[key] = described(member)
        rows[key] = {"by": key[0], "group": key[1], **size}
    for key, row in rows.items():
        largest = max((other for other in rows if other[0] == key[0]), key=lambda other: rows[other]["patients"])
        row["reference"] = largest[1]
        for name, own in draws.items():
            row |= estimate(name, own[key], cases[key][name])
            if key != largest:
                fewest = min(cases[key][name], cases[largest][name])
                row |= estimate(f"{name}_difference", own[key] - own[largest], fewest)
    return list(rows.values())


def subgroups(
    test: TestSet, groups: pl.DataFrame, probability: np.ndarray | None, decision: np.ndarray, resamples: int, seed: int
) -> list[dict[str, Any]]:
    def described(member: np.ndarray) -> tuple[dict[str, Any], Mapping[str, int]]:
        cases = test.cases(decision, member)
        size = {"n": int(member.sum()), "positives": int(test.labels[member].sum())}
        size |= {"patients": test.patients_among(member), "positive_patients": cases["tpr"]}
        return size | {"negative_patients": cases["tnr"], **test.confusion(decision, member)}, cases

    def scored(member: np.ndarray) -> Sequence[Resampled]:
        return test.scored(probability, decision, only=member)

    return by_group(test, groups, scored, described, METRICS, resamples, seed)
