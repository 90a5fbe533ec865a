"""Whether a provider still serves a model, by the table that LiteLLM ships. Importing LiteLLM would take seconds."""

import json
from datetime import date
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from icubench.config.llm import LlmSpec

# Elsewhere a name may be the user's own, such as a deployment's.
_FULLY_LISTED = ("openai", "anthropic", "gemini", "xai")


@cache
def listed_models() -> dict[str, dict[str, Any]]:
    package = find_spec("litellm")
    assert package and package.origin
    return json.loads(Path(package.origin).with_name("model_prices_and_context_window_backup.json").read_bytes())


def note(name: str, spec: LlmSpec, today: date) -> str | None:
    if spec.backend != "api" or spec.endpoint or spec.weights.startswith("ft:"):
        return None
    listed = listed_models().get(str(spec.model)) or listed_models().get(spec.weights)
    remedy = "Its cached answers still serve. For new ones, choose a current model"
    if listed is None:
        is_missed = spec.provider in _FULLY_LISTED
        return f"{name}: LiteLLM does not list {spec.model}, which may be retired. {remedy}" if is_missed else None
    end = listed.get("deprecation_date")
    if end and end <= today.isoformat():
        return f"{name}: LiteLLM lists {spec.model} as retired since {end}. {remedy}"
    return None
