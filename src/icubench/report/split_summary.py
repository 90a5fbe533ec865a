"""The size of each split, for the data page and PULSE's Table 8."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from icubench.report.disclosure import Disclosure
from icubench.specs.cohort import CohortSpec

SPLITS = ("train", "val", "test")
_POSITIVE = pl.col("label") == 1
COUNTS = {
    "stays": pl.col("stay_id").n_unique(),
    "patients": pl.col("patient_id").n_unique(),
    "cases": pl.col("stay_id").filter(_POSITIVE).n_unique(),
    "controls": pl.col("patient_id").filter(~_POSITIVE).n_unique(),
    "positive_samples": _POSITIVE.sum(),
    "negative_samples": (~_POSITIVE).sum(),
}


def split_count(rules: Disclosure, row: dict[str, Any], name: str) -> str:
    """One of a split's counts, unless it would tell that nearly all of a few patients had one outcome."""
    if name in ("stays", "patients"):
        return rules.count(row[name], row["dataset"], row["patients"])
    if row[name] is None:
        return ""
    cases = min(row["cases"], row["patients"])
    patients = row["controls"] if name == "negative_samples" else cases
    if any(rules.tells_outcomes(each, row["patients"], row["dataset"]) for each in (cases, row["patients"] - cases)):
        return "withheld"
    return rules.count(row[name], row["dataset"], patients)


def split_sizes(data: Path, cells: Sequence[CohortSpec], sources: dict[str, str]) -> pl.DataFrame:
    rows = []
    for cell in cells:
        samples = pl.scan_parquet(data / cell.dataset / cell.task / "samples.parquet", glob=False)
        if "fold" in samples.collect_schema():
            sizes = samples.group_by("fold").agg(**COUNTS).sort("fold").with_columns(split=pl.format("fold {}", "fold"))
        else:
            sizes = samples.filter(pl.col("split").is_in(SPLITS)).group_by("split").agg(**COUNTS)
            sizes = sizes.sort(pl.col("split").cast(pl.Enum(SPLITS)))
        where = {"task": cell.task, "dataset": cell.dataset, "source": sources[cell.dataset]}
        if cell.type == "number":  # which has no classes
            sizes = sizes.select("split", "stays", "patients")
        rows += [where | size for size in sizes.collect().to_dicts()]
    names = dict.fromkeys(("task", "dataset", "source", "split"), pl.String)
    return pl.DataFrame(rows, names | dict.fromkeys(COUNTS, pl.Int64))
