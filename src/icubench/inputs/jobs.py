"""The jobs that make what models read: arrays, histories and the small test set."""

from pathlib import Path

import polars as pl

from icubench.core.tables import write_parquet
from icubench.inputs.arrays import write_arrays
from icubench.inputs.cohort import Cohort
from icubench.inputs.draws import draw_as_pulse, draw_weighted, with_classes
from icubench.inputs.samples import HourlySamples
from icubench.inputs.summaries import write_summaries
from icubench.specs.cohort import ColumnSpec, DrawsSpec, HistorySpec


def arrays(hourly: Path, stays: Path, folder: Path) -> None:
    write_arrays(hourly, stays, folder)


def column(spec: ColumnSpec, hourly: Path, stays: Path, folder: Path) -> None:
    write_arrays(hourly, stays, folder, (spec.variable,))


def history(spec: HistorySpec, folder: Path, threads: int) -> None:
    cohort = Cohort.from_spec(spec.cohort)
    samples = cohort.samples(cohort.table)
    assert isinstance(samples, HourlySamples)
    write_summaries(spec.kind, samples, folder, threads)


def small_test_set(spec: DrawsSpec, samples: Path, draws: Path) -> None:
    draw = draw_as_pulse if spec.design == "pulse" else draw_weighted
    write_parquet(
        draws, draw(with_classes(pl.read_parquet(samples, glob=False)), spec.draws, spec.stays, spec.windows, spec.seed)
    )
