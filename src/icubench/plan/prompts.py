"""What shapes a prompt, for the LLMs that are asked and for those that are fine-tuned."""

from typing import Any

from icubench.config.llm import LlmSpec
from icubench.config.llm_methods import Framing
from icubench.config.reading import overlay, validate
from icubench.config.tasks import CLINICAL_KINDS
from icubench.core.errors import InputError
from icubench.plan.cohorts import CohortPlan

_YAIB_GAP_HOURS = 6  # by which tasks/labels/mortality.py has a whole stay outlast its window


def llm_file(plan: CohortPlan, name: str) -> LlmSpec:
    """A model file, with the config's overrides."""
    spec = plan.model(name)
    if not isinstance(spec, LlmSpec):
        raise InputError(f"config/models/{name}.yaml is not an LLM. Name a file with 'kind: llm' in 'roles'.")
    if name not in plan.config.llm.overrides:
        return spec
    merged = overlay(spec.model_dump(exclude_defaults=True), plan.config.llm.overrides[name])
    return validate(LlmSpec, merged, f"'llm.overrides.{name}'")


def has_words(plan: CohortPlan, task: str) -> bool:
    return plan.tasks[task].kind in (*CLINICAL_KINDS, "dos") or bool(plan.tasks[task].question)


def framing(plan: CohortPlan, dataset: str, task: str) -> Framing:
    spec = plan.tasks[task]
    protocol = plan.data.protocol(dataset)
    fields: dict[str, Any] = {"horizon": spec.horizon_hours, "corrected": protocol.corrected or spec.kind == "dos"}
    if spec.kind == "dos":
        fields["sofa_rise"] = spec.dos.sofa_rise
        fields["discordance"] = () if spec.dos.is_cares else tuple(spec.dos.steps)
    elif spec.kind == "mortality":
        fields |= {"death": spec.death, "death_within_horizon": spec.death_within_hours is not None}
        if protocol.eligibility == "whole_stay":
            fields["shortest_stay"] = spec.window_hours + _YAIB_GAP_HOURS
    elif spec.type != "binary":  # a job asks for each horizon in turn
        fields |= {"has_onset": False, "has_horizon": spec.type == "time_to_event", "unit": spec.unit}
    elif spec.clock == "once" or spec.has_label_rows:
        fields |= {"has_onset": False, "has_horizon": spec.horizon is not None}
    else:
        fields["labels_after_onset"] = protocol.onset_labels == "around"
    if spec.stage > 1 and not spec.question:  # the bundled wording is that of stage 1
        return Framing(question=f"acute kidney injury of KDIGO stage {spec.stage} or worse", **fields)
    return Framing(question=spec.question, **fields)
