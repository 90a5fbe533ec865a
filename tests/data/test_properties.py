"""What must hold for any data, checked on seeded synthetic databases."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from icubench.config.tasks import DosSettings
from icubench.core.errors import InputError
from icubench.core.schemas import DOS_POOL, HOURLY_TABLE, KEY, SAMPLES, STAYS
from icubench.core.variables import PULSE
from icubench.hourly.medians import group_medians
from icubench.synthetic import layouts
from icubench.synthetic.patients import Population, population
from icubench.tasks.dos.locked_set import split_pool
from tests.data.pipeline import run, run_tables

SOURCES = ("mimic_iv", "eicu", "hirid")
TASKS = ("mortality", "aki", "sepsis")
PEOPLE = population(60, 7)


def build(source, people, folder, **settings):
    return run_tables(source, getattr(layouts, source)(people), folder, **settings)


@pytest.fixture(scope="module", params=SOURCES)
def built(request, tmp_path_factory):
    return build(request.param, PEOPLE, tmp_path_factory.mktemp("with [odd] 'name' shard=9"))


def test_files_follow_the_schemas(built):
    for table, schema in ((built.stays, STAYS), (built.hourly, HOURLY_TABLE), (built.samples("aki"), SAMPLES)):
        assert {name: table.schema[name] for name in schema} == schema
    assert built.hourly["hour"].equals(built.hourly.select(pl.int_range(pl.len()).over("stay_id")).to_series())
    assert built.hourly["stay_id"].is_sorted()
    assert built.table("coverage.csv").filter(pl.col("variable").is_in(PULSE))["warning"].null_count() == 50


def test_planted_outcomes_are_found(built):
    planted = PEOPLE.stays.with_columns(stay_id=pl.col("stay") + layouts.FIRST_ID)
    for kind in ("aki", "sepsis"):
        samples = built.samples(kind).join(planted, on="stay_id")
        onset = samples[f"{kind}_onset"]
        assert samples["stay_id"].n_unique() == 60 and onset.count() > 100
        assert samples["onset_hour"].to_list() == onset.to_list()
        assert samples["label"].to_list() == (onset - samples["hour"]).is_between(1, 6).fill_null(False).to_list()
    deaths = built.samples("mortality").join(planted, on="stay_id")
    assert deaths["label"].to_list() == deaths["died"].to_list()


def test_the_task_file_sets_window_and_horizon(built):
    samples = built.samples("aki", horizon_hours=12, window_hours=8)
    assert samples["hour"].min() == 7
    assert samples.filter(label=1).select((pl.col("onset_hour") - pl.col("hour")).max()).item() == 12


def test_no_patient_is_in_two_splits_of_any_tasks(built):
    samples = pl.concat(built.samples(kind) for kind in TASKS)
    patients = samples.select("patient_id", "split").unique()
    assert patients["patient_id"].is_unique().all()
    assert patients["split"].value_counts(normalize=True).sort("split")["proportion"].to_list() == pytest.approx(
        [0.1, 0.8, 0.1], abs=0.03
    )
    firsts = samples.join(built.stays, on="stay_id").group_by("patient_id").agg(pl.col("admitted", "order").min())
    assert firsts.sort("order")["admitted"].is_sorted()
    assert not built.samples("aki", seed=1)["order"].equals(built.samples("aki")["order"])


@pytest.mark.parametrize("protocol", ["prospective", "yaib"])
def test_row_order_and_shards_change_nothing(built, protocol, tmp_path):
    source = built.dataset.source
    tables = getattr(layouts, source)(PEOPLE)
    # A second reading at the same time, so that ties have to be broken.
    large = max(tables, key=lambda name: tables[name].height)
    tables[large] = pl.concat([tables[large], tables[large].gather_every(7).with_columns(pl.col(pl.Float64) * 1.1)])
    shuffled = {name: rows.sample(fraction=1, shuffle=True, seed=3) for name, rows in tables.items()}
    one = run_tables(source, tables, tmp_path / "a", protocol=protocol)
    other = run_tables(source, shuffled, tmp_path / "b", shards=3, protocol=protocol)
    names = ["stays.parquet", "hourly.parquet", "quality.csv", "coverage.csv"]
    for kind in TASKS + ("dos",) * (source == "mimic_iv"):
        assert_frame_equal(one.samples(kind), other.samples(kind))
        names += [f"{kind}/attrition.csv", *["dos/pool.parquet", "sofa.parquet"] * (kind == "dos")]
    for name in names:
        assert_frame_equal(one.table(name), other.table(name), check_exact=True)


def rewrite_the_future(people, rng):
    """After a random hour of each stay: rows vanish or change, and the stay ends sooner or later, in death or not."""
    cuts = rng.integers(3, people.stays["minutes"].to_numpy() // 60)
    stays = people.stays.with_columns(cut=cuts, died=rng.random(cuts.size) < 0.5)
    stays = stays.with_columns(pl.col("died") & pl.col("patient").is_last_distinct())  # or a later stay is impossible
    stays = stays.with_columns(minutes=(pl.col("cut") + 1) * 60 + rng.integers(30, 900, cuts.size))
    events = people.events.join(stays.select("stay", "cut"), on="stay", maintain_order="left")
    past = pl.col("minute") < (pl.col("cut") + 1) * 60
    noise = pl.Series(rng.uniform(0.2, 6, events.height))
    events = events.with_columns(
        value=pl.when(past | (pl.col("variable") == "rhythm")).then("value").otherwise(pl.col("value") * noise)
    )
    events = events.filter(past | pl.Series(rng.random(events.height) < 0.3) & (pl.col("stay") % 2 == 0))
    # HiRID ends a stay at its last row.
    weighed = stays.select("stay", variable=pl.lit("weight"), minute="minutes", value=pl.lit(200.0))
    return Population(stays, pl.concat([events.drop("cut"), weighed], how="vertical_relaxed"))


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))])
def test_the_future_changes_neither_features_nor_who_is_a_sample(source, seed, tmp_path):
    rng = np.random.default_rng(seed)
    people = population(80, seed)
    # Gaps and failed kidneys, so that every exclusion has stays to act on.
    hour, stay = pl.col("minute") // 60, pl.col("stay")
    events = people.events.filter(~((stay % 5 == 0) & (hour - stay // 5).is_between(0, 14)))
    events = events.with_columns(pl.col("value") + 4 * ((pl.col("variable") == "crea") & (stay % 7 == 0) & (hour > 0)))
    people = Population(people.stays, events)
    changed = rewrite_the_future(people, rng)
    before, after = build(source, people, tmp_path / "a"), build(source, changed, tmp_path / "b")
    cuts = changed.stays.select("cut", stay_id=stay + layouts.FIRST_ID)
    if source == "hirid":  # a gap at the end of a stay moves its end
        cuts = cuts.join(before.stays.select("stay_id", "los_hours"), on="stay_id")
        cuts = cuts.select("stay_id", cut=pl.min_horizontal("cut", pl.col("los_hours") // 1 - 1))

    def past(table):
        return table.join(cuts, on="stay_id").filter(pl.col("hour") <= pl.col("cut")).sort(KEY)

    assert_frame_equal(past(before.hourly), past(after.hourly), check_exact=True)
    assert not before.hourly.equals(after.hourly)
    for kind in TASKS:
        one, other = before.samples(kind), after.samples(kind)
        if kind == "sepsis":  # later antibiotics may confirm an onset, which ends the samples
            onsets = pl.concat([one, other]).group_by("stay_id").agg(first=pl.col("onset_hour").min())
            shared = onsets.join(one, on="stay_id", how="semi").join(other, on="stay_id", how="semi")
            assert shared.height > 60
            earlier = (pl.col("hour") < pl.col("first")).fill_null(True)
            one, other = (table.join(shared, on="stay_id").filter(earlier) for table in (one, other))
        assert past(one).height > 10
        assert_frame_equal(*(past(table).select(*KEY, "split") for table in (one, other)))


def test_dos_features_use_nothing_after_their_hour(tmp_path):
    before = build("mimic_iv", PEOPLE, tmp_path / "a")
    before.samples("dos")
    pool = before.table("dos/pool.parquet").unique("stay_id", keep="first", maintain_order=True)
    assert {name: pool.schema[name] for name in DOS_POOL} == DOS_POOL
    cuts = pool.select(stay=pl.col("stay_id") - layouts.FIRST_ID, cut=(pl.col("hour") + 1) * 60)
    later = (pl.col("minute") > pl.col("cut")) & (pl.col("variable") != "rhythm")
    events = PEOPLE.events.join(cuts, on="stay", how="left")
    events = events.with_columns(value=pl.when(later).then(pl.col("value") * 0.5).otherwise("value")).drop("cut")
    after = build("mimic_iv", Population(PEOPLE.stays, events), tmp_path / "b")
    after.samples("dos")
    same_hours = after.table("dos/pool.parquet").join(pool, on=KEY, how="semi").sort(KEY)
    assert pool.height > 20 and not pool["label"].equals(same_hours["label"])
    assert_frame_equal(pool.drop("label"), same_hours.drop("label"))

    ids = tmp_path / "ids.csv"
    pool.head(5).select(KEY).write_csv(ids)
    given = before.samples("dos", dos={"locked_ids": str(ids)})
    assert given.filter(split="test").select(KEY).rows() == pool.head(5).select(KEY).rows()
    ids.write_text("stay_id,hour\n1,2\n")
    with pytest.raises(InputError, match="stay 1 has no hour 2"):
        before.samples("dos", dos={"locked_ids": str(ids)})


@pytest.mark.parametrize(("size", "small"), [(25_090, False), (900, True)])
def test_dos_locks_a_balanced_set_apart_from_its_training_patients(size, small):
    rng = np.random.default_rng(0)
    stays = rng.integers(0, size // 2, size)
    pool = pl.DataFrame({"stay_id": stays, "hour": np.arange(size), "label": (rng.random(size) < 0.087).astype(int)})
    pool = pool.with_columns(patient_id=(pl.col("stay_id") // 2).cast(pl.String), given=False)
    samples, about = split_pool(pool, DosSettings(), 0)
    locked, training = samples.filter(split="test"), samples.filter(pl.col("split").is_in(["train", "val"]))
    assert locked["label"].mean() == training["label"].mean() == 0.5
    assert ("too small" in about["note"]) == small
    assert locked.height / training.height == pytest.approx(2.5, rel=0.2)
    assert small or (locked.height, training.height) == (1000, 400)
    assert (
        samples.filter(pl.col("split") != "rest").select("patient_id", "split").unique()["patient_id"].is_unique().all()
    )
    assert set(samples.filter(~pl.col("in_pool_test"))["patient_id"]) == set(training["patient_id"])
    share = samples.filter(split="val")["patient_id"].n_unique() / training["patient_id"].n_unique()
    assert share == pytest.approx(0.2, abs=0.04)


@pytest.mark.parametrize("size", [0, 1, 5000])
def test_group_medians_equal_numpys(size):
    rng = np.random.default_rng(size)
    groups = rng.integers(0, 700, size) * 1000
    values = np.where(rng.random(size) < 0.5, rng.integers(-5, 1500, size), rng.normal(0, 1e4, size))
    found, medians = group_medians(groups, values)
    assert found.tolist() == sorted(set(groups))
    assert medians.tolist() == [np.median(values[groups == group]) for group in found]


def test_the_generator_is_seeded_and_marks_its_rows(tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        layouts.generate("eicu", 10, seed, tmp_path / name)
    a, b, c = ((tmp_path / name / "lab.csv.gz").read_bytes() for name in "abc")
    assert a == b != c
    built = run("eicu", tmp_path / "a", tmp_path / "out")
    assert built.table("dataset.json")["version"] == "eICU synthetic (10 stays)"
    assert built.stays["patient_id"].str.starts_with("synthetic").all()
