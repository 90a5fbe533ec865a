"""The user's own templates and agents, sets of variables, questions and folds."""

import json
import shutil
import sys
from pathlib import Path

import polars as pl
import pytest

from icubench.commands.estimate import estimate
from icubench.config.llm_catalog import load_method, load_settings, method_names
from icubench.core.errors import InputError
from icubench.solvers.templates import Templates
from icubench.solvers.work import Work
from tests.llm.scripted import Scripted, hourly_case, solve

AGENT = """
from icubench.llm.parsing import NUMBER, PERCENT, record
from icubench.solvers.solving import Answer

async def solve(question, roles, rounds=1):
    for turn in range(rounds):
        prompt = f"{turn}: " + question.render("zero_shot")
        reply = await roles.local.ask("guess", "Guess.", prompt, record(risk=PERCENT, tests=NUMBER))
    return Answer(reply["risk"] / 100)
"""
HOURLY_METHODS = [name for name in method_names() if load_method(name).data == "hourly"]


@pytest.fixture
def agent(project, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    project.write("my_agent.py", AGENT)
    project.write("config/methods/agent.yaml", "{kind: my_agent.solve, params: {rounds: 2}}")
    project.model(methods=["agent"])
    yield
    sys.modules.pop("my_agent", None)


def prompts(project):
    return ["\n".join(message["content"] for message in body["messages"]) for body in project.server.bodies]


def test_a_template_and_an_agent_run_under_their_names_as_planned_and_are_paid_once(project, agent):
    project.write("config/prompts/brief.j2", "Stay {{ chart.case.stay_id }} at {{ chart.hours[-1] }}")
    project.model(methods=["brief", "brief_sm4", "agent"])
    planned = estimate(project.plan())[0]["mine"]
    tables = project.run()
    assert {name: table["calls"].sum() / project.samples for name, table in tables.items()} == {
        "brief": 1,
        "brief_sm4": 1,
        "agent": 2,
    }
    assert tables["agent"]["decision"].equals((tables["agent"]["probability"] > 0.5).cast(pl.Int8))
    project.run()
    assert planned.least.calls == planned.most.calls == len(project.server.bodies) == 4 * project.samples


@pytest.mark.parametrize(
    ("file", "text", "rerun"),
    [
        ("my_agent.py", AGENT.replace("Guess.", "Think."), {"agent"}),
        ("config/methods/agent.yaml", "kind: my_agent.solve", {"agent"}),
        ("config/prompts/brief.j2", "Other words", {"brief"}),
        ("config/prompts/zero_shot.j2", "Other words", {"zero_shot", "agent"}),
    ],
)
def test_an_edit_reruns_only_the_methods_that_use_it(project, agent, file, text, rerun):
    project.write("config/prompts/brief.j2", "Words")
    project.model(methods=["zero_shot", "hybrid", "brief", "agent"])
    before = set(project.keys())
    project.write(file, text)
    assert {work.method for work in project.plan().llm.jobs["mine"].work if work.key not in before} == rerun


def test_an_agent_is_held_to_the_budget_and_to_the_privacy_rules(project, agent):
    project.model(methods=["agent"], budget=0)
    with pytest.raises(InputError, match="budget"):
        project.run()
    assert project.server.bodies == []
    project.model("hosted", model="openai/gpt-5", endpoint=None)
    project.model(methods=["agent"], roles={"remote": "hosted"})
    project.write("config/methods/agent.yaml", "{extends: care, kind: my_agent.solve}")
    project.config["datasets"][0]["access"] = "restricted"
    project.config["llm"] = {"allow": [{"dataset": "toy", "to": "openai", "level": "metadata"}]}
    with pytest.raises(InputError, match="would send patient values"):
        project.plan()


def test_the_plan_ends_for_an_agent_that_asks_until_it_is_satisfied(project, agent):
    project.write("my_agent.py", AGENT.replace("range(rounds)", "range(10**9)"))
    estimates, notes = estimate(project.plan())
    assert estimates["mine"].unbounded and "has no bound" in notes[0]


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("my_agent.py", AGENT.replace(" / 100", " + 2"), "from 0 to 1"),
        ("my_agent.py", AGENT.replace("return Answer", "return "), "must return Answer"),
        ("my_agent.py", "def solve(question, roles): ...", "is not async"),
        ("my_agent.py", AGENT.replace('"zero_shot"', '"zero" + "_shot"'), "list it under 'templates'"),
        ("config/methods/agent.yaml", "{kind: my_agent.solve, params: {round: 2}}", "agent.yaml.*'round'"),
        ("config/methods/agent.yaml", "kind: nowhere.solve", "agent.yaml: there is no module"),
        ("config/methods/agent.yaml", "examples: 2", "no config/prompts/agent.j2"),
        ("config/methods/agent.yaml", "{extends: zero_shot, rounds: 3}", "unknown key 'rounds'"),
        ("config/methods/agent.yaml", "{extends: hybrid, features: 0}", "agent.yaml: 'features'"),
    ],
)
def test_a_faulty_method_is_explained(project, agent, file, text, message):
    project.write(file, text)
    with pytest.raises(InputError, match=message):
        project.run()


def test_a_method_extends_another_and_a_file_of_thresholds_alone_still_serves(project):
    project.write("config/methods/brief.yaml", "{extends: hybrid, features: 3}")
    project.write("config/methods/five_shot.yaml", "{extends: few_shot, examples: 5}")
    project.write("config/methods/clinical.yaml", "{stop_confidence: 50, max_rounds: 1, tests_per_order: [1, 2]}")
    project.model(methods=["brief", "five_shot", "clinical"])
    assert [entry.method for entry in project.plan().llm.entries] == ["brief", "five_shot", "clinical"]
    assert [load_settings("hybrid", name).features for name in ("brief", "hybrid")] == [3, 10]
    assert load_settings("clinical", "clinical").max_rounds == 1
    assert {status for table in project.run().values() for status in table["status"]} == {"ok"}
    assert sum("Example 5." in prompt for prompt in prompts(project)) == project.samples


def test_every_method_shows_only_the_chosen_variables(project):
    methods = [name for name in HOURLY_METHODS if "hybrid" not in name and not load_method(name).variables]
    project.model(methods=methods, variables=["hr", "lact", "age"])
    assert {status for table in project.run().values() for status in table["status"]} == {"ok"}
    records = "\n".join(body["messages"][-1]["content"] for body in project.server.bodies)
    shown = [word for word in ("Lactate", "Sodium", "Creatinine:", "weight 8", "Urine") if word in records]
    assert shown == ["Lactate"]


@pytest.mark.parametrize("corrected", [True, False])
@pytest.mark.parametrize("method", ["zero_shot", "likelihood", "aggregation"])
def test_a_variable_without_a_reference_range_gets_no_level(project, method, corrected):
    project.write("config/variables/dose.yaml", "{label: Dose, unit: mg, sql: from events}")
    case = hourly_case(hr=80)
    case.measured["dose"] = case.carried["dose"] = [1.0, 2, 3, 4, 5, 6]
    model = Scripted()
    solve(method, case, framing={"corrected": corrected}, variables=["pulse", "dose"], local=model)
    text = "\n".join(message["content"] for message in model.requests[0].messages)
    lines = [line for line in text.splitlines() if "Dose" in line]
    assert lines and not any("inf" in line or "normal" in line for line in lines)
    assert "Drugs, fluids" not in text


@pytest.mark.parametrize(
    ("task", "words"),
    [
        (
            "kind: onset\nonset: from events\nhorizon_hours: 8",
            "(a fall) for the first time in this stay within the next 8 hours",
        ),
        ("kind: outcome\nlabel: select stay_id, true as label from stays", "(a fall)."),
        (
            "kind: labels\nfile: results/data/toy/aki/samples.parquet\nhorizon_hours: 3",
            "(a fall) within the next 3 hours",
        ),
    ],
)
@pytest.mark.slow
def test_every_method_asks_a_tasks_own_question(project, task, words):
    project.config["tasks"] = ["aki"]
    project.write("config/tasks/aki.yaml", task.partition("\nhorizon")[0])
    assert project.plan().notes == ["mine on aki is left out: config/tasks/aki.yaml has no 'question' to ask"]
    project.write("config/tasks/aki.yaml", f"{task}\nquestion: a fall")
    draws = Path("results/data/toy/aki/draws.parquet")
    pl.read_parquet(draws).head(1).write_parquet(draws)
    project.model(methods=[name for name in HOURLY_METHODS if "onset" in task or "hybrid" not in name])
    assert {status for table in project.run().values() for status in table["status"]} == {"ok"}
    assert all(words in prompt for prompt in prompts(project) if "will" in prompt)
    assert not any("aki" in prompt.split() or "KDIGO" in prompt for prompt in prompts(project))


def test_under_folds_each_sample_is_asked_once_and_learns_only_from_other_folds(project):
    path = Path("results/data/toy/aki/samples.parquet")
    patient = pl.col("patient_id").cast(int)
    table = pl.read_parquet(path).with_columns(fold=patient % 3, split=pl.lit("train"))
    table.write_parquet(path)
    table.group_by("stay_id").first().select("stay_id", "hour", draw=0).write_parquet(path.with_name("draws.parquet"))
    for fold in range(3):
        shutil.copytree("results/models/xgboost/aki/toy", f"results/folds/xgboost/aki/toy/{fold}")
    Path("results/folds/xgboost/aki/toy/1/model.json").write_text(
        '{"format_version": 1, "encoder": null, "status": "few"}'
    )
    project.write("config/tasks/aki.yaml", "{extends: aki, split: {kind: folds, k: 3}}")
    project.model(methods=["few_shot", "hybrid_weighted"])
    tables, fold_of = project.run(), dict(table.select("stay_id", "fold").rows())
    assert tables["few_shot"]["stay_id"].to_list() == sorted(fold_of)
    assert len({json.dumps(body) for body in project.server.bodies}) == len(project.server.bodies)
    assert sum("Example 1." in prompt for prompt in prompts(project)) == len(fold_of)
    for stay, status in tables["hybrid_weighted"].select("stay_id", "status").rows():
        assert (status == "no_fitted_model") == (fold_of[stay] == 1)
    work = Work(project.plan().llm.jobs["mine"].work[0], 0, Templates())
    for question in work.questions(work.samples()):
        assert len(question.examples) == 3
        assert fold_of[question.chart.case.stay_id] not in {
            fold_of[chart.case.stay_id] for chart, _ in question.examples
        }
