"""The site's pages from small tables, without a workflow or a browser."""

from dataclasses import replace

import polars as pl
import pytest

from icubench.core.files import write_json
from icubench.core.tables import write_parquet
from icubench.evaluation.aggregate import write_tables
from icubench.report.blocks import Page, Section, Table
from icubench.report.inputs import Inputs
from icubench.report.pages import leaderboard, provenance
from icubench.report.writing import write_pages
from icubench.specs.cohort import CohortSpec
from icubench.specs.evaluation import AggregateSpec

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    """One model on two restricted datasets, of which one is too small to show."""
    monkeypatch.chdir(tmp_path)
    results, planned = tmp_path / "results", []
    for dataset, patients, auroc in (("large", 1234, 0.8), ("small", 7, 0.6)):
        about = {"source": "meds", "version": f"MEDS {MARKUP} ({patients:,} stays)"}
        write_json(results / "data" / dataset / "dataset.json", about)
        samples = {"stay_id": range(patients), "patient_id": range(patients), "split": "test", "label": 0}
        write_parquet(results / "data" / dataset / "aki/samples.parquet", pl.DataFrame(samples))
        row = {"status": "ok", "n": patients, "patients": patients, "positive_patients": patients // 2, "auroc": auroc}
        row["negative_patients"] = patients - patients // 2
        full = {"row": row, "identity": dataset, "draws": {"auroc": [auroc] * 21}}
        write_json(results / dataset, {"about": {"seed": 0}, "sets": {"full": full}})
        names = {"task": "aki", "dataset": dataset, "trained_on": dataset, "model": "m", "method": "supervised"}
        planned.append(
            names
            | {"kind": "aki", "protocol": "prospective", "data": "restricted", "source": "meds", "baseline": None}
            | {"test_sets": ["full"], "metrics": str(results / dataset)}
        )
    write_tables(AggregateSpec(rows=planned), results / "tables")
    configured = {row["dataset"]: {"access": "restricted", "protocol": "prospective"} for row in planned}
    cells = [CohortSpec(dataset=name, task="aki", kind="aki", window_hours=6) for name in configured]
    return Inputs(results / "tables", cells, configured, min_group=11, seed=0, umap=False)


def test_a_withheld_score_is_in_no_mean(inputs):
    assert pl.read_csv(inputs.tables / "summary.csv")["mean_auroc"].to_list() == [0.7]
    (row,) = leaderboard.sections(inputs)[-2].blocks[0].rows
    assert (row["Mean AUROC"], row["Cells"]) == ("0.800", "1")


def test_versions_give_no_exact_count_and_users_text_stays_text(inputs, tmp_path):
    write_pages([Page("index", "Provenance", provenance.sections(inputs))], MARKUP, "", [], tmp_path / "site")
    page = (tmp_path / "site/index.html").read_text(encoding="utf-8")
    assert "(≈1,230 stays)" in page and "(&lt;11 stays)" in page
    assert MARKUP not in page and page.count("&lt;script&gt;") == 4


def test_names_that_run_together_get_their_own_files(tmp_path):
    tables = [Table(name, "", [{"name": str(number)}]) for number, name in enumerate(["a-b", "a · b", "c" * 300])]
    write_pages([Page("index", "Tables", [Section("", "", tables)])], "", "", [], tmp_path / "site")
    assert len({path.read_text() for path in (tmp_path / "site/latex").iterdir()}) == 3


def test_an_open_dataset_with_one_hidden_count_has_all_its_counts_rounded(inputs):
    samples = pl.DataFrame({"stay_id": range(13), "patient_id": range(13), "split": "val", "label": [1] * 2 + [0] * 11})
    write_parquet(inputs.data_folder("large") / "aki/samples.parquet", samples)
    configured = {name: about | {"access": "open"} for name, about in inputs.configured.items()}
    rules = replace(inputs, configured=configured, min_group=5).disclosure
    assert [rules.count(value, "large") for value in (13, 2, 11)] == ["≈10", "<5", "≈10"]
    assert replace(inputs, configured=configured, min_group=2).disclosure.count(13, "large") == "13"
