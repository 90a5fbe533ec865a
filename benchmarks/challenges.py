"""The 2019 challenge, from its 40,336 raw files to five folds, repeated twice, of the trees and of the ensemble."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness import Row, configure, row, snakemake
from icubench import bundled
from icubench.config.reading import read_yaml

_PREDICTIONS = "results/predictions/{}/supervised/sepsis_2019/c19/c19.parquet"
SECONDS_TO_SAMPLES = 60
SECONDS_FOR_TREES = 600
MOST_RATIO = 3
MOST_GB = 4  # of all processes together


def on_own_files(name: str, data: Path) -> dict[str, Any]:
    """A bundled config that reads `data`, which holds challenge-2019 and challenge-2012 unpacked."""
    config = read_yaml(bundled.CONFIG / f"{name}.yaml")
    for dataset in config["datasets"]:
        dataset |= {"demo": False, "path": str(data / dataset["source"].replace("_", "-")), "access": "open"}
    return config


def run(work: Path, data: Path, full: bool) -> Iterator[Row]:
    configure(work, **on_own_files("sepsis_2019", data))
    samples = snakemake(work, "results/data/c19/sepsis_2019/samples.parquet")
    measured = f"{samples.seconds:.0f} s; {samples.peak_gb:.1f} GB"
    is_met = samples.seconds <= SECONDS_TO_SAMPLES and samples.peak_gb <= MOST_GB
    yield row("Raw files to samples", f"{SECONDS_TO_SAMPLES} s; {MOST_GB} GB", measured, is_met)
    trees = snakemake(work, _PREDICTIONS.format("lightgbm_extra"))
    measured = f"{trees.seconds:.0f} s; {trees.peak_gb:.1f} GB"
    is_met = trees.seconds <= SECONDS_FOR_TREES and trees.peak_gb <= MOST_GB
    yield row(
        "Ten fits of `lightgbm_extra`, with its history", f"{SECONDS_FOR_TREES} s; {MOST_GB} GB", measured, is_met
    )
    if full:
        blend = snakemake(work, _PREDICTIONS.format("ensemble"))
        ratio = blend.seconds / trees.seconds
        measured = f"{ratio:.1f} times ({blend.seconds:.0f} s); {blend.peak_gb:.1f} GB"
        is_met = ratio <= MOST_RATIO and blend.peak_gb <= MOST_GB
        yield row("Ten fits of `ensemble`", f"{MOST_RATIO} times that; {MOST_GB} GB", measured, is_met)
