"""Sets of variables, a user's nn.Module, scaled inputs, and predictions made elsewhere."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from icubench.config.variables import choose
from icubench.core.errors import InputError
from icubench.inputs.arrays import write_arrays
from icubench.inputs.encoding import Encoder, Features
from icubench.methods.fitted import FittedModel
from icubench.methods.outside import take_predictions
from icubench.methods.training import fit
from icubench.predictions import read_predictions
from tests.toy import recipe, toy_tables, write_cohort

NETWORKS = """
from torch import nn

class Sized(nn.Module):
    def __init__(self, channels, hours, width=4):
        super().__init__()
        self.layers = nn.Sequential(nn.Flatten(), nn.Linear(channels * hours, width), nn.Tanh(), nn.Linear(width, 1))

    def forward(self, windows):
        return self.layers(windows)

class Named(nn.Linear):
    def __init__(self, n_inputs):
        super().__init__(n_inputs, 1)

    def forward(self, windows):
        return super().forward(windows[:, -1])[:, 0]

class Lazy(nn.Sequential):
    def __init__(self):
        super().__init__(nn.Flatten(), nn.LazyLinear(1))

class EveryHour(nn.Linear):
    def __init__(self, channels):
        super().__init__(channels, 1)
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my_networks.py").write_text(NETWORKS)
    monkeypatch.delitem(sys.modules, "my_networks", raising=False)


@pytest.fixture
def with_own_variable():
    """The signal is moved from lactate to a variable of the user's."""
    Path("config/variables").mkdir(parents=True)
    Path("config/variables/mine.yaml").write_text("label: Mine\nplausible: [0, 20]")
    hourly, people, samples = toy_tables(120)
    cohort = write_cohort(Path("a"), hourly.with_columns(mine="lact", lact=2.0), people, samples)
    write_arrays(Path("a/hourly.parquet"), Path("a/stays.parquet"), Path("a/columns/mine"), ("mine",))
    return cohort


def fitted_on(cohort, how):
    return fit(how, cohort.split("train"), cohort.split("val"), 1)


def auroc(fitted, cohort):
    samples, labels = cohort.split("test")
    return roc_auc_score(labels, fitted.predict(samples))


@pytest.mark.parametrize("choice", [["hr", "map"], ["pulse", "mine"], ["age", "mine", "urine", "crea"]])
def test_a_set_of_variables_gives_the_same_columns_as_they_have_among_all(with_own_variable, choice):
    def table(names):
        samples = replace(with_own_variable, variables=choose(names, "")).split("train").samples
        features = Features(samples, Encoder.fit(samples, "stay"))
        return pl.DataFrame(features.matrix(), features.columns)

    chosen, every = table(choice), table(["mine", "pulse"])
    assert chosen.equals(every.select(chosen.columns))
    assert {name.split(":")[0] for name in chosen.columns} == {*choose(choice, ""), "hour"}


@pytest.mark.parametrize("kind", ["lightgbm", "cnn", "causal_gru"])
def test_a_model_learns_from_the_variables_that_it_names_and_keeps_them(with_own_variable, kind):
    params = {"n_estimators": 5} if kind == "lightgbm" else {"epochs": 4, "learning_rate": 0.02, "batch_size": 8}
    how = recipe(kind, params, history="stay" if kind == "causal_gru" else None)
    fitted_on(replace(with_own_variable, variables=("hr", "mine")), how).save(Path("model"))
    assert auroc(FittedModel.load(Path("model")), with_own_variable) > 0.9


@pytest.mark.parametrize("name", ["Sized", "Named", "Lazy"])
def test_a_users_module_is_trained_and_stored(toy, name):
    toy = replace(toy, variables=("hr", "lact", "age"))
    fitted = fitted_on(toy, recipe("torch", {"module": f"my_networks.{name}", "epochs": 3, "learning_rate": 0.05}))
    fitted.save(Path("model"))
    assert auroc(FittedModel.load(Path("model")), toy) == auroc(fitted, toy) > 0.9


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"module": "my_networks.EveryHour"}, r"one logit for each sample, but gives \(2, 6, 1\)"),
        ({"module": "my_networks.Sized", "widht": 3}, "Did you mean 'width'"),
        ({"module": "my_networks.Missing"}, "cannot be imported"),
    ],
)
def test_a_module_that_does_not_fit_is_refused(toy, params, words):
    with pytest.raises(InputError, match=words):
        fitted_on(toy, recipe("torch", params))


def test_a_distance_is_not_ruled_by_the_variable_with_the_largest_unit(toy):
    toy, neighbours = (
        replace(toy, variables=("alp", "ck", "lact", "plt")),
        recipe("sklearn.neighbors.KNeighborsClassifier", history=1),
    )
    fitted_on(toy, neighbours).save(Path("model"))
    scaled, raw = (
        auroc(FittedModel.load(Path("model")), toy),
        auroc(fitted_on(toy, replace(neighbours, scale=False)), toy),
    )
    assert scaled > max(0.95, raw + 0.05)


def test_class_weights_survive_the_way_through_json(toy):
    fitted = fitted_on(
        toy, recipe("sklearn.tree.DecisionTreeClassifier", {"class_weight": {"0": 1, "1": 5}, "max_depth": 1})
    )
    assert fitted.model.estimator.class_weight == {0: 1, 1: 5}


@pytest.fixture
def theirs(toy):
    return toy.table.select("stay_id", "hour", probability=np.random.default_rng(0).random(len(toy.table)).round(4))


@pytest.mark.parametrize("name", ["p.parquet", "p.csv", "german.csv"])
def test_outside_predictions_are_taken_for_the_test_rows_alone(toy, theirs, name):
    shuffled = theirs.sample(fraction=1, shuffle=True, seed=0)
    options = {"separator": ";", "decimal_comma": True} if name == "german.csv" else {}
    shuffled.write_parquet(name) if name.endswith("parquet") else shuffled.write_csv(name, **options)
    take_predictions(Path(name), toy, 0.3, "key", Path("out"))
    taken, expected = read_predictions("out"), theirs.join(toy.rows("test"), on=["stay_id", "hour"], how="semi")
    assert taken.select(theirs.columns).equals(expected.sort("stay_id", "hour"))
    assert (taken["decision"] == (taken["probability"] >= 0.3)).all()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda rows: rows.head(-2), "lacks 2 of the"),
        (lambda rows: rows.with_columns(pl.col("hour") + 1), "at hour 5"),
        (lambda rows: rows.with_columns(pl.col("probability") * 100), "line 2 .*Give a number from 0 to 1"),
        (lambda rows: rows.with_columns(pl.col("probability").shift()), "line 2: 'probability' is empty"),
        (lambda rows: pl.concat([rows, rows.tail(1).with_columns(probability=1.0)]), "two scores"),
        (lambda rows: rows.rename({"probability": "prob"}), "no column 'probability'"),
    ],
)
def test_outside_predictions_of_other_rows_are_refused(toy, theirs, change, words):
    change(theirs).write_csv("p.csv")
    with pytest.raises(InputError, match=words):
        take_predictions(Path("p.csv"), toy, 0.5, "key", Path("out"))
