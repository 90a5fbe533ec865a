"""The small test set estimates its split, and folds are never ranked against each other."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score, roc_auc_score

from icubench.evaluation.evaluate import evaluate
from icubench.inputs.cohort import Cohort
from icubench.inputs.draws import draw_as_pulse, draw_weighted
from icubench.predictions import write_predictions

METRICS = ("auroc", "auprc", "utility", "mcc", "brier")


def rising_towards_the_onset(stays=2500):
    random = np.random.default_rng(0)
    has_onset, hours = random.random(stays) < 0.1, 6 + random.geometric(1 / 20, stays)
    stay = np.repeat(np.arange(stays), hours)
    hour = np.concatenate([np.arange(count, dtype=np.int32) for count in hours])
    left = np.where(has_onset[stay], hours[stay] - hour, np.inf)
    score = random.normal(size=stays)[stay] + 0.5 * random.normal(size=len(stay)) + 3 * np.exp(-left / 4) + hour / 100
    rows = pl.DataFrame(
        {"stay_id": stay, "hour": hour, "label": (left <= 6).astype(np.int8), "onset_hour": hour + left}
    )
    return rows.with_columns(
        pl.col("onset_hour").cast(pl.Int32, strict=False),
        patient_id=pl.col("stay_id").cast(pl.String),
        split=pl.lit("test"),
        probability=expit(score - 4.5),
        decision=score > 1,
        status=pl.lit("ok"),
    )


def scored(folder, rows, test_set="full", draws=None):
    (folder / "aki").mkdir(exist_ok=True)
    rows.drop("probability", "decision", "status", strict=False).write_parquet(folder / "aki/samples.parquet")
    rows.select("stay_id", age=60, sex=pl.lit("Male")).unique().write_parquet(folder / "stays.parquet")
    if draws is not None:
        draws.write_parquet(folder / "aki/draws.parquet")
    write_predictions(folder / "p", rows, {})
    return evaluate(folder / "p", Cohort(folder, "aki", "aki", 6), [test_set], 100, 0)["sets"][test_set]["row"]


def test_a_figure_on_the_small_set_estimates_that_of_the_split_and_its_interval_covers_it(tmp_path):
    rows = rising_towards_the_onset()
    whole = scored(tmp_path, rows)
    small = pl.DataFrame([scored(tmp_path, rows, "small", draw_weighted(rows, 3, 100, 6, seed)) for seed in range(20)])
    for name in METRICS:
        assert small[name].mean() == pytest.approx(whole[name], abs=0.03 if name == "auprc" else 0.015), name
        assert (small[f"{name}_low"].le(whole[name]) & small[f"{name}_high"].ge(whole[name])).mean() >= 0.9, name
    theirs = scored(tmp_path, rows, "small", draw_as_pulse(rows, 3, 100, 6, 0))
    assert abs(theirs["utility"] - whole["utility"]) > 0.1
    assert small["n"].mean() == pytest.approx(theirs["n"], rel=0.05)
    assert (small["auroc_high"] - small["auroc_low"]).mean() < 0.75 * (theirs["auroc_high"] - theirs["auroc_low"])


@pytest.mark.parametrize(("stays", "windows"), [(8, 1), (8, 3), (100, 3)])
def test_each_sample_is_drawn_as_often_as_its_weight_says(stays, windows):
    rows = rising_towards_the_onset(30).filter(pl.col("hour") < 12)
    draws = [draw_weighted(rows, 1, stays, windows, seed) for seed in range(300)]
    assert max(each["stay_id"].value_counts()["count"].max() for each in draws) == windows
    assert {each["stay_id"].n_unique() for each in draws} == {min(stays, 30)}
    by_hour = pl.concat(draws).group_by(pl.col("hour") // 3).agg(pl.col("weight").sum() / 300).sort("hour")
    np.testing.assert_allclose(
        by_hour["weight"], rows.group_by(pl.col("hour") // 3).len().sort("hour")["len"], rtol=0.15
    )


@pytest.fixture
def hospitals():
    """Left out in turn, with 5%, 10% and 20% of their patients positive."""
    fold, place = np.repeat([0, 1, 2], [400, 200, 300]), np.arange(900)
    label = (place % np.array([20, 10, 5])[fold] == 0).astype(np.int8)
    rows = pl.DataFrame({"stay_id": place, "patient_id": place.astype(str), "fold": fold, "label": label})
    rows = rows.with_columns(hour=pl.lit(5, pl.Int32), onset_hour=pl.lit(None, pl.Int32), split=pl.lit("train"))
    return rows.with_columns(status=pl.lit("ok"), score=np.random.default_rng(0).normal(label).round(1))


def test_the_prevalence_of_the_other_hospitals_scores_a_half(hospitals, tmp_path):
    elsewhere = (pl.col("label").sum() - pl.col("label").sum().over("fold")) / (pl.len() - pl.len().over("fold"))
    rows = hospitals.with_columns(probability=elsewhere)
    assert roc_auc_score(rows["label"], rows["probability"]) < 0.4
    row = scored(tmp_path, rows)
    assert (row["auroc_low"], row["auroc"], row["auroc_high"]) == (0.5, 0.5, 0.5)


@pytest.mark.parametrize("shift", [0, 2])
def test_rank_metrics_compare_only_samples_of_one_fold(hospitals, tmp_path, shift):
    rows = hospitals.with_columns(probability=1 / (1 + (shift * pl.col("fold") - pl.col("score")).exp()))
    row, folds = (
        scored(tmp_path, rows),
        [each.select("label", "score").to_numpy().T for each in rows.partition_by("fold")],
    )
    pairs = [label.sum() * (1 - label).sum() for label, _ in folds]
    assert row["auroc"] == pytest.approx(np.average([roc_auc_score(*each) for each in folds], weights=pairs))
    cases = [label.sum() for label, _ in folds]
    assert row["auprc"] == pytest.approx(np.average([average_precision_score(*each) for each in folds], weights=cases))
