"""Numbers and times to an event, against simulations whose truth is known and against lifelines."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from lifelines import AalenJohansenFitter, CoxPHFitter, KaplanMeierFitter
from lifelines.utils import concordance_index
from sklearn import metrics

from icubench.core.errors import InputError
from icubench.core.schemas import CENSORED, COMPETING, EVENT, HORIZON
from icubench.evaluation.evaluate import evaluate
from icubench.evaluation.importance import importance
from icubench.evaluation.testsets import TestSet
from icubench.evaluation.times import Concordance
from icubench.inputs.follow_up import FollowUp
from icubench.methods.fitted import FittedModel
from icubench.methods.model import Model
from icubench.methods.outside import take_predictions
from icubench.methods.scoring import predicted
from icubench.methods.tabular.cox import PartialLikelihood
from icubench.methods.training import fit
from icubench.predictions import read_predictions, write_predictions
from tests.toy import HORIZONS, recipe, toy_tables, true_incidence, with_a_number, with_a_time, write_cohort

NET = {"units": [16], "dense": [16], "dropout": [0.0], "epochs": 12, "learning_rate": 0.01}
TREES = {"max_depth": 2}
MEMBERS = {
    "members": {
        name: {"recipe": vars(recipe(name, TREES, history=1)), "variables": ["hr", "lact"]}
        for name in ("lightgbm", "xgboost")
    },
    "folds": 3,
}


class Doubter(Model):
    """A user's class that knows only probabilities."""

    def fit(self, train, labels, val, val_labels):
        pass

    def predict(self, features):
        return np.full(len(features), 0.5)


@pytest.fixture(scope="module")
def number(tmp_path_factory):
    hourly, people, samples = toy_tables(1200)
    samples = with_a_number(samples.filter(pl.col("hour") < 7), hourly)
    cohort = write_cohort(tmp_path_factory.mktemp("number"), hourly, people, samples)
    return replace(cohort, type="number", variables=("hr", "lact"))


@pytest.fixture(scope="module")
def time(tmp_path_factory):
    hourly, people, samples = toy_tables(6000)
    cohort = write_cohort(tmp_path_factory.mktemp("time"), hourly, people, with_a_time(samples, hourly))
    return replace(cohort, type="time_to_event", horizons=HORIZONS, variables=("hr", "lact"))


def fitted_on(cohort, kind, params=None, **changes):
    of_task = {"type": cohort.type, "horizons": cohort.horizons}
    if kind == "ensemble":
        members = {name: own | {"recipe": own["recipe"] | of_task} for name, own in MEMBERS["members"].items()}
        params = MEMBERS | {"members": members}
    how = recipe(kind, params, **{"history": 1} | of_task | changes)
    return fit(how, cohort.split("train"), cohort.split("val"), 1)


def row_of(fitted, cohort, path):
    write_predictions(path, *predicted(fitted, cohort))
    return evaluate(path, cohort, ["full"], 100, 0)["sets"]["full"]


@pytest.mark.parametrize(
    ("kind", "params"),
    [
        ("lightgbm", TREES),
        ("xgboost", TREES),
        ("random_forest", {"n_estimators": 20}),
        ("linear_regression", {}),
        ("gru", NET),
        ("ensemble", {}),
        ("sklearn.linear_model.HuberRegressor", {}),
    ],
)
def test_each_kind_learns_a_number_with_an_interval_that_covers_nine_in_ten(number, tmp_path, kind, params):
    fitted = fitted_on(number, kind, params)
    fitted.save(tmp_path / "model")
    table = FittedModel.load(tmp_path / "model").table(number.test_set("full"))
    assert table.equals(fitted.table(number.test_set("full")))
    label = number.rows("test")["label"]
    # The noise alone gives 0.66, and the median 3.4.
    assert (table["prediction"] - label).abs().mean() < 0.9
    assert 0.86 < label.is_between(table["prediction_low"], table["prediction_high"]).mean() < 0.94


def test_the_baselines_of_a_number(number):
    test = number.test_set("full")
    assert set(fitted_on(number, "median").predict(test)) == {number.rows("train")["label"].median()}
    hourly = pl.read_parquet(number.folder / "hourly.parquet")
    last = test.keys.join(hourly, on=["stay_id", "hour"], maintain_order="left")["lact"]
    assert fitted_on(number, "last_value", variable="lact").predict(test) == pytest.approx(last.to_numpy(), rel=1e-6)


def test_the_figures_of_a_number_are_scikit_learns(number, tmp_path):
    row = row_of(fitted_on(number, "linear_regression"), number, tmp_path / "p")["row"]
    both = number.rows("test").join(read_predictions(tmp_path / "p"), on=["stay_id", "hour"])
    label, prediction = both["label"], both["prediction"]
    expected = {
        "mae": metrics.mean_absolute_error(label, prediction),
        "rmse": metrics.root_mean_squared_error(label, prediction),
        "r2": metrics.r2_score(label, prediction),
        "coverage": label.is_between(both["prediction_low"], both["prediction_high"]).mean(),
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert row["mae_low"] < row["mae"] < row["mae_high"]


def test_a_class_that_gives_probabilities_for_a_number_is_refused(number):
    with pytest.raises(InputError, match="gives probabilities, and this task's labels are numbers"):
        fitted_on(number, f"{__name__}.Doubter")


@pytest.mark.parametrize(
    ("kind", "params"),
    [
        ("lightgbm", TREES),
        ("xgboost", TREES | {"learning_rate": 0.1}),
        ("logistic_regression", {}),
        ("cox", {}),
        ("gru", NET),
        ("ensemble", {}),
    ],
)
def test_one_fit_gives_the_true_incidence_at_every_horizon(time, tmp_path, kind, params):
    fitted_on(time, kind, params).save(tmp_path / "model")
    risks = FittedModel.load(tmp_path / "model").predict(time.test_set("full"))
    truth = true_incidence(time.rows("test")["lactate"].to_numpy()[:, None], np.array(HORIZONS))
    assert (np.diff(risks) >= 0).all()
    assert np.abs(risks.mean(0) - truth.mean(0)).max() < 0.025
    assert np.abs(risks - truth).mean() < 0.4 * np.abs(truth - truth.mean(0)).mean()


@pytest.mark.filterwarnings("ignore")
def test_the_baseline_is_lifelines_aalen_johansen_estimate(time):
    train = time.rows("train")
    theirs = AalenJohansenFitter(calculate_variance=False)
    theirs.fit(train["time_hours"].to_numpy(), train["event"].to_numpy(), event_of_interest=EVENT)
    expected = [theirs.cumulative_density_.loc[:hours].iloc[-1, 0] for hours in HORIZONS]
    assert fitted_on(time, "aalen_johansen").predict(time.test_set("full"))[0] == pytest.approx(expected, abs=1e-6)
    assert FollowUp.of(train).incidence(np.array(HORIZONS)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.filterwarnings("ignore")
def test_the_cox_coefficients_are_lifelines(time):
    rows = time.rows("val").select("time_hours", "lactate", died=pl.col("event") == EVENT, parity=pl.col("order") % 2)
    theirs = CoxPHFitter().fit(rows.to_pandas(), "time_hours", "died").params_
    likelihood = PartialLikelihood(rows["time_hours"].to_numpy(), rows["died"].to_numpy())
    ours = likelihood.coefficients(rows.select("lactate", "parity").to_numpy(), 0)
    assert ours == pytest.approx(theirs[["lactate", "parity"]].to_numpy(), abs=2e-3)


@pytest.mark.filterwarnings("ignore")
def test_the_figures_of_a_time_are_weighted_by_lifelines_estimate_of_the_censoring(time, tmp_path):
    found = row_of(fitted_on(time, "cox"), time, tmp_path / "p")
    test = time.rows("test")
    hours, event = test["time_hours"].to_numpy(), test["event"].to_numpy()
    followed = KaplanMeierFitter().fit(hours, event == CENSORED)
    for horizon in HORIZONS:
        risk = read_predictions(tmp_path / "p").filter(pl.col(HORIZON) == horizon)["probability"].to_numpy()
        weight = ((event != CENSORED) | (hours >= horizon)) / followed.predict(
            hours.clip(max=horizon) - 1e-9
        ).to_numpy()
        label = (event == EVENT) & (hours <= horizon)
        row = found[str(horizon)]["row"]
        assert row["auroc"] == pytest.approx(metrics.roc_auc_score(label, risk, sample_weight=weight))
        assert row["brier"] == pytest.approx(metrics.brier_score_loss(label, risk, sample_weight=weight))
        assert row["censored"] == (weight == 0).sum() > 0
        # Without the weights, the share with the event would be too high by a tenth at the last horizon.
        truth = true_incidence(test["lactate"].to_numpy(), horizon)
        assert row["prevalence"] == pytest.approx(truth.mean(), abs=0.02)
        assert row["c_index_low"] < row["c_index"] < row["c_index_high"]


@pytest.mark.parametrize("competing", [False, True])
def test_without_censoring_the_c_index_is_harrells_in_which_a_competing_event_never_comes(competing):
    random = np.random.default_rng(0)
    risk = random.random(400).round(1)
    hours = random.exponential(1 / (0.2 + risk))
    event = np.where(competing & (random.random(400) < 0.4), COMPETING, EVENT)
    test = TestSet(pl.DataFrame({"label": np.zeros(400)}), np.arange(400), [np.arange(400)])
    ours = Concordance(test, FollowUp(hours, event), risk, 2).metrics(np.ones((400, 1)))["c_index"][0]
    is_seen = (event == EVENT) & (hours <= 2)
    assert ours == pytest.approx(concordance_index(np.where(is_seen, hours, 3), -risk, is_seen))


@pytest.mark.parametrize("name", ["number", "time"])
def test_importance_finds_the_planted_variable(request, name):
    cohort = request.getfixturevalue(name)
    fitted = fitted_on(cohort, "lightgbm", TREES)
    first = importance(lambda _: fitted, cohort, 300, 0)[0]
    assert first["variable"] == "lact" and first["importance_low"] > 0


def test_an_incidence_from_elsewhere_must_not_fall(time, tmp_path):
    horizons = pl.DataFrame({HORIZON: HORIZONS, "probability": [0.1, 0.3, 0.2]})
    time.rows("test").select("stay_id", "hour").join(horizons, how="cross").write_csv(tmp_path / "theirs.csv")
    with pytest.raises(InputError, match=r"theirs\.csv, line 4.*below an earlier horizon"):
        take_predictions(tmp_path / "theirs.csv", time, 0.5, "key", tmp_path / "p")
