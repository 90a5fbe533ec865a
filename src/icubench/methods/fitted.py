"""A fitted model with its preprocessing, calibration and threshold, as stored under results/models/."""

import logging
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
import polars as pl

from icubench.config.model_kinds import kind_named, kind_of_class
from icubench.config.traits import TaskType
from icubench.core.descriptions import ModelAbout
from icubench.core.errors import InputError
from icubench.core.files import atomic, read_json, write_json
from icubench.core.kinds import resolve
from icubench.core.schemas import HORIZON
from icubench.core.variables import DOS_RASS_PARTS, PULSE
from icubench.inputs.cohort import Cohort
from icubench.inputs.encoding import Encoder, Features
from icubench.inputs.follow_up import cumulative_incidence
from icubench.inputs.samples import HourlySamples, Samples
from icubench.methods.calibration import Calibration
from icubench.methods.conformal import Interval
from icubench.methods.hazards import ByStep
from icubench.methods.model import Context, Model
from icubench.methods.numbers import Standardised

FORMAT_VERSION = 3


def _constructed(kind: str, params: dict[str, Any], context: Context) -> Model:
    factory = resolve(kind_named(kind).class_path)
    if isinstance(factory, type) and issubclass(factory, Model):
        return factory(params, context)
    if not (isinstance(factory, type) and hasattr(factory, "fit") and hasattr(factory, "get_params")):
        raise InputError(f"'kind: {kind}' is neither an icubench Model nor a scikit-learn estimator.")
    from icubench.methods.tabular.estimator import Estimator

    return Estimator(params, context, factory)


def build_model(kind: str, params: dict[str, Any], context: Context) -> Model:
    model = _constructed(kind, params, context)
    if context.type == "number" and model.wants_standard_labels:
        return Standardised(model)
    if context.type == "time_to_event" and not model.fits_all_steps:
        return ByStep(lambda own: _constructed(kind, params, own), model)
    return model


@dataclass(frozen=True)
class FittedModel:
    """Only one whose status is "ok" has an encoder and a model."""

    about: ModelAbout
    encoder: Encoder | None = None
    model: Any = None

    @property
    def status(self) -> str:
        return self.about["status"]

    @property
    def type(self) -> TaskType:
        return self.about.get("type", "binary")

    @property
    def horizons(self) -> tuple[int, ...]:
        return tuple(self.about.get("horizons", ()))

    @property
    def _lowest(self) -> float:
        lowest = self.about.get("lowest")
        return -np.inf if lowest is None else lowest

    def warn(self) -> None:
        for note in self.about.get("notes", []):
            logging.getLogger(__name__).warning(note)

    def _features(self, samples: Samples) -> Features:
        if self.encoder is None:
            raise InputError(f"The model was not fitted ({self.status}). Train it on a larger dataset.")
        chosen = samples.choosing(self.encoder.variables) if isinstance(samples, HourlySamples) else samples
        return Features(chosen, self.encoder)

    @property
    def calibration(self) -> Calibration | None:
        """None where the output is left as it is, as for a user's class and for any model of format 1 or 2."""
        stored = self.about.get("calibration")
        return Calibration(**stored) if stored else None

    def predict(self, samples: Samples) -> np.ndarray:
        """Each sample's risk or number, or the event's cumulative incidence as [sample, horizon]."""
        return self.calibrated(self.output(samples))

    def calibrated(self, output: np.ndarray) -> np.ndarray:
        if self.type == "number":
            return output.clip(min=self._lowest)
        if self.type == "binary":
            return self.calibration.risk(output) if self.calibration else output
        hazards = output.copy()
        for step, stored in enumerate(self.about.get("calibrations", ())):
            if stored:
                hazards[:, step] = Calibration(**stored).risk(output[:, step])
        return cumulative_incidence(hazards)

    def output(self, samples: Samples) -> np.ndarray:
        """What the model returns, before its calibration. For a time to an event, hazards as [sample, step]."""
        features = self._features(samples)
        shape = (len(samples), self.model.context.steps) if self.type == "time_to_event" else (len(samples),)
        output = np.asarray(self.model.predict(features), dtype=np.float64) if len(samples) else np.empty(shape)
        is_valid = np.isfinite(output) if self.type == "number" else (output >= 0) & (output <= 1)
        if output.shape != shape or not is_valid.all():
            wanted = "finite number" if self.type == "number" else "number from 0 to 1"
            raise InputError(f"{self.about['kind']}.predict must return one {wanted} for each sample.")
        return output

    def table(self, samples: Samples) -> pl.DataFrame:
        return self.as_table(samples, self.predict(samples))

    def as_table(self, samples: Samples, values: np.ndarray) -> pl.DataFrame:
        """The samples' keys, in their order, with the columns of the task's type. A horizon has a row of its own."""
        if self.type == "binary":
            return samples.keys.with_columns(probability=values, decision=values >= self.about["threshold"])
        if self.type == "number":
            low, high = Interval(**self.about["interval"]).around(values)
            low = low.clip(min=self._lowest)
            return samples.keys.with_columns(prediction=values, prediction_low=low, prediction_high=high)
        return samples.keys[np.arange(len(samples)).repeat(len(self.horizons))].with_columns(
            pl.Series(HORIZON, np.tile(self.horizons, len(samples)), pl.Int32),
            probability=values.ravel(),
            decision=(values >= self.about["thresholds"]).ravel(),
        )

    def notes_on(self, samples: Samples) -> list[str]:
        notes: list[str] = self.model.notes_on(self._features(samples))
        for note in notes:
            logging.getLogger(__name__).warning(note)
        return notes

    def _by_variable(self, per_column: np.ndarray) -> dict[str, float]:
        assert self.encoder is not None
        totals: dict[str, float] = defaultdict(float)
        for (variable, _), share in zip(self.encoder.columns, per_column.tolist(), strict=True):
            totals["rass_window_last1h" if variable in DOS_RASS_PARTS else variable] += share
        return dict(totals)

    def contributions(self, samples: Samples) -> list[dict[str, float]]:
        """For trees: each variable's share of each sample's log-odds, or in a forest of its probability."""
        features = self._features(samples)
        return [self._by_variable(row) for row in self.model.contributions(features)] if len(samples) else []

    def importance(self) -> dict[str, float]:
        """For XGBoost: each variable's share of the gain."""
        return self._by_variable(self.model.importance())

    def save(self, folder: Path) -> None:
        with atomic(folder) as partial:
            partial.mkdir()
            encoder = asdict(self.encoder) if self.encoder else None
            names = self.model.feature_names(self.encoder) if self.encoder and self.model is not None else None
            stored = {"encoder": encoder, "feature_names": names, "format_version": FORMAT_VERSION}
            write_json(partial / "model.json", {**self.about, **stored})
            if self.model is not None:
                self.model.save(partial)

    @staticmethod
    def read_about(folder: Path) -> dict[str, Any]:
        about: dict[str, Any] = read_json(Path(folder) / "model.json")
        if about.pop("format_version") > FORMAT_VERSION:
            raise InputError(f"{folder} has a newer model format than this version reads. Upgrade icubench.")
        if "class_path" in about:
            about["kind"] = kind_of_class(about.pop("class_path"))
        about.pop("feature_names", None)  # for other programs: the encoder gives them again
        return about

    @classmethod
    def load(cls, folder: Path, threads: int = 1) -> Self:
        content = cls.read_about(folder)
        stored = content.pop("encoder")
        about = cast(ModelAbout, content)
        if stored is None:
            return cls(about)
        encoder = Encoder(**stored | {"variables": tuple(stored.get("variables", PULSE))})
        context = Context(
            about["seed"],
            threads,
            variables=encoder.variables,
            hours=encoder.window_hours,
            type=cls(about).type,
            horizons=cls(about).horizons,
            variable=about.get("variable"),
            reads_events=encoder.reads_events,
        )
        model = build_model(about["kind"], about["params"], context)
        model.load(Path(folder))
        return cls(about, encoder, model)


def folder_for(folder: Path, fold: Cohort) -> Path:
    """`folder` holds one model, or one for each fold. Those of the first repeat come first."""
    return folder if (folder / "model.json").exists() else folder / str(fold.fold or 0)


def load_for(folder: Path, fold: Cohort, threads: int = 1) -> FittedModel:
    return FittedModel.load(folder_for(folder, fold), threads)
