"""A value that is no measurement is counted, and reaches neither a median nor a label."""

import math

import pytest

from icubench import bundled
from icubench.config.variables import VARIABLES
from icubench.sources.limits import CROSSED, NO_CELLS, SWAPPED_BODY
from tests.data.pipeline import at, eicu_stays, exported, hirid_stay, mimic_stay

HOUR, CREATININE, OUT = 60, 50912, "out of range"
NAMES = sorted(path.stem for path in (bundled.CONFIG / "variables").glob("*.yaml"))
# Where 0 is a finding: a dose, a volume, a share of cells, a marker below detection, a difference, a "no".
MAY_BE_ZERO = {"urine", "be", "bili_dir", "bnd", "lymph", "neut", "methb", "tnt", "tni", "hours_before_icu"}
MAY_BE_ZERO |= {"cardiac_unit", "surgical_unit"}


def test_every_bundled_variable_has_two_limits_that_hold_its_normal_range():
    for name in NAMES:
        spec = VARIABLES[name]
        low, high = spec.valid
        assert math.isfinite(low) and high < 999_999, name
        assert (low <= 0) == bool(name in MAY_BE_ZERO or spec.span or spec.score), name
        assert not spec.normal or (low <= max(spec.normal[0], 0.1) and spec.normal[1] <= high), name


def test_a_creatinine_of_0_is_no_baseline_except_under_yaib(tmp_path):
    labs = [(hour * HOUR, CREATININE, value) for hour, value in ((0, 0.6), (8, 0.5), (16, 0), (24, 0.5))]
    built = mimic_stay(tmp_path / "a", labs=labs)
    assert (built.onsets("aki"), built.dropped(OUT)) == ({100: None}, 1)
    assert mimic_stay(tmp_path / "b", labs=labs, protocol="yaib").values("crea")[16] == 0


def test_a_line_that_reads_0_over_0_leaves_the_cuffs_pressure_in_every_source(tmp_path):
    line, cuff = {"observationoffset": 5, "systemicsystolic": 0, "systemicdiastolic": 0}, {"observationoffset": 5}
    cuff |= {"noninvasivesystolic": 120, "noninvasivediastolic": 70}
    for built in (
        mimic_stay(tmp_path / "a", chart=[(5, 220050, 0), (5, 220051, 0), (5, 220179, 120), (5, 220180, 70)]),
        eicu_stays(tmp_path / "b", vitalperiodic=[line], vitalaperiodic=[cuff]),
        hirid_stay(tmp_path / "c", [(5, 100, 0), (5, 120, 0), (5, 600, 120), (5, 620, 70)]),
        exported(tmp_path / "d", [(5, "BP", "0/0"), (5, "BP", "120/70")], variables={"sbp": "BP", "dbp": "BP"}),
    ):
        assert (built.values("sbp"), built.values("dbp"), built.dropped(OUT)) == ({0: 120}, {0: 70}, 2)


def test_swapped_pressures_are_counted_and_not_used(tmp_path):
    readings = [(5, 70, 120), (65, 120, 70)]
    chart = [row for minute, high, low in readings for row in ((minute, 220179, high), (minute, 220180, low))]
    cuff = [
        dict(zip(("observationoffset", "noninvasivesystolic", "noninvasivediastolic"), row, strict=True))
        for row in readings
    ]
    for built in (mimic_stay(tmp_path / "a", chart=chart), eicu_stays(tmp_path / "b", vitalaperiodic=cuff)):
        assert (built.values("sbp"), built.values("dbp"), built.dropped(CROSSED)) == ({1: 120}, {1: 70}, 2)


def test_a_differential_of_zeros_is_no_count_but_one_zero_is(tmp_path):
    built = mimic_stay(tmp_path, labs=[(5, 51256, 0), (5, 51244, 0), (65, 51256, 0), (65, 51244, 90)])
    assert (built.values("neut"), built.values("lymph"), built.dropped(NO_CELLS)) == ({1: 0}, {1: 90}, 2)


def test_a_swapped_or_impossible_body_is_not_used_but_a_childs_is(tmp_path):
    bodies = [(60, 80, 175), (60, 66, 80), (60, 170, 8), (60, 168, 184), (1, 75, 9)]
    right = [(None, None), (None, 80), (170, None), (168, 184), (75, 9)]
    eicu = [
        {"patientunitstayid": stay, "age": str(age), "admissionheight": height, "admissionweight": weight}
        for stay, (age, height, weight) in enumerate(bodies, 1)
    ]
    stays = [{"stay_id": stay, "age": a, "height": h, "weight": w} for stay, (a, h, w) in enumerate(bodies, 1)]
    for built in (eicu_stays(tmp_path / "a", eicu), exported(tmp_path / "b", stays=stays)):
        assert built.hourly.filter(hour=0).select("height", "weight").rows() == right
        assert (built.dropped(SWAPPED_BODY), built.dropped(OUT)) == (2, 2)


def test_no_dose_is_divided_by_an_impossible_weight(tmp_path):
    rate = {"starttime": at(0), "endtime": at(HOUR), "itemid": 221906, "rate": 4.0, "rateuom": "mcg/min"}
    drug = {"infusionoffset": 0, "drugname": "Norepinephrine (mcg/min)", "drugrate": "4", "patientweight": "1"}
    variables = {"norepinephrine": {"name": "NE", "unit": "mcg/min"}}
    for built, dose in (
        (mimic_stay(tmp_path / "a", inputevents=[rate | {"patientweight": 1.0}]), 0.001),
        (eicu_stays(tmp_path / "b", infusiondrug=[drug]), 4 / 80),
        (exported(tmp_path / "c", [(0, "NE", 4)], [{"weight": 1}], variables), 0.001),
    ):
        assert built.values("norepinephrine")[0] == dose


@pytest.mark.parametrize(("rate", "scored"), [(4, 4), (400, 0.001)])
def test_sofa_sees_a_pressor_whatever_its_dose(tmp_path, rate, scored):
    infusion = {"starttime": at(0), "endtime": at(2 * HOUR), "itemid": 221906, "rate": float(rate)}
    assert mimic_stay(tmp_path, inputevents=[infusion]).events("norepi")["value"].to_list() == [scored]


def test_a_placeholder_in_a_stays_column_is_empty(tmp_path):
    stays = [{"age": "999"}, {"patientunitstayid": 2, "unitdischargeoffset": 99_999_999}]
    stays += [{"patientunitstayid": 3, "hospitaldischargestatus": "Expired", "hospitaldischargeoffset": 99_999_999}]
    built = eicu_stays(tmp_path, stays)
    assert built.stays.select("age", "los_hours", "death_minute").rows() == [
        (None, 100, None),
        (60, None, None),
        (60, 100, None),
    ]
    assert (built.dropped(OUT), built.samples("mortality")["stay_id"].to_list()) == (3, [1, 3])
