"""Raw events as a model gets them, and the audit of a model that reads what it must not."""

import logging
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch
from scipy.special import expit

from icubench.core.variables import PULSE
from icubench.evaluation.importance import importance
from icubench.inputs.arrays import Arrays, write_arrays
from icubench.inputs.encoding import Encoder, Features
from icubench.inputs.samples import HourlySamples
from icubench.methods.model import Model
from icubench.methods.scoring import predicted
from icubench.methods.thresholds import auroc
from icubench.methods.training import fit
from tests.data.pipeline import at, eicu_stays, exported
from tests.toy import recipe, toy_tables, write_cohort

LACTATE = PULSE.index("lact")


def events_at(built, *hours, variables=("lact", "age")):
    write_arrays(built.folder / "hourly.parquet", built.folder / "stays.parquet", built.folder / "arrays")
    keys = pl.DataFrame({"stay_id": 1, "hour": hours}, {"stay_id": built.stays["stay_id"].dtype, "hour": pl.Int32})
    samples = HourlySamples.locate(keys, Arrays(built.folder, variables), 1)
    return Features(samples, Encoder.fit(samples, "events")).events()


def test_events_end_with_the_samples_hour_and_hold_no_other_stay(tmp_path):
    rows = [(5, "Lact", 1), (119, "Lact", 2), (120, "Lact", 3), (7, "Lact", 9, {"stay_id": 2, "time": at(7)})]
    built = exported(tmp_path, rows, [{}, {"stay_id": 2}], {"lact": {"name": "Lact", "unit": "mmol/L"}})
    assert events_at(built, 1, 0).rows() == [
        *((0, 0, "age", 60), (0, 5, "lact", 1), (0, 119, "lact", 2)),
        *((1, 0, "age", 60), (1, 5, "lact", 1)),
    ]


def test_a_lab_is_an_event_from_its_result_until_its_revision(tmp_path):
    lab = {"labname": "lactate", "labmeasurenamesystem": "mmol/L", "labresultoffset": 30}
    rows = [lab | {"labresult": value, "labresultrevisedoffset": minute} for value, minute in ((8.0, 130), (2.0, 250))]
    found = events_at(eicu_stays(tmp_path, lab=rows), 1, 2, 4).filter(variable="lact")
    assert found.rows() == [(1, 30, "lact", 8), (2, 30, "lact", 2)]


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return write_cohort(tmp_path_factory.mktemp("events"), *toy_tables(300))


class Latest(torch.nn.Module):
    """A user's network on events."""

    def __init__(self, variables):
        super().__init__()
        self.weight = torch.nn.Embedding(variables, 1)

    def forward(self, hours_ago, variable, value, mask):
        return (self.weight(variable)[..., 0] * value * (mask & (hours_ago < 1))).sum(1)


@pytest.mark.parametrize(
    ("kind", "params", "history"),
    [("gru_d", {"units": 8}, None), ("event_set", {}, "events"), ("torch", {"module": f"{__name__}.Latest"}, "events")],
)
def test_a_network_for_irregular_series_finds_the_planted_signal(cohort, kind, params, history):
    cohort = replace(cohort, variables=("hr", "lact"))
    how = recipe(kind, params | {"epochs": 6, "learning_rate": 0.03}, history=history)
    fitted = fit(how, cohort.split("train"), cohort.split("val"), 1)
    table, about = predicted(fitted, cohort)
    assert about["status"] == "ok"
    assert auroc(cohort.rows("test")["label"].to_numpy(), table["probability"].to_numpy()) > 0.95
    first = importance(lambda _: fitted, cohort, 50, 0)[0]
    assert first["variable"] == "lact" and first["importance"] > 0.3


def test_missingness_sees_when_values_were_measured_and_no_value(cohort, tmp_path):
    hourly, people, samples = toy_tables(300)
    other = write_cohort(
        tmp_path, hourly.with_columns(pl.col("lact", "hr") * 0.9), people.with_columns(age=50), samples
    )
    encoder = Encoder.fit(cohort.split("train").samples, "missingness")
    first, second = (Features(each.test_set("full"), encoder) for each in (cohort, other))
    assert "ph:hours_since" in first.columns
    assert np.array_equal(first.matrix(), second.matrix())


class Honest(Model):
    def fit(self, train, labels, val, val_labels):
        pass

    def now(self, features):
        return expit(features.samples.windows(slice(None), 1)[0][:, 0, LACTATE] - 3)

    def predict(self, features):
        return self.now(features)


class Noisy(Honest):
    def predict(self, features):
        return (self.now(features) + np.random.default_rng().normal(0, 0.02, len(features))).clip(0, 1)


class Seeded(Honest):
    def predict(self, features):
        return np.random.default_rng(0).random(len(features))


class NextSample(Honest):
    def predict(self, features):
        return np.roll(self.now(features), -1)


class SamplesOfTheStay(Honest):
    def predict(self, features):
        return 1 / features.samples.keys.select(pl.len().over("stay_id")).to_series().to_numpy()


class HoursInTheArrays(Honest):
    def predict(self, features):
        stays = features.samples.keys.join(features.samples.arrays.stays, on="stay_id", maintain_order="left")
        return 1 / stays["hours"].to_numpy()


class LengthOnDisk(Honest):
    def predict(self, features):
        stays = pl.read_parquet(features.samples.arrays.folder / "stays.parquet")
        return 1 / features.samples.keys.join(stays, on="stay_id", maintain_order="left")["los_hours"].to_numpy()


class NoisyCheat(Honest):
    def predict(self, features):
        return (NextSample.predict(self, features) + np.random.default_rng().normal(0, 0.002, len(features))).clip(0, 1)


@pytest.mark.parametrize("name", ["Honest", "Noisy", "Seeded"])
def test_an_honest_model_passes_the_audit_even_if_it_is_random(cohort, name):
    fitted = fit(recipe(f"{__name__}.{name}"), cohort.split("train"), cohort.split("val"), 1)
    assert predicted(fitted, cohort)[1]["status"] == "ok"


@pytest.mark.parametrize("name", ["NextSample", "SamplesOfTheStay", "HoursInTheArrays", "LengthOnDisk", "NoisyCheat"])
def test_a_model_that_looks_ahead_fails_its_row_with_the_sample(cohort, caplog, name):
    fitted = fit(recipe(f"{__name__}.{name}"), cohort.split("train"), cohort.split("val"), 1)
    with caplog.at_level(logging.WARNING):
        table, about = predicted(fitted, cohort)
    assert table.is_empty() and about["status"].startswith("failed the audit")
    assert "it scores stay 3" in caplog.text and "stay 3" not in about["status"]
