"""A user's split: stay_id and split, and perhaps `repeat`, which tells several splits apart."""

from pathlib import Path

import polars as pl

from icubench.config.splits import MOST_REPEATS
from icubench.core.errors import InputError
from icubench.sources.readers.keyed import read_texts, refuse, whole


def numbered_repeats(path: Path, rows: pl.DataFrame) -> pl.DataFrame:
    """With `repeat` counted from 0, in the order of the file's own numbers."""
    if not rows["repeat"].count():
        return rows.with_columns(repeat=pl.lit(0, pl.Int32))
    refuse(path, rows.filter(whole("repeat").is_null()), "repeat", "Give each row the whole number of its split.")
    return rows.with_columns(repeat=(whole("repeat").rank("dense") - 1).cast(pl.Int32))


def read_split(path: Path) -> pl.DataFrame:
    rows = numbered_repeats(path, read_texts(path, "stay_id", "split", optional=["repeat"]))
    if rows["repeat"].n_unique() > MOST_REPEATS:
        raise InputError(f"{path} has over {MOST_REPEATS} repeats, which is the limit. Check its column 'repeat'.")
    return rows
