"""Which model may be sent what. Everything is decided here, while planning, before any request exists."""

from typing import Literal
from urllib.parse import urlsplit

from icubench.config.llm import LlmSettings, LlmSpec, is_loopback
from icubench.core.errors import InputError

Level = Literal["metadata", "values"]


def destination(spec: LlmSpec) -> str | None:
    """The host, or the provider and region whose own API is called; None for a model that the job runs itself."""
    if spec.backend != "api":
        return None
    if spec.endpoint:
        return urlsplit(spec.endpoint).hostname
    return f"{spec.provider}/{spec.region}" if spec.region else spec.provider


def is_local(spec: LlmSpec, settings: LlmSettings) -> bool:
    host = destination(spec)
    own = {name.lower() for name in settings.own_hosts}
    return host is None or (spec.endpoint is not None and (is_loopback(host) or host in own))


def require_permission(name: str, spec: LlmSpec, dataset: str, level: Level, settings: LlmSettings) -> None:
    """Raise unless `level` of the restricted `dataset` may go to this model."""
    if is_local(spec, settings):
        return
    host = destination(spec)
    for permission in settings.allow:
        if (permission.dataset, permission.to.lower()) == (dataset, host) and permission.level in (level, "values"):
            return
    what = "patient values" if level == "values" else "CARE's metadata (a risk category and feature names)"
    own = f" If {host} is your own machine, add it to 'llm.own_hosts'." if spec.endpoint else ""
    raise InputError(
        f"config/models/{name}.yaml would send {what} from the restricted dataset '{dataset}' to {host}. "
        f"PhysioNet's agreement bars passing its data to third parties, so use a local model.{own} "
        "If you have verified that your agreement permits it, add to the config:\n"
        f"  llm:\n    allow:\n      - {{dataset: {dataset}, to: {host}, level: {level}}}"
    )
