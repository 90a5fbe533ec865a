"""The sources `table` and `meds`, and the export to MEDS."""

import io
from contextlib import nullcontext
from datetime import datetime, timedelta

import meds
import polars as pl
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import yaml
from polars.testing import assert_frame_equal

from icubench.clinical import kdigo
from icubench.config.datasets import DatasetSpec
from icubench.config.mapping import load_mapping
from icubench.config.tasks import TaskSpec
from icubench.config.variables import HOURLY, IN_EVERY_DATASET
from icubench.core.errors import InputError
from icubench.plan.tasks import TaskPlan
from icubench.sources.check import check
from icubench.sources.layout import load_layout
from icubench.sources.readers.units import conversion
from icubench.synthetic import hospital
from icubench.synthetic.layouts import generate
from icubench.synthetic.patients import population
from icubench.tasks.export import export
from tests.data.pipeline import at, eicu_stays, run

STAYS = "id,in,out,age,dead\n7,2024-03-01 08:00,2024-03-02 20:00,61,no\n"
EVENTS = "id,time,what,value,unit\n7,2024-03-01 08:30,Na,140.5,mmol/L\n7,2024-03-01 22:00,Trop,<0.01,µg/L\n"
NOTED = EVENTS.replace("\n", ",ok\n")
MIDNIGHTS = "id,time,what,value,unit\n" + "".join(f"7,2024-03-{day} 00:00:00,Na,140,mmol/L\n" for day in range(10, 20))
MAPPING = {
    "stays": {"file": "stays.csv", "stay_id": "id", "admission": "in", "discharge": "out", "age": "age"},
    "events": {"stay_id": "id", "time": "time", "variable": "what", "value": "value", "unit": "unit"},
    "variables": {"na": "Na", "tnt": "Trop", "temp": "T", "crea": "Crea"},
}


def export_of(folder, events=EVENTS, stays=STAYS, file="events.csv", columns=None, **settings):
    folder.mkdir(exist_ok=True)
    (folder / "stays.csv").write_text(stays)
    (folder / file).write_bytes(events.encode() if isinstance(events, str) else events)
    sections = {"stays": MAPPING["stays"] | (columns or {}), "events": MAPPING["events"] | {"file": file}}
    (folder / "mapping.yaml").write_text(yaml.safe_dump(MAPPING | sections | settings))
    return run("table", folder, folder / "out")


def as_file(kind):
    table = pl.read_csv(EVENTS.replace("<0.01", "0.01").encode(), try_parse_dates=True)
    out = io.BytesIO()
    table.write_excel(out, position="B3") if kind == "xlsx" else table.write_parquet(out)
    return out.getvalue()


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"events": EVENTS.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("cp1252")},
        {"events": EVENTS.replace(",", "\t").encode("utf-16")},
        {"events": "\ufeffLab export, March\n\n" + EVENTS.replace("\n", "\n,,,,\n\n").replace("id,time", "ID , Time")},
        {"events": EVENTS.replace("2024-03-01", "01/03/2024"), "dates": "day_first"},
        {"events": EVENTS.replace("2024-03-01", "3/1/24") + "7,3/13/24 1:00,Na,150,mmol/L\n"},
        {
            "events": EVENTS.replace("2024-03-01 08:30", "1-Mar-2024 8:30 AM").replace(
                "2024-03-01 22:00", '"March 1, 2024 10:00 pm"'
            )
        },
        {"events": EVENTS.replace(" 08:30", "T07:30:00Z").replace("22:00", "23:00+02:00"), "timezone": "Europe/Zurich"},
        {"events": NOTED.replace("ok\n", '"two\nlines, at 9:30"\n', 1).replace("Trop", "Trop\0")},
        {"events": EVENTS.replace("7,", "7.00,")},
        {"events": as_file("xlsx"), "file": "events.xlsx", "decimal": ","},
        {"events": as_file("parquet"), "file": "events.parquet"},
    ],
    ids=lambda _: "",
)
def test_files_as_people_save_them_give_the_same_values(tmp_path, form):
    built = export_of(tmp_path, **form)
    assert (built.values("na"), built.values("tnt")) == ({0: 140.5}, {14: 0.01})
    assert built.stays["stay_id"].to_list() == [7]


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"events": EVENTS.replace("2024-03-01", "01/03/2024")}, r"line 2: '01/03/2024 08:30' is ambiguous.*day_first"),
        ({"events": EVENTS.replace("140.5", "1.405").replace("<0.01", "1")}, r"line 2: '1.405' is ambiguous.*decimal"),
        ({"events": EVENTS.replace("µg/L", "furlongs")}, r"line 3: 'Trop' has the unknown unit 'furlongs'.*ng/ml"),
        ({"events": EVENTS.replace("µg/L", "")}, "line 3: 'Trop' has no unit"),
        ({"events": EVENTS.replace(" 22:00", "").replace(" 08:30", "")}, "line 2: '2024-03-01' .* has no time of day"),
        ({"events": EVENTS.replace("03-01 22", "02-30 22")}, "line 3: '2024-02-30 22:00' is not a date"),
        ({"events": EVENTS.replace("22:00", "22:00Z")}, "some times have a UTC offset"),
        ({"events": EVENTS.replace("140.5", "140,5")}, "line 2 has more cells than the header"),
        ({"events": EVENTS.replace(",Na", ',"Na')}, "line 2 opens a quote"),
        ({"events": EVENTS.replace("value", "valeur")}, "has no column 'value'. Did you mean 'valeur'"),
        ({"events": EVENTS.replace("7,", "07,")}, "both files write ids alike"),
        ({"events": NOTED.replace("mmol/L,ok", 'mmol/L,"ok')}, "line 2 opens a quote"),
        ({"events": EVENTS + "07,2024-03-01 23:00,Na,140,mmol/L\n"}, "line 4: '07' is spelt another way"),
        (
            {"events": EVENTS.replace("7,", "7.000,", 1), "stays": STAYS + STAYS.splitlines()[1].replace("7", "7000")},
            "line 2: '7.000' is spelt another way",
        ),
        ({"stays": STAYS.replace("7,", "1.23457E+11,")}, "line 2: .* digits a spreadsheet has cut"),
        ({"stays": STAYS.replace("2024-", "24-")}, "the median stay lasts 365 days"),
        ({"stays": STAYS.replace("61", "1963")}, "line 2: '1963' is no age in years"),
        ({"events": MIDNIGHTS}, "line 2: .* is at midnight .* like every time in its column"),
        ({"events": EVENTS.replace("2024-03-01 22", "13/01/2024 22")}, "line 2: .* day and month swapped"),
        ({"events": EVENTS + "x" * 2**20}, "a line of over 1,048,576 characters"),
        ({"events": "," * 20_000 + EVENTS}, "over 20,000 columns"),
        ({"events": b""}, "has no column"),
        ({"file": "events.xlsx"}, "cannot be read as a workbook"),
        ({"stays": STAYS + STAYS.splitlines()[1]}, "line 3: '7' is there twice"),
        ({"stays": STAYS.replace("no", "maybe"), "columns": {"died_icu": "dead"}}, "'maybe' is neither yes nor no"),
        ({"variables": {"creat": "Crea"}}, "'creat' is not a variable. Did you mean 'crea'"),
    ],
    ids=lambda _: "",
)
def test_what_is_unclear_is_an_error_that_names_it(tmp_path, form, message):
    with pytest.raises(InputError, match=message):
        export_of(tmp_path, **form)


def test_units_are_converted_and_dropped_rows_counted(tmp_path):
    rows = ["T,98.6,°F", "Crea,88.4,umol/l", "Crea,hemolysed,", "=cmd(),1,", "Na,400,mEq/L"]
    built = export_of(tmp_path, EVENTS + "".join(f"7,2024-03-01 10:00,{row}\n" for row in rows))
    assert (built.values("temp"), built.values("crea")) == ({2: 37}, {2: pytest.approx(1, abs=1e-4)})
    assert [built.dropped(reason) for reason in ("not a number", "not mapped", "out of range")] == [1, 1, 1]
    assert "'=cmd()" in built.table("quality.csv")["variable"]


def test_a_table_that_excel_has_cut_off_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("icubench.sources.readers.sheets.SPREADSHEET_ROWS", 3)
    with pytest.raises(InputError, match=r"events\.csv ends at line 3, where Excel cuts off"):
        export_of(tmp_path)


@pytest.mark.parametrize("stray", ["x", ""])
def test_a_stray_cell_far_from_the_table_is_refused_unless_it_is_only_formatted(tmp_path, stray):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        for number, line in enumerate(EVENTS.splitlines()):
            sheet.write_row(number, 0, line.split(","))
        sheet.write("XFD7000", stray, book.add_format({"bold": True}))
    with pytest.raises(InputError, match="spans over 100,000,000 cells") if stray else nullcontext():
        export_of(tmp_path, out.getvalue(), file="events.xlsx")


# Six empty cells leave one volume for seven hours, which is first known at hour 8.
@pytest.mark.parametrize(("written", "onsets"), [("incontinent", []), ("", [8]), ("0", [6])])
def test_a_word_in_place_of_a_urine_volume_is_no_oliguria(tmp_path, written, onsets):
    volumes = [written if 2 <= hour <= 7 else 80 for hour in range(16)]
    events = "id,time,what,value,unit\n"
    for hour, volume in enumerate(volumes, 8):
        events += f"7,2024-03-01 {hour}:00,U,{volume},\n7,2024-03-01 {hour}:00,Na,140,mmol/L\n"
    variables = {"na": "Na", "urine": {"name": "U", "unit": "mL"}}
    built = export_of(tmp_path, events, columns={"weight": "age"}, variables=variables)
    assert kdigo.onsets(built.events(), by_kdigo=True)["onset_hour"].to_list() == onsets
    assert built.dropped("not a number") == (0 if written == "0" else 6)


def test_a_row_that_says_no_is_neither_a_dose_nor_ventilation(tmp_path):
    rows = ["Vent,0", "Vent,No", "Abx,0.0", "Abx,not given", "Vent,1", "Abx,", "Abx,1.000"]
    events = EVENTS + "".join(f"7,2024-03-01 {hour}:00,{row},\n" for hour, row in enumerate(rows, 10))
    built = export_of(tmp_path, events, variables={"ventilated": "Vent", "antibiotic": "Abx"})
    given = built.events("abx", "vent_start", "ventilation").select("variable", pl.col("hour") + 8)
    assert sorted(given.rows()) == [("abx", 15), ("abx", 16), ("vent_start", 14), ("ventilation", 14)]
    assert built.dropped("marked as not given") == 4


def test_an_export_in_which_nothing_was_given_is_read(tmp_path):
    events = "id,time,what,value,unit\n7,2024-03-01 10:00,Abx,Refused,\n"
    built = export_of(tmp_path, events, variables={"antibiotic": "Abx"})
    assert (built.dropped("marked as not given"), built.events("abx").height) == (1, 0)
    assert built.samples("sepsis").is_empty()


def test_codes_and_columns_in_a_mapping_stay_as_they_are_written(tmp_path):
    (tmp_path / "mapping.yaml").write_text("variables: {hr: [010, 1.10, 12:30, No, 1e3]}\ntrue_dates: yes")
    mapping = load_mapping(tmp_path / "mapping.yaml", "meds")
    assert [item.name for item in mapping.variables["hr"]] == ["010", "1.10", "12:30", "No", "1e3"]
    assert mapping.true_dates is True


def test_check_refuses_the_units_and_times_that_extraction_refuses_and_no_others(tmp_path):
    variables = {"na": "Na", "tnt": ["Trop", "Crea"]}
    dataset = export_of(tmp_path, EVENTS + "7,2024-03-01 10:00,Crea,hemolysed,\n", variables=variables).dataset
    assert check([dataset])
    for fault in ("2024-03-01 10:00,Crea,1.2,", "yesterday,Crea,1.2,ng/mL"):
        (tmp_path / "events.csv").write_text(f"{EVENTS}7,{fault}\n")
        assert not check([dataset])


def test_check_lists_the_items_that_hirids_dictionary_lacks(tmp_path, capsys):
    generate("hirid", 10, 0, tmp_path / "raw")
    items = [item for table in load_layout("hirid").tables.values() for item in table.items if item != 10000450]
    rows = "".join(f"Observation,{item},Größe\n" for item in items)
    (tmp_path / "raw/hirid_variable_reference.csv").write_text(f"Source Table,ID,Variable Name\n{rows}")
    assert check([DatasetSpec(name="d", source="hirid", path=str(tmp_path / "raw"))])
    assert capsys.readouterr().out.endswith("hirid_variable_reference.csv lacks: 10000450 (height)\n")


def test_a_unit_in_a_meds_code_outranks_the_mappings(tmp_path):
    codes = ["ICU_ADMISSION", "LAB//1//umol/L", "LAB//1//UNK", "ICU_DISCHARGE"]
    rows = {"code": codes, "numeric_value": [None, 88.4, 2, None], "time": [at(60 * hour) for hour in range(4)]}
    pl.DataFrame(rows).with_columns(subject_id=1).write_parquet(tmp_path / "data/0.parquet", mkdir=True)
    (tmp_path / "mapping.yaml").write_text("variables: {crea: {name: LAB//1, unit: mg/dL}}")
    assert run("meds", tmp_path, tmp_path / "out").values("crea") == {1: pytest.approx(1, abs=1e-4), 2: 2}


def test_every_variable_accepts_its_own_unit():
    units = {name: variable.unit for name, variable in IN_EVERY_DATASET.items()} | {"urine": "mL"}
    assert {name: conversion(name, unit) for name, unit in units.items()} == dict.fromkeys(units, (0, 1, False))


def test_a_probable_unit_error_is_flagged(tmp_path):
    rows = [f"7,2024-03-01 {hour:02}:10,{row}\n" for hour in range(24) for row in ("Crea,90,mg/dL", "Trop,14,ng/mL")]
    built = export_of(tmp_path, EVENTS + "".join(rows), STAYS.replace("08:00", "00:00"))
    warnings = dict(built.table("coverage.csv").select("variable", "warning").rows())
    assert warnings["crea"] == "probable unit error: expected mg/dL, but many rows were out of range"
    assert warnings["tnt"] == "probable unit error: expected ng/mL, but the median is 14"
    assert (warnings["na"], warnings["hr"]) == (None, "never measured")


def test_labels_can_be_supplied_and_a_stay_without_an_end_is_only_scored(tmp_path):
    stays = "id,in,out,age,septic\nA,2024-03-01 00:00,2024-03-02 00:00,61,2024-03-01 15:30\nB,2024-03-01 00:00,,50,\n"
    events = "id,time,what,value,unit\n"
    events += "".join(f"{stay},2024-03-01 {hour:02}:10,Na,140,mmol/L\n" for stay in "AB" for hour in range(20))
    built = export_of(tmp_path, events, stays, columns={"sepsis_onset": "septic"}, variables={"na": "Na"})
    assert built.onsets("sepsis") == {"A": 15}
    assert built.hourly.filter(stay_id="B").height == 20
    plan = TaskPlan([built.dataset], {kind: TaskSpec(kind=kind) for kind in ("mortality", "aki", "sepsis")}, 0)
    assert "stays.died_icu" in plan.why_not("test", "mortality") and "'crea'" in plan.why_not("test", "aki")
    assert plan.why_not("test", "sepsis") is None


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return run("table", "config/examples/hospital", tmp_path_factory.mktemp("example"), shards=3)


def test_the_shipped_example_gives_its_planted_onsets_and_a_split_by_time(example):
    planted = population(**hospital.EXAMPLE).stays
    for kind in ("aki", "sepsis"):
        assert example.onsets(kind) == {
            f"SYN{1000 + stay}": hour for stay, hour in planted["stay", f"{kind}_onset"].rows()
        }
    samples = example.samples("aki").join(example.stays, on="stay_id")
    firsts = samples.group_by("patient_id", "split").agg(pl.col("admission_time").min()).sort("admission_time")
    assert firsts["split"].rle().struct.field("value").to_list() == ["train", "val", "test"]


def test_a_meds_dataset_gives_what_the_same_rows_give_as_a_table(example, tmp_path):
    stays, events = hospital.export(population(**hospital.EXAMPLE))
    stays = stays.with_columns(subject_id=pl.col("Patient").str.slice(1).cast(pl.Int64))
    first = stays.unique("subject_id", keep="first")
    code = pl.format("LAB//{}//{}", "Parameter", pl.col("Unit").fill_null("UNK"))
    parts = [
        events.join(stays, on="Case").select("subject_id", time="Time", code=code, numeric_value="Value", unit="Unit"),
        stays.select("subject_id", time="Admitted", code=pl.lit("ICU_ADMISSION//MICU")),
        stays.select("subject_id", time="Admitted", code=pl.lit("WEIGHT"), numeric_value="Weight", unit=pl.lit("kg")),
        stays.select("subject_id", time="Discharged", code=pl.lit("ICU_DISCHARGE")),
        stays.filter(Died="yes").select("subject_id", time="Discharged", code=pl.lit(meds.death_code)),
        first.select("subject_id", code="GENDER//" + pl.col("Sex")),
        first.select(
            "subject_id", time=pl.col("Admitted") - pl.duration(days=pl.col("Age") * 366), code=pl.lit(meds.birth_code)
        ),
    ]
    rows = pl.concat(parts, how="diagonal_relaxed").cast({"numeric_value": pl.Float32}).sort("subject_id", "time")
    for part in (0, 1):
        table = meds.DataSchema.align(rows.filter(pl.col("subject_id") % 2 == part).to_arrow())
        (tmp_path / "data/train").mkdir(parents=True, exist_ok=True)
        pq.write_table(table, tmp_path / f"data/train/{part}.parquet")
    variables = {
        name: {"name": f"LAB//{theirs}", "unit": unit or "mL"}
        for name, (theirs, unit, _) in hospital.PARAMETERS.items()
    }
    variables |= {"antibiotic": variables.pop("abx"), "norepinephrine": variables.pop("norepi"), "weight": "WEIGHT"}
    variables = {name: item for name, item in variables.items() if name not in ("abx", "norepi")}
    (tmp_path / "mapping.yaml").write_text(yaml.safe_dump({"variables": variables, "true_dates": True}))
    built = run("meds", tmp_path, tmp_path / "out", shards=2)

    def by_time(dataset, table, *columns):
        stays = dataset.stays.select("stay_id", "admission_time", "age", "sex", "los_hours")
        return table.join(stays, on="stay_id").select("admission_time", "los_hours", "hour", *columns).sort(pl.all())

    assert_frame_equal(*(by_time(each, each.hourly, *HOURLY, "age", "sex") for each in (built, example)))
    for kind in ("mortality", "aki", "sepsis"):
        assert_frame_equal(*(by_time(each, each.samples(kind), "label", "split") for each in (built, example)))


def test_labels_and_splits_are_exported_in_meds_schemas(example, tmp_path):
    samples = example.samples("aki")
    export(example.folder / "stays.parquet", example.folder / "aki/samples.parquet", tmp_path / "meds")
    labels, splits = (
        pq.read_table(tmp_path / "meds" / name) for name in ("labels.parquet", meds.subject_splits_filepath)
    )
    meds.LabelSchema.validate(labels)
    meds.SubjectSplitSchema.validate(splits)
    assert set(splits["split"].to_pylist()) == {meds.train_split, meds.tuning_split, meds.held_out_split}
    assert (labels.num_rows, sum(labels["boolean_value"].to_pylist())) == (samples.height, samples["label"].sum())
    first = example.stays["admission_time"].min()
    assert min(labels["prediction_time"].to_pylist()) == first + timedelta(hours=6, microseconds=-1)


def test_an_export_invents_a_clock_for_eicu_and_refuses_a_patient_in_two_splits(tmp_path):
    patients = [{"patientunitstayid": stay, "uniquepid": "same"} for stay in range(1, 11)]
    ours, peers = (eicu_stays(tmp_path / name, patients, protocol=name) for name in ("prospective", "yaib"))
    ours.samples("mortality")
    export(ours.folder / "stays.parquet", ours.folder / "mortality/samples.parquet", tmp_path / "meds")
    times = pl.read_parquet(tmp_path / "meds/labels.parquet")["prediction_time"]
    assert times.n_unique() == 10 and times.min() > datetime(2000, 1, 1)
    peers.samples("mortality")
    with pytest.raises(InputError, match="in two splits"):
        export(peers.folder / "stays.parquet", peers.folder / "mortality/samples.parquet", tmp_path / "meds")


def test_an_empty_meds_stay_does_not_swallow_the_next(tmp_path):
    moves = [(1, "ADMISSION"), (1, "DISCHARGE"), (20, "ADMISSION"), (22, "DISCHARGE"), (22, "ADMISSION")]
    rows = [
        {"subject_id": 1, "time": datetime(2024, 1, day), "code": f"ICU_{move}", "numeric_value": 0.0}
        for day, move in [*moves, (25, "DISCHARGE")]
    ]
    pl.DataFrame(rows).write_parquet(tmp_path / "data/0.parquet", mkdir=True)
    (tmp_path / "mapping.yaml").write_text("variables: {hr: Pulse}")
    assert run("meds", tmp_path, tmp_path / "out").stays["los_hours"].to_list() == [48, 72]
