"""MIMIC-DOS's locked, balanced test set, and training cases from other patients."""

import polars as pl

from icubench.config.discordance import DosSettings
from icubench.tasks.splits.by_protocol import seeded_hash

_PATIENT = pl.col("patient_id")
_LABEL = pl.col("label")


def _balanced(rows: pl.DataFrame, per_class: int) -> pl.DataFrame:
    """The first of each class, as many as the rarer has."""
    positives = int(rows["label"].sum())
    return rows.filter(pl.int_range(pl.len()).over("label") < min(per_class, positives, rows.height - positives))


def _share_of_patients(rows: pl.DataFrame, share: float, seed: int) -> pl.Expr:
    """Whether a row's patient is in a seeded share of them, taken alike from those with and without a positive."""
    patients = rows.group_by("patient_id").agg(_LABEL.max())
    patients = patients.with_columns(seeded_hash(seed, patients["patient_id"])).sort("hash")
    chosen = patients.filter((pl.int_range(pl.len()) + 0.5 < pl.len() * share).over("label"))
    return _PATIENT.is_in(chosen["patient_id"].implode())


def _others(pool: pl.DataFrame, taken: pl.DataFrame) -> pl.DataFrame:
    return pool.filter(~_PATIENT.is_in(taken["patient_id"].implode()))


def split_pool(pool: pl.DataFrame, settings: DosSettings, seed: int) -> tuple[pl.DataFrame, dict[str, str]]:
    """`pool` has stay_id, hour, patient_id, label and `given`, true for the samples that the user locks."""
    keys = (f"{stay}:{hour}" for stay, hour in pool.select("stay_id", "hour").iter_rows())
    pool = pool.with_columns(seeded_hash(seed, keys)).sort("hash").with_row_index("draw")
    full_test = 2 * settings.locked_per_class
    per_class = settings.training_cases // 2
    locked = pool.filter("given") if settings.locked_ids else _balanced(pool, settings.locked_per_class)
    training = _balanced(_others(pool, locked), per_class)
    note = ""
    if not settings.locked_ids and (locked.height < full_test or training.height < 2 * per_class):
        for_training = _share_of_patients(pool, settings.training_cases / (settings.training_cases + full_test), seed)
        locked = _balanced(pool.filter(~for_training), settings.locked_per_class)
        training = _balanced(pool.filter(for_training), per_class)
        note = (
            f"The pool of {pool.height:,} is too small for {full_test:,} locked and {settings.training_cases:,} "
            "training cases, so its patients were divided in those proportions. "
        )
    validation = training.filter(_share_of_patients(training, settings.validation_share, seed + 1))
    split = pl.lit("rest")
    for name, rows in (("test", locked), ("train", training), ("val", validation)):
        split = pl.when(pl.col("draw").is_in(rows["draw"].implode())).then(pl.lit(name)).otherwise(split)
    samples = pool.with_columns(
        split=split,
        order=pl.col("draw").min().over("stay_id").rank("dense") - 1,
        in_pool_test=~_PATIENT.is_in(training["patient_id"].implode()),
    )
    return samples, {
        "ordered_by": "the given sample ids" if settings.locked_ids else "a seeded hash",
        "temporal": "Not temporal: samples are drawn at random, as in CARE.",
        "note": f"{note}{locked.height:,} locked cases share no patient with the {training.height:,} training cases.",
    }
