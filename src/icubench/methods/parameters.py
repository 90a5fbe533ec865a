"""Checking a model file's `params` against what its library accepts, since some ignore a typo in silence."""

import inspect
from collections.abc import Iterable
from typing import Any

from icubench.core.errors import InputError, nearest


def check_names(params: Iterable[str], known: Iterable[str], owner: str) -> None:
    names = set(known)
    for name in params:
        if name not in names:
            raise InputError(f"'params.{name}' is not a parameter of {owner}. {nearest(name, names)}")


def construct(factory: Any, params: dict[str, Any]) -> Any:
    accepted = inspect.signature(factory).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        check_names(params, accepted, factory.__name__)
    return factory(**params)
