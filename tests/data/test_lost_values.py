"""Values that the databases hold under another item, scale or wording."""

import polars as pl
import pytest

from icubench.sources.labs import bound
from icubench.sources.quality import BOUND, STILL_OPEN
from tests.data.pipeline import at, eicu_stays, hirid_stay, meds_subject, mimic_stay, run, run_tables

HEART_RATE = {"hr": {"name": "HR", "unit": "bpm"}}


def first_hour(built, *variables):
    return [built.values(name).get(0) for name in variables]


def test_mimic_iii_fractions_second_lines_and_bounds(tmp_path):
    ids = {"subject_id": 1, "hadm_id": 10, "icustay_id": 100, "charttime": at(5)}
    chart = {190: 0.6, 6702: 70.0, 6072: 3.0, 615: 22.0, 807: 130.0, 763: 81.0}
    tables = {
        "icustays": [ids | {"intime": at(0), "outtime": at(600)}],
        "chartevents": [ids | {"itemid": item, "valuenum": value} for item, value in chart.items()],
        "labevents": [ids | {"itemid": 51275, "value": ">150"}, ids | {"itemid": 50912, "value": "LESS THAN 0.4"}],
        "outputevents": [ids | {"itemid": item, "value": value} for item, value in ((40086, 500.0), (44676, 20.0))],
    }
    built = run_tables("mimic_iii", tables, tmp_path)
    names = ("fio2", "map", "resp", "glu", "weight", "ptt", "crea", "urine")
    assert first_hour(built, *names) == [60, 70, 22, 130, 81, 150, 0.4, 20]


def test_mimic_iv_second_lines_bedside_labs_and_extremes(tmp_path):
    chart = [(5, 225309, 110), (5, 225310, 60), (5, 225664, 150), (5, 226730, 170), (5, 223835, 0.5), (5, 223762, 98.6)]
    built = mimic_stay(tmp_path, chart=chart, labs=[(5, 50822, 4.2), (5, 52024, 17), (5, 51265, 3)])
    names = ("sbp", "dbp", "glu", "height", "fio2", "temp", "k", "crea", "plt")
    assert first_hour(built, *names) == [110, 60, 150, 170, 50, 37, 4.2, 17, 3]


def test_urine_from_theatre_leaves_no_gap_that_looks_like_oliguria(tmp_path):
    output = [(60, 226559, 90), (120, 226559, 90), (600, 226627, 700), (660, 226559, 90)]
    assert mimic_stay(tmp_path, output=output).onsets("aki") == {100: None}


@pytest.mark.parametrize(
    ("text", "number"),
    [("<0.01.  CTROPNT > 0.10", 0.01), ("> 150", 150), ("<.015", 0.015), ("<3*.", 3), (">1,000", 1000), ("<=2", 2),
     ("GREATER THAN 500.  VERIFIED", 500), ("<0,5", None), ("Not Done, WBC <= 0.4", None), ("___", None)],
)  # fmt: skip
def test_a_bound_is_the_number_that_a_text_begins_with(text, number):
    assert pl.select(bound(pl.lit(text))).item() == number


def test_every_source_reads_a_bound_and_counts_it(tmp_path):
    stay = [(0, "ICU_ADMISSION"), (5, "TNT", {"text_value": "<0.01"}), (600, "ICU_DISCHARGE")]
    comment = [{"charttime": at(5), "itemid": 51003, "comments": "<0.01.  cTropnT > 0.10"}]
    for built in (
        mimic_stay(tmp_path / "a", labevents=comment),
        eicu_stays(tmp_path / "b", lab=[{"labresultoffset": 5, "labname": "troponin - T", "labresulttext": "<0.010"}]),
        meds_subject(tmp_path / "c", stay, {"tnt": {"name": "TNT", "unit": "ng/mL"}}),
    ):
        assert (built.values("tnt"), built.dropped(BOUND)) == ({0: 0.01}, 1)
    assert not mimic_stay(tmp_path / "d", labevents=comment, protocol="yaib").values("tnt")


def test_eicu_vitals_that_only_a_nurse_charted(tmp_path):
    cells = [("Heart Rate", "Heart Rate", "88"), ("Non-Invasive BP", "Non-Invasive BP Mean", "70")]
    cells += [("SpO2", "Value", "95"), ("Best Motor Response", "Value", "4-->(M4) withdraws"), ("P.O.", "Value", "9")]
    columns = ("nursingchartcelltypevallabel", "nursingchartcelltypevalname", "nursingchartvalue")
    chart = [dict(zip(columns, cell, strict=True), nursingchartoffset=5) for cell in cells]
    built = eicu_stays(tmp_path, vitalperiodic=[], nursecharting=chart)
    assert first_hour(built, "hr", "map", "o2sat") == [88, 70, 95]
    assert built.events().filter(variable="mgcs")["value"].to_list() == [4]


def test_eicu_labs_by_what_they_measure(tmp_path):
    labs = [("O2 Sat (%)", 62.0, "62", "%"), ("Base Deficit", 4.0, "4", None), ("FiO2", None, "40%", None)]
    labs += [("CRP", 917.0, "91.7", "mg/L"), ("-lymphs", 0.9, "0.9", "TH/uL"), ("platelets x 1000", None, "288", None)]
    columns = ("labname", "labresult", "labresulttext", "labmeasurenameinterface")
    built = eicu_stays(
        tmp_path,
        vitalperiodic=[{"observationoffset": 5, "sao2": 97.0, "temperature": 98.6}],
        lab=[dict(zip(columns, row, strict=True), labresultoffset=5) for row in labs],
    )
    assert first_hour(built, "o2sat", "be", "fio2", "crp", "lymph", "plt", "temp") == [97, -4, 40, 91.7, None, 288, 37]


def test_eicu_urine_under_its_many_labels(tmp_path):
    volumes = ["urine", "URINE", "Urethral Catheter", "Straight Cath", "straightcath", "condom cath", "Urine, L neph:"]
    unknown = ["incontinent", "Inc. urine", "Unmeasured Urine", "Urine Count", "Mixed Urine/Stool Volume"]
    others = ["Stool", "Incontinent stool", "Pleural Catheter Output", "CL Flush: Coated Catheter", "Norepinephrine"]
    chart = [
        {"intakeoutputoffset": minute, "celllabel": label, "cellvaluenumeric": 10}
        for minute, label in enumerate(volumes + unknown + others)
    ]
    rows = eicu_stays(tmp_path, intakeoutput=chart).events("urine", "urine_unknown")
    assert rows.sort("minute")["variable"].to_list() == ["urine"] * len(volumes) + ["urine_unknown"] * len(unknown)


def test_hirid_cuffs_troponin_and_lymphocytes_of_unknown_scale(tmp_path, caplog):
    rows = [(5, 600, 120), (5, 620, 65), (5, 24000538, 1.3), (5, 20000700, 10), (5, 24000480, 0.02)]
    assert first_hour(hirid_stay(tmp_path, rows), "sbp", "dbp", "tnt", "lymph") == [120, 65, 1.3, None]
    assert "unknown scale (1)" in caplog.text


def monitored(start, hours):
    return [(start + 60 * hour, "HR", {"numeric_value": 80.0}) for hour in range(hours + 1)]


@pytest.mark.parametrize(("start", "between"), [(30_000, []), (3000, [(2500, "HOSPITAL_DISCHARGE")])])
def test_a_meds_stay_without_a_discharge_is_kept_apart_from_the_next(tmp_path, start, between):
    moves = [(0, "ICU_ADMISSION"), *between, (start, "ICU_ADMISSION"), (start + 1800, "ICU_DISCHARGE")]
    built = meds_subject(tmp_path, moves + monitored(0, 40) + monitored(start, 30), HEART_RATE)
    assert built.stays.select("los_hours", "ongoing").rows() == [(40, True), (30, False)]
    assert built.samples("mortality")["stay_id"].to_list() == ["1-2"]
    assert built.dropped(STILL_OPEN) == 1


def test_a_second_admission_in_an_unbroken_record_is_a_move(tmp_path):
    moves = [(0, "ICU_ADMISSION//MICU"), (1800, "ICU_ADMISSION//SICU"), (2400, "ICU_DISCHARGE")]
    built = meds_subject(tmp_path, moves + monitored(0, 40), HEART_RATE)
    assert built.stays["los_hours"].to_list() == [40]
    assert built.table("quality.csv").filter(pl.col("reason").str.contains("a move between units"))["rows"].item() == 1


def test_a_meds_file_without_numbers_is_read(tmp_path):
    built = meds_subject(tmp_path, [(0, "ICU_ADMISSION"), (5, "ABX"), (600, "ICU_DISCHARGE")], {"antibiotic": "ABX"})
    assert built.events().filter(variable="abx").height == 1


def test_the_meds_demo_has_the_raw_demos_stays_and_only_the_doses_that_were_given(reference, tmp_path):
    folder = reference / "data/mimic-iv-demo-meds"
    (tmp_path / "mapping.yaml").write_text("variables: {antibiotic: MEDICATION//Vancomycin}")
    built = run("meds", folder, tmp_path, mapping=str(tmp_path / "mapping.yaml"))
    raw = pl.read_csv(reference / "data/mimic-iv-demo/icu/icustays.csv.gz")
    assert built.stays["los_hours"].sort().to_list() == pytest.approx((raw["los"] * 24).sort().to_list(), abs=0.02)
    codes = pl.read_parquet(folder / "data", columns=["code"])["code"]
    withheld = [f"MEDICATION//Vancomycin//{word}" for word in ("Not Given", "Hold Dose", "Stopped")]
    assert built.dropped("marked as not given") >= codes.is_in(withheld).sum() > 20
