"""A GRU that reads a stay once, from admission on, and scores each hour from the state at that hour."""

from collections.abc import Sequence

import torch
from torch import nn

from icubench.methods.nets.network import Network
from icubench.methods.nets.recurrent import Recurrent


class WholeStay(nn.Module):
    """Adds the time since admission and since each measurement, which a small GRU learns poorly by itself."""

    def __init__(
        self,
        channels: int,
        hourly_variables: int,
        units: Sequence[int] = (64,),
        dense: Sequence[int] = (32,),
        dropout: Sequence[float] = (0.3,),
    ) -> None:
        super().__init__()
        self.recurrent = Recurrent(nn.GRU, units, dense, dropout, channels + hourly_variables + 1)
        self.flags = slice(channels - hourly_variables, channels)

    def forward(self, hours: torch.Tensor, stay: torch.Tensor, hour: torch.Tensor) -> torch.Tensor:
        clock = torch.arange(hours.shape[1], device=hours.device)[None, :, None]
        last_measured = torch.where(hours[:, :, self.flags] > 0, -1, clock).cummax(1).values
        recency = torch.exp((last_measured - clock) / 6) * (last_measured >= 0)
        elapsed = (torch.log1p(clock) - 3).expand(len(hours), -1, -1)
        return self.recurrent(torch.cat([hours, recency, elapsed], 2), stay, hour)


class CausalGru(Network):
    architecture = WholeStay
