"""Hosted APIs and OpenAI-compatible servers, through LiteLLM with its own retries and rerouting turned off."""

import asyncio
import math
import os
import re
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
import litellm
import openai
from litellm.litellm_core_utils.litellm_logging import Logging
from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

from icubench.config.llm import LlmSpec
from icubench.errors import InputError
from icubench.llm.backends import routing
from icubench.llm.client import Site
from icubench.llm.messages import Reply, Request, TransientError
from icubench.llm.parsing import MAX_REPLY_CHARS
from icubench.llm.redaction import redact
from icubench.llm.sent import parameters

KEY_VARIABLES = {
    "openai": "OPENAI_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "gemini": "GEMINI_API_KEY",
    "xai": "XAI_API_KEY",
    "azure": "AZURE_API_KEY",
}
MAX_USAGE_TOKENS = 100_000_000
_TOO_LONG = re.compile(r"maximum context length|maximum model length|context (size|window)|prompt is too long", re.I)


class ApiBackend:
    def __init__(self, name: str, spec: LlmSpec, api_key: str | None = None) -> None:
        self.spec, self.where = spec, f"config/models/{name}.yaml"
        self._key = api_key or self._key_from_environment()
        self._opened: list[httpx.AsyncClient] = []
        self._idle: list[dict[str, Any]] = []

    def _key_from_environment(self) -> str | None:
        spec = self.spec
        # A provider's key is never offered to some other server just because it speaks the same protocol.
        own_api = not spec.endpoint or spec.provider == "azure"
        variable = spec.api_key_env or (KEY_VARIABLES.get(spec.provider) if own_api else None)
        if variable is None:
            return "none" if spec.endpoint else None
        if not (key := os.environ.get(variable, "").strip()):
            raise InputError(f"{self.where}: the environment variable {variable} is not set. Export your key in it.")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{self.where}: {variable} holds a line break or a special character. Copy the key again.")
        return key

    async def start(self) -> None:
        routing.confine_litellm()
        litellm.drop_params = False
        # Calls are priced from the model file. LiteLLM's own pricing is a third of a call's CPU time.
        Logging.response_cost_calculator = lambda *_, **__: None

    def _connect(self) -> dict[str, Any]:
        """LiteLLM's options for one more connection. httpx's shared pool costs more CPU with each one it holds."""
        http = routing.http_client(self.spec.endpoint, self.spec.timeout_seconds)
        self._opened.append(http)
        options = {"api_base": self.spec.endpoint, "api_key": self._key, "max_retries": 0, "num_retries": 0}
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
        if spec.provider in ("hosted_vllm", "anthropic", "gemini", "xai"):
            return AsyncHTTPHandler(client=http)
        return None

    async def close(self) -> None:
        for http in self._opened:
            await http.aclose()

    async def complete(self, request: Request) -> Reply:
        connection = self._idle.pop() if self._idle else self._connect()
        began = time.monotonic()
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
            return self._reply_or_raise(error, request, time.monotonic() - began)
        finally:
            self._idle.append(connection)
        return _read(response, request, time.monotonic() - began)

    def _reply_or_raise(self, error: Exception, request: Request, seconds: float) -> Reply:
        said = " ".join(str(error).partition("Traceback (")[0].split())
        cause = redact(said, request, self._key) or type(error).__name__
        status = getattr(error, "status_code", None) or 500
        if isinstance(error, litellm.ContextWindowExceededError) or (status == 400 and _TOO_LONG.search(said)):
            return Reply("prompt_too_long", cause, 0, 0, seconds)
        if isinstance(error, litellm.ContentPolicyViolationError):
            return Reply("refused", cause, seconds=seconds)
        if isinstance(error, TimeoutError | litellm.Timeout):
            raise TransientError(f"timed out after {seconds:.0f} s", maybe_billed=True) from None
        if status in (401, 403):
            raise InputError(
                f"{self.where}: the key was refused ({cause}). Check the key in your environment."
            ) from None
        if isinstance(error, litellm.UnsupportedParamsError) or (status < 500 and status not in (409, 429)):
            raise InputError(
                f"{self.where}: the request was refused with status {status} ({cause}). "
                "Check 'model', 'endpoint', 'params' and 'structured_output'."
            ) from None
        if re.search("insufficient_quota|exceeded your current quota.*openai", said):
            raise InputError(f"{self.where}: the account has no credit left ({cause}). Top it up.") from None
        headers = getattr(error, "litellm_response_headers", None)
        lost_on_the_way_back = status >= 500 and not headers and not _never_connected(error)
        raise TransientError(f"status {status} ({cause})", retry_after(headers or {}), lost_on_the_way_back) from None


def _never_connected(error: BaseException | None) -> bool:
    """LiteLLM reports a refused connection as status 500; the truth is further down the chain of causes."""
    while error is not None and not isinstance(error, httpx.ConnectError):
        error = error.__cause__ or error.__context__
    return error is not None


def retry_after(headers: Any) -> float | None:
    """Seconds to wait, from either form of the header."""
    value = {name.lower(): text for name, text in dict(headers).items()}.get("retry-after")
    if value is None:
        return None
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError):
            return None
    return max(0.0, seconds) if math.isfinite(seconds) else None


def _tokens(usage: Any) -> tuple[int, int] | tuple[None, None]:
    """In and out. LiteLLM puts zeros in place of a missing usage block."""
    tokens_in = getattr(usage, "prompt_tokens", None) or 0
    if not 0 < tokens_in < MAX_USAGE_TOKENS:
        return None, None
    # Some providers count reasoning only in the total, and bill it as output.
    tokens_out = max(usage.completion_tokens or 0, (usage.total_tokens or 0) - tokens_in)
    return (tokens_in, tokens_out) if 0 <= tokens_out < MAX_USAGE_TOKENS else (None, None)


def _read(response: Any, request: Request, seconds: float) -> Reply:
    tokens_in, tokens_out = _tokens(getattr(response, "usage", None))
    if not response.choices:
        return Reply("empty", "", tokens_in, tokens_out, seconds)
    choice = response.choices[0]
    text = choice.message.content or ""
    refusal = getattr(choice.message, "refusal", None) or (choice.message.provider_specific_fields or {}).get("refusal")
    logprobs = _first_token_logprobs(choice) if request.choices else None
    if refusal or choice.finish_reason == "content_filter":
        status, text = "refused", str(refusal or text)
    elif logprobs:
        status = "ok"
    elif choice.finish_reason == "length" and not request.choices:
        status = "truncated"
    elif len(text) > MAX_REPLY_CHARS:
        status = "oversized"
    else:
        status = "ok" if text.strip() else "empty"
    return Reply(status, text[:MAX_REPLY_CHARS], tokens_in, tokens_out, seconds, logprobs)


def _first_token_logprobs(choice: Any) -> dict[str, float]:
    content = getattr(getattr(choice, "logprobs", None), "content", None)
    found: dict[str, float] = {}
    for each in content[0].top_logprobs if content else []:
        if math.isfinite(each.logprob):
            found[each.token] = max(each.logprob, found.get(each.token, -math.inf))
    return found


def create(name: str, spec: LlmSpec, site: Site) -> ApiBackend:
    return ApiBackend(name, spec)
