"""Results with every kind of row, made in this process: restricted, failed, folded, LLM, MIMIC-DOS and more."""

import shutil
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest

from icubench.config.evaluation import Measures
from icubench.core.files import write_json
from icubench.evaluation.aggregate import write_tables
from icubench.evaluation.evaluate import evaluate
from icubench.inputs.cohort import Cohort
from icubench.methods.joining import joined
from icubench.methods.scoring import predicted
from icubench.methods.training import fit
from icubench.predictions import write_predictions
from icubench.report.inputs import Inputs
from icubench.specs.cohort import CohortSpec
from icubench.specs.evaluation import AggregateSpec
from tests.toy import HORIZONS, recipe, toy_tables, with_a_number, with_a_time, write_cohort

UNIT = r"Zürich & <b>50%_\input{x}</script> #1"
STEPS = [("all stays", 620, 9000), ("age >= 18", 617, 8960), ("before onset", 600, 5000)]
DOS_STEPS = [("hours with a SOFA score", 620, 9000), ("pool", 600, 600), ("pool, positive", 90, 90), ("locked", 60, 60)]
# Model, method, where it was trained, task, dataset, and how far its scores set the classes apart.
RUNS = [
    ("lightgbm", "supervised", "demo", "aki", "demo", 1.5),
    ("lightgbm", "supervised", "ward", "aki", "ward", 1.2),
    ("lightgbm", "supervised", "demo", "aki", "ward", 1.4),
    ("lightgbm", "recalibrated", "demo", "aki", "ward", 1.4),
    ("prevalence", "supervised", "demo", "aki", "demo", 0),
    ("broken", "supervised", "demo", "aki", "demo", None),
    ("a_rather_long_name_of_an_llm_135m", "few_shot", "none", "aki", "demo", 0.5),
    ("no_llm", "neighbours_vote", "demo", "aki", "demo", 0.9),
    ("lightgbm", "supervised", "demo", "dos", "demo", 1),
    ("agent", "care", "none", "dos", "demo", 0.8),
]

# Tasks whose rows come from real fits, each with what its cohort is told and the kinds of its models.
FITTED = {
    "aki_cv": ({"kind": "aki"}, ("lightgbm", "prevalence")),
    "level": ({"kind": "outcome", "type": "number"}, ("lightgbm", "median")),
    "death": ({"kind": "time_to_event", "type": "time_to_event", "horizons": HORIZONS}, ("cox", "aalen_johansen")),
}


def _write_data(folder):
    hourly, people, samples = toy_tables(600)
    samples = samples.with_columns(pl.col("label") * (pl.col("patient_id").cast(pl.Int16) % 2).cast(pl.Int8))
    unit = pl.Series([UNIT, "MICU", "MICU"] * 200).scatter([598, 599], "a unit of one patient")
    write_cohort(folder, hourly, people.with_columns(unit=unit, hospital=pl.lit("1")), samples)
    last = samples.unique("stay_id", keep="last", maintain_order=True)
    (folder / "dos").mkdir()
    last.with_columns(in_pool_test=pl.col("split") == "test").write_parquet(folder / "dos/samples.parquet")
    write_json(folder / "dataset.json", {"source": "eicu", "version": "Invented (620 stays)"})
    for task, steps in (("aki", STEPS), ("dos", DOS_STEPS)):
        pl.DataFrame(steps, ["step", "stays", "samples"], orient="row").write_csv(folder / task / "attrition.csv")
        write_json(folder / task / "split.json", {"temporal": "Split by a seeded hash."})


def _predictions(rows, method, signal):
    noise = pl.Series(np.random.default_rng(0).normal(size=len(rows))) * bool(signal)
    probability = 1 / (1 + (2 + (method == "recalibrated") - noise - signal * pl.col("label")).exp())
    rows = rows.with_columns(probability=probability, decision=probability > 0.25, status=pl.lit("ok"))
    if method in ("few_shot", "care"):
        rows = rows.with_columns(calls=1, tokens_in=900, tokens_out=100, seconds=2.0, cost=0.0000042)
    if method == "neighbours_vote":
        rows = rows.with_columns(calls=0)
    return rows.drop("probability") if method == "care" else rows


def _fitted_rows(results, task):
    of_task, kinds = FITTED[task]
    hourly, _, samples = toy_tables(600)
    folds = samples.with_columns(
        fold=(pl.col("patient_id").cast(pl.Int32) % 3), split=pl.col("split").replace("test", "train")
    )
    tables = {"aki_cv": folds, "level": with_a_number(samples, hourly), "death": with_a_time(samples, hourly)}
    folder = results / "data/demo" / task
    shutil.copytree(results / "data/demo/aki", folder)
    tables[task].write_parquet(folder / "samples.parquet")
    cohort = Cohort(folder.parent, task, window_hours=6, variables=("hr", "lact"), **of_task)
    for kind in kinds:
        how = recipe(kind, type=cohort.type, horizons=cohort.horizons)
        parts = [predicted(fit(how, fold.split("train"), fold.split("val"), 1), fold) for fold in cohort.folds()]
        write_predictions(results / "p", *joined(parts, "key"))
        path = results / f"{task}-{kind}.json"
        write_json(path, evaluate(results / "p", cohort, ("full",), 20, 0, Measures(subgroups=["sex"])))
        row = {"task": task, "dataset": "demo", "trained_on": "demo", "model": kind, "method": "supervised"}
        row |= {"protocol": "prospective", "data": "open", "source": "eicu", "test_sets": ("full",)}
        yield row | of_task | {"metrics": str(path)}


@pytest.fixture(scope="package")
def run(tmp_path_factory):
    return _results(tmp_path_factory.mktemp("run") / "results", fitted_tasks=())


@pytest.fixture(scope="package")
def run_of_every_type(tmp_path_factory):
    return _results(tmp_path_factory.mktemp("run") / "results", fitted_tasks=FITTED)


def _results(results, fitted_tasks):
    planned = []
    _write_data(results / "data/demo")
    shutil.copytree(results / "data/demo", results / "data/ward")
    access = {"demo": "open", "ward": "restricted"}
    for number, (model, method, trained_on, task, dataset, signal) in enumerate(RUNS):
        cohort, path = Cohort(results / "data" / dataset, task, task, 6), results / f"{number}.json"
        is_asked = method in ("few_shot", "neighbours_vote")
        sets = ("locked", "pool") if task == "dos" else ("small",) if is_asked else ("full", "small")
        row = {"task": task, "dataset": dataset, "trained_on": trained_on, "model": model, "method": method}
        row |= {"kind": task, "protocol": "prospective", "data": access[dataset], "source": "eicu", "test_sets": sets}
        planned.append(row | {"metrics": None if signal is None else str(path)})
        if signal is not None:
            write_predictions(results / "p", _predictions(cohort.rows("test"), method, signal), {"seed": 0})
            metrics = evaluate(results / "p", cohort, sets, 20, 0, Measures(subgroups=["unit"]))
            is_free = trained_on != dataset and method != "recalibrated"
            write_json(path, metrics | {"local_labels": 0 if is_free else 1000})
    lactate = {"variable": "lact", "importance": 0.25, "importance_low": 0.2, "importance_high": 0.3}
    write_json(
        results / "i",
        {
            "variables": [lactate | {"n": 500, "patients": 60, "positive_patients": 50, "negative_patients": 60}],
        },
    )
    planned[0]["importance"] = str(results / "i")
    planned += [row for task in fitted_tasks for row in _fitted_rows(results, task)]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(results.parent)
        patch.setattr("icubench.evaluation.overlap.Patients.overlap", lambda *_: False)
        write_tables(AggregateSpec(rows=planned, sources=dict.fromkeys(access, "eicu")), results / "tables")
    cells = [
        CohortSpec(dataset=dataset, task=task, kind=task, window_hours=6)
        for task, dataset in dict.fromkeys(each[3:5] for each in RUNS)
    ]
    cells += [CohortSpec(dataset="demo", task=task, window_hours=6, **FITTED[task][0]) for task in fitted_tasks]
    configured = {name: {"access": each, "protocol": "prospective"} for name, each in access.items()}
    return Inputs(results / "tables", cells, configured, min_group=11, seed=0, umap=False, labels={"lact": "Lactate"})


@pytest.fixture
def phone():
    """Opens a page in Chromium, 390 px wide, and fails on any error or request beyond the given folder."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on PATH")

    @contextmanager
    def opened(folder, width=390):
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
            page, faults, inside = browser.new_page(viewport={"width": width, "height": 800}), [], folder.as_uri()
            page.set_default_timeout(60_000)  # other tests may be using the cores
            page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
            page.on("pageerror", lambda error: faults.append(error))
            page.on("request", lambda request: None if request.url.startswith(inside) else faults.append(request))
            yield page
            browser.close()
        assert faults == []

    return opened
