"""8:1:1 splits. Each gives stay_id, patient_id, split and order, and an account of how temporal it is."""

import hashlib
from collections.abc import Iterable
from typing import Any

import polars as pl

from icubench.core.descriptions import DatasetAbout


def seeded_hash(seed: int | str, keys: Iterable[object]) -> pl.Series:
    """The same on every machine and version, which the libraries' own hashes do not promise."""
    digests = (hashlib.blake2b(f"{seed}:{key}".encode(), digest_size=7).digest() for key in keys)
    return pl.Series("hash", [int.from_bytes(digest) for digest in digests], dtype=pl.Int64)


def _thirds(ranked: pl.DataFrame) -> pl.DataFrame:
    rank = pl.int_range(pl.len())
    train = ranked.height * 8 // 10
    val = train + ranked.height // 10
    split = pl.when(rank < train).then(pl.lit("train")).when(rank < val).then(pl.lit("val")).otherwise(pl.lit("test"))
    return ranked.with_columns(split=split, rank=rank)


def by_time(stays: pl.DataFrame, seed: int, about: DatasetAbout) -> tuple[pl.DataFrame, dict[str, Any]]:
    """All the dataset's patients are divided, so that no outcome moves a boundary and all tasks share one split."""
    patients = stays.group_by("patient_id").agg(pl.col("admitted").min())
    patients = patients.with_columns(seeded_hash(seed, patients["patient_id"])).sort("admitted", "hash", "patient_id")
    ranked = stays.join(_thirds(patients).select("patient_id", "split", "rank"), on="patient_id")
    ranked = ranked.sort("rank", "admitted", "admission_time", "stay_id")
    return ranked.select("stay_id", "patient_id", "split", order=pl.int_range(pl.len())), {
        "ordered_by": about["ordered_by"],
        "temporal": about["temporal"],
        "note": "No patient is in two splits. A patient's later stays follow their first into its split.",
    }


def by_id(stays: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, Any]]:
    ranked = _thirds(stays.sort("stay_id")).select("stay_id", "patient_id", "split", order="rank")
    shared = ranked.group_by("patient_id").agg(pl.col("split").n_unique()).filter(pl.col("split") > 1).height
    return ranked, {
        "ordered_by": "stay id",
        "temporal": "Not temporal: stay ids are random in MIMIC and follow the hospital in eICU.",
        "note": f"Stays are divided as in PULSE's code. Patients known to be in more than one split: {shared}.",
    }
