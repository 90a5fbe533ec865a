"""Which stay a row belongs to: the one that it names, or each of its owner's that it is near."""

from pathlib import Path

import polars as pl

from icubench.config.variables import BODY
from icubench.sources.mapped.values import Values
from icubench.sources.quality import FAR
from icubench.sources.readers.parsing import demand
from icubench.sources.readers.sheets import by_distinct
from icubench.sources.records import minutes

# As for MIMIC's hospital tables.
_BEFORE = pl.duration(days=7)
_AFTER = pl.duration(days=4)
_STAGED = {"minute": "time", "known_minute": "result_time", "end": "end_time", "replaced_minute": "replaced_time"}
_TIME = pl.col("time")


def with_ids(file: Path | None, rows: pl.DataFrame) -> pl.DataFrame:
    """Undo what a spreadsheet does to ids, where that can be done."""

    def mended(ids: pl.Series) -> pl.DataFrame:
        text = pl.first()
        # 12.0 is 12, but 12.000 may be twelve thousand.
        grouped = text.str.contains(r"^\d{1,3}[.,]000$")
        plain = pl.when(grouped).then(text).otherwise(text.str.replace(r"^(\d+)[.,]0+$", "${1}"))
        return ids.to_frame().select(plain, whole=text.str.contains(r"^\d([.,]\d+)?E\+\d+$").ne_missing(True))

    for column in {"stay_id", "patient_id", "owner", "visit"} & set(rows.columns):
        ids, whole = by_distinct(rows[column], mended)
        demand(rows, whole, column, "is an id whose digits a spreadsheet has cut. Export ids as text.", file)
        rows = rows.with_columns(ids)
    return rows


def loosely(ids: pl.Series) -> pl.Series:
    """Without case, leading zeros and marks between thousands."""
    return ids.str.to_lowercase().str.replace_all(r"[\s.,'’](\d{3})", "${1}").str.strip_chars_start("0")


class Linker:
    """Ids come as text. A stay's becomes a number if all are numbers."""

    def __init__(self, stays: pl.DataFrame, values: Values) -> None:
        self._values = values
        self._given = stays.with_row_index("stay")
        numeric = stays["stay_id"].str.contains(r"^(0|-?[1-9][0-9]{0,17})$").all()
        self.stays = stays.cast({"stay_id": pl.Int64 if numeric else pl.String}).drop("owner", "until", strict=False)

    def known(self, rows: pl.DataFrame, otherwise: str) -> pl.DataFrame:
        """The rows that name a `stay`, given by its place, or else the owner of one."""
        rows = rows.with_columns(stay=pl.lit(None, pl.UInt32), owned=False)
        for key in {"stay_id", "owner"} & set(rows.columns):
            ours = self._given.select(key, "stay").unique(key)

            def look_up(ids: pl.Series, ours: pl.DataFrame = ours) -> pl.DataFrame:
                found = ids.to_frame().join(ours, on=ids.name, how="left", maintain_order="left")["stay"]
                if ids.dtype != pl.String or found.null_count() == ids.null_count():
                    return found.to_frame().with_columns(alike=False)
                alike = found.is_null() & loosely(ids).is_in(loosely(ours[ids.name]).implode())
                return found.to_frame().with_columns(alike=alike.fill_null(False))

            stay, alike = by_distinct(rows[key], look_up)
            demand(rows, ~alike, key, "is spelt another way among the stays. See that both files write ids alike.")
            rows = rows.with_columns(stay if key == "stay_id" else stay.is_not_null().alias("owned"))
        return self._values.keep(rows, pl.col("stay").is_not_null() | pl.col("owned"), otherwise)

    def _near(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Each row, once for every stay that it bears on."""
        stays = self._given.select(
            "owner", "stay", "intime", "outtime", until=pl.coalesce(pl.col("^until$"), pl.datetime(9999, 1, 1))
        )
        time = _TIME.fill_null(pl.col("intime"))
        over = (time > pl.col("outtime") + _AFTER) | (time >= pl.col("until"))
        near = rows.lazy().select("owner", "time").with_row_index("row").join(stays.lazy(), on="owner")
        pairs = near.filter(time >= pl.col("intime") - _BEFORE, over.ne_missing(True)).select("row", "stay").collect()
        self._values.count(rows.select("variable").with_row_index("row").join(pairs, on="row", how="anti"), FAR)
        pairs = pairs.sort("row", "stay")
        return rows[pairs["row"]].with_columns(pairs["stay"])

    def linked(self, rows: pl.DataFrame) -> pl.DataFrame:
        """As they are staged, with times in minutes since admission."""
        rows = rows.select(pl.col("^(owner|stay|variable|name|value|per_patient|time|(result|end|replaced)_time)$"))
        # A height or weight of the owner, which has no time, holds from admission on.
        static = pl.col("variable").cast(pl.String).is_in(list(BODY)) & pl.col("stay").is_null()
        rows = (
            self._values.keep(rows, _TIME.is_not_null() | static, "no usable time")
            if rows["time"].has_nulls()
            else rows
        )
        if rows["stay"].has_nulls():
            rows = pl.concat([rows.drop_nulls("stay"), self._near(rows.filter(pl.col("stay").is_null()))])
        rows = rows.hstack(self.stays.select("stay_id", "intime")[rows["stay"]]).with_columns(
            _TIME.fill_null(pl.col("intime"))
        )
        never = pl.lit(None, pl.Int32)
        return rows.select(
            "stay_id",
            pl.col("variable").cast(pl.String),
            "value",
            pl.col("per_patient").fill_null(False),
            pl.col("name").to_physical().cast(pl.UInt32),
            **{
                ours: minutes(time).clip(-(2**30), 2**30).cast(pl.Int32) if time in rows.columns else never
                for ours, time in _STAGED.items()
            },
        )
