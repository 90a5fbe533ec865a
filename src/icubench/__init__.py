"""ICU prediction benchmarks as one Snakemake workflow. docs/architecture.md lists the public surface."""

import importlib
import os
from typing import Any

# These libraries contact their makers on import or first use unless told not to beforehand.
os.environ.update(
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
    HF_HUB_DISABLE_TELEMETRY="1",
    VLLM_NO_USAGE_STATS="1",
    DO_NOT_TRACK="1",
)


def __getattr__(name: str) -> Any:
    """These come on first use. An import statement would make their code part of every job's fingerprint."""
    homes = {"load": "icubench.commands.load", "load_model": "icubench.external.scoring"}
    if name not in homes:
        raise AttributeError(f"module 'icubench' has no attribute '{name}'")
    return getattr(importlib.import_module(homes[name]), name)
