"""Going on from another hospital's model, and recalibrating any predictions."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from icubench.commands.precision import expected_width
from icubench.evaluation.day_zero import day_zero_curve
from icubench.evaluation.testsets import TestSet
from icubench.methods.adaptation import adapt, no_bolder_than_the_first
from icubench.methods.calibration import Calibration
from icubench.methods.day_zero import local_stays
from icubench.methods.recalibration import recalibrate
from icubench.methods.training import fit
from icubench.predictions import read_about, read_predictions, write_predictions
from tests.toy import recipe, toy_tables, write_cohort

TREES = recipe("lightgbm", {"n_estimators": 15, "max_bin": 15})
GOING_ON = {
    "lightgbm": TREES,
    "xgboost": recipe("xgboost", {"n_estimators": 8, "max_bin": 16}),
    "causal_tcn": recipe(
        "causal_tcn", {"epochs": 4, "batch_size": 8, "learning_rate": 0.02, "width": 8}, history="stay"
    ),
}


def fitted_on(cohort, how):
    return fit(how, cohort.split("train"), cohort.split("val"), 1)


def auroc_on(cohort, fitted):
    return roc_auc_score(cohort.rows("test")["label"], fitted.predict(cohort.test_set("full")))


def hospital(folder, **columns):
    hourly, people, samples = toy_tables(seed=1)
    return write_cohort(folder, hourly.with_columns(**columns), people, samples)


@pytest.mark.parametrize("how", GOING_ON.values(), ids=GOING_ON)
def test_a_model_that_goes_on_keeps_what_it_knew_and_leaves_its_start_as_it_was(toy, tmp_path, how):
    moved, blind = fitted_on(toy, how), hospital(tmp_path, lact=pl.lit(None, pl.Float64))
    before = moved.predict(toy.test_set("full"))
    parts = map(blind.labelled, local_stays(blind.rows("train"), 20, 0, 0))
    further = fit(how, *parts, 1, start=moved)
    assert auroc_on(toy, further) > 0.85  # its own stays hold no signal
    assert not np.array_equal(further.predict(toy.test_set("full")), before)
    np.testing.assert_array_equal(moved.predict(toy.test_set("full")), before)


def test_an_adapted_model_starts_at_the_moved_one_and_ends_at_what_holds_locally(toy, tmp_path):
    moved = {"toy": fitted_on(toy, TREES)}
    curves = {}
    for name, cohort in {
        "alike": hospital(tmp_path / "alike"),
        "other": hospital(tmp_path / "other", lact=pl.col("k"), k=pl.col("lact")),
    }.items():
        points = day_zero_curve(TREES, cohort, 1, size := {"alike": 5, "other": 144}[name], 1, 10, size, moved)
        curves[name] = {(p["adapted_from"], p["stays"]): p["draws"][0] for p in points if p["test_set"] == "full"}
    assert curves["alike"]["toy", 5] > max(0.95, curves["alike"][None, 5])
    assert auroc_on(cohort, moved["toy"]) < 0.6 and curves["other"]["toy", 144] > 0.95


def test_without_a_local_case_the_moved_model_stays_as_it_is(toy):
    moved, healthy = fitted_on(toy, TREES), toy.labelled(toy.rows("train").filter(label=0))
    assert adapt(TREES, moved, fit(TREES, healthy, healthy, 1), healthy, healthy, 1) == [(1.0, moved)]


def test_only_a_bolder_model_is_scaled_and_never_to_a_constant_one():
    scores = np.random.default_rng(0).normal(size=(50, 1))
    np.testing.assert_allclose(no_bolder_than_the_first(scores * [1, 4, 0.5, 0] - 3), [1, 0.25, 1, 1])
    np.testing.assert_allclose(no_bolder_than_the_first(scores * [0, 4] + 0.1), [1, 1])


def overconfident(cohort, folder, drawn):
    """Every sample's true log-odds, tripled and raised, as a method's predictions."""
    rows = cohort.table.with_columns(
        true=2 * (2 * pl.col("label") - 1 + np.random.default_rng(0).normal(size=len(cohort.table))) - np.log(3)
    ).with_columns(probability=1 / (1 + (-1.5 * pl.col("true") - 2).exp()), status=pl.lit("ok"))
    for name in ("full", drawn):
        chosen = pl.concat(fold.test_rows(name) for fold in cohort.folds())
        write_predictions(folder / name, rows.join(chosen, on=["stay_id", "hour"], how="semi"), {})
    recalibrate(folder / "full", folder / drawn, cohort, drawn, "key", folder / "out")
    return rows, read_predictions(folder / "out")


def test_recalibration_equals_a_logistic_regression_on_the_drawn_samples(tmp_path):
    hourly, people, samples = toy_tables(3000)
    toy = write_cohort(tmp_path / "data", hourly, people, samples)
    rows, ours = overconfident(toy, tmp_path, "validation_3000")
    seen = rows.join(toy.test_rows("validation_3000"), on=["stay_id", "hour"])
    assert len(seen) == 3000 == read_about(tmp_path / "out")["calibration_labels"] and set(seen["split"]) == {"val"}
    tested = rows.filter(split="test").sort("stay_id", "hour")
    theirs = LogisticRegression(C=1e9).fit(seen.select("true"), seen["label"], seen["weight"] / seen["weight"].mean())
    assert np.abs(ours["probability"].to_numpy() - theirs.predict_proba(tested.select("true"))[:, 1]).mean() < 0.005
    line = Calibration(**read_about(tmp_path / "out")["fits"][0]["recalibration"])
    np.testing.assert_allclose(ours["probability"], line.risk(tested["probability"].to_numpy()))


def test_the_validation_draw_is_rich_in_positives_and_weighted_back(tmp_path):
    hourly, people, samples = toy_tables(2000)
    cohort = write_cohort(
        tmp_path, hourly, people, samples.with_columns(label=pl.int_range(pl.len()) % 60 == 0).cast({"label": pl.Int8})
    )
    val, drawn = cohort.rows("val"), cohort.test_rows("validation_200")
    assert (len(drawn), drawn["label"].sum()) == (200, val["label"].sum())
    assert np.average(drawn["label"], weights=drawn["weight"]) == pytest.approx(val["label"].mean())


def test_no_fold_is_recalibrated_on_its_own_test_labels(tmp_path):
    hourly, people, samples = toy_tables()
    samples = samples.with_columns(
        fold=pl.col("patient_id").cast(pl.Int32) % 3, split=pl.col("split").replace("test", "val")
    )
    cohort = write_cohort(tmp_path / "a", hourly, people, samples)
    drawn = [fold.test_rows("validation_60") for fold in cohort.folds()]
    assert all(len(rows) == 60 and number not in rows["fold"] for number, rows in enumerate(drawn))
    assert pl.concat(drawn).is_unique().all()
    before = overconfident(cohort, tmp_path, "validation_60")[1]
    flipped = samples.with_columns(label=pl.when(fold=0).then(1 - pl.col("label")).otherwise("label"))
    other = write_cohort(tmp_path / "b", hourly, people, flipped)
    recalibrate(tmp_path / "full", tmp_path / "validation_60", other, "validation_60", "key", tmp_path / "again")
    same = before["probability"] == read_predictions(tmp_path / "again")["probability"]
    assert same.to_list() == (samples.sort("stay_id", "hour")["fold"] == 0).to_list()


def test_too_few_validation_samples_give_a_status_and_no_score(toy, tmp_path):
    assert overconfident(toy, tmp_path, "validation_1")[1].is_empty()
    assert "holds one class" in read_about(tmp_path / "out")["status"]


def test_the_expected_interval_is_hanley_and_mcneils_for_one_sample_a_patient():
    area, sick, well = 0.75, 100, 900
    test = TestSet(pl.DataFrame({"label": [1] * sick + [0] * well}), np.arange(1000), [np.arange(1000)])
    spread = (
        area * (1 - area)
        + (sick - 1) * (area / (2 - area) - area**2)
        + (well - 1) * (2 * area**2 / (1 + area) - area**2)
    )
    assert expected_width(test) == pytest.approx(2 * 1.96 * np.sqrt(spread / sick / well), rel=0.15)
