"""Several models as one. Each is fitted in inner folds, whose held-out scores choose the blend and the threshold."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from icubench.core.files import read_json, write_json
from icubench.inputs.encoding import Encoder, Features
from icubench.inputs.labelled import Labelled
from icubench.methods.blending import shares_near, shares_of_numbers
from icubench.methods.calibration import class_log_odds, log_odds, logistic, platt_line
from icubench.methods.fitted import FittedModel
from icubench.methods.members import Member, all_rows, fit_member, inner_folds, load
from icubench.methods.model import Model, TooFewCases
from icubench.specs.models import Recipe

log = logging.getLogger(__name__)


def blend(scores: np.ndarray, rows: Labelled) -> tuple[np.ndarray, np.ndarray, float]:
    """From held-out log-odds [sample, member]: each member's share, and the slopes and offset of the blend."""
    judged = rows.by_utility()
    targets = judged.labels
    weights = judged.weights_or_ones
    slopes, offsets = np.array([platt_line(own, targets, weights) for own in scores.T]).T
    equal = np.full(scores.shape[1], 1 / scores.shape[1])
    shares = shares_near(equal, scores * slopes + offsets, targets, weights, rows.samples.patient)
    return shares, shares * slopes, float(shares @ offsets) + class_log_odds(rows) - class_log_odds(judged)


def _shares_of_hazards(scores: np.ndarray, steps: Labelled) -> np.ndarray:
    """From held-out log-odds [sample, step, member]. The event's own hazards decide."""
    assert steps.weights is not None
    weights = steps.weights[:, ::2]
    at = np.nonzero(weights)
    equal = np.full(scores.shape[-1], 1 / scores.shape[-1])
    return shares_near(equal, scores[:, ::2][at], steps.labels[:, ::2][at], weights[at], steps.samples.patient[at[0]])


class Ensemble(Model):
    """`params` holds `members`, each one's recipe and variables by its name, with `folds` and `max_rows`."""

    fits_all_steps = True

    def _as_score(self, output: np.ndarray) -> np.ndarray:
        """Numbers are blended as they are, and risks and hazards by their log-odds."""
        return output if self.context.type == "number" else log_odds(output)

    def _as_output(self, score: np.ndarray) -> np.ndarray:
        return score if self.context.type == "number" else logistic(score)

    def _shape(self, samples: int) -> tuple[int, ...]:
        return (samples, self.context.steps) if self.context.type == "time_to_event" else (samples,)

    def _blend(self, scores: np.ndarray, rows: Labelled) -> tuple[np.ndarray, np.ndarray, float]:
        if self.context.type == "binary":
            return blend(scores, rows)
        if self.context.type == "number":
            shares = shares_of_numbers(scores, rows.labels, len(np.unique(rows.samples.patient)))
        else:
            shares = _shares_of_hazards(scores, rows.steps(self.context.horizons))
        return shares, shares, 0.0

    def _member(self, name: str, rows: Labelled, fold: np.ndarray, part: int) -> Member:
        """A job of its own has fitted it, but for a day-zero curve or a further seed."""
        for folder in self.context.members:
            if (folder.parent.name, folder.name) == (name, str(part)):
                return load(folder, self.context.threads)
        own = self.params["members"][name]
        recipe = replace(Recipe(**own["recipe"]), seed=self.context.seed)
        return fit_member(recipe, rows.choosing(tuple(own["variables"])), fold, part, self.context.threads, None)

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        self.learn(Labelled(train.samples, labels), Labelled(val.samples, val_labels), train.encoder)

    def learn(self, train: Labelled, val: Labelled, encoder: Encoder) -> tuple[Labelled, np.ndarray]:
        rows = all_rows(train, val)
        names = list(self.params["members"])
        fold = inner_folds(rows, self.params, self.context.seed)
        scores = np.empty((*self._shape(len(rows)), len(names)))
        self.members: dict[str, list[FittedModel]] = {name: [] for name in names}
        for column, name in enumerate(names):
            for part in range(fold.max() + 1):
                member = self._member(name, rows, fold, part)
                if member.fitted.status != "ok":
                    raise TooFewCases(f"{name} cannot be fitted in each of the ensemble's folds")
                self.members[name].append(member.fitted)
                scores[fold == part, ..., column] = self._as_score(member.output)
        scores = scores[fold >= 0]
        rows = rows.take(np.flatnonzero(fold >= 0))
        shares, slopes, self.offset = self._blend(scores, rows)
        self.shares, self.slopes = (dict(zip(names, each.tolist(), strict=True)) for each in (shares, slopes))
        log.info("shares: %s", ", ".join(f"{name} {share:.2f}" for name, share in self.shares.items()))
        fits = [(name, each) for name, own in self.members.items() for each in own]
        self.notes = tuple(dict.fromkeys(f"{name}: {note}" for name, each in fits for note in each.about["notes"]))
        self.packages = tuple(dict.fromkeys(package for _, each in fits for package in each.about["packages"]))
        return rows, self._as_output(scores @ slopes + self.offset)

    def predict(self, features: Features) -> np.ndarray:
        score = np.full(self._shape(len(features)), self.offset)
        for name, fits in sorted(self.members.items()):  # as stored, so that a loaded model rounds alike
            for fitted in fits if self.slopes[name] else []:
                score += self.slopes[name] * self._as_score(fitted.output(features.samples)) / len(fits)
        return self._as_output(score)

    def save(self, folder: Path) -> None:
        folds = len(next(iter(self.members.values())))
        content = {"folds": folds, "shares": self.shares, "slopes": self.slopes, "offset": self.offset}
        write_json(folder / "blend.json", content)
        for name, fits in self.members.items():
            for number, fitted in enumerate(fits):
                fitted.save(folder / "members" / name / str(number))

    def load(self, folder: Path) -> None:
        stored = read_json(folder / "blend.json")
        threads = self.context.threads
        self.shares = stored["shares"]
        self.slopes = stored["slopes"]
        self.offset = stored["offset"]
        self.members = {
            name: [FittedModel.load(folder / "members" / name / str(at), threads) for at in range(stored["folds"])]
            for name in self.slopes
        }
