"""The manual's section on numbers and times, followed on the real demos."""

import polars as pl
import pytest

from icubench.commands.init import init
from tests.workflow.manual import follow, on_the_demos, page

pytestmark = pytest.mark.slow


def test_the_manuals_examples(reference, tmp_path):
    init(tmp_path)
    (tmp_path / "config/config.yaml").write_text("bootstrap: 50\nevaluation: {importance_stays: 0}")
    (tmp_path / "config/models/lightgbm.yaml").write_text("extends: lightgbm\nmax_train_rows: 5000")
    bundled, own = on_the_demos(page("own-tasks", "Numbers and times"), reference).split("### A number")

    def scored():
        board = pl.read_csv(tmp_path / "results/leaderboard.csv", infer_schema_length=None)
        return board.filter(dataset="eicu_demo", test_set="full").drop_nulls("score")

    output, _ = follow(bundled, tmp_path)
    assert "cox on remaining_stay is left out" in output
    board = scored()
    assert set(board.filter(model="lightgbm").select("task", "horizon_hours", "ranked_by").rows()) >= {
        ("remaining_stay", None, "mae"),
        ("kidney_function", None, "mae"),
        ("icu_death", 168, "auroc"),
        ("aki_stage_2", None, "auroc"),
    }
    errors = dict(board.filter(task="kidney_function").select("model", "mae").rows())
    assert max(errors["lightgbm"], errors["last_value"]) < 0.6 * errors["median"]
    assert list((tmp_path / "results/report/figures").glob("observed-*"))

    follow(own, tmp_path)
    assert set(scored().filter(model="lightgbm")["task"]) == {"stay_hours", "ventilation_start"}
