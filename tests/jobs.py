"""Jobs run in this process, from their records, as the workflow would run them."""

import json
from pathlib import Path

from icubench.run.job_files import record_of
from icubench.run.runner import run_record


def run(job):
    for path in job.output_paths:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    run_record(json.loads(json.dumps(record_of(job))), 1)


def run_with_all_before(job):
    for each in job.upstream():
        run(each)
