"""What a model is given at a moment does not rest on later data, or the run is refused, or each row says so."""

import random
from pathlib import Path

import polars as pl
import pytest
import yaml
from polars.testing import assert_frame_equal

from icubench.config.protocols import load_protocol
from icubench.config.tasks import TaskSpec
from icubench.config.variables import choose, named_by
from icubench.core import queries
from icubench.core.errors import InputError
from icubench.core.schemas import KEY
from icubench.plan import hindsight
from icubench.plan.plan import load_plan
from icubench.tasks.cohort import CohortJob
from icubench.tasks.enough import require_enough
from icubench.tasks.labels import from_sql, mortality
from tests.data.pipeline import at, eicu_stays, exported, run

DAY = 24 * 60
MAPPED = {"lact": {"name": "Lactate", "unit": "mmol/L"}, "ventilated": "Vent"}
IN_ORDER = "over (partition by patient_id order by admission_time)"
OF_STAYS = "select stay_id, 0 as minute, {} as value from stays"
LACTATE = "from events where variable = 'lact'"
SOUND_VARIABLES = {
    "last_length": OF_STAYS.format(f"lag(los_hours) {IN_ORDER}"),
    "stays_so_far": OF_STAYS.format(f"count(*) {IN_ORDER}"),
    "highest": f"select stay_id, minute, known_minute, max(value) over (partition by stay_id order by known_minute) "
    f"as value {LACTATE}",
    "doubled": "select stay_id, hour, 2 * lact as value from hourly",
}
LEAKING_VARIABLES = {
    "all_stays": OF_STAYS.format("count(*) over (partition by patient_id)"),
    "next_length": OF_STAYS.format(f"lead(los_hours) {IN_ORDER}"),
    "died": OF_STAYS.format("died_icu"),
    "died_last_time": OF_STAYS.format(f"lag(died_hospital) {IN_ORDER}"),
    "before_admission": "select stay_id, -5 as minute, los_hours as value from stays",
    "at_the_draw": f"select stay_id, minute, value {LACTATE}",
    "revised": f"select stay_id, minute, known_minute, replaced_minute is not null as value {LACTATE}",
    "late_in_the_stay": "select stay_id, 30 as hour, los_hours as value from stays",
    "how_long": "select stay_id, minute, end_minute - minute as value from events where variable = 'ventilation'",
}
SOUND_COHORTS = [
    "age > 50",
    "stay_number = 1",
    "los_hours >= 6",
    f"stay_id in (select stay_id from stays qualify lag(los_hours) {IN_ORDER} > 30)",
]
LEAKING_COHORTS = [
    "los_hours >= 30",
    "stay_id in (select arg_max(stay_id, admission_time) from stays group by patient_id)",
    "patient_id in (select patient_id from stays group by all having count(*) > 1)",
    "patient_id not in (select patient_id from stays where died_icu)",
    f"stay_id in (select stay_id {LACTATE})",
]


def write(folder, **files):
    Path("config", folder).mkdir(parents=True, exist_ok=True)
    for name, settings in files.items():
        Path("config", folder, f"{name}.yaml").write_text(yaml.safe_dump(settings))


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def life(chance, patient):
    """Three stays of one hospital stay, and their events. Times are minutes on the patient's own clock."""
    stays, events, start, dies = [], [], 0, chance.random() < 0.5
    for number in range(3):
        stay, length = 10 * patient + number, chance.randint(20 * 60, 40 * 60)
        stays.append({"stay_id": stay, "start": start, "end": start + length, "died_icu": int(dies and number == 2)})
        for drawn in chance.sample(range(start, start + length), 4):
            for delay in chance.sample(range(5, 400), chance.randint(1, 2)):  # a second result revises the first
                events.append((stay, "Lactate", drawn, drawn + delay, None, chance.randint(1, 9)))
        began = start + chance.randrange(length)
        events.append((stay, "Vent", began, None, began + chance.randint(30, 900), 1))
        start += length + chance.randint(60, 3 * DAY)
    return [stay | {"died_hospital": int(dies)} for stay in stays], events


def with_another_future(chance, stays, events, moment):
    """The same up to the moment. Then the stay ends at another time, with other results, and none follows it."""
    *earlier, current = [stay for stay in stays if stay["start"] < moment]
    dies = 1 - current["died_hospital"]
    current = current | {"end": moment + chance.randint(1, 900), "died_icu": dies}
    kept = [
        (stay, name, time, result, end if end is None or end < moment else moment + chance.randint(1, 500), value)
        for stay, name, time, result, end, value in events
        if stay <= current["stay_id"] and (result or time) < moment
    ]
    draws = [time for stay, name, time, *_ in kept if stay == current["stay_id"] and name == "Lactate"]
    kept += [(current["stay_id"], "Lactate", time, moment + 9, None, 12) for time in (*draws, moment - 1)]
    return [stay | {"died_hospital": dies} for stay in (*earlier, current)], kept


def hospital(folder, lives, protocol="prospective"):
    def time(minute):
        return None if minute is None else at(minute)

    stays = [
        {"patient_id": patient, "age": 30 + 3 * patient, "admission": at(stay["start"]), "discharge": at(stay["end"])}
        | {key: stay[key] for key in ("stay_id", "died_icu", "died_hospital")}
        for patient, (own, _) in lives.items()
        for stay in own
    ]
    events = [
        (minute, name, value, {"stay_id": stay, "result_time": time(result), "end_time": time(end)})
        for _, own in lives.values()
        for stay, name, minute, result, end, value in own
    ]
    return exported(Path(folder).absolute(), events, stays, MAPPED, protocol)


def some_lives(seed):
    chance = random.Random(seed)
    return {patient: life(chance, patient) for patient in range(1, 17)}


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_later_data_changes_nothing_that_a_model_is_given_or_the_run_is_refused(seed):
    variables = SOUND_VARIABLES | LEAKING_VARIABLES
    write("variables", **{name: {"label": name, "sql": sql} for name, sql in variables.items()})
    chance, lives = random.Random(seed), some_lives(seed)
    moments = {patient: (chance.choice(stays), chance.randint(5, 18)) for patient, (stays, _) in lives.items()}
    others = {
        patient: with_another_future(chance, *lives[patient], stay["start"] + 60 * (hour + 1))
        for patient, (stay, hour) in moments.items()
    }
    worlds = hospital("one", lives), hospital("other", others)
    ends = pl.DataFrame([(stay["stay_id"], hour) for stay, hour in moments.values()], ["stay_id", "end"], orient="row")

    def so_far(rows):
        return rows.join(ends, on="stay_id").filter(pl.col("hour") <= pl.col("end")).sort(KEY)

    doors = {name: lambda world, name=name: world.hourly.select(*KEY, world.variable(name)) for name in variables}
    for where in (*SOUND_COHORTS, *LEAKING_COHORTS):
        doors[where] = lambda world, where=where: world.samples("mortality", window_hours=6, where=where).select(KEY)
    doors["the hourly table"] = lambda world: world.hourly
    refused = set()
    for name, door in doors.items():
        try:
            given = [so_far(door(world)) for world in worlds]
        except InputError as error:
            assert "looks ahead" in str(error)
            refused.add(name)
        else:
            assert_frame_equal(*given)
            assert given[0].drop_nulls(name if name in variables else "hour").height
    assert refused == {*LEAKING_VARIABLES, *LEAKING_COHORTS}


def test_a_variable_that_is_the_outcome_is_refused_under_yaib_too_unless_it_says_hindsight():
    died = {"label": "", "sql": LEAKING_VARIABLES["died"]}
    write("variables", died=died, declared=died | {"hindsight": True})
    built = hospital("one", some_lives(0), "yaib")
    with pytest.raises(InputError, match="looks ahead"):
        built.variable("died")
    assert built.variable("declared").sum() == built.stays["died_icu"].sum() > 0


def test_each_declared_exception_stands_on_its_rows_and_is_taken_only_by_name():
    Path("extra.csv").write_text("stay_id,dose\n1,2\n")
    from_table = {"sql": "select stay_id, 0 as minute, dose as value from extra", "tables": {"extra": "extra.csv"}}
    variables = {"ahead": {"sql": LEAKING_VARIABLES["died"], "hindsight": True}, "given": from_table}
    variables |= {"twice": {"sql": "select stay_id, hour, 2 * ahead as value from hourly"}}
    variables |= {
        "sound": {"sql": SOUND_VARIABLES["doubled"]},
        "cvp": {"items": {"eicu": [{"table": "vitalperiodic", "column": "cvp"}]}},
    }
    write("variables", **{name: {"label": name} | each for name, each in variables.items()})
    models = {"plain": ["available"], "named": ["pulse", "twice", "given"]}
    write("models", **{name: {"extends": "lightgbm", "variables": each} for name, each in models.items()})
    write(
        "tasks",
        long={"extends": "aki", "where": "los_hours >= 48 and patient_id <> 'P17'", "hindsight": True},
        listed={"extends": "aki", "where": "stay_id in (select stay_id from ids)", "tables": {"ids": "extra.csv"}},
    )
    same = {"source": "mimic_iv", "synthetic": {}}
    datasets = [{"name": "a", **same}, {"name": "b", **same, "protocol": "yaib"}]
    plan = load_plan(
        overrides={"datasets": datasets, "tasks": ["aki", "long", "listed", "dos"], "models": [*models, "lightgbm"]}
    )
    rows = [row for row in plan.evaluation.aggregate().spec.rows if row.trained_on == row.dataset]
    notes = {(row.model, row.task, row.dataset): " ".join(row.notes) for row in rows}
    assert notes["plain", "aki", "a"] == ""
    assert "variable ahead" in notes["named", "aki", "a"] and "table extra" in notes["named", "aki", "a"]
    assert notes["plain", "long", "a"] == hindsight.OF_THE_TASK
    assert "table ids" in notes["plain", "listed", "a"]
    assert "YAIB" in notes["plain", "aki", "b"] and "CARE" in notes["lightgbm", "dos", "a"]
    assert set(plan.fitted.variables("plain", "aki", "a")) & set(variables) == {"sound"}
    assert set(choose("all", "")) & set(variables) == {"sound", "cvp"}


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("stay_id in (select stay_id from events where variable = 'ventilation')", {2: 1, 3: 0}),
        ("stay_id not in (select stay_id from events where variable = 'ventilation')", {2: 0, 3: 1}),
        ("sepsis_onset_minute is not null", {2: 1, 3: 0}),
        ("los_hours < 35", {1: 0, 2: 0, 3: 1}),
        ("stay_id in (from judged)", {1: 1, 2: 0, 3: 0}),
    ],
)
def test_an_outcome_that_lies_within_the_window_gives_no_sample(tmp_path, label, expected):
    Path("judged.csv").write_text("stay_id\n1\n")
    starts = {1: DAY - 1, 2: DAY}
    stays = [{"stay_id": stay, "sepsis_onset": at(start)} for stay, start in starts.items()]
    events = [(start, "Vent", "yes", {"stay_id": stay}) for stay, start in starts.items()]
    built = exported(tmp_path, events, [*stays, {"stay_id": 3, "discharge": at(1800)}], {"ventilated": "Vent"})
    tables = {"judged": "judged.csv"} if "judged" in label else {}
    samples = built.samples("outcome", label=f"select stay_id, {label} as label from stays", tables=tables)
    assert dict(samples.select("stay_id", "label").rows()) == expected
    assert built.table("outcome/attrition.csv")["stays"].to_list()[-1] == len(expected)


def test_a_sources_column_is_known_later_unless_its_file_lists_it(tmp_path):
    Path("two_columns.py").write_text(
        "import polars as pl\n"
        "def read(path):\n"
        "    stays = pl.DataFrame({'stay_id': [1, 2], 'los_hours': 30, 'died_icu': 0, 'ward': [1, 2], 'days': 9})\n"
        "    return stays, pl.DataFrame({'stay_id': [1, 2], 'minute': 5, 'variable': 'hr', 'value': 80})\n"
    )
    columns = {"ward": "number", "days": "number"}
    write("sources", mine={"kind": "two_columns.read", "columns": columns, "known_at_admission": ["ward"]})
    Path("raw").mkdir()
    built = run("mine", "raw", tmp_path / "out")
    assert built.samples("mortality", exclusions=False, where="ward = 2")["stay_id"].to_list() == [2]
    with pytest.raises(InputError, match="known_at_admission"):
        built.samples("mortality", exclusions=False, where="days > 2")


def test_whether_a_stay_of_eicu_charts_drugs_is_known_later(tmp_path):
    built = eicu_stays(tmp_path, medication=[{"drugstartoffset": 4000, "drugstopoffset": 4100, "drugname": "aspirin"}])
    with pytest.raises(InputError, match="looks ahead"):
        built.samples("mortality", where="charts_drugs")


@pytest.mark.parametrize(
    "test",
    [
        "variable = 'ventilation'",
        "variable like 'ventilation'",
        "'ventilation' = e.variable",
        "\"Variable\" ilike 'VENTIL%'",
        "upper(variable) in ('VENTILATION')",
        "variable in ['ventilation']",
        "regexp_matches(variable, '^ventil') /* variable = 'hr' */",
        "variable in (select unnest(['ventilation']))",
    ],
)
def test_a_hospital_that_charts_no_ventilation_is_left_out_however_the_query_names_it(tmp_path, test):
    patients = [{"patientunitstayid": stay, "hospitalid": hospital} for stay, hospital in ((1, 1), (2, 1), (3, 2))]
    setting = {"respchartoffset": 1230, "respchartvaluelabel": "PEEP", "respchartvalue": "5"}
    built = eicu_stays(tmp_path, patients, respiratorycharting=[setting])
    samples = built.samples("onset", onset=f"select stay_id, minute from events as e where {test}")
    assert dict(samples.select("stay_id", "onset_hour").rows()) == {1: 20, 2: None}


@pytest.mark.parametrize(
    "test",
    [
        "variable like 'lactat%'",
        "'lactat%' = variable",
        "variable in ('hr', 'lactat%')",
        "variable in ['lactat%', 'hr']",
    ],
)
def test_a_misspelt_variable_is_found_in_any_condition(test):
    assert queries.unknown_variables(f"from events where value > 1 and {test}", ["hr", "lact"]) == ["lactat%"]


def test_a_hospital_that_charts_no_infusions_is_left_out_for_a_drug_of_your_own(tmp_path):
    items = {"eicu": [{"table": "infusiondrug", "pattern": "^propofol"}]}
    write("variables", propofol={"label": "", "unit": "mcg/kg/min", "span": "rate", "items": items})
    patients = [{"patientunitstayid": stay, "hospitalid": hospital} for stay, hospital in ((1, 1), (2, 1), (3, 2))]
    drip = {"infusionoffset": 1230, "drugname": "Propofol (mcg/kg/min)", "drugrate": "20"}
    built = eicu_stays(tmp_path, patients, infusiondrug=[drip])
    built.variable("propofol")
    task = TaskSpec(kind="onset", onset="select stay_id, minute from events where variable like 'propo%'")
    from_sql.build(
        CohortJob(
            built.folder,
            built.folder / "mine",
            task,
            load_protocol("prospective"),
            0,
            user_variables=named_by(task.onset),
        )
    )
    assert dict(built.table("mine/samples.parquet").select("stay_id", "onset_hour").rows()) == {1: 20, 2: None}


def test_each_shared_patients_later_stay_is_left_out_on_whichever_side_it_lies(tmp_path):
    def stay(number, patient, day):
        times = {"admission": at(day * DAY), "discharge": at(day * DAY + 2400)}
        return {
            "stay_id": number,
            "patient_id": patient,
            "sex": "FM"[patient % 2],
            "age": 30 + patient + day // 365,
        } | times

    early = [stay(number, number, 3 * number) for number in range(1, 11)] + [stay(11, 31, 2000)]
    late = [stay(number, number, 1100 + 3 * number) for number in range(31, 41)] + [
        stay(41, 1, 1500),
        stay(42, 2, 1600),
    ]
    built = {name: exported(tmp_path / f"raw_{name}", stays=stays) for name, stays in (("a", early), ("b", late))}
    for name, each in built.items():
        each.folder = each.folder.rename(tmp_path / name)
    task, protocol = TaskSpec(kind="mortality"), load_protocol("prospective")
    for name, other, kept in (("a", "b", range(1, 11)), ("b", "a", range(31, 41))):
        mortality.build(CohortJob(tmp_path / name, tmp_path / name / "mortality", task, protocol, 0, linked=[other]))
        assert built[name].table("mortality/samples.parquet")["stay_id"].to_list() == list(kept)
        assert (
            built[name].table("mortality/attrition.csv").filter(step=f"no earlier stay in {other}")["stays"].item()
            == 10
        )
        assert built[name].table("mortality/split.json")["apart_from"] == [other]


def test_labs_alone_stop_the_run_with_the_step_and_its_remedy(tmp_path):
    stays = [{"stay_id": stay, "discharge": at(2400 if stay > 1 else DAY - 10)} for stay in range(1, 21)]
    events = [(30, "Lactate", 2, {"stay_id": stay["stay_id"]}) for stay in stays]
    built = exported(tmp_path, events, stays, {"lact": MAPPED["lact"], "hr": None})
    built.samples("mortality")
    with pytest.raises(
        InputError, match=r"'4 or more hours with a measurement so far' keeps 0 of 19.*exclusions: false"
    ):
        require_enough(built.folder / "mortality", [])
    assert built.samples("mortality", exclusions=False)["stay_id"].to_list() == list(range(2, 21))
    require_enough(built.folder / "mortality", [])
