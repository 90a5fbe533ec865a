"""Hosted APIs and OpenAI-compatible servers, through LiteLLM with its own retries and rerouting turned off."""

import asyncio
import math
import os
import time
from typing import Any

import httpx
import litellm
import openai
from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

from icubench.config.llm import REGIONAL_PROVIDERS, LlmSpec
from icubench.core.errors import InputError
from icubench.llm.backends import faults, regions, routing
from icubench.llm.client import Site
from icubench.llm.messages import Reply, Request, TransientError
from icubench.llm.parsing import MAX_REPLY_CHARS
from icubench.llm.sent import parameters

KEY_VARIABLES = {
    "openai": "OPENAI_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "gemini": "GEMINI_API_KEY",
    "xai": "XAI_API_KEY",
    "azure": "AZURE_API_KEY",
}
MAX_USAGE_TOKENS = 100_000_000
# The server broke off. LiteLLM reports each of these as a regular stop.
_BROKEN_OFF = ("error", "abort", "network_error", "insufficient_system_resource", "malformed_response")


class ApiBackend:
    def __init__(self, name: str, spec: LlmSpec, api_key: str | None = None) -> None:
        self.spec = spec
        self.where = f"config/models/{name}.yaml"
        self._key = api_key or self._key_from_environment()
        self._address: str | None = None
        self._opened: list[httpx.AsyncClient] = []
        self._idle: list[dict[str, Any]] = []

    def _key_from_environment(self) -> str | None:
        spec = self.spec
        # A provider's key is never offered to some other server just because it speaks the same protocol.
        own_api = not spec.endpoint or spec.provider == "azure"
        variable = spec.api_key_env or (KEY_VARIABLES.get(spec.provider) if own_api else None)
        if variable is None:
            return "none" if spec.endpoint and not spec.region else None  # a cloud's own sign-in takes no key
        if not (key := os.environ.get(variable, "").strip()):
            raise InputError(f"{self.where}: the environment variable {variable} is not set. Export your key in it.")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{self.where}: {variable} holds a line break or a special character. Copy the key again.")
        return key

    async def start(self) -> None:
        routing.confine_litellm()
        litellm.drop_params = False
        self._address = regions.address(self.spec)

    def _connect(self) -> dict[str, Any]:
        """LiteLLM's options for one more connection. httpx's shared pool costs more CPU with each one it holds."""
        http = routing.http_client(self.spec.endpoint, self.spec.timeout_seconds)
        self._opened.append(http)
        options = {"api_base": self._address, "api_key": self._key, "max_retries": 0, "num_retries": 0}
        options |= regions.options(self.spec)
        client = self._provider_client(http)
        return {**options, "client": client} if client else options

    def _provider_client(self, http: httpx.AsyncClient) -> Any:
        spec = self.spec
        shared: dict[str, Any] = {"api_key": self._key, "http_client": http, "max_retries": 0}
        if spec.provider == "openai":
            return openai.AsyncOpenAI(base_url=spec.endpoint, **shared)
        if spec.provider == "azure":
            version = str(spec.params.get("api_version", litellm.AZURE_DEFAULT_API_VERSION))
            return openai.AsyncAzureOpenAI(azure_endpoint=str(spec.endpoint), api_version=version, **shared)
        if spec.provider in ("hosted_vllm", "anthropic", "gemini", "xai", *REGIONAL_PROVIDERS):
            return AsyncHTTPHandler(client=http)
        return None

    async def close(self) -> None:
        for http in self._opened:
            await http.aclose()

    async def complete(self, request: Request) -> Reply:
        connection = self._idle.pop() if self._idle else self._connect()
        began = time.monotonic()
        call = routing.watch(self._address)
        try:
            async with asyncio.timeout(self.spec.timeout_seconds):
                response = await litellm.acompletion(
                    model=self.spec.model,
                    messages=[dict(message) for message in request.messages],
                    timeout=self.spec.timeout_seconds,
                    **parameters(self.spec, request),
                    **connection,
                )
        except Exception as error:
            if call.stray_host:
                raise InputError(
                    f"{self.where}: LiteLLM would send this model's requests to {call.stray_host}, and not to "
                    f"{call.host}, so nothing was sent. Check 'model', 'region' and 'endpoint'."
                ) from None
            last = call.responses[-1] if call.responses else None
            seconds = time.monotonic() - began
            try:
                return faults.reply_or_raise(error, last, request, seconds, self.where, self._key)
            except (InputError, TransientError) as fault:
                raise fault from None  # LiteLLM's own text may quote the prompt or the key
        finally:
            self._idle.append(connection)
        return _read(response, request, time.monotonic() - began, self.spec.provider)


def _tokens(usage: Any) -> tuple[int, int] | tuple[None, None]:
    """In and out. LiteLLM puts zeros in place of a missing usage block."""
    tokens_in = getattr(usage, "prompt_tokens", None) or 0
    if not 0 < tokens_in < MAX_USAGE_TOKENS:
        return None, None
    # Some providers count reasoning only in the total, and bill it as output.
    tokens_out = max(usage.completion_tokens or 0, (usage.total_tokens or 0) - tokens_in)
    return (tokens_in, tokens_out) if 0 <= tokens_out < MAX_USAGE_TOKENS else (None, None)


def _read(response: Any, request: Request, seconds: float, provider: str) -> Reply:
    tokens_in, tokens_out = _tokens(getattr(response, "usage", None))
    usage = Reply("empty", "", tokens_in, tokens_out, seconds)
    if not response.choices:
        raise TransientError("a reply without choices", maybe_billed=True, usage=usage)
    choice = response.choices[0]
    ended_by = str((getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason")).lower()
    if ended_by in _BROKEN_OFF:
        raise TransientError(f"a reply that ended with '{ended_by}'", maybe_billed=True, usage=usage)
    text = choice.message.content or ""
    refusal = getattr(choice.message, "refusal", None) or (choice.message.provider_specific_fields or {}).get("refusal")
    logprobs = _first_token_logprobs(choice) if request.choices else None
    if refusal or choice.finish_reason == "content_filter":
        status = "refused"
        text = str(refusal or text)
    elif logprobs:
        status = "ok"
    elif request.choices and (text or tokens_in):
        status = "no_logprobs"
    elif choice.finish_reason == "length" and not request.choices:
        status = "truncated"
    elif len(text) > MAX_REPLY_CHARS:
        status = "oversized"
    else:
        status = "ok" if text.strip() else "empty"
    if status == "empty" and tokens_in is None:  # no sign that a model read the prompt
        raise TransientError("a reply with neither text nor usage", maybe_billed=True)
    named = "".join(filter(str.isprintable, str(response.model or ""))).removeprefix(f"{provider}/")[:200]
    return Reply(status, text[:MAX_REPLY_CHARS], tokens_in, tokens_out, seconds, logprobs, named or None)


def _first_token_logprobs(choice: Any) -> dict[str, float]:
    content = getattr(getattr(choice, "logprobs", None), "content", None)
    found: dict[str, float] = {}
    for each in content[0].top_logprobs if content else []:
        if math.isfinite(each.logprob):
            found[each.token] = max(each.logprob, found.get(each.token, -math.inf))
    return found


def create(name: str, spec: LlmSpec, site: Site) -> ApiBackend:
    return ApiBackend(name, spec)
