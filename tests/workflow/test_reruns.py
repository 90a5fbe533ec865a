"""Each change, and the exact set of jobs that it causes."""

import gzip
import os
import shutil

import polars as pl
import pytest

from icubench import bundled
from icubench.inputs.cohort import Cohort
from tests.workflow.harness import AGGREGATION, CONFIG, Project, copy_code, model_jobs

pytestmark = pytest.mark.slow
BOTH = ("one", "two")
DATASETS = [*CONFIG["datasets"], {"name": "two", "source": "eicu", "path": "raw data"}]
NEW_CODE = "\nfrom icubench", "\nCHANGED = 1\nfrom icubench"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("reruns"))
    project.run()
    shutil.copytree(project.folder / "results/synthetic/one", project.folder / "raw data")
    project.configure(datasets=DATASETS)
    assert all("two" in job for job in project.pending() - AGGREGATION)
    project.output = project.run()
    return project


@pytest.fixture
def project(built):
    built.configure(datasets=DATASETS)
    return built


def test_the_run_ends_with_the_top_rows(project):
    best = project.board.filter(task="aki", dataset="one", test_set="full", rank=1).row(0, named=True)
    assert f"{best['auroc']:.3f} ({best['auroc_low']:.3f} to {best['auroc_high']:.3f})" in project.output
    assert " ".join(project.board.columns).startswith(
        "task dataset model method trained_on test_set rank tier ranked_by score score_low score_high n positives "
        "status notes "
    )


def test_all_four_static_variables_reach_the_models(project):
    cohort = Cohort(project.folder / "results/data/one", "aki", "aki", 6)
    static = cohort.test_set("full").case(0).static
    raw = pl.read_csv(project.folder / "raw data/patient.csv.gz", infer_schema=False)
    row = raw.filter(patientunitstayid=str(cohort.rows("test")["stay_id"][0])).row(0, named=True)
    numbers = {
        "age": row["age"].replace("> 89", "90"),
        "height": row["admissionheight"],
        "weight": row["admissionweight"],
    }
    assert static == {"sex": row["gender"]} | {name: float(text) for name, text in numbers.items()}


def test_nothing_changed(project):
    assert project.pending() == set()


def test_comments_edited(project):
    with (
        project.edited(project.code / "src/icubench/tasks/labels/aki.py", '"""', '# a comment\n"""More words. '),
        project.edited(project.code / "config/models/logistic_regression.yaml", "kind:", "# a comment\nkind:"),
        project.edited(project.code / "config/protocols/prospective.yaml", "\n", "\n# a comment\n"),
    ):
        assert project.pending() == set()


def test_files_touched(project):
    results = [project.folder / "results/data/one" / name for name in ("hourly.parquet", "aki/samples.parquet")]
    for path in [*project.code.rglob("*.*"), *(project.folder / "raw data").iterdir(), *results]:
        os.utime(path)
    assert project.pending() == set()


def test_a_fresh_checkout(project, tmp_path):
    assert Project(copy_code(tmp_path / "elsewhere"), project.folder).pending() == set()


def test_a_model_added(project):
    project.configure(datasets=DATASETS, models=[*CONFIG["models"], "lightgbm"])
    assert project.pending() == model_jobs("lightgbm", datasets=BOTH) | AGGREGATION


def test_one_models_setting(project):
    with project.edited(project.code / "config/models/logistic_regression.yaml", "C: 0.01", "C: 0.02"):
        assert project.pending() == model_jobs("logistic_regression", datasets=BOTH) | AGGREGATION


def test_one_models_code(project):
    with project.edited(project.code / "src/icubench/methods/tabular/prevalence.py", *NEW_CODE):
        assert project.pending() == model_jobs("prevalence", datasets=BOTH) | AGGREGATION


def test_one_labels_code(project):
    with project.edited(project.code / "src/icubench/clinical/kdigo.py", *NEW_CODE):
        cohorts = {f"{rule}/{dataset}/aki" for rule in ("cohort", "draws") for dataset in BOTH}
        models = set().union(*(model_jobs(model, ["aki"], BOTH) for model in CONFIG["models"]))
        assert project.pending() == cohorts | models | AGGREGATION


def test_one_raw_file(project):
    path = project.folder / "raw data/lab.csv.gz"
    before = path.read_bytes()
    path.write_bytes(gzip.compress(b"".join(gzip.decompress(before).splitlines(keepends=True)[:-1])))
    pending = project.pending()
    path.write_bytes(before)
    data = {f"{rule}/two" for rule in ("extract", "resample", "arrays")}
    data |= {f"{rule}/two/{task}" for rule in ("cohort", "draws") for task in CONFIG["tasks"]}
    assert pending == data.union(*(model_jobs(model, datasets=["two"]) for model in CONFIG["models"]), AGGREGATION)


def test_the_small_test_set_refits_nothing(project):
    project.configure(datasets=DATASETS, small_test_set={"stays": 5})
    assert {job.split("/")[0] for job in project.pending()} == {"draws", "evaluate"} | AGGREGATION


def test_a_new_task_file_reruns_no_other_task(project):
    project.write("config/tasks/aki12.yaml", "kind: aki\nhorizon_hours: 12\n")
    project.configure(datasets=DATASETS, tasks=[*CONFIG["tasks"], "aki12"])
    cohorts = {f"{rule}/{dataset}/aki12" for rule in ("cohort", "draws") for dataset in BOTH}
    assert project.pending() == cohorts.union(
        *(model_jobs(name, ["aki12"], BOTH) for name in CONFIG["models"]), AGGREGATION
    )


@pytest.fixture
def copy(project, tmp_path):
    shutil.copytree(project.folder, tmp_path / "copy")
    return Project(project.code, tmp_path / "copy")


def test_the_manuals_own_kinds_of_model(copy):
    manual = (bundled.ROOT / "docs/models.md").read_text()
    for block in manual.split("```")[1::2]:
        first_line, _, text = block.partition("\n")[2].partition("\n")
        if first_line.startswith("# ") and first_line.endswith((".py", ".yaml")):
            copy.write(first_line[2:], text)
    added = ["shallow", "bayes", "shock_index"]
    copy.configure(datasets=DATASETS, models=CONFIG["models"] + added)
    assert copy.pending() == AGGREGATION.union(*(model_jobs(name, datasets=BOTH) for name in added))
    copy.configure(tasks=["aki"], models=added)
    copy.run(also=["results/scores/shock_index/aki/one/one.parquet"])
    assert set(copy.board.filter(pl.col("auroc").is_not_null())["model"]) == set(added)
    with copy.edited(copy.folder / "my_models.py", *NEW_CODE):
        assert copy.pending() == model_jobs("shock_index", ["aki"]) | AGGREGATION


def test_a_failed_model_leaves_the_others_and_no_stale_score(copy):
    before = copy.board
    copy.write("config/models/logistic_regression.yaml", "kind: logistic_regression\nparams: {CC: 1}")
    copy.write("config/models/another.yaml", "kind: prevalence")
    copy.configure(tasks=["aki"], models=[*CONFIG["models"], "another"])
    output = copy.run(succeeds=False)
    assert (
        output.count("'params.CC' is not a parameter") == 1 and "Failed: fit: logistic_regression, aki, one" in output
    )
    assert not any(noise in output for noise in ("ICUBENCH_RUN_JOB", "Finished jobid", "Select jobs"))
    assert " left] " in output
    failed = copy.board.filter(model="logistic_regression")
    assert failed["status"].to_list() == ["failed: see results/logs/fit/logistic_regression/aki/one.log"] * 2
    assert failed["auroc"].null_count() == 2
    assert copy.board.filter(model="another")["auroc"].to_list() == [0.5, 0.5]

    (copy.folder / "config/models/logistic_regression.yaml").unlink()
    copy.configure(datasets=DATASETS)
    copy.run()
    assert copy.board.equals(before)


def test_a_first_run_that_failed_is_tried_again(tmp_path):
    project = Project.create(tmp_path, tasks=["aki"], models=["prevalence"])
    with project.edited(
        project.code / "src/icubench/synthetic/layouts.py", "\nfrom icubench", "\n1 / 0\nfrom icubench"
    ):
        project.run(succeeds=False)
        assert project.board["status"].str.starts_with("failed").all()
        assert project.pending() >= model_jobs("prevalence", ["aki"]) | AGGREGATION


def test_transfer_seeds_day_zero_and_scores(copy):
    extras = {
        "transfer": True,
        "seeds": 2,
        "day_zero": {"models": ["logistic_regression"], "repeats": 2, "adapt": True},
        "recalibrate": {"models": ["logistic_regression"], "samples": 200},
    }
    datasets = [*DATASETS, {"name": "three", "source": "eicu", "synthetic": {"stays": 150, "seed": 1}}]
    copy.configure(datasets=datasets, tasks=["aki"], models=["logistic_regression"], **extras)
    assert {job for job in copy.pending() if job.startswith("fit/")} == {"fit/logistic_regression/aki/three"}
    output = copy.run(also=["results/scores/logistic_regression/aki/one/two.parquet"])
    # `two` is a copy of the files of `one`: a model scores alike on both, and is not moved between them.
    rows = copy.board.filter(test_set="full")
    moved = rows.filter(pl.col("dataset") != "three", pl.col("auroc").is_not_null(), trained_on="three")
    assert len(moved) == 6 and moved["auroc"].n_unique() == 1
    assert set(rows.filter(dataset="two")["trained_on"]) == {"two", "three"}
    assert "one and two share patients, so no model is moved between them" in output
    assert rows.filter(trained_on="two", dataset="two", method="supervised")["seeds"].item() == 2
    sizes = dict(pl.read_parquet(copy.folder / "results/data/two/aki/samples.parquet")["split"].value_counts().rows())
    assert set(rows.filter(dataset="two").select("trained_on", "method", "local_labels").rows()) == {
        ("two", "supervised", sizes["train"] + sizes["val"]),
        ("three", "supervised", 0),
        ("three", "recalibrated", sizes["val"]),
        ("two", "supervised+recalibrated", sizes["train"] + sizes["val"]),
        ("three", "supervised+recalibrated", 200),
    }
    results = copy.folder / "results"
    trained = pl.read_parquet(results / "data/one/aki/samples.parquet").filter(split="train")["stay_id"].n_unique()
    curve = pl.read_csv(results / "tables/day_zero.csv").filter(dataset="one")
    assert curve["stays"].unique().sort().to_list() == [25, 50, trained] and set(curve["adapted_from"]) == {
        None,
        "three",
    }
    scores = pl.read_parquet(results / "scores/logistic_regression/aki/one/two.parquet")
    tested = pl.read_parquet(results / "predictions/logistic_regression/supervised/aki/one/one.parquet")
    assert len(scores) == len(pl.read_parquet(results / "data/two/hourly.parquet").filter(pl.col("hour") >= 5))
    both = tested.join(scores, on=["stay_id", "hour"])
    assert len(both) == len(tested) and (both["probability"] - both["probability_right"]).abs().max() < 1e-9


def test_a_typo_stops_the_run_before_any_job(project):
    output = project.run("--config", "sead=1", succeeds=False)
    assert "--config: unknown key 'sead'. Did you mean 'seed'?" in output and "Traceback" not in output
