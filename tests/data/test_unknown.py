"""What a source did not record gives no sample, and never a negative one."""

import pytest

from icubench import bundled
from icubench.config.reading import read_yaml
from icubench.sources.quality import STEP_DOWN
from tests.data.pipeline import at, eicu_stays, exported, mimic_stay, run, run_tables

CREATININE, FOLEY, HOUR = 50912, 226559, 60
URINE = [(hour * HOUR, FOLEY, 80) for hour in range(12, 40)]


@pytest.mark.parametrize(
    ("given", "first"),
    [
        ({}, None),
        ({"labs": [(-3 * HOUR, CREATININE, 1)]}, 5),
        ({"labs": [(20 * HOUR, CREATININE, 1)]}, 20),
        ({"labs": [(20 * HOUR, CREATININE, 1, {"storetime": at(22 * HOUR)})]}, 22),
        ({"output": URINE}, 12),
        ({"output": URINE, "labs": [(8 * HOUR, CREATININE, 1)]}, 8),
    ],
)
def test_a_stay_has_no_aki_sample_until_its_kidneys_can_be_judged(tmp_path, given, first):
    hours = mimic_stay(tmp_path, **given).samples("aki")["hour"].to_list()
    assert hours == ([] if first is None else list(range(first, 40)))


def ventilated(built):
    return [hour for hour, value in built.values("ventilation").items() if value]


def onsets_of_ventilation(built):
    task = read_yaml(bundled.CONFIG / "tasks/ventilation.yaml")
    return dict(built.samples(**task).select("stay_id", "onset_hour").unique().rows())


def devices(*rows):
    name = {"nursingchartcelltypevalname": "O2 Admin Device"}
    return [name | {"nursingchartoffset": hour * HOUR, "nursingchartvalue": text} for hour, text in rows]


def test_a_ventilator_that_only_the_nurse_charts_is_an_onset(tmp_path):
    rows = devices((2, "venturi mask"), (20, "ventilator"), (22, "other"), (24, "Trach / vent"), (27, "nasal cannula"))
    # The second hospital's nurses chart a pulse, but never a device.
    pulse = {"patientunitstayid": 2, "nursingchartoffset": 0, "nursingchartcelltypevalname": "Heart Rate"}
    built = eicu_stays(tmp_path, [{}, {"patientunitstayid": 2, "hospitalid": 2}], nursecharting=[*rows, pulse])
    assert (onsets_of_ventilation(built), ventilated(built)) == ({1: 20}, list(range(20, 27)))


def test_eicus_care_plan_shows_ventilation_until_any_later_row(tmp_path):
    plan = [{"cplitemoffset": 20 * HOUR, "cplitemvalue": "Ventilated - with daily extubation evaluation"}]
    built = eicu_stays(tmp_path, careplangeneral=plan, nursecharting=devices((50, "RA")))
    assert ventilated(built) == list(range(20, 50))
    (tmp_path / "raw/careplangeneral.csv.gz").unlink()
    assert ventilated(run("eicu", tmp_path / "raw", tmp_path / "without")) == []


@pytest.mark.parametrize(("item", "text"), [(226732, "Bipap mask "), (229314, "NIV"), (227579, "5"), (223849, "SBT")])
def test_ventilation_that_mimic_charts_without_a_procedure_is_an_onset(tmp_path, item, text):
    rows = [(3, 226732, "Tracheostomy tube"), (4, 223849, "Standby"), (20, item, text), (23, 226732, "Face tent")]
    built = mimic_stay(tmp_path, chart=[(hour * HOUR, id, 5, {"value": words}) for hour, id, words in rows])
    assert (onsets_of_ventilation(built), ventilated(built)) == ({100: 20}, [20, 21, 22])


def test_the_end_of_a_procedure_ends_the_settings_before_it(tmp_path):
    procedure = {"starttime": at(0), "endtime": at(10 * HOUR), "itemid": 225792}
    built = mimic_stay(tmp_path, chart=[(9 * HOUR, 223849, 49, {"value": "CMV"})], procedureevents=[procedure])
    assert ventilated(built) == list(range(10))


def test_carevue_has_no_sepsis_sample_where_it_recorded_no_prescription(tmp_path):
    ids = [{"subject_id": stay, "hadm_id": stay, "icustay_id": stay} for stay in (1, 2, 3)]
    systems = ["carevue", "carevue", "metavision"]
    tables = {
        "icustays": [
            each | {"dbsource": system, "intime": at(0), "outtime": at(20 * HOUR)}
            for each, system in zip(ids, systems, strict=True)
        ],
        "patients": [each | {"dob": at(-60 * 525_600)} for each in ids],
        "chartevents": [
            each | {"charttime": at(hour * HOUR), "itemid": 211, "valuenum": 80} for each in ids for hour in range(20)
        ],
        "prescriptions": [each | {"drug": "Heparin", "startdate": at(0)} for each in ids[1:]],
    }
    assert run_tables("mimic_iii", tables, tmp_path).onsets("sepsis") == {2: None, 3: None}


def test_a_year_in_which_a_hospital_recorded_no_drugs_has_no_sepsis_sample(tmp_path):
    years = [
        {"patientunitstayid": stay, "hospitaldischargeyear": year} for stay, year in enumerate((2015, 2015, 2014), 1)
    ]
    built = eicu_stays(tmp_path, years, medication=[{"drugname": "HEPARIN", "drugstartoffset": 0}])
    assert built.onsets("sepsis") == {1: None, 2: None}


def test_an_exports_hospital_without_any_antibiotic_has_no_sepsis_sample(tmp_path):
    stays = [{"stay_id": stay, "hospital": hospital} for stay, hospital in enumerate("AAB", 1)]
    built = exported(tmp_path, [(0, "Mero", "given")], stays, {"antibiotic": "Mero"})
    assert built.onsets("sepsis") == {1: None, 2: None}


def unit_stay(stay, start, hours, kind="admit", **more):
    times = {"hospitaladmitoffset": -start * HOUR, "unitdischargeoffset": hours * HOUR, "unitvisitnumber": stay}
    return (
        {"patientunitstayid": stay, "uniquepid": "A", "patienthealthsystemstayid": 7, "unitstaytype": kind}
        | times
        | more
    )


@pytest.mark.parametrize("shards", [1, 5])
def test_a_move_between_two_eicu_units_is_one_stay_with_its_death(tmp_path, shards):
    dead = {"unitdischargestatus": "Expired", "hospitaldischargestatus": "Expired"}
    units = [unit_stay(1, 2, 30, unitdischargelocation="Other ICU"), unit_stay(2, 32, 70, "transfer", **dead)]
    lab = {
        "patientunitstayid": 2,
        "labname": "lactate",
        "labresult": 4,
        "labresultoffset": 0,
        "labresultrevisedoffset": 60,
    }
    eicu_stays(tmp_path, units, lab=[lab])
    built = run("eicu", tmp_path / "raw", tmp_path / "again", shards=shards)
    assert built.stays.select("stay_id", "los_hours", "died_icu", "death_minute").rows() == [(1, 100, True, 100 * HOUR)]
    assert (built.values("lact"), built.samples("mortality")["label"].to_list()) == ({31: 4}, [1])
    assert run("eicu", tmp_path / "raw", tmp_path / "yaib", protocol="yaib").stays.height == 2


@pytest.mark.parametrize("shards", [1, 9])
def test_a_step_down_unit_is_no_icu(tmp_path, shards):
    units = [unit_stay(1, 0, 30, "stepdown/other"), unit_stay(2, 30, 30), unit_stay(3, 60, 30, "stepdown/other")]
    units += [unit_stay(4, 90, 30, "readmit"), unit_stay(5, 0, 30, "stepdown/other", patienthealthsystemstayid=8)]
    eicu_stays(tmp_path, units)
    built = run("eicu", tmp_path / "raw", tmp_path / "again", shards=shards)
    assert built.stays.select("stay_id", "stay_number").rows() == [(2, 1), (4, 2)]
    assert (built.dropped(STEP_DOWN), built.dropped("unknown stay")) == (3 + 300, 0)


def test_a_death_after_a_move_to_an_icu_outside_the_data_leaves_the_icu_outcome_unknown(tmp_path):
    moved = {"unitdischargelocation": "Other ICU"}
    built = eicu_stays(tmp_path, [moved | {"hospitaldischargestatus": "Expired"}, moved | {"patientunitstayid": 2}])
    assert built.stays.select("died_icu", "died_hospital").rows() == [(None, True), (False, False)]


@pytest.mark.parametrize("hospitals", ["AAB", (1, 1, 2)])
def test_an_exports_hospital_without_any_row_of_a_treatment_does_not_say_that_none_ran(tmp_path, hospitals):
    stays = [{"stay_id": stay, "hospital": hospital} for stay, hospital in enumerate(hospitals, 1)]
    drugs = {name: {"name": name, "unit": "mcg/kg/min"} for name in ("norepinephrine", "dopamine")}
    rows = [(20 * HOUR, "Vent", "yes"), (0, "norepinephrine", 0.1)]
    built = exported(tmp_path, rows, stays, {"ventilation": "Vent", **drugs})
    assert onsets_of_ventilation(built) == {1: 20, 2: None}
    assert built.hourly.filter(hour=30)["dopamine"].to_list() == [0, 0, None]
