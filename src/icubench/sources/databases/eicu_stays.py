"""eICU's unit stays as ICU stays: a step-down unit is no ICU, and a move between two ICUs ends no stay."""

import polars as pl

from icubench.sources.records import says

_HANDOVER = 60  # minutes by which two units' times of one move may differ
_START = -pl.col("hospitaladmitoffset")
_LENGTH = pl.col("unitdischargeoffset")
_AT_THE_END = ("unitdischargestatus", "unitdischargelocation")
_TYPE = pl.col("unitstaytype").str.strip_chars().str.to_lowercase()


def icu_stays(patient: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The ICU stays, each under the id of its first unit stay; and of each later part, its stay and its start in it."""
    visit = ("patienthealthsystemstayid", "uniquepid")
    rows = patient.sort(*visit, _START, "unitvisitnumber", "stay_id")
    rows = rows.with_columns(in_icu=~_TYPE.str.starts_with("stepdown").fill_null(False))
    icu = pl.col("in_icu")
    left = pl.when(icu & ~says("unitdischargestatus", "expired")).then(_START + _LENGTH)
    follows = icu & pl.col(visit[0]).is_not_null() & ((_START - left.shift().over(visit)).abs() <= _HANDOVER)
    rows = rows.with_columns(begins=icu & ~follows.fill_null(False))
    rows = rows.with_columns(
        pl.col("unitvisitnumber") - (~pl.col("begins")).cum_sum().over(visit), number=pl.col("begins").cum_sum()
    ).filter(icu)
    rows = rows.with_columns(
        whole=pl.col("stay_id").first().over("number"), start=(_START - _START.first().over("number")).fill_null(0)
    )
    parts = rows.filter(~pl.col("begins")).select("stay_id", "whole", "start")
    ends = [(pl.col("start") + _LENGTH).last().over("number").alias("unitdischargeoffset")]
    ends += [pl.col(name).last().over("number") for name in _AT_THE_END]
    return rows.with_columns(ends).filter("begins").select(patient.columns), parts


def on_one_clock(rows: pl.DataFrame, parts: pl.DataFrame) -> pl.DataFrame:
    """A table's rows of a later part go to its stay, with offsets from that stay's admission."""
    places = rows["stay_id"].is_in(parts["stay_id"].implode()).arg_true()
    if places.is_empty():
        return rows
    offsets = [name for name in rows.columns if name.endswith("offset")]
    moved = rows.select("stay_id", *offsets)[places].join(parts, on="stay_id", maintain_order="left")
    moved = moved.select(pl.col(offsets) + pl.col("start"), stay_id="whole")
    return rows.with_columns(rows[column.name].clone().scatter(places, column) for column in moved)


def left_for_another_icu() -> pl.Expr:
    """Of an ICU stay: it went on in a unit that the database does not cover."""
    return says("unitdischargelocation", "icu") | says("unitdischargelocation", "other icu")
