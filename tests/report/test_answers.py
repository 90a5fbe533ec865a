"""What the pages say of a run with every kind of row."""

import shutil
from dataclasses import replace

import polars as pl
import pytest

from icubench.evaluation.aggregate import write_tables
from icubench.evaluation.headline import top_rows
from icubench.evaluation.results import Result
from icubench.report.blocks import Figure, Table, dollars
from icubench.report.curves import Curves, between_points
from icubench.report.flow import cohort_flow
from icubench.report.pages import checklist, leaderboard, ranking, subgroups, transfer, variables
from icubench.report.papers import paper_tables
from icubench.report.site import pages
from icubench.report.table_one import table_one
from icubench.specs.evaluation import AggregateSpec
from tests.report.conftest import UNIT

LLM = "a_rather_long_name_of_an_llm_135m"


def blocks(sections, kind):
    return [block for section in sections for block in section.filled if isinstance(block, kind)]


def test_an_llm_is_named_beside_a_full_test_set(run):
    figures = blocks(pages(run)[0].sections, Figure)
    drawn = [each for each in figures if any(LLM in point["name"] for point in each.chart.data.values)]
    assert [(each.title, each.marks[-1]) for each in drawn] == [("aki · demo", "test set: small")]
    tables = {text.partition(":")[0].strip(): text for text in top_rows(run.tables / "leaderboard.csv").split("\n\n")}
    assert LLM in tables["aki on demo, test set small"] and "lightgbm" in tables["aki on demo, test set full"]
    assert "aki on ward, test set small" not in tables


def test_the_terminal_shows_the_leaders_and_what_a_run_added(run, tmp_path, monkeypatch):
    monkeypatch.setattr("icubench.evaluation.headline.TOP", 1)
    board = pl.read_csv(run.tables / "leaderboard.csv", infer_schema=False)
    board.filter(pl.col("model") != "prevalence").write_csv(tmp_path / "earlier.csv")
    tables = top_rows(run.tables / "leaderboard.csv", tmp_path / "earlier.csv").split("\n\n")
    (small,) = (text for text in tables if "aki on demo, test set small" in text)
    assert [line.split()[1] for line in small.splitlines()[1:] if "Note" not in line] == [
        "lightgbm",
        "prevalence",
        "broken",
    ]


def test_the_first_page_gives_the_gap_to_the_runner_up(run):
    rows = run.board.filter(task="aki", dataset="demo", test_set="full")
    best, second = rows["auroc"][:2]
    assert ranking.verdict(rows).startswith(f"lightgbm leads prevalence by {best - second:.3f} (")
    assert ranking.verdict(rows).endswith("which is more than noise.")


def test_a_new_hospital_gets_a_line_and_each_options_score(run):
    (card,) = (each for each in transfer.advice(run).blocks if each.title == "aki · ward")
    scores = dict(run.board.filter(task="aki", dataset="ward", test_set="full").select("name", "auroc").rows())
    assert card.headline == "Start with lightgbm from demo"
    assert [(label, figure[:5]) for label, figure in card.lines] == [
        ("Transferred: lightgbm from demo", f"{scores['lightgbm from demo']:.3f}"),
        ("Trained here: lightgbm", f"{scores['lightgbm']:.3f}"),
    ]


def test_a_control_that_beats_the_llm_is_not_called_one(run):
    rows = run.board.filter(pl.col("model").is_in([LLM, "no_llm"])).sort("rank")
    assert rows.select("model", "family").rows() == [("no_llm", "Control, no LLM"), (LLM, "LLM")]


def test_a_recalibrated_row_takes_no_rank_and_no_row_of_the_papers_table(run):
    ranks = run.board.filter(dataset="ward", test_set="full").select("name", "rank").rows()
    assert sorted(ranks) == [("lightgbm", 2), ("lightgbm from demo", 1), ("lightgbm · recalibrated from demo", 1)]
    table = next(each for each in blocks(leaderboard.sections(run), Table) if each.name == "models-aki-full")
    rows = {row["Model"]: row for row in table.rows}
    assert set(rows) == {"lightgbm", "lightgbm from demo", "prevalence", "broken"}
    auroc = run.board.filter(dataset="ward", test_set="full", name="lightgbm")["auroc"].item()
    assert rows["lightgbm"]["ward"].startswith(f"{auroc:.3f} (") and rows["broken"]["demo"] == "failed"


def test_a_flow_counts_what_each_step_left_out_and_draws_no_subset_as_a_step(run):
    exact = replace(run, min_group=1)
    aki, dos = (cohort_flow(exact, cell) for cell in run.cells if cell.dataset == "demo")
    assert [step[2] for step in aki.steps] == ["", "3 stays, 40 samples", "17 stays, 3,960 samples"]
    assert [step[1] for step in dos.steps] == ["620 stays, 9,000 samples", "600 stays, 600 samples"]
    pool = run.board.filter(test_set="pool").row(0, named=True)
    assert dos.sets[-1][1].endswith(f"{pool['n']} samples, {pool['positives']} positive")
    assert cohort_flow(run, run.cells[0]).steps[1][1:] == ("≈620 stays, ≈8,960 samples", "<11 stays, ≈40 samples")


def test_table_one_goes_by_outcome_and_split(run):
    folder = run.data_folder("demo")
    samples = pl.read_parquet(folder / "aki/samples.parquet").join(
        pl.read_parquet(folder / "stays.parquet"), on="stay_id"
    )
    rows = {row["Characteristic"]: row for row in table_one(replace(run, min_group=1), run.cells[0])}
    for column, own in (("With the outcome", samples.filter(label=1)), ("Validation", samples.filter(split="val"))):
        women, stays = own.filter(sex="Female")["stay_id"].n_unique(), own["stay_id"].n_unique()
        assert rows["Female"][column] == f"{women} ({women / stays:.0%})"
        assert rows["Age, median [IQR]"][column].startswith(f"{own.unique('stay_id')['age'].median():.0f} [")
    restricted = {row.pop("Characteristic"): row for row in table_one(run, run.cells[1])}
    assert "Unit: a unit of one patient" in set(rows) - set(restricted)
    assert all(text[0] in "≈<" for title in ("Stays", "Female") for text in restricted[title].values())


def test_no_small_subgroup_is_published_nor_a_contrast_with_one(run, tmp_path):
    assert "a unit of one patient" in (run.tables / "subgroups.csv").read_text(encoding="utf-8")
    shown = run.subgroups.filter(task="aki", test_set="full")
    assert set(shown["group"]) == {UNIT, "MICU"} and shown["auroc_difference"].count()
    table = subgroups.section(run, run.main, run.main).blocks[-2]
    assert all(row["Patients"].startswith("≈") for row in table.rows)
    # The largest group may be the one that is withheld, for its few events.
    rows = pl.read_csv(run.tables / "subgroups.csv", infer_schema=False)
    events = pl.when(group="MICU", dataset="ward").then(pl.lit("3")).otherwise("positive_patients")
    shutil.copytree(run.tables, tmp_path / "tables")
    (tmp_path / "data").symlink_to(run.tables.parent / "data")
    rows.with_columns(positive_patients=events).write_csv(tmp_path / "tables/subgroups.csv")
    left = replace(run, tables=tmp_path / "tables").subgroups.filter(dataset="ward")
    assert set(left["group"]) == {UNIT} and not left["auroc_difference"].count()


def test_a_curve_that_contradicts_its_metric_is_not_drawn_and_each_missing_one_is_said(run):
    def of(min_group):
        rows = run.board.filter(task="aki", dataset="demo", test_set="full")
        curves = Curves(replace(run, min_group=min_group), rows, "n", "t")
        drawn = {figure.name for figure in curves.of_scores() if isinstance(figure, Figure)}
        return drawn, {(row["Model"], row["Curve"]): row["Why"] for row in curves.missing}

    drawn, missing = of(1)
    assert len(drawn) == 3 and set(missing) == {("prevalence", "all"), ("broken", "all")}
    drawn, missing = of(55)
    assert "precision-recall-n" not in drawn and "too coarse" in missing["lightgbm", "precision-recall"]


def test_a_decision_curve_has_no_line_across_a_threshold_that_is_left_out():
    curve = pl.DataFrame({"threshold": [0.1, 0.2, 0.3, 0.4, 0.5]})
    points = pl.DataFrame({"lowest": [0.0, 0.11, 0.25, 0.42], "highest": [0.09, 0.18, 0.35, 0.45]})
    assert between_points(curve, points).rows() == [(0.1, 0), (0.2, 0), (0.4, 1), (0.5, 1)]


def test_a_small_sets_calibration_curve_is_weighted_as_its_table_is(run):
    row = run.board.filter(model=LLM).row(0, named=True)
    points = run.points(row, "risk")
    assert points["positive"].sum() == pytest.approx(row["prevalence_weighted"], abs=1e-6) != row["prevalence"]


def test_each_models_own_largest_variables_are_drawn(run, tmp_path):
    shutil.copytree(run.tables, tmp_path / "tables")
    (tmp_path / "data").symlink_to(run.tables.parent / "data")
    first = pl.read_csv(run.tables / "importance.csv").with_columns(dataset=pl.lit("ward"), patients=90)
    rows = [
        first.with_columns(trained_on=pl.lit(origin), variable=pl.lit(f"v{number}"))
        for origin, numbers in (("ward", range(20)), ("demo", range(19, -1, -1)))
        for number in numbers
    ]
    pl.concat(rows).write_csv(tmp_path / "tables/importance.csv")
    inputs = replace(run, tables=tmp_path / "tables")
    figure = variables.importance(inputs, inputs.main.filter(dataset="ward", method="supervised")).blocks[0]
    assert {"v0", "v19"} <= {point["variable"] for point in figure.chart.data.values}


def test_the_checklist_claims_only_what_the_run_holds(run):
    def supplied(inputs):
        return {row["Item"]: row["Supplied"] for row in checklist.sections(inputs)[0].blocks[0].rows}

    items = ("12d, 23b", "12f, 24", "23a", "20a", "17 to 19")
    assert list(map(supplied(run).get, items)) == ["yes", "yes", "yes", "yes", "no"]
    assert list(map(supplied(replace(run, min_group=500)).get, items)) == ["no", "no", "no", "yes", "no"]


def test_pulses_further_figures(run):
    tables, llm = paper_tables(run), run.board.filter(model=LLM).row(0, named=True)
    assert tables["pulse_figure5"].filter(model=LLM)["tokens_per_second"].item() == 500
    assert [tables[f"pulse_figure{number}"].filter(model="no_llm").height for number in (5, 12)] == [0, 0]
    assert tables["pulse_figure12"].row(0)[3:6] == (900, 100, 2)
    assert tables["pulse_figure26"].filter(model=LLM, task="aki")["auprc"].item() == llm["auprc"]
    few_shot = tables["pulse_figure4"].filter(model="best few-shot LLM").select("task", "auroc", "paper_auroc")
    assert few_shot.rows()[:2] == [("aki", llm["auroc"], None), ("sepsis", None, 0.695)]


def test_a_small_cost_is_not_zero():
    assert list(map(dollars, (4.2e-6, 0.146, 12.5, 0, None))) == ["0.00000420", "0.146", "12.50", "0", ""]


@pytest.mark.parametrize("has_rows", [True, False])
def test_the_pages_stand_without_a_score(run, tmp_path, has_rows):
    """Every figure is withheld, or no model was listed."""
    write_tables(AggregateSpec(), tmp_path / "tables")
    (tmp_path / "data").symlink_to(run.tables.parent / "data")
    inputs = replace(run, min_group=500, tables=run.tables if has_rows else tmp_path / "tables")
    assert not [figure for page in pages(inputs) for figure in blocks(page.sections, Figure)]


def test_a_note_with_a_semicolon_stays_one_note():
    result = Result({"notes": None}, planned=None)
    for note in ("it stopped early; raise the epochs", "it was thinned"):
        result.add_note(note)
    assert result.row["notes"].split("; ") == ["it stopped early, raise the epochs", "it was thinned"]
