"""A copy of a few stays that ends at each one's sample, so that whatever reads it can know nothing later."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from icubench.core.record_views import AT_ADMISSION
from icubench.core.variables import PULSE, SUPERSEDED
from icubench.inputs.arrays import Arrays
from icubench.inputs.events import scan_events
from icubench.inputs.samples import HourlySamples

_CUT = 60 * (pl.col("last_hour") + 1)


def _write_arrays(samples: HourlySamples, source: Path, folder: Path) -> None:
    rows = np.concatenate(
        [start + np.arange(hour + 1) for start, hour in zip(samples.first_row, samples.hour, strict=True)]
    )
    for part in ("arrays", *(f"columns/{name}" for name in samples.variables if name not in PULSE)):
        (folder / part).mkdir(parents=True)
        for name in ("values.npy", "missing.npy"):
            np.save(folder / part / name, np.load(source / part / name, mmap_mode="r")[rows])
    index = samples.keys.select("stay_id", hours=pl.col("hour").cast(pl.Int64) + 1)
    index.with_columns(first_row=pl.col("hours").cum_sum() - pl.col("hours")).write_parquet(
        folder / "arrays/stays.parquet"
    )


def _write_tables(samples: HourlySamples, source: Path, folder: Path) -> None:
    def ours(rows: pl.LazyFrame) -> pl.LazyFrame:
        chosen = rows.filter(pl.col("stay_id").is_in(samples.keys["stay_id"].implode()))
        return chosen.join(samples.keys.lazy().rename({"hour": "last_hour"}), on="stay_id", maintain_order="left")

    stays = ours(pl.scan_parquet(source / "stays.parquet", glob=False))
    later = pl.exclude("stay_id", "hospital", "last_hour", *AT_ADMISSION)
    stays = stays.with_columns(later.map_batches(lambda column: column.clear(len(column)), pl.self_dtype()))
    stays.with_columns(los_minutes=_CUT, los_hours=_CUT / 60).drop("last_hour").sink_parquet(folder / "stays.parquet")
    hourly = ours(pl.scan_parquet(source / "hourly.parquet", glob=False)).filter(pl.col("hour") <= pl.col("last_hour"))
    hourly.drop("last_hour").sink_parquet(folder / "hourly.parquet")
    events = ours(scan_events(source, samples.variables)).filter(pl.max_horizontal("minute", "known_minute") < _CUT)
    is_revised = (pl.col("replaced_minute") < _CUT).fill_null(False)
    events = events.with_columns(
        variable=pl.when(is_revised).then("variable").otherwise(pl.col("variable").str.strip_suffix(SUPERSEDED)),
        replaced_minute=pl.when(is_revised).then("replaced_minute"),
        end_minute=pl.col("end_minute").clip(upper_bound=_CUT),
    )
    events.drop("last_hour").sink_parquet(folder / "events/0.parquet", mkdir=True)


def cut_at_their_time(samples: HourlySamples, folder: Path) -> HourlySamples:
    """The same samples, read from a copy in `folder`. They are of one dataset, and no two are of one stay."""
    assert isinstance(samples.arrays, Arrays)
    _write_arrays(samples, samples.arrays.folder, folder)
    _write_tables(samples, samples.arrays.folder, folder)
    located = HourlySamples.locate(samples.keys, Arrays(folder, samples.variables), samples.window_hours)
    return replace(located, patient=samples.patient)
