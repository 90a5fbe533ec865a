"""A fitted model that is an LLM with a LoRA adapter, trained on the very prompt that a `likelihood` method sends."""

import math
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
from safetensors.torch import load_file, save_file

from icubench.config.llm_methods import PROMPT_FOLDERS, template_files
from icubench.config.tuning import Lookup, LoraParams
from icubench.core.errors import InputError
from icubench.core.files import read_json, write_json
from icubench.inputs.background import cases_of
from icubench.inputs.encoding import Features
from icubench.inputs.samples import HourlySamples
from icubench.llm.journal import make_private
from icubench.llm.messages import chat
from icubench.methods.model import Context, Model, TooFewCases
from icubench.solvers.chart import Chart
from icubench.solvers.templates import Templates
from icubench.solvers.tuning.loop import Lessons, Training
from icubench.solvers.tuning.scorer import Scorer, Tokens, Weights, adapter_config

FORMAT_VERSION = 1
CHUNK = 2000
_PARTS = ("system", "case")
_RESTRICTED = "its adapter was trained on restricted data and can hold parts of it, so it is restricted as that data is"


class Lora(Model):
    """It holds only the adapter between calls, since folds and the day-zero curve keep many models at once."""

    packages = ("peft", "transformers", "torch")
    max_train_rows = 20_000
    takes_weights = True
    has_warm_start = True

    def __init__(self, params: dict[str, Any], context: Context) -> None:
        super().__init__(params, context)
        self._settings = LoraParams(**{key: value for key, value in params.items() if key != "lookup"})
        self._lookup = Lookup(**params["lookup"])
        self._folders: tuple[Path, ...] = PROMPT_FOLDERS
        self._adapter: Weights | None = None
        self._offset = 0.0
        self._curve: list[dict[str, float]] = []
        self._validated: dict[Tokens, float] = {}  # the threshold is chosen on prompts that the fit has just scored

    def _scorer(self) -> Scorer:
        scorer = Scorer(self._settings, self._lookup.base, self.context.seed, self.context.threads)
        if self._adapter is not None:
            scorer.adapter = self._adapter
        return scorer

    def _prompts(self, scorer: Scorer, features: Features) -> Iterator[list[Tokens]]:
        lookup = self._lookup
        samples = features.samples
        assert isinstance(samples, HourlySamples)
        templates = Templates(lookup.framing, samples.variables, self._folders)
        shared: dict[str, Any] = {"task": lookup.wording, "encoding": lookup.encoding, "examples": []}

        def prompt(chart: Chart) -> Tokens:
            system, case = (templates.render(f"{lookup.template}/{part}", chart=chart, **shared) for part in _PARTS)
            return scorer.tokens(chat(system, case, lookup.base.system_role))

        for start in range(0, len(samples), CHUNK):
            cases = cases_of(samples.take(np.arange(start, min(start + CHUNK, len(samples)))), lookup.framing.corrected)
            yield [prompt(Chart(case, lookup.framing.corrected)) for case in cases]

    def _lessons(self, scorer: Scorer, features: Features, labels: np.ndarray, weights: np.ndarray | None) -> Lessons:
        prompts = [prompt for chunk in self._prompts(scorer, features) for prompt in chunk]
        weights = np.ones(len(labels)) if weights is None else weights
        return Lessons(prompts, *(torch.tensor(each, dtype=torch.float32) for each in (labels, weights)))

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        if self.start:
            self._adapter = self.start._adapter
            self._folders = self.start._folders
        # Thinning leaves the classes nearly balanced, which a few hundred steps learn best from. So each class's mean
        # weight is taken out of the loss, and put back as a shift of the log-odds.
        weights = np.ones(len(labels)) if train.weights is None else train.weights
        if not all(weights[labels == label].sum() > 0 for label in (0, 1)):
            raise TooFewCases("an adapter needs some of each class")
        negative, positive = (weights[labels == label].mean() for label in (0, 1))
        self._offset = math.log(positive / negative)
        scorer = self._scorer()
        epochs = min(self._settings.epochs, self.context.max_epochs or self._settings.epochs)
        lessons = self._lessons(scorer, train, labels, weights / np.where(labels == 1, positive, negative))
        held_out = self._lessons(scorer, val, val_labels, val.weights)
        training = Training(scorer, self._settings, self.context.seed, self.context.checkpoints)
        training.run(lessons, held_out, self._offset, epochs)
        best = training.state["best"]
        self._curve = training.state["curve"]
        self._adapter = best["adapter"]
        self._validated = dict(zip(held_out.prompts, best["log_odds"].tolist(), strict=True))
        notes = {
            _RESTRICTED: bool(self._lookup.restricted),
            f"training was cut short by 'max_epochs: {epochs}'": epochs < self._settings.epochs,
        }
        self.notes = tuple(note for note, holds in notes.items() if holds)

    def predict(self, features: Features) -> np.ndarray:
        scorer = self._scorer()
        log_odds = []
        for prompts in self._prompts(scorer, features):
            new = [prompt for prompt in dict.fromkeys(prompts) if prompt not in self._validated]
            known = self._validated | dict(zip(new, scorer.log_odds(new).tolist(), strict=True))
            log_odds += [known[prompt] for prompt in prompts]
        return np.asarray((torch.tensor(log_odds, dtype=torch.float64) + self._offset).sigmoid())

    def save(self, folder: Path) -> None:
        make_private(folder)
        adapter_config(self._settings, self._lookup.base).save_pretrained(folder / "adapter")
        access = "restricted" if self._lookup.restricted else "open"
        # The stamp is in the weights' own file too, since that is the one that gets passed on.
        stamp = {"format": "pt", "access": access, "restricted_datasets": ", ".join(self._lookup.restricted)}
        assert self._adapter is not None
        save_file(self._adapter, folder / "adapter/adapter_model.safetensors", stamp)
        make_private(folder / "adapter/adapter_model.safetensors")
        write_json(folder / "lora.json", {"format_version": FORMAT_VERSION, "offset": self._offset, "access": access})
        pl.DataFrame(self._curve).fill_nan(None).write_csv(folder / "learning_curve.csv")
        names = tuple(f"{self._lookup.template}/{part}.j2" for part in _PARTS)
        for name, path in template_files(names, self._folders).items():
            (folder / "prompts" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / "prompts" / name)

    def load(self, folder: Path) -> None:
        about = read_json(folder / "lora.json")
        if about["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder} has a newer adapter format than this version reads. Upgrade icubench.")
        self._adapter = load_file(folder / "adapter/adapter_model.safetensors")
        self._offset = about["offset"]
        self._folders = (folder / "prompts", *PROMPT_FOLDERS)  # an adapter knows only the words that it learnt from
