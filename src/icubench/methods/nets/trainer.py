"""The one Lightning trainer behind every network."""

import logging
import math
import sys
import warnings
from typing import Any, Literal

import lightning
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


class _Fit(lightning.LightningModule):
    """Keeps the curve and the best weights itself, so that one file after each epoch holds all that a resume needs."""

    def __init__(
        self, module: nn.Module, batches: Batches, val: Batches, settings: dict[str, Any], context: Context
    ) -> None:
        super().__init__()
        self.module = module
        self.batches = batches
        self.settings = settings
        self.context = context
        self.targets = [torch.tensor(np.stack([each.labels, each.weights])) for each in (batches, val)]
        labels, weights = self.targets[0]
        ratio = (weights * (1 - labels)).sum() / (weights * labels).sum()
        self.loss = nn.BCEWithLogitsLoss(reduction="none", pos_weight=ratio if settings["balance_classes"] else None)
        self.optimizer = (torch.optim.AdamW if settings["decoupled_weight_decay"] else torch.optim.Adam)(
            module.parameters(), settings["learning_rate"], weight_decay=settings["weight_decay"], fused=True
        )
        # What is validated and kept: the weights as they are, or their running average, which is far less noisy.
        self.averaged: AveragedModel | None = None
        if steps := settings["averaged_epochs"] * len(batches):
            decay = get_ema_multi_avg_fn(max(1 - 1 / steps, 0))
            self.averaged = AveragedModel(module, multi_avg_fn=decay)
        self.plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(
            self.optimizer,
            factor=settings["plateau_factor"],
            patience=settings["plateau_patience"],
            min_lr=settings["min_learning_rate"],
        )
        self.progress: dict[str, Any] = {"curve": [], "best_loss": math.inf, "best_epoch": 0, "best_weights": None}
        self.checkpoint = context.checkpoints / "last.pt" if context.checkpoints else None
        self.totals: list[Any] = [0.0, 0.0]  # for training and validation: the summed loss and weight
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
    def judged(self) -> nn.Module:
        return self.averaged.module if self.averaged else self.module

    @property
    def epochs_done(self) -> int:
        return len(self.progress["curve"])

    @property
    def out_of_patience(self) -> bool:
        return bool(self.epochs_done - self.progress["best_epoch"] >= self.settings["patience"])

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.optimizer

    def train_dataloader(self) -> Batches:
        """Called before each epoch, whose order and dropout then depend on its number alone."""
        self.batches.epoch = self.epochs_done
        torch.manual_seed(self.context.seed * 1000 + self.epochs_done)
        return self.batches

    def _step(self, batch: Any, split: int) -> torch.Tensor:
        inputs, at = batch
        self.targets[split] = self.targets[split].to(self.device)
        labels, weights = self.targets[split][:, at]
        losses: torch.Tensor = weights * self.loss((self.judged if split else self.module)(*inputs).float(), labels)
        self.totals[split] += torch.stack([losses.detach().sum(), weights.sum()])
        return losses.mean()

    def training_step(self, batch: Any, index: int) -> torch.Tensor:
        if index and index % PROGRESS_EVERY == 0 and not sys.stdout.isatty():
            logger.info("epoch %d: batch %d of %d", self.epochs_done + 1, index, len(self.batches))
        return self._step(batch, 0)

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        nn.utils.clip_grad_norm_(self.module.parameters(), self.settings["clip_norm"], foreach=True)

    def on_train_batch_end(self, outputs: Any, batch: Any, index: int) -> None:
        if self.averaged:
            self.averaged.update_parameters(self.module)

    def validation_step(self, batch: Any, index: int) -> None:
        self._step(batch, 1)

    def on_train_epoch_end(self) -> None:
        (train_loss, val_loss) = (float(loss / weight) for loss, weight in self.totals)
        self.totals = [0.0, 0.0]
        point = {"epoch": self.epochs_done + 1, "train_loss": train_loss, "val_loss": val_loss}
        self.progress["curve"].append(point | {"learning_rate": self.optimizer.param_groups[0]["lr"]})
        logger.info("epoch %d: training loss %.4f, validation loss %.4f", *point.values())
        if val_loss < self.progress["best_loss"] - self.settings["min_delta"]:
            weights = {name: tensor.detach().cpu().clone() for name, tensor in self.judged.state_dict().items()}
            self.progress |= {"best_loss": val_loss, "best_epoch": self.epochs_done, "best_weights": weights}
        self.plateau.step(val_loss)
        self.trainer.should_stop = self.out_of_patience
        if self.checkpoint:
            states = {name: part.state_dict() for name, part in self._parts().items()}
            with atomic(self.checkpoint) as partial:
                torch.save(states | {"progress": self.progress}, partial)


def precision(module: nn.Module, has_bfloat16: bool) -> Literal["bf16-mixed", "32-true"]:
    """bfloat16 needs no loss scaling. But under any autocast cuDNN runs recurrent layers in float16, which does."""
    is_recurrent = any(isinstance(layer, nn.RNNBase) for layer in module.modules())
    return "bf16-mixed" if has_bfloat16 and not is_recurrent else "32-true"


def train_network(
    module: nn.Module, batches: Batches, val: Batches, settings: dict[str, Any], context: Context
) -> tuple[list[dict[str, float]], bool]:
    """Leave the best epoch's weights in `module`. Gives the learning curve, and whether it had stopped improving."""
    on_gpu = choose_device() == "cuda"
    fit = _Fit(module.to("cuda" if on_gpu else "cpu"), batches, val, settings, context)
    remaining = min(settings["epochs"], context.max_epochs or math.inf) - fit.epochs_done
    if remaining > 0 and not fit.out_of_patience:
        logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
        trainer = lightning.Trainer(
            max_epochs=int(remaining),
            accelerator="gpu" if on_gpu else "cpu",
            devices=1,
            precision=precision(module, on_gpu and torch.cuda.is_bf16_supported(including_emulation=False)),
            plugins=[lightning.fabric.plugins.environments.LightningEnvironment()],  # Snakemake handles SLURM
            reload_dataloaders_every_n_epochs=1,
            num_sanity_val_steps=0,
            logger=False,
            enable_checkpointing=False,
            enable_model_summary=False,
            enable_progress_bar=sys.stdout.isatty(),
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning")
            trainer.fit(fit, val_dataloaders=val)
    if fit.progress["best_weights"] is None:
        raise InputError("The network's loss is not finite. Lower 'learning_rate' in its model file.")
    module.load_state_dict(fit.progress["best_weights"])
    return list(fit.progress["curve"]), fit.out_of_patience
