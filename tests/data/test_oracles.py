"""The open demos against YAIB's published cohorts and mimic-code's concepts."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from icubench.clinical.mimic_code.pressors import norepinephrine_equivalents
from icubench.clinical.mimic_code.tables import Tables
from icubench.clinical.mimic_code.urine import urine_rates
from icubench.config.tasks import TaskSpec
from icubench.config.variables import HOURLY
from icubench.core.schemas import KEY
from icubench.core.variables import STATIC
from icubench.sources.shards import shards_of
from icubench.tasks.dos import pool as dos
from tests.data.pipeline import run

FOLDERS = {"mortality": "mortality24", "aki": "aki", "sepsis": "sepsis"}
DEMOS = {"eicu": ("eicu-demo", "eicu_demo"), "mimic_iii": ("mimic-iii-demo", "mimic_demo")}


@pytest.fixture(scope="module", params=DEMOS)
def rebuilt(request, reference, tmp_path_factory):
    raw = reference / "data" / DEMOS[request.param][0]
    return run(request.param, raw, tmp_path_factory.mktemp("yaib"), shards=2, protocol="yaib")


def published(reference, cohort, kind, name):
    table = pl.read_parquet(reference / "data/yaib-demo" / FOLDERS[kind] / cohort / f"{name}.parquet")
    if "time" in table.columns:
        table = table.with_columns(hour=pl.col("time").dt.total_hours().cast(pl.Int32)).drop("time")
    return table.cast({"stay_id": pl.Int64}).sort(pl.col("^(stay_id|hour)$"))


@pytest.mark.parametrize("kind", FOLDERS)
def test_the_yaib_protocol_gives_yaibs_cohorts(rebuilt, reference, kind):
    cohort = DEMOS[rebuilt.dataset.source][1]
    dyn, sta, outc = (published(reference, cohort, kind, name) for name in ("dyn", "sta", "outc"))
    ours = rebuilt.hourly.join(dyn, on=KEY, how="semi").sort(KEY)
    assert_frame_equal(ours.select(*KEY, *HOURLY), dyn.select(*KEY, *HOURLY), rel_tol=1e-9, check_dtypes=False)
    statics = ours.filter(hour=0).join(rebuilt.stays, on="stay_id").sort("stay_id")
    assert_frame_equal(statics.select(STATIC), sta.select(STATIC), check_dtypes=False, rel_tol=1e-4)

    samples = rebuilt.samples(kind)
    assert set(samples["stay_id"]) == set(outc["stay_id"])
    outc = outc.with_columns(hour=24) if kind == "mortality" else outc.filter(pl.col("hour") >= 5)
    both = samples.join(outc, on=KEY, how="full", coalesce=True)
    differing = both.filter(pl.col("label").ne_missing(pl.col("label_right").cast(pl.Int8)))["stay_id"].n_unique()
    assert differing == 0
    if (cohort, kind) == ("eicu_demo", "aki"):
        assert dict(samples["split"].value_counts().rows()) == {"train": 55_791, "val": 6_650, "test": 5_824}


def test_a_yaib_cohort_is_taken_as_it_is(reference, tmp_path):
    built = run("yaib", reference / "data/yaib-demo", tmp_path, shards=2, cohort="eicu_demo")
    assert dict(built.samples("aki")["split"].value_counts().rows()) == {"train": 55_791, "val": 6_650, "test": 5_824}
    assert built.samples("mortality").select(pl.len(), pl.col("label").sum(), pl.col("hour").min()).row(0) == (
        1367,
        70,
        24,
    )
    dyn = published(reference, "eicu_demo", "aki", "dyn").select(*KEY, *HOURLY)
    assert_frame_equal(
        built.hourly.join(dyn, on=KEY, how="semi").sort(KEY).select(dyn.columns), dyn, check_dtypes=False
    )


@pytest.fixture(scope="module")
def mimic(reference, tmp_path_factory):
    return run("mimic_iv", reference / "data/mimic-iv-demo", tmp_path_factory.mktemp("mimic"))


@pytest.fixture(scope="module")
def charted(mimic):
    return Tables(shards_of(mimic.folder / "tables")[0])


def oracle(reference, name):
    table = pl.read_csv(reference / "oracles" / f"{name}.csv", try_parse_dates=True, infer_schema_length=None)
    return table.rename({"hr": "hour"}, strict=False)


def even(table):
    """The oracles cover the stays with an even id."""
    return table.filter(pl.col("stay_id") % 2 == 0)


def test_sofa_equals_mimic_codes(mimic, reference):
    parts = {"total": "sofa", "resp": "respiration", "coag": "coagulation"}
    parts |= {name: name for name in ("liver", "cardiovascular", "cns", "renal")}
    expected = oracle(reference, "sofa_hourly").sort(KEY)
    expected = expected.select(*KEY, time="endtime", **{f"sofa_{a}": f"{b}_24hours" for a, b in parts.items()})
    assert_frame_equal(even(mimic.sofa()), expected, check_dtypes=False)


def test_urine_rates_equal_mimic_codes(charted, reference):
    expected = oracle(reference, "urine_output_rate").sort("stay_id", "charttime")
    ours = even(urine_rates(charted)).select("stay_id", "charttime", uo_mlkghr_6hr="mlkghr_6h")
    assert_frame_equal(ours, expected.select(ours.columns), abs_tol=1.1e-4)


def test_norepinephrine_equivalents_equal_mimic_codes(charted, reference):
    # Where two bags of one drug overlap, mimic-code has a row for each. We keep the higher.
    expected = oracle(reference, "norepinephrine_equivalent").group_by("stay_id", "starttime").max().sort("starttime")
    both = expected.join_asof(
        norepinephrine_equivalents(charted).sort("start"),
        left_on="starttime",
        right_on="start",
        by="stay_id",
        check_sortedness=False,
    )
    assert (both["endtime"] <= both["end"]).all()
    assert both["dose"].to_list() == pytest.approx(both["norepinephrine_equivalent_dose"].to_list(), abs=1.1e-4)


def test_dos_has_the_oracles_candidates_labels_and_pool(mimic, charted, reference):
    task, expected = TaskSpec(kind="dos"), oracle(reference, "dos_candidates").sort(KEY)
    candidates = dos.filtered(dos.labelled_hours(mimic.sofa(), charted, task), task)["MAP below 65 for over 5 minutes"]
    assert candidates.height == 68
    ours = even(candidates).select(*KEY, "time", "map_low_minutes_last1h_thr65", "sofa_total", "label")
    assert ours.rows() == expected.select(*KEY, "t_eval", "map_low_minutes_thr65", "sofa_total", "label").rows()
    samples = mimic.samples("dos")
    assert (samples.height, samples["label"].sum()) == (48, 6)
    assert even(samples).select(KEY).rows() == expected.filter(in_pool=1).select(KEY).rows()
