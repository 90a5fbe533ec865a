"""What users stored in any version of a format still opens.

tests/stored/v1 was written by commit b7a9755, and the models of v2 by fe3ece2. v2/beside holds what two of those name.
Never write those files again: a new format version gets a folder of its own. The answers to a new or
changed prompt get a further file in the newest.
"""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from icubench.commands.estimate import estimate
from icubench.config.llm_catalog import method_names
from icubench.inputs.cohort import Cohort
from icubench.methods.fitted import FittedModel
from icubench.predictions import read_predictions
from icubench.run.receipts import Receipt
from icubench.study.rendering import record_of
from icubench.study.storage import load_ratings, load_study
from tests.llm.test_client import stored as cached

STORED = Path(__file__).parents[1] / "stored/v1"
ASKED = method_names()
KINDS_OF_VERSION_2 = [
    *("prevalence", "clock", "bedside", "logistic_regression", "random_forest", "xgboost", "lightgbm", "ensemble"),
    *("cnn", "inception_time", "lstm", "gru", "causal_gru", "causal_tcn", "torch", "lora"),
]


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


@pytest.mark.parametrize("kind", KINDS_OF_VERSION_2)
def test_a_model_of_version_2_gives_its_stored_predictions(project, kind):
    folder = STORED.with_name("v2")
    shutil.copytree(folder / "beside", ".", dirs_exist_ok=True)
    stored = read_predictions(folder / f"predictions/{kind}.parquet")
    assert len(stored) > 50
    samples = Cohort(Path("results/data/toy"), "aki", "aki", 6).samples(stored)
    now = FittedModel.load(folder / "models" / kind).predict(samples)
    np.testing.assert_allclose(now, stored["probability"], atol=1e-5)


def test_no_stored_answer_of_any_method_is_paid_for_again(project):
    with_one_sample_a_task(project)
    for version in ("v1", "v2"):
        shutil.copytree(STORED.with_name(version) / "answers", "cache/answers", dirs_exist_ok=True)
    assert {name: table["status"].to_list() for name, table in project.run().items()} == {
        name: ["ok"] for name in ASKED
    }
    assert project.server.bodies == []


def test_only_the_corrected_prompts_miss_a_cache_of_version_1_and_plan_prices_them(project):
    with_one_sample_a_task(project)
    shutil.copytree(STORED / "answers", "cache/answers")
    before, planned = cached("hosted_vllm/mine"), estimate(project.plan())[0]["mine"]
    project.run()
    after, asked = cached("hosted_vllm/mine"), project.server.bodies
    assert 0 < len(asked) <= planned.most.calls
    assert not any("The possible actions" in body["messages"][0]["content"] for body in asked)  # the debates'
    assert before.answers.items() <= after.answers.items()
    assert planned.spent == before.spent > 0
    assert after.spent == pytest.approx(before.spent + len(asked) * (100 * 1 + 10 * 5) / 1e6)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_stored_study_keeps_its_cases_and_ratings(version):
    folder = STORED.with_name(version) / "study"
    study = load_study(folder)
    ratings = load_ratings(folder, study).values()
    assert [record_of(case.record, study.corrected)["corrected"] for case in study.cases] == [version == "v2"]
    given = {(rating.condition, rating.efficiency, rating.comment) for rating in ratings}
    assert given == {("A", 4, ""), ("B", 4, "Zweifel: früh")}


def test_a_receipt_of_version_1_opens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(STORED.parent / "v2/receipts", "results/receipts/sofa")
    receipt = Receipt.load("sofa/one")
    assert (receipt.key, receipt.warnings, receipt.needs) == ("9911ad0ffbab7f23", ["a warning"], [])
