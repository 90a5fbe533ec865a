"""What a reviewer asks for, against scikit-learn, SciPy and counts by hand."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from icubench.config.evaluation import Measures
from icubench.evaluation.bootstrap import Scored, patient_counts, resample
from icubench.evaluation.evaluate import evaluate
from icubench.evaluation.importance import held_out_rows, importance
from icubench.evaluation.intervals import estimate
from icubench.inputs.encoding import Encoder, Features
from icubench.methods.fitted import FittedModel
from icubench.methods.training import fit
from icubench.plan.plan import load_plan
from icubench.predictions import write_predictions
from tests.toy import recipe, toy_tables, write_cohort

TREES = {
    "lightgbm": {"num_iterations": 8},
    "xgboost": {"n_estimators": 8},
    "random_forest": {"n_estimators": 8, "max_features": 0.5, "max_depth": 3},
}


def line(label, probability):
    score = logit(probability)
    slope = LogisticRegression(C=1e12, tol=1e-10).fit(score[:, None], label).coef_.item()
    return brentq(lambda shift: (expit(score + shift) - label).sum(), -30, 30), slope


@pytest.mark.parametrize(("shift", "stretch"), [(0, 1), (2, 3), (-9, 0.2), (6, -1)])
def test_the_calibration_line_is_the_logistic_regression_and_its_resamples_are_near_refits(shift, stretch):
    random = np.random.default_rng(0)
    patient, truth = random.integers(400, size=1200), random.normal(-1, 1, 1200)
    label, probability = 1 * (random.random(1200) < expit(truth)), expit(shift + stretch * truth)
    ours = resample([Scored(patient, 400, label, probability)], 400, 6, seed=1)
    ours = np.column_stack([ours["calibration_intercept"][0], ours["calibration_slope"][0]])
    rows = [np.repeat(np.arange(1200), count[patient].astype(int)) for count in next(patient_counts(400, 6, 1)).T]
    exact = np.array([line(label[at], probability[at]) for at in rows])
    assert ours[0] == pytest.approx(exact[0], abs=1e-4)
    assert (np.abs(ours - exact).max(0) < 0.25 * exact.std(0)).all()


def test_the_intervals_of_the_calibration_line_cover_the_truth():
    covered = np.zeros(2)
    for seed in range(100):
        random = np.random.default_rng(seed)
        probability = expit(random.normal(-1.5, 1, 150)).repeat(3)
        label = 1 * (random.random(150).repeat(3) < probability)
        draws = resample([Scored(np.arange(150).repeat(3), 150, label, probability)], 150, 120, seed)
        for at, name in enumerate(("calibration_intercept", "calibration_slope")):
            _, low, high = estimate(name, draws[name][0], label.sum() // 3).values()
            covered[at] += low < at < high
    assert ((covered >= 88) & (covered < 100)).all()


@pytest.mark.parametrize(
    ("probability", "has_slope"), [([0.2] * 4, False), ([0, 0.1, 0.9, 1], False), ([0, 1] * 2, True)]
)
def test_a_slope_that_is_not_finite_is_empty_and_certainty_is_finite(probability, has_slope):
    ours = Scored(np.arange(4), 4, np.array([0, 0, 1, 1]), np.array(probability, float)).metrics(np.ones((4, 1)))
    assert np.isfinite(ours["calibration_intercept"][0]) and np.isfinite(ours["calibration_slope"][0]) == has_slope


@pytest.mark.parametrize("digits", [0, 1, 9])
def test_the_sensitivity_at_a_fixed_point_is_read_off_the_roc_curve(digits):
    random = np.random.default_rng(digits)
    patient, label = random.integers(30, size=400), random.integers(2, size=400)
    probability = (0.3 * label + 0.7 * random.random(400)).round(digits)
    ours = resample([Scored(patient, 30, label, probability, fixed=(0.873, 0.41))], 30, 8, seed=3)
    for draw, count in enumerate(next(patient_counts(30, 8, 3)).T):
        fpr, tpr, _ = metrics.roc_curve(label, probability, sample_weight=count[patient], drop_intermediate=False)
        share = np.average(label, weights=count[patient])
        assert ours["sensitivity_at_specificity"][0, draw] == pytest.approx(np.interp(0.127, fpr, tpr))
        alarms = share * tpr + (1 - share) * fpr
        assert ours["sensitivity_at_alarm_rate"][0, draw] == pytest.approx(np.interp(0.41, alarms, tpr))


@pytest.fixture(scope="module")
def wards(tmp_path_factory):
    hourly, people, samples = toy_tables()
    unit = pl.Series(["a", "a", "a", "b", "b", None] * 40)
    cohort = write_cohort(tmp_path_factory.mktemp("wards"), hourly, people.with_columns(unit=unit), samples)
    rows = cohort.rows("test").join(people.select("stay_id", "age", unit=unit.fill_null("unknown")), on="stay_id")
    noise = pl.Series(np.random.default_rng(0).random(len(rows)))
    rows = rows.with_columns(probability=0.05 + 0.7 * noise + 0.2 * pl.col("label"), status=pl.lit("ok"))
    return cohort, rows.with_columns(decision=(pl.col("probability") > 0.6).cast(pl.Int8))


def evaluated(cohort, rows, path, test_set="full", **measures):
    write_predictions(path / "p", rows, {})
    return evaluate(path / "p", cohort, [test_set], 40, 0, Measures(**measures))["sets"][test_set]


def test_subgroups_go_by_any_column_and_are_set_against_the_largest(wards, tmp_path, caplog):
    cohort, rows = wards
    found = evaluated(cohort, rows, tmp_path, subgroups=["unit", "los_hours", "age", "untit"])["subgroups"]
    assert "'untit'. Did you mean 'unit'" in caplog.text
    assert [sum(row["n"] for row in found if row["by"] == by) for by in ("unit", "los_hours", "age")] == [len(rows)] * 3
    assert next(row["n"] for row in found if row["group"] == "50 to 64") == rows["age"].is_between(50, 65).sum()

    def figures(unit):
        label, probability, decision = (
            each.to_numpy() for each in rows.filter(unit=unit)["label", "probability", "decision"]
        )
        return {
            "auroc": metrics.roc_auc_score(label, probability),
            "tpr": metrics.recall_score(label, decision),
            "tnr": metrics.recall_score(label, decision, pos_label=0),
            "ppv": metrics.precision_score(label, decision),
        } | dict(zip(("calibration_intercept", "calibration_slope"), line(label, probability), strict=True))

    assert [(row["group"], row["reference"]) for row in found[:3]] == [("a", "a"), ("b", "a"), ("unknown", "a")]
    for row in found[1:3]:
        assert row["positives"] == rows.filter(unit=row["group"])["label"].sum()
        for name, value in figures(row["group"]).items():
            expected = value, value - figures("a")[name]
            assert (row[name], row[f"{name}_difference"]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("only_decides", [False, True])
def test_net_benefit_is_true_alarms_less_false_ones_at_the_thresholds_odds(wards, tmp_path, only_decides):
    cohort, rows = wards
    result = evaluated(cohort, rows.drop("probability") if only_decides else rows, tmp_path)
    assert result["subgroups"] and result["row"]["ppv"] == pytest.approx(rows.filter(decision=1)["label"].mean())
    for point in result["decision_curve"]:
        threshold = point["threshold"]
        alarms = rows.filter(pl.col("decision" if only_decides else "probability") >= threshold)["label"]
        expected = (alarms.sum() - (len(alarms) - alarms.sum()) * threshold / (1 - threshold)) / len(rows)
        assert point["net_benefit"] == pytest.approx(expected)


def test_the_small_sets_net_benefit_is_at_the_prevalence_of_the_split(wards, tmp_path):
    cohort, rows = wards
    result = evaluated(cohort, rows.with_columns(probability="label"), tmp_path, "small")
    assert result["row"]["prevalence"] != pytest.approx(rows["label"].mean())
    assert {round(point["net_benefit"] - rows["label"].mean(), 9) for point in result["decision_curve"]} == {0}


@pytest.fixture(scope="module")
def few(toy):
    return replace(toy, variables=("hr", "lact", "map", "age"))


def fitted(cohort, kind, params, **changes):
    how = recipe(kind, params, **changes)
    return fit(how, cohort.split("train"), cohort.split("val"), 1)


@pytest.mark.parametrize("history", [None, "trends"])
def test_importance_finds_the_planted_variable_and_no_other(few, history):
    model = fitted(few, "lightgbm", {"num_iterations": 8}, history=history)
    first, *rest = importance(lambda _: model, few, 40, 0)
    assert first["variable"] == "lact" and first["importance_low"] > 0.2
    assert first["auroc"] - first["importance"] == pytest.approx(0.5, abs=0.12)
    assert len(rest) == 3 and max(abs(row["importance"]) for row in rest) < 0.02


def test_importance_uses_only_test_rows_and_weights_them_back_to_the_split(toy):
    rows, whole = held_out_rows(toy, 1000, 0), toy.rows("test")
    assert set(rows["split"]) == {"test"} and len(rows) < len(whole)
    assert rows.filter(label=1)["weight"].sum() == pytest.approx(whole["label"].sum())
    assert rows["weight"].sum() == pytest.approx(len(whole))
    assert held_out_rows(toy, 10, 0)["stay_id"].n_unique() == 10


def test_importance_is_planned_for_models_that_read_variables_and_refits_none():
    plan, other = (
        load_plan(overrides={"models": ["prevalence", "lightgbm"], "transfer": True, "evaluation": settings})
        for settings in ({}, {"importance_stays": 0, "subgroups": ["unit"]})
    )
    wanted = {f"results/importance/lightgbm/{task}/{name}/{name}.json" for name, task in plan.cells}
    assert set(plan.evaluation.aggregate().input_paths["importance"]) == wanted
    assert not other.evaluation.aggregate().input_paths["importance"]
    first, second = ([entry.made_by().key for entry in each.predictions.entries] for each in (plan, other))
    assert first == second


@pytest.mark.parametrize("kind", TREES)
def test_a_saved_tree_names_its_features_and_its_reasons_add_up_to_the_score(few, tmp_path, kind):
    fitted(few, kind, TREES[kind]).save(tmp_path / "m")
    model, samples = FittedModel.load(tmp_path / "m"), few.test_set("small")
    names = json.loads((tmp_path / "m/model.json").read_text())["feature_names"]
    assert names == [name.replace(":", "__") for name in Features(samples, model.encoder).columns]
    if booster := getattr(model.model, "booster", None):
        assert names == (booster.feature_name() if kind == "lightgbm" else booster.feature_names)
    reasons, score = pl.DataFrame(model.contributions(samples)), model.output(samples)
    base = (score if "forest" in kind else logit(score)) - reasons.sum_horizontal().to_numpy()
    assert np.ptp(base) < 1e-4 < np.ptp(score)
    assert max(reasons, key=lambda column: column.abs().sum()).name == "lact"


def test_free_text_makes_distinct_feature_names():
    names = Encoder(0, False, [], [], [], ["AF [fast]", "AF, fast:", "ü"]).names
    assert len(set(names)) == len(names) and all(name.isidentifier() and name.isascii() for name in names)
