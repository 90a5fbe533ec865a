"""PULSE's one-dimensional CNN. The paper gives the kernels, pooling and dropout; the widths are ours."""

from collections.abc import Sequence

import torch
from torch import nn

from icubench.methods.nets.network import Network, dense_head


class Convolutional(nn.Module):
    def __init__(
        self, channels: int, kernels: Sequence[int] = (1, 3, 5), width: int = 64, pool: int = 2, dropout: float = 0.3
    ) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for depth, kernel in enumerate(kernels):
            layers += [nn.Conv1d(width if depth else channels, width, kernel, padding="same"), nn.LeakyReLU()]
        # Three positions are what pooling leaves of 6 hours; longer windows are averaged down to them.
        self.body = nn.Sequential(*layers, nn.MaxPool1d(pool, ceil_mode=True), nn.AdaptiveAvgPool1d(3), nn.Flatten())
        self.head = nn.Sequential(nn.Dropout(dropout), dense_head(3 * width, [width], [dropout]))

    def forward(self, hours: torch.Tensor) -> torch.Tensor:
        return self.head(self.body(hours.transpose(1, 2)))


class Cnn(Network):
    architecture = Convolutional
