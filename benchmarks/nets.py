"""An epoch of each network, against the same loop over a per-item DataLoader, and against its bare arithmetic."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from benchmarks.harness import Row, best_seconds, row, yaib_aki
from icubench.inputs.encoding import Encoder, Features
from icubench.methods.fitted import build_model
from icubench.methods.model import Context
from icubench.methods.nets.batches import Batches

WINDOWS = 6_400


class _PerItem(Dataset):
    def __init__(self, features: Any) -> None:
        self.samples = features.samples
        self.encoder = features.encoder

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> Any:
        return (self.encoder.channels(*self.samples.windows(np.array([index]), 6))[0],), index


def _plain_epoch(model: Any, batches: Iterable[Any], labels: np.ndarray) -> None:
    optimizer = torch.optim.Adam(model.module.train().parameters(), fused=True)
    targets = torch.tensor(labels).float()
    for inputs, at in batches:
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(model.module(*inputs), targets[at]).backward()
        torch.nn.utils.clip_grad_norm_(model.module.parameters(), 1.0, foreach=True)
        optimizer.step()


def run(work: Path, data: Path, full: bool) -> list[Row]:
    samples, labels = yaib_aki(work, data).split("train")
    encoder = Encoder.fit(samples, None)
    labels = labels[:WINDOWS]
    rows = []
    train = Features(samples.take(range(WINDOWS)), encoder)
    val = Features(samples.take(range(8)), encoder)
    ready = list(Batches(train, 64, seed=0))
    for kind in ("cnn", "gru", "lstm", "inception_time"):
        model = build_model(kind, {}, Context(max_epochs=1))
        ours = best_seconds(partial(model.fit, train, labels, val, labels[:8]), 2)
        per_item = best_seconds(partial(_plain_epoch, model, DataLoader(_PerItem(train), 64, shuffle=True), labels), 2)
        arithmetic = best_seconds(partial(_plain_epoch, model, ready, labels), 2)
        measured = f"{per_item / ours:.1f} times; arithmetic {arithmetic / ours:.0%}; {WINDOWS / ours:,.0f} windows/s"
        met = per_item / ours >= 2 or arithmetic / ours > 0.85
        rows.append(row(f"One epoch, {kind}", "2 times a per-item loader, or over 85% arithmetic", measured, met))
    return rows
