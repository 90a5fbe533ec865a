"""What an LLM is asked, and what is stored, for a number and for a time to an event."""

from pathlib import Path

import polars as pl

from icubench.core.schemas import HORIZON
from tests.llm.server import obliging
from tests.toy import with_a_number, with_a_time

DATA = Path("results/data/toy")


def as_task(project, settings, relabel):
    project.write("config/tasks/aki.yaml", settings)
    project.config["tasks"] = ["aki"]
    samples = relabel(pl.read_parquet(DATA / "aki/samples.parquet"), pl.read_parquet(DATA / "hourly.parquet"))
    samples.write_parquet(DATA / "aki/samples.parquet")
    tested = samples.filter(split="test").head(4)
    tested.select("stay_id", "hour", draw=0).write_parquet(DATA / "aki/draws.parquet")


def prompts(project):
    return [body["messages"][-1]["content"] for body in project.server.bodies]


def test_a_time_is_asked_at_each_horizon(project):
    as_task(project, "extends: icu_death\nwindow_hours: 6\nhorizons_hours: [12, 36, 72]", with_a_time)
    project.model(methods=["zero_shot", "few_shot"])
    for table in project.run().values():
        assert table[HORIZON].to_list() == [12, 36, 72] * 4
        assert set(table["status"]) == {"ok"}
    for horizon in (12, 36, 72):
        assert sum(f"within the next {horizon} hours" in prompt for prompt in prompts(project)) == 8


def test_a_number_is_asked_by_two_methods_and_the_others_are_left_out(project):
    as_task(project, "extends: remaining_stay", with_a_number)
    project.model(methods=["zero_shot", "few_shot", "likelihood"])
    project.server.answer = lambda body: obliging(body, estimate=30, low=10, high=50)
    tables = project.run()
    assert set(tables) == {"zero_shot", "few_shot"}
    for table in tables.values():
        assert table.select("prediction", "prediction_low", "prediction_high").rows() == [(30, 10, 50)] * 4
    assert "likelihood of mine on aki is left out: it cannot ask for a number" in project.plan().notes
    assert all("hours" in prompt and "still spend in the ICU" in prompt for prompt in prompts(project))
