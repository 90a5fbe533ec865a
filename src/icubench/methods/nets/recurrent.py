"""Stacked recurrent layers under a dense head."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from icubench.core.errors import InputError
from icubench.methods.nets.network import dense_head


class Recurrent(nn.Module):
    """`dropout` has a rate for each recurrent layer, then for each dense one; the last is repeated as needed."""

    def __init__(
        self,
        cell: type[nn.GRU | nn.LSTM],
        units: Sequence[int],
        dense: Sequence[int],
        dropout: Sequence[float],
        channels: int,
    ) -> None:
        super().__init__()
        if not all(isinstance(each, list | tuple) for each in (units, dense, dropout)) or not units or not dropout:
            raise InputError("'units', 'dense' and 'dropout' are lists with one entry a layer, such as [64, 64].")
        rates = [dropout[min(layer, len(dropout) - 1)] for layer in range(len(units) + len(dense))]
        self.layers = nn.ModuleList(cell(a, b, batch_first=True) for a, b in pairwise([channels, *units]))
        self.dropouts = nn.ModuleList(nn.Dropout(rate) for rate in rates[: len(units)])
        self.head = dense_head(units[-1], list(dense), rates[len(units) :])

    def forward(
        self, hours: torch.Tensor, stay: torch.Tensor | None = None, hour: torch.Tensor | None = None
    ) -> torch.Tensor:
        """The logit at each window's last hour, or at the given hours of whole stays."""
        for layer, dropout in zip(self.layers, self.dropouts, strict=True):
            hours = dropout(layer(hours)[0])
        return self.head(hours[:, -1] if stay is None else hours[stay, hour])
