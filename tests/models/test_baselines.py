"""The bedside scores against their published tables, and the clock."""

import numpy as np
import polars as pl
import pytest

from icubench.clinical import bedside
from icubench.inputs.stays_so_far import Stays
from icubench.methods.fitted import FittedModel
from icubench.methods.training import fit
from tests.toy import recipe, toy_tables, write_cohort

# Each band's two ends, with its points.
TABLES = {
    "news2": {
        "resp": {8: 3, 9: 1, 11: 1, 12: 0, 20: 0, 21: 2, 24: 2, 25: 3},
        "o2sat": {91: 3, 92: 2, 93: 2, 94: 1, 95: 1, 96: 0},
        "fio2": {21: 0, 24: 2},
        "ventilation": {0: 0, 1: 2},
        "sbp": {90: 3, 91: 2, 100: 2, 101: 1, 110: 1, 111: 0, 219: 0, 220: 3},
        "hr": {40: 3, 41: 1, 50: 1, 51: 0, 90: 0, 91: 1, 110: 1, 111: 2, 130: 2, 131: 3},
        "gcs": {15: 0, 14: 3},
        "temp": {35.0: 3, 35.1: 1, 36.0: 1, 36.1: 0, 38.0: 0, 38.1: 1, 39.0: 1, 39.1: 2},
    },
    "qsofa": {"resp": {21: 0, 22: 1}, "sbp": {101: 0, 100: 1}, "gcs": {15: 0, 14: 1}},
    "sirs": {
        "temp": {35.9: 1, 36: 0, 38: 0, 38.1: 1},
        "hr": {90: 0, 91: 1},
        "resp": {20: 0, 21: 1},
        "pco2": {32: 0, 31: 1},
        "wbc": {3.9: 1, 4: 0, 12: 0, 12.1: 1},
        "bnd": {10: 0, 11: 1},
    },
    "sofa": {
        "plt": {150: 0, 149: 1, 100: 1, 99: 2, 50: 2, 49: 3, 20: 3, 19: 4},
        "bili": {1.1: 0, 1.2: 1, 1.9: 1, 2: 2, 5.9: 2, 6: 3, 11.9: 3, 12: 4},
        "map": {70: 0, 69: 1},
        "dobutamine": {0: 0, 1: 2},
        "dopamine": {5: 2, 5.1: 3, 15: 3, 15.1: 4},
        "norepinephrine": {0.1: 3, 0.11: 4},
        "epinephrine": {0.1: 3, 0.11: 4},
        "gcs": {15: 0, 14: 1, 13: 1, 12: 2, 10: 2, 9: 3, 6: 3, 5: 4},
        "crea": {1.1: 0, 1.2: 1, 1.9: 1, 2: 2, 3.4: 2, 3.5: 3, 4.9: 3, 5: 4},
    },
}


def points(score, hours=1, **series):
    """One stay. A series maps each hour in which it was measured to its value."""
    given = pl.DataFrame({name: [own.get(hour) for hour in range(hours)] for name, own in series.items()}, strict=False)
    given = given.cast(pl.Float32)
    carried = given.fill_null(strategy="forward").to_numpy().T
    return Stays(tuple(series), carried, ~np.isnan(given.to_numpy().T), np.arange(hours)).score(score).tolist()


@pytest.mark.parametrize("score", TABLES)
def test_each_part_follows_its_published_table(score):
    for name, table in TABLES[score].items():
        assert {value: points(score, **{name: {0: value}})[0] for value in table} == table, name


@pytest.mark.parametrize(("ventilated", "expected"), [(0, [0, 1, 1, 2, 2, 2]), (1, [0, 1, 1, 2, 3, 4])])
def test_sofas_highest_points_for_breathing_need_support(ventilated, expected):
    ratios = (400, 399, 300, 299, 199, 99)
    found = [points("sofa", po2={0: ratio / 2}, fio2={0: 50}, ventilation={0: ventilated})[0] for ratio in ratios]
    assert found == expected


def test_sofa_keeps_a_days_worst_and_judges_urine_by_a_whole_day():
    assert points("sofa", 27, plt={1: 19, 2: 200}) == [0] + [4] * 24 + [0] * 2
    for millilitres, expected in ((21, 0), (20, 3), (8, 4)):
        assert points("sofa", 24, urine=dict.fromkeys(range(24), millilitres)) == [0] * 23 + [expected]


def test_parts_add_up_and_an_old_value_is_dropped():
    worst = {"resp": 30, "o2sat": 85, "fio2": 60, "sbp": 80, "hr": 140, "gcs": 3, "temp": 34}
    assert points("news2", 25, **{name: {0: value} for name, value in worst.items()}) == [20] * 24 + [0]
    assert set(TABLES) == set(bedside.INPUTS)


def test_a_score_keeps_its_own_ranking_and_names_what_the_dataset_lacks(tmp_path):
    hourly, people, samples = toy_tables()
    sick = pl.col("lact") > 3.5
    hourly = hourly.with_columns(resp=pl.when(sick).then(30.0).otherwise(15.0), sbp=pl.lit(None, pl.Float64))
    cohort = write_cohort(tmp_path, hourly, people, samples)
    fitted = fit(recipe("bedside", {"score": "qsofa"}), cohort.split("train"), cohort.split("val"), 1)
    fitted.save(tmp_path / "model")
    test = cohort.test_set("full")
    breathing = test.keys.join(hourly, on=["stay_id", "hour"], maintain_order="left")["resp"].to_numpy()
    probability = FittedModel.load(tmp_path / "model").predict(test)
    assert len(set(probability)) == 2 and ((probability == probability.max()) == (breathing == 30)).all()
    assert fitted.notes_on(test) == ["qsofa is incomplete: the dataset lacks pressure, consciousness"]


def test_the_clock_learns_each_hours_rate_even_where_it_falls_again(tmp_path):
    hourly, people, samples = toy_tables(1500)
    rate = np.where(samples["hour"].is_between(9, 13), 0.5, 0.1)
    samples = samples.with_columns(label=pl.Series(np.random.default_rng(0).random(len(rate)) < rate).cast(pl.Int8))
    cohort = write_cohort(tmp_path, hourly, people, samples)
    fit(recipe("clock"), cohort.split("train"), cohort.split("val"), 1).save(tmp_path / "model")
    test = cohort.test_set("full")
    by_hour = dict(zip(test.hour, FittedModel.load(tmp_path / "model").predict(test), strict=True))
    assert [by_hour[hour] for hour in (6, 11, 16)] == pytest.approx([0.1, 0.5, 0.1], abs=0.06)
