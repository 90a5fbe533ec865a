"""A temporal convolutional network that reads a stay once, and scores each hour from the hours up to it."""

import torch
from torch import nn

from icubench.methods.nets.batches import EndToEnd
from icubench.methods.nets.network import Network

FORGOTTEN_HOURS = 120  # after which a measurement is as recent as none


class WholeStay(nn.Module):
    """Each block reads this hour and the one 1, 2, 4, … hours before. A running mean sees the rest."""

    def __init__(
        self, channels: int, hourly_variables: int, width: int = 48, blocks: int = 5, dropout: float = 0.15
    ) -> None:
        super().__init__()
        self.values = channels - hourly_variables
        self.entry = nn.Linear(channels + hourly_variables + 2, width)
        nn.init.zeros_(self.entry.weight)  # a variable that training never saw then has no effect in another hospital
        self.blocks = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(blocks))
        self.head = nn.Sequential(nn.Linear(3 * width, width), nn.SiLU(), nn.Linear(width, 1), nn.Flatten(-2))
        self.dropout = dropout

    def _dropped(self, rows: torch.Tensor, stay: torch.Tensor) -> torch.Tensor:
        """Channels go for a whole stay, since the next hour would stand in for a single one."""
        if not self.training:
            return rows
        return rows * nn.functional.dropout(rows.new_ones(int(stay[-1]) + 1, rows.shape[1]), self.dropout).index_select(
            0, stay
        )

    def forward(self, rows: torch.Tensor, since: torch.Tensor, hour: torch.Tensor, at: torch.Tensor) -> torch.Tensor:
        clock = hour[:, None].float()
        stay = (hour == 0).cumsum(0) - 1
        values = rows[:, : self.values]
        measured = 1 - rows[:, self.values :]
        recency = torch.exp(-since.clamp(max=FORGOTTEN_HOURS) / 12) * (since < FORGOTTEN_HOURS)
        seen = torch.cat([values.sign() * torch.log(1 + 3 * values.abs()), measured, recency], 1)
        inputs = [self._dropped(seen, stay), torch.log1p(clock) - 3, clock.clamp(max=96) / 24 - 1]
        state = first = nn.functional.silu(self.entry(torch.cat(inputs, 1)))
        for depth, block in enumerate(self.blocks):
            earlier = state.roll(2**depth, 0) * (clock >= 2**depth)
            state = state + self._dropped(nn.functional.silu(block(torch.cat([state, earlier], 1))), stay)
        # In double precision, or rounding would let one stay's sums show in the next.
        totals = nn.functional.pad(state.double().cumsum(0), (0, 0, 1, 0))
        mean = (totals.index_select(0, at + 1) - totals.index_select(0, at - hour[at])).float() / (clock[at] + 1)
        return self.head(torch.cat([state.index_select(0, at), first.index_select(0, at), mean], 1))


class CausalTcn(Network):
    architecture = WholeStay
    batches = EndToEnd
