"""The job that writes a dataset's stays, events, hourly table and quality tables."""

from pathlib import Path

from icubench.hourly.resampling import build
from icubench.specs.data import ResampleSpec


def resample(spec: ResampleSpec, staged: Path, stays: Path, threads: int) -> None:
    build(staged, stays.parent, spec, threads)
