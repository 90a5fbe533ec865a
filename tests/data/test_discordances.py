"""The rule that picks discordant hours, from a task file."""

import random
from pathlib import Path

import polars as pl
import pytest

from icubench.config.reading import load_named
from icubench.config.tasks import TaskSpec
from icubench.core.errors import InputError
from tests.data.pipeline import at, mimic_stay

MAP, LACTATE, NOREPINEPHRINE = 220181, 50813, 221906


def task(name):
    return load_named(TaskSpec, "tasks", name, "a test")


def test_the_bundled_file_states_the_rule_that_older_files_get():
    assert task("dos").dos.is_cares


def test_normal_pressure_with_a_high_lactate_against_a_count_by_the_minute(tmp_path):
    chance, hours = random.Random(1), 150
    minutes = range(30, 60 * hours, 30)
    pressures = {minute: chance.choice([64, 65, 70, 80, 90]) for minute in sorted(chance.sample(minutes, 180))}
    lactates = {minute: chance.choice([2, 2.1, 5]) for minute in sorted(chance.sample(minutes, 30))}
    drips = [(start, start + chance.choice([10, 30, 60, 150])) for start in chance.sample(minutes, 20)]
    drip = {"itemid": NOREPINEPHRINE, "rate": 0.1, "rateuom": "mcg/kg/min"}
    built = mimic_stay(
        tmp_path,
        hours,
        chart=[(minute, MAP, value) for minute, value in pressures.items()],
        labs=[(minute, LACTATE, value, {"storetime": at(minute + 45)}) for minute, value in lactates.items()],
        inputevents=[drip | {"starttime": at(start), "endtime": at(end)} for start, end in drips],
    )

    def latest(values, first, last):
        return [value for minute, value in values.items() if first < minute <= last][-1:]

    def is_discordant(end):
        held = [value for minute in range(end - 60, end) for value in latest(pressures, minute - 60, minute)]
        is_high = latest(lactates, end - 360 - 45, end - 45) > [2]
        return is_high and min(held, default=0) >= 65 and not any(a < end and b > end - 60 for a, b in drips)

    expected = [hour for hour in range(hours - 12) if is_discordant(60 * hour + 60)]
    settings = task("dos_lactate").dos.model_dump() | {"overlap_hours": 0}
    assert sorted(built.samples("dos", dos=settings)["hour"]) == expected
    assert 15 < len(expected) < 60
    attrition = built.table("dos/attrition.csv")
    assert attrition["step"][2] == "no vasopressor in that hour"
    assert attrition["paper_samples"].null_count() == len(attrition)

    either = [{"odd": "map_median_last1h > 80 OR lactate_latest_6h >= 5 and map_median_last1h < 65"}]
    built.samples("dos", dos=settings | {"discordant": [{"any": "sofa_total >= 0"}]})
    pressure, lactate = pl.col("map_median_last1h"), pl.col("lactate_latest_6h")
    wanted = built.table("dos/pool.parquet").filter((pressure > 80) | ((lactate >= 5) & (pressure < 65)))
    built.samples("dos", dos=settings | {"discordant": either})
    assert built.table("dos/pool.parquet").equals(wanted)
    assert (wanted["map_median_last1h"] < 65).any()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("discordant: [sick: label > 0]", "step 'sick': 'label' is no numeric feature"),
        ("discordant: [high: lactate_latest_6 > 2]", "Did you mean 'lactate_latest_6h'"),
        ("discordant: [next: lead(sofa_total) > 2]", "is no comparison"),
        ("discordant: [pool: sofa_total > 2]", "another step is called 'pool'"),
        ("discordant: [calm: 'pain_max_last1h < {max_pain}']", "is no comparison"),
        ("discordant: [{}]", "has no step"),
        ("max_pain: 2", "unknown key 'dos.max_pain'"),
    ],
)
def test_a_faulty_rule_is_explained(tmp_path, monkeypatch, keys, message):
    monkeypatch.chdir(tmp_path)
    Path("config/tasks").mkdir(parents=True)
    Path("config/tasks/mine.yaml").write_text(f"{{extends: dos_lactate, dos: {{{keys}}}}}")
    with pytest.raises(InputError, match=f"mine.yaml: .*{message}"):
        task("mine")
