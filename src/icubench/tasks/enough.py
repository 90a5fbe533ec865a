"""A cohort that one step has all but emptied stops the run before any model is fitted."""

from pathlib import Path

import polars as pl

from icubench.core.errors import InputError
from icubench.tasks.steps import REMEDIES

_MOST_LOST = 0.9  # of the stays that reach one of the protocol's steps, though the rest could be split


def require_enough(out: Path, conditions: list[str]) -> None:
    """`out` is a task's finished folder, and `conditions` names the steps of its `where`."""
    steps = pl.read_csv(out / "attrition.csv", glob=False).select("step", "stays", before=pl.col("stays").shift())
    samples = pl.read_parquet(out / "samples.parquet", glob=False)
    parts = set(samples["split"])
    can_be_split = samples["fold"].n_unique() > 1 if "fold" in samples.columns else {"train", "test"} <= parts
    remedies = REMEDIES | dict.fromkeys(conditions, "Correct or widen the condition, or limit the task's 'datasets'.")
    losses = steps.filter(pl.col("step").is_in(list(remedies)), pl.col("before") > 2 * pl.col("stays"))
    for step, kept, before in losses.sort(pl.col("stays") - pl.col("before")).rows():
        if step in conditions and kept:
            continue  # a cohort that is too small to train on can still validate a model from elsewhere
        if not can_be_split or before - kept > _MOST_LOST * before:
            raise InputError(
                f"{out.name} on {out.parent.name} has too few stays to train and test on: the step '{step}' keeps "
                f"{kept:,} of {before:,}. {remedies[step]}"
            )
