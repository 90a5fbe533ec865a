from pathlib import Path

import polars as pl

from icubench.core.job import run
from icubench.core.tables import write_parquet
from icubench.features.draws import draw_as_pulse, draw_weighted
from icubench.specs.cohort import DrawsSpec


def main(spec: DrawsSpec, samples: Path, draws: Path) -> None:
    draw = draw_as_pulse if spec.design == "pulse" else draw_weighted
    write_parquet(draws, draw(pl.read_parquet(samples, glob=False), spec.draws, spec.stays, spec.windows, spec.seed))


if __name__ == "__main__":
    run(main)
