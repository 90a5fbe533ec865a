import importlib
from pathlib import Path

from icubench.core import job
from icubench.specs.tasks import SamplesSpec
from icubench.tasks.cohort import Job
from icubench.tasks.enough import require_enough


def main(spec: SamplesSpec, stays: Path, samples: Path, threads: int) -> None:
    """Label and split one task's samples, and count what each exclusion removes."""
    module = importlib.import_module(spec.module)
    data, out = stays.parent, samples.parent
    module.build(Job(data, out, spec.task, spec.protocol, spec.seed, threads, spec.own_variables, spec.linked))
    require_enough(out, list(spec.task.conditions))


job.run(main)
