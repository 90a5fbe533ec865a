"""The one training loop behind every network."""

import logging
import math
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from icubench.core.errors import InputError
from icubench.core.files import atomic
from icubench.methods.model import Context
from icubench.methods.nets.batches import Batches
from icubench.methods.nets.device import choose_device

logger = logging.getLogger(__name__)
PROGRESS_EVERY = 2000


def uses_bfloat16(module: nn.Module, device_has_it: bool) -> bool:
    """It needs no loss scaling. But under any autocast cuDNN runs recurrent layers in float16, which does."""
    return device_has_it and not any(isinstance(layer, nn.RNNBase) for layer in module.modules())


def _loss_function(batches: Batches, settings: dict[str, Any], context: Context) -> nn.Module:
    if context.type == "number":
        return nn.SmoothL1Loss(reduction="none", beta=0.1)  # nearly the absolute error, which ranks
    labels = torch.tensor(batches.labels)
    weights = torch.tensor(batches.weights)
    ratio = (weights * (1 - labels)).sum() / (weights * labels).sum()
    return nn.BCEWithLogitsLoss(reduction="none", pos_weight=ratio if settings["balance_classes"] else None)


class _Training:
    """One file after each epoch holds all that a resume needs."""

    def __init__(self, module: nn.Module, batches: Batches, settings: dict[str, Any], context: Context) -> None:
        self.device = choose_device()
        self.module = module.to(self.device)
        self.batches = batches
        self.settings = settings
        self.context = context
        has_bfloat16 = self.device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        self.is_mixed = uses_bfloat16(module, has_bfloat16)
        self.loss = _loss_function(batches, settings, context).to(self.device)
        adam = torch.optim.AdamW if settings["decoupled_weight_decay"] else torch.optim.Adam
        self.optimizer = adam(
            module.parameters(), settings["learning_rate"], weight_decay=settings["weight_decay"], fused=True
        )
        # What is validated and kept: the weights as they are, or their running average, which is far less noisy.
        self.averaged: AveragedModel | None = None
        if steps := settings["averaged_epochs"] * len(batches):
            self.averaged = AveragedModel(module, multi_avg_fn=get_ema_multi_avg_fn(max(1 - 1 / steps, 0)))
        self.plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(
            self.optimizer,
            factor=settings["plateau_factor"],
            patience=settings["plateau_patience"],
            min_lr=settings["min_learning_rate"],
        )
        self.progress: dict[str, Any] = {"curve": [], "best_loss": math.inf, "best_epoch": 0, "best_weights": None}
        self.checkpoint = context.checkpoints / "last.pt" if context.checkpoints else None
        if self.checkpoint and self.checkpoint.exists():
            saved = torch.load(self.checkpoint, weights_only=True, map_location="cpu")
            for name, part in self._parts().items():
                part.load_state_dict(saved[name])
            self.progress = saved["progress"]
            logger.info("resuming after epoch %d", self.epochs_done)

    def _parts(self) -> dict[str, Any]:
        parts = {"module": self.module, "optimizer": self.optimizer, "plateau": self.plateau}
        return parts | ({"averaged": self.averaged} if self.averaged else {})

    @property
    def epochs_done(self) -> int:
        return len(self.progress["curve"])

    @property
    def out_of_patience(self) -> bool:
        return bool(self.epochs_done - self.progress["best_epoch"] >= self.settings["patience"])

    def _step(self, loss: torch.Tensor) -> None:
        self.optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.module.parameters(), self.settings["clip_norm"], foreach=True)
        self.optimizer.step()
        if self.averaged:
            self.averaged.update_parameters(self.module)

    def _mean_loss(self, module: nn.Module, batches: Batches, learns: bool) -> float:
        """Of one pass."""
        module.train(learns)
        targets = torch.tensor(np.stack([batches.labels, batches.weights]), device=self.device)
        totals = torch.zeros(2, device=self.device)
        for number, (inputs, at) in enumerate(batches, 1):
            labels, weights = targets[:, at]
            with torch.set_grad_enabled(learns), torch.autocast(self.device, torch.bfloat16, enabled=self.is_mixed):
                scores = module(*(part.to(self.device) for part in inputs))
            losses = weights * self.loss(scores.float().reshape(labels.shape), labels)
            totals += torch.stack([losses.detach().sum(), weights.sum()])
            if learns:
                self._step(losses.mean())
            if number % PROGRESS_EVERY == 0:
                logger.info("epoch %d: batch %d of %d", self.epochs_done + 1, number, len(batches))
        return float(totals[0] / totals[1])

    def run_epoch(self, val: Batches) -> None:
        """Its order and its dropout depend on its number alone."""
        self.batches.epoch = self.epochs_done
        torch.manual_seed(self.context.seed * 1000 + self.epochs_done)
        train_loss = self._mean_loss(self.module, self.batches, learns=True)
        judged = self.averaged.module if self.averaged else self.module
        val_loss = self._mean_loss(judged, val, learns=False)
        point = {"epoch": self.epochs_done + 1, "train_loss": train_loss, "val_loss": val_loss}
        self.progress["curve"].append(point | {"learning_rate": self.optimizer.param_groups[0]["lr"]})
        logger.info("epoch %d: training loss %.4f, validation loss %.4f", *point.values())
        if val_loss < self.progress["best_loss"] - self.settings["min_delta"]:
            weights = {name: tensor.detach().cpu().clone() for name, tensor in judged.state_dict().items()}
            self.progress |= {"best_loss": val_loss, "best_epoch": self.epochs_done, "best_weights": weights}
        self.plateau.step(val_loss)
        if self.checkpoint:
            states = {name: part.state_dict() for name, part in self._parts().items()}
            with atomic(self.checkpoint) as partial:
                torch.save(states | {"progress": self.progress}, partial)


def train_network(
    module: nn.Module, batches: Batches, val: Batches, settings: dict[str, Any], context: Context
) -> tuple[list[dict[str, float]], bool]:
    """Leave the best epoch's weights in `module`. Gives the learning curve, and whether it had stopped improving."""
    training = _Training(module, batches, settings, context)
    most_epochs = min(settings["epochs"], context.max_epochs or math.inf)
    while training.epochs_done < most_epochs and not training.out_of_patience:
        training.run_epoch(val)
    if training.progress["best_weights"] is None:
        raise InputError("The network's loss is not finite. Lower 'learning_rate' in its model file.")
    module.cpu().load_state_dict(training.progress["best_weights"])
    return list(training.progress["curve"]), training.out_of_patience
