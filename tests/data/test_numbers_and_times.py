"""The cohorts of numbers and times, on records whose right labels are known."""

import re
from pathlib import Path

import polars as pl
import pytest

from icubench.config.reading import read_named
from icubench.core.errors import InputError
from icubench.core.schemas import CENSORED, COMPETING, EVENT, KEY
from icubench.plan.plan import load_plan
from tests.data.pipeline import at, exported, run

TIME = {"event": "death", "horizons_hours": [6, 24], "window_hours": 4}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ward(tmp_path):
    """A death after 20 hours, a discharge after 40, an open stay last seen in hour 39, and a death in the window."""
    stays = [
        {"discharge": at(1200), "died_icu": 1},
        {"stay_id": 2},
        {"stay_id": 3, "discharge": None, "died_icu": None},
        {"stay_id": 4, "discharge": at(200), "died_icu": 1},
    ]
    creatinine = [(30, "Crea", 1.0), (630, "Crea", 1.6), (930, "Crea", 2.1)]
    return exported(tmp_path / "ward", creatinine, stays, {"crea": {"name": "Crea", "unit": "mg/dL"}})


def bundled(name):
    return read_named("tasks", name, "")[0]


def test_a_discharge_competes_an_open_stay_is_censored_and_time_counts_from_the_sample(ward):
    samples = ward.samples(**bundled("icu_death") | TIME, exclusions=False).sort("stay_id")
    assert samples.select("stay_id", "hour", "event", "label").rows() == [
        (1, 3, EVENT, 1),
        (2, 3, COMPETING, 0),
        (3, 3, CENSORED, 0),
    ]
    assert samples["time_hours"].to_list() == pytest.approx([16, 36, 35], abs=0.02)


def test_every_hour_gives_a_sample_in_each_hour_at_risk(ward):
    samples = ward.samples(**bundled("icu_death") | TIME, exclusions=False, every_hour=True).filter(stay_id=1)
    assert samples.select("hour", "time_hours").rows() == [(hour, 19 - hour) for hour in range(3, 20)]


def test_aki_of_a_higher_stage_begins_later(ward):
    onsets = [
        ward.samples("aki", stage=stage, exclusions=False).filter(stay_id=1)["onset_hour"][0] for stage in (1, 2, 3)
    ]
    assert onsets == [10, 15, None]


def test_the_stage_is_a_variable(ward):
    stages = ward.variable("kdigo_stage").to_list()[:20]
    assert {hour: stage for hour, stage in enumerate(stages) if stage is not None} == {0: 0, 10: 1, 15: 2}
    # The kidneys' points are 1 from 1.2 mg/dL, and 2 from 2.
    assert ward.variable("sofa_score").to_list()[:20] == [0] * 10 + [1] * 5 + [2] * 5


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ({"kind": "outcome", "label": "select stay_id, los_hours as label from stays"}, "add 'type: number'"),
        ({"kind": "time_to_event", "events": "select stay_id, -5 as minute, 'death' as event from stays"}, "negative"),
        ({"kind": "time_to_event", "events": "select stay_id, 900 as minute, 'dead' as event from stays"}, "'dead'"),
    ],
)
def test_a_wrong_label_is_explained(ward, task, words):
    with pytest.raises(InputError, match=re.escape(words)):
        ward.samples(**task | (TIME if "events" in task else {"window_hours": 4}))


@pytest.mark.parametrize(
    ("task", "models", "words"),
    [
        ("extends: icu_death\nevent: deth", ["lightgbm"], "Did you mean 'death'"),
        ("extends: icu_death", ["median"], "No model can serve the task mine"),
        ("extends: remaining_stay", ["prevalence"], "cannot predict a number"),
        ("kind: outcome\ntype: number\nlabel: select stay_id, sex as label from stays", ["lightgbm"], "label"),
        ("kind: aki\ntype: number", ["lightgbm"], "applies only to kind outcome"),
    ],
)
def test_what_cannot_work_stops_the_plan(task, models, words):
    Path("config/tasks").mkdir(parents=True)
    Path("config/tasks/mine.yaml").write_text(task)
    with pytest.raises(InputError, match=re.escape(words)):
        load_plan(overrides={"tasks": ["mine"], "models": models})


@pytest.fixture(scope="module")
def eicu(reference, tmp_path_factory):
    return run("eicu", reference / "data/eicu-demo", tmp_path_factory.mktemp("yaib"), protocol="yaib")


@pytest.mark.parametrize(("task", "folder"), [("remaining_stay", "los"), ("kidney_function", "kidney_function")])
def test_the_yaib_protocol_gives_yaibs_regression_cohorts(eicu, reference, task, folder):
    theirs = pl.read_parquet(reference / "data/yaib-demo" / folder / "eicu_demo/outc.parquet")
    hour = pl.col("time").dt.total_hours() if "time" in theirs.columns else pl.lit(24)
    theirs = theirs.select(pl.col("stay_id").cast(pl.Int64), hour=hour.cast(pl.Int32), theirs="label")
    both = eicu.samples(**bundled(task)).join(theirs, on=KEY, how="full")
    assert both["label"].to_numpy() == pytest.approx(both["theirs"].to_numpy())
