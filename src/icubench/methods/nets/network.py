"""What all networks share: their settings, scoring and storage. A kind adds only its torch module."""

import csv
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_model, save_model
from torch import nn

from icubench.core.errors import InputError
from icubench.inputs.arrays import hourly_of
from icubench.inputs.encoding import Encoder, Features
from icubench.methods.calibration import log_odds
from icubench.methods.hazards import mean_hazards
from icubench.methods.model import Context, Model
from icubench.methods.nets.batches import Batches, PaddedEvents
from icubench.methods.nets.device import choose_device
from icubench.methods.nets.trainer import train_network
from icubench.methods.parameters import check_names

GOING_ON_RATE = 0.25  # of the learning rate, so that a few stays do not undo what many taught
TRAINING = {
    "epochs": 100,
    "batch_size": 64,
    "learning_rate": 1e-3,
    "weight_decay": 0.0,
    "clip_norm": 1.0,
    "patience": 10,
    "min_delta": 1e-4,
    "plateau_factor": 0.1,
    "plateau_patience": 5,
    "min_learning_rate": 1e-6,
    "balance_classes": True,
    "decoupled_weight_decay": False,
    "averaged_epochs": 0,
    "negative_stays": None,
}


def dense_head(width: int, hidden: list[int], dropout: list[float]) -> nn.Sequential:
    layers: list[nn.Module] = []
    for units, rate in zip(hidden, dropout, strict=True):
        layers += [nn.Linear(width, units), nn.LeakyReLU(), nn.Dropout(rate)]
        width = units
    return nn.Sequential(*layers, nn.Linear(width, 1), nn.Flatten(-2))


def _widened_head(module: nn.Module, outputs: int) -> nn.Linear:
    """The layer that gave one logit then gives one for each hazard."""
    heads = [layer for layer in module.modules() if isinstance(layer, nn.Linear) and layer.out_features == 1]
    if not heads:
        raise InputError(
            "To predict a time to an event, a network must end in nn.Linear(width, 1), and have no such layer after "
            "it. Give it that head, or limit its model file's 'tasks'."
        )
    head = heads[-1]
    wide = nn.Linear(head.in_features, outputs)
    head.weight = wide.weight
    head.bias = wide.bias
    head.out_features = outputs
    return head


class Network(Model):
    """`architecture` maps [sample, hour, channel] to one logit a sample."""

    architecture: Callable[..., nn.Module]
    packages = ("torch",)
    takes_weights = has_warm_start = wants_standard_labels = fits_all_steps = True
    batches: type[Batches] = Batches

    def __init__(self, params: dict[str, Any], context: Context) -> None:
        super().__init__(params, context)
        torch.set_num_threads(context.threads)
        torch.manual_seed(context.seed)
        torch.set_flush_denormal(True)  # weight decay leaves many tiny weights, on which CPUs are slow
        self.training: dict[str, Any] = {name: params.get(name, default) for name, default in TRAINING.items()}
        if context.type != "binary":  # one model file serves all types
            self.training |= {"balance_classes": False, "negative_stays": None}
        if context.reads_events:
            self.batches = PaddedEvents
        self.balances_classes = bool(self.training["balance_classes"])
        self.module = self.build({name: value for name, value in params.items() if name not in TRAINING})
        self._sample_shape = (context.steps,) if context.type == "time_to_event" else ()
        if context.type == "time_to_event":
            self._head = _widened_head(self.module, context.steps)
        self.curve: list[dict[str, float]] = []

    def construct(self, factory: Callable[..., Any], params: dict[str, Any]) -> Any:
        """Give a module the sizes of its input that it asks for by name."""
        accepted = inspect.signature(factory).parameters
        if not any(each.kind is each.VAR_KEYWORD for each in accepted.values()):
            check_names(params, [*TRAINING, *accepted], "this network")
        hourly = self.context.channels - len(self.context.variables)
        sizes = {"channels": self.context.channels, "hours": self.context.hours, "hourly_variables": hourly}
        sizes["variables"] = len(self.context.variables)
        try:
            return factory(**{name: size for name, size in sizes.items() if name in accepted} | params)
        except TypeError as error:
            raise InputError(f"The network cannot be built: {error}. Check its model file's 'params'.") from error

    def build(self, params: dict[str, Any]) -> nn.Module:
        return self.construct(type(self).architecture, params)

    def feature_names(self, encoder: Encoder) -> list[str]:
        """Of the channels."""
        flags = [f"{name}__missing" for name in hourly_of(encoder.variables)]
        return [*(f"{name}__value" for name in encoder.variables), *flags]

    def scoring_batches(self, features: Features) -> Batches:
        return self.batches(features, 64 if features.encoder.whole_stay or self.context.reads_events else 1024)

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        if not len(val):  # nothing is held out, so training loss has to choose the epoch
            val = train
            val_labels = labels
        if self.start:
            self.module.load_state_dict(self.start.module.state_dict())
            self.training["learning_rate"] *= GOING_ON_RATE
        if self.context.type == "time_to_event":  # or the first epochs would go into learning how rare the event is
            self._head.bias.data = torch.tensor(log_odds(mean_hazards(labels, train.weights), 1e-4)).float()
        size = int(self.training["batch_size"])
        limit = self.training["negative_stays"]
        parts = [
            self.batches(train, size, self.context.seed).towards(labels, limit),
            self.scoring_batches(val).towards(val_labels, limit and limit // 2 + 1),
        ]
        self.curve, settled = train_network(self.module, parts[0], parts[1], self.training, self.context)
        if not settled and len(self.curve) < self.training["epochs"]:
            self.notes = (f"training was cut short by 'max_epochs: {self.context.max_epochs}'",)

    def predict(self, features: Features) -> np.ndarray:
        device = choose_device()
        module = self.module.to(device).eval()
        output = np.empty((len(features), *self._sample_shape))
        with torch.inference_mode():
            for inputs, at in self.scoring_batches(features):
                scores = module(*(part.to(device) for part in inputs)).cpu().double().reshape(-1, *self._sample_shape)
                output[at.numpy()] = (scores if self.context.type == "number" else scores.sigmoid()).numpy()
        return output

    def save(self, folder: Path) -> None:
        save_model(self.module.cpu(), str(folder / "weights.safetensors"))
        with (folder / "learning_curve.csv").open("w", newline="") as stream:
            writer = csv.DictWriter(stream, ["epoch", "train_loss", "val_loss", "learning_rate"])
            writer.writeheader()
            writer.writerows(self.curve)

    def load(self, folder: Path) -> None:
        load_model(self.module, folder / "weights.safetensors")
