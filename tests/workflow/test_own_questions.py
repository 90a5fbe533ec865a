"""The files of docs/own-tasks.md and docs/llms.md, from raw tables to the leaderboard."""

import re

import polars as pl
import pytest
import yaml

from icubench import bundled
from icubench.commands.init import init
from tests.llm.server import Server
from tests.workflow.test_manual import call

LLM = {"methods": ["brief", "second_look", "short_hybrid"], "tasks": ["pressor"]}
CONFIG = {
    "datasets": [{"name": "one", "source": "mimic_iv", "synthetic": {"stays": 200}}],
    "tasks": ["aki", "restated", "strangers", "pressor", "week", "fever", "aki_elderly"],
    "models": ["logistic_regression", "my_llm"],
    "small_test_set": {"draws": 1, "stays": 10, "windows": 2},
    "bootstrap": 50,
    "llm": {"overrides": {"my_llm": LLM}},
}


@pytest.mark.slow
def test_the_manuals_tasks_and_methods_reach_the_leaderboard(tmp_path):
    init(tmp_path)
    with Server() as server:
        for page in ("own-tasks", "llms"):
            manual = (bundled.ROOT / f"docs/{page}.md").read_text().replace("http://127.0.0.1:8000/v1", server.url)
            for text, name in re.findall(r"```\w+\n(\{?# (\S+\.\w+).*?)```", manual, re.DOTALL):
                (tmp_path / name).parent.mkdir(exist_ok=True)
                (tmp_path / name).write_text(text)
        (tmp_path / "config/config.yaml").write_text(yaml.safe_dump(CONFIG))
        (tmp_path / "config/tasks/restated.yaml").write_text("{kind: labels, file: aki.csv}")
        (tmp_path / "config/tasks/strangers.yaml").write_text("{kind: labels, file: others.csv}")
        (tmp_path / "others.csv").write_text("stay_id,hour,label\n1,10,1\n")
        samples = "results/data/one/aki/samples.parquet"
        call(tmp_path, "snakemake", "-c2", samples, "--config", "tasks=[aki]", "skip_llms=true")
        aki = pl.read_parquet(tmp_path / samples)
        aki.select("stay_id", "hour", "label", "onset_hour").write_csv(tmp_path / "aki.csv")
        assert "my_llm" in call(tmp_path, "icubench", "plan")
        assert "Rule: extract" not in call(tmp_path, "snakemake", "-c2", "results/leaderboard.csv")

    board = pl.read_csv(tmp_path / "results/leaderboard.csv")
    assert set(board.filter(pl.col("n") > 0)["task"]) == set(CONFIG["tasks"]) - {"strangers"}
    assert "unknown stays" in board.filter(task="strangers")["notes"][0]
    assert set(board.filter(pl.col("n") > 0, model="my_llm")["method"]) == set(LLM["methods"])
    assert any("Norepinephrine" in body["messages"][-1]["content"] for body in server.bodies)
    assert board.filter(task="pressor", test_set="full")["false_alarms_per_day"].count()
    bundled_task, restated = (board.filter(task=task).drop("task") for task in ("aki", "restated"))
    assert bundled_task["auroc"].count() and bundled_task.equals(restated)
    query = "select count(*) as n from predictions join samples using (dataset, task, stay_id, hour) where task = 'aki'"
    assert call(tmp_path, "icubench", "sql", "--csv", query).split() == ["n", str(aki.filter(split="test").height)]
