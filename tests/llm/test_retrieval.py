"""Examples that are the nearest training cases, their plain vote, and the short prompt."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import percentileofscore

from icubench.commands.estimate import estimate
from icubench.config.llm_catalog import load_method
from icubench.core.errors import InputError
from icubench.inputs.neighbours import Neighbours
from icubench.llm.transcripts import read_transcripts
from tests.llm.scripted import Scripted, hourly_case, solve

SAMPLES = Path("results/data/toy/aki/samples.parquet")


def examples_of(project, method, name="mine", dataset="toy"):
    entries = project.plan().llm.jobs[name].entries
    (entry,) = [entry for entry in entries if (entry.method, entry.dataset) == (method, dataset)]
    return {key: each["trace"]["examples"] for key, each in read_transcripts(Path(entry.transcripts)).items()}


def test_the_nearest_are_those_of_a_search_case_by_case(toy):
    cohort = replace(toy, variables=("hr", "lact", "age"))
    rows = cohort.rows("train").sample(150, seed=0, shuffle=True)
    samples = cohort.samples(rows)

    def described(case):
        known = [[value for value in values if value is not None] for values in case.carried.values()]
        last, means = ([round(of(each), 4) if each else np.nan for each in known] for of in (lambda v: v[-1], np.mean))
        return [*last, *means, case.static["age"], case.hour]

    table = np.array([described(samples.case(index)) for index in range(len(rows))])
    ranks = np.column_stack([percentileofscore(each, each, "mean", nan_policy="omit") for each in table.T])
    points = np.nan_to_num((ranks - np.nanmean(ranks, 0)) / np.nanstd(ranks, 0))
    found = Neighbours(samples, rows["patient_id"], 0).nearest(samples, rows["patient_id"], 4)
    for point, patient, places in zip(points, rows["patient_id"], found, strict=True):
        others = rows.with_row_index().with_columns(far=np.linalg.norm(points - point, axis=1))
        others = others.filter(pl.col("patient_id") != patient).sort("far")
        assert places == others.unique("patient_id", keep="first", maintain_order=True)["index"][:4].to_list()


@pytest.mark.parametrize("split", ["by stay", "folds"])
def test_no_example_is_the_patients_own_or_a_tested_one_and_the_vote_has_the_same(project, split):
    table = pl.read_parquet(SAMPLES)
    if split == "folds":
        table = table.with_columns(fold=pl.col("patient_id").cast(int) % 3, split=pl.lit("train"))
    else:  # each tested patient has another stay in training, and all are so alike that it would often be chosen
        table = table.with_columns(patient_id=(pl.col("stay_id") % 4).cast(str))
        project.config["datasets"][0]["protocol"] = "yaib"
    table.write_parquet(SAMPLES)
    project.config |= {"tasks": ["aki"], "models": ["mine", "no_llm"]}
    project.write("config/methods/retrieval.yaml", "{extends: retrieval, variables: [hr, lact]}")
    project.model(methods=["retrieval"])
    planned = estimate(project.plan())[0]["mine"].most.calls
    asked, vote = project.run()["retrieval"], project.run("no_llm")["neighbours_vote"]
    assert planned == len(project.server.bodies) == len(asked) == len(vote) > 0
    shown = examples_of(project, "retrieval")
    assert shown == examples_of(project, "neighbours_vote", "no_llm")
    rows = table.rows_by_key(["stay_id", "hour"], named=True, unique=True)
    for stay, hour, probability in vote.select("stay_id", "hour", "probability").rows():
        own, others = rows[stay, hour], [rows[each["stay_id"], each["hour"]] for each in shown[stay, hour]]
        assert len({row["patient_id"] for row in [own, *others]}) == 4
        assert all(row["split"] == "train" and row.get("fold", 0) != own.get("fold") for row in others)
        assert probability == pytest.approx(np.mean([row["label"] for row in others]))
    assert [(entry.trained_on, entry.local_splits) for entry in project.plan().llm.entries] == [("toy", ("train",))] * 2


def test_the_vote_finds_a_planted_signal_and_too_few_patients_give_no_score(project):
    project.config |= {
        "tasks": ["aki"],
        "models": ["no_llm"],
        "llm": {"overrides": {"no_llm": {"variables": ["lact"]}}},
    }
    vote = project.run("no_llm")["neighbours_vote"].join(pl.read_parquet(SAMPLES), on=["stay_id", "hour"])
    assert vote["decision"].sum() > 0 and (vote["decision"] == vote["label"]).mean() > 0.8
    project.write("config/methods/retrieval.yaml", "{extends: retrieval, examples: 19}")  # 18 patients train
    assert set(project.run("no_llm")["neighbours_vote"]["status"]) == {"no_examples"}


def test_examples_from_a_restricted_dataset_need_its_leave_and_use_no_local_label(project):
    shutil.copytree("results/data/toy", "results/data/far")
    far = pl.read_parquet(SAMPLES).with_columns(label=pl.lit(1, pl.Int8))
    far.write_parquet("results/data/far/aki/samples.parquet")
    project.config["tasks"] = ["aki"]
    project.config["datasets"] += [{"name": "far", "source": "eicu", "synthetic": {}, "access": "restricted"}]
    keys = {"methods": ["retrieval_short"], "datasets": ["toy"], "examples_from": ["far"]}
    project.model(**keys, model="openai/gpt-4o", endpoint=None)
    with pytest.raises(InputError, match="patient values from the restricted dataset 'far'"):
        project.plan()
    project.model(**keys)
    (entry,) = project.plan().llm.entries
    assert (entry.trained_on, entry.local_splits, entry.examples) == ("far", (), 0)
    assert set(project.run()["retrieval_short"]["status"]) == {"ok"}
    assert all(body["messages"][-1]["content"].count(". Yes\n") == 3 for body in project.server.bodies)


def test_the_short_prompt_has_the_latest_abnormal_values_and_the_question():
    case, model = (
        hourly_case(hr=[70, 70, 70, 70, 70, 131], lact=[9, 1, 1, 1, 1, 1], urine=[0, 0, 0, 0, 0, 60]),
        Scripted(),
    )
    solve("likelihood_short", case, variables=load_method("likelihood_short").variables[2:], local=model)
    assert model.prompts == [
        "Age 71, ICU hour 15. Abnormal: high heart rate 131, low urine output 10.\n"
        "Will this patient have acute kidney injury (KDIGO stage 1 or worse) for the first time in this stay "
        "within the next 6 hours?"
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{extends: zero_shot, examples_by: nearest}", "has no examples"),
        ("{extends: retrieval, needs_model: true}", "Remove 'needs_model'"),
        ("{extends: likelihood, template: zero_shot}", "no config/prompts/zero_shot/system.j2"),
    ],
)
def test_a_faulty_method_file_is_explained(project, text, message):
    project.write("config/methods/odd.yaml", text)
    project.model(methods=["odd"])
    with pytest.raises(InputError, match=f"odd.yaml.*{message}"):
        project.plan()
