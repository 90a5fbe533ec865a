"""The splits that a task may choose in place of its protocol's: folds, by a column, from a file, or by a function.

With folds, each stay gets the `fold` that tests it, and its `split` says whether it trains or validates in the others.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from icubench.config.splits import USUAL_FOLDS, SplitSpec
from icubench.core.errors import InputError, nearest
from icubench.core.kinds import resolve
from icubench.core.schemas import OF_LATER_REPEATS
from icubench.sources.readers.keyed import refuse, require_stay_ids, with_stay_ids
from icubench.sources.readers.split_file import read_split
from icubench.tasks.splits.by_protocol import seeded_hash

VALIDATION_EVERY = 9  # as in 8:1:1
MANY_FOLDS = 20
WORDS = {"train": "train", "training": "train", "val": "val", "valid": "val", "validation": "val", "tuning": "val"}
WORDS |= {"test": "test", "held_out": "test"}
log = logging.getLogger(__name__)


@dataclass
class Chosen:
    stays: pl.DataFrame  # stay_id, split, and perhaps fold. The others are left out
    ordered_by: str
    notes: list[str] = field(default_factory=list)  # for the leaderboard's rows


def _places(stays: pl.DataFrame, seed: str) -> pl.DataFrame:
    """The patients in a seeded order, those without the outcome first, so that dealing them out stratifies."""
    patients = stays.group_by("patient_id").agg(pl.col("label").max())
    patients = patients.with_columns(seeded_hash(seed, patients["patient_id"])).sort("label", "hash", "patient_id")
    return stays.join(patients.select("patient_id", place=pl.int_range(pl.len())), on="patient_id")


def _with_validation(stays: pl.DataFrame, seed: int | str) -> pl.DataFrame:
    is_val = pl.col("place") % VALIDATION_EVERY == VALIDATION_EVERY // 2
    split = pl.when(is_val).then(pl.lit("val")).otherwise(pl.lit("train"))
    return _places(stays, f"val {seed}").with_columns(split=split).drop("place")


def _side_by_side(repeats: list[pl.DataFrame]) -> pl.DataFrame:
    """Each later repeat's `split` and `fold` get its number. A stay that one of them does not list is its rest."""
    first, *later = (each.select("stay_id", "split", pl.col("^fold$")) for each in repeats)
    for number, each in enumerate(later, 1):
        numbered = each.select("stay_id", pl.exclude("stay_id").name.suffix(f"_{number}"))
        first = first.join(numbered, on="stay_id", how="full", coalesce=True)
    return first.with_columns(pl.col("^split.*$").fill_null("rest"))


def _folds(stays: pl.DataFrame, spec: SplitSpec, dataset: str) -> Chosen:
    repeats = []
    for repeat in range(spec.repeats or 1):
        seed = f"{spec.seed} {repeat}" if repeat else str(spec.seed)
        dealt = _places(stays, seed).with_columns(fold=pl.col("place") % (spec.k or USUAL_FOLDS)).drop("place")
        repeats.append(_with_validation(dealt, seed))
    return Chosen(_side_by_side(repeats), "a seeded hash, within each outcome")


def _column(stays: pl.DataFrame, spec: SplitSpec) -> str:
    column = str(spec.column)
    if column not in stays.columns:
        raise InputError(f"'split.column': stays have no column '{column}'. {nearest(column, stays.columns)}")
    return column


def _by_column(stays: pl.DataFrame, spec: SplitSpec, dataset: str) -> Chosen:
    column = _column(stays, spec)
    known = stays.drop_nulls(column)
    groups = known.group_by(column).len()
    if groups.height < 2 and stays.height:
        raise InputError(
            f"'split.column': the stays of {dataset} do not differ in '{column}', so none can be left out. "
            "Choose another column, or limit the task's 'datasets'."
        )
    if groups.height < (spec.k or 0):
        log.warning("%s has only %d different '%s', and so as many folds.", dataset, groups.height, column)
    if spec.k is None:
        groups = groups.sort(column).with_columns(fold=pl.int_range(pl.len()))
        if groups.height > MANY_FOLDS:
            log.warning("%d folds by %s mean as many fits of each model. 'split.k' groups them.", groups.height, column)
    else:
        groups = groups.with_columns(seeded_hash(spec.seed, groups[column])).sort("len", "hash", descending=True)
        sizes = [0] * spec.k
        folds = []
        for size in groups["len"]:  # the largest first, each to the emptiest fold
            folds.append(sizes.index(min(sizes)))
            sizes[folds[-1]] += size
        groups = groups.with_columns(fold=pl.Series(folds, dtype=pl.Int32))
    return Chosen(_with_validation(known.join(groups.select(column, "fold"), on=column), spec.seed), column)


def _completed(stays: pl.DataFrame, given: pl.DataFrame, seed: int, origin: object) -> Chosen:
    """Take validation from training if there is none, and say what the user's split lets leak."""
    listed = stays.join(given.select("stay_id", "split"), on="stay_id")
    for part in ("train", "test"):
        if part not in listed["split"]:
            raise InputError(f"{origin}: none of this task's stays is in '{part}'. Check the ids and the dataset.")
    if "val" not in listed["split"]:
        listed = pl.concat([_with_validation(listed.filter(split="train"), seed), listed.filter(split="test")])
    parts = listed.group_by("patient_id").agg(pl.col("split").n_unique())
    chosen = Chosen(listed, "the user's own split")
    if spanning := parts.filter(pl.col("split") > 1).height:
        log.warning("%s: %d patients have stays in more than one part, which flatters every score.", origin, spanning)
        chosen.notes.append("the split puts stays of one patient in different parts")
    return chosen


def _from_file(stays: pl.DataFrame, spec: SplitSpec, dataset: str) -> Chosen:
    path = spec.file(dataset)
    split = pl.col("split")
    rows = require_stay_ids(path, with_stay_ids(path, read_split(path), stays["stay_id"]))
    word = split.str.to_lowercase().replace_strict(WORDS, default=None)
    refuse(path, rows.filter(word.is_null()), "split", "Write train, val or test.")
    rows = rows.with_columns(word).unique(["stay_id", "split", "repeat"], keep="first", maintain_order=True)
    twice = rows.filter(~pl.struct("stay_id", "repeat").is_first_distinct())
    refuse(path, twice, "stay_id", "It is in two parts. Keep one, or tell several splits apart by a column 'repeat'.")
    if unused := rows.join(stays, on="stay_id", how="anti")["stay_id"].n_unique():
        log.warning("%s: %d listed stays are not in this task's cohort.", path, unused)
    repeats = [_completed(stays, own, spec.seed, path) for own in rows.sort("repeat").partition_by("repeat")]
    notes = list(dict.fromkeys(note for each in repeats for note in each.notes))
    return Chosen(_side_by_side([each.stays for each in repeats]), repeats[0].ordered_by, notes)


def _by_values(stays: pl.DataFrame, spec: SplitSpec, dataset: str) -> Chosen:
    column = _column(stays, spec)
    parts = {str(value): part for part in ("train", "test") for value in getattr(spec, part)}
    given = stays.select("stay_id", split=pl.col(column).cast(pl.String).replace_strict(parts, default=None))
    chosen = _completed(stays, given.drop_nulls(), spec.seed, f"the split of {dataset} by '{column}'")
    return replace(chosen, ordered_by=column)


def _by_function(stays: pl.DataFrame, spec: SplitSpec, dataset: str) -> Chosen:
    given = pl.DataFrame(resolve(spec.kind)(stays.sort("stay_id"), spec.seed, **spec.params or {}))
    column, allowed = ("fold", list(range(spec.k))) if spec.k else ("split", ["train", "val", "test"])
    is_whole = {"stay_id", column} <= set(given.columns) and given.schema["stay_id"] == stays.schema["stay_id"]
    if not (is_whole and given["stay_id"].is_unique().all() and set(given[column]) <= set(allowed)):
        raise InputError(f"{spec.kind} must return a table with each stay_id once, and a '{column}' out of {allowed}.")
    if not spec.k:
        return _completed(stays, given, spec.seed, spec.kind)
    return Chosen(_with_validation(stays.join(given.select("stay_id", "fold"), on="stay_id"), spec.seed), spec.kind)


_KINDS: dict[str, Callable[[pl.DataFrame, SplitSpec, str], Chosen]] = {
    "folds": _folds,
    "by": _by_column,
    "file": _from_file,
    "values": _by_values,
}


def choose_split(spec: SplitSpec, stays: pl.DataFrame, samples: pl.DataFrame, out: Path) -> Chosen:
    """`out` is the task's folder, inside its dataset's."""
    label = pl.col("label").max()  # patients are dealt out in the order of a number, too
    label = label if samples.schema["label"].is_float() else label.cast(pl.Int8)
    labelled = stays.join(samples.group_by("stay_id").agg(label), on="stay_id")
    chosen = _KINDS.get(spec.kind, _by_function)(labelled, spec, out.parent.name)
    if left_out := labelled.height - chosen.stays.height:
        log.warning(
            "%s, %s: %d stays have no place in the split, and are left out.", out.parent.name, out.name, left_out
        )
    chosen.stays = chosen.stays.select("stay_id", "split", pl.col(OF_LATER_REPEATS), pl.col("^fold$"))
    chosen.stays = chosen.stays.with_columns(pl.col("^fold.*$").cast(pl.Int32))
    return chosen
