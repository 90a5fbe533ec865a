"""Inputs see a lab when its result comes. Labels place it at the draw."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from icubench.config.protocols import Protocol, load_protocol
from icubench.core.schemas import KEY
from icubench.sources.quality import NO_RESULT_TIME
from icubench.synthetic import layouts
from icubench.synthetic.patients import population
from tests.data.pipeline import at, eicu_stays, exported, hirid_stay, mimic_stay, run_tables

CREATININE, LACTATE = 50912, 50813
DRAWN, STORED = 23 * 60 + 10, 26 * 60 + 10


def eicu_labs(name, *rows):
    columns = ("labresultoffset", "labresultrevisedoffset", "labresult")
    return [dict(zip(columns, row, strict=True), labname=name) for row in rows]


def with_lactate(source, folder, **settings):
    if source == "mimic_iv":
        return mimic_stay(folder, labs=[(DRAWN, LACTATE, 4, {"storetime": at(STORED)})], **settings)
    if source == "eicu":
        return eicu_stays(folder, lab=eicu_labs("lactate", (DRAWN, STORED, 4.0)), **settings)
    if source == "hirid":
        return hirid_stay(folder, [(DRAWN, 24000524, 4, {"entertime": at(STORED)})], **settings)
    variables = {"lact": {"name": "Lac", "unit": "mmol/L"}}
    return exported(folder, [(DRAWN, "Lac", 4, {"result_time": at(STORED)})], variables=variables, **settings)


@pytest.mark.parametrize("source", ["mimic_iv", "eicu", "hirid", "table"])
@pytest.mark.parametrize(("protocol", "hour"), [("prospective", 26), ("yaib", 23)])
def test_a_lab_is_an_input_from_the_hour_that_the_protocol_names(tmp_path, source, protocol, hour):
    assert with_lactate(source, tmp_path, protocol=protocol).values("lact") == {hour: 4}


def test_a_protocol_file_without_the_choice_is_refused():
    with pytest.raises(ValueError, match="lab_time"):
        Protocol(**load_protocol("prospective").model_dump(exclude={"lab_time"}))


def test_an_onset_is_at_the_draw_and_a_baseline_must_be_known_at_admission(tmp_path):
    labs = [(-300, 0.9, -200), (-30, 0.8, 40), (605, 1.4, 800), (900, 1.5, 100)]
    built = mimic_stay(tmp_path, labs=[(drawn, CREATININE, v, {"storetime": at(known)}) for drawn, v, known in labs])
    assert built.values("crea") == {0: 0.8, 13: 1.4, 15: 1.5}
    assert (built.onsets("aki"), built.stays["baseline_crea"][0]) == ({100: 10}, 0.9)


def test_failed_kidneys_exclude_a_stay_only_once_the_result_is_known(tmp_path):
    built = mimic_stay(tmp_path, labs=[(300, CREATININE, 6, {"storetime": at(490)})], output=[(0, 226559, 80)])
    assert built.samples("aki")["hour"].to_list() == [5, 6, 7]


@pytest.mark.parametrize(("revised", "shown"), [(640, {10: 0.8}), (760, {10: 8, 12: 0.8})])
def test_a_revised_creatinine_is_shown_until_its_revision_and_is_no_injury(tmp_path, revised, shown):
    built = eicu_stays(tmp_path, lab=eicu_labs("creatinine", (0, 0, 0.8), (600, 610, 8.0), (600, revised, 0.8)))
    assert (built.values("crea"), built.onsets("aki")) == ({0: 0.8} | shown, {1: None})


def test_hirid_and_exports_are_revised_too(tmp_path):
    results = [(0, 70, 0), (600, 700, 610), (600, 70, 640)]
    hirid = hirid_stay(tmp_path / "a", [(m, 20000600, v, {"entertime": at(known)}) for m, v, known in results])
    table = exported(
        tmp_path / "b",
        [(m, "Crea", v, {"result_time": at(known)}) for m, v, known in results],
        variables={"crea": {"name": "Crea", "unit": "umol/L"}},
    )
    for built in (hirid, table):
        assert (built.values("crea"), built.onsets("aki")) == ({0: 0.79184, 10: 0.79184}, {1: None})


def test_a_lab_without_the_time_of_its_result_is_counted_and_said(tmp_path, caplog):
    built = mimic_stay(tmp_path, labs=[(DRAWN, LACTATE, 4)])
    assert (built.values("lact"), built.dropped(NO_RESULT_TIME)) == ({23: 4}, 1)
    assert "without the time of its result" in caplog.text


@pytest.mark.parametrize(("lab_time", "lactate"), [("draw", 4), ("result", 2)])
def test_dos_sees_the_lactate_that_its_file_names(tmp_path, lab_time, lactate):
    built = mimic_stay(
        tmp_path,
        chart=[(600, 220052, 60), (620, 223791, 0), (620, 228096, 0)],
        labs=[(500, LACTATE, 2, {"storetime": at(510)}), (650, LACTATE, 4, {"storetime": at(700)})],
    )
    built.samples("dos", dos={"lab_time": lab_time})
    assert built.table("dos/pool.parquet")["lactate_latest_6h"].to_list() == [lactate]


def test_results_that_have_not_come_change_no_input_and_their_delay_no_onset(tmp_path):
    rng, tables = np.random.default_rng(0), layouts.mimic_iv(population(30, 3))
    prompt = run_tables("mimic_iv", tables, tmp_path / "a")
    delay = pl.duration(minutes=pl.lit(pl.Series(rng.integers(0, 300, tables["labevents"].height))))
    labs = tables["labevents"].with_columns(storetime=pl.col("charttime") + delay)
    late = run_tables("mimic_iv", tables | {"labevents": labs}, tmp_path / "b")
    known = labs.filter(pl.col("storetime") < pl.col("intime") + pl.duration(hours=14))
    cut = run_tables("mimic_iv", tables | {"labevents": known}, tmp_path / "c")
    assert_frame_equal(*(built.hourly.filter(pl.col("hour") < 14) for built in (late, cut)))
    assert not late.hourly.equals(prompt.hourly)
    for kind in ("aki", "sepsis"):
        assert_frame_equal(*(built.samples(kind).select(*KEY, "label") for built in (late, prompt)))
