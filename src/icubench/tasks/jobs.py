"""The job that labels and splits one task's samples, and counts what each exclusion removes."""

import importlib
from pathlib import Path

from icubench.specs.tasks import SamplesSpec
from icubench.tasks.cohort import CohortJob
from icubench.tasks.enough import require_enough


def cohort(spec: SamplesSpec, samples: Path, threads: int) -> None:
    out = samples.parent
    job = CohortJob(out.parent, out, spec.task, spec.protocol, spec.seed, threads, spec.user_variables, spec.linked)
    importlib.import_module(spec.module).build(job)
    require_enough(out, list(spec.task.conditions))
