"""Repeated splits: their interval against the corrected t-test, and its errors in a simulation with real refits."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from icubench.core.errors import InputError
from icubench.evaluation.intervals import estimate
from icubench.evaluation.repeats import corrected_draws
from icubench.methods.thresholds import auroc
from tests.external.conftest import EXPORT, Site

MODELS = {
    "models/one": {
        "kind": "logistic_regression",
        "variables": ["hr", "crea"],
        "search": {"C": {"low": 0.01, "high": 1.0}},
    },
    "models/two": {"kind": "logistic_regression", "variables": ["urine", "map"]},
}


def rates_of_a_difference(trials, second_weight, seed=0):
    """How often 5 folds, 3 times, call two learners different. Each sees its own 5 of 10 informative columns."""
    random = np.random.default_rng(seed)
    found = []
    for _ in range(trials):
        columns = random.normal(size=(400, 10))
        label = random.random(400) < expit(columns @ np.repeat([0.5, second_weight], 5))
        scores = np.empty((2, 15))
        for repeat in range(3):
            fold = random.permutation(400) % 5
            for part in range(5):
                train = fold != part
                for learner, own in enumerate(np.hsplit(columns, 2)):
                    weights = np.linalg.lstsq(own[train], label[train] - 0.5)[0]
                    scores[learner, 5 * repeat + part] = auroc(label[~train], own[~train] @ weights)
        gap = estimate("gap", corrected_draws(scores[0], 1 / 4, 0) - corrected_draws(scores[1], 1 / 4, 0))
        found.append((gap["gap_low"] > 0 or gap["gap_high"] < 0, gap["gap"]))
    return np.mean(found, axis=0)


@pytest.mark.slow
def test_equally_good_learners_are_seldom_called_different_and_a_true_gap_is_found():
    false_alarms, _ = rates_of_a_difference(1000, 0.5)
    power, gap = rates_of_a_difference(300, 0.25)
    print(f"{false_alarms:.1%} false alarms; a gap of {gap:.3f} is found in {power:.0%}")
    assert false_alarms <= 0.07
    assert power > 0.7


def test_the_paired_interval_is_nadeau_and_bengios():
    first, second = np.random.default_rng(0).normal(0.8, 0.02, (2, 15))
    gaps = first - second
    margin = stats.t.ppf(0.975, 14) * np.sqrt((1 / 15 + 1 / 4) * gaps.var(ddof=1))
    ours = estimate("gap", corrected_draws(first, 1 / 4, 0) - corrected_draws(second, 1 / 4, 0))
    assert ours["gap"] == pytest.approx(gaps.mean())
    assert ours["gap_high"] - ours["gap"] == pytest.approx(margin, rel=0.05)


@pytest.mark.slow
def test_repeated_folds_give_one_row_with_the_mean_of_all_fits(tmp_path):
    split = {"kind": "folds", "k": 2, "repeats": 3}
    evaluation = {"importance_stays": 0, "reference": "two"}
    files = MODELS | {"tasks/aki": {"extends": "aki", "metric": "auprc"}}
    settings = {"split": split, "evaluation": evaluation, "tuning_trials": 2}
    site = Site(tmp_path, files, datasets=[EXPORT], tasks=["aki"], models=["one", "two"], **settings).build()
    samples = pl.read_parquet(tmp_path / "results/data/ward/aki/samples.parquet").with_columns(fold_0="fold")
    assert not samples["fold_1"].equals(samples["fold_2"])
    scores = {}
    for model in ("one", "two"):
        rows = site.predictions(f"{model}/supervised/aki/ward/ward").join(samples, on=["stay_id", "hour"])
        assert len(rows) == 3 * len(samples)
        fits = [rows.filter(repeat=repeat, **{f"fold_{repeat}": fold}) for repeat in range(3) for fold in range(2)]
        scores[model] = np.array([roc_auc_score(each["label"], each["probability"]) for each in fits])
    board = site.board.filter(test_set="full")
    assert dict(board.select("model", "auroc").rows()) == pytest.approx(
        {k: v.mean() for k, v in scores.items()}, abs=1e-5
    )
    assert set(site.board["test_set"]) == {"full", "small"} and board["repeats"].to_list() == [3, 3]
    table = pl.read_csv(tmp_path / "results/tables/repeats.csv")
    row = table.filter(model="one", metric="auroc").row(0, named=True)
    gaps = scores["one"] - scores["two"]
    assert (row["sd"], row["difference"]) == pytest.approx((scores["one"].std(ddof=1), gaps.mean()), abs=1e-5)
    assert {"auprc", "brier", "mcc", "utility"} <= set(table.drop_nulls("difference_low")["metric"])
    trials = pl.read_csv(tmp_path / "results/tables/tuning.csv")
    assert len(trials) == 6 * 3 and set(trials["metric"]) == {"auprc"}
    assert trials.filter("chosen")["score"].equals(
        trials.group_by("repeat", "fold", maintain_order=True).agg(pl.max("score"))["score"]
    )


@pytest.mark.slow
def test_a_split_file_with_repeats_tests_each_on_its_own_stays(tmp_path):
    stays = [f"SYN{1000 + number}" for number in range(150)]
    parts = [
        pl.DataFrame(
            {"stay_id": stays, "repeat": repeat, "split": np.roll(["test"] * 50 + ["train"] * 100, 50 * repeat)}
        )
        for repeat in (1, 2)
    ]
    pl.concat(parts).write_csv(tmp_path / "splits.csv")
    formula = {"kind": "formula", "intercept": -3, "coefficients": {"crea": 0.5}}
    settings = {"datasets": [EXPORT], "tasks": ["aki"], "split": {"kind": "file", "path": "splits.csv"}}
    site = Site(tmp_path, MODELS | {"models/paper": formula}, models=["one", "paper"], **settings).build()
    predictions = site.predictions("one/supervised/aki/ward/ward")
    for repeat, part in enumerate(parts):
        assert set() < set(predictions.filter(repeat=repeat)["stay_id"]) <= set(part.filter(split="test")["stay_id"])
    assert site.board.filter(test_set="full")["model"].to_list() == ["one"]
    assert set(site.board.filter(test_set="first")["model"]) == {"one", "paper"}

    site.write("models/paper", {"kind": "predictions", "file": "theirs.csv"})
    theirs = predictions.select("stay_id", "hour", "probability", pl.col("repeat") + 1)
    theirs.write_csv(tmp_path / "theirs.csv")
    assert site.build().board.filter(test_set="full")["auroc"].n_unique() == 1
    theirs.drop("repeat").write_csv(tmp_path / "theirs.csv")
    with pytest.raises(InputError, match="repeat"):
        site.build()
