"""A researcher's own question, from a new folder and the manual alone."""

import re

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from icubench.commands.init import init
from tests.workflow.manual import call, follow, on_the_demos, page, walkthrough
from tests.workflow.test_challenges import real_cut

pytestmark = pytest.mark.slow


def test_the_whole_example_on_the_real_demos(reference, tmp_path):
    init(tmp_path)
    text = on_the_demos(walkthrough("your-question"), reference)
    first, second = text.split("## Labels and predictions")
    assert "pressor_elsewhere on mimic_demo is left out" in follow(first, tmp_path)[0]
    assert follow(second, tmp_path)[1].isdisjoint({"extract", "resample", "fit_fold", "llm_tiny"})

    results = tmp_path / "results"
    board = pl.read_csv(results / "leaderboard.csv", infer_schema_length=None)
    full, pool = board.filter(test_set="full", status="ok"), "mimic_demo+eicu_demo"
    assert set(full.select("task", "dataset", "trained_on", "model", "folds").rows()) == {
        *(("pressor", name, origin, "bedside", 3) for name in ("mimic_demo", "eicu_demo") for origin in (name, pool)),
        ("pressor", "eicu_demo", "none", "theirs", 3),
        ("pressor_elsewhere", "eicu_demo", "eicu_demo", "bedside", 4),
        ("low_map", "mimic_demo", "mimic_demo", "bedside", None),
    }
    assert dict(board.filter(model="tiny").select("method", "calls_per_sample").rows()) == {
        "brief": 1,
        "second_opinion": 2,
    }
    assert full.filter(task="pressor")["onsets"].min() > 0 and (results / "report/index.html").exists()

    data = results / "data/eicu_demo"
    samples = pl.read_parquet(data / "pressor_elsewhere/samples.parquet").join(
        pl.read_parquet(data / "stays.parquet"), on="stay_id"
    )
    assert samples["age"].min() >= 65 and samples.select("hospital", "fold").unique()["hospital"].is_unique().all()
    labels = pl.read_parquet(data / "pressor/samples.parquet")
    theirs = pl.read_parquet(tmp_path / "theirs.parquet").drop("patient_id").join(labels, on=["stay_id", "hour"])
    folds = theirs.partition_by("fold")  # only samples of one fold are ranked against each other
    pairs = [fold["label"].sum() * (len(fold) - fold["label"].sum()) for fold in folds]
    expected = np.average([roc_auc_score(fold["label"], fold["probability"]) for fold in folds], weights=pairs)
    assert full.filter(model="theirs")["auroc"].item() == pytest.approx(expected, abs=1e-6)
    assert '"gcs"' in (results / "folds/bedside/pressor/eicu_demo/0/model.json").read_text()


def test_the_pages_on_splits_and_on_looking_in(tmp_path):
    init(tmp_path)
    config = tmp_path / "config/config.yaml"
    config.write_text(config.read_text().replace("stays: 400", "stays: 120").replace("enabled: true", "enabled: false"))
    follow(page("splits"), tmp_path)
    board = pl.read_csv(tmp_path / "results/leaderboard.csv").filter(dataset="synthetic_eicu", method="supervised")
    samples = pl.read_parquet(tmp_path / "results/data/synthetic_eicu/aki_cv/samples.parquet")
    assert set(board.filter(n=len(samples)).select("trained_on", "test_set").rows()) == {
        ("synthetic_eicu", "full"),
        ("synthetic_mimic", "full"),
        ("synthetic_mimic", "all"),
        ("synthetic_mimic+synthetic_eicu", "full"),
    }
    looking_in = page("results", "Looking in").replace('"aki"', '"aki_cv"').replace("'aki'", "'aki_cv'")
    output = follow(looking_in, tmp_path)[0]
    assert f"({len(samples.filter(split='train'))}, 580)" in output and "synthetic_mimic" in output
    assert (tmp_path / "config/tasks/my_aki.yaml").exists()


def test_a_network_of_ones_own_on_raw_events_gets_the_table_of_repeats(tmp_path):
    init(tmp_path)
    follow(page("models").split("### Raw events")[1].split("\n### ")[0], tmp_path)
    (tmp_path / "config/config.yaml").write_text(
        "datasets: [{name: one, source: eicu, synthetic: {stays: 300}}]\n"
        "tasks: [mortality]\n"
        "models: [prevalence, recent]\n"
        "split: {kind: folds, k: 2, repeats: 2}\n"
        "max_epochs: 10\n"
        "evaluation: {reference: prevalence, importance_stays: 0}\n"
    )
    call(tmp_path, "snakemake", "-c2")
    board = pl.read_csv(tmp_path / "results/leaderboard.csv").filter(test_set="full", model="recent")
    assert board.select("status", "repeats").row(0) == ("ok", 2) and board["auroc"].item() > 0.6
    assert "recent" in (tmp_path / "results/report/latex/repeats-mortality-one.tex").read_text()


def test_the_tutorial_on_a_cut_of_the_real_stays(reference, tmp_path):
    init(tmp_path)
    real_cut(reference / "data", tmp_path / "raw")
    first, rest = page("tutorial").replace("demo: true,", "path: raw/challenge-2012, access: open,").split("## 3.")
    assert "Johnson et al." in follow(first, tmp_path)[0]
    output, rules = follow(rest, tmp_path)
    assert "difference_low" in output and "fit" in rules and rules.isdisjoint({"extract", "resample", "cohort"})
    assert all((tmp_path / path).exists() for path in re.findall(r"`(results/[^`]*)`", rest))
