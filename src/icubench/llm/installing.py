"""The jobs that fetch what a local LLM needs, so that compute nodes need no internet."""

import subprocess
import venv
from pathlib import Path

from icubench.core.errors import InputError
from icubench.core.files import write_json
from icubench.llm import weights
from icubench.specs.llm import VllmSpec, WeightsSpec


def download_weights(spec: WeightsSpec, note: Path) -> None:
    """Into the Hugging Face cache. The note says where they are."""
    write_json(note, {**spec.model.identity, "folder": str(weights.fetch(spec.name, spec.model))})


def install_vllm(spec: VllmSpec, program: Path) -> None:
    """Into an environment of its own, since vLLM dictates torch's version."""
    venv.create(program.parents[1], with_pip=True, symlinks=True)
    if subprocess.run([program.with_name("python"), "-m", "pip", "install", *spec.packages], check=False).returncode:
        raise InputError(
            f"{' '.join(spec.packages)} could not be installed; pip's reason is above. "
            "Install vLLM yourself, and give its program as 'llm: {vllm_command: [/path/to/vllm]}'."
        )
