"""Folds, splits by a column or from a file, and pooled training: who may see whom."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import icubench
from icubench.config.splits import SplitSpec
from icubench.core.errors import InputError
from icubench.core.files import read_json, write_json
from icubench.evaluation.day_zero import day_zero_curve
from icubench.evaluation.evaluate import evaluate
from icubench.evaluation.refits import score_another_seed
from icubench.inputs.cohort import pooled
from icubench.inputs.encoding import Encoder, Features
from icubench.methods.fitted import load_for
from icubench.methods.jobs import fit_fold
from icubench.methods.joining import join_folds
from icubench.predictions import read_predictions
from icubench.specs.cohort import CohortSpec
from icubench.specs.models import FitSpec, PredictSpec, SeedSpec
from icubench.tasks.splits.by_choice import choose_split
from tests.toy import recipe, toy_tables, write_cohort

OUT = Path("results/data/a/aki")
TUNED = recipe(
    "lightgbm",
    {"n_estimators": 5},
    search={"num_leaves": {"choices": [2, 4, 8], "low": None, "high": None, "log": False}},
    trials=2,
)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, tables, **split):
    hourly, people, samples = tables
    chosen = choose_split(SplitSpec(**split), people, samples, OUT).stays
    return write_cohort(Path("results/data", name), hourly, people, samples.drop("split").join(chosen, on="stay_id"))


def patients(cohort, split):
    return set(cohort.rows(split)["patient_id"])


@pytest.mark.parametrize("seed", range(4))
def test_folds_test_each_patient_once_and_share_out_the_outcome(seed):
    hourly, people, samples = toy_tables(200, seed)
    samples = samples.with_columns(label=(pl.col("stay_id") % (7 + seed) == 0).cast(pl.Int8))
    cohort = write("a", (hourly, people, samples), kind="folds", k=3 + seed, seed=seed)
    folds, everyone = cohort.folds(), set(people["patient_id"])
    assert len(folds) == 3 + seed and sorted(each for fold in folds for each in patients(fold, "test")) == sorted(
        everyone
    )
    for fold in folds:
        parts = [patients(fold, split) for split in ("train", "val", "test")]
        assert set().union(*parts) == everyone and sum(map(len, parts)) == len(everyone) and all(parts)
    assert np.ptp([fold.rows("test").filter(label=1)["patient_id"].n_unique() for fold in folds]) <= 1
    assert patients(cohort, "train") | patients(cohort, "val") == everyone
    other = write("b", (hourly, people, samples), kind="folds", k=3 + seed, seed=seed + 1)
    assert patients(other.folds()[0], "test") != patients(folds[0], "test")


@pytest.mark.parametrize(("k", "folds"), [(None, 7), (3, 3), (9, 7)])
def test_a_hospital_is_tested_by_models_that_saw_neither_it_nor_its_patients(k, folds, caplog):
    hourly, people, samples = toy_tables(100)
    people = people.with_columns(hospital=pl.when(pl.col("stay_id") > 100).then(pl.col("stay_id") // 3 % 7))
    cohort = write("a", (hourly, people, samples), kind="by", column="hospital", k=k)
    assert len(cohort.folds()) == folds and "1 stays have no place" in caplog.text
    for fold in cohort.folds():
        seen = pl.concat([fold.rows("train"), fold.rows("val")]).join(people, on="stay_id")
        tested = fold.rows("test").join(people, on="stay_id")
        assert all(set(seen[name]).isdisjoint(tested[name]) for name in ("hospital", "patient_id"))
    with pytest.raises(InputError, match="Did you mean 'hospital'"):
        write("a", (hourly, people, samples), kind="by", column="hospitals")


def from_file(text):
    Path("a.csv").write_text(text)
    return choose_split(SplitSpec(kind="file", path="{dataset}.csv"), *toy_tables(60)[1:], OUT)


def test_a_split_file_leaves_out_what_it_does_not_list_and_gets_a_validation_part():
    chosen = from_file(
        "\ufeffStay_ID;Split\n" + "".join(f"{100 + n}.0;{'Test' if n < 10 else 'train'}\n" for n in range(50))
    )
    sizes = dict(chosen.stays["split"].value_counts().rows())
    assert (sizes, chosen.notes) == ({"test": 10, "val": 4, "train": 36}, [])
    assert from_file("stay_id,split\n100,train\n101,test\n102,val").notes == [
        "the split puts stays of one patient in different parts"
    ]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("100,train\n102,tset", "a.csv, line 3: 'split' holds 'tset'. Write train, val or test"),
        ("100,train\n102,test\n100,test", "line 4: 'stay_id' holds '100'. It is in two parts"),
        ("1.23E+07,train", "line 2: .* whose digits a spreadsheet has cut"),
        ("100,train\n9,test", "none of this task's stays is in 'test'"),
    ],
)
def test_a_faulty_split_file_is_refused(rows, words):
    with pytest.raises(InputError, match=words):
        from_file(f"stay_id,split\n{rows}")


def test_a_users_function_makes_the_split():
    Path("my_split.py").write_text(
        "import polars as pl\ndef by_age(stays, seed, over):\n"
        "    return stays.with_columns(fold=(pl.col('age') > over).cast(int))"
    )
    tables = toy_tables(40)
    cohort = write("a", tables, kind="my_split.by_age", k=2, params={"over": 50})
    assert set(cohort.folds()[1].rows("test")["stay_id"]) == set(tables[1].filter(pl.col("age") > 50)["stay_id"])


def specs_of(*datasets):
    return [CohortSpec(dataset=name, task="aki", kind="aki", window_hours=6) for name in datasets]


def cross_validated(how, *datasets, folds=3):
    """The first dataset's predictions are left in the file p."""
    scored = [Path(f"scored/{fold}") for fold in range(folds)]
    for fold in range(folds):
        spec = FitSpec(cohorts=specs_of(*datasets), recipe=how, fold=fold)
        fit_fold(spec, [], Path(f"folds/{fold}"), scored[fold], 1, "key", "code")
    join_folds(PredictSpec(cohort=specs_of(*datasets)[0]), scored, Path("p"), "key")
    return {
        number.name: {path.name: path.read_text() for path in number.iterdir()} for number in Path("folds").iterdir()
    }


def without_times(fold):
    return {name: [line for line in text.splitlines() if "fit_seconds" not in line] for name, text in fold.items()}


@pytest.mark.slow
@pytest.mark.parametrize("datasets", [("a",), ("a", "b")])
def test_no_threshold_statistic_or_tuning_of_a_fold_sees_its_test_rows(datasets):
    cohorts = [write(name, toy_tables(90, seed), kind="folds", k=3) for seed, name in enumerate(datasets)]
    before = cross_validated(TUNED, *datasets)
    for cohort in cohorts:
        hourly, people = (pl.read_parquet(cohort.folder / f"{name}.parquet") for name in ("hourly", "stays"))
        kept = ~pl.col("stay_id").is_in(cohort.folds()[0].rows("test")["stay_id"].implode())
        flipped = cohort.table.with_columns(pl.when(kept).then("label").otherwise(1 - pl.col("label")))
        write_cohort(cohort.folder, hourly.with_columns(pl.when(kept).then("lact").otherwise(9.0)), people, flipped)
    after = cross_validated(TUNED, *datasets)
    assert [without_times(before[fold]) == without_times(after[fold]) for fold in "012"] == [True, False, False]


def test_each_sample_is_scored_once_by_its_fold_and_the_row_gives_the_spread():
    cohort, how = write("a", toy_tables(120), kind="folds", k=3), replace(TUNED, trials=0)
    cross_validated(how, "a")
    scored = read_predictions("p").join(cohort.table, on=["stay_id", "hour"], validate="1:1")
    assert len(scored) == len(cohort.table)
    each, pairs = [], []
    for fold in cohort.folds():
        fitted, own = load_for(Path("folds"), fold), scored.filter(fold=fold.fold)
        assert own["probability"].to_list() == fitted.predict(fold.samples(own)).tolist()
        assert (own["decision"] == (own["probability"] >= fitted.about["threshold"])).all()
        each.append(roc_auc_score(own["label"], own["probability"]))
        pairs.append(own["label"].sum() * (1 - own["label"]).sum())
    row = evaluate(Path("p"), cohort, ["full"], 20, 0)["sets"]["full"]["row"]
    expected = np.average(each, weights=pairs), np.mean(each), np.std(each, ddof=1), 3
    assert (row["auroc"], row["auroc_fold_mean"], row["auroc_sd"], row["folds"]) == pytest.approx(expected)
    score_another_seed(SeedSpec(cohorts=specs_of("a"), recipe=how, fold=2, offset=1), Path("folds/2"), Path("seed"), 1)
    assert read_json(Path("seed")) == {"test_set": "full", "auroc": pytest.approx(each[2]), "pairs": pairs[2]}
    assert day_zero_curve(how, cohort, 1, 100, 1, 20)[0]["draws"][0] > 0.9
    assert sorted(path.name for path in cohort.folder.rglob("*.npy")) == ["missing.npy", "values.npy"]


def test_a_pool_reads_as_its_datasets_one_after_the_other():
    cohorts = [write_cohort(Path(name), *toy_tables(30, seed)) for seed, name in enumerate("ab")]
    samples, labels = pooled(cohorts, "train")
    encoder = Encoder.fit(samples, "stay")
    parts = [Features(cohort.split("train").samples, encoder).matrix() for cohort in cohorts]
    np.testing.assert_array_equal(Features(samples, encoder).matrix(), np.vstack(parts))
    trained = pl.concat(
        pl.read_parquet(cohort.folder / "hourly.parquet").join(cohort.rows("train"), on="stay_id", how="semi")
        for cohort in cohorts
    )
    assert encoder.fill[encoder.variables.index("hr")] == pytest.approx(trained["hr"].median())
    assert len(labels) == sum(map(len, parts))


def test_load_gives_named_features_labels_and_keys():
    hourly, *_ = tables = toy_tables(60)
    cohort = write("a", tables, kind="folds", k=3)
    write_json(OUT / "split.json", {"cohort": {"kind": "aki", "window_hours": 6, "once": False}})
    loaded = icubench.load("a", "aki", "test", fold=1, variables=["lact", "age"])
    expected = cohort.table.filter(fold=1).join(hourly, on=["stay_id", "hour"], maintain_order="left")
    assert loaded.keys.equals(expected.select("stay_id", "hour", "patient_id")) and len(loaded.names) == 13
    assert loaded.labels.tolist() == expected["label"].to_list()
    assert loaded.features[:, loaded.names.index("lact:value_0h_ago")] == pytest.approx(expected["lact"].to_numpy())
    for arguments, words in {
        ("a", "aki", "test", 3): "one of the folds",
        ("a", "akii", "val"): "Did you mean 'aki'",
    }.items():
        with pytest.raises(InputError, match=words):
            icubench.load(*arguments)


@pytest.mark.parametrize("split", [{"kind": "folds"}, {"kind": "by", "column": "sex", "k": 2}])
def test_an_empty_cohort_with_folds_gets_a_status(split):
    hourly, people, samples = toy_tables(10)
    cohort = write("a", (hourly, people, samples.clear()), **split)
    cross_validated(TUNED, "a")
    assert evaluate(Path("p"), cohort, ["full"], 20, 0)["sets"]["full"]["row"]["status"].startswith("too few")
