"""Permission is given for one destination. Here nothing else gets a request: no redirect, proxy, variable or log."""

import logging
import os
import ssl
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import httpx
import litellm
from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

from icubench.config.llm import is_loopback
from icubench.core.errors import InputError

_REROUTING = (
    "_API_BASE",
    "_BASE_URL",
    "AWS_BEDROCK_RUNTIME_ENDPOINT",
    "USE_LITELLM_PROXY",
    "EXPERIMENTAL_OPENAI_BASE_LLM_HTTP_HANDLER",
)
_NEVER_BY_PROXY = ("http://", "all://localhost", "all://127.0.0.1", "all://[::1]")


@dataclass
class Call:
    host: str | None  # the only one that may be asked; None leaves a provider's own address to LiteLLM
    responses: list[httpx.Response] = field(default_factory=list)  # as the server sent them
    stray_host: str | None = None


_call: ContextVar[Call] = ContextVar("call")


def watch(address: str | None) -> Call:
    """What becomes of this task's next call."""
    _call.set(Call(httpx.URL(address).host if address else None))
    return _call.get()


async def _hold_to_host(request: httpx.Request) -> None:
    call = _call.get(Call(None))
    if call.host and request.url.host != call.host:
        call.stray_host = request.url.host
        raise httpx.ConnectError("not the permitted host")


async def _keep(response: httpx.Response) -> None:
    _call.get(Call(None)).responses.append(response)


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def http_client(endpoint: str | None = None, timeout: float | None = None) -> httpx.AsyncClient:
    """A proxy may carry only what it cannot read: HTTPS to another machine."""
    address = urlsplit(endpoint or "")
    direct = address.scheme == "http" or is_loopback(address.hostname or "")
    mounts = dict.fromkeys(_NEVER_BY_PROXY)
    try:
        return httpx.AsyncClient(
            verify=_tls(),
            follow_redirects=False,
            trust_env=not direct,
            mounts=mounts,
            timeout=timeout,
            event_hooks={"request": [_hold_to_host], "response": [_keep]},
        )
    except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:  # its text may hold the proxy's password
        raise InputError(
            f"No connection can be set up ({type(error).__name__}). Check SSL_CERT_FILE and the variables that end in "
            "_PROXY. A SOCKS proxy needs the package socksio."
        ) from None


def _create_client(handler: AsyncHTTPHandler, *_: Any, **__: Any) -> httpx.AsyncClient:
    return http_client()


def _takes_our_clients() -> bool:
    """Setting an attribute that LiteLLM no longer reads would raise nothing, so try it out."""
    try:
        return _keep in AsyncHTTPHandler().client.event_hooks["response"]
    except (AttributeError, TypeError):
        return False


def confine_litellm() -> None:
    known = hasattr(AsyncHTTPHandler, "create_client") and hasattr(litellm, "route_all_chat_openai_to_responses")
    if known:
        # LiteLLM sets the client that it was given aside for some models, and after a refused connection.
        AsyncHTTPHandler.create_client = _create_client
        litellm.route_all_chat_openai_to_responses = False
    if not (known and _takes_our_clients()):
        raise InputError(
            f"LiteLLM {version('litellm')} cannot be kept from following proxies and redirects, so nothing was sent. "
            "Reinstall icubench, which installs a version that can."
        )
    for variable in [name for name in os.environ if name.endswith(_REROUTING)]:
        del os.environ[variable]
    # LITELLM_LOG and OPENAI_LOG would print whole prompts.
    litellm.suppress_debug_info = True
    for library in ("LiteLLM", "openai", "httpx"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
