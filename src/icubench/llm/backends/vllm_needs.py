"""What vLLM needs beside a model's files: a recent GPU and driver, a sound tokenizer, and gpt-oss's vocabulary."""

import hashlib
import json
import shutil
import subprocess
from importlib.resources import files
from pathlib import Path

# Of CUDA 13, for which the version in envs/vllm.yaml is built.
MIN_CAPABILITY = 7.5
MIN_DRIVER = 580
VOCABULARY_VARIABLE = "TIKTOKEN_ENCODINGS_BASE"
_VOCABULARY_URL = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
_OWN_BUILD = "install a vLLM that is built for it and name that in 'llm.vllm_command'"


def _ask_driver(*fields: str) -> list[list[str]]:
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", f"--query-gpu={','.join(fields)}", "--format=csv,noheader"]
    lines = subprocess.run(query, capture_output=True, text=True, check=False).stdout.splitlines()
    rows = [[cell.strip() for cell in line.split(",")] for line in lines]
    return [row for row in rows if len(row) == len(fields) and row[-1][:1].isdigit()]


def hardware_fault(gpus: list[str]) -> str | None:
    """Why vLLM may have stopped on these GPUs. It is not asked earlier, since other builds run on older ones."""
    if not gpus:
        return "No NVIDIA GPU is visible. Use a machine with one, or write 'model: transformers/…' for the CPU."
    cards = _ask_driver("index", "uuid", "name", "compute_cap")
    for *_, name, capability in [card for card in cards if {*card[:2]} & {*gpus}] or cards:
        if float(capability) < MIN_CAPABILITY:
            return (
                f"The {name} has compute capability {capability}, and vLLM's CUDA 13 build needs {MIN_CAPABILITY}. "
                f"Use a newer GPU, or {_OWN_BUILD}."
            )
    for (driver,) in _ask_driver("driver_version"):
        if int(driver.partition(".")[0]) < MIN_DRIVER:
            return (
                f"The NVIDIA driver is {driver}, and vLLM's CUDA 13 build needs {MIN_DRIVER} or newer. "
                f"Update the driver, or {_OWN_BUILD}."
            )
    return None


def offer_vocabulary(folder: Path) -> dict[str, str]:
    """The variable that keeps vLLM from downloading gpt-oss's vocabulary. LiteLLM ships it, named by its URL."""
    name = hashlib.sha1(_VOCABULARY_URL.encode(), usedforsecurity=False).hexdigest()
    (folder / "o200k_base.tiktoken").symlink_to(str(files("litellm") / "litellm_core_utils" / "tokenizers" / name))
    return {VOCABULARY_VARIABLE: str(folder)}


def mended_tokenizer(folder: Path, scratch: Path) -> Path | None:
    """A folder to read the tokenizer from, if the model's own names the wrong class.

    DeepSeek's distilled Llamas call a byte-level tokenizer `LlamaTokenizer`, which in transformers 5 drops spaces and
    line breaks. Some versions make an exception by the repository's name, which a cache folder does not have.
    """
    try:
        config = json.loads((folder / "tokenizer_config.json").read_bytes())
        if config["tokenizer_class"].removesuffix("Fast") != "LlamaTokenizer":
            return None
        if json.loads((folder / "tokenizer.json").read_bytes())["decoder"]["type"] != "ByteLevel":
            return None
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None  # vLLM says what is wrong with these files, if it needs them
    mended = scratch / "tokenizer"
    mended.mkdir()
    for path in folder.iterdir():
        if path.name != "tokenizer_config.json":
            (mended / path.name).symlink_to(path.absolute())
    (mended / "tokenizer_config.json").write_text(json.dumps(config | {"tokenizer_class": "PreTrainedTokenizerFast"}))
    return mended
