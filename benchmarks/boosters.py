"""LightGBM and XGBoost on many windows: peak memory, and the share of the fit spent in our code."""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl

from benchmarks.harness import Row, row, yaib_aki
from icubench import bundled
from icubench.config.reading import read_yaml
from icubench.inputs.arrays import write_arrays
from icubench.inputs.cohort import Cohort
from icubench.inputs.encoding import Encoder, Features
from icubench.methods.training import Recipe, fit

# No round adds memory or any of our time, so up to PULSE's 100 rounds our share only falls.
ROUNDS = 30


def _replicate(cohort: Cohort, folder: Path, copies: int) -> None:
    (folder / "aki").mkdir(parents=True)
    for name in ("hourly.parquet", "stays.parquet", "aki/samples.parquet"):
        table = pl.scan_parquet(cohort.folder / name)
        parts = [table.with_columns(pl.col("stay_id") + copy * 10**7) for copy in range(copies)]
        pl.concat(parts).sink_parquet(folder / name)
    write_arrays(folder / "hourly.parquet", folder / "stays.parquet", folder / "arrays")


def _measure(folder: Path, kind: str) -> dict[str, float]:
    """Runs in its own process, whose peak memory is then the fit's."""
    spent = [0.0]

    def timed(function: Any) -> Any:
        def wrapper(*arguments: Any) -> Any:
            started = time.perf_counter()
            result = function(*arguments)
            spent[0] += time.perf_counter() - started
            return result

        return wrapper

    cohort = Cohort(folder, "aki", "aki", 6)
    params = read_yaml(bundled.CONFIG / "models" / f"{kind}.yaml")["params"]
    params |= {"n_estimators": ROUNDS, "early_stopping_rounds": ROUNDS}
    started = time.perf_counter()
    train = timed(cohort.split)("train")
    val = timed(cohort.split)("val")
    with patch.object(Features, "rows", timed(Features.rows)), patch.object(Encoder, "fit", timed(Encoder.fit)):
        fit(Recipe(kind, params, {}, 0, None, None, None, 0), train, val, 2)
    return {
        "windows": len(train[1]),
        "seconds": time.perf_counter() - started,
        "ours": spent[0],
        "gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
    }


def run(work: Path, data: Path, full: bool) -> list[Row]:
    cohort = yaib_aki(work, data)
    rows = []
    _replicate(cohort, work / "large", int(np.ceil((5e6 if full else 5e5) / len(cohort.rows("train")))))
    for kind in ("lightgbm", "xgboost"):
        printed = subprocess.check_output([sys.executable, "-m", __name__, work / "large", kind])
        got = json.loads(printed.splitlines()[-1])  # after whatever the library has said
        share = got["ours"] / got["seconds"]
        measured = f"{got['gb']:.1f} GB; {share:.1%} of {got['seconds']:.0f} s"
        met = got["gb"] < 8 and share < 0.15 if full else None
        rows.append(
            row(
                f"{kind} on {got['windows']:,} windows, {ROUNDS} rounds",
                "under 8 GB at 5 million; our share under 15%",
                measured,
                met,
            )
        )
    return rows


if __name__ == "__main__":
    print(json.dumps(_measure(Path(sys.argv[1]), sys.argv[2])))
