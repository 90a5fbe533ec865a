"""Invented stays whose right label is plain."""

import itertools

import polars as pl
import pytest
from pydantic import ValidationError

from icubench.config.protocols import load_protocol
from icubench.config.tasks import TaskSpec
from icubench.core.errors import InputError
from icubench.plan.tasks import TaskPlan
from icubench.sources.chronology import AFTER_DEATH, AFTER_HOSPITAL, BACKWARDS, OVERLAP
from icubench.sources.quality import NO_KIDNEY_VALUES, NO_WEIGHT
from icubench.synthetic import layouts
from icubench.synthetic.patients import Population, population
from tests.data.pipeline import at, eicu_stays, exported, hirid_stay, meds_subject, mimic_stay, run_tables

FOLEY, CREATININE, PLATELETS, HOUR = 226559, 50912, 51265, 60
TASKS = ("mortality", "aki", "sepsis")
PULSE = {"itemid": 220045, "valuenum": 80.0}


def labels(built, kind="mortality", **settings):
    return dict(built.samples(kind, **settings).select("stay_id", "label").rows())


def death(minute):
    return [{"hospital_expire_flag": 1, "deathtime": at(minute)}]


@pytest.mark.parametrize("ward", ["Medicine", "Med/Surg", "Neurology", "Surgery/Trauma", "PACU"])
def test_a_death_on_a_ward_is_no_icu_death_though_a_stay_began_under_its_name(tmp_path, ward):
    stay = {"first_careunit": "MICU", "intime": at(0), "outtime": at(40 * HOUR)}
    moves = [("admit", "MICU", 0), ("transfer", ward, 40), ("discharge", None, 98)]
    built = mimic_stay(
        tmp_path,
        icustays=[stay, stay | {"subject_id": 2, "hadm_id": 20, "stay_id": 200, "first_careunit": ward}],
        admissions=death(98 * HOUR),
        transfers=[{"eventtype": event, "careunit": unit, "intime": at(hour * HOUR)} for event, unit, hour in moves],
    )
    assert (labels(built), labels(built, death="hospital")) == ({100: 0}, {100: 1})


@pytest.mark.parametrize(
    ("hour", "moves", "label"),
    [(39, [], 1), (41, [], 1), (98, [], 0), (41, [("transfer", 40)], 0), (60, [("discharge", 40)], 1)],
)
def test_a_death_recorded_after_the_stay_is_its_own_unless_the_patient_had_left(tmp_path, hour, moves, label):
    transfers = [{"eventtype": event, "intime": at(when * HOUR)} for event, when in moves]
    assert labels(mimic_stay(tmp_path, admissions=death(hour * HOUR), transfers=transfers)) == {100: label}


def test_a_mortality_horizon_counts_only_the_deaths_within_it(tmp_path):
    dead, left = {"hospitaldischargestatus": "Expired"}, {"unitdischargeoffset": 30 * HOUR}
    patients = [dead | {"unitdischargestatus": "Expired", "unitdischargeoffset": m} for m in (48 * HOUR, 48 * HOUR + 1)]
    patients += [dead | left | {"hospitaldischargeoffset": hour * HOUR} for hour in (40, 90)]
    built = eicu_stays(tmp_path, [patient | {"patientunitstayid": stay} for stay, patient in enumerate(patients, 1)])
    assert labels(built) == {1: 1, 2: 1, 3: 0, 4: 0}
    assert labels(built, horizon_hours=24) == {1: 1, 2: 0, 3: 0, 4: 0}
    assert labels(built, horizon_hours=24, death="hospital") == {1: 1, 2: 0, 3: 1, 4: 0}


def test_an_export_times_an_icu_death_at_discharge_and_needs_the_time_of_any_other(tmp_path):
    stays = [{"died_icu": 1, "died_hospital": 0}, {"stay_id": 2, "died_hospital": 1}]
    built, task = exported(tmp_path / "a", stays=stays), {"horizon_hours": 24, "death": "hospital"}
    assert [labels(built, horizon_hours=hours)[1] for hours in (15, 16)] == [0, 1]
    assert "death_time" in TaskPlan([built.dataset], {"t": TaskSpec(kind="mortality", **task)}, 0).why_not("test", "t")
    timed = exported(tmp_path / "b", stays=[stays[0], stays[1] | {"death_time": at(45 * HOUR)}])
    assert labels(timed, **task) == {1: 1, 2: 1}


@pytest.mark.parametrize("keys", [{"death": "icu"}, {"death": "hospital"}, {"dos": {}}])
def test_a_key_of_another_kind_is_refused(keys):
    with pytest.raises(ValidationError, match="applies only to kind"):
        TaskSpec(kind="aki", **keys)


def mixed(**choices):
    return load_protocol("prospective").model_copy(update=choices)


@pytest.mark.parametrize("minute", [40 * HOUR + 10, 43 * HOUR])
def test_an_injury_after_the_discharge_is_no_onset_when_eligibility_sees_the_whole_stay(tmp_path, minute):
    built = mimic_stay(tmp_path, labs=[(0, CREATININE, 0.8), (minute, CREATININE, 1.6)])
    samples = built.samples("aki", protocol=mixed(eligibility="whole_stay"))
    assert samples.select("hour", "label").rows() == [(hour, 0) for hour in range(5, 41)]


def test_every_mix_of_choices_labels_the_planted_onsets_that_lie_in_the_stay(tmp_path):
    people = population(30, 5)
    # Every other stay ends two hours before its kidneys fail, while its labs go on.
    cut = pl.when(pl.col("stay") % 2 == 0).then((pl.col("aki_onset") - 2) * HOUR + 30)
    stays = people.stays.with_columns(minutes=pl.coalesce(cut, "minutes"), died=False)
    built = run_tables("mimic_iv", layouts.mimic_iv(Population(stays, people.events)), tmp_path)
    onset = pl.when(pl.col("aki_onset") * HOUR < pl.col("minutes")).then("aki_onset")
    planted = stays.select(stay_id=pl.col("stay") + layouts.FIRST_ID, ahead=onset, last=pl.col("minutes") // HOUR)
    choices = {
        "eligibility": ("so_far", "whole_stay"),
        "onset_labels": ("before", "around"),
        "urine_criterion": ("kdigo", "yaib"),
        "split": ("patients_by_time", "stays_by_id"),
    }
    for mix in itertools.product(*choices.values()):
        protocol = mixed(**dict(zip(choices, mix, strict=True)))
        samples = built.samples("aki", protocol=protocol).join(planted, on="stay_id")
        ahead = samples["ahead"] - samples["hour"]
        assert samples["label"].to_list() == (ahead <= 6).fill_null(False).to_list()
        assert ahead.min() == (1 if protocol.onset_labels == "before" else -6)
        assert (samples["hour"] <= samples["last"]).all()


@pytest.mark.parametrize(("weights", "onset"), [([(224639, 80.0)], 15), ([(226531, 176.4)], 15), ([], None)])
def test_oliguria_is_judged_by_any_weight_and_counted_without_one(tmp_path, weights, onset):
    chart = [PULSE | {"charttime": at(hour * HOUR)} for hour in range(40)]
    chart += [{"charttime": at(600), "itemid": item, "valuenum": value - 0.1} for item, value in weights]
    urine = [(hour * HOUR, FOLEY, 80 * (hour < 12)) for hour in range(40)]
    built = mimic_stay(tmp_path, chartevents=chart, output=urine)
    assert built.onsets("aki") == ({100: onset} if weights else {})
    assert built.samples("aki")["hour"].min() == (10 if weights else None)
    assert built.dropped(NO_WEIGHT) == built.dropped(NO_KIDNEY_VALUES) == (not weights)


def test_eicu_takes_a_weight_from_the_fluid_chart(tmp_path):
    cells = [(hour, "Urine", 80.0 * (hour < 12)) for hour in range(40)] + [(3, "Bodyweight (kg)", 80.0)]
    chart = [{"intakeoutputoffset": hour * HOUR, "celllabel": name, "cellvaluenumeric": v} for hour, name, v in cells]
    assert eicu_stays(tmp_path, [{"admissionweight": None}], intakeoutput=chart).onsets("aki") == {1: 15}


def test_an_empty_discharge_status_gives_no_label_and_is_counted(tmp_path, caplog):
    patients = [{"unitdischargestatus": None}, {"patientunitstayid": 2, "hospitaldischargestatus": None}]
    built = eicu_stays(tmp_path / "a", patients)
    assert (labels(built), labels(built, death="hospital")) == ({2: 0}, {1: 0})
    assert built.table("mortality/attrition.csv")["stays"].to_list()[-2:] == [2, 1]
    assert built.dropped("kept: no ICU outcome, so no such label") == 1
    assert "outcome is not recorded" in caplog.text
    assert labels(eicu_stays(tmp_path / "b", patients, protocol="yaib")) == {1: 0, 2: 0}


def test_no_source_takes_a_missing_outcome_for_survival(tmp_path):
    for built in (
        hirid_stay(tmp_path / "a", status=None),
        mimic_stay(tmp_path / "b", admissions=[{"hospital_expire_flag": None}]),
        mimic_stay(tmp_path / "c", admissions=[{"hadm_id": 11, "hospital_expire_flag": 0}]),
        exported(tmp_path / "d", stays=[{"died_icu": None}]),
        exported(tmp_path / "e", stays=[{"died_icu": 0, "death_time": at(2000)}]),
    ):
        assert not labels(built)
        assert built.table("mortality/attrition.csv")["stays"].to_list()[-2:] == [1, 0]


def assert_left_out(built, stay, reason):
    assert all(stay not in labels(built, kind) for kind in TASKS)
    assert built.dropped(reason) == 1


ALIVE = {"hospital_expire_flag": 0}


@pytest.mark.parametrize(
    ("tables", "reason"),
    [
        ({"admissions": [ALIVE, death(-1)[0] | {"hadm_id": 9}]}, AFTER_DEATH),
        ({"patients": [{"anchor_age": 60, "anchor_year": 2150, "dod": at(-14 * HOUR - 1440)}]}, AFTER_DEATH),
        ({"admissions": [ALIVE | {"dischtime": at(-3000)}]}, AFTER_HOSPITAL),
        ({"icustays": [{"intime": at(0), "outtime": at(-5)}]}, BACKWARDS),
    ],
)
def test_a_mimic_stay_whose_times_cannot_be_so_has_no_samples(tmp_path, tables, reason):
    assert_left_out(mimic_stay(tmp_path, **tables), 100, reason)


@pytest.mark.parametrize(("start", "died", "reason"), [(2401, 1, AFTER_DEATH), (1200, 0, OVERLAP)])
def test_an_exported_stay_after_the_patients_death_or_inside_another_has_no_samples(tmp_path, start, died, reason):
    second = {"stay_id": 2, "patient_id": "A", "admission": at(start), "discharge": at(start + 2400)}
    built = exported(tmp_path, stays=[{"patient_id": "A", "died_icu": died}, second])
    assert labels(built) == {1: died}
    assert 2 not in labels(built, "aki") and built.dropped(reason) == 1


@pytest.mark.parametrize(
    "later", [{"hospitaladmitoffset": -6001}, {"hospitaldischargeyear": 2015, "patienthealthsystemstayid": 8}]
)
def test_an_eicu_stay_after_the_patients_death_has_no_samples(tmp_path, later):
    first = {"uniquepid": "A", "patienthealthsystemstayid": 7, "hospitaladmitoffset": 0, "hospitaldischargeyear": 2014}
    built = eicu_stays(tmp_path, [first | {"unitdischargestatus": "Expired"}, first | later | {"patientunitstayid": 2}])
    assert labels(built) == {1: 1}
    assert_left_out(built, 2, AFTER_DEATH)


def test_hirids_urine_is_not_all_output(tmp_path):
    rates = [80 if hour < 12 else 5 for hour in range(40)]
    totals = itertools.accumulate(rate + 100 for rate in rates)
    rows = [
        (hour * HOUR, item, value)
        for item, values in ((10020000, rates), (30005110, totals))
        for hour, value in enumerate(values)
    ]
    built = hirid_stay(tmp_path, rows)
    assert (built.onsets("aki"), built.values("urine")) == ({1: 15}, dict(enumerate(rates)))


@pytest.mark.parametrize(
    ("drug", "dose", "onset"), [(1000760, 1, None), (1000426, 1, None), (1000233, 1, 14), (1000233, 0, None)]
)
def test_hirids_antibiotics_are_antibiotics_that_were_given(tmp_path, drug, dose, onset):
    course = [(hour * HOUR, drug, dose) for hour in range(15, 100, 8)]
    assert hirid_stay(tmp_path, [(0, 20000110, 200), (840, 20000110, 80)], course).onsets("sepsis") == {1: onset}


def test_an_eicu_order_without_a_name_is_told_by_its_class(tmp_path):
    orders = [(19, "IV", None), (19, "TOP", None), (19, "BOTH NARES", None), (38, "IV", None), (19, "IV", "BACITRACIN")]
    stays = [{"patientunitstayid": stay} for stay in range(1, 6)]
    course = {"drugstartoffset": 900, "drugstopoffset": 6000, "drughiclseqno": 1}
    platelets = [
        {"labresultoffset": m, "labname": "platelets x 1000", "labresult": v} for m, v in ((0, 200), (840, 80))
    ]
    built = eicu_stays(
        tmp_path,
        stays,
        medication=[
            stay | course | dict(zip(("gtc", "routeadmin", "drugname"), order, strict=True))
            for stay, order in zip(stays, orders, strict=True)
        ],
        lab=[stay | row for stay in stays for row in platelets],
    )
    assert built.onsets("sepsis") == {1: 14, 2: None, 3: None, 4: None, 5: None}


def test_an_order_that_was_stopped_before_it_began_is_no_dose(tmp_path):
    built = mimic_stay(
        tmp_path,
        labs=[(0, PLATELETS, 200), (900, PLATELETS, 80)],
        prescriptions=[{"starttime": at(960), "stoptime": at(900), "drug": "Cefepime"}],
        microbiologyevents=[{"charttime": at(900)}],
    )
    assert (built.onsets("sepsis"), built.dropped("order stopped before its start")) == ({100: None}, 1)


def doses(built, variable="abx"):
    return built.events().filter(variable=variable).sort("minute")


NO = ["nein", "Refused", "Not Administered", "Missed", "Hold", "Due", "Discontinued", "0 mg", "None", "-", "-1"]
YES = ["Given", "ja", "500 mg", "0,5 g", "1", None]


@pytest.mark.parametrize("source", ["table", "meds text", "meds code"])
def test_a_treatment_that_was_not_given_is_no_dose(tmp_path, source):
    words, variables = list(enumerate(NO + YES)), {"antibiotic": "Mero"}
    if source == "table":
        built = exported(tmp_path, [(minute, "Mero", word) for minute, word in words], variables=variables)
    else:
        rows = [(minute, "Mero", {"text_value": word}) for minute, word in words]
        if source == "meds code":
            rows = [(minute, f"Mero//{word}" if word else "Mero") for minute, word in words]
        built = meds_subject(tmp_path, [(0, "ICU_ADMISSION"), *rows, (600, "ICU_DISCHARGE")], variables)
    assert doses(built)["minute"].to_list() == list(range(len(NO), len(words)))
    assert built.dropped("marked as not given") == len(NO)


def test_an_unknown_word_is_an_error_until_the_mapping_says_what_it_means(tmp_path):
    events = [
        (1, "Mero", "verabreicht"),
        (2, "Mero", "abgesetzt"),
        (3, "Mero", "Mrs Example says that she is allergic"),
    ]
    given = {"events": events, "variables": {"antibiotic": "Mero"}}
    with pytest.raises(InputError, match=r"line 42: .*'verabreicht', 'abgesetzt', a longer text\. .*not_given"):
        exported(tmp_path, **given)
    assert doses(exported(tmp_path, **given, given=["Verabreicht"], not_given=["*"]))["minute"].to_list() == [1]


def test_a_pressor_that_is_held_has_stopped(tmp_path):
    variables = {"norepinephrine": {"name": "NE", "unit": "mcg/kg/min"}}
    built = exported(tmp_path, [(0, "NE", 0.2), (90, "NE", "held")], variables=variables)
    assert doses(built, "norepi").select("minute", "end_minute", "value").rows() == [(0, 89, 0.2), (90, 149, 0)]


def test_dos_weighs_each_pressure_by_the_time_for_which_it_stood(tmp_path):
    built = mimic_stay(tmp_path, chart=[(600, 220052, 60), (660, 220052, 83), (620, 223791, 0), (620, 228096, 0)])
    built.samples("dos")
    assert built.table("dos/pool.parquet").select("map_median_last1h", "map_low_minutes_last1h_thr65").rows() == [
        (60, 60)
    ]
