"""InceptionTime with PULSE's depth and kernels: modules of parallel convolutions, a shortcut around every three."""

from collections.abc import Sequence

import torch
from torch import nn

from icubench.methods.nets.network import Network, dense_head

MODULES_PER_SHORTCUT = 3


class _Module(nn.Module):
    def __init__(self, channels: int, width: int, kernels: Sequence[int]) -> None:
        super().__init__()
        self.bottleneck = nn.Conv1d(channels, width, 1, bias=False)
        self.branches = nn.ModuleList(nn.Conv1d(width, width, kernel, padding="same", bias=False) for kernel in kernels)
        self.pooled = nn.Sequential(nn.MaxPool1d(3, 1, padding=1), nn.Conv1d(channels, width, 1, bias=False))
        self.finish = nn.Sequential(nn.BatchNorm1d(width * (len(kernels) + 1)), nn.LeakyReLU())

    def forward(self, series: torch.Tensor) -> torch.Tensor:
        narrow = self.bottleneck(series)
        joined = torch.cat([*(branch(narrow) for branch in self.branches), self.pooled(series)], 1)
        return self.finish(joined)


class Inception(nn.Module):
    def __init__(
        self, channels: int, depth: int = 12, kernels: Sequence[int] = (1, 3, 5), width: int = 32, dropout: float = 0.3
    ):
        super().__init__()
        wide = width * (len(kernels) + 1)
        modules = [_Module(wide if at else channels, width, kernels) for at in range(depth)]
        starts = range(0, depth, MODULES_PER_SHORTCUT)
        self.blocks = nn.ModuleList(nn.Sequential(*modules[at : at + MODULES_PER_SHORTCUT]) for at in starts)
        self.shortcuts = nn.ModuleList(
            nn.Sequential(nn.Conv1d(wide if at else channels, wide, 1, bias=False), nn.BatchNorm1d(wide))
            for at in starts
        )
        self.head = nn.Sequential(nn.Dropout(dropout), dense_head(wide, [], []))

    def forward(self, hours: torch.Tensor) -> torch.Tensor:
        series = hours.transpose(1, 2)
        for block, shortcut in zip(self.blocks, self.shortcuts, strict=True):
            series = nn.functional.leaky_relu(block(series) + shortcut(series))
        return self.head(series.mean(2))


class InceptionTime(Network):
    architecture = Inception
