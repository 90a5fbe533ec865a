"""The site, built by the workflow and opened from disk in Chromium."""

import re
import shutil
import xml.etree.ElementTree as ElementTree

import polars as pl
import pytest

from tests.workflow.harness import Project

pytestmark = pytest.mark.slow
TITLE = "<script>document.title = 'ran'</script> & co"
MIMIC = {"source": "mimic_iv", "synthetic": {"stays": 500}}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    datasets = [
        {"name": "one", **MIMIC},
        {"name": "two", **MIMIC, "protocol": "yaib"},
        {"name": "other", "source": "mimic_iv", "synthetic": {"stays": 400, "seed": 1}},
        {"name": "few", "source": "eicu", "synthetic": {"stays": 60}},
    ]
    settings = {
        "datasets": datasets,
        "tasks": ["aki", "dos"],
        "models": ["logistic_regression", "broken"],
        "evaluation": {"importance_stays": 40},
        "transfer": True,
        "day_zero": {"models": ["logistic_regression"], "repeats": 1, "first": 200, "adapt": True},
    }
    project = Project.create(tmp_path_factory.mktemp("site"), **settings, report={"title": TITLE, "min_group": 8})
    project.write("config/models/broken.yaml", "kind: xgboost\nparams: {depth: 1}\ntasks: [aki]\ndatasets: [one]")
    project.run(succeeds=False)
    (project.folder / "config/models/broken.yaml").write_text("kind: prevalence\ntasks: [aki]\ndatasets: [one]")
    shutil.copytree(project.folder / "results/report", project.folder / "results/after_failure")
    project.configure(**settings, report={"title": TITLE, "min_group": 8, "umap": True})  # which takes a minute
    project.run(also=["papers"])
    return project.folder / "results"


@pytest.fixture
def page(results, phone):
    with phone(results) as opened:
        yield opened


def column(page, heading):
    table = page.locator("#leaderboard")
    number = table.locator("th").all_text_contents().index(heading) + 1
    return table.locator(f"tbody tr:not([hidden]) td:nth-child({number})").all_text_contents()


def test_every_page_fits_a_phone_and_shows_its_figures(page, results):
    for name in (results / "report").glob("*.html"):
        page.goto(name.as_uri())
        assert page.locator("h1").inner_text() == TITLE and page.title() != "ran"
        assert "Synthetic data" in page.locator(".warning").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, name
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)"), name
    assert not any((results / "report" / name).exists() for name in ("llms.html", "papers.html"))


def test_sorting_and_filtering(page, results):
    page.goto((results / "report/leaderboard.html").as_uri())
    table, board = page.locator("#leaderboard"), pl.read_csv(results / "leaderboard.csv")
    table.get_by_label("Recalibrated rows").check()
    table.locator("select[name=Task]").select_option("aki")
    table.locator("select[name=Dataset]").select_option("one")
    expected = sorted(board.filter(task="aki", dataset="one")["auroc"].drop_nulls())
    for order in (expected[::-1], expected):
        table.get_by_role("button", name="Score", exact=True).click()
        assert [text.split()[0] for text in column(page, "Score") if text[0].isdigit()] == [
            f"{value:.3f}" for value in order
        ]
    table.get_by_label("Search").fill("broken")
    assert len(column(page, "Model")) == len(board.filter(task="aki", dataset="one", model="broken")) > 0


def test_a_failure_is_on_the_first_page(page, results):
    page.goto((results / "after_failure/index.html").as_uri())
    assert "broken" in page.locator(".card .headline").first.inner_text()
    assert "failed: see results/logs/fit/broken/aki/one.log" in page.locator(".card").first.inner_text()


def test_one_database_under_two_protocols_is_no_transfer(page, results):
    moved = set(pl.read_csv(results / "leaderboard.csv").select("trained_on", "dataset").rows())
    assert {("one", "other"), ("other", "two")} <= moved and not {("one", "two"), ("two", "one")} & moved
    page.goto((results / "report/transfer.html").as_uri())
    assert "one and two share patients" in page.locator("#transfer-cautions").inner_text()
    assert "few" in page.locator("#transfer-not-drawn").inner_text()
    free = pl.read_csv(results / "leaderboard.csv", infer_schema_length=None).filter(
        local_labels=0, task="aki", dataset="other"
    )
    best = free.filter(test_set="full")["auroc"].max()
    page.goto((results / "report/index.html").as_uri())
    assert f"{best:.3f}" in page.locator("article", has_text="aki · other").inner_text()


def test_figures_of_a_few_patients_are_withheld(page, results):
    page.goto((results / "report/leaderboard.html").as_uri())
    page.locator("#leaderboard select[name=Dataset]").select_option("few")
    assert set(column(page, "Status")) == {"withheld: too few patients"} and set(column(page, "AUROC")) == {""}
    assert [path.name for path in (results / "report/figures").glob("*-aki-few*.svg")] == ["flow-aki-few.svg"]


def test_the_site_holds_every_kind_of_figure_and_no_id(results):
    figures = list((results / "report/figures").glob("*.svg"))
    kinds = ["scores", "roc", "precision-recall", "calibration", "subgroups", "protocols", "transfer"]
    kinds += ["day-zero", "tpr-tnr", "overlap", "umap-purity", "umap-prevalence", "coverage", "flow", "importance"]
    assert [kind for kind in kinds if not any(path.name.startswith(kind) for path in figures)] == []
    assert all("SYNTHETIC" in "".join(ElementTree.parse(path).getroot().itertext()) for path in figures)
    ids = set(pl.read_parquet(results / "data/one/stays.parquet")["stay_id"].cast(pl.String))
    for path in (results / "report").rglob("*.*"):
        assert not ids & set(re.findall(r"(?<![\d.])\d{6,}", path.read_text())), path


def test_the_papers_tables_stand_beside_ours(results):
    ours = pl.read_csv(results / "leaderboard.csv").filter(test_set="locked", dataset="one", trained_on="one")
    row = pl.read_csv(results / "papers/care_table1.csv").filter(dataset="one").row(0, named=True)
    assert (row["tpr"], row["paper_tpr"]) == (ours["tpr"].item(), 0.564)
    row = pl.read_csv(results / "papers/pulse_table8.csv").filter(dataset="two", split="train").row(0, named=True)
    train = pl.read_parquet(results / "data/two/aki/samples.parquet").filter(split="train")
    assert (row["positive_samples"], row["paper_positive_samples"]) == (train["label"].sum(), 254850)
