"""A bundled model's probability is a risk, and its threshold is near the best, on data drawn from a known model."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import matthews_corrcoef

from icubench.core.errors import InputError
from icubench.evaluation.evaluate import evaluate
from icubench.inputs.labelled import Labelled
from icubench.methods.calibration import Calibration
from icubench.methods.fitted import FittedModel
from icubench.methods.joining import joined
from icubench.methods.scoring import predicted
from icubench.methods.thresholds import choose_threshold, counts_from_top, matthews, min_se_ppv
from icubench.methods.training import fit
from icubench.plan.plan import load_plan
from icubench.predictions import write_predictions
from tests.models.test_ensemble import ensemble_of
from tests.toy import recipe, toy_tables, write_cohort

FEW = ("lact", "hr", "age")
TREES = {"n_estimators": 40, "num_leaves": 4}
NET = {"epochs": 3, "units": [8], "dense": [], "dropout": [0], "learning_rate": 0.02, "batch_size": 256}
WEIGHTED = recipe("lightgbm", TREES, metric="utility", utility_weights=True)
RECIPES = {
    "utility weights": WEIGHTED,
    "utility weights and thinning": replace(WEIGHTED, max_train_rows=8000),
    "class weights": recipe("gru", NET),
    "the library's class weights": recipe("logistic_regression", {"class_weight": "balanced"}),
    "votes": recipe("random_forest", {"n_estimators": 25}, max_train_rows=3000),
    "too few trees": recipe("xgboost", {"n_estimators": 3, "max_depth": 3, "learning_rate": 0.1}),
}


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """A tenth of the stays have an onset after their last hour, by odds that their lactate sets."""
    hourly, people, samples = toy_tables(5000)
    random = np.random.default_rng(1)
    severity = random.normal(size=5000)
    people = people.with_columns(severity=severity, ill=random.random(5000) < expit(1.6 * severity - 2.6))
    own = people.select("stay_id", "severity", "ill", "los_hours")
    hourly = hourly.join(own, on="stay_id", maintain_order="left").with_columns(lact=5 + pl.col("severity"))
    onset = pl.when("ill").then(pl.col("los_hours").cast(pl.Int32))
    samples = samples.join(own, on="stay_id", maintain_order="left").with_columns(onset_hour=onset)
    samples = samples.with_columns(label=(pl.col("onset_hour") - pl.col("hour") <= 6).fill_null(False).cast(pl.Int8))
    return replace(write_cohort(tmp_path_factory.mktemp("known"), hourly, people, samples), metric="utility")


def fitted_on(cohort, how):
    return fit(how, *(cohort.split(name).choosing(FEW) for name in ("train", "val")), 1)


def intercept_and_slope(probability, labels):
    slope = LogisticRegression(C=1e9).fit(logit(probability)[:, None], labels).coef_.item()
    shifts = np.linspace(-5, 5, 1001)
    means = expit(logit(probability)[None] + shifts[:, None]).mean(1)
    return shifts[np.argmin(np.abs(means - labels.mean()))], slope


@pytest.mark.parametrize("name", RECIPES)
def test_a_bundled_models_probability_is_a_risk_and_keeps_its_ranking(known, tmp_path, name):
    fitted_on(known, RECIPES[name]).save(tmp_path / "model")
    fitted, (test, labels) = FittedModel.load(tmp_path / "model"), known.split("test")
    risk, output = fitted.predict(test), fitted.output(test)
    intercept, slope = intercept_and_slope(risk, labels)
    assert abs(intercept) < 0.3 and 0.75 < slope < 1.3
    assert (np.diff(risk[np.argsort(output)]) >= 0).all() and len(set(risk)) == len(set(output))
    if "weights" in name:
        assert intercept_and_slope(output, labels)[0] < -1.5


def test_an_ensembles_probability_is_a_risk(known):
    how = replace(ensemble_of(trees=WEIGHTED, linear=RECIPES["the library's class weights"]), metric="utility")
    for member in how.params["members"].values():
        member["variables"] = list(FEW)
    test, labels = known.split("test")
    intercept, slope = intercept_and_slope(fitted_on(known, how).predict(test), labels)
    assert abs(intercept) < 0.3 and 0.75 < slope < 1.3


def test_a_users_class_and_balanced_cases_are_left_as_they_are(known):
    test = known.test_set("full")
    theirs = recipe("sklearn.tree.DecisionTreeClassifier", {"class_weight": "balanced", "max_depth": 2})
    for how in (theirs, replace(WEIGHTED, balanced=True)):
        fitted = fitted_on(known, how)
        np.testing.assert_array_equal(fitted.predict(test), fitted.output(test))
    assert fitted.about["threshold"] == 0.5


def test_pulses_threshold_is_on_the_output_before_its_calibration(known, tmp_path):
    fitted, (test, labels) = fitted_on(known, WEIGHTED), known.split("test")
    write_predictions(tmp_path / "p", *joined([predicted(fitted, known)], "key"))
    row = evaluate(tmp_path / "p", known, ["full"], 20, 0)["sets"]["full"]["row"]
    expected = matthews_corrcoef(labels, fitted.output(test) >= 0.5)
    assert row["mcc_pulse_rule"] == row["mcc_at_half"] == pytest.approx(expected) != row["mcc"]


def patients(random, count, level=-2.6):
    risk = expit(random.normal(level, 1.8, count))
    return risk, Labelled(SimpleNamespace(patient=np.arange(count)), 1 * (random.random(count) < risk))


def test_with_few_events_the_calibration_stays_near_the_correction_for_the_weights():
    random, errors = np.random.default_rng(0), []
    truth = patients(random, 5000, -4)[0]
    for _ in range(40):
        risk, held_out = patients(random, 40, -4)  # none to four events
        line = Calibration.fit(expit(logit(risk) + 3), held_out, -3)
        errors.append(np.abs(logit(line.risk(expit(logit(truth) + 3))) - logit(truth)).mean())
    assert np.mean(errors) < 0.15 and max(errors) < 0.5


@pytest.mark.parametrize("metric", ["min_se_ppv", "mcc"])
def test_a_threshold_from_few_events_scores_within_0_02_of_the_best(metric):
    random, losses = np.random.default_rng(0), []
    risk, test = patients(random, 20_000)
    values, true, false = counts_from_top(test.labels, risk)
    missed = true[-1] - true
    scores = (
        min_se_ppv(true, false, missed) if metric == "min_se_ppv" else matthews(true, false, missed, false[-1] - false)
    )
    for _ in range(30):
        (output, held_out), (seen, train) = patients(random, 444), patients(random, 3556)
        threshold = choose_threshold(output, held_out, Calibration.fit(output, held_out), metric, (seen, train.labels))
        losses.append(scores.max() - scores[(values >= threshold).sum() - 1])
    assert np.mean(losses) < 0.015


def test_the_threshold_for_utility_is_where_an_alarm_begins_to_pay():
    risk, held_out = patients(np.random.default_rng(0), 20_000)
    held_out = replace(held_out, gains=np.where(held_out.labels, 1, -0.05))
    threshold = choose_threshold(risk, held_out, Calibration.fit(risk, held_out), "utility")
    assert threshold == pytest.approx(0.05 / 1.05, rel=0.1)


def test_subsample_has_an_effect_without_its_frequency(toy):
    def output(**params):
        return fitted_on(toy, recipe("lightgbm", TREES | params)).output(toy.test_set("full"))

    np.testing.assert_array_equal(output(subsample=0.5), output(subsample=0.5, subsample_freq=1))
    assert (output(subsample=0.5) != output()).any()
    with pytest.raises(InputError, match="no effect while 'subsample_freq' is 0"):
        output(subsample=0.5, subsample_freq=0)


@pytest.mark.parametrize(("given", "synthetic", "real"), [({}, 2, None), ({"max_epochs": None}, None, None)])
def test_only_a_network_on_synthetic_data_has_a_short_budget_by_default(given, synthetic, real):
    datasets = [{"name": "made", "source": "eicu", "synthetic": {}}, {"name": "real", "source": "eicu", "demo": True}]
    plan = load_plan([], {"datasets": datasets, "models": ["gru"], **given})
    assert [plan.fitted.recipe("gru", "aki", name).max_epochs for name in ("made", "real")] == [synthetic, real]


def test_an_override_of_one_parameter_keeps_an_llms_others():
    overrides = {"o3": {"params": {"reasoning_effort": "high"}}}
    params = load_plan([], {"models": [], "llm": {"overrides": overrides}}).llm.model("o3").params
    assert (params["reasoning_effort"], params["max_tokens"]) == ("high", 30_000)
