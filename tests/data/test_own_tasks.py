"""Tasks in SQL, from label files and from the user's code."""

import random
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
import yaml

from icubench.config.protocols import load_protocol
from icubench.config.reading import load_named
from icubench.config.tasks import TaskSpec
from icubench.core import record_views
from icubench.core.errors import InputError
from icubench.core.schemas import KEY
from icubench.core.sql import Session
from icubench.plan.plan import load_plan
from icubench.synthetic.layouts import generate
from icubench.tasks.export import export
from tests.data.pipeline import at, eicu_stays, exported, run

HIGH_LACTATE = "select stay_id, minute from events where variable = 'lact' and value > 4"
LACTATE = {"lact": {"name": "Lactate", "unit": "mmol/L"}}


@pytest.fixture(scope="module")
def mimic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mimic")
    generate("mimic_iv", 80, 0, folder / "raw")
    return run("mimic_iv", folder / "raw", folder / "out", shards=2)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def notes(built, kind):
    return " ".join(built.table(f"{kind}/split.json").get("notes", []))


def steps(built, kind):
    return {step: (stays, samples) for step, stays, samples, *_ in built.table(f"{kind}/attrition.csv").rows()}


def plan_of(task, datasets=("a",)):
    Path("config/tasks").mkdir(parents=True, exist_ok=True)
    Path("config/tasks/mine.yaml").write_text(yaml.safe_dump(task))
    listed = [{"name": name, "source": "mimic_iv", "synthetic": {}} for name in datasets]
    return load_plan(overrides={"datasets": listed, "tasks": ["mine", "aki"], "models": []})


@pytest.mark.parametrize("seed", range(4))
def test_sql_tasks_equal_a_row_by_row_oracle(tmp_path, seed):
    chance = random.Random(seed)

    def minute(low, high):  # mostly on or beside the edge of an hour
        return 60 * chance.randint(low, high) + chance.choice([-1, 0, 0, 1, 30])

    stays = {stay: (chance.choice([16, 18, 40, 64, 65, 80]), minute(1, 39)) for stay in range(1, 61)}
    values = {(chance.choice(list(stays)), minute(-2, 41)): chance.choice([1, 4, 5]) for _ in range(120)}
    built = exported(
        tmp_path,
        [(when, "Lactate", value, {"stay_id": stay}) for (stay, when), value in values.items()],
        [{"stay_id": stay, "age": age, "discharge": at(length)} for stay, (age, length) in stays.items()],
        LACTATE,
    )
    positives = 0
    for _ in range(4):
        window, horizon, last = chance.randint(4, 12), chance.randint(1, 12), chance.randint(12, 45)
        youngest, oldest = chance.choice([0, 18, 40]), chance.choice([65, 90])
        common = {"window_hours": window, "min_age": youngest, "where": f"age < {oldest}"}
        hourly, once = [], []
        for stay, (age, length) in stays.items():
            high = [when for (whose, when), value in values.items() if whose == stay and value > 4 and when <= length]
            for hour in range(window - 1, last + 1):
                end = 60 * (hour + 1)
                if youngest <= age < oldest and end <= length:
                    once += [(stay, hour, int(length > 20 * 60))] * (hour == window - 1)
                    if not any(when < end for when in high):
                        hourly.append((stay, hour, int(any(when < end + 60 * horizon for when in high))))
        onsets = built.samples("onset", onset=HIGH_LACTATE, horizon_hours=horizon, last_hour=last, **common)
        outcomes = built.samples("outcome", label="select stay_id, los_hours > 20 as label from stays", **common)
        positives += onsets["label"].sum()
        assert onsets.select(*KEY, "label").rows() == hourly
        assert outcomes.select(*KEY, "label").rows() == once
        assert steps(built, "onset")["before onset"] == (onsets["stay_id"].n_unique(), len(hourly))
        assert notes(built, "onset") == notes(built, "outcome") == ""
    assert positives


@pytest.mark.parametrize("protocol", ["prospective", "yaib"])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_aki_restated_as_a_label_file_has_the_same_samples_and_split(mimic, protocol, suffix):
    aki = mimic.samples("aki", protocol=load_protocol(protocol))
    restated = aki.select(*KEY, "label", "onset_hour").sample(fraction=1, shuffle=True, seed=0)
    getattr(restated, f"write_{suffix}")(f"mine.{suffix}")
    assert aki["label"].sum()
    assert mimic.samples("labels", file=f"mine.{suffix}", protocol=load_protocol(protocol)).equals(aki)
    assert mimic.table("labels/split.json") | {"cohort": None} == mimic.table("aki/split.json") | {"cohort": None}


def test_meds_labels_go_to_the_last_hour_that_had_ended(mimic):
    aki = mimic.samples("aki").select(*KEY, "label", "split")
    export(mimic.folder / "stays.parquet", mimic.folder / "aki/samples.parquet", Path("meds"))
    for later in (timedelta(0), timedelta(microseconds=1), timedelta(minutes=59)):
        labels = pl.read_parquet("meds/labels.parquet").with_columns(pl.col("prediction_time") + later)
        for number, shard in enumerate(labels.iter_slices(2000)):
            shard.write_parquet(f"shards/train/{number}.parquet", mkdir=True)
        assert mimic.samples("labels", file="shards").select(aki.columns).equals(aki)


def test_every_unusable_row_of_a_label_file_is_counted(tmp_path, caplog):
    built = exported(tmp_path, stays=[{}, {"stay_id": 2, "age": 10}])
    rows = ["1,10,TRUE", "1,1.1E+01,0.0", "1,10,1", "9,10,1", "1,12,", "1,2,1", "1,500,0", "1,45,0", "2,10,0"]
    Path("mine.csv").write_text("\n".join(["Stay_ID,hour,label", *rows]))
    assert built.samples("labels", file="mine.csv").select("hour", "label").rows() == [(10, 1), (11, 0)]
    assert list(dict.fromkeys(count for _, count in steps(built, "labels").values())) == [9, 8, 7, 6, 4, 3, 2]
    assert caplog.text.count("rows of mine.csv") == 5
    for bad, message in (
        ("1,10,0", "lines 2 and 3 give one stay and hour both labels"),
        ("1,10.5,0", r"line 3: '10\.5' is no hour"),
        ("1,11,0.7", r"line 3: '0\.7' is no label"),
        (",11,0", "line 3 has no stay_id"),
    ):
        Path("mine.csv").write_text(f"stay_id,hour,label\n1,10,1\n{bad}")
        with pytest.raises(InputError, match=message):
            built.samples("labels", file="mine.csv")


def test_a_function_gives_samples_as_a_file_does(mimic):
    Path("fast_pulse.py").write_text(
        "def labels(records, over):\n"
        "    return records.query(f'select stay_id, hour - 1 as hour, hr > {over} as label from hourly')\n"
    )
    samples = mimic.samples("fast_pulse.labels", params={"over": 90})
    following = samples.with_columns(pl.col("hour") + 1).join(mimic.hourly, on=KEY)
    assert samples.height == following.height > 100
    assert (following["label"] == (following["hr"] > 90)).all()


@pytest.mark.parametrize(
    ("where", "looks_ahead"),
    [
        ("age >= 65 -- the old", False),
        ("los_hours >= 6", False),
        ("stay_id in (select stay_id from events where variable = 'hr' and value > 90 and minute < 360)", False),
        ("stay_id in (select stay_id from hourly where hr > 90 and hour <= 5)", False),
        ("los_hours >= 48", True),
        ("los_minutes < 3000", True),
        ("not died_hospital", True),
        ("stay_id not in (select stay_id from events where variable = 'hr' and value > 100)", True),
        ("stay_id in (select stay_id from hourly where hr > 90 and hour = 6)", True),
    ],
)
def test_a_where_that_looks_ahead_is_refused(mimic, where, looks_ahead):
    declared = mimic.samples("onset", onset=HIGH_LACTATE, where=where, hindsight=True)
    if looks_ahead:
        with pytest.raises(InputError, match=r"'where' looks ahead.*hindsight: true"):
            mimic.samples("onset", onset=HIGH_LACTATE, where=where)
    else:
        assert mimic.samples("onset", onset=HIGH_LACTATE, where=where).equals(declared)


def test_a_label_that_picks_its_stays_by_later_data_is_named(mimic):
    for condition, looks_ahead in (("los_hours > 48", True), ("age > 60", False)):
        mimic.samples("outcome", label=f"select stay_id, los_hours > 72 as label from stays where {condition}")
        assert ("later data decides" in notes(mimic, "outcome")) == looks_ahead
        mimic.samples("labels", rows=f"select stay_id, 10 as hour, died_icu as label from stays where {condition}")
        assert ("later data decides" in notes(mimic, "labels")) == looks_ahead


@pytest.mark.parametrize("kind", ["mortality", "sepsis", "dos"])
def test_each_where_of_a_bundled_task_is_a_row_of_attrition(mimic, kind):
    chosen = mimic.stays.filter(pl.col("age") >= 50, pl.col("stay_id") % 2 == 0).select("stay_id")
    mimic.stays.select("stay_id").filter(pl.col("stay_id") % 2 == 0).write_csv("even.csv")
    expected = mimic.samples(kind).join(chosen, on="stay_id", how="semi").select(*KEY, "label")
    where = [{"aged 50 or more": "age >= 50"}, "stay_id in (from even)"]
    assert mimic.samples(kind, where=where, tables={"even": "even.csv"}).select(*KEY, "label").equals(expected)
    assert (
        expected.height
        and steps(mimic, kind)["aged 50 or more"] > steps(mimic, kind)["the task's `where`, condition 2"]
    )
    assert not any("even" in step or ">=" in step for step in steps(mimic, kind))


def test_a_hospital_that_charts_no_ventilation_gives_no_negatives(tmp_path):
    patients = [{"patientunitstayid": stay, "hospitalid": hospital} for stay, hospital in ((1, 1), (2, 1), (3, 2))]
    setting = {"respchartoffset": 1230, "respchartvaluelabel": "PEEP", "respchartvalue": "5"}
    built = eicu_stays(tmp_path, patients, respiratorycharting=[setting])
    samples = built.samples(**load_named(TaskSpec, "tasks", "ventilation", "").model_dump())
    assert dict(samples.select("stay_id", "onset_hour").rows()) == {1: 20, 2: None}


def test_a_variable_that_the_dataset_lacks_gives_no_negatives(tmp_path):
    built = exported(tmp_path)
    assert built.samples("onset", onset=HIGH_LACTATE).is_empty()
    assert "has no lact" in notes(built, "onset")
    label = "select stay_id, count(*) filter (lact > 4 and hr > 0) > 0 as label from hourly group by all"
    assert built.samples("outcome", label=label).is_empty()
    assert built.samples("onset", onset=HIGH_LACTATE.replace("lact", "hr").replace("4", "200")).height


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"kind": "onset", "onset": "selec 1"}, r"'onset': Parser Error"),
        ({"kind": "onset", "onset": "select stay_id, minut from events"}, r"(?s)'onset': Binder Error.*minute"),
        ({"kind": "onset", "onset": "select stay_id, min(minute) from events group by 1"}, "Name two of its columns"),
        ({"kind": "outcome", "label": "select stay_id, sex as label from stays"}, "label is of type VARCHAR"),
        ({"kind": "outcome", "label": "from 'config/config.yaml'"}, "'label': "),
        ({"extends": "aki", "where": "agee > 3"}, "'where': Binder Error"),
        ({"kind": "onset", "onset": "from events where variable = 'lactat'"}, "Did you mean 'lact'"),
        ({"kind": "onset"}, "'onset' is missing"),
        ({"kind": "onsett"}, "Did you mean 'onset'"),
        ({"kind": "labels", "file": "none.csv"}, "none.csv does not exist"),
        ({"kind": "outcome", "label": "from stays", "horizon_hours": 3}, "'horizon_hours' applies only to"),
        ({"kind": "aki", "tables": {"idle": "a.csv"}}, "named by none"),
        ({"kind": "nowhere.labels"}, "no module 'nowhere'"),
    ],
)
def test_a_faulty_task_is_explained_at_planning(task, message):
    with pytest.raises(InputError, match=message) as raised:
        plan_of(task)
    assert str(raised.value).startswith("config/tasks/mine.yaml")


def test_the_views_of_planning_have_the_columns_of_the_data(mimic):
    empty = record_views.without_rows([])
    with Session(empty) as planned, Session(record_views.whole(mimic.folder)) as real:
        for name in ("stays", "events"):
            assert planned.columns(f"from {name}", "").keys() == real.columns(f"from {name}", "").keys()


def test_a_task_reruns_for_its_files_but_not_for_its_question():
    def keys(text, **more):
        Path("a.csv").write_text(text)
        plan = plan_of({"kind": "labels", "file": "{dataset}.csv", "datasets": ["a"], **more}, ("a", "b"))
        assert ("b", "mine") not in plan.cells
        return plan.data.cohort("a", "mine").key, plan.data.cohort("a", "aki").key

    first, edited = keys("one"), keys("another")
    assert first == keys("one", question="a fall", horizon_hours=4)
    assert (first[0] != edited[0], first[1]) == (True, edited[1])


def test_planning_loads_duckdb_only_for_sql():
    code = (
        "import sys; from icubench.plan.plan import load_plan;"
        "load_plan(); assert 'duckdb' not in sys.modules;"
        "load_plan(overrides={'tasks': ['circulatory_failure', 'ventilation', 'long_stay']});"
        "assert {'duckdb', 'polars', 'numpy', 'pyarrow', 'pandas'} & set(sys.modules) == {'duckdb'}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_circulatory_failure_needs_both_signs_within_an_hour(tmp_path):
    signs = {1: (600, 660), 2: (600, 661), 3: (790, 730)}  # minutes of a high lactate and of a low pressure
    events = [(lactate, "Lactate", 3, {"stay_id": stay}) for stay, (lactate, _) in signs.items()]
    events += [(pressure, "MAP", 60, {"stay_id": stay}) for stay, (_, pressure) in signs.items()]
    variables = LACTATE | {"map": {"name": "MAP", "unit": "mmHg"}}
    built = exported(tmp_path, events, [{"stay_id": stay} for stay in signs], variables)
    samples = built.samples(**load_named(TaskSpec, "tasks", "circulatory_failure", "").model_dump())
    assert dict(samples.select("stay_id", "onset_hour").rows()) == {1: 11, 2: None, 3: 13}
    assert "has no dobutamine" in notes(built, "onset")
