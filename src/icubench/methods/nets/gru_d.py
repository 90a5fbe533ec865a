"""GRU-D (Che et al., Scientific Reports 2018): a GRU in which old values, and its own state, decay with time."""

import torch
from torch import nn

from icubench.methods.nets.network import Network, dense_head

HOURS_PER_UNIT = 24


class Decaying(nn.Module):
    """Values come carried forward and standardised, so to decay towards the training mean is to shrink."""

    def __init__(self, channels: int, hourly_variables: int, units: int = 64, dropout: float = 0.3) -> None:
        super().__init__()
        self.hourly = hourly_variables
        self.value_rate = nn.Parameter(torch.full((hourly_variables,), 0.1))
        self.value_offset = nn.Parameter(torch.zeros(hourly_variables))
        self.state_decay = nn.Linear(hourly_variables, units)
        self.cell = nn.GRUCell(channels, units)
        self.dropout = nn.Dropout(dropout)
        self.head = dense_head(units, [], [])

    def forward(self, hours: torch.Tensor) -> torch.Tensor:
        values = hours[..., : self.hourly]
        static = hours[..., self.hourly : -self.hourly]
        measured = 1 - hours[..., -self.hourly :]
        clock = torch.arange(hours.shape[1], device=hours.device)[None, :, None]
        last_measured = (measured * clock).cummax(1).values
        gap = (clock - nn.functional.pad(last_measured, (0, 0, 1, 0))[:, :-1]) / HOURS_PER_UNIT
        trust = torch.exp(-torch.relu(gap * self.value_rate + self.value_offset))
        inputs = torch.cat([values * (measured + (1 - measured) * trust), static, measured], -1)
        kept = torch.exp(-torch.relu(self.state_decay(gap)))
        # One mask for all hours, as in the paper, since the next hour would stand in for a single one.
        inputs = inputs * self.dropout(torch.ones_like(inputs[:, :1]))
        state = hours.new_zeros(len(hours), self.cell.hidden_size)
        for now, share in zip(inputs.unbind(1), kept.unbind(1), strict=True):
            state = self.cell(now, state * share)
        return self.head(self.dropout(state))


class GruD(Network):
    architecture = Decaying
