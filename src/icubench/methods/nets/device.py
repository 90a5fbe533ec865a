"""The device that networks run on, and why, where a GPU is there and cannot be used."""

import logging
import shutil
import subprocess
from functools import cache

import torch

from icubench.core import gpus

log = logging.getLogger(__name__)


def _drivers_gpu() -> str | None:
    """What the driver reports, which it does even where torch cannot use it."""
    if not (program := shutil.which("nvidia-smi")):
        return None
    query = [program, "--query-gpu=name,driver_version", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    return answer.stdout.partition("\n")[0].replace(", ", " with driver ") if answer.returncode == 0 else None


def _obstacle() -> str | None:
    if not torch.cuda.is_available():
        gpu = None if gpus.are_hidden() else _drivers_gpu()
        return gpu and f"This torch, built for CUDA {torch.version.cuda}, cannot use the {gpu}."
    built_for = [int(name[3:].rstrip("af")) for name in torch.cuda.get_arch_list() if name.startswith("sm_")]
    major, minor = torch.cuda.get_device_capability()
    if built_for and 10 * major + minor < min(built_for):
        return (
            f"The {torch.cuda.get_device_name()} has compute capability {major}.{minor}, and this torch needs "
            f"{min(built_for) / 10}."
        )
    return None


@cache
def choose_device() -> str:
    if obstacle := _obstacle():
        log.warning("%s The network runs on the CPU. 'GPUs' in docs/clusters.md says what is needed.", obstacle)
    if obstacle or not torch.cuda.is_available():
        log.info("running on the CPU")
        return "cpu"
    gpus.share_until_exit()
    log.info("running on the GPU, %s", torch.cuda.get_device_name())
    return "cuda"
