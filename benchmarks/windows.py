"""Imputing and cutting windows, against a pandas loop over stays and windows."""

from pathlib import Path

import numpy as np
import pandas

from benchmarks.harness import Row, best_seconds, row, yaib_aki
from icubench.config.variables import HOURLY
from icubench.inputs.arrays import write_arrays
from icubench.inputs.cohort import Cohort
from icubench.inputs.encoding import Encoder, Features


def _ours(cohort: Cohort) -> np.ndarray:
    write_arrays(cohort.folder / "hourly.parquet", cohort.folder / "stays.parquet", cohort.folder / "arrays")
    return Features(cohort.samples(cohort.table), Encoder.fit(cohort.split("train").samples, None)).matrix()


def _with_pandas(cohort: Cohort) -> np.ndarray:
    hourly = pandas.read_parquet(cohort.folder / "hourly.parquet")
    hourly = hourly[hourly["stay_id"].isin(cohort.table["stay_id"].to_numpy())]
    names = list(HOURLY)
    medians = hourly[list(HOURLY)].median()
    wanted = cohort.table.select("stay_id", "hour").rows_by_key("stay_id")
    windows = []
    for stay_id, stay in hourly.groupby("stay_id"):
        filled = pandas.concat([stay[names].ffill().fillna(medians), stay[names].isna()], axis=1)
        windows += [filled.iloc[hour - 5 : hour + 1].to_numpy(np.float32).ravel() for (hour,) in wanted[stay_id]]
    return np.array(windows)


def run(work: Path, data: Path, full: bool) -> list[Row]:
    cohort = yaib_aki(work, data)
    ours = best_seconds(lambda: _ours(cohort))
    theirs = best_seconds(lambda: _with_pandas(cohort), 1)
    measured = f"{theirs / ours:.0f} times ({ours:.2f} s against {theirs:.1f} s)"
    return [row(f"Impute and cut {len(cohort.table):,} windows", "against a pandas loop", measured, None)]
