"""A pack at another hospital gives what one folder with both hospitals would."""

import json
from contextlib import chdir

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import expit

from icubench.core.errors import InputError
from icubench.evaluation import sample_size
from icubench.external.combining import combine
from icubench.plan.plan import load_plan
from icubench.report.blocks import Table
from icubench.report.inputs import Inputs
from icubench.report.pages import task
from tests.data import standards
from tests.data.challenge_records import write_2019
from tests.external.conftest import EXPORT, Site, pretrained
from tests.workflow.test_challenges import real_cut

FORMULA = {"kind": "formula", "intercept": -6.2, "coefficients": {"age": 0.03, "lact": 0.25}, "impute": {"lact": 1.5}}
OTHER = {"name": "other", "source": "eicu", "synthetic": {"stays": 150, "seed": 3}}


@pytest.mark.slow
def test_two_folders_that_share_a_pack_agree_with_transfer_in_one(tmp_path, request):
    try:
        real_cut(request.getfixturevalue("reference") / "data", tmp_path)
    except pytest.skip.Exception:
        write_2019(tmp_path / "challenge-2019")
    a, b = (
        {"name": name.lower(), "source": "challenge_2019", "path": str(tmp_path / "challenge-2019"), "sets": [name]}
        | {"access": "open"}
        for name in "AB"
    )
    settings = {"tasks": ["sepsis_2019"], "models": ["lightgbm_extra"]}
    both = Site(tmp_path / "both", {}, datasets=[a, b], transfer={"test_on": "all"}, **settings).build()
    pack = Site(tmp_path / "a", {}, datasets=[a], **settings).build().pack("lightgbm_extra", "sepsis_2019", "a")
    files = pretrained(pack, accept_missing=True)
    away = Site(tmp_path / "b", files, datasets=[b], tasks=["sepsis_2019"], models=["theirs"]).build()
    for theirs, ours in (("supervised", "pretrained"), ("recalibrated", "recalibrated")):
        assert_frame_equal(
            away.predictions(f"theirs/{ours}/sepsis_2019/a/b").drop("seconds"),
            both.predictions(f"lightgbm_extra/{theirs}/sepsis_2019/a/b").drop("seconds"),
        )
    figures = pl.col("^(n|threshold|local_labels|(auroc|utility|calibration_slope)(_low|_high)?)$")
    rows = [each.board.filter(trained_on="a", dataset="b", test_set="all").select(figures) for each in (away, both)]
    assert_frame_equal(*rows, check_dtypes=False)
    assert rows[0]["auroc"].count() == 1


def test_a_formula_is_its_arithmetic_on_the_latest_values_and_is_not_called_local(tmp_path):
    site = Site(tmp_path, {"models/paper": FORMULA}, datasets=[EXPORT], tasks=["mortality"], models=["paper"]).build()
    data = tmp_path / "results/data/ward"
    latest = pl.read_parquet(data / "hourly.parquet").with_columns(pl.col("lact").forward_fill().over("stay_id"))
    rows = site.predictions("paper/formula/mortality/none/ward").join(latest, on=["stay_id", "hour"])
    rows = rows.join(pl.read_parquet(data / "stays.parquet"), on="stay_id")
    expected = expit(-6.2 + 0.03 * rows["age"].to_numpy() + 0.25 * rows["lact"].fill_null(1.5).to_numpy())
    assert rows["probability"].to_numpy() == pytest.approx(expected, rel=1e-5)
    row = site.board.filter(method="formula", test_set="all").row(0, named=True)
    assert (row["trained_on"], row["local_labels"], row["n"]) == ("none", 0, len(rows))
    assert "Riley" in row["notes"]


@pytest.mark.slow
def test_a_model_is_not_scored_without_what_it_relies_on_unless_that_is_accepted(tmp_path):
    lacking = FORMULA | {"coefficients": {"hr": 0.001, "ph": -3}, "impute": {"ph": 7.4}, "intercept": 20}
    site = Site(tmp_path, {"models/paper": lacking}, datasets=[EXPORT], tasks=["mortality"], models=["paper"]).build()
    assert site.board["status"].str.starts_with("not scored: the dataset lacks ph (").all()
    site.write("models/paper", lacking | {"accept_missing": ["ph"]})
    row = site.build().board.filter(test_set="all").row(0, named=True)
    assert row["status"] == "ok" and "lacks ph" in row["notes"]


@pytest.mark.slow
def test_an_update_can_be_packed_and_gives_the_updated_risks_elsewhere(packed, tmp_path):
    curve = {"models": ["theirs"], "adapt": True, "repeats": 1, "first": 100}
    settings = {"datasets": [OTHER], "tasks": ["aki"], "models": ["theirs"]}
    site = Site(tmp_path / "site", pretrained(packed), day_zero=curve, **settings).build()
    assert set(pl.read_csv(site.folder / "results/tables/day_zero.csv")["adapted_from"]) == {None, "ward"}
    for method in ("recalibrated", "adapted"):
        update = site.pack("theirs", "aki", "other", method)
        third = Site(tmp_path / method, pretrained(update, trained_on="both"), day_zero=curve, **settings).build()
        here = site.predictions(f"theirs/{method}/aki/ward/other")
        there = third.predictions("theirs/pretrained/aki/both/other").join(here, on=["stay_id", "hour"], how="semi")
        assert there["probability"].to_numpy() == pytest.approx(here["probability"].to_numpy(), abs=1e-5)
        assert third.board.filter(test_set="all")["notes"].str.contains("trained on the same files").all()


@pytest.mark.slow
def test_drift_and_periods_are_on_the_site(packed, tmp_path):
    site = Site(tmp_path, pretrained(packed), datasets=[EXPORT | {"name": "later"}], tasks=["aki"], models=["theirs"])
    site.build()
    with chdir(tmp_path):
        inputs = Inputs.from_spec(load_plan().pages.report().spec, tmp_path / "results/tables")
        blocks = [block for section in task.page(inputs, inputs.cells[0]).sections for block in section.filled]
    (drift,) = (each.rows for each in blocks if isinstance(each, Table) and each.name.startswith("drift"))
    assert {"Creatinine", "Age"} <= {row["Variable"] for row in drift}
    # These are the training patients, and a fifth more.
    assert max(abs(float(row["Standardised difference"] or 0)) for row in drift) < 0.35
    years = pl.read_parquet(tmp_path / "results/data/later/stays.parquet")["admission_time"].dt.year()
    periods = pl.read_csv(tmp_path / "results/tables/subgroups.csv", infer_schema=False).filter(by="period")["group"]
    assert {int(period[:4]) for period in periods} == set(years)


def test_rileys_published_example():
    """Of a mechanical heart valve: a prevalence of 0.018, and an AUROC of 0.8, which needs 4,252 participants."""
    assert sample_size.size_for_auroc(0.8, 0.018) == pytest.approx(4252, rel=0.01)
    assert sample_size.size_for_ratio(0.5) == pytest.approx(385, abs=1)


def test_the_size_for_the_slope_gives_it_the_wanted_standard_error():
    from statsmodels.api import Logit

    random = np.random.default_rng(0)
    size = round(sample_size.size_for_slope(random.normal(-1.5, 1, 100_000)))
    scores = random.normal(-1.5, 1, size)
    fitted = Logit(random.random(size) < expit(scores), np.column_stack([np.ones(size), scores])).fit(disp=0)
    assert fitted.bse[1] == pytest.approx(0.051, rel=0.1)


@pytest.mark.slow
def test_one_pack_gives_the_same_risks_through_raw_files_and_each_standard(reference, tmp_path):
    raw = {"name": "demo", "source": "mimic_iv", "path": str(reference / "data/mimic-iv-demo"), "access": "open"}
    vitals = {"models/vitals": {"extends": "lightgbm_extra", "variables": ["hr", "resp", "sbp", "o2sat", "age", "sex"]}}
    home = Site(tmp_path / "home", vitals, datasets=[raw], tasks=["remaining_stay"], models=["vitals"]).build()
    files = pretrained(home.pack("vitals", "remaining_stay", "demo"), trained_on="home")
    sources = {
        "mimic_iv": {},
        "omop": {"path": str(standards.as_omop(reference, tmp_path / "omop_raw"))},
        "clif": {"path": str(standards.write_clif(standards.clif_tables(reference), tmp_path / "clif_raw"))},
        "meds": {"path": str(reference / "data/mimic-iv-demo-meds"), "mapping": "mimic_iv_meds"},
    }
    risks = {}
    for source, keys in sources.items():
        dataset = raw | {"source": source} | keys
        site = Site(tmp_path / source, files, datasets=[dataset], tasks=["remaining_stay"], models=["theirs"]).build()
        stays = pl.read_parquet(site.folder / "results/data/demo/stays.parquet")
        rows = site.predictions("theirs/pretrained/remaining_stay/home/demo").join(stays, on="stay_id")
        risks[source] = rows.select("admission_time", "los_minutes", "hour", "prediction")
    for source in ("omop", "clif", "meds"):
        # OMOP and CLIF divide a few admissions into other stays, as test_standards.py shows.
        both = risks["mimic_iv"].join(risks[source], on=["admission_time", "los_minutes", "hour"])
        assert len(both) > 0.9 * len(risks["mimic_iv"])
        assert both["prediction"].to_numpy() == pytest.approx(both["prediction_right"].to_numpy(), abs=1e-3), source


@pytest.mark.slow
def test_hospitals_of_the_eicu_demo_end_in_one_forest_plot(reference, tmp_path):
    demo = {"source": "eicu", "path": str(reference / "data/eicu-demo"), "access": "open"}
    hospitals = ["245", "122", "429"]  # the demo has ten patients of each, and most of these have an injury
    exact = {"enabled": False, "min_group": 1}

    def site(name, where, files, model):
        files = files | {"tasks/aki": {"extends": "aki", "where": where}}
        return Site(
            tmp_path / name, files, datasets=[demo | {"name": name}], tasks=["aki"], models=[model], report=exact
        )

    kidney = {"models/kidney": {"extends": "lightgbm_extra", "variables": ["hr", "map", "crea", "urine", "weight"]}}
    home = site("home", f"hospital not in ({', '.join(map(repr, hospitals))})", kidney, "kidney").build()
    files = pretrained(home.pack("kidney", "aki", "home"), accept_missing=True)
    summaries = [site(f"h{each}", f"hospital = '{each}'", files, "theirs").summary() for each in hospitals]
    combine(summaries, tmp_path / "combined")
    rows = pl.read_csv(tmp_path / "combined/combined.csv").filter(method="pretrained", metric="auroc")
    assert rows["site"].to_list() == [*(f"h{each}" for each in hospitals), "pooled"]
    assert rows["value"][:3].min() < rows["value"][3] < rows["value"][:3].max()
    drawn = (tmp_path / "combined/figures/auroc-aki-theirs-pretrained.svg").read_text()
    assert all(name in drawn for name in (*rows["site"][:3], "Prediction interval"))


@pytest.mark.slow
def test_a_summary_of_few_restricted_patients_holds_no_figure(packed, tmp_path):
    files = pretrained(packed) | {"tasks/aki": {"extends": "aki", "where": "age > 84"}}
    dataset = EXPORT | {"name": "small", "access": "restricted"}
    text = Site(tmp_path, files, datasets=[dataset], tasks=["aki"], models=["theirs"]).summary().read_text()
    assert [(each["counts"], each["metrics"]) for each in json.loads(text)["results"]] == [({}, {})] * 2
    assert "gave no figures" in combine([tmp_path / "results/summary.json"], tmp_path / "combined")
    assert "SYN1" not in text and str(tmp_path) not in text


def test_a_task_that_is_defined_otherwise_stops_the_plan(packed, tmp_path):
    files = pretrained(packed) | {"tasks/aki": {"extends": "aki", "horizon_hours": 12}}
    with pytest.raises(InputError, match="defined otherwise here than in the pack"):
        Site(tmp_path, files, datasets=[OTHER], tasks=["aki"], models=["theirs"]).build()
