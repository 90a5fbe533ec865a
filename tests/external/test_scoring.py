"""`icubench score` at any past moment is the benchmark's prediction, whatever was charted later."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import icubench
from icubench import bundled
from icubench.core.errors import InputError
from tests.external.conftest import EXPORT

FOLDER = bundled.ROOT / EXPORT["path"]
WRITTEN = "%d.%m.%Y %H:%M"


def export(folder, change):
    """`change` takes the stays and the events as text, and gives them back."""
    shutil.copytree(FOLDER, folder, copy_function=shutil.copyfile)
    names = ("stays.csv", "events.csv.gz")
    tables = change(*(pl.read_csv(FOLDER / name, separator=";", infer_schema=False) for name in names))
    for name, table in zip(names, tables, strict=True):
        table.write_csv(folder / name, separator=";", compression="gzip" if name.endswith("gz") else "uncompressed")
    return folder


def time(column):
    return pl.col(column).str.to_datetime(WRITTEN)


@pytest.fixture(scope="module")
def model(packed):
    return icubench.load_model(packed)


@pytest.mark.parametrize("seed", range(6))
def test_a_past_moment_gives_the_benchmarks_risk_with_or_without_later_rows(home, model, tmp_path, seed):
    random = np.random.default_rng(seed)
    stays = pl.read_parquet(home.folder / "results/data/ward/stays.parquet")
    known = home.predictions("trees/supervised/aki/ward/ward").join(stays, on="stay_id")
    known = known.filter(pl.col("hour") + 2 < pl.col("los_hours"))
    sample = known.row(random.integers(len(known)), named=True)
    at = sample["admission_time"] + timedelta(hours=sample["hour"] + 1, minutes=int(random.integers(60)))

    def so_far(stays, events):
        has_left = time("Discharged") <= at
        stays = stays.filter(time("Admitted") <= at).with_columns(pl.when(has_left).then(pl.col("Discharged", "Died")))
        return stays, events.filter(time("Time") <= at)

    rows = model.score(FOLDER, at)
    row = rows.filter(stay_id=sample["stay_id"]).row(0, named=True)
    assert (row["hour"], row["status"], row["alarm"]) == (sample["hour"], "ok", sample["decision"])
    assert row["probability"] == pytest.approx(sample["probability"], rel=1e-9)
    assert row["reasons"].count("; ") == 2
    assert_frame_equal(model.score(export(tmp_path / "then", so_far), at), rows)


def test_each_open_stay_has_a_row_that_says_what_is_unusual(model, tmp_path):
    at = datetime(2026, 12, 1, 8)
    ages = {"long": 241, "new": 2, "stopped": 40, "empty": 20}

    def invented(stays, events):
        admitted = {name: at - timedelta(hours=hours) for name, hours in ages.items()}
        rows = [
            (name, (admitted[name] + timedelta(hours=hour)).strftime(WRITTEN), item, str(value), unit)
            for name, hours in {"long": 241, "new": 2, "stopped": 10}.items()
            for hour in range(hours)
            for item, value, unit in (("Pulse", 80, "/min"), ("Creatinine", 80 if hour < 200 else 400, "µmol/L"))
        ]
        stays = stays.head(4).with_columns(
            Case=pl.Series(list(ages)),
            Admitted=pl.Series([each.strftime(WRITTEN) for each in admitted.values()]),
            Discharged=None,
            Died=None,
        )
        return stays, pl.DataFrame(rows, events.columns, orient="row")

    folder = export(tmp_path / "ward", invented)
    rows = {row["stay_id"]: row for row in model.score(folder, at).to_dicts()}
    assert {name: row["status"].partition(":")[0] for name, row in rows.items()} == {
        "long": "outside the hours of training",
        "new": "too early",
        "stopped": "data have stopped",
        "empty": "not scored",
    }
    assert [name for name, row in rows.items() if row["probability"] is not None] == ["long"]
    earlier = model.score(folder, at - timedelta(hours=72)).filter(stay_id="long").row(0, named=True)
    assert (rows["long"]["hour"], earlier["hour"]) == (240, 168)
    assert rows["long"]["probability"] != earlier["probability"]


def test_a_time_that_cannot_be_read_is_explained(model):
    with pytest.raises(InputError, match="is not a date and time"):
        model.score(FOLDER, "01/12/2026")


def test_several_threads_get_what_one_gets(model, monkeypatch):
    monkeypatch.chdir(bundled.ROOT)
    moments = ["2019-06-25 20:00", "2019-06-26 08:00"]
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(lambda at: model.score(EXPORT["path"], at), moments))
    assert Path.cwd() == bundled.ROOT and len(together[0])
    assert_frame_equal(together[1], model.score(FOLDER, moments[1]))
