"""MIMIC-DOS's jobs: MIMIC-IV's hourly SOFA on mimic-code's grid, and then its pool, features and cases."""

from pathlib import Path

import polars as pl

from icubench.clinical.mimic_code.sofa import hourly_sofa
from icubench.clinical.mimic_code.tables import Tables
from icubench.core.parallel import each
from icubench.core.tables import write_parquet
from icubench.sources.shards import shards_of
from icubench.specs.tasks import DosSpec
from icubench.tasks.dos import pool


def write_sofa(staged: Path, sofa: Path, threads: int) -> None:
    parts = each(lambda shard: hourly_sofa(Tables(shard)), shards_of(staged), threads, "SOFA")
    write_parquet(sofa, pl.concat(parts).sort("stay_id", "hour"))


def cohort(spec: DosSpec, staged: Path, sofa: Path, samples: Path, threads: int) -> None:
    pool.build(staged, sofa, samples.parent, spec.task, spec.seed, threads, spec.user_variables)
