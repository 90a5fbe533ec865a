"""The events table, the variables beyond PULSE's, and a user's own."""

import re
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest
import yaml
from polars.testing import assert_frame_equal, assert_series_equal

from icubench import bundled
from icubench.config.datasets import DatasetSpec
from icubench.config.protocols import load_protocol
from icubench.config.variables import VariableSpec
from icubench.core.errors import InputError
from icubench.core.events import complete
from icubench.core.variables import BEYOND_PULSE
from icubench.hourly import merging
from icubench.hourly.columns import hourly_column
from icubench.plan.variables import VariablePlan
from icubench.synthetic import layouts
from icubench.synthetic.patients import population
from tests.data.pipeline import at, eicu_stays, exported, hirid_stay, meds_subject, mimic_stay, run, run_tables


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Writes variables' files, in a working directory of its own."""
    (folder := tmp_path / "study/config/variables").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "study")

    def write(**files):
        for name, settings in files.items():
            (folder / f"{name}.yaml").write_text(yaml.safe_dump({"label": name} | settings))

    return write


@pytest.fixture(scope="module")
def people():
    return population(12, 3)


@pytest.fixture(scope="module")
def invented(people, tmp_path_factory):
    return run_tables("mimic_iv", layouts.mimic_iv(people), tmp_path_factory.mktemp("invented"), shards=2)


def write_files_of(page):
    """Returns the page's other Python."""
    others = []
    for text in re.findall(r"```(?:yaml|python)\n(.*?)```", (bundled.ROOT / "docs" / page).read_text(), re.DOTALL):
        if named := re.match(r"# (\S+\.(yaml|py))\n", text):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(text)
        else:
            others.append(text)
    return others


def spans(built, name):
    return built.events(name).sort("minute").select("minute", "end_minute", pl.col("value").round(6)).rows()


def drip(minute, name, rate, **more):
    return {"infusionoffset": minute, "drugname": name, "drugrate": str(rate)} | more


def test_the_manuals_query_runs_on_the_stored_events(invented, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results/data").mkdir(parents=True)
    (tmp_path / "results/data/synthetic_mimic").symlink_to(invented.folder)
    exec(write_files_of("variables.md")[-1].replace("age > 65", "age > 17"))
    assert "SYNTHETIC ICU" in capsys.readouterr().out
    assert invented.events().schema["variable"] == pl.String
    assert pq.read_metadata(invented.folder / "events/0.parquet").metadata[b"icubench.events"] == b"1"


def test_the_hourly_table_follows_from_the_stored_events(invented):
    expected = duckdb.sql(f"""
        select stay_id, (known_minute // 60)::int as hour, variable, median(value) as value
        from '{invented.folder}/events/*.parquet'
        where known_minute >= 0 and variable in ('hr', 'crea', 'lact') group by all
    """).pl()
    ours = invented.hourly.unpivot(["hr", "crea", "lact"], index=["stay_id", "hour"]).drop_nulls()
    assert_frame_equal(ours, expected.join(invented.hourly, on=["stay_id", "hour"], how="semi"), check_row_order=False)


@pytest.mark.parametrize("kind", [pl.Int64, pl.String])
def test_shards_are_merged_in_order_over_several_passes(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(merging, "_STAYS_PER_PASS", 7)
    monkeypatch.setattr(merging, "_BATCH", 16)
    stays = pl.DataFrame({"stay_id": range(40)}).select(
        pl.col("stay_id").cast(kind), hour=pl.int_ranges(pl.col("stay_id") % 9)
    )
    rows = stays.explode("hour").drop_nulls().sort("stay_id", "hour")
    parts = [tmp_path / f"{number}.arrow" for number in range(4)]
    for number, path in enumerate(parts):
        merging.write_sorted_part(path, rows.filter(pl.col("stay_id").hash() % 3 == number))
    merging.merge(parts, stays["stay_id"].sort(), tmp_path / "whole.parquet", 2)
    assert_frame_equal(pl.read_parquet(tmp_path / "whole.parquet"), rows)


def test_a_query_meets_no_superseded_value(tmp_path):
    draw = {"labresultoffset": 10, "labname": "creatinine"}
    built = eicu_stays(
        tmp_path, lab=[draw | {"labresult": v, "labresultrevisedoffset": m} for v, m in ((9, 30), (1, 200))]
    )
    assert built.events("crea")["value"].to_list() == [1]
    assert built.events("crea_superseded").select("value", "replaced_minute").rows() == [(9, 200)]


def test_max_hours_ends_the_hourly_table_and_the_samples(tmp_path):
    exported(tmp_path, [(5, "Crea", 1)], variables={"crea": {"name": "Crea", "unit": "mg/dL"}})
    built = run("table", tmp_path, tmp_path / "short", max_hours=20)
    assert built.hourly["hour"].max() == built.samples("aki")["hour"].max() == 20
    assert built.events("hr")["hour"].max() == 39


@pytest.mark.parametrize("seed", range(3))
def test_a_span_counts_in_the_hours_in_which_it_runs(seed):
    rng = np.random.default_rng(seed)
    starts = rng.integers(-4, 40, 12) * 30 + rng.integers(-1, 2, 12)
    rows = [(1, start, start + rng.choice([1, 29, 30, 60, 200]), rng.random()) for start in starts.tolist()]
    events = pl.DataFrame(rows, schema=["stay_id", "minute", "end_minute", "value"], orient="row")
    grid = pl.DataFrame({"stay_id": 1, "hour": pl.int_range(20, dtype=pl.Int32, eager=True)}).cast(
        {"stay_id": pl.Int64}
    )
    column = hourly_column(grid, complete(events), VariableSpec(label="", span="rate"), load_protocol("prospective"))
    running = [[v for _, start, end, v in rows if start < 60 * hour + 60 and end > 60 * hour] for hour in range(20)]
    assert column.to_list() == [max(values, default=0) for values in running]


@pytest.mark.parametrize("source", ["mimic_iv", "eicu", "hirid"])
def test_no_later_row_changes_an_hour(people, tmp_path, source):
    shock = people.events.filter(variable="norepi").group_by("stay").agg(cut=(pl.col("minute").min() // 60 + 4) * 60)
    early = people.events.join(shock, on="stay", how="left", maintain_order="left")
    early = early.filter((pl.col("minute") < pl.col("cut")).fill_null(True)).drop("cut")
    hours = [
        run_tables(source, getattr(layouts, source)(type(people)(people.stays, events)), tmp_path / name)
        .hourly.join(shock.select("cut", stay_id=pl.col("stay") + layouts.FIRST_ID), on="stay_id")
        .filter(pl.col("hour") * 60 < pl.col("cut"))
        .select("stay_id", "hour", *BEYOND_PULSE)
        for name, events in (("whole", people.events), ("cut", early))
    ]
    assert_frame_equal(*hours, check_row_order=False)
    assert all(hours[0][name].max() > 0 for name in ("gcs", "ventilation", "norepinephrine_equivalent"))


def test_eicus_rates_hold_and_are_unknown_where_the_hospital_charts_none(tmp_path):
    drugs = [
        drip(30, "Norepinephrine (mcg/min)", 8),
        drip(90, "Norepinephrine (mcg/min)", 0),
        drip(60, "Vasopressin (ml/hr)", 6, drugamount="40", volumeoffluid="100"),
        drip(600, "Phenylephrine (mcg/kg/min)", 900),
    ]
    patients = [{}, {"patientunitstayid": 2}, {"patientunitstayid": 3, "hospitalid": 2}]
    built = eicu_stays(tmp_path, patients, infusiondrug=drugs)
    assert spans(built, "norepinephrine_equivalent") == [(30, 60, 0.1), (60, 90, 0.2), (90, 180, 0.1), (600, 720, None)]
    assert built.hourly.filter(stay_id=1)["vasopressin"][:4].to_list() == pytest.approx([0, 0.04, 0.04, 0])
    assert built.hourly.filter(stay_id=1)["phenylephrine"][9:13].to_list() == [0, None, None, 0]
    assert set(built.values("dopamine", 2).values()) == {0} and not built.values("dopamine", 3)


def test_hirids_rate_holds_from_its_row_until_a_stop(tmp_path):
    line = {"doseunit": "µg", "infusionid": 1, "recordstatus": 520}
    given = [(0, 1000462, 0, line), (30, 1000462, 240, line), (45, 1000462, 120, line | {"recordstatus": 776})]
    assert spans(hirid_stay(tmp_path, given=given), "norepinephrine") == [(30, 45, 0.1)]


def test_an_exports_ventilation_ends_when_a_row_says_so(tmp_path):
    rows = [(10, "Vent", "SIMV"), (200, "Vent", None), (250, "Vent", "extubated"), (1000, "Vent", "yes")]
    stay = {"hospital": "North", "unit": "CCU", "patient_id": 5}
    built = exported(tmp_path, rows, [stay], variables={"ventilated": "Vent"})
    assert spans(built, "ventilation") == [(10, 250, 1), (1000, 1360, 1)]
    assert not built.values("norepinephrine")
    assert built.stays.select("hospital", "unit", "stay_number").row(0) == ("North", "CCU", 1)


def test_the_coma_scale_needs_all_its_parts_and_is_no_measured_hour(tmp_path):
    parts = [(5, 220739, 4), (65, 223900, 5), (70, 223901, 6), (130, 223901, 3), (900, 223901, 6)]
    built = mimic_stay(tmp_path, chart=parts, empty=range(5))
    assert built.values("gcs") == {1: 15, 2: 12}
    assert built.stays["monitored_from"].item() == 8


def test_norepinephrine_equivalents_equal_mimic_codes(reference, tmp_path):
    built = run("mimic_iv", reference / "data/mimic-iv-demo", tmp_path)
    expected = pl.read_csv(reference / "oracles/norepinephrine_equivalent.csv", try_parse_dates=True)
    expected = expected.group_by("stay_id", "starttime").max().join(built.stays, on="stay_id")
    expected = expected.with_columns(minute=((pl.col("starttime") - pl.col("admission_time")).dt.total_seconds() // 60))
    ours = built.events("norepinephrine_equivalent").cast({"minute": pl.Int64}).sort("minute")
    both = expected.sort("minute").join_asof(ours, on="minute", by="stay_id", check_sortedness=False)
    assert (both["minute"] < both["end_minute"]).all() and both["value"].null_count() <= 3
    assert (both["value"] - both["norepinephrine_equivalent_dose"]).abs().max() < 1.1e-4


@pytest.mark.parametrize("source", ["mimic_iv", "eicu", "hirid"])
def test_a_bundled_file_under_another_name_gives_the_same_column(people, here, tmp_path, source):
    def copied(name):
        return yaml.safe_load((bundled.CONFIG / f"variables/{name}.yaml").read_text())

    here(my_hr={"extends": "hr"}, my_lact=copied("lact"), my_norepinephrine=copied("norepinephrine"))
    here(my_gcs=copied("gcs"), my_norepinephrine_equivalent={"extends": "norepinephrine_equivalent"})
    built = run_tables(source, getattr(layouts, source)(people), tmp_path)
    for name in ("hr", "lact", "norepinephrine", "gcs", "norepinephrine_equivalent"):
        assert built.hourly[name].max() > 0
        assert_series_equal(built.variable(f"my_{name}"), built.hourly[name], check_names=False)


def test_the_manuals_variables(here, tmp_path, caplog):
    write_files_of("variables.md")
    infusion = {"starttime": at(50), "endtime": at(120), "itemid": 222168, "rate": 96, "rateuom": "mg/hour"}
    built = mimic_stay(
        tmp_path,
        hours=30,
        chart=[(5, 220074, 7), (6, 220074, 300), (65, 220179, 100), (70, 220045, 120)],
        labs=[(10, 50912, 1, {"storetime": at(70)}), (200, 50912, 1.5, {"storetime": at(300)})],
        inputevents=[infusion | {"patientweight": 80}],
    )
    expected = {"cvp": {0: 7}, "shock_index": {1: 1}, "hr_max": dict.fromkeys(range(30), 80) | {1: 120}}
    expected |= {"crea_rise": {1: 0, 5: 0.5}, "propofol": dict.fromkeys(range(31), 0) | {0: 20, 1: 20}}
    for name, values in expected.items():
        assert {hour: round(v, 6) for hour, v in enumerate(built.variable(name)) if v is not None} == values
    assert built.table("variables/cvp/quality.csv").rows() == [("chartevents", "cvp", "out of range", 1)]
    assert hirid_stay(tmp_path / "hirid").variable("cvp").count() == 0
    assert "lacks cvp" in caplog.text and "has no 'items.hirid'" in caplog.text


def test_a_mapping_gives_an_own_variable_without_changing_the_datasets_key(here, tmp_path):
    here(cvp={"unit": "mmHg", "units": {"cmH2O": 0.75}})
    before = exported(tmp_path / "a", [(5, "ZVD", 8)])
    key = VariablePlan([before.dataset]).resample("test").key
    after = exported(tmp_path / "a", [(5, "ZVD", 8)], variables={"cvp": {"name": "ZVD", "unit": "cmH2O"}})
    assert VariablePlan([after.dataset]).resample("test").key == key
    rows = [(0, "ICU_ADMISSION//CCU"), (600, "ICU_DISCHARGE"), (5, "ZVD//cmH2O", {"numeric_value": 8.0})]
    meds = meds_subject(tmp_path / "b", rows, {"cvp": "ZVD"}, meds={"unit": "ICU_ADMISSION"})
    assert after.variable("cvp")[0] == meds.variable("cvp")[0] == 6
    assert meds.stays["unit"].item() == "CCU"


def test_a_variables_key_follows_only_what_it_uses(tmp_path, monkeypatch):
    def keys(**changes):
        monkeypatch.chdir(folder := Path(tempfile.mkdtemp(dir=tmp_path)))
        (folder / "config/variables").mkdir(parents=True)
        files = {"a": {"extends": "hr"}, "b": {"label": "", "sql": "select stay_id, hour, a as value from hourly"}}
        for name, settings in (files | changes).items():
            Path(f"config/variables/{name}.yaml").write_text(yaml.safe_dump(settings))
        plan = VariablePlan([DatasetSpec(name="test", source="eicu", synthetic={})])
        return np.array([plan.variable_outputs("test", name)[0].job.key for name in ("hr", "a", "b")])

    usual, elsewhere = keys(), {"hirid": [{"table": "observation_tables", "items": [1]}]}
    assert (keys(c={"extends": "map"}, a={"extends": "hr", "label": "Pulse", "items": elsewhere}) == usual).all()
    assert (keys(a={"extends": "hr", "summary": "max"}) == usual).tolist() == [True, False, False]
    assert (keys(map={"extends": "map", "valid": [9, 99]}) != usual).all()


def test_sql_may_name_another_variable_and_give_spans(invented, here):
    fast = "select stay_id, minute, minute + 1 as end_minute, true as value from events"
    fast += " where variable = 'hr' and value > 90"
    here(fast={"span": "state", "sql": fast}, twice={"sql": "select stay_id, hour, 2 * fast as value from hourly"})
    here(highest={"extends": "hr", "summary": "max"})
    assert (
        invented.variable("twice").to_list()
        == (2 * (invented.variable("highest") > 90).fill_null(False).cast(int)).to_list()
    )


@pytest.mark.parametrize(
    "query",
    [
        "select stay_id, hour, lead(hr) over (partition by stay_id order by hour) as value from hourly",
        "select stay_id, 0 as minute, los_hours as value from stays",
        "select stay_id, minute, end_minute - minute as value from events where variable = 'ventilation'",
        "select stay_id, minute - 30 as minute, value from events where variable = 'lact'",
    ],
)
def test_sql_that_looks_ahead_is_refused(invented, here, query):
    here(ahead={"sql": query})
    with pytest.raises(InputError, match=r"ahead.yaml, 'sql' looks ahead"):
        invented.variable("ahead")
    assert not list((invented.folder / "variables/ahead").iterdir())


def test_an_error_in_running_sql_names_the_file(invented, here):
    here(bad={"sql": "select stay_id, 0 as minute, sex::double as value from stays"})
    with pytest.raises(InputError, match=r"bad.yaml, 'sql': .*Conversion Error"):
        invented.variable("bad")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"x": {"sql": "select stay_id, hour, hrr as value from hourly"}}, r"x.yaml, 'sql': Binder Error"),
        ({"x": {"sql": "select stay_id, hr as value from hourly"}}, "minute or hour"),
        ({"x": {"sql": "select stay_id, hour, 'a' as value from hourly"}}, "Make it a number"),
        ({"x": {"sql": "select y"}, "y": {"sql": "select x"}}, "needs . needs"),
        ({"x": {"items": {"eicu": [{"table": "labs", "items": ["a"]}]}}}, r"'items.eicu': .* Did you mean 'lab'"),
        ({"x": {"items": {"mimic_iv": [{"table": "labevents", "items": ["a"]}]}}}, "whole numbers"),
        ({"x": {"items": {"eicu": [{"table": "lab", "pattern": "("}]}}}, "no regular expression"),
        ({"x": {"extends": "hr", "sql": "select 1"}}, "only one of 'items' and 'sql'"),
        ({"hour": {}}, "uses the name hour"),
    ],
)
def test_a_fault_in_a_file_shows_at_planning(here, files, message):
    here(**files)
    with pytest.raises(InputError, match=message):
        VariablePlan([DatasetSpec(name="test", source="eicu", synthetic={})])
