"""What users stored in version 1 of each format still opens. tests/stored/v1 was written by commit b7a9755.

Never write those files again: a new format version gets a folder of its own.
"""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from icubench.config.llm_catalog import METHODS
from icubench.methods.fitted import FittedModel
from icubench.predictions import read_predictions
from icubench.study.storage import load_ratings, load_study

STORED = Path(__file__).parents[1] / "stored/v1"
ASKED = [name for name in METHODS if "_sm" not in name]


def with_one_sample_a_task(project):
    for name in ("aki/draws", "dos/samples"):
        path = f"results/data/toy/{name}.parquet"
        pl.read_parquet(path).head(1).write_parquet(path)
    shutil.copytree(STORED / "models/xgboost", "results/models/xgboost/aki/toy", dirs_exist_ok=True)
    project.model(methods=ASKED, roles={"remote": "mine"})


@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "random_forest", "logistic_regression", "prevalence", "gru"])
def test_a_stored_model_gives_its_stored_predictions(toy, name):
    stored = read_predictions(STORED / f"predictions/{name}.parquet")
    assert len(stored) == 20
    now = FittedModel.load(STORED / "models" / name).predict(toy.samples(stored))
    np.testing.assert_allclose(now, stored["probability"], atol=1e-5)


def test_no_stored_answer_of_any_method_is_paid_for_again(project):
    with_one_sample_a_task(project)
    shutil.copytree(STORED / "answers", "cache/answers")
    assert {name: table["status"].to_list() for name, table in project.run().items()} == {
        name: ["ok"] for name in ASKED
    }
    assert project.server.bodies == []


def test_a_stored_study_keeps_its_cases_and_ratings():
    study = load_study(STORED / "study")
    ratings = load_ratings(STORED / "study", study).values()
    assert len(study.cases) == 1
    given = {(rating.condition, rating.efficiency, rating.comment) for rating in ratings}
    assert given == {("A", 4, ""), ("B", 4, "Zweifel: früh")}
