"""A hospital's export as it really comes: its shapes, its values, and the remedies that its errors give."""

import gzip
import io
import re
import zipfile
from datetime import datetime

import polars as pl
import pytest
import xlsxwriter
import yaml

from icubench.config.datasets import DatasetSpec
from icubench.config.reading import overlay
from icubench.config.tables import Dialect
from icubench.config.variables import VARIABLES
from icubench.core.errors import InputError
from icubench.plan.data import DataPlan
from icubench.sources.check import check
from icubench.sources.readers.parsing import parsed
from icubench.sources.readers.times import Times
from icubench.sources.readers.units import conversion
from icubench.sources.shards import Budget, shards_of
from icubench.sources.staging import extract
from tests.data.pipeline import run

STAYS = "id,pid,in,out,age,sex,dead\n1,a,2024-03-20 08:00,2024-03-23 08:00,60,F,0\n"
LONG = {"file": "e.csv", "stay_id": "id", "time": "t", "variable": "what", "value": "value", "unit": "unit"}
OF_STAYS = {"file": "stays.csv", "stay_id": "id", "patient_id": "pid", "admission": "in", "discharge": "out"}
OF_STAYS |= {"age": "age", "sex": "sex", "died_icu": "dead"}


def long(*rows, time="2024-03-20 09:00"):
    return "id,t,what,value,unit\n" + "".join(f"1,{time},{row}\n" for row in rows)


def written(folder, files, **mapping):
    for name, content in ({"stays.csv": STAYS} | ({"e.csv": files} if isinstance(files, str) else files)).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    usual = {"stays": OF_STAYS, "events": LONG, "variables": {"hr": "HR"}}
    (folder / "mapping.yaml").write_text(yaml.safe_dump(usual | mapping))
    return DatasetSpec(name="d", source="table", path=str(folder))


def staged(dataset, out):
    """The events as (variable, minute, value), the stays, and the counts by reason."""
    extract(dataset, out, Budget())
    shard = shards_of(out)[0]
    events = shard.read("events").select("variable", "minute", pl.col("value").round(1)).sort(pl.all()).rows()
    return events, shard.read("stays"), {reason: rows for *_, reason, rows in shard.about["dropped"]}


def read(folder, files, **mapping):
    return staged(written(folder, files, **mapping), folder / "out")[0]


def archive(**members):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as packed:
        for name, content in members.items():
            packed.writestr(f"{name}.csv", content)
    return out.getvalue()


def workbook(**sheets):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        for name, text in sheets.items():
            sheet = book.add_worksheet(name)
            for number, line in enumerate(text.splitlines()):
                sheet.write_row(number, 0, line.split(","))
    return out.getvalue()


MARCH, APRIL = long("HR,80,bpm"), "unit;note;value;what;t;id\nbpm;;90;HR;2024-03-20 10:00;1\n"
WIDE = {"file": "e.csv", "stay_id": "id", "time": "t"}


@pytest.mark.parametrize(
    ("files", "events"),
    [
        ({"m/3.csv": MARCH, "m/4.csv.gz": gzip.compress(APRIL.encode()), "m/.DS_Store": "x"}, LONG | {"file": "m"}),
        ({"e3.csv": MARCH, "e4.csv": APRIL}, LONG | {"file": "e*.csv"}),
        ({"e3.csv": MARCH, "e4.csv": APRIL}, LONG | {"file": ["e3.csv", "e4.csv"]}),
        ({"e.zip": archive(a=MARCH, b=APRIL)}, LONG | {"file": "e.zip"}),
        ({"e.zip": archive(e3=MARCH, e4=APRIL, stays=STAYS)}, LONG | {"file": "e.zip/e*.csv"}),
        ({"e.xlsx": workbook(Mar=MARCH, Apr=APRIL.replace(";", ","))}, LONG | {"file": "e.xlsx"}),
        ({"e.csv": MARCH + "\ufeff" + long("HR,90,bpm", time="2024-03-20 10:00")}, LONG),
        ({"e.csv": "id,t,HR,MAP\n1,2024-03-20 09:00,80,\n1,2024-03-20 10:00,90,70\n1,2024-03-20 11:00,,70\n"}, WIDE),
        ({"e.csv": MARCH, "w.csv": "id,t,HR\n1,2024-03-20 10:00,90\n"}, [LONG, WIDE | {"file": "w.csv"}]),
        ({"e.csv": "id,d,c,HR\n1,2024-03-20 00:00:00,900,80\n1,20.3.24,10:00,90\n"}, WIDE | {"time": ["d", "c"]}),
        (
            {"e.csv": "p,t,HR\na,2024-03-20 09:00,80\na,2024-03-20 10:00,90\na,2023-01-01 10:00,70\n"},
            {"file": "e.csv", "patient_id": "p", "time": "t", "value": "HR"},
        ),
    ],
    ids=lambda _: "",
)
def test_every_shape_gives_the_same_rows(tmp_path, files, events):
    assert read(tmp_path, files, events=events) == [("hr", 60, 80), ("hr", 120, 90)]


def test_a_full_sheet_goes_on_in_the_next_and_any_other_without_a_header_is_said(tmp_path, monkeypatch, caplog):
    files = {"e.xlsx": workbook(One=long("HR,70,", "HR,80,"), Two="1,2024-03-20 10:00,HR,90,bpm")}
    assert len(read(tmp_path, files, events=LONG | {"file": "e.xlsx"})) == 2 and "sheet Two is not read" in caplog.text
    monkeypatch.setattr("icubench.sources.readers.sheets.SPREADSHEET_ROWS", 3)
    assert len(read(tmp_path, files, events=LONG | {"file": "e.xlsx"})) == 3


def test_another_months_file_extracts_again(tmp_path):
    plan = DataPlan([dataset := written(tmp_path, {"m/3.csv": MARCH}, events=LONG | {"file": "m"})])
    key = plan.resample("d").key
    (tmp_path / "m/4.csv").write_text(APRIL)
    assert DataPlan([dataset]).resample("d").key != key


def test_a_later_file_settles_the_dates_and_numbers_of_the_first(tmp_path):
    files = {
        "m/a.csv": long("U,1.250,mL", time="01/04/2024 08:00"),
        "m/b.csv": long('U,"0,5",mL', time="21/03/2024 08:00"),
    }
    found = read(tmp_path, files, events=LONG | {"file": "m"}, variables={"urine": "U"})
    assert found == [("urine", 1440, 0.5), ("urine", 12 * 1440, 1250)]


TIMES = [
    *("20MAR2024:09:05:00", "20MAR24:09:05", "3/20/2024 0905", "20-MAR-24 09.05.00.000000 AM", "20240320090500"),
    *("202403200905", "20240320T0905", "2024-03-20-09.05.00.000000", "20.03.2024 09:05 Uhr", "20/03/2024 9h05"),
    *("09:05 20/03/2024", "Wednesday, March 20th, 2024 at 9:05 a.m.", "Mar 20 2024  9:05AM", "2024/3/20 9:05:00"),
    *("2024-03-20 10:05:00 +01:00", "2024-03-20T09:05:00.000Z", "2024-03-20 04:05-05", "2024-03-20 09:05:00,000"),
    *("20-MRZ-24 09:05", "20. März 2024 9:05", "20. 3. 2024 9:05", "2024-03-20 09:05 UTC", "3/20/24 9:05\u202fAM"),
]


def times_of(texts, **dialect):
    rows = pl.DataFrame({"t": texts, "line": 1, "file": "f"})
    return parsed(rows, {"t": Times(Dialect(**dialect))})["t"].to_list()


def test_common_ways_to_write_a_time_need_no_setting_and_any_other_has_one():
    moment = datetime(2024, 3, 20, 9, 5)
    assert {text: times_of([text]) for text in TIMES} == {text: [moment] for text in TIMES}
    assert times_of(["19.03.2024 24:00", "20.03.2024", "20.03.2024 12:00 AM"]) == [datetime(2024, 3, 20)] * 3
    for text, form in {"1710925500": "%s", "45371.378472": "excel", "080/2024 0905": "%j/%Y %H%M"}.items():
        assert times_of([text, "2024-03-20 09:05"], time_format=form) == [moment] * 2
    for text in ("3/20/2024 130", "2024-03-20 25:00", "20/03/2024 13:05 pm", "1710925500"):
        with pytest.raises(InputError, match="is not a date and time"):
            times_of([text])


def test_a_zones_abbreviation_is_read_under_its_timezone_and_settles_a_repeated_hour():
    texts = ["2024-03-20 09:05:00 CET", "2024-10-27 02:30 CEST", "2024-10-27 02:30 MEZ", "2024-10-27 02:30"]
    in_utc = [datetime(2024, 3, 20, 8, 5), datetime(2024, 10, 27, 0, 30), datetime(2024, 10, 27, 1, 30), None]
    assert times_of(texts, timezone="Europe/Zurich") == in_utc
    assert times_of(["3/20/2024 9:05 AM EDT"], timezone="America/New_York") == [datetime(2024, 3, 20, 13, 5)]
    for dialect in ({}, {"timezone": "America/New_York"}):
        with pytest.raises(InputError, match="Name the zone in the mapping"):
            times_of(texts, **dialect)


def test_a_number_is_read_beside_its_flag_or_unit_and_other_text_is_counted(tmp_path):
    good = ["5.9 H", "5.9*", "5.9 (HH)", "H 5.9", "5.9!", "5.9↑", "5.9 mmol/L", "5.9 mEq/L H", ">= 5.9"]
    good += ["5.9 (3.5-5.1) H"]
    bad = ["hemolyzed", "5.9 hemolyzed", "3-5", "5.9/6.1", "1:40"]
    dataset = written(tmp_path, long(*(f"K,{text},mmol/L" for text in good + bad)), variables={"k": "K"})
    events, _, counts = staged(dataset, tmp_path / "out")
    assert (events, counts["not a number"]) == ([("k", 60, 5.9)] * len(good), len(bad))


def test_litres_are_not_taken_for_a_flag(tmp_path):
    rows = long("U,1.2 L,", "Urine (mL),1.2 L,")
    assert read(tmp_path, rows, variables={"urine": ["U", "Urine (mL)"]}) == [("urine", 60, None), ("urine", 60, 1200)]


@pytest.mark.parametrize(
    "text", ["120/80 (93)", "120 / 80 mmHg (93)", "120/80/93", "120/80 (MAP 93)", "120/80 93", "120/93/80"]
)
def test_one_value_holds_three_pressures(tmp_path, text):
    found = read(tmp_path, long(f"BP,{text},mmHg", "PAP,30/10,"), variables={"sbp": "BP", "dbp": "BP", "hr": "PAP"})
    assert found == [("dbp", 60, 80), ("map", 60, 93), ("sbp", 60, 120)]


def test_urea_is_told_from_its_nitrogen_or_the_doubt_is_said(tmp_path, caplog):
    rows = long("Urea,42.8,mg/dL", "Urea,7.14,mmol/L", "BUN,20,mg/dL")
    assert read(tmp_path, rows, variables={"bun": [{"name": "Urea", "of": "urea"}, "BUN"]}) == [("bun", 60, 20)] * 3
    assert "nitrogen" not in caplog.text
    read(tmp_path, rows, variables={"bun": ["Urea", "BUN"]})
    assert "'Urea' is taken for urea nitrogen" in caplog.text and "'BUN' is" not in caplog.text


def test_urine_that_was_not_measured_is_an_unknown_volume(tmp_path):
    variables = {"urine": ["Foley", {"name": "Theatre", "measured": False}]}
    written(tmp_path, long("Foley,50,mL", "Theatre,900,"), variables=variables)
    built = run("table", tmp_path, tmp_path / "out")
    assert built.values("urine") == {1: 50} and built.events("urine_unknown")["minute"].to_list() == [60]


def test_a_dose_for_the_whole_patient_goes_by_the_weight_known_then(tmp_path):
    rows = "id,t,stop,what,value,unit\n1,2024-03-20 09:00,2024-03-20 09:30,NE,8,mcg/min\n1,2024-03-20 10:00,,W,80,kg\n"
    rows += "1,2024-03-20 11:00,2024-03-20 16:00,NE,30,mL/h\n1,2024-03-20 11:00,,Meropenem 1 g,given,\n"
    variables = {"norepinephrine": "NE", "weight": "W", "antibiotic": "*"}
    units = {"norepinephrine": {"mL/h": "16 mcg/h"}}
    written(tmp_path, rows, events=LONG | {"end_time": "stop"}, variables=variables, units=units)
    built = run("table", tmp_path, tmp_path / "out")
    spans = built.events("norepinephrine").sort("minute").select("minute", "end_minute", "value").rows()
    assert spans == [(60, 90, 0.001), (180, 480, pytest.approx(30 * 16 / 60 / 80))]
    assert built.dropped("kept: a drug of unknown dose, as the lowest dose") == built.events("abx").height == 1


@pytest.mark.parametrize(
    "end", ["9999-12-31 23:59", "2030-12-31", "00.00.0000", "1900-01-01 00:00", "0000-00-00 00:00:00", "NULL"]
)
def test_a_placeholder_for_the_discharge_is_an_open_stay(tmp_path, end):
    dataset = written(tmp_path, {"stays.csv": STAYS + f"2,b,2024-03-21 08:00,{end},>89,w,ja\n", "e.csv": MARCH})
    stays = staged(dataset, tmp_path / "out")[1].sort("stay_id")
    assert stays.select("outtime", "age", "sex", "died_icu").row(1) == (None, 90, "Female", True)


@pytest.mark.parametrize("cells", [["4,1,,"], ["4.0,,", "4,1,x,"], ["4.0,,,", "4,1,,,"]], ids=str)
def test_a_decimal_comma_without_quotes_is_refused_though_the_last_cell_is_empty(tmp_path, cells):
    text = "id,t,K,note,by\n" + "".join(f"1,2024-03-20 09:00,{row}\n" for row in cells)
    with pytest.raises(InputError, match=f"line {len(cells) + 1} has more cells"):
        read(tmp_path, text, events=WIDE | {"value": "K"}, variables={"k": "K"})


def test_rows_may_end_in_a_delimiter_that_the_header_lacks(tmp_path):
    text = "id,t,K,seq\n1,2024-03-20 09:00,4,17,\n1,2024-03-20 10:00,4.2,18,\n"
    settings = {"events": WIDE | {"value": "K"}, "variables": {"k": "K"}}
    assert read(tmp_path, text, **settings) == [("k", 60, 4), ("k", 120, 4.2)]
    with pytest.raises(InputError, match="end the header in one too"):
        read(tmp_path, text := text.replace("4.2", "5"), **settings)
    assert read(tmp_path, text.replace("seq", "seq,"), **settings) == [("k", 60, 4), ("k", 120, 5)]
    with pytest.raises(InputError, match="line 4 has more cells"):
        read(tmp_path, text.replace(",5,", ",5.1,") + "1,2024-03-20 11:00,4,2,19\n", **settings)


def test_a_wide_parquet_file_may_hold_columns_that_are_no_values(tmp_path):
    moment = datetime(2024, 3, 20, 9)
    rows = pl.DataFrame(
        {"id": 1, "d": moment.date(), "c": moment.time(), "HR": 80.0, "wave": [[1, 2]], "scan": b"\xff"}
    )
    rows.write_parquet(tmp_path / "e.parquet")
    assert read(tmp_path, {}, events=WIDE | {"file": "e.parquet", "time": ["d", "c"]}) == [("hr", 60, 80)]


def test_the_mapping_names_a_word_for_an_open_stay_a_flag_and_the_unit_of_a_height(tmp_path):
    files = {
        "stays.csv": "id,pid,in,out,age,sex,dead,h\n1,a,2024-03-20 08:00,open,60,F,0,70\n",
        "e.csv": long("K,5.9 P,"),
    }
    settings = {"words": {"discharge": {"Open": None}}, "units": {"k": {"P": "mmol/L"}, "height": {"": "inch"}}}
    dataset = written(tmp_path, files, stays=OF_STAYS | {"height": "h"}, variables={"k": "K"}, **settings)
    events, stays, _ = staged(dataset, tmp_path / "out")
    assert (events, stays["outtime"][0], stays["height"][0]) == ([("k", 60, 5.9)], None, pytest.approx(177.8))


def with_stays(old, new):
    return {"stays.csv": STAYS.replace(old, new), "e.csv": MARCH}


@pytest.mark.parametrize(
    ("files", "mapping", "value"),
    [
        (long("HR,80,Schl."), {}, 80),
        (long("Crea,1.5,"), {"variables": {"crea": "Crea"}}, 1.5),
        (long("pH,7.4,it's"), {"variables": {"ph": "pH"}}, 7.4),
        (long("HR,80,", time="01/04/2024 09:00"), {}, 80),
        (long("HR,80,", time="2024-03-20 09:00Z"), {}, 80),
        (long("HR,80,", time="45371.375"), {}, 80),
        (long("HR,80,", time="1710925200"), {"timezone": "UTC"}, 80),
        (long("K,4.100,"), {"variables": {"k": "K"}}, 4.1),
        (long("pH,7.400,", 'pH,"7,4",'), {"variables": {"ph": "pH"}}, 7.4),
        ({"e.csv": long("HR,80,", *["x" * 999] * 1100, "µ,1,").encode("cp1252")}, {}, 80),
        (with_stays(",F,", ",2,"), {}, 80),
        (with_stays(",0\n", ",transferred\n"), {}, 80),
        (with_stays(",60,", ",adult,"), {}, 80),
        (with_stays(",60,", ",999,"), {}, 80),
        (with_stays("2024-", "24-"), {}, 80),
        (long("Mero,gegeben,"), {"variables": {"antibiotic": "Mero"}}, None),
    ],
    ids=lambda _: "",
)
def test_the_line_that_an_error_shows_mends_it(tmp_path, files, mapping, value):
    with pytest.raises(InputError) as error:
        read(tmp_path, files, **mapping)
    shown = re.search(r"""(?:as in|as|Set) ('[a-z]+: [^']+'|[a-z_]+: (?:\{.*\}|\[WORD\]|'[^']+'))""", str(error.value))[
        1
    ]
    line = yaml.safe_load((shown.strip("'") if shown[0] == "'" else shown).replace("WORD", "gegeben"))
    assert read(tmp_path, files, **overlay(mapping, line))[0][2] == value


def test_the_other_remedies_work(tmp_path):
    """Those that change the files, or name a key without showing its line."""
    split = "id,d,c,HR\n1,2024-03-20,09:00,80\n"
    with pytest.raises(InputError, match=r"as in time: \[Date, Time\]"):
        read(tmp_path, split, events=WIDE | {"time": "d"})
    assert read(tmp_path, split, events=WIDE | {"time": ["d", "c"]}) == [("hr", 60, 80)]
    rows = long("HR,80,bpm", "HR,1.3,Hz")
    for settings in ({"units": {"hr": {"Hz": "skip"}}}, {"unknown_units": "skip"}):
        assert read(tmp_path, rows, **settings) == [("hr", 60, 80)]
    assert read(tmp_path, rows, units={"hr": {"Hz": 60}}) == [("hr", 60, 78), ("hr", 60, 80)]
    skipped = with_stays("2024-03-23 08:00", "2024-03-31 02:30")
    with pytest.raises(InputError, match=r"Add its offset, such as \+01:00"):
        read(tmp_path, skipped, timezone="Europe/Zurich")
    assert read(tmp_path, with_stays("2024-03-23 08:00", "2024-03-31 02:30+01:00"), timezone="Europe/Zurich")


def test_the_mapping_gives_a_unit_or_a_word_its_meaning(tmp_path):
    rows = long("Crea,100,u", "Crea,2,v", "Crea,5,w", "Crea,Too  low,mg/dL", "Crea,0.2,x")
    settings = {
        "units": {"crea": {"U": "µmol/L", "v": 0.5, "w": "skip", "x": "10 mg/dL"}},
        "words": {"crea": {"too low": 0.1}},
    }
    events, _, counts = staged(written(tmp_path, rows, variables={"crea": "Crea"}, **settings), tmp_path / "out")
    assert ([value for *_, value in events], counts) == ([0.1, 1, 1.1, 2], {"a unit that the mapping skips": 1})


@pytest.mark.parametrize(
    ("row", "cause"),
    [("Other,1,", "no row has its name"), ("Crea,n.d.,", "not a number"), ("Crea,88,mg/dL", "out of range")],
)
def test_check_is_not_content_while_a_mapped_variable_yields_nothing(tmp_path, capsys, row, cause):
    variables = {"hr": "HR", "crea": "Crea"}
    assert not check([written(tmp_path, long("HR,80,", row), variables=variables)])
    assert f"crea yields no value: {cause}" in capsys.readouterr().out
    assert check([written(tmp_path, long("HR,80,", row, "Crea,1,mg/dL"), variables=variables)])


def test_check_reads_on_until_it_has_met_each_variable(tmp_path, monkeypatch):
    monkeypatch.setattr("icubench.sources.mapped.extraction._ROWS_TO_TRY", 0)
    files = {"m/1.csv": MARCH, "m/2.csv": long("K,4,"), "m/3.csv": long("K,4,furlongs")}
    assert check([written(tmp_path, files, events=LONG | {"file": "m"}, variables={"hr": "HR", "k": "K"})])


def test_the_unit_spellings_of_real_laboratories_are_read_unless_they_are_wrong(reference):
    names = {
        item: name
        for name in VARIABLES
        for rule in VARIABLES[name].items_of("eicu")
        if rule.table == "lab"
        for item in rule.items
    }
    labs = pl.read_csv(reference / "data/eicu-demo/lab.csv.gz", infer_schema=False).drop_nulls(
        "labmeasurenameinterface"
    )
    medians = labs.group_by(
        name=pl.col("labname").replace_strict(names, default=None), unit="labmeasurenameinterface"
    ).agg(pl.col("labresulttext").cast(pl.Float64, strict=False).median())
    refused = set()
    for name, unit, median in medians.drop_nulls("name").rows():
        if terms := conversion(name, unit):
            assert VARIABLES[name].plausible[0] <= median * terms.factor <= VARIABLES[name].plausible[1], (name, unit)
        else:
            refused.add((name, unit))
    another_quantity = {("alb", "%"), ("bnd", "1000/uL"), ("lymph", "TH/uL"), ("neut", "TH/uL"), ("fio2", "lpm")}
    unclear = {("fio2", "%/L"), ("fio2", "% or L"), ("ptt", "23.0"), ("plt", "10"), ("wbc", "10")}
    mislabelled = {("bicar", "MEQ/ML"), ("k", "mEq/mL"), ("ckmb", "ng/dL"), ("ckmb", "ng/dl")}
    assert refused == another_quantity | unclear | mislabelled


PULSES = [("hr", 60, 80), ("hr", 60, 90)]
RIGHT = {
    **dict.fromkeys(("age_90", "open_9999", "other_words", "zip"), PULSES),
    **dict.fromkeys(("date_and_time_cols", "time_epic", "time_sas", "time_tzabbr", "xlsx_overflow_sheet"), PULSES[:1]),
    "bp": [("dbp", 60, 80), ("dbp", 120, 76), *PULSES, ("map", 120, 90), ("sbp", 60, 120), ("sbp", 120, 118)],
    "flagged_values": [("k", 60 * at, k) for at, k in enumerate([0.1, 0.1, 7, 5.9, 5.9, 3.1, 4.2, None, 6.5], 1) if k],
    "midnight_dateonly": [*PULSES, ("hr", 960, 85)],
    "mixed_units": [("crea", 60, 1), ("crea", 120, 1), ("temp", 120, 37), ("temp", 180, 37)],
    "monthly_folder": PULSES,
    "not_given": [],
    "one_unknown_unit": [*PULSES, ("hr", 120, 80)],
    "urea_mgdl": [("bun", 60, 42.8), ("bun", 120, 20)],
    "wide": [("hr", 60, 80), ("map", 60, 70)],
    "xlsx_monthly_sheets": [("hr", -1380, 80), ("hr", 60, 80)],
    "joined_files": "line 3 is a second header",
    "late_cp1252": "'encoding: cp1252'",
    "patient_zeros": "line 3: '123' is also spelt another way",
    "points_among_commas": "line 3: '7.352' is ambiguous",
    "unquoted_comma": "line 2 has more cells than the header",
}
WARNINGS = {"urea_mgdl": "taken for urea nitrogen", "xlsx_overflow_sheet": "Sheet2 is not read"}


@pytest.mark.parametrize("name", RIGHT)
def test_the_reference_exports_give_the_right_values(reference, tmp_path, caplog, name):
    dataset = DatasetSpec(name="d", source="table", path=str(reference / "exports" / name))
    if isinstance(RIGHT[name], str):
        with pytest.raises(InputError, match=RIGHT[name]):
            staged(dataset, tmp_path)
    else:
        assert sorted(set(staged(dataset, tmp_path / "out")[0])) == RIGHT[name]
        assert WARNINGS.get(name, "") in caplog.text
