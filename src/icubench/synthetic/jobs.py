"""The job that writes invented stays in a public database's raw layout."""

from pathlib import Path

from icubench.specs.data import SynthesizeSpec
from icubench.synthetic.layouts import generate


def synthesize(spec: SynthesizeSpec, folder: Path) -> None:
    generate(spec.source, spec.stays, spec.seed, folder)
