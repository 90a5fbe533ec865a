"""A network on raw events. As in SeFT (Horn et al., ICML 2020), a record is a set, with no grid of hours."""

import torch
from torch import nn

from icubench.methods.nets.network import Network, dense_head

HALF_LIVES = (1.0, 6.0, 24.0, 1000.0)  # hours


class Pooling(nn.Module):
    """Each event becomes a few numbers, which are averaged within its variable, at several half-lives."""

    def __init__(self, variables: int, width: int = 4, hidden: int = 64, dropout: float = 0.3) -> None:
        super().__init__()
        self.variables = variables
        self.slope = nn.Embedding(variables, width)
        self.offset = nn.Embedding(variables, width)
        self.log_rates = nn.Parameter(torch.tensor(HALF_LIVES).reciprocal().log().repeat(variables, 1))
        columns = variables * len(HALF_LIVES) * (width + 1)
        self.head = nn.Sequential(nn.Dropout(dropout), dense_head(columns, [hidden], [dropout]))
        nn.init.zeros_(self.offset.weight)

    def forward(
        self, hours_ago: torch.Tensor, variable: torch.Tensor, value: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        sample = mask.nonzero()[:, 0]
        variable = variable[mask]
        seen = torch.tanh(value[mask][:, None] * self.slope(variable) / 2 + self.offset(variable))
        weight = torch.exp2(-hours_ago[mask][:, None] * nn.functional.embedding(variable, self.log_rates).exp())
        terms = weight[:, :, None] * nn.functional.pad(seen, (0, 1), value=1.0)[:, None, :]
        sums = terms.new_zeros(len(mask) * self.variables, *terms.shape[1:])
        sums = sums.index_add(0, sample * self.variables + variable, terms)
        count = sums[..., -1:]
        pooled = torch.cat([sums[..., :-1] / (count + 0.1), torch.log1p(count) / 4], -1)
        return self.head(pooled.reshape(len(mask), -1))


class EventSet(Network):
    architecture = Pooling
