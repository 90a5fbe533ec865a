"""Faults reported against other ICU pipelines, each as invented rows with the right result."""

import polars as pl
import pytest

from icubench.clinical import urine
from icubench.clinical.mimic_code.tables import Tables
from icubench.clinical.mimic_code.urine import urine_rates
from icubench.config.tasks import TaskSpec
from icubench.core.errors import InputError
from icubench.sources.shards import shards_of
from tests.data.pipeline import at, eicu_stays, mimic_stay, run_tables

FOLEY, CREATININE, PLATELETS = 226559, 50912, 51265


def test_alarm_limits_and_set_rates_are_no_measurements(tmp_path):
    chart = [(5, 220277, 98), (6, 226253, 85), (5, 220210, 20), (6, 224688, 12)]
    ours = mimic_stay(tmp_path / "a", chart=chart, output=[(5, FOLEY, 50), (6, 227510, 200)])
    assert [ours.values(name) for name in ("o2sat", "resp", "urine")] == [{0: 98}, {0: 20}, {0: 50}]
    peers = mimic_stay(tmp_path / "b", chart=chart, protocol="yaib")
    assert (peers.values("o2sat"), peers.values("resp")) == ({0: 91.5}, {0: 16})


def test_a_lab_at_minute_405_is_known_at_the_end_of_bin_6(tmp_path):
    built = mimic_stay(tmp_path, labs=[(0, CREATININE, 0.8), (405, CREATININE, 1.1)])
    assert built.values("crea") == {0: 0.8, 6: 1.1}
    assert built.samples("aki").select("hour", "label", "onset_hour").rows() == [(5, 1, 6)]


def test_a_late_gap_excludes_a_whole_stay_only_under_yaib(tmp_path):
    peers = mimic_stay(tmp_path / "a", hours=72, empty=range(40, 56), protocol="yaib")
    assert all(peers.samples(kind).is_empty() for kind in ("mortality", "aki", "sepsis"))
    ours = mimic_stay(tmp_path / "b", labs=[(0, CREATININE, 1)], hours=72, empty=range(40, 56))
    assert ours.samples("mortality")["hour"].to_list() == [23]
    assert ours.samples("aki")["hour"].to_list() == list(range(5, 52))


def test_outputs_name_the_release_and_count_each_exclusion(tmp_path):
    one = eicu_stays(tmp_path / "a")
    two = eicu_stays(tmp_path / "b", [{}, {"patientunitstayid": 2, "age": "17"}])
    assert one.table("dataset.json")["version"] == "eICU unknown release (1 stays)"
    assert one.samples("mortality").height == two.samples("mortality").height == 1
    attrition = two.table("mortality/attrition.csv")
    assert set(attrition["version"]) == {"eICU unknown release (2 stays)"}
    assert attrition.filter(pl.col("stays").diff() == -1)["step"].to_list() == ["aged 18 or more"]


def test_urine_is_judged_per_kilogram_and_hour(tmp_path):
    built = mimic_stay(tmp_path, output=[(60 * hour, FOLEY, 20) for hour in range(1, 8)])
    assert urine.urine_rates(built.events()).select("hour", "rate").rows() == [(7, 0.25)]
    assert built.onsets("aki") == {100: 7}


def test_a_volume_is_spread_over_the_time_since_the_last(tmp_path):
    built = mimic_stay(tmp_path, output=[(0, FOLEY, 10), (720, FOLEY, 960), (730, FOLEY, 0), (2400, FOLEY, 5)])
    rates = urine.urine_rates(built.events())
    assert rates["rate"].to_list() == pytest.approx([1, 350 / 360])  # the last row follows a day without charting
    assert built.onsets("aki") == {100: None}


@pytest.mark.parametrize("fault", [[(600, 227488, 3000), (600, 227489, 2800)], [(600, FOLEY, 2500)]])
def test_an_unknown_volume_is_neither_negative_nor_oliguria(tmp_path, fault):
    built = mimic_stay(tmp_path, output=[(60, FOLEY, 90), (120, FOLEY, 90), *fault, (660, FOLEY, 90)])
    assert built.values("urine") == {1: 90, 2: 90, 11: 90}
    assert built.onsets("aki") == {100: None}


def test_time_between_volumes_is_in_minutes_not_clock_hours(tmp_path):
    """10:10 and 15:50 are 340 minutes apart: with 20 more, exactly the 6 hours that a rate needs."""
    ten = 20 * 60
    volumes = [(ten + 10, FOLEY, 0), (ten + 350, FOLEY, 340), (ten + 370, FOLEY, 20)]
    built = mimic_stay(tmp_path, output=volumes)
    assert urine.urine_rates(built.events())["rate"].to_list() == [60 / 80]
    charted = urine_rates(Tables(shards_of(built.folder / "tables")[0]))
    assert charted["mlkghr_6h"][-1] == 60 / 80


def test_a_baseline_without_hadm_id_counts(tmp_path):
    labs = [(-180, CREATININE, 0.8, {"hadm_id": None}), (600, CREATININE, 1.2)]
    assert mimic_stay(tmp_path / "a", labs=labs).onsets("aki") == {100: 10}
    peers = mimic_stay(tmp_path / "b", labs=labs, protocol="yaib")
    assert (peers.onsets("aki"), peers.dropped("no hadm_id")) == ({100: None}, 1)


def test_death_is_timed_by_deathtime_and_impossible_dates_are_counted(tmp_path):
    died = [{"hospital_expire_flag": 1, "deathtime": at(480)}]
    built = mimic_stay(tmp_path / "a", labs=[(0, CREATININE, 1)], admissions=died)
    assert built.stays.select("died_icu", "death_minute").row(0) == (True, 480)
    assert built.samples("aki")["hour"].max() == 7
    assert built.samples("mortality").is_empty()
    early = mimic_stay(tmp_path / "b", admissions=[{"hospital_expire_flag": 1, "deathtime": at(-840)}])
    assert early.dropped("death before ICU admission") == 1
    assert early.samples("aki").is_empty()


def test_a_relabelled_lab_item_stops_the_run(tmp_path):
    with pytest.raises(InputError, match=r"50912 is 'Sodium', but must be 'Creatinine'.*3\.1"):
        mimic_stay(tmp_path, d_labitems=[{"itemid": CREATININE, "label": "Sodium"}])


def test_age_is_at_admission_and_venous_gases_are_no_pao2(tmp_path):
    labs = [(5, 50821, 90, {"specimen_id": 1}), (5, 52033, 0, {"specimen_id": 1, "value": "ART."})]
    labs += [(6, 50821, 42, {"specimen_id": 2}), (6, 52033, 0, {"specimen_id": 2, "value": "VEN."})]
    built = mimic_stay(tmp_path, labs=labs)
    assert (built.stays["age"][0], built.values("po2"), built.dropped("venous gas")) == (65, {0: 90}, 1)


def test_mimic_sepsis_sees_prescriptions_but_not_eye_drops(tmp_path):
    def onset(name, route):
        return mimic_stay(
            tmp_path / name,
            labs=[(0, PLATELETS, 200), (900, PLATELETS, 80)],
            prescriptions=[{"starttime": at(960), "drug": "Ciprofloxacin", "route": route}],
            microbiologyevents=[{"chartdate": at(600), "hadm_id": None}],
        ).onsets("sepsis")[100]

    assert (onset("a", "IV"), onset("b", "BOTH EYES")) == (15, None)


def test_eicu_temperatures_in_the_wrong_column_are_dropped(tmp_path):
    name = {"nursingchartoffset": 5, "nursingchartcelltypevalname": "Temperature (F) "}
    built = eicu_stays(
        tmp_path, nursecharting=[name | {"nursingchartvalue": v} for v in ("37.0", "98.6  ", "560", "None")]
    )
    assert built.values("temp") == {0: 37}
    assert (built.dropped("out of range"), built.dropped("not a number")) == (2, 1)


def test_eicu_units_follow_the_laboratory_and_conflicts_are_counted(tmp_path):
    labs = [(0, "magnesium", 2, "mEq/L"), (60, "magnesium", 2, "MG/DL"), (0, "CRP", 5, "mg/L"), (60, "CRP", 5, None)]
    labs += [(0, "ionized calcium", 4.008, "mg/dL"), (60, "ionized calcium", 1.2, "mg/dL")]
    columns = ("labresultoffset", "labname", "labresult", "labmeasurenameinterface")
    built = eicu_stays(
        tmp_path, lab=[dict(zip(columns, row, strict=True), labmeasurenamesystem="mg/dL") for row in labs]
    )
    assert [built.values(name) for name in ("mg", "crp", "cai")] == [{0: 2.43, 1: 2}, {0: 5, 1: 50}, {0: 1, 1: 1.2}]
    assert built.dropped("kept: the two unit columns disagree") == 2


def test_eicu_foley_labels_ages_and_pressors_in_millilitres(tmp_path):
    labels = ["Foley cath", "Urine Output-FOLEY", "Urine Count", "Pleural Catheter Output"]
    drip = {"drugname": "Norepinephrine (ml/hr)", "drugrate": "60"}
    built = eicu_stays(
        tmp_path,
        [{"age": "> 89"}],
        intakeoutput=[{"intakeoutputoffset": 0, "celllabel": label, "cellvaluenumeric": 10} for label in labels],
        infusiondrug=[
            drip | {"infusionoffset": 0, "drugamount": "4", "volumeoffluid": "250"},
            drip | {"infusionoffset": 60},
        ],
    )
    assert (built.stays["age"][0], built.values("urine")) == (90, {0: 20})
    assert built.events().filter(variable="norepi").sort("minute")["value"].to_list() == [0.2, 0.001]


def test_eicu_sepsis_needs_standing_orders_and_a_hospital_that_charts_drugs(tmp_path):
    course = {"drugstartoffset": 900, "drugstopoffset": 6000, "drugordercancelled": "No"}
    orders = [
        {"drugname": "cefTRIAXone"},
        {"drughiclseqno": 11254},
        {"drugname": "MERREM", "drugordercancelled": "Yes"},
    ]
    built = eicu_stays(
        tmp_path,
        [{"patientunitstayid": stay, "hospitalid": 1 + (stay == 4)} for stay in (1, 2, 3, 4)],
        medication=[course | order | {"patientunitstayid": stay} for stay, order in enumerate(orders, 1)],
        lab=[
            {"patientunitstayid": stay, "labresultoffset": minute, "labname": "platelets x 1000", "labresult": value}
            for stay in (1, 2, 3, 4)
            for minute, value in ((0, 200), (840, 80))
        ],
    )
    assert built.onsets("sepsis") == {1: 14, 2: 14, 3: None}


def test_an_id_is_not_a_time_and_a_patient_is_in_one_split(tmp_path):
    patients = [{"patientunitstayid": stay, "hospitaldischargeyear": 2015} for stay in range(200, 219)]
    patients += [
        {"patientunitstayid": stay, "hospitaldischargeyear": year, "uniquepid": "twice"}
        for stay, year in ((900, 2014), (100, 2015))
    ]
    first = eicu_stays(tmp_path, patients).samples("mortality").sort("order").head(2)
    assert first.select("stay_id", "split").rows() == [(900, "train"), (100, "train")]


def test_hirid_flags_totals_and_units(tmp_path):
    rows = [(5, 4000, 97, 8), (6, 20000800, 62, 8), (5, 200, 80, 8), (6, 200, 250, 10), (7, 200, 0, 32)]
    rows += [(5, 24000170, 330, 8), (5, 20000600, 88.4, 8), (5, 20000700, 10, 8), (6, 24000480, 2, 8)]
    rows += [(10, 30005110, 100, 8), (70, 30005110, 160, 8), (130, 30005110, 40, 8), (600, 99999, 1, 8)]
    rows += [(10, 10020000, 100, 8), (70, 10020000, 60, 8), (100, 10020000, 40, 8)]
    tables = {
        "general_table": [{"patientid": 1, "admissiontime": at(0), "age": 60, "discharge_status": "alive"}],
        "observation_tables": [
            {"patientid": 1, "datetime": at(minute), "variableid": item, "value": float(value), "status": status}
            for minute, item, value, status in rows
        ],
    }
    built = run_tables("hirid", tables, tmp_path / "a")
    assert [built.values(name)[0] for name in ("o2sat", "hr", "mchc", "lymph")] == [97, 80, 33, 20]
    assert built.values("crea")[0] == pytest.approx(1, abs=1e-4)
    assert built.values("urine") == {0: 100, 1: 80}
    assert built.stays["los_hours"][0] == 10
    assert run_tables("hirid", tables, tmp_path / "b", protocol="yaib").values("urine") == {0: 100, 1: 60, 2: 0}


def test_an_infection_on_the_ward_days_ago_hides_no_sepsis(tmp_path):
    built = mimic_stay(
        tmp_path,
        labs=[(0, PLATELETS, 200), (900, PLATELETS, 80)],
        prescriptions=[{"starttime": at(minute), "drug": "CefTRIAXone"} for minute in (-8000, 960)],
        microbiologyevents=[{"charttime": at(minute)} for minute in (-8000, 900)],
    )
    assert built.onsets("sepsis") == {100: 15}


@pytest.mark.parametrize("protocol", ["prospective", "yaib"])
def test_a_stay_without_an_end_or_any_rows_gives_no_samples(tmp_path, protocol):
    stays = [{"intime": at(0), "outtime": None}]
    built = mimic_stay(tmp_path, protocol=protocol, icustays=stays, chartevents=[])
    assert (built.stays.height, built.hourly.height) == (1, 0)
    assert all(built.samples(kind).is_empty() for kind in ("mortality", "aki", "sepsis", "dos"))


def test_dos_features_on_a_worked_hour(tmp_path):
    """Hour 0 ends at minute 60, so hour 10 is minutes 600 to 660."""
    pressures = [(590, 220052, 58), (610, 220052, 60), (610, 220181, 68), (640, 220181, 80), (661, 220052, 40)]
    bedside = [(600, 223791, 7), (620, 223791, 0), (615, 228096, -1), (660, 228096, 0), (630, 220045, 100)]
    others = [(420, 223761, 104), (421, 223761, 98.6), (600, 220277, 90), (310, 220048, 0, {"value": "V Paced "})]
    drips = [(221906, 0.1, "mcg/kg/min", 500, 620), (222315, 0.04, "units/min", 610, 700), (221906, 1, "", 660, 700)]
    built = mimic_stay(
        tmp_path,
        chart=[*pressures, *bedside, *others],
        labs=[(299, 50813, 4), (-700, 51301, 12), (661, 51301, 30)],
        output=[(60 * hour, FOLEY, 40) for hour in range(1, 12)],
        inputevents=[
            {"itemid": item, "rate": rate, "rateuom": unit, "starttime": at(start), "endtime": at(end)}
            for item, rate, unit, start, end in drips
        ],
    )
    built.samples("dos")
    expected = {
        "hour": 10,
        "pain_max_last1h": 0,
        "rass_window_last1h": "-1..0 (n=2)",
        "map_median_last1h": 64,
        "hr_median_last1h": 90,
        "map_covered_minutes_last1h": 60,
        "map_low_minutes_last1h_thr65": 40,
        "map_low_minutes_last1h_thr60": 10,
        "sofa_cardiovascular": 3,
        "lactate_latest_6h": None,
        "urine_output_mlkghr_6h": 0.5,
        "norepi_eq_dose_max_1h": 0.2,
        "spo2_latest_1h": None,
        "temperature_latest_4h": 37,
        "wbc_latest_24h": 12,
        "rhythm_recent_6h": "V Paced",
    }
    assert built.table("dos/pool.parquet").select(*expected).to_dicts() == [expected]


def test_a_death_is_read_in_any_letter_case(tmp_path):
    statuses = ["Expired", "EXPIRED ", "expired", "Alive", None]
    patients = [{"patientunitstayid": 1 + stay, "unitdischargestatus": status} for stay, status in enumerate(statuses)]
    assert eicu_stays(tmp_path, patients).stays["died_icu"].to_list() == [True, True, True, False, None]


def test_the_baseline_is_the_lowest_creatinine_of_the_week_before(tmp_path):
    labs = [(-10_100, CREATININE, 0.4), (-3000, CREATININE, 0.7), (-30, CREATININE, 0.9), (10, CREATININE, 0.5)]
    assert mimic_stay(tmp_path / "a", labs=labs).stays.select("^baseline.*$").row(0) == (0.7, -50)
    assert mimic_stay(tmp_path / "b", labs=labs[-1:]).stays.select("^baseline.*$").row(0) == (None, None)


@pytest.mark.parametrize("hours", [None, 6, 24])
def test_a_mortality_horizon_reaches_the_job_only_if_it_is_set(hours):
    task = TaskSpec(kind="mortality", **({"horizon_hours": hours} if hours else {}))
    assert TaskSpec(**task.model_dump()).death_within_hours == hours
