"""Keys of the config and of model files that are set and have no effect. Each gets a note."""

from collections.abc import Iterator

from icubench.config.llm import LlmSpec
from icubench.config.llm_catalog import load_method, load_settings
from icubench.config.reading import find_file
from icubench.core.errors import nearest
from icubench.core.variables import PULSE
from icubench.plan.cohorts import CohortPlan
from icubench.plan.fits import FitPlan
from icubench.plan.llm import LlmPlan
from icubench.specs.llm import WorkSpec

# These describe a file's job; all others describe its model.
_OF_THE_JOB = ("kind", "methods", "tasks", "datasets", "test_set", "roles", "variables", "runtime_minutes")
_NOTHING_TO_TUNE = ("prevalence", "clock", "bedside", "median", "last_value", "aalen_johansen")
_OF_THE_HYBRID = ("hybrid_model", "hybrid_trained_on")
_UNREAD_BY_BACKEND = {
    "api": {"context_tokens": "the server sets its own context", "vllm": "the workflow does not start this server"},
    "vllm": {"api_key_env": "the workflow starts this server with a key of its own"},
    "transformers": dict.fromkeys(
        ("vllm", "api_key_env", "timeout_seconds", "retries", "send_seed"), "the model runs inside the job"
    ),
}


def _changed(spec: LlmSpec) -> list[str]:
    return list(spec.model_dump(exclude_defaults=True))


def _of_model(spec: LlmSpec) -> Iterator[tuple[str, str]]:
    yield from ((key, why) for key, why in _UNREAD_BY_BACKEND[spec.backend].items() if key in _changed(spec))
    if spec.max_text_chars and not spec.structured_output:
        yield "max_text_chars", "it is part of the schema, and 'structured_output' is false"
    if "api_version" in spec.params and not spec.provider.startswith("azure"):
        yield "params.api_version", "only Azure has one"


def _of_job(spec: LlmSpec, is_seated: bool) -> Iterator[tuple[str, str]]:
    methods = [load_method(name) for name in spec.methods]
    needed = {role for method in methods for role in method.roles}
    needed |= {"local"} if "agents" in needed and not spec.roles.agents else set()
    for role in spec.roles.model_dump(exclude_none=True):
        if role not in needed:
            yield f"roles.{role}", "none of its methods has that role"
    if "variables" in _changed(spec) and all(method.variables or method.data == "dos" for method in methods):
        yield "variables", "each of its methods has its own"
    for key in _changed(spec):
        if key in _OF_THE_HYBRID:
            if not any(method.needs_model for method in methods):
                yield key, "none of its methods is a hybrid"
        elif key == "examples_from":
            if not any(method.retrieves for method in methods):
                yield key, "none of its methods retrieves examples"
        elif key not in _OF_THE_JOB and not is_seated:
            yield key, "the files under 'roles' do all the answering, each with its own settings"


def _seen_by_no_specialist(work: WorkSpec) -> list[str]:
    added = [name for name in work.cohort.variables if name not in PULSE]
    if not added or load_method(work.method).solver != "icubench.solvers.workflows.collaborative.solve":
        return []
    panels = load_settings("panels", work.method)
    seen = {name for groups in panels.specialists.values() for group in groups for name in panels.groups[group]}
    return [name for name in added if name not in seen]


def _of_fits(plan: CohortPlan, fitted: FitPlan) -> Iterator[str]:
    config = plan.config
    for name in fitted.listed:
        has_search = any(fitted.model(each).search for each in fitted.learners(name))
        if config.tuning_trials and not has_search and fitted.model(name).kind not in _NOTHING_TO_TUNE:
            yield f"{name} is not tuned: its model file has no 'search'"
    with_curves = [name for name in config.day_zero.models if name not in plan.external]
    in_use = {each for name in (*fitted.listed, *with_curves) for each in (name, *fitted.learners(name))}
    in_use |= {spec.hybrid_model for spec in plan.llms.values()}
    for name in config.overrides:
        find_file("models", name, "'overrides'")
        if isinstance(plan.model(name), LlmSpec):
            yield f"'overrides.{name}' has no effect: an LLM's keys go under 'llm.overrides'"
        elif name not in {*in_use, *config.models}:
            yield f"'overrides.{name}' has no effect: {name} is not in 'models'"
    if config.transfer and len(config.datasets) == 1:
        yield "'transfer' does nothing: the config has one dataset"
    has_a_start = len(config.datasets) > 1 or plan.external
    if config.day_zero.adapt and not (has_a_start and config.day_zero.models):
        yield "'day_zero.adapt' does nothing: it needs two datasets or a pack, and a model in 'day_zero.models'"


def notes(plan: CohortPlan, fitted: FitPlan, llm: LlmPlan) -> Iterator[str]:
    yield from _of_fits(plan, fitted)
    for name, job in llm.jobs.items():
        spec = llm.model(name)
        unused = [(name, *each) for each in _of_job(spec, name in job.models)]
        for seated, model in job.models.items():
            unused += [(seated, *each) for each in _of_model(model)]
            for key, field in (("tasks", "task"), ("datasets", "dataset")):
                limit = getattr(model, key)
                if seated != name and limit and any(getattr(entry, field) not in limit for entry in job.entries):
                    unused.append((seated, key, f"in a role of {name}, it runs wherever {name} does"))
        for work in job.work:
            if unseen := _seen_by_no_specialist(work):
                yield f"{work.method} of {name} shows no {', '.join(unseen)}: add it to a specialist in panels.yaml"
        yield from (f"config/models/{file}.yaml: '{key}' has no effect: {why}" for file, key, why in unused)
    for name in plan.llms:
        for key, known in (("tasks", plan.tasks), ("datasets", plan.datasets)):
            limit = getattr(llm.model(name), key)
            if limit == []:
                yield f"config/models/{name}.yaml: '{key}' is empty, and so limits nothing"
            for word in limit or ():
                if word not in known:
                    yield f"config/models/{name}.yaml, '{key}': the config has no '{word}'. {nearest(word, known)}"
    used = {
        *plan.config.models,
        *fitted.tuned_llms,
        *(seated for job in llm.jobs.values() for seated in job.models),
    }
    for name in llm.settings.overrides:
        if not isinstance(plan.model(name), LlmSpec):
            yield f"'llm.overrides.{name}' has no effect: {name} is not an LLM"
        elif name not in used and not plan.config.skip_llms:
            yield f"'llm.overrides.{name}' has no effect: {name} is neither in 'models' nor in a role"
