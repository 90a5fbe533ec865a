import csv
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from icubench.core.errors import InputError
from icubench.inputs.labelled import Labelled
from icubench.methods.calibration import log_odds, logistic, platt_line
from icubench.methods.day_zero import local_stays
from icubench.methods.fitted import FittedModel
from icubench.methods.tabular.lgbm import rows_for_bins
from icubench.methods.training import fit
from tests.toy import recipe, toy_tables, write_cohort

FAST = {"epochs": 4, "learning_rate": 0.005}
RECIPES = {
    "logistic_regression": recipe("logistic_regression", {"C": 0.01}),
    "random_forest": recipe("random_forest", {"n_estimators": 30}),
    "xgboost": recipe("xgboost", {"n_estimators": 8}),
    "lightgbm": recipe("lightgbm", {"n_estimators": 8}),
    "sklearn": recipe("sklearn.ensemble.HistGradientBoostingClassifier", {"max_iter": 3}),
    "cnn": recipe("cnn", FAST | {"epochs": 8}),
    "inception_time": recipe("inception_time", FAST | {"depth": 3, "width": 8, "epochs": 8}),
    "lstm": recipe("lstm", FAST | {"units": [32, 16]}),
    "gru": recipe("gru", FAST),
    "causal_gru": recipe("causal_gru", FAST | {"batch_size": 8}, history="stay"),
}


def fitted_on(cohort, how, threads=1, **options):
    return fit(how, cohort.split("train"), cohort.split("val"), threads, **options)


@pytest.mark.parametrize("name", RECIPES)
def test_each_kind_learns_a_planted_signal_and_is_stored_whole(toy, tmp_path, name):
    fitted, (test, labels) = fitted_on(toy, RECIPES[name]), toy.split("test")
    assert roc_auc_score(labels, fitted.predict(test)) > 0.85
    fitted.save(tmp_path / "model")
    np.testing.assert_array_equal(FittedModel.load(tmp_path / "model").predict(test), fitted.predict(test))


@pytest.mark.parametrize("name", ["logistic_regression", "random_forest", "xgboost", "lightgbm", "gru"])
def test_shuffled_labels_score_at_chance(toy, name):
    (train, labels), (val, val_labels), (test, truth) = (toy.split(split) for split in ("train", "val", "test"))
    scores = []
    for seed in range(3):
        shuffle = np.random.default_rng(seed).permutation
        fitted = fit(RECIPES[name], Labelled(train, shuffle(labels)), Labelled(val, shuffle(val_labels)), 1)
        scores.append(roc_auc_score(truth, fitted.predict(test)))
    assert np.mean(scores) == pytest.approx(0.5, abs=0.09)


def test_lightgbm_grows_the_same_trees_from_batches_as_from_the_whole_matrix(toy, monkeypatch):
    how = recipe("lightgbm", {"n_estimators": 8, "bin_construct_sample_cnt": 500})
    whole = fitted_on(toy, how).predict(toy.test_set("full"))
    monkeypatch.setattr("icubench.methods.tabular.lgbm.MAX_WHOLE_ROWS", 0)
    monkeypatch.setattr("icubench.inputs.encoding.LARGE_SPLIT", 0)
    np.testing.assert_array_equal(fitted_on(toy, how).predict(toy.test_set("full")), whole)


@pytest.mark.parametrize("name", ["random_forest", "xgboost", "lightgbm"])
def test_threads_change_no_tree(toy, name):
    one, two = (fitted_on(toy, RECIPES[name], threads).predict(toy.test_set("full")) for threads in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_the_search_is_seeded_and_chooses_on_validation(toy):
    space = {"min_data_in_leaf": {"low": 5, "high": 50, "log": False, "choices": None}}
    stump = recipe("lightgbm", {"n_estimators": 3, "min_data_in_leaf": 100_000}, search=space, trials=3)
    first, second = fitted_on(toy, stump), fitted_on(toy, stump)
    val, labels = toy.split("val")
    assert first.about["params"] == second.about["params"]
    assert 5 <= first.about["params"]["min_data_in_leaf"] <= 50
    assert first.about["val_auroc"] == pytest.approx(roc_auc_score(labels, first.predict(val)))


def test_a_resumed_network_equals_one_that_ran_through(toy, tmp_path, caplog):
    whole = fitted_on(toy, RECIPES["gru"])
    fitted_on(toy, replace(RECIPES["gru"], max_epochs=2), checkpoints=tmp_path)
    with caplog.at_level("INFO", "icubench"):
        resumed = fitted_on(toy, RECIPES["gru"], checkpoints=tmp_path)
    assert [line.split(":")[0] for line in caplog.messages if "epoch" in line] == [
        "resuming after epoch 2",
        "epoch 3",
        "epoch 4",
    ]
    np.testing.assert_array_equal(resumed.predict(toy.test_set("full")), whole.predict(toy.test_set("full")))


def test_a_network_stops_early_and_keeps_its_best_epoch(toy, tmp_path):
    (train, labels), (val, val_labels) = toy.split("train"), toy.split("val")
    how = recipe("gru", FAST | {"epochs": 50, "patience": 2})
    fitted = fit(
        how, Labelled(train, labels), Labelled(val, 1 - val_labels), 1
    )  # learning can only make validation worse
    fitted.save(tmp_path / "model")
    losses = [float(row["val_loss"]) for row in csv.DictReader((tmp_path / "model/learning_curve.csv").open())]
    assert len(losses) == np.argmin(losses) + 3 < 50
    score, weight = fitted.output(val), (1 - labels).sum() / labels.sum()
    loss = -np.mean(weight * (1 - val_labels) * np.log(score) + val_labels * np.log(1 - score))
    assert loss == pytest.approx(min(losses), rel=1e-4)


def test_the_causal_gru_sees_no_later_hour(toy):
    fitted, test = fitted_on(toy, RECIPES["causal_gru"]), toy.test_set("full")
    early = np.flatnonzero(test.hour == 6)
    np.testing.assert_allclose(fitted.predict(test.take(early)), fitted.predict(test)[early], atol=1e-5)


def test_transfer_uses_the_sources_statistics(toy, tmp_path):
    fitted = fitted_on(toy, RECIPES["logistic_regression"])
    hourly, people, samples = toy_tables(60, seed=5)
    median = fitted.encoder.fill[[name for name, _ in fitted.encoder.columns].index("lact")]
    first_hour = pl.when(pl.col("hour") == 0)
    # Lactate is carried from hour 0 in one target, and never measured in the other.
    carried = write_cohort(tmp_path / "a", hourly.with_columns(lact=first_hour.then(median)), people, samples)
    absent = write_cohort(tmp_path / "b", hourly.with_columns(lact=pl.lit(None, pl.Float64)), people, samples)
    late = np.flatnonzero(carried.test_set("full").hour > 5)
    np.testing.assert_allclose(*(fitted.predict(each.test_set("full"))[late] for each in (carried, absent)), atol=1e-6)


def test_recalibration_recovers_the_true_probabilities():
    random = np.random.default_rng(0)
    odds = random.normal(-1, 1.5, 50_000)
    truth, skewed = 1 / (1 + np.exp(-odds)), 1 / (1 + np.exp(-(2 * odds + 1.5)))
    slope, offset = platt_line(log_odds(skewed), 1 * (random.random(len(odds)) < truth))
    np.testing.assert_allclose(logistic(slope * log_odds(skewed) + offset), truth, atol=0.02)


@pytest.mark.parametrize(
    ("kind", "typo", "meant"),
    [
        ("lightgbm", "num_leavs", "num_leaves"),
        ("xgboost", "max_dept", "max_depth"),
        ("random_forest", "n_estimator", "n_estimators"),
        ("gru", "dropuot", "dropout"),
        ("gru", "learnig_rate", "learning_rate"),
    ],
)
def test_a_misspelt_parameter_is_refused(toy, kind, typo, meant):
    with pytest.raises(InputError, match=f"'params.{typo}'.*Did you mean '{meant}'"):
        fitted_on(toy, recipe(kind, {typo: 3}))


def test_too_few_cases_is_a_status(toy):
    train, labels = toy.split("train")
    fitted = fit(RECIPES["lightgbm"], Labelled(train, np.arange(len(labels)) == 0), toy.split("val"), 1)
    assert fitted.status.startswith("too few training cases")


def test_xgboost_credits_the_planted_variable(toy):
    fitted = fitted_on(toy, RECIPES["xgboost"])
    assert max(fitted.importance(), key=fitted.importance().get) == "lact"
    for shares in fitted.contributions(toy.test_set("full").take(range(5))):
        assert max(shares, key=lambda name: abs(shares[name])) == "lact"


def test_day_zero_uses_only_the_labels_of_its_stays(toy):
    train, val = local_stays(toy.rows("train"), 50, repeat=0, seed=0)
    assert sorted({*train["stay_id"], *val["stay_id"]}) == list(range(100, 150))
    assert len(val) and not set(train["patient_id"]) & set(val["patient_id"])
    later = pl.concat(local_stays(toy.rows("train"), 50, repeat=1, seed=0))["stay_id"].unique()
    assert later.max() - later.min() + 1 == len(later) == 50 and later.min() > 100


def test_model_format_1_opens_and_a_later_one_is_refused(toy, tmp_path):
    encoder = {"window_hours": 1, "whole_stay": False, "fill": [0] * 52, "mean": [], "scale": [], "rhythms": []}
    about = {"class_path": "icubench.models.tabular.logistic.Logistic", "params": {}, "seed": 0, "status": "ok"}
    (tmp_path / "model.json").write_text(json.dumps(about | {"encoder": encoder, "format_version": 1}))
    np.savez(tmp_path / "coefficients.npz", weights=np.eye(100)[25], intercept=-3.0)  # lactate is variable 25
    test = toy.test_set("full")
    lactate = test.case(0).measured["lact"][-1]
    assert FittedModel.load(tmp_path).predict(test)[0] == pytest.approx(1 / (1 + np.exp(3 - lactate)))
    (tmp_path / "model.json").write_text(json.dumps(about | {"encoder": encoder, "format_version": 99}))
    with pytest.raises(InputError, match="Upgrade icubench"):
        FittedModel.load(tmp_path)


def test_stored_state_cannot_bring_in_other_code(toy, tmp_path):
    fitted = fitted_on(toy, RECIPES["sklearn"])
    fitted.model.extra = json.loads
    fitted.save(tmp_path / "model")
    with pytest.raises(InputError, match=r"json\.loads"):
        FittedModel.load(tmp_path / "model")


def test_lightgbm_samples_enough_rows_for_its_bins_by_its_own_rule():
    for rows in [250_000, 499_995, 5_000_000, *np.random.default_rng(0).integers(1, 600_000, 1000).tolist()]:
        assert rows_for_bins(rows) == 100_000 or rows_for_bins(rows) / rows >= float(np.float32(0.2))


@pytest.mark.parametrize("name", ["xgboost", "lightgbm"])
def test_a_long_boosted_fit_says_how_far_it_is(toy, name, monkeypatch, caplog):
    monkeypatch.setattr("icubench.core.parallel.SECONDS_BETWEEN_REPORTS", -1)
    monkeypatch.setattr("icubench.methods.tabular.lgbm.MAX_WHOLE_ROWS", 0)
    with caplog.at_level("INFO", "icubench"):
        fitted_on(toy, recipe(name, {"n_estimators": 4}))
    said = [message for message in caplog.messages if message.startswith("boosting")]
    assert said == [f"boosting rounds: {share}%" for share in (25, 50, 75, 100)]
    assert any(message.startswith(f"a pass over {len(toy.rows('train')):,} samples") for message in caplog.messages)


@pytest.mark.parametrize(
    ("how", "words"),
    [
        (replace(RECIPES["gru"], max_epochs=1), "cut short by 'max_epochs: 1'"),
        (replace(RECIPES["gru"], params={"epochs": 1}, max_epochs=1), None),
        (recipe("logistic_regression", {"max_iter": 2}), "cut short by 'max_iter: 2'"),
        (recipe("sklearn.neural_network.MLPClassifier", {"max_iter": 1}), "cut short before it converged"),
        (replace(RECIPES["lightgbm"], max_train_rows=500), "'max_train_rows'"),
        (RECIPES["lightgbm"], None),
    ],
)
def test_a_fit_that_did_less_than_its_model_file_asks_says_so(toy, how, words):
    assert [words in note for note in fitted_on(toy, how).about["notes"]] == [True] * bool(words)


def test_a_balanced_set_is_decided_at_a_half(toy):
    assert fitted_on(toy, replace(RECIPES["xgboost"], balanced=True)).about["threshold"] == 0.5


def test_no_fit_starts_on_a_split_that_patients_span(tmp_path):
    hourly, people, samples = toy_tables(40)
    by_stay = samples.with_columns(split=pl.when(pl.col("stay_id") % 2 == 0).then(pl.lit("train")).otherwise("split"))
    cohort = write_cohort(tmp_path, hourly, people, by_stay)
    with pytest.raises(InputError, match="8 patients are in more than one split"):
        cohort.split("train")
    assert len(replace(cohort, apart=False).split("train").labels) == (by_stay["split"] == "train").sum()
    cohort = write_cohort(tmp_path, hourly, people, samples.with_columns(pl.col("split").shuffle(0)))
    with pytest.raises(InputError, match="stays are in more than one split"):
        replace(cohort, apart=False).split("train")


def test_the_boosters_scikit_learn_classes_work_after_a_stored_model_is_loaded(toy, tmp_path):
    for name in ("lightgbm", "xgboost"):
        fitted_on(toy, RECIPES[name]).save(tmp_path / name)
    script = (
        "from icubench.methods.fitted import FittedModel; FittedModel.load('lightgbm'); FittedModel.load('xgboost');"
        "import lightgbm, xgboost; data = [[0], [1]] * 9, [0, 1] * 9;"
        "lightgbm.LGBMClassifier().fit(*data); xgboost.XGBClassifier().fit(*data)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
