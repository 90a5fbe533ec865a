"""Predictions made elsewhere, taken only if they cover exactly the samples that every other row is scored on."""

import logging
from pathlib import Path

import polars as pl

from icubench.core.errors import InputError
from icubench.core.schemas import KEY
from icubench.inputs.cohort import Cohort
from icubench.predictions import write_predictions
from icubench.sources.readers.keyed import number, read_keyed, refuse, with_hours
from icubench.specs.models import OutsideSpec

NOTE = "made elsewhere, so nothing shows that it was not trained on these patients"
log = logging.getLogger(__name__)


def _read(path: Path, ids: pl.Series) -> pl.DataFrame:
    rows = with_hours(path, read_keyed(path, ids, "hour", "probability"))
    probability = number("probability")
    refuse(
        path, rows.filter(probability.is_between(0, 1).ne_missing(True)), "probability", "Give a number from 0 to 1."
    )
    rows = rows.with_columns(probability).unique([*KEY, "probability"], keep="first", maintain_order=True)
    refuse(path, rows.filter(~pl.struct(KEY).is_first_distinct()), "stay_id", "It has two scores for this hour.")
    return rows


def take_in(spec: OutsideSpec, places: dict[str, str], predictions: Path, key: str) -> None:
    take_predictions(
        Path(places["file"]), Cohort.from_spec(spec.cohort), spec.threshold, key, predictions, spec.test_set
    )


def take_predictions(
    path: Path, cohort: Cohort, threshold: float, key: str, out: Path, drawn: str | None = None
) -> None:
    """For the test samples, or for the validation samples that are `drawn`."""
    wanted = pl.concat(fold.test_rows(drawn or cohort.traits.widest_test_set).select(KEY) for fold in cohort.folds())
    split = "validation" if drawn else "test"
    given = _read(path, cohort.table["stay_id"].unique())
    samples = cohort.folder / cohort.task / "samples.parquet"
    lacking = wanted.join(given, on=KEY, how="anti", maintain_order="left")
    if lacking.height:
        stay, hour = lacking.row(0)
        raise InputError(
            f"{path} lacks {lacking.height:,} of the {wanted.height:,} {split} samples, such as stay {stay} at hour "
            f"{hour}. Score every {split} sample of {samples}, or limit the model file's 'datasets'."
        )
    if strays := given.join(cohort.table, on=KEY, how="anti").height:
        log.warning("%s: %d rows are no samples of %s, and are not scored. Check its hours.", path, strays, samples)
    table = given.join(wanted, on=KEY, how="semi")
    table = table.with_columns(decision=pl.col("probability") >= threshold, status=pl.lit("ok"))
    write_predictions(out, table, {"key": key, "threshold": threshold, "notes": [NOTE]})
