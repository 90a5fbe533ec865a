"""The manual's commands, run as they are written, and its links."""

import re
import runpy
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from icubench import bundled
from icubench.commands.init import init
from tests.llm.server import Server
from tests.workflow.manual import call, follow, walkthrough

PAGES = [bundled.ROOT / "README.md", bundled.ROOT / "CONTRIBUTING.md", *sorted((bundled.ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.+)$", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings], link


def test_the_reference_is_what_the_code_gives():
    generator = runpy.run_path(str(bundled.ROOT / "docs/reference.py"))
    assert generator["PAGE"].read_text() == generator["page"]()


@pytest.mark.slow
def test_the_five_recipes(tmp_path):
    made, folder = tmp_path / "made", tmp_path / "my study"
    for each in (made, folder):
        init(each)
    call(made, "snakemake", "-c2", "results/synthetic/synthetic_mimic", "results/synthetic/synthetic_eicu")
    with Server() as server:
        manual = walkthrough("recipes").replace("--cores 32", "--cores 2")
        manual = manual.replace("/data/mimiciv/3.1", f"{made}/results/synthetic/synthetic_mimic")
        manual = manual.replace("/data/eicu-crd/2.0", f"{made}/results/synthetic/synthetic_eicu")
        recipes = manual.replace("http://127.0.0.1:8000/v1", server.url).split("\n## ")[1:]

        def board():
            return pl.read_csv(folder / "results/leaderboard.csv")

        follow(recipes[0], folder)
        assert board().filter(test_set="full", status="ok").height == 8

        output, rules = follow(recipes[1], folder)
        assert rules == {"llm_my_llm", "evaluate", "aggregate", "report", "leaderboard"}
        assert re.search(rf"my_llm.*\b{len(server.bodies):,}\b.*\$", output), output

        follow(recipes[2], folder)
        assert set(board().filter(dataset="hospital", test_set="small")["trained_on"]) == {"mimic", "none", "hospital"}
        crossover = pl.read_csv(folder / "results/tables/day_zero_crossover.csv")
        assert set(crossover.filter(dataset="hospital")["model"]) == {"lightgbm", "my_llm"}

    assert "extract" not in follow(recipes[3], folder)[1]
    six, twelve = (
        board().filter(task=task, dataset="eicu", test_set="full").row(0, named=True) for task in ("aki", "aki12")
    )
    assert six["n"] == twelve["n"] and six["positives"] < twelve["positives"]
    assert follow(recipes[4], folder)[1] == {"score"}


@pytest.mark.slow
def test_the_first_steps_with_an_export_and_its_way_through_meds(tmp_path):
    init(tmp_path)
    output, _ = follow((bundled.ROOT / "docs/exports.md").read_text().partition("\n## ")[0], tmp_path)
    assert "2 lines are unsure" in output and "ready to run" in output
    call(tmp_path, "snakemake", "-c2", "results/meds/ours/aki", "--configfile", "ours.yaml")
    shutil.copytree(tmp_path / "results/meds/ours/aki", tmp_path / "shared")
    (tmp_path / "again.yaml").write_text("datasets: [{name: again, source: meds, path: shared}]")
    call(tmp_path, "snakemake", "-c2", "results/data/again/hourly.parquet", "--configfile", "again.yaml")
    ours, again = (pl.read_parquet(tmp_path / f"results/data/{name}/hourly.parquet") for name in ("ours", "again"))
    assert ours["crea"].count()
    assert_frame_equal(again, ours, rel_tol=1e-6, abs_tol=2e-6)
