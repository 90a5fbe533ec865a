from pathlib import Path

from icubench import job
from icubench.sources.download import download


def main(spec: job.Spec, folder: Path) -> None:
    """Download one of PhysioNet's open demos."""
    download(spec["source"], spec["mirror"], folder)


job.run(main)
