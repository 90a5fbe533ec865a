"""Trends, weighted samples and the ensemble."""

import shutil
from dataclasses import asdict, replace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from icubench.core.errors import InputError
from icubench.core.variables import PULSE, history_name
from icubench.inputs.encoding import Features
from icubench.inputs.labelled import Labelled
from icubench.inputs.summaries import summaries, write_summaries
from icubench.inputs.trends import trend_columns
from icubench.inputs.utility import alarm_gain
from icubench.methods import ensemble, members
from icubench.methods.fitted import FittedModel
from icubench.methods.thinning import thin_by_class
from icubench.methods.training import fit
from icubench.plan.plan import load_plan
from icubench.specs.models import Recipe
from tests.toy import recipe, toy_tables, write_cohort

TREES = recipe("lightgbm", {"n_estimators": 12, "max_bin": 15}, history="trends")
TCN = recipe(
    "causal_tcn",
    {"epochs": 3, "batch_size": 8, "learning_rate": 0.01, "width": 8, "averaged_epochs": 0.3, "negative_stays": 2},
    history="stay",
)


def ensemble_of(**recipes):
    listed = {name: {"recipe": asdict(each), "variables": list(PULSE)} for name, each in recipes.items()}
    return recipe("ensemble", {"members": listed, "folds": 3})


def fitted_on(cohort, how, threads=1, **options):
    return fit(how, cohort.split("train"), cohort.split("val"), threads, **options)


def test_trends_equal_a_plain_loop_over_each_samples_past(toy):
    samples, hourly = toy.split("test").samples, toy_tables()[0]
    ours, columns = summaries("trends", samples, slice(None)), trend_columns(PULSE)
    for at in range(0, len(samples), 23):
        stay, hour = samples.keys.row(at)
        pulse = hourly.filter(pl.col("hour") <= hour, stay_id=stay)["hr"]
        seen, carried = pulse.drop_nulls(), pulse.forward_fill()
        expected = {
            "value": carried[-1],
            "count": len(seen),
            "count_4h": pulse.tail(4).count(),
            "hours_since": hour - pulse.is_not_null().arg_true()[-1] if len(seen) else None,
            "min": seen.min(),
            "max_8h": carried.tail(8).max(),
            "mean_4h": carried.tail(4).mean(),
            "sd_8h": carried.tail(8).std(ddof=0),
            "above_mean": seen[-1] - seen.mean() if len(seen) else None,
            "mean": seen.mean(),
            "sd": seen.std(ddof=0),
            "mean_24h": carried.tail(24).mean(),
            "last_change": seen[-1] - seen[-2] if len(seen) > 1 else None,
        }
        found = [ours[at, columns.index(("hr", detail))] for detail in expected]
        np.testing.assert_allclose(found, np.array(list(expected.values()), float), rtol=2e-3, atol=2e-3)


def test_lightgbm_sees_the_gaps_that_training_saw_and_no_others(toy):
    samples = toy.test_set("full")
    raw = summaries("trends", samples, slice(None))
    lactate = trend_columns(PULSE).index(("lact", "value"))
    change = trend_columns(PULSE).index(("hr", "last_change"))
    trees = fitted_on(toy, TREES).encoder
    given = Features(samples, trees).matrix()[:, trees.trends.index(change)]
    assert np.isnan(given).any() and (np.isnan(given) == np.isnan(raw[:, change])).all()
    # Every training sample has a lactate. LightGBM would read a gap in it as 0, which is no patient's value.
    filled = trees.filled(np.full(len(trees.trends), np.nan))[trees.trends.index(lactate)]
    assert filled == pytest.approx(np.median(raw[:, lactate]), abs=0.3)
    linear = fitted_on(toy, recipe("logistic_regression", {"max_iter": 2}, history="trends")).encoder
    assert not np.isnan(Features(samples, linear).matrix()).any()


@pytest.mark.parametrize("kind", ["stay", "trends"])
def test_stored_summaries_are_read_and_equal_those_worked_out(toy, kind, monkeypatch):
    name = history_name(kind, PULSE)
    write_summaries(kind, toy.samples(toy.table), toy.folder / toy.task / "history" / name, 2)
    expected = summaries(kind, toy.test_set("full"), slice(None))
    monkeypatch.delattr("icubench.inputs.summaries._of_some_stays")
    stored = summaries(kind, replace(toy, histories=(name,)).test_set("full"), slice(None))
    np.testing.assert_array_equal(stored, expected)


@pytest.mark.parametrize("how", [TREES, TCN], ids=["trends", "causal_tcn"])
def test_a_score_does_not_change_when_the_record_is_cut_after_its_hour(toy, tmp_path, how):
    hourly, people, samples = toy_tables()
    cut = write_cohort(tmp_path, hourly.filter(pl.col("hour") <= 6), people, samples.filter(pl.col("hour") <= 6))
    fitted, (whole, labels) = fitted_on(toy, how), toy.split("test")
    probability = fitted.predict(whole)
    assert roc_auc_score(labels, probability) > 0.85
    np.testing.assert_allclose(fitted.predict(cut.test_set("full")), probability[whole.hour <= 6], atol=1e-5)


def test_a_network_with_averaged_weights_resumes_as_if_it_had_run_through(toy, tmp_path):
    fitted_on(toy, replace(TCN, max_epochs=1), checkpoints=tmp_path)
    resumed, test = fitted_on(toy, TCN, checkpoints=tmp_path), toy.test_set("full")
    np.testing.assert_array_equal(resumed.predict(test), fitted_on(toy, TCN).predict(test))


def test_thinning_keeps_the_rarer_class_and_the_prevalence(toy):
    rows = toy.split("train")
    limit = 2 * int(rows.labels.sum()) + 20
    few = thin_by_class(rows, limit, 0)
    assert (len(few), few.labels.sum()) == (limit, rows.labels.sum())
    assert np.average(few.labels, weights=few.weights) == pytest.approx(rows.labels.mean())


@pytest.mark.parametrize(
    ("kind", "params"),
    [("lightgbm", {"min_data_in_leaf": 9999}), ("xgboost", {"min_child_weight": 9999, "n_estimators": 1})],
)
def test_a_thinned_fit_predicts_the_whole_splits_prevalence(toy, kind, params):
    fitted = fitted_on(toy, recipe(kind, params, max_train_rows=200))
    assert fitted.output(toy.test_set("full")).mean() == pytest.approx(toy.split("train").labels.mean(), abs=0.02)


def test_weights_by_the_task_pay_for_early_alarms(toy):
    samples = toy.samples(toy.table.filter(stay_id=toy.table.group_by("stay_id").len().sort("len", "stay_id")[-1, 0]))
    labels = 1 * (samples.hour >= 14)  # the onset is at 20, and an alarm earns from hour 9 on
    gains = samples.keys.with_columns(label=labels, onset_hour=20).select(alarm_gain(None)).to_series().to_numpy()
    weighted = Labelled(samples, labels, gains).by_utility()
    targets, weights = weighted.labels, weighted.weights
    assert samples.hour[targets == 1].min() == 9
    assert weights[samples.hour == 14] / weights[samples.hour == 5] == pytest.approx(1 / 0.05)
    with pytest.raises(InputError, match="needs a kind that takes weights"):
        fitted_on(toy, recipe("random_forest", utility_weights=True))


def test_inner_folds_keep_patients_whole_and_share_out_the_outcome():
    patient = np.random.default_rng(0).integers(90, size=2000)
    labels = 1 * (patient < 9) * (np.arange(2000) % 3 == 0)
    fold = members.deal(patient, labels, 3, 0)
    assert len(set(zip(patient, fold, strict=True))) == 90
    assert [len(set(patient[(fold == number) & (labels == 1)])) for number in range(3)] == [3, 3, 3]


@pytest.mark.parametrize(("size", "least", "most"), [(20_000, 0.9, 1), (30, 0.5, 0.75)])
def test_the_blend_follows_the_evidence_as_far_as_it_goes(toy, size, least, most):
    random = np.random.default_rng(0)
    truth = random.normal(-1, 1.5, size)
    labels = 1 * (random.random(size) < 1 / (1 + np.exp(-truth)))
    samples = replace(toy.test_set("full").take(np.zeros(size)), patient=np.arange(size))
    scores = np.column_stack([3 * truth + 2, truth + random.normal(0, 2, size)])
    shares, slopes, offset = ensemble.blend(scores, Labelled(samples, labels))
    assert least < shares[0] <= most
    assert size < 100 or np.abs(scores @ slopes + offset - truth).mean() < 0.1


@pytest.mark.slow
def test_an_ensemble_is_stored_whole_and_is_the_same_from_members_fitted_apart(toy, tmp_path, monkeypatch):
    how, (test, labels) = ensemble_of(trees=TREES, net=TCN, floor=recipe("prevalence")), toy.split("test")
    fitted = fitted_on(toy, how)
    assert roc_auc_score(labels, fitted.predict(test)) > 0.95
    fitted.save(tmp_path / "model")
    np.testing.assert_array_equal(FittedModel.load(tmp_path / "model").predict(test), fitted.predict(test))
    np.testing.assert_array_equal(fitted_on(toy, how, threads=2).predict(test), fitted.predict(test))
    rows = members.all_rows(toy.split("train"), toy.split("val"))
    folders = [tmp_path / name / str(part) for name in how.params["members"] for part in range(3)]
    for folder in folders:
        own = Recipe(**how.params["members"][folder.parent.name]["recipe"])
        members.save(members.fit_if_needed(own, rows, {"folds": 3}, int(folder.name), 1, tmp_path / "kept"), folder)
        shutil.rmtree(tmp_path / "kept", ignore_errors=True)
    monkeypatch.delattr(members, "fit")
    np.testing.assert_allclose(fitted_on(toy, how, members=folders).predict(test), fitted.predict(test))


def test_an_ensemble_is_judged_on_samples_that_its_members_did_not_learn(toy):
    (train, labels), (val, val_labels) = toy.split("train"), toy.split("val")
    shuffle, memorising = np.random.default_rng(0).permutation, recipe("random_forest", {"n_estimators": 10})
    fitted = fit(
        ensemble_of(forest=memorising), Labelled(train, shuffle(labels)), Labelled(val, shuffle(val_labels)), 1
    )
    assert fitted.about["val_auroc"] == pytest.approx(0.5, abs=0.05)


def test_an_ensemble_with_too_few_cases_says_so(toy):
    (train, _), (val, val_labels) = toy.split("train"), toy.split("val")
    fitted = fit(ensemble_of(trees=TREES), Labelled(train, 1 * (train.patient == 1)), Labelled(val, 0 * val_labels), 1)
    assert fitted.status == "too few training cases: an ensemble needs 3 patients of each class"


def test_a_members_change_refits_that_member_and_the_blend_alone():
    def planned(**changes):
        plan = load_plan([], {"models": ["ensemble", "lightgbm_extra", "lightgbm"], **changes})
        return plan, {job.name: job.key for job in plan.fitted.fit("ensemble", "aki", "synthetic_eicu").upstream()}

    (plan, before), (_, after) = planned(), planned(overrides={"causal_tcn": {"params": {"width": 8}}})
    refitted = {f"fit_member/ensemble/aki/synthetic_eicu/all/causal_tcn/{part}" for part in range(5)}
    assert {name for name in before if before[name] != after[name]} == {"fit/ensemble/aki/synthetic_eicu", *refitted}
    alone = plan.fitted.fit("lightgbm_extra", "aki", "synthetic_eicu")
    assert {each.job.name for each in alone.inputs("histories")} < set(before)
    sees = {entry.model: entry.sees_hour for entry in plan.predictions.entries}
    assert sees == {"ensemble": True, "lightgbm_extra": True, "lightgbm": False}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"members": ["lightgmb"]}, "no file config/models/lightgmb.yaml.*lightgbm"),
        ({"members": ["ensemble"]}, "ensemble is of kind ensemble"),
        ({"members": ["gpt_5"]}, "gpt_5 is of kind llm"),
        ({"history": "stay"}, "each have their own 'history'"),
        ({"params": {"fold": 3}}, "only 'folds' and 'max_rows'"),
    ],
)
def test_a_faulty_ensemble_is_refused_at_planning(keys, said):
    with pytest.raises(InputError, match=said):
        load_plan([], {"models": ["ensemble"], "overrides": {"ensemble": keys}})
