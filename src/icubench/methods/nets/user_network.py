"""A user's nn.Module on (batch, hours, channels), under the trainer that the bundled networks share."""

import inspect
from typing import Any

import torch
from torch import nn

from icubench.core.errors import InputError
from icubench.core.kinds import resolve
from icubench.methods.nets.network import Network


class _OneLogit(nn.Module):
    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.inner(*inputs).reshape(-1)


class OwnNetwork(Network):
    """`params` holds the dotted path as `module`, beside the module's own arguments and the trainer's."""

    def _example(self) -> tuple[tuple[torch.Tensor, ...], str]:
        """Inputs for two samples, and their description."""
        if self.context.reads_events:
            zeros = torch.zeros(2, 5)
            return (
                zeros,
                zeros.long(),
                zeros,
                zeros == 0,
            ), "hours_ago, variable, value and mask, each (batch, events),"
        shape = (2, self.context.hours, self.context.channels)
        return (torch.zeros(shape),), f"(batch, hours, channels), such as {shape},"

    def build(self, params: dict[str, Any]) -> nn.Module:
        name = params.pop("module")
        inputs, described = self._example()
        size = "variables" if self.context.reads_events else "channels"
        factory = resolve(name, "module")
        if not callable(factory):
            raise InputError(f"'module: {name}' is no class. Name a subclass of torch.nn.Module.")
        # A first argument that nothing else fills is the number of channels, or of variables, whatever it is called.
        for first in list(inspect.signature(factory).parameters.values())[:1]:
            if first.default is first.empty and first.kind is first.POSITIONAL_OR_KEYWORD and first.name != "hours":
                params.setdefault(
                    first.name, len(self.context.variables) if size == "variables" else self.context.channels
                )
        inner = self.construct(factory, params)
        if not isinstance(inner, nn.Module):
            raise InputError(f"'module: {name}' does not give a torch.nn.Module. Name a subclass of it.")
        wanted = f"'module: {name}' must map {described} to one logit for each sample"
        try:
            with torch.no_grad():  # which also gives lazy layers their sizes
                found = tuple(inner.eval()(*inputs).shape)
        except (RuntimeError, AttributeError, TypeError) as error:
            raise InputError(f"{wanted}, but: {error}. Give its __init__ an argument `{size}`.") from error
        if found not in ((2,), (2, 1)):
            raise InputError(f"{wanted}, but gives {found}. Return the shape (batch,) or (batch, 1).")
        return _OneLogit(inner.train())
