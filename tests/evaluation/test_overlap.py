"""Which pairs of datasets share patients."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from icubench.core.tables import write_parquet
from icubench.evaluation.notes import UNLINKABLE, without_shared_patients
from icubench.evaluation.results import Result
from icubench.specs.evaluation import AggregateSpec


def hospital(seed, stays=200):
    random = np.random.default_rng(seed)
    people = {"age": random.uniform(18, 90, stays).round(), "sex": random.choice(["Female", "Male"], stays)}
    table = pl.DataFrame({"stay_id": range(stays), **people, "los_hours": random.uniform(6, 200, stays)})
    pulses = random.normal(85, 8, (stays, 14)).round().tolist()
    return table.with_columns(patient_id=pl.col("stay_id").cast(pl.String), hr=pl.Series(pulses))


WHOLE = hospital(0)
NEW_IDS = {"stay_id": pl.col("stay_id") + 1000, "patient_id": pl.format("p{}", "stay_id")}
OTHER_PULSES = {"hr": hospital(1)["hr"]}


def transfer(first, second, tmp_path, monkeypatch, sources=("eicu", "table")):
    monkeypatch.chdir(tmp_path)
    for name, table in {"a": first, "b": second}.items():
        write_parquet(tmp_path / f"results/data/{name}/stays.parquet", table.drop("hr"))
        write_parquet(tmp_path / f"results/data/{name}/hourly.parquet", table.select("stay_id", "hr").explode("hr"))
    results = [
        Result(
            {"trained_on": origin, "dataset": "b", "task": "aki"},
            SimpleNamespace(is_external=False),
            detail={"cases": 1},
        )
        for origin in ("a", "a+b", "b", "none")
    ]
    return without_shared_patients(results, AggregateSpec(sources=dict(zip("ab", sources, strict=True))))


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        pytest.param(WHOLE, WHOLE.with_columns(**OTHER_PULSES), True, id="another protocol"),
        pytest.param(WHOLE, WHOLE.head(10), True, id="a demo and its full release"),
        pytest.param(WHOLE.head(101), WHOLE.tail(100), True, id="one patient"),
        pytest.param(WHOLE, WHOLE.with_columns(**NEW_IDS), True, id="an export under new ids"),
        pytest.param(
            WHOLE,
            WHOLE.with_columns(stay_id=NEW_IDS["stay_id"], age=pl.col("age") + 2, **OTHER_PULSES),
            True,
            id="later stays of the same patients",
        ),
        pytest.param(WHOLE.head(100), WHOLE.tail(100), False, id="disjoint parts"),
        pytest.param(WHOLE, hospital(1), False, id="two hospitals that both count from 0"),
        pytest.param(
            *(each.with_columns(age=pl.lit(None, float), sex=pl.lit(None, str)) for each in (WHOLE, hospital(1))),
            False,
            id="the same without age and sex",
        ),
    ],
)
def test_a_pair_that_shares_patients_is_left_out(first, second, shared, tmp_path, monkeypatch):
    kept, notes = transfer(first, second, tmp_path, monkeypatch)
    assert [each.row["trained_on"] for each in kept] == ["a", "a+b", "b", "none"][2 * shared :]
    assert len(notes) == shared


def test_the_two_mimics_say_on_the_row_that_they_overlap(tmp_path, monkeypatch):
    kept, _ = transfer(WHOLE, hospital(1), tmp_path, monkeypatch, ("mimic_iii", "mimic_iv"))
    assert [each.row.get("notes") for each in kept] == [UNLINKABLE, UNLINKABLE, None, None]
