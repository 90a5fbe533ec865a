"""Whose fault a failed call is: the prompt's, the service's or the user's.

LiteLLM rewrites statuses (an unreadable 200 becomes 400, 422 or 500), so the response decides, if there is one.
"""

import math
import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
import litellm

from icubench.core.errors import InputError
from icubench.llm.messages import RejectedError, Reply, Request, TransientError
from icubench.llm.redaction import redact

MAX_BODY_BYTES = 20_000
_TOO_LONG = re.compile(
    r"maximum (context|model|prompt) length|context (size|window)|(prompt|input) is too long|context_length_exceeded"
    r"|input token count.{0,40}exceeds",
    re.I,
)
_FILTERED = re.compile(
    r"SAFETY_CHECK_TYPE|invalid_prompt|for safety reasons|violat\w+ (our )?usage (polic|guideline)"
    r"|content[ _](management[ _])?(policy|filter)|flagged (for|by|as)|data_inspection_failed",
    re.I,
)
_NO_CREDIT = re.compile(
    r"insufficient_quota|exceeded your current quota.*openai|credit balance is too low|(any|available) credits", re.I
)
_NOT_SIGNED_IN = re.compile(r"default credentials|(locate|resolve|load vertex) credentials|reauthentication", re.I)
_DELAY_IN_BODY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')  # Google's RetryInfo; it sends no header
_PASSING = (408, 409, 425, 429)


def retry_after(headers: Any, body: str = "") -> float | None:
    """Seconds to wait, from either form of the header, or else from the body."""
    value = {name.lower(): text for name, text in dict(headers).items()}.get("retry-after")
    if value is None:
        return float(delay[1]) if (delay := _DELAY_IN_BODY.search(body)) else None
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError):
            return None
    return max(0.0, seconds) if math.isfinite(seconds) else None


def _never_connected(error: BaseException | None) -> bool:
    """LiteLLM reports a refused connection as status 500; the truth is further down the chain of causes."""
    while error is not None and not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        error = error.__cause__ or error.__context__
    return error is not None


def _body(response: httpx.Response | None) -> str:
    try:
        return response.content[:MAX_BODY_BYTES].decode(errors="replace") if response else ""
    except httpx.ResponseNotRead:
        return ""


def reply_or_raise(
    error: Exception, response: httpx.Response | None, request: Request, seconds: float, where: str, key: str | None
) -> Reply:
    """A reply if the fault is this prompt's. `where` is the model file, and `key` is kept out of messages."""
    said = " ".join(str(error).partition("Traceback (")[0].split())
    body = _body(response)
    cause = redact(said, request, key) or type(error).__name__
    if response is None and _NOT_SIGNED_IN.search(said):
        raise InputError(f"{where}: the cloud's credentials are missing or expired ({cause}). Sign in, and run again.")
    status = response.status_code if response else getattr(error, "status_code", None) or 500
    headers = response.headers if response else getattr(error, "litellm_response_headers", None) or {}
    if body.lstrip().startswith("<") and status not in (401, 413):  # a proxy or a gateway, and not the API
        raise TransientError(f"status {status} with a web page in place of an answer", retry_after(headers))
    if status < 300 and not body.lstrip("{ \r\n\t").startswith('"error"'):
        # What can be read of it may be half an answer, which is patient data.
        raise TransientError(f"status {status} with a body that is no answer", maybe_billed=True)
    told = f"{said} {body}"
    if isinstance(error, litellm.ContextWindowExceededError) or status == 413 or _TOO_LONG.search(told):
        return Reply("prompt_too_long", cause, 0, 0, seconds)
    if status < 500 and (isinstance(error, litellm.ContentPolicyViolationError) or _FILTERED.search(told)):
        return Reply("refused", cause, seconds=seconds)
    if request.choices and status in (400, 403, 422) and re.search("log_?probs", told, re.I):
        return Reply("no_logprobs", cause, 0, 0, seconds)
    if status == 402 or _NO_CREDIT.search(told):
        raise InputError(f"{where}: the account has no credit left ({cause}). Top it up.")
    if status in (401, 403) or "API_KEY_INVALID" in told:
        raise InputError(f"{where}: the key was refused ({cause}). Check the key in your environment.")
    if _never_connected(error):
        raise TransientError(f"no connection ({cause})", unreachable=True)
    if isinstance(error, TimeoutError | litellm.Timeout):
        raise TransientError(f"timed out after {seconds:.0f} s", maybe_billed=True)
    if 300 <= status < 500 and status not in _PASSING:
        remedy = "Check 'model', 'endpoint', 'params' and 'structured_output'."
        if "Azure" in said and "max_completion_tokens" in told:
            remedy = "Write a reasoning deployment as 'model: azure/o_series/NAME'."
        kind = RejectedError if response and status in (400, 422) else InputError
        raise kind(f"{where}: the request was refused with status {status} ({cause}). {remedy}")
    lost_on_the_way_back = status < 300 or (status >= 500 and not headers)
    raise TransientError(f"status {status} ({cause})", retry_after(headers, body), lost_on_the_way_back)
