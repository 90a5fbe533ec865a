"""Several models as one. Each is fitted in inner folds, whose held-out scores choose the blend and the threshold."""

import logging
import shutil
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from icubench.core.files import read_json, write_json
from icubench.core.kinds import resolve
from icubench.features.encoding import Encoder, Features
from icubench.features.labelled import Labelled
from icubench.models.blending import shares_near
from icubench.models.calibration import class_log_odds, log_odds, logistic, platt_line
from icubench.models.fitted import FittedModel
from icubench.models.model import Model, TooFewCases
from icubench.models.training import fit
from icubench.specs.models import Recipe

FEWEST_FOLDS = 3
_LIGHTGBM = "icubench.models.tabular.lgbm.LightGBM"
log = logging.getLogger(__name__)


def deal(patient: np.ndarray, labels: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each sample's fold. Patients are dealt out within each outcome, so that every fold has both."""
    _, number = np.unique(patient, return_inverse=True)
    is_positive = np.bincount(number, labels) > 0
    order = np.lexsort((np.random.default_rng(seed).random(len(is_positive)), is_positive))
    return np.asarray(np.argsort(order)[number] % folds)


def blend(scores: np.ndarray, rows: Labelled) -> tuple[np.ndarray, np.ndarray, float]:
    """From held-out log-odds [sample, member]: each member's share, and the slopes and offset of the blend."""
    judged = rows.by_utility()
    targets, weights = judged.labels, judged.weights_or_ones
    slopes, offsets = np.array([platt_line(own, targets, weights) for own in scores.T]).T
    equal = np.full(scores.shape[1], 1 / scores.shape[1])
    shares = shares_near(equal, scores * slopes + offsets, targets, weights, rows.samples.patient)
    return shares, shares * slopes, float(shares @ offsets) + class_log_odds(rows) - class_log_odds(judged)


class Ensemble(Model):
    """`params` holds `members`, each one's recipe and variables by its name, with `folds` and `max_rows`."""

    def _folds(self, rows: Labelled) -> np.ndarray:
        affordable = max(self.params.get("max_rows", 2_000_000) // len(rows) + 1, FEWEST_FOLDS)
        cases = min(len(np.unique(rows.samples.patient[rows.labels == side])) for side in (0, 1))
        if cases < FEWEST_FOLDS:
            raise TooFewCases(f"an ensemble needs {FEWEST_FOLDS} patients of each class")
        count = min(self.params.get("folds", 5), affordable, cases)
        return deal(rows.samples.patient, rows.labels, count, self.context.seed)

    def _member(self, name: str, number: int, train: Labelled, held_out: Labelled, threads: int) -> FittedModel:
        """A killed fit resumes at the member that it was in."""
        folder = self.context.checkpoints / name / str(number) if self.context.checkpoints else None
        if folder and (folder / "model").exists():
            return FittedModel.load(folder / "model", threads)
        recipe = replace(Recipe(**self.params["members"][name]["recipe"]), seed=self.context.seed * 100 + number)
        parts = [part.choosing(tuple(self.params["members"][name]["variables"])) for part in (train, held_out)]
        fitted = fit(recipe, parts[0], parts[1], threads, folder and folder / "fit", is_member=True)
        if fitted.status != "ok":
            raise TooFewCases(f"{name} cannot be fitted in each of the ensemble's folds")
        if folder:
            fitted.save(folder / "model")
            shutil.rmtree(folder / "fit", ignore_errors=True)
        return fitted

    def _side_by_side(self, work: Callable[[str, int], None], failed: threading.Event) -> None:
        """A small network gains little from a second thread, so LightGBM works beside it, with half of them.

        Other members take turns, since a user's code, or torch's seed, is not safe in two threads.
        """
        members, threads = self.params["members"], self.context.threads
        beside = [name for name, each in members.items() if each["recipe"]["class_path"] == _LIGHTGBM]
        if threads == 1 or len(beside) in (0, len(members)):
            for name in members:
                work(name, threads)
            return
        resolve(_LIGHTGBM)  # imported before two threads can meet in it
        with ThreadPoolExecutor(1) as pool:
            try:
                started = [pool.submit(work, name, threads - threads // 2) for name in beside]
                for name in (name for name in members if name not in beside):
                    work(name, threads // 2)
                for each in started:
                    each.result()
            except BaseException:
                failed.set()
                raise

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        self.learn(Labelled(train.samples, labels), Labelled(val.samples, val_labels), train.encoder)

    def learn(self, train: Labelled, val: Labelled, encoder: Encoder) -> tuple[Labelled, np.ndarray]:
        rows = Labelled.joined(train.samples.followed_by(val.samples), [train, val])  # type: ignore[arg-type]
        names = list(self.params["members"])
        fold, scores = self._folds(rows), np.empty((len(rows), len(names)))
        self.members: dict[str, list[FittedModel]] = {name: [] for name in names}
        failed = threading.Event()

        def fit_all(name: str, threads: int) -> None:
            for number in range(fold.max() + 1):
                if failed.is_set():
                    return
                log.info("%s: inner fold %d of %d", name, number + 1, fold.max() + 1)
                rest, held_out = rows.take(np.flatnonzero(fold != number)), rows.take(np.flatnonzero(fold == number))
                self.members[name].append(fitted := self._member(name, number, rest, held_out, threads))
                scores[fold == number, names.index(name)] = log_odds(fitted.output(held_out.samples))

        self._side_by_side(fit_all, failed)
        shares, slopes, self.offset = blend(scores, rows)
        self.shares, self.slopes = (dict(zip(names, each.tolist(), strict=True)) for each in (shares, slopes))
        log.info("shares: %s", ", ".join(f"{name} {share:.2f}" for name, share in self.shares.items()))
        fits = [(name, each) for name, own in self.members.items() for each in own]
        self.notes = tuple(dict.fromkeys(f"{name}: {note}" for name, each in fits for note in each.about["notes"]))
        self.packages = tuple(dict.fromkeys(package for _, each in fits for package in each.model.packages))
        return rows, logistic(scores @ slopes + self.offset)

    def predict(self, features: Features) -> np.ndarray:
        score = np.full(len(features), self.offset)
        for name, fits in sorted(self.members.items()):  # as stored, so that a loaded model rounds alike
            for fitted in fits if self.slopes[name] else []:
                score += self.slopes[name] * log_odds(fitted.output(features.samples)) / len(fits)
        return logistic(score)

    def save(self, folder: Path) -> None:
        folds = len(next(iter(self.members.values())))
        content = {"folds": folds, "shares": self.shares, "slopes": self.slopes, "offset": self.offset}
        write_json(folder / "blend.json", content)
        for name, fits in self.members.items():
            for number, fitted in enumerate(fits):
                fitted.save(folder / "members" / name / str(number))

    def load(self, folder: Path) -> None:
        stored, threads = read_json(folder / "blend.json"), self.context.threads
        self.shares, self.slopes, self.offset = stored["shares"], stored["slopes"], stored["offset"]
        self.members = {
            name: [FittedModel.load(folder / "members" / name / str(at), threads) for at in range(stored["folds"])]
            for name in self.slopes
        }
