"""Training an adapter. An epoch can take hours, so the state is stored by the clock and not by the epoch."""

import logging
import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from icubench.config.tuning import LoraParams
from icubench.core.errors import InputError
from icubench.core.files import atomic
from icubench.llm.journal import make_private
from icubench.llm.products import quick_products
from icubench.solvers.tuning.scorer import Scorer, Tokens

SECONDS_BETWEEN_CHECKPOINTS = 60
WARM_UP_SHARE = 0.05
CLIP_NORM = 1.0
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lessons:
    prompts: list[Tokens]
    labels: torch.Tensor
    weights: torch.Tensor


class Training:
    def __init__(self, scorer: Scorer, params: LoraParams, seed: int, checkpoints: Path | None) -> None:
        self._scorer = scorer
        self._params = params
        self._seed = seed
        self._tuned = [each for each in scorer.model.parameters() if each.requires_grad]
        self._optimizer = torch.optim.AdamW(self._tuned, params.learning_rate, weight_decay=0)
        self._checkpoint = checkpoints / "last.pt" if checkpoints else None
        self._stored = time.monotonic()
        # `best` has the adapter of the epoch that validated best, its loss and its log-odds.
        self.state: dict[str, Any] = {"step": 0, "loss": 0.0, "curve": [], "best": None}
        if self._checkpoint and self._checkpoint.exists():
            saved = torch.load(self._checkpoint, weights_only=True, map_location="cpu")
            scorer.adapter = saved["adapter"]
            self.state = saved["state"]
            self._optimizer.load_state_dict(saved["optimizer"])
            log.info("resuming after step %d", self.state["step"])

    def _store(self) -> None:
        self._stored = time.monotonic()
        if self._checkpoint:
            make_private(self._checkpoint.parent)
            saved = {"adapter": self._scorer.adapter, "optimizer": self._optimizer.state_dict(), "state": self.state}
            with atomic(self._checkpoint) as partial:
                torch.save(saved, partial)

    @quick_products()
    def _step(self, train: Lessons, batch: np.ndarray, steps: int) -> None:
        done = self.state["step"]
        share = min((done + 1) / math.ceil(WARM_UP_SHARE * steps), 1) * (1 - done / steps)
        self._optimizer.param_groups[0]["lr"] = self._params.learning_rate * share
        for places, scores in self._scorer.passes([train.prompts[at] for at in batch]):
            at = batch[places]
            loss = cross_entropy(scores, train.labels[at], train.weights[at], reduction="sum")
            if not loss.isfinite():
                raise InputError("The LLM's loss is not finite. Lower 'params.learning_rate', or use dtype float32.")
            (loss / self._params.batch_size).backward()
            self.state["loss"] += loss.item()
        torch.nn.utils.clip_grad_norm_(self._tuned, CLIP_NORM)
        self._optimizer.step()
        self._optimizer.zero_grad()
        self.state["step"] += 1

    def _validate(self, train: Lessons, val: Lessons, offset: float) -> None:
        """Without both classes to judge by, the last epoch is kept."""
        state = self.state
        scores = self._scorer.log_odds(val.prompts)
        loss = math.nan
        if len(val.labels.unique()) == 2:
            loss = float(cross_entropy(scores + offset, val.labels, val.weights, reduction="sum") / val.weights.sum())
        if state["best"] is None or not loss >= state["best"]["loss"]:
            state["best"] = {"loss": loss, "adapter": self._scorer.adapter, "log_odds": scores}
        point = {"epoch": len(state["curve"]) + 1, "train_loss": state["loss"] / len(train.prompts), "val_loss": loss}
        state |= {"loss": 0.0, "curve": [*state["curve"], point]}
        log.info("epoch %d: training loss %.4f, validation loss %.4f", *point.values())

    def run(self, train: Lessons, val: Lessons, offset: float, epochs: int) -> None:
        starts = range(0, len(train.prompts), self._params.batch_size)
        for epoch in range(len(self.state["curve"]), epochs):
            order = np.random.default_rng([self._seed, epoch]).permutation(len(train.prompts))
            for start in starts[self.state["step"] - epoch * len(starts) :]:
                self._step(train, order[start : start + starts.step], epochs * len(starts))
                if time.monotonic() - self._stored >= SECONDS_BETWEEN_CHECKPOINTS:
                    self._store()
                    log.info("step %d of %d", self.state["step"], epochs * len(starts))
            self._validate(train, val, offset)
            self._store()
