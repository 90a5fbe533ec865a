"""A fitted model's predictions for a cohort's test samples."""

import logging
import time
from typing import Any

import polars as pl

from icubench.inputs.cohort import Cohort
from icubench.methods import audit
from icubench.methods.fitted import FittedModel
from icubench.methods.joining import Part


def predicted(fitted: FittedModel, fold: Cohort, test_set: str | None = None) -> Part:
    samples = fold.test_set(test_set or fold.traits.widest_test_set)
    about: dict[str, Any] = {**fitted.about, "fold": fold.fold}
    if fitted.status != "ok":
        return samples.keys.clear(), about
    started = time.perf_counter()
    values = fitted.predict(samples)
    seconds = time.perf_counter() - started
    if found := audit.evidence(fitted, samples, values, fold.folder):
        logging.getLogger(__name__).warning("The model failed the audit: %s", found)
        return samples.keys.clear(), about | {"status": audit.FAILED}
    table = fitted.as_table(samples, values)
    table = table.with_columns(seconds=seconds / max(len(table), 1), status=pl.lit("ok"))
    return table, about | {"notes": [*fitted.about.get("notes", []), *fitted.notes_on(samples)]}
