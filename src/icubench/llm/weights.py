"""Finding a model's files: a folder, the Hugging Face cache, or else a download."""

import json
from pathlib import Path

from icubench.config.llm import LlmSpec
from icubench.core.errors import InputError

# No pickled checkpoints, which run code when loaded, and none of the second copies that some repositories carry.
_WANTED = ["*.json", "*.safetensors", "*.txt", "*.jinja", "*.model", "*.tiktoken", "*.py"]
_UNWANTED = ["*/*", "consolidated*"]


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__


def _is_complete(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    shards = set(json.loads(index.read_text())["weight_map"].values()) if index.exists() else {"model.safetensors"}
    return all((folder / name).exists() for name in ["config.json", "tokenizer_config.json", *shards])


def _snapshot(spec: LlmSpec, offline: bool) -> Path:
    from huggingface_hub import snapshot_download

    found = snapshot_download(
        spec.weights,
        revision=spec.revision,
        allow_patterns=_WANTED,
        ignore_patterns=_UNWANTED,
        local_files_only=offline,
    )
    return Path(str(found))


def at_hand(spec: LlmSpec) -> Path | None:
    """The folder of the model's files, if they are here already. No host is contacted."""
    if (folder := Path(spec.weights).expanduser()).is_dir():
        return folder
    try:
        folder = _snapshot(spec, offline=True)
        return folder if _is_complete(folder) else None
    except (OSError, ValueError, KeyError):
        return None


def fetch(name: str, spec: LlmSpec) -> Path:
    try:
        return at_hand(spec) or _snapshot(spec, offline=False)
    except Exception as error:
        raise InputError(
            f"config/models/{name}.yaml: '{spec.weights}' is not a folder and cannot be downloaded "
            f"({first_line(error)}). Check the name, set HF_TOKEN for a gated model, or "
            f"build downloads/llm/{name}.json where there is a network. 'skip_llms: true' leaves LLMs out."
        ) from None
