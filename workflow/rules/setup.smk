# Plans the run, and joins its jobs' records to Snakemake. The other files hold one stage each.

import inspect
import sys
from pathlib import Path

from snakemake.settings.enums import Quietness
from snakemake.settings.types import DeploymentMethod

from icubench.core import paths
from icubench.core.errors import InputError
from icubench.plan.plan import load_plan
from icubench.plan.resources import REUSE_MEMORY
from icubench.run import session, terminal
from icubench.run.job_files import JobFiles

try:
    plan = load_plan([Path(path) for path in workflow.overwrite_configfiles or []], config)
except InputError as error:
    sys.exit(f"error: {error}")

job_files = JobFiles(writes=workflow.is_main_process)
if workflow.is_main_process:
    for note in filter(None, [*plan.notes, plan.announcement]):
        logger.warning(note)
session.export_places(DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method, plan.config.llm.cache)

# The command holds no path, so moving or reinstalling the code reruns nothing.
COMMAND = 'POLARS_MAX_THREADS={threads} PYTHONPATH="$ICUBENCH_PATH" "$ICUBENCH_PYTHON" -P "$ICUBENCH_RUN_JOB"'
RUN = " ".join([COMMAND, "{input.job:q} {threads} > {log:q} 2>&1"])
RUN_ALOUD = " ".join([COMMAND, "{input.job:q} {threads} 2>&1 | tee {log:q}"])
REUSING = "".join(f"{name}={value} " for name, value in REUSE_MEMORY.items())


class Stage:
    """What a rule takes from the planner's method that gives the record of each of its jobs."""

    def __init__(self, planner, **fixed):
        self.planner, self.fixed = planner, fixed
        self.wildcards = list(inspect.signature(planner).parameters)
        self.named_inputs = set()
        parts = [fixed.get(name, f"{{{name}}}") for name in self.wildcards]
        self.log = paths.LOG.format(job="/".join([planner.__name__, *parts]))
        self.resources = {
            "mem_mb": self.mem_mb,
            "runtime": lambda wildcards, attempt: attempt * self.job(wildcards).resources.minutes,
            "gpu": lambda wildcards: self.job(wildcards).resources.gpus,
            "nodes": 1,  # or SLURM may spread the GPUs over several, and the job runs on one
        }

    def job(self, wildcards):
        return self.planner(*(self.fixed.get(name) or wildcards[name] for name in self.wildcards))

    def wait_for_folds(self, job, name):
        for cohort in job.waits_for(name):
            _, dataset, task = cohort.name.split("/")
            checkpoints.cohort_by_group.get(dataset=dataset, task=task)

    def input(self, name):
        self.named_inputs.add(name)

        def files(wildcards):
            self.wait_for_folds(self.job(wildcards), name)
            return [each.path for each in self.job(wildcards).inputs(name)]

        return files

    def record(self, wildcards):
        """The file that holds it. It is newer than the job's outputs unless their receipt shows them current."""
        job = self.job(wildcards)
        assert self.named_inputs >= set(job.needs), f"the rule of {job.name} must name the inputs {list(job.needs)}"
        for name in job.needs:
            self.wait_for_folds(job, name)
        try:
            return job_files.path(job)
        except InputError as error:
            sys.exit(f"error: {error}")

    def threads(self, wildcards):
        return self.job(wildcards).resources.threads

    def mem_mb(self, wildcards, threads, attempt):
        needs = self.job(wildcards).resources
        return attempt * (needs.mem_mb + threads * needs.mem_mb_per_thread)


def is_dos(task):
    return plan.tasks[task].kind == "dos"


def names_of(jobs):
    return {terminal.job_of_log(str(log)) for job in jobs for log in job.log}


wildcard_constraints:
    dataset="[^/]+",
    task="[^/]+",
    model="[^/]+",
    method="[^/]+",
    trained_on="[^/]+",
    variable="[^/]+",
    history="[^/]+",
    member="[^/]+",
    fold=r"\d+|all",
    part=r"\d+",
    offset=r"\d+",


onstart:
    pending = names_of(workflow.dag.needrun_jobs())
    session.start(plan.config, plan.shown(), job_files, names_of(workflow.dag.jobs), pending)
    if not {Quietness.ALL, Quietness.PROGRESS} & set(workflow.output_settings.quiet or ()):
        # The leaderboard's job prints the warnings of all that it is made from.
        terminal.follow(logger, pending, tells_warnings="leaderboard" not in pending)


onsuccess:
    session.drop_what_was_replaced()


onerror:
    session.run_after_failure(plan.pages.after_failure(names_of(workflow.dag.needrun_jobs())), job_files)
