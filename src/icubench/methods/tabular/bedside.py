"""A bedside score as a model. Fitting only turns its points into a probability, so the ranking is the score's own."""

from pathlib import Path

import numpy as np

from icubench.clinical.bedside import INPUTS
from icubench.core.errors import InputError, nearest
from icubench.core.files import read_json, write_json
from icubench.inputs.encoding import Features
from icubench.inputs.samples import HourlySamples
from icubench.methods.calibration import logistic, platt_line
from icubench.methods.model import Model
from icubench.methods.parameters import check_names


class Bedside(Model):
    cannot_overfit = True

    @property
    def score(self) -> str:
        check_names(self.params, ["score"], "a bedside score")
        if (name := str(self.params.get("score"))) not in INPUTS:
            raise InputError(f"'params.score' cannot be '{name}'. {nearest(name, INPUTS)}")
        return name

    def points(self, features: Features) -> np.ndarray:
        samples = features.samples
        points = np.empty(len(features))
        assert isinstance(samples, HourlySamples)
        for group in samples.by_stays(rows=100_000):
            stays, rows = samples.stays_so_far(group)
            points[group] = stays.score(self.score)[rows]
        return points

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        self.line = platt_line(self.points(train), labels)

    def predict(self, features: Features) -> np.ndarray:
        return logistic(self.line[0] * self.points(features) + self.line[1])

    def notes_on(self, features: Features) -> list[str]:
        assert isinstance(features.samples, HourlySamples)
        recorded = features.samples.arrays.recorded()
        lacking = []
        for part, names in INPUTS[self.score].items():
            if absent := [name for name in names if name not in recorded]:
                lacking.append(part if len(absent) == len(names) else f"part of {part} ({', '.join(absent)})")
        return [f"{self.score} is incomplete: the dataset lacks {', '.join(lacking)}"] if lacking else []

    def save(self, folder: Path) -> None:
        write_json(folder / "line.json", self.line)

    def load(self, folder: Path) -> None:
        self.line = read_json(folder / "line.json")
