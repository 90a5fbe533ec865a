"""A `vllm serve` that the job starts on loopback, and that cannot outlive it."""

import asyncio
import logging
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from icubench.config.llm import LlmSpec
from icubench.core.errors import InputError
from icubench.core.gpus import lock_file
from icubench.llm import locks, weights
from icubench.llm.backends import tether, vllm_needs
from icubench.llm.backends.api import ApiBackend
from icubench.llm.client import Site
from icubench.llm.messages import Reply, Request

log = logging.getLogger(__name__)
ROUND_TRIP = "Heart rate 112 bpm, lactate 3.4 mmol/L\nAnswer yes or no"
# FlashInfer compiles its sampler on the spot, and stops the server where there is no nvcc.
_DEFAULT_ENVIRONMENT = {"VLLM_USE_FLASHINFER_SAMPLER": "0"}


def serve_arguments(spec: LlmSpec, folder: Path, port: int, tokenizer: Path | None = None) -> list[str]:
    optional = {"--quantization": spec.quantization, "--dtype": spec.dtype, "--max-model-len": spec.context_tokens}
    return [
        *("serve", str(folder)),
        # vLLM would reserve memory for up to 1,024 sequences. These come first, so that the file's arguments win.
        *("--max-num-seqs", str(spec.concurrency)),
        *(("--tokenizer", str(tokenizer)) if tokenizer else ()),
        *spec.vllm.arguments,
        *("--served-model-name", spec.weights, "--host", "127.0.0.1", "--port", str(port)),
        *("--tensor-parallel-size", str(spec.vllm.tensor_parallel), "--enable-prefix-caching"),
        # Otherwise the model's generation_config.json would add sampling settings that are recorded nowhere.
        *("--generation-config", "vllm"),
        *(word for flag, value in optional.items() if value is not None for word in (flag, str(value))),
    ]


def _visible_gpus() -> list[str]:
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        return [name for name in os.environ["CUDA_VISIBLE_DEVICES"].split(",") if name]
    if not shutil.which("nvidia-smi"):
        return []
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False).stdout
    return [str(number) for number in range(sum(line.startswith("GPU ") for line in listing.splitlines()))]


class VllmServer:
    def __init__(self, name: str, spec: LlmSpec, site: Site) -> None:
        self.name = name
        self.spec = spec
        self.site = site
        self.log = Path(f"results/logs/llm/{name}.vllm.log")
        self._process: subprocess.Popen[bytes] | None = None
        self._api: ApiBackend | None = None
        self._gpus: list[str] = []
        self._scratch = tempfile.TemporaryDirectory(prefix="icubench-vllm-")

    async def _claim_gpus(self) -> dict[str, str]:
        """Jobs that see the same GPUs take turns; the models of one job each get their own."""
        gpus = _visible_gpus()
        site = self.site
        if not gpus:
            return {}
        if site.gpu_lock is None:
            site.gpu_lock = asyncio.create_task(locks.acquire(lock_file(site.cache), "the GPUs"))
        await site.gpu_lock
        first = site.gpus_taken
        site.gpus_taken = site.gpus_taken + self.spec.vllm.tensor_parallel
        if site.gpus_taken > len(gpus):
            raise InputError(
                f"config/models/{self.name}.yaml: this job's models need {site.gpus_taken} GPUs or more, and "
                f"{len(gpus)} are visible. Lower 'vllm.tensor_parallel', or serve a model elsewhere and set 'endpoint'."
            )
        self._gpus = gpus[first : site.gpus_taken]
        return {"CUDA_VISIBLE_DEVICES": ",".join(self._gpus)}

    async def start(self) -> None:
        command = self.site.vllm_command
        if not shutil.which(command[0]):
            raise InputError(f"'llm.vllm_command': {command[0]} is not a program. Give the path of vLLM's 'vllm'.")
        folder = await asyncio.to_thread(weights.fetch, self.name, self.spec)
        gpus = await self._claim_gpus()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        key = secrets.token_urlsafe(24)  # loopback is open to the machine's other users
        programs = f"{Path(shutil.which(command[0]) or '').absolute().parent}{os.pathsep}{os.environ.get('PATH', '')}"
        private = {"VLLM_API_KEY": key, "VLLM_HOST_IP": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo", "HF_HUB_OFFLINE": "1"}
        vocabulary = vllm_needs.offer_vocabulary(Path(self._scratch.name))
        tokenizer = vllm_needs.mended_tokenizer(folder, Path(self._scratch.name))
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("wb") as output:
            self._process = subprocess.Popen(
                [sys.executable, "-I", tether.__file__, *command, *serve_arguments(self.spec, folder, port, tokenizer)],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                env={**_DEFAULT_ENVIRONMENT, **vocabulary, **os.environ, **private, **gpus, "PATH": programs},
                start_new_session=True,
            )
        log.info("%s: starting vLLM; its log is %s", self.name, self.log)
        address = f"http://127.0.0.1:{port}"
        await self._wait_until_ready(address)
        await self._require_round_trip(address, key)
        self._api = ApiBackend(self.name, self.spec.model_copy(update={"endpoint": f"{address}/v1"}), key)
        await self._api.start()

    async def _wait_until_ready(self, address: str) -> None:
        deadline = time.monotonic() + self.spec.vllm.startup_seconds
        async with httpx.AsyncClient(trust_env=False) as http:
            while time.monotonic() < deadline:
                self._raise_if_exited()
                try:
                    if (await http.get(f"{address}/health")).is_success:
                        return
                except httpx.TransportError:
                    pass
                await asyncio.sleep(0.25)
        raise InputError(
            f"config/models/{self.name}.yaml: vLLM was not ready in {self.spec.vllm.startup_seconds:g} s. "
            f"Read {self.log}, or raise 'vllm.startup_seconds'."
        )

    async def _require_round_trip(self, address: str, key: str) -> None:
        """A tokenizer that loses part of a text raises nothing, and the model then answers nonsense."""
        where, named = f"config/models/{self.name}.yaml", {"model": self.spec.weights}
        headers = {"Authorization": f"Bearer {key}"}
        try:
            async with httpx.AsyncClient(base_url=address, headers=headers, trust_env=False, timeout=120) as http:
                cut = await http.post("/tokenize", json=named | {"prompt": ROUND_TRIP, "add_special_tokens": False})
                joined = await http.post("/detokenize", json=named | {"tokens": cut.json()["tokens"]})
                text = str(joined.json()["prompt"])
        except (httpx.HTTPError, ValueError, KeyError):
            self._raise_if_exited()
            raise InputError(f"{where}: vLLM could not tokenize a text. Read {self.log}.") from None
        if text.strip() != ROUND_TRIP:
            raise InputError(
                f"{where}: the model's tokenizer turns {ROUND_TRIP!r} into {text[:200]!r}, so nothing was asked. "
                "Name a sound one with 'vllm: {arguments: [--tokenizer, FOLDER]}'."
            )

    def _raise_if_exited(self) -> None:
        if self._process and self._process.poll() is not None:
            lines = self.log.read_text(errors="replace").splitlines()
            # The cause is the first exception; what follows it is the noise of shutting down.
            errors = [line for line in lines if re.search(r"\wError: ", line) and "WARNING" not in line]
            said = "\n".join(errors[:3] or lines[-8:])
            fault = None if self._api else vllm_needs.hardware_fault(self._gpus)
            cause = f"vLLM stopped. {fault}" if fault else "vLLM stopped."
            raise InputError(f"config/models/{self.name}.yaml: {cause} Its log, {self.log}, says:\n{said}")

    async def complete(self, request: Request) -> Reply:
        self._raise_if_exited()
        assert self._api is not None
        return await self._api.complete(request)

    async def close(self) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()
            await asyncio.to_thread(self._process.wait)
        if self._api:
            await self._api.close()
        self._scratch.cleanup()


def create(name: str, spec: LlmSpec, site: Site) -> VllmServer:
    return VllmServer(name, spec, site)
