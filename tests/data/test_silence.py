"""Nothing is dropped, guessed or ignored in silence: every row is used or counted, and every key has an effect."""

import logging
import os
import signal
import subprocess
import sys
from collections import Counter

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from icubench.config.mapping import Mapping
from icubench.config.protocols import Extraction, Protocol, load_protocol
from icubench.config.tasks import DosSettings, TaskSpec
from icubench.config.variables import catalog
from icubench.hourly.resampling import build
from icubench.sources.databases import eicu
from icubench.sources.layout import load_layout
from icubench.sources.shards import shards_of
from icubench.specs.data import ResampleSpec
from icubench.synthetic import layouts
from icubench.synthetic.patients import population
from tests.data.pipeline import exported, meds_subject, run, run_tables

PEOPLE = population(12, 1)
# For each long table: its columns of the stay, the time and the value.
LONG_TABLES = {
    "mimic_iv": {
        "chartevents": ("stay_id", "charttime", "valuenum"),
        "labevents": ("subject_id", "charttime", "valuenum"),
        "outputevents": ("stay_id", "charttime", None),
        "inputevents": ("stay_id", "starttime", None),
        "prescriptions": ("subject_id", "starttime", None),
    },
    "eicu": {
        "lab": ("patientunitstayid", "labresultoffset", "labresult"),
        "nursecharting": ("patientunitstayid", "nursingchartoffset", "nursingchartvalue"),
        "intakeoutput": ("patientunitstayid", "intakeoutputoffset", None),
        "infusiondrug": ("patientunitstayid", "infusionoffset", None),
        "medication": ("patientunitstayid", "drugstartoffset", None),
    },
    "hirid": {
        "observation_tables": ("patientid", "datetime", "value"),
        "pharma_records": ("patientid", "givenat", None),
    },
}


def counted(built):
    """By table, the rows that were left out."""
    rows = built.table("quality.csv").filter(~pl.col("reason").str.starts_with("kept:"))
    return Counter(dict(rows.group_by("table").agg(pl.col("rows").cast(pl.Int64).sum()).rows()))


def spoilt(rows, table, columns, rng):
    """Copies of some rows, each with one fault that makes it unusable."""
    stay, time, value = columns
    # Not the items that only MIMIC-DOS reads, nor those that are only part of a value.
    rows = rows.filter(~pl.col("variable").is_in(["pain", "rass", "rhythm", "po2", "urine_rate", "urine_total", "wbc"]))
    unknown_item = -7 if rows.schema[table.item].is_integer() else "something else"
    faults = [(stay, 7), (time, None), (table.item, unknown_item), (table.item, None)]
    faults += [(value, None), (value, -1e6)] * bool(value)
    parts = []
    for column, wrong in faults:
        unbounded = pl.col("variable").is_in(["bnd", "inr_pt"]) & (column == value)
        some = rows.filter(~unbounded).sample(int(rng.integers(1, 9)), seed=int(rng.integers(1000)))
        parts.append(some.with_columns(pl.lit(wrong, rows.schema[column]).alias(column)))
    return pl.concat(parts)


@pytest.mark.parametrize("source", LONG_TABLES)
@pytest.mark.parametrize("protocol", ["prospective", "yaib"])
def test_each_unusable_row_of_a_database_is_counted_once_and_changes_nothing(tmp_path, source, protocol):
    rng, tables = np.random.default_rng(len(source + protocol)), getattr(layouts, source)(PEOPLE)
    extra = {
        name: spoilt(tables[name], load_layout(source).tables[name], columns, rng)
        for name, columns in LONG_TABLES[source].items()
    }
    more = {name: pl.concat([tables[name], rows]) for name, rows in extra.items()}
    sound = run_tables(source, tables, tmp_path / "a", protocol=protocol)
    dirty = run_tables(source, tables | more, tmp_path / "b", shards=7, protocol=protocol)
    assert counted(dirty) - counted(sound) == {name: rows.height for name, rows in extra.items()}
    assert_frame_equal(sound.hourly, dirty.hourly)


@pytest.mark.parametrize("protocol", ["prospective", "yaib"])
@pytest.mark.parametrize("name", ["lab", "nurseCharting"])
def test_a_real_tables_rows_are_those_used_and_those_counted(reference, tmp_path, name, protocol):
    patients, rows = (
        pl.read_csv(reference / f"data/eicu-demo/{table}.csv.gz", infer_schema=False, n_rows=60_000)
        for table in ("patient", name)
    )
    patients = patients.drop("admissionheight", "admissionweight")
    built = run_tables("eicu", {"patient": patients, name.lower(): rows}, tmp_path, protocol=protocol)
    events = eicu.read(shards_of(built.folder / "tables")[0], load_protocol(protocol), catalog()).events
    assert sum(map(len, events)) + counted(built)[name.lower()] == rows.height


def test_an_exports_rows_are_those_used_and_those_counted(tmp_path):
    rng = np.random.default_rng(0)
    names, values = ["Crea", "Crea", "Mero", "Other", None], ["1.1", "<0.2", "900", "no", None, "none"]
    drawn = [
        (int(rng.integers(-600, 3000)), rng.choice(names), rng.choice(values), rng.choice([1, 1, 9]))
        for _ in range(300)
    ]
    variables = {"crea": {"name": "Crea", "unit": "mg/dL"}, "antibiotic": "Mero"}
    table = exported(
        tmp_path / "a",
        [(minute, name, value, {"stay_id": int(stay)}) for minute, name, value, stay in drawn],
        variables=variables,
        given=["*"],
    )
    rows = [(minute, name, {"text_value": value, "subject_id": int(stay)}) for minute, name, value, stay in drawn]
    meds = meds_subject(tmp_path / "b", [(0, "ICU_ADMISSION"), (2400, "ICU_DISCHARGE"), *rows], variables, given=["*"])
    for built in (table, meds):
        used = built.events().filter(pl.col("variable").is_in(["crea", "abx"])).height
        assert 0 < used == len(drawn) - counted(built)["events"]


def test_free_text_in_the_variable_column_stays_out_of_the_log(tmp_path, caplog):
    with caplog.at_level(logging.DEBUG):
        built = exported(tmp_path, [(5, "Jane Example, bed 4", 1)] * 20)
    assert "20 rows are left out because their variable is not mapped" in caplog.text and "Jane" not in caplog.text
    assert "Jane" not in str(built.table("dataset.json")) + built.table("coverage.csv").write_csv()


@pytest.mark.parametrize("source", LONG_TABLES)
def test_sound_data_draws_no_warning(tmp_path, caplog, source):
    built = run_tables(source, getattr(layouts, source)(PEOPLE), tmp_path)
    for kind in ("mortality", "aki", "sepsis"):
        built.samples(kind)
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_a_column_that_a_file_lacks_is_said(tmp_path, caplog):
    layouts.generate("hirid", 10, 0, tmp_path / "raw")
    for path in (tmp_path / "raw/observation_tables/csv").iterdir():
        pl.read_csv(path, infer_schema=False).drop("entertime").write_csv(path)
    run("hirid", tmp_path / "raw", tmp_path / "out")
    assert "observation_tables lacks entertime" in caplog.text


def test_a_mapping_says_which_of_its_keys_and_names_do_nothing(tmp_path, caplog):
    exported(tmp_path / "a", variables={"na": "Sodum"}, meds={"unit": "x"}, omop={"icu": 1}, given=["x"])
    settings = {"dates": "day_first", "decimal": ",", "encoding": "utf-8", "timezone": "UTC", "not_given": ["x"]}
    settings |= {"time_format": "%s", "units": {"na": {"x": 1}}, "hold_minutes": {"dopamine": 60}}
    meds_subject(tmp_path / "b", [(0, "ICU_ADMISSION"), (60, "ICU_DISCHARGE")], {"hr": "HR"}, **settings)
    assert {key for key in Mapping.model_fields if f"the mapping's '{key}" not in caplog.text} == {
        *("stays", "events", "variables"),
        *("words", "true_dates", "unknown_units"),  # refused where idle, or never idle
    }
    assert "'Sodum' (na)" in caplog.text and "'HR' (hr)" in caplog.text and "meds.female" in caplog.text
    files = {"stay_id": "a", "admission": "b", "discharge": "c", "file": "stays.csv", "sheet": "One"}
    assert list(Mapping(stays=files, variables={"hr": "HR"}).unused_keys()) == ["stays.sheet"]


@pytest.fixture(scope="module")
def demo(reference, tmp_path_factory):
    return run("mimic_iv", reference / "data/mimic-iv-demo", tmp_path_factory.mktemp("demo"))


@pytest.mark.parametrize("key", [key for key in Protocol.model_fields if key != "small_test_set"])  # a later stage's
def test_each_choice_of_a_protocol_changes_a_result(demo, tmp_path, key):
    usual = load_protocol("prospective")
    other = usual.model_copy(update={key: (load_protocol("yaib").model_dump() | {"max_hours": 48})[key]})
    if key in Extraction.model_fields:
        build(demo.folder / "tables", tmp_path, ResampleSpec(name="test", source="mimic_iv", choices=other), 1)
        assert any(
            not demo.table(name).equals(pl.read_parquet(tmp_path / name))
            for name in ("hourly.parquet", "stays.parquet")
        )
    else:
        assert any(not demo.samples(kind).equals(demo.samples(kind, protocol=other)) for kind in ("aki", "sepsis"))


OTHER_VALUES = {
    **{"horizon_hours": 30, "window_hours": 9, "death": "hospital", "dos": {"sofa_rise": 1}},
    **{"min_age": 70, "last_hour": 30, "where": "age < 70", "tables": {"mine": "mine.csv"}},
    **{"onset": "from mine", "label": "from mine", "file": "mine.csv", "params": {"a": 1}},
    **{"first_hour": 30, "exclusions": False, "rows": "from mine"},
    **{"type": "number", "unit": "h", "variable": "crea", "stage": 2, "every_hour": True},
    **{"events": "from mine", "event": "death", "horizons_hours": [6]},
}
OTHER_DOS_VALUES = {
    **{
        "map_hold_minutes": 10,
        "lab_time": "draw",
        "sofa_rise": 1,
        "full_follow_up": False,
        "overlap_hours": 1,
        "locked_per_class": 1,
    },
    **{"training_cases": 4000, "validation_share": 0.9, "discordant": [{"fast": "hr_median_last1h > 100"}]},
}


@pytest.mark.parametrize("kind", ["mortality", "aki", "sepsis", "dos"])
def test_each_key_of_a_task_changes_its_samples_or_is_refused(demo, kind):
    shape_no_sample = {"question", "datasets", "sources", "split", "metric", "published", "hindsight"}
    assert {"kind", *shape_no_sample, *OTHER_VALUES} == set(TaskSpec.model_fields)
    usual = demo.samples(kind)
    for key, value in OTHER_VALUES.items():
        if key == "exclusions" and kind != "dos":  # every stay of the demo is monitored
            demo.samples(kind, exclusions=False)
            assert "aged 18 or more" not in demo.table(f"{kind}/attrition.csv")["step"]
            continue
        try:
            assert not demo.samples(kind, **{key: value}).equals(usual), key
        except ValueError as error:
            assert f"'{key}" in str(error)


@pytest.mark.slow
def test_each_setting_of_dos_changes_its_pool_or_split(demo):
    def outputs(**settings):
        return demo.samples("dos", dos=settings).rows(), demo.table("dos/pool.parquet").rows()

    assert {"locked_ids", *OTHER_DOS_VALUES} == set(DosSettings.model_fields)
    usual = outputs()
    assert [key for key, value in OTHER_DOS_VALUES.items() if outputs(**{key: value}) == usual] == []


KILLED = """
import os, pathlib, signal, sys
from tests.data.pipeline import run
import {module} as module
module.{function} = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
run("table", sys.argv[1], pathlib.Path(sys.argv[1], "out"), shards=2)
"""


@pytest.mark.parametrize(
    ("module", "function"), [("icubench.hourly.resampling", "merge"), ("icubench.sources.mapped.extraction", "_notes")]
)
def test_the_next_run_removes_the_rows_that_a_kill_left(tmp_path, module, function):
    def files():
        return sorted(path for path in tmp_path.rglob("*") if path.is_file())

    exported(tmp_path)
    whole = files()
    (tmp_path / "tmp").mkdir()
    command = [sys.executable, "-c", KILLED.format(module=module, function=function), str(tmp_path)]
    assert (
        subprocess.run(command, env=os.environ | {"TMPDIR": str(tmp_path / "tmp")}, check=False).returncode
        == -signal.SIGKILL
    )
    assert files() != whole
    exported(tmp_path)
    assert files() == whole
