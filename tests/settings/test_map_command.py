"""`icubench map`: the draft runs once its unsure lines are settled, and is sure of nothing that is wrong."""

import re
import shutil

import pytest
import yaml
from polars.testing import assert_frame_equal

from icubench import bundled
from icubench.cli import main
from icubench.commands.draft import draft, write_draft
from icubench.commands.rest import map_the_rest
from icubench.core.errors import InputError
from icubench.sources.check import check
from tests.data.pipeline import run

EXAMPLE = bundled.CONFIG / "examples/hospital"


def accepted(text):
    """With every unsure line taken as it is proposed."""
    return re.sub(r"^( +)# (?=.*unsure:)", r"\1", text, flags=re.MULTILINE)


def test_the_example_hospitals_draft_gives_what_its_own_mapping_gives(tmp_path, monkeypatch, capsys):
    folder = shutil.copytree(EXAMPLE, tmp_path / "export", ignore=shutil.ignore_patterns("*.yaml"))
    monkeypatch.setattr("sys.argv", ["icubench", "map", str(folder)])
    main()
    assert "2 lines are unsure" in capsys.readouterr().out
    with pytest.raises(InputError, match="exists, and is kept"):
        write_draft(folder, None)
    (folder / "mapping.yaml").write_text(accepted((folder / "mapping.yaml").read_text()))
    drafted, shipped = run("table", folder, tmp_path / "a"), run("table", EXAMPLE, tmp_path / "b")
    assert_frame_equal(drafted.hourly, shipped.hourly)
    assert_frame_equal(drafted.stays, shipped.stays)
    assert check([drafted.dataset])


def test_a_draft_of_several_tables_is_sure_only_of_what_fits(tmp_path):
    labs = ["Kreatinin;88,4;µmol/l", "Kreatinin (Urin);5000;µmol/l", "Harnstoff;40;mg/dl", "Kalium;140;mmol/l"]
    labs += ["Laktatt;1,2;mmol/l", "Lactate dehydrogenase;20;U/l", '"x: {y} #\nvariables: z";1;']
    files = {
        "Faelle.csv": "Liste\n\nFall;Patient;Aufnahme;Entlassung;Geschlecht\n7;A;20.03.2024 08:00;23.03.2024 08:00;w\n",
        "vitals.csv": "Fall,Datum,Uhrzeit,HF,NIBP,Temp (°F),Bett\n7,2024-03-20,09:00,80,120/80,98.6,4\n",
        "notes.txt": "Nothing of use.\n",
    }
    for month in (3, 4):
        files[f"lab_2024-0{month}.csv"] = "Patient;Zeit;Analyt;Wert;Einheit\n" + "".join(
            f"A;20.03.2024 10:00;{row}\n" for row in labs
        )
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    write_draft(tmp_path, None)
    text = (tmp_path / "mapping.yaml").read_text()
    mapping = yaml.safe_load(text)
    assert {name: items for name, items in mapping["variables"].items() if items} == {
        "crea": ["Kreatinin"],
        "hr": ["HF"],
        "sbp": ["NIBP"],
        "temp": ["Temp (°F)"],
    }
    assert [table["file"] for table in mapping["events"]] == ["lab*.csv", "vitals.csv"]
    assert yaml.safe_load(accepted(text))["variables"]["bun"] == [{"name": "Harnstoff", "of": "urea"}]
    assert "notes.txt has no header" in text and "Bett  # 1 rows" in text
    hourly = run("table", tmp_path, tmp_path / "out").hourly
    assert hourly.select("hr", "dbp", "temp", "crea").max().row(0) == pytest.approx((80, 80, 37, 1), abs=1e-3)


def test_a_folder_without_stays_is_said(tmp_path):
    (tmp_path / "a.csv").write_text("id,time,HR\n1,2024-03-20 09:00,80\n")
    with pytest.raises(InputError, match="has no table of stays"):
        write_draft(tmp_path, None)


def test_a_table_whose_stays_are_all_open_is_drafted(tmp_path):
    (tmp_path / "events.csv").write_text("Case,Time,HR\n1,2024-03-20 09:00,80\n1,2024-03-20 10:00,90\n")
    for stays in ("Case,Admitted,Discharged\n1,2024-03-20 08:00,\n", "Case,Admitted\n1,2024-03-20 08:00\n"):
        (tmp_path / "stays.csv").write_text(stays)
        (tmp_path / "mapping.yaml").write_text(draft(tmp_path))
        built = run("table", tmp_path, tmp_path / ".out")
        assert built.stays["ongoing"].item() and built.values("hr") == {1: 80, 2: 90}


def test_a_median_is_of_every_row_and_decides_the_unit_and_the_offer(tmp_path):
    (tmp_path / "stays.csv").write_text("Case,Admitted,Discharged\n1,2024-03-20 08:00,2024-03-23 08:00\n")
    rows = [f"1,2024-03-20 09:00,{2 if row < 250 else 51.5},76,340,6.5,0.8" for row in range(700)]
    (tmp_path / "labs.csv").write_text("\n".join(["Case,Time,CRP,Creatinine,Lactate LDH,pH,Lymphocyte count", *rows]))
    text = draft(tmp_path)
    assert "700 rows, median 51.5" in text
    offered = {name: items[0]["unit"] for name, items in yaml.safe_load(accepted(text))["variables"].items()}
    assert offered == {"crp": "mg/L", "crea": "umol/l"}


ONE_SHEET = """Patient,Drawn,Admitted,Discharged,Days,Died,Potassium,Ferritin (%)
7,2024-03-20 09:00,2024-03-20 08:00,2024-03-23 08:00,3,1,4.1,
,2024-03-20 10:00,2024-03-20 08:00,2024-03-23 08:00,,1,4.2,700
,2024-03-20 11:00,2024-03-20 08:00,2024-03-23 08:00,,1,,710
8,2024-03-21 09:00,2024-03-21 08:00,2024-03-25 08:00,4,0,,300
,2024-03-21 10:00,2024-03-21 08:00,2024-03-25 08:00,,0,5.1,
,2024-03-21 11:00,2024-03-21 08:00,2024-03-25 08:00,,0,5.2,
"""


def test_one_sheet_gives_stays_and_events_and_no_column_of_the_stays_becomes_a_variable(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "export").mkdir()
    (folder / "all.csv").write_text(ONE_SHEET)
    write_draft(folder, None)  # with the unsure line for Died left out
    assert "[Days, Died]" in map_the_rest(folder, None)
    assert [path.name for path in (tmp_path / "config/variables").iterdir()] == ["ferritin_percent.yaml"]
    monkeypatch.chdir(shutil.copytree(tmp_path / "config", tmp_path / "next/config").parent)  # files are listed once
    assert run("table", folder, tmp_path / "out").variable("ferritin_percent").drop_nulls().to_list() == [700, 710, 300]
    built = run("table", folder, tmp_path / "out")
    assert (built.values("k", 7), built.values("k", 8)) == ({1: 4.1, 2: 4.2}, {2: 5.1, 3: 5.2})
    first, *rows = ONE_SHEET.splitlines()
    (folder / "all.csv").write_text("\n".join([first, rows[0], rows[4], *rows[1:4]]))
    with pytest.raises(InputError, match=r"line 3.*differs from the admission.*not sorted"):
        run("table", folder, tmp_path / "out")
