"""Hospitals' own files, from the command line to the leaderboard."""

import re
import shutil

import polars as pl
import pytest
import yaml

from icubench.commands.init import init
from tests.data.pipeline import at, exported
from tests.workflow.manual import call

pytestmark = pytest.mark.slow


def configure(folder, **config):
    (folder / "config/config.yaml").write_text(yaml.safe_dump({"tasks": ["mortality"], "bootstrap": 50} | config))


def test_a_real_sheet_of_labs_reaches_the_leaderboard_without_any_python(reference, tmp_path):
    init(tmp_path)
    (export := tmp_path / "export").mkdir()
    for sheet in (reference / "data/tongji").glob("*.xlsx"):
        shutil.copyfile(sheet, export / sheet.name)
    call(tmp_path, "icubench", "map", "export")
    draft = (export / "mapping.yaml").read_text()
    assert "737 rows, median 51.5" in draft and "lact:" not in draft
    settled = re.sub(r"^( *)# (?=.*unsure:)", r"\1", draft, flags=re.MULTILINE)
    (export / "mapping.yaml").write_text(settled.replace("died_icu:", "died_hospital:"))
    (tmp_path / "config/tasks").mkdir()
    (tmp_path / "config/tasks/mortality.yaml").write_text("{extends: mortality, death: hospital, exclusions: false}")
    datasets = [{"name": "tongji", "source": "table", "path": "export"}]
    configure(tmp_path, datasets=datasets, models=["logistic_regression"], split="five_folds")
    call(tmp_path, "snakemake", "-c2", "results/leaderboard.csv")

    stays = pl.read_parquet(tmp_path / "results/data/tongji/stays.parquet")
    assert (stays.height, stays["died_hospital"].sum()) == (375, 174)
    medians = pl.read_parquet(tmp_path / "results/data/tongji/hourly.parquet").select("crea", "bili", "hgb").median()
    assert medians.row(0) == pytest.approx((76 / 88.4, 10.7 / 17.1, 12.5), rel=0.1)
    row = pl.read_csv(tmp_path / "results/leaderboard.csv").filter(test_set="full").row(0, named=True)
    assert row["n"] == stays.filter(pl.col("los_hours") >= 24).height == 359
    assert 0.85 < row["auroc"] < 0.98


def test_a_model_moves_between_two_periods_that_share_patients_and_hindsight_is_on_its_rows(tmp_path):
    def stay(number, patient, day):
        times = {"admission": at(day * 1440), "discharge": at(day * 1440 + 2400)}
        described = {"sex": "FM"[patient % 2], "age": 20 + patient % 60, "died_icu": int(patient % 3 == 0)}
        return {"stay_id": number, "patient_id": patient, **times, **described}

    init(tmp_path)
    exported(tmp_path / "early", stays=[stay(number, number, 2 * number) for number in range(1, 61)])
    returning = [stay(200 + patient, patient, 300 + patient) for patient in (1, 2, 4)]
    exported(tmp_path / "late", stays=[*(stay(number, number, 2 * number) for number in range(101, 158)), *returning])
    (tmp_path / "config/tasks").mkdir()
    (tmp_path / "config/tasks/mortality.yaml").write_text(
        "{extends: mortality, where: los_hours > 30, hindsight: true}"
    )
    datasets = [{"name": name, "source": "table", "path": name} for name in ("early", "late")]
    configure(tmp_path, datasets=datasets, models=["prevalence"], transfer={"test_on": "all"})
    call(tmp_path, "snakemake", "-c2", "results/leaderboard.csv")

    board = pl.read_csv(tmp_path / "results/leaderboard.csv")
    assert dict(board.filter(test_set="all").select("dataset", "n").rows()) == {"early": 60, "late": 57}
    assert board["notes"].str.contains("hindsight").fill_null(False).all()
