import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from icubench.errors import InputError
from icubench.planning import session
from icubench.planning.entry import model_folder
from icubench.planning.evaluation import result_paths
from icubench.planning.plan import load_plan

try:
    plan = load_plan([Path(path) for path in workflow.overwrite_configfiles or []], config)
except InputError as error:
    sys.exit(f"error: {error}")

if workflow.is_main_process:
    for note in plan.notes:
        logger.warning(note)

session.export_interpreter(DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method)


def run_script(name, arguments):
    """The shell command of a rule. Its text holds no path, so moving or reinstalling the code reruns nothing."""
    python = 'POLARS_MAX_THREADS={threads} PYTHONPATH="$ICUBENCH_PATH" "$ICUBENCH_PYTHON"'
    return f'{python} "$ICUBENCH_SCRIPTS"/{name}.py {arguments} 2>&1 | tee {{log:q}}'


def data_threads(wildcards):
    return plan.data.threads(wildcards.dataset)


def data_memory(wildcards, threads, attempt):
    return plan.data.mem_mb(wildcards.dataset, threads, attempt)


def data_runtime(wildcards, attempt):
    return plan.data.runtime(wildcards.dataset, attempt)


def growing(base, per_raw_gb, limit=1_000_000):
    """A resource that grows with the dataset's raw size, up to `limit`, and with each retry."""

    def amount(wildcards, attempt):
        return int(min(base + per_raw_gb * plan.data.size_mb(wildcards.dataset) / 1000, limit) * attempt)

    return amount


def model_threads(wildcards):
    # Small fits finish sooner side by side than one after another on several threads.
    return min(1 + plan.data.size_mb(wildcards.dataset) // 250, 8)


def fitted_model(wildcards):
    return model_folder(wildcards.model, wildcards.task, wildcards.get("trained_on") or wildcards.dataset)


def model_gpus(wildcards):
    return plan.config.gpus if plan.fitted.model(wildcards.model).is_net else 0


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


onerror:
    session.publish_what_finished(plan)
