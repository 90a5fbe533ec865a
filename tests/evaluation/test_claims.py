"""Intervals and tiers, against simulations whose truth is known."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, ndtr, ndtri
from sklearn import metrics

from icubench.evaluation import comparison
from icubench.evaluation.bootstrap import Scored, resample
from icubench.evaluation.evaluate import evaluate
from icubench.evaluation.intervals import estimate
from icubench.evaluation.results import Result
from icubench.inputs.cohort import Cohort
from icubench.inputs.draws import draw_as_pulse
from icubench.predictions import write_predictions


def ranked(random, shifts, positives, patients=200, resamples=200):
    """Methods that share some of their errors, as real ones do."""
    label = (np.arange(patients) < positives).astype(int)
    shared = random.normal(size=patients)
    scores = [expit(shift * label + 0.6 * shared + 0.8 * random.normal(size=patients)) for shift in shifts]
    scored = [Scored(np.arange(patients), patients, label, score, ranking_only=True) for score in scores]
    draws = resample(scored, patients, resamples, int(random.integers(1e9)))["auroc"]
    cell = {"task": "t", "dataset": "d", "test_set": "full", "trained_on": "d", "method": "supervised"}
    results = [
        Result(
            cell | {"model": f"{number:03}", "auroc": own[0]},
            SimpleNamespace(metric=None, kind="aki", type="binary", baseline=None),
            detail={"identity": "", "cases": positives, "draws": {"auroc": list(own)}},
        )
        for number, own in enumerate(draws)
    ]
    (members,) = comparison.by_cell(results).values()
    comparison.rank(members)
    return [member.row for member in members]


@pytest.mark.parametrize(("methods", "positives", "runs"), [(10, 60, 200), (10, 12, 200), (100, 60, 30)])
def test_equal_methods_share_one_tier(methods, positives, runs):
    random = np.random.default_rng(methods)
    assert np.mean([ranked(random, [1.2] * methods, positives)[-1]["tier"] > 1 for _ in range(runs)]) <= 0.07


def test_a_clearly_better_method_still_leads():
    rows = ranked(np.random.default_rng(0), [2.5, *[0.7] * 9], 60)
    assert rows[0]["model"] == "000" and [row["tier"] for row in rows[:2]] == [1, 2]


def test_a_few_cases_name_no_leader():
    rows = ranked(np.random.default_rng(0), [9, 0], 9)
    assert [(row["tier"], row["vs_best_high"]) for row in rows] == [(1, None)] * 2
    assert rows[0]["notes"].startswith("no leader")


@pytest.mark.parametrize("positives", [1, 2, 8, 30])
@pytest.mark.parametrize("auroc", [0.76, 0.95])
def test_intervals_cover_the_truth_with_few_positive_patients(positives, auroc):
    random, patients, shift = np.random.default_rng(positives), 140, ndtri(auroc) * np.sqrt(2)
    label = (np.arange(patients) < positives).astype(int)
    many = np.random.default_rng(0).random(400_000) < positives / patients
    truth = {
        "auroc": auroc,
        "tpr": ndtr(shift - 1),
        "balanced_accuracy": (ndtr(shift - 1) + ndtr(1)) / 2,
        "auprc": metrics.average_precision_score(many, np.random.default_rng(1).normal(shift * many)),
    }
    covered = {name: [] for name in truth}
    for run in range(150):
        score = random.normal(shift * label)
        draws = resample([Scored(np.arange(patients), patients, label, expit(score), score > 1)], patients, 200, run)
        for name, value in truth.items():
            found = estimate(name, draws[name][0], positives)
            covered[name].append(found[f"{name}_low"] <= value <= found[f"{name}_high"])
    assert {name: np.mean(hits) for name, hits in covered.items() if np.mean(hits) < 0.9} == {}
    assert (estimate("mcc", draws["mcc"][0], positives)["mcc_low"] is None) == (positives < 10)


def test_a_perfect_score_is_not_certain():
    assert estimate("tpr", np.ones(200), 40)["tpr_low"] == pytest.approx(0.025 ** (1 / 40))


@pytest.fixture
def onsets(tmp_path):
    """Stays that end at an onset are short, so ten windows from each stay are rich in positives."""
    random = np.random.default_rng(0)
    has_onset = random.random(1500) < 0.4
    hours = np.where(has_onset, random.integers(6, 25, 1500), random.integers(10, 90, 1500))
    stay = np.repeat(np.arange(1500), hours)
    hour = np.concatenate([np.arange(count, dtype=np.int32) for count in hours])
    label = (has_onset[stay] & (hour >= hours[stay] - 6)).astype(np.int8)
    samples = pl.DataFrame({"stay_id": stay, "hour": hour, "label": label, "patient_id": stay.astype(str)})
    samples = samples.with_columns(split=pl.lit("test"), onset_hour=pl.lit(None, pl.Int32))
    (tmp_path / "aki").mkdir()
    samples.write_parquet(tmp_path / "aki/samples.parquet")
    draw_as_pulse(samples, 20, 100, 10, 0).write_parquet(tmp_path / "aki/draws.parquet")
    pl.DataFrame({"stay_id": range(1500), "age": 60, "sex": "Male"}).write_parquet(tmp_path / "stays.parquet")
    truthful = expit(1.2 * random.normal(1.2 * label) - 0.72 + np.log(label.mean() / (1 - label.mean())))
    return Cohort(tmp_path, "aki", "aki", 6), samples.with_columns(probability=truthful, status=pl.lit("ok"))


def test_the_small_set_weighted_gives_the_figures_of_the_whole_split(onsets, tmp_path):
    cohort, table = onsets
    write_predictions(tmp_path / "p", table, {})
    row = evaluate(tmp_path / "p", cohort, ["small"], 20, 0)["sets"]["small"]["row"]
    whole = metrics.average_precision_score(table["label"], table["probability"])
    assert row["auprc"] > 1.7 * whole and row["prevalence"] > 2 * table["label"].mean()
    assert row["auprc_weighted"] == pytest.approx(whole, abs=0.025)
    assert row["prevalence_weighted"] == pytest.approx(table["label"].mean())
    assert row["brier_weighted"] == pytest.approx(((table["probability"] - table["label"]) ** 2).mean(), abs=0.002)
    assert row["calibration_error_weighted"] < 0.02 < 0.08 < row["calibration_error"]


def test_the_papers_rule_scores_an_invalid_answer_as_a_half(onsets, tmp_path):
    cohort, table = onsets
    bad = pl.Series(np.random.default_rng(1).random(len(table)) < 0.05)
    answers = table.with_columns(
        status=pl.when(bad).then(pl.lit("unreadable")).otherwise("status"),
        probability=pl.when(~bad).then("probability"),
    )
    write_predictions(tmp_path / "p", answers, {})
    row = evaluate(tmp_path / "p", cohort, ["full"], 20, 0)["sets"]["full"]["row"]
    expected = metrics.roc_auc_score(table["label"], answers["probability"].fill_null(0.5))
    assert row["auroc_pulse_rule"] == pytest.approx(expected) and row["auroc"] < expected - 0.04
