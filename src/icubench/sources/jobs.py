"""The jobs that fetch a dataset's raw files, and that read them once into typed tables in shards."""

from pathlib import Path

from icubench.sources import download as downloading
from icubench.sources import staging
from icubench.sources.shards import Budget
from icubench.specs.data import DownloadSpec, ExtractSpec, Places


def download(spec: DownloadSpec, places: Places, folder: Path) -> None:
    downloading.download(spec.source, places.mirror, folder, spec.demo, spec.sets)


def extract(spec: ExtractSpec, places: Places, staged: Path, threads: int) -> None:
    staging.extract(spec.located(places), staged, Budget(spec.shards, threads))
