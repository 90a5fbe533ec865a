"""The site as a reader uses it: in Chromium on a phone, and its tables in a paper."""

import re
import shutil
import subprocess
import xml.etree.ElementTree as ElementTree
from dataclasses import replace

import polars as pl
import pytest

from icubench.report import latex
from icubench.report.site import write_site
from tests.report.conftest import UNIT

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run(run_of_every_type):
    return run_of_every_type


@pytest.fixture(scope="module")
def site(run):
    write_site(replace(run, papers=["pulse"]), "A run", run.tables.parent / "report")
    return run.tables.parent / "report"


def column(page, heading):
    table = page.locator("#leaderboard")
    number = table.locator("th").all_text_contents().index(heading) + 1
    return table.locator(f"tbody tr:not([hidden]) td:nth-child({number})").all_text_contents()


def downloaded(page, table):
    with page.expect_download() as download:
        page.locator(f"#{table}").get_by_text("LaTeX of this view").click()
    return download.value.path().read_text(encoding="utf-8")


def test_the_view_is_kept_in_the_address_and_exported_as_shown(site, phone):
    with phone(site) as page:
        page.goto((site / "leaderboard.html").as_uri())
        table = page.locator("#leaderboard")
        assert downloaded(page, "leaderboard") == (site / "latex/leaderboard.tex").read_text(encoding="utf-8")
        assert not any("recalibrated" in name for name in column(page, "Model"))
        table.get_by_label("Recalibrated rows").check()
        table.locator("select[name=Dataset]").select_option("ward")
        table.get_by_label("Search").fill("lightgbm AKI")
        for _ in range(2):
            table.get_by_role("button", name="Score", exact=True).click()
        scores, address = column(page, "Score"), page.url
        assert len(scores) == 6 and scores == sorted(scores)

        def by_way_of_another_page(then):
            page.get_by_role("link", name="Checklist").click()
            page.wait_for_url("**/checklist.html")
            then()

        for again in (
            page.reload,
            lambda: by_way_of_another_page(page.go_back),
            lambda: by_way_of_another_page(lambda: page.goto(address)),
        ):
            again()
            assert (column(page, "Score"), table.locator("select[name=Dataset]").input_value()) == (scores, "ward")
        text = downloaded(page, "leaderboard")
        assert re.findall(r"& (0\.\d+) \(", text)[0] == scores[0].split()[0]
        assert "prevalence" not in text and "Brier" not in text
        table.get_by_text("Columns").click()
        table.get_by_label("Brier score").check()
        table.get_by_label("Tier").uncheck()
        page.reload()
        text = downloaded(page, "leaderboard")
        assert text.count(r"\begin{tabular}") == 1 and "Brier score" in text and "Tier" not in text


@pytest.mark.parametrize("width", [390, 1280])
def test_every_page_fits_and_every_link_leads_somewhere(site, phone, width):
    with phone(site, width) as page:
        for path in site.glob("*.html"):
            page.goto(path.as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)"), path
            links = page.locator("a").evaluate_all("links => links.map(link => link.getAttribute('href'))")
            assert [link for link in links if not link.startswith("#") and not (site / link).exists()] == []
            assert (UNIT in page.locator("main").text_content()) == path.name.startswith("task-")


def test_a_phone_shows_each_rows_name_beside_its_first_figure(site, phone):
    with phone(site) as page:
        for name, table in (("task-aki-demo", "table1-demo-aki"), ("leaderboard", "leaderboard")):
            page.goto((site / f"{name}.html").as_uri())
            cells = page.locator(f"#{table} tbody tr:not([hidden]) td.model + td")
            edges = cells.evaluate_all("cells => cells.map(cell => cell.getBoundingClientRect().right)")
            assert 0 < min(edges) <= max(edges) <= 390
        assert {"small", "tier", "one-sided"} <= set(page.locator("dt").all_text_contents())


def test_a_tasks_page_gives_the_figures_of_the_tables(run, site, phone):
    rows = pl.read_csv(run.tables / "leaderboard.csv", infer_schema_length=None)
    best = rows.filter(task="aki", dataset="demo", test_set="full").row(0, named=True)
    with phone(site, 1280) as page:
        page.goto((site / "index.html").as_uri())
        page.get_by_role("link", name="More on aki · demo").first.click()
        cells = page.locator("#results-aki-demo tbody tr").first.locator("td:visible").all_text_contents()
        assert cells[:2] == ["lightgbm", "{auroc:.3f} ({auroc_low:.3f} to {auroc_high:.3f})".format(**best)]
        assert "Lactate" in page.locator("#importances-aki-demo").text_content()
    shared = pl.read_csv(site / "leaderboard.csv")
    assert shared.filter(task="aki", dataset="demo", test_set="full")["auroc"][0] == round(best["auroc"], 3)
    assert not {"n", "positives", "patients"} & set(shared.columns)


@pytest.mark.parametrize("width", [390, 1280])
def test_folds_numbers_and_times_show_their_scores_on_every_page_that_has_them(run, site, phone, width):
    board = pl.read_csv(run.tables / "leaderboard.csv", infer_schema_length=None)
    with phone(site, width) as page:
        for task, metric in (("aki_cv", "auroc"), ("level", "mae"), ("death", "auroc")):
            rows = board.filter(task=task).to_dicts()
            assert {row["ranked_by"] for row in rows} == {metric}
            for name in (f"task-{task}-demo", "leaderboard"):
                page.goto((site / f"{name}.html").as_uri())
                text = page.locator("main").text_content()
                for row in rows:
                    assert f"{row[metric]:.3f}" in text, (name, row["model"])
            page.goto((site / "index.html").as_uri())
            best, second = rows[-2:]
            lead = f"{best['model']} leads {second['model']} by {abs(best[metric] - second[metric]):.3f}"
            assert lead in page.locator("main").text_content()
        assert "Note: no leader" not in page.locator("main").text_content()
    drawn = {path.name.partition("-demo")[0] for path in (site / "figures").iterdir()}
    assert {"observed-level", "horizons-death", "roc-aki_cv"} <= drawn


def test_each_figure_names_its_dataset_and_its_models(site):
    texts = {path.stem: " ".join(ElementTree.parse(path).getroot().itertext()) for path in (site / "figures").iterdir()}
    wanted = {"decision-curve-aki-demo", "scores-aki-demo-small", "importance-aki-demo", "flow-dos-demo", "throughput"}
    assert wanted | {"pulse_figure27", "pulse_figure28", "calibration-aki-ward"} <= set(texts)
    for name, text in texts.items():
        models = "cox" if "death" in name else "lightgbm|_llm_"
        assert re.search("demo|ward", text) and (name.startswith("flow") or re.search(models, text)), name
    assert "_llm_" in texts["decision-curve-aki-demo-small"] and "agent" in texts["decision-curve-dos-demo"]


@pytest.mark.parametrize("margins", ["of 25 mm", "of a plain article"])
def test_the_tables_compile_and_none_is_too_wide(site, tmp_path, margins):
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex on PATH")
    text = (site / "tables.tex").read_text(encoding="utf-8")
    assert text.count(r"\input") == len(list((site / "latex").iterdir())) > 20 and latex.PACKAGES in text
    (tmp_path / "all.tex").write_text(text if margins == "of 25 mm" else re.sub(".*geometry.*", "", text))
    words = [
        "pdflatex",
        "-draftmode",
        "-interaction=nonstopmode",
        f"-output-directory={tmp_path}",
        tmp_path / "all.tex",
    ]
    done = subprocess.run(words, cwd=site, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-3000:]
    assert re.findall(r"(?:Overfull \\hbox|Float too large).*\n.*", done.stdout) == []
    assert all(r"\caption{" in path.read_text(encoding="utf-8") for path in (site / "latex").iterdir())
