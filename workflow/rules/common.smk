import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from icubench.errors import InputError
from icubench.planning import session
from icubench.planning.entry import model_folder
from icubench.planning.evaluation import result_paths
from icubench.planning.plan import load_plan
from icubench.planning.resources import JobSizes

session.collect_garbage_seldom()

try:
    plan = load_plan([Path(path) for path in workflow.overwrite_configfiles or []], config)
except InputError as error:
    sys.exit(f"error: {error}")

needs = JobSizes(plan)

if workflow.is_main_process:
    for note in plan.notes:
        logger.warning(note)

session.export_interpreter(DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method)


def run_script(name, arguments):
    """The shell command of a rule. Its text holds no path, so moving or reinstalling the code reruns nothing."""
    python = 'POLARS_MAX_THREADS={threads} PYTHONPATH="$ICUBENCH_PATH" "$ICUBENCH_PYTHON"'
    return f'{python} "$ICUBENCH_SCRIPTS"/{name}.py {arguments} 2>&1 | tee {{log:q}}'


def fitted_model(wildcards):
    return model_folder(wildcards.model, wildcards.task, wildcards.get("trained_on") or wildcards.dataset)


def stem(wildcards):
    return "{model}/{method}/{task}/{trained_on}/{dataset}".format(**wildcards)


wildcard_constraints:
    dataset="[^/]+",
    task="[^/]+",
    model="[^/]+",
    method="[^/]+",
    trained_on="[^/]+",


onstart:
    session.lock_folder()


onsuccess:
    session.stop_scheduler_timers()


onerror:
    session.publish_what_finished(plan)
