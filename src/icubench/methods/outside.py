"""Predictions made elsewhere, taken only if they cover exactly the samples that every other row is scored on."""

import logging
from pathlib import Path
from typing import Any

import polars as pl

from icubench.core.errors import InputError
from icubench.core.schemas import HORIZON, KEY, NUMBER_PREDICTIONS
from icubench.inputs.cohort import Cohort
from icubench.predictions import write_predictions
from icubench.sources.readers.keyed import (
    number,
    read_keyed,
    read_texts,
    refuse,
    require_stay_ids,
    whole,
    with_hours,
    with_stay_ids,
)
from icubench.sources.readers.split_file import numbered_repeats
from icubench.specs.models import OutsideSpec

NOTE = "made elsewhere, so nothing shows that it was not trained on these patients"
log = logging.getLogger(__name__)


def _numbers(path: Path, ids: pl.Series, further: list[str]) -> pl.DataFrame:
    """An interval may be left out."""
    bounds = ["prediction_low", "prediction_high"]
    rows = read_texts(path, "stay_id", "hour", "prediction", *further, optional=bounds)
    rows = with_hours(path, require_stay_ids(path, with_stay_ids(path, rows, ids)))
    given = [name for name in NUMBER_PREDICTIONS if name == "prediction" or rows[name].count()]
    for name in given:
        refuse(path, rows.filter(number(name).is_finite().ne_missing(True)), name, "Give a number.")
    if len(given) == 2:
        raise InputError(f"{path} has only one end of its intervals. Give both {' and '.join(bounds)}, or neither.")
    refuse(path, rows.filter(number(bounds[0]) > number(bounds[1])), bounds[0], "It lies above prediction_high.")
    return rows.with_columns(map(number, NUMBER_PREDICTIONS))


def _risks(path: Path, ids: pl.Series, horizons: tuple[int, ...], further: list[str]) -> pl.DataFrame:
    rows = with_hours(path, read_keyed(path, ids, "hour", "probability", *further, *([HORIZON] if horizons else [])))
    probability = number("probability")
    refuse(
        path, rows.filter(probability.is_between(0, 1).ne_missing(True)), "probability", "Give a number from 0 to 1."
    )
    if not horizons:
        return rows.with_columns(probability)
    unknown = rows.filter(whole(HORIZON).is_in(horizons).ne_missing(True))
    refuse(path, unknown, HORIZON, f"Give one of the task's horizons: {', '.join(map(str, horizons))}.")
    rows = rows.with_columns(probability, whole(HORIZON)).sort(HORIZON, "probability")
    falls = pl.col("probability").diff().over(*KEY, *further) < 0
    refuse(path, rows.filter(falls), "probability", "It is below an earlier horizon's. Give the cumulative incidence.")
    return rows.sort("line")


def _read(path: Path, cohort: Cohort, keys: list[str]) -> pl.DataFrame:
    ids = cohort.table["stay_id"].unique()
    further = ["repeat"] if len(cohort.repeats()) > 1 else []
    rows = _numbers(path, ids, further) if cohort.type == "number" else _risks(path, ids, cohort.horizons, further)
    if further:
        rows = numbered_repeats(path, rows)
    rows = rows.unique([name for name in rows.columns if name != "line"], keep="first", maintain_order=True)
    refuse(path, rows.filter(~pl.struct(keys).is_first_distinct()), "stay_id", "It has two scores for this hour.")
    return rows


def take_in(spec: OutsideSpec, places: dict[str, str], predictions: Path, key: str) -> None:
    take_predictions(
        Path(places["file"]), Cohort.from_spec(spec.cohort), spec.threshold, key, predictions, spec.test_set
    )


def take_predictions(
    path: Path, cohort: Cohort, threshold: float, key: str, out: Path, drawn: str | None = None
) -> None:
    """For the test samples, or for the validation samples that are `drawn`."""
    repeats = cohort.repeats()
    wanted = pl.concat(
        fold.test_rows(drawn or cohort.traits.widest_test_set).select(*KEY, repeat=pl.lit(fold.repeat, pl.Int32))
        for repeat in (repeats[:1] if drawn else repeats)
        for fold in repeat.folds()
    )
    split = "validation" if drawn else "test"
    keys = [*KEY, "repeat"] if len(repeats) > 1 else KEY
    if cohort.horizons:
        keys = [*keys, HORIZON]
        wanted = wanted.join(pl.DataFrame({HORIZON: cohort.horizons}, {HORIZON: pl.Int32}), how="cross")
    given = _read(path, cohort, keys)
    samples = cohort.folder / cohort.task / "samples.parquet"
    lacking = wanted.join(given, on=keys, how="anti", maintain_order="left")
    if lacking.height:
        stay, hour = lacking.select(KEY).row(0)
        each = " at each horizon" if cohort.horizons else ""
        raise InputError(
            f"{path} lacks {lacking.height:,} of the {wanted.height:,} {split} samples, such as stay {stay} at hour "
            f"{hour}. Score every {split} sample of {samples}{each}, or limit the model file's 'datasets'."
        )
    if strays := given.join(cohort.table, on=KEY, how="anti").height:
        log.warning("%s: %d rows are no samples of %s, and are not scored. Check its hours.", path, strays, samples)
    table = given.join(wanted, on=keys, how="semi").with_columns(status=pl.lit("ok"))
    about: dict[str, Any] = {"key": key, "notes": [NOTE]}
    if cohort.type != "number":
        table = table.with_columns(decision=pl.col("probability") >= threshold)
        about["threshold"] = threshold
    write_predictions(out, table, about)
