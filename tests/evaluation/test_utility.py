"""The challenges' metrics."""

import importlib.util
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from icubench.evaluation.evaluate import evaluate
from icubench.inputs.utility import alarm_gain
from icubench.predictions import write_predictions
from tests.toy import toy_tables, write_cohort


@pytest.fixture(scope="module")
def septic(tmp_path_factory):
    """Labels turn positive at any hour, the first included, and stay so for up to 19 hours."""
    hourly, people, samples = toy_tables(150)
    turns = pl.col("stay_id") * 7 % 45
    samples = samples.with_columns(label=(pl.col("hour") >= turns).cast(pl.Int8), split=pl.lit("test"))
    return replace(write_cohort(tmp_path_factory.mktemp("septic"), hourly, people, samples), metric="utility")


def scored(cohort, path, decision, status="ok", test_set="full"):
    rows = cohort.table.select("stay_id", "hour", probability=0.5).with_columns(
        decision=decision, status=pl.lit(status)
    )
    write_predictions(path / "p.parquet", rows, {"status": "ok"})
    return evaluate(path / "p.parquet", cohort, [test_set], 200, 0)["sets"][test_set]["row"]


@pytest.mark.parametrize("share", [0.05, 0.5, 1])
def test_utility_equals_the_official_scorers(reference, septic, tmp_path, share):
    spec = importlib.util.spec_from_file_location(
        "scorer", reference / "oracles/challenge-2019-scorer/evaluate_sepsis_score.py"
    )
    spec.loader.exec_module(scorer := importlib.util.module_from_spec(spec))
    decision = pl.Series(np.random.default_rng(0).random(len(septic.table)) < share).cast(pl.Int8)
    rows = septic.table.with_columns(SepsisLabel="label", PredictedProbability=0.5, PredictedLabel=decision)
    for (stay,), own in rows.sort("hour").partition_by("stay_id", as_dict=True).items():
        for folder, columns in {"labels": ["SepsisLabel"], "ours": ["PredictedProbability", "PredictedLabel"]}.items():
            (tmp_path / folder).mkdir(exist_ok=True)
            own.select(columns).write_csv(tmp_path / folder / f"{stay}.psv", separator="|")
    official = scorer.evaluate_sepsis_score(str(tmp_path / "labels"), str(tmp_path / "ours"))[-1]
    row = scored(septic, tmp_path, decision)
    assert row["utility"] == pytest.approx(official, abs=1e-12)
    assert row["utility_low"] < official < row["utility_high"]


def gains_of(label, onset, lead=None):
    rows = pl.DataFrame({"stay_id": 1, "hour": range(40)})
    rows = rows.with_columns(label=label, onset_hour=pl.lit(onset, pl.Int32))
    return rows.select(alarm_gain(lead)).to_series().to_list()


@pytest.mark.parametrize(("horizon", "onset", "lead"), [(6, None, 6), (6, 26, None), (24, 26, 6), (24, None, 24)])
def test_an_alarm_earns_what_the_challenges_figure_shows_whatever_the_horizon(horizon, onset, lead):
    gains = gains_of(pl.col("hour") >= 26 - horizon, onset, lead)
    assert [gains[26 + late] for late in (-13, -12, -9, -6, -3, 3, 4)] == pytest.approx([-0.05, 0, 0.5, 1, 4 / 3, 2, 0])


def test_without_an_onset_there_are_only_false_alarms_and_an_unknown_one_has_no_utility(septic, tmp_path):
    assert set(gains_of(pl.lit(0), None)) == {-0.05}
    assert "utility" not in scored(replace(septic, metric=None), tmp_path, pl.lit(1))


def test_silence_scores_nothing_and_an_invalid_answer_never_earns(septic, tmp_path):
    assert scored(septic, tmp_path, pl.lit(0))["utility"] == 0
    assert scored(septic, tmp_path, pl.lit(1), status="invalid")["utility"] < 0


def test_a_small_test_set_dates_each_onset_from_the_whole_stay(septic, tmp_path):
    draws = septic.draws.join(septic.table, on=["stay_id", "hour"]).group_by("draw")
    expected = draws.agg(utility=pl.col("gain").sum() / pl.col("gain").clip(0).sum())["utility"].mean()
    assert scored(septic, tmp_path, pl.lit(1), test_set="small")["utility"] == pytest.approx(expected)
