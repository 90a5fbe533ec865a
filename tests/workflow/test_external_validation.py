"""The manual's study of two sites and its silent trial."""

import polars as pl
import pytest

from tests.workflow.manual import follow, page


@pytest.mark.slow
def test_the_manuals_study(tmp_path):
    follow(page("external-validation"), tmp_path)
    combined = pl.read_csv(tmp_path / "combined/combined.csv").filter(method="pretrained", metric="auroc")
    assert combined["site"].to_list() == ["north", "south", "pooled"]
    board = pl.read_csv(tmp_path / "north/results/leaderboard.csv", infer_schema_length=None).filter(test_set="all")
    assert board["trained_on"].item() == "home"
    assert combined["value"][0] == pytest.approx(board["auroc"].item(), abs=1e-4)
    risks = pl.read_csv(tmp_path / "risks.csv").filter(stay_id="SYN1000")
    assert risks.select("hour", "status").row(0) == (19, "ok") and 0 < risks["probability"].item() < 1
