import numpy as np
import polars as pl
import pytest
from sklearn import metrics

from icubench.core.errors import InputError
from icubench.evaluation import details
from icubench.evaluation.bootstrap import Scored, patient_counts, resample
from icubench.evaluation.evaluate import evaluate
from icubench.evaluation.intervals import estimate
from icubench.predictions import read_predictions, write_predictions
from tests.toy import toy_tables, write_cohort


def by_scikit_learn(label, probability, decision):
    bins = np.minimum((probability * 10).astype(int), 9)
    gaps = [abs(probability[bins == at].mean() - label[bins == at].mean()) * np.mean(bins == at) for at in set(bins)]
    tpr, tnr = (metrics.recall_score(label, decision, pos_label=side) for side in (1, 0))
    return {
        "auroc": metrics.roc_auc_score(label, probability),
        "auprc": metrics.average_precision_score(label, probability),
        "mcc": metrics.matthews_corrcoef(label, decision),
        "brier": metrics.brier_score_loss(label, probability),
        "calibration_error": sum(gaps),
        "min_se_ppv": min(tpr, metrics.precision_score(label, decision)),
        "tpr": tpr,
        "tnr": tnr,
        "ppv": metrics.precision_score(label, decision),
        "balanced_accuracy": metrics.balanced_accuracy_score(label, decision),
        "g_mean": np.sqrt(tpr * tnr),
    }


@pytest.mark.parametrize("digits", [0, 1, 2, 9])
def test_every_resample_agrees_with_scikit_learn(digits):
    random = np.random.default_rng(digits)
    patient, label = random.integers(30, size=400), random.integers(2, size=400)
    probability = (0.3 * label + 0.7 * random.random(400)).round(digits)
    decision = 1 * (probability > 0.4)
    ours = resample([Scored(patient, 30, label, probability, decision)], 30, 35, seed=3)
    counts = np.hstack(list(patient_counts(30, 35, seed=3))).astype(int)
    assert (counts[:, 0] == 1).all() and (counts.sum(0) == 30).all()
    for draw in (0, 1, 2, 31, 32, 35):
        rows = np.repeat(np.arange(400), counts[patient, draw])
        expected = by_scikit_learn(label[rows], probability[rows], decision[rows])
        assert {name: ours[name][0, draw] for name in expected} == pytest.approx(expected)


def test_repeating_a_patients_rows_does_not_narrow_the_interval():
    random = np.random.default_rng(0)
    label, probability = random.integers(2, size=60), random.random(60)
    once, often = (
        resample(
            [Scored(*(np.arange(60).repeat(times), 60), label.repeat(times), probability.repeat(times))], 60, 200, 0
        )
        for times in (1, 20)
    )
    assert estimate("auroc", once["auroc"][0]) == pytest.approx(estimate("auroc", often["auroc"][0]))


def test_intervals_cover_the_true_auroc():
    covered = 0
    for seed in range(100):
        random = np.random.default_rng(seed)
        label = random.integers(2, size=200)
        score = 1 / (1 + np.exp(-random.normal(label, 1)))
        draws = resample([Scored(np.arange(200), 200, label, score, ranking_only=True)], 200, 200, seed)
        result = estimate("auroc", draws["auroc"][0])
        covered += result["auroc_low"] < 0.7602 < result["auroc_high"]  # the normal distribution at 1/sqrt(2)
    assert 88 <= covered <= 99


def row_of(cohort, path, test_set="full", **columns):
    table = cohort.test_rows(test_set).with_columns(status=pl.lit("ok")).with_columns(**columns)
    write_predictions(path, table, {})
    return evaluate(path, cohort, [test_set], 50, 0)["sets"][test_set]["row"]


def test_a_constant_scores_its_prevalence(toy, tmp_path):
    row = row_of(toy, tmp_path / "p", probability=0.3)
    assert (row["auroc"], row["auprc"], row["mcc"]) == pytest.approx((0.5, toy.rows("test")["label"].mean(), 0))
    assert row["collapsed"]


def test_invalid_answers_count_against_the_model(toy, tmp_path):
    bad, label = pl.col("hour") == 5, pl.col("label")
    answer = pl.when(~bad).then(label)
    status = pl.when(bad).then(pl.lit("truncated")).otherwise(pl.lit("ok"))
    row = row_of(toy, tmp_path / "p", probability=answer, decision=answer, status=status, calls=1)
    tpr, tnr = (toy.rows("test").filter(label == side).select((~bad).mean()).item() for side in (1, 0))
    assert (row["auroc_valid"], row["mcc_valid"]) == (1, 1)
    assert (row["tpr"], row["tnr"], row["auroc"]) == pytest.approx((tpr, tnr, tpr * tnr))
    assert row["valid_rate"] == pytest.approx(toy.rows("test").select((~bad).mean()).item())


def test_the_pulse_score_charges_contradictions(toy, tmp_path):
    label = pl.col("label")
    row = row_of(toy, tmp_path / "p", probability=0.6 + 0.3 * label, decision=label, calls=1)
    negatives = 1 - toy.rows("test")["label"].mean()
    assert row["disagreement_rate"] == pytest.approx(negatives)
    assert row["pulse_score"] == pytest.approx(100 * (1 - 0.1 * negatives))
    assert row["cost_per_sample"] is None


def test_a_method_that_only_decides_has_no_auroc(toy, tmp_path):
    row = row_of(toy, tmp_path / "p", decision=pl.col("label"))
    assert (row.get("auroc"), row["balanced_accuracy"]) == (None, 1)
    assert row["status"].startswith("decisions only")


def test_no_valid_answer_ranks_last(toy, tmp_path):
    row = row_of(toy, tmp_path / "p", status=pl.lit("unreadable"))
    assert (row["status"], row["valid_rate"], row["balanced_accuracy"]) == ("no valid answer", 0, 0)


def test_one_class_gives_empty_metrics_with_the_reason(tmp_path):
    hourly, people, samples = toy_tables(20)
    cohort = write_cohort(tmp_path, hourly, people, samples.with_columns(label=pl.lit(0, pl.Int8)))
    row = row_of(cohort, tmp_path / "p", probability=0.1)
    assert (row["auroc"], row["auprc"], row["mcc"], row["status"]) == (None, None, None, "one class in the test set")
    assert row["brier"] == pytest.approx(0.01)


def test_small_is_the_mean_and_spread_of_its_draws(toy, tmp_path):
    score = (pl.col("hour") + 3 * pl.col("label")) / 30
    row = row_of(toy, tmp_path / "p", "small", probability=score)
    parts = toy.draws.join(toy.table, on=["stay_id", "hour"]).with_columns(score=score).partition_by("draw")
    each = [metrics.roc_auc_score(part["label"], part["score"]) for part in parts]
    assert (row["auroc"], row["auroc_sd"], row["draws"]) == pytest.approx((np.mean(each), np.std(each, ddof=1), 3))


def test_missing_predictions_are_an_error(toy, tmp_path):
    write_predictions(tmp_path / "p", toy.rows("test").slice(2).with_columns(status=pl.lit("ok"), probability=0.5), {})
    with pytest.raises(InputError, match="2 samples"):
        evaluate(tmp_path / "p", toy, ["full"], 20, 0)


def test_alarms():
    rows = pl.DataFrame(
        [
            *[(1, hour, 1 * (hour >= 6), 12, hour in (5, 8, 9)) for hour in range(5, 12)],  # caught 4 h ahead
            *[(2, hour, 1, 8, hour == 9) for hour in range(5, 10)],  # only after onset
            *[(3, hour, 0, None, hour == 7) for hour in range(5, 17)],
        ],
        ["stay_id", "hour", "label", "onset_hour", "alarm"],
        orient="row",
    )
    assert details.alarms(rows) == {"onsets": 2, "onsets_caught": 0.5, "lead_hours": 4, "false_alarms_per_day": 2}


def test_predictions_format_1_opens_and_a_later_one_is_refused(tmp_path):
    table = pl.DataFrame({"stay_id": [1], "hour": [5], "probability": [0.25], "status": ["ok"]})
    table.write_parquet(tmp_path / "one", metadata={"icubench": '{"format_version": 1}'})
    table.write_parquet(tmp_path / "two", metadata={"icubench": '{"format_version": 3}'})
    assert read_predictions(tmp_path / "one").equals(table)
    with pytest.raises(InputError, match="Upgrade"):
        read_predictions(tmp_path / "two")
