import numpy as np
import polars as pl
import pytest

from icubench.config.variables import HOURLY
from icubench.inputs import arrays
from icubench.inputs.draws import draw_as_pulse
from icubench.inputs.encoding import Encoder, Features
from tests.toy import toy_tables, write_cohort


def matrix(cohort, split, history=None, encoder=None):
    samples = cohort.split(split).samples
    features = Features(samples, encoder or Encoder.fit(cohort.split("train").samples, history))
    return pl.DataFrame(features.matrix(), features.columns).with_columns(samples.keys)


def set_values(hourly, stay_id, name, values):
    own = pl.col("hour").replace_strict(values, default=None, return_dtype=pl.Float64)
    return hourly.with_columns(pl.when(pl.col("stay_id") == stay_id).then(own).otherwise(name).alias(name))


def test_windows_equal_a_row_by_row_reading(tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "STAYS_PER_CHUNK", 7)
    hourly, people, samples = toy_tables(40)
    ours = matrix(write_cohort(tmp_path, hourly, people, samples), "test", history=8)
    training = hourly.join(samples.filter(pl.col("split") == "train"), on="stay_id", how="semi")
    for row in ours.sample(25, seed=0).to_dicts():
        stay = hourly.filter(pl.col("stay_id") == row["stay_id"])
        for name in ("bili", "bili_dir", "inr_pt", "wbc"):
            series = stay[name].to_list()
            for lag in range(8):
                so_far = series[: max(row["hour"] - lag + 1, 0)]
                known = [value for value in so_far if value is not None]
                expected = known[-1] if known else training[name].median()
                assert row[f"{name}:value_{lag}h_ago"] == pytest.approx(expected, rel=1e-6)
                assert row[f"{name}:missing_{lag}h_ago"] == (not so_far or so_far[-1] is None)


@pytest.mark.parametrize(("hours", "columns"), [(6, 580), (25, 2404)])
def test_columns_are_pulses_and_hold_no_id(toy, hours, columns):
    encoder = Encoder.fit(toy.split("train").samples, hours)
    assert len(encoder.columns) == columns
    assert {name for name, _ in encoder.columns} == {*HOURLY, "age", "sex", "height", "weight"}


def test_an_outlier_is_missing_and_the_value_before_it_carries_on(tmp_path):
    hourly, people, samples = toy_tables(20)
    # 30 to 42, widened by 5% of 12.
    cohort = write_cohort(tmp_path, set_values(hourly, 100, "temp", {1: 37.1, 2: 42.7, 4: 42.5}), people, samples)
    case = cohort.split("train").samples.case(0)
    assert case.measured["temp"] == [None, 37.1, None, None, 42.5, None]
    assert case.carried["temp"] == [None, 37.1, 37.1, 37.1, 42.5, 42.5]


@pytest.mark.parametrize("history", [None, 12, "stay"])
@pytest.mark.parametrize("cut", [5, 9])
def test_later_hours_change_no_feature(toy, tmp_path, history, cut):
    hourly, people, samples = toy_tables()
    changed = hourly.with_columns(pl.when(pl.col("hour") <= cut).then(pl.col(*HOURLY, "weight")).otherwise(40.0))
    encoder = Encoder.fit(toy.split("train").samples, history)
    before = matrix(toy, "test", encoder=encoder)
    after = matrix(write_cohort(tmp_path, changed, people, samples), "test", encoder=encoder)
    assert before.filter(pl.col("hour") <= cut).equals(after.filter(pl.col("hour") <= cut))
    assert not before.equals(after)


def test_held_out_rows_change_no_statistic(toy, tmp_path):
    hourly, people, samples = toy_tables()
    trained = pl.col("stay_id").is_in(samples.filter(pl.col("split") == "train")["stay_id"].implode())
    hourly = hourly.with_columns(pl.when(trained).then(pl.col(*HOURLY, "weight")).otherwise(41.0))
    people = people.with_columns(pl.when(trained).then("age").otherwise(99.0))
    other = write_cohort(tmp_path, hourly, people, samples)
    assert Encoder.fit(other.split("train").samples, None) == Encoder.fit(toy.split("train").samples, None)


def test_summaries_of_the_stay_so_far(tmp_path):
    hourly, people, samples = toy_tables(20)
    hourly = set_values(hourly, 100, "crea", {0: 1.0, 1: 0.8, 2: 1.8, 3: 1.2})
    hourly = set_values(set_values(hourly, 100, "urine", {0: 400, 2: 100, 5: 60}), 100, "weight", {5: 80})
    row = matrix(write_cohort(tmp_path, hourly, people, samples), "train", "stay").row(0, named=True)
    expected = {
        "crea:hours_since": 2,
        "crea:count": 4,
        "crea:above_min": 0.4,
        "crea:below_max": 0.6,
        "crea:above_mean": 0,
        "crea:over_min": 1.5,
        "urine:ml_per_kg_h_4h": 160 / 4 / 80,
        "urine:ml_per_kg_h_24h": 560 / 6 / 80,
        "hour:since_admission": 5,
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_small_test_sets():
    samples = toy_tables(400)[2]
    draws = draw_as_pulse(samples, 5, 50, 4, seed=1)
    assert draws.equals(draw_as_pulse(samples.sample(fraction=1, shuffle=True, seed=0), 5, 50, 4, seed=1))
    assert draws.join(samples, on=["stay_id", "hour"])["split"].unique().to_list() == ["test"]
    assert len({frozenset(part["stay_id"]) for part in draws.partition_by("draw")}) == 5
    assert draws.group_by("draw").agg(pl.col("stay_id").n_unique())["stay_id"].to_list() == [50] * 5
    for (_, stay_id), hours in draws.partition_by("draw", "stay_id", as_dict=True).items():
        every = samples.filter(pl.col("stay_id") == stay_id)["hour"]
        assert len(hours) == min(4, len(every))
        assert (hours["hour"][0], hours["hour"][-1]) == (every[0], every[-1])
        assert np.ptp(np.diff(hours["hour"])) <= 1
    whole = draw_as_pulse(samples, 5, 100, 4, seed=1)
    assert (whole["draw"].n_unique(), whole["stay_id"].n_unique()) == (1, 80)
