"""The events that a variable's SQL gives, and the check that they do not depend on later data."""

from collections.abc import Iterator

import polars as pl

from icubench.core import sql
from icubench.core.errors import InputError
from icubench.core.events import named
from icubench.core.schemas import KEY
from icubench.core.variables import OWN
from icubench.sources.quality import NO_VALUE, Dropped
from icubench.sources.records import Records
from icubench.specs.data import OwnVariableSpec

_END_OF_THE_FIRST_DAY = 23
_SUMS = ("rows", "values", "value", "minute", "known_minute", "end_minute")


def records_of(rows: pl.DataFrame, stays: pl.DataFrame, spec: OwnVariableSpec) -> Records:
    def whole(name: str) -> pl.Expr:
        return (
            pl.coalesce(pl.col(f"^{name}$").cast(pl.Float64), None)
            .cast(pl.Float64)
            .floor()
            .cast(pl.Int64, strict=False)
        )

    rows = rows.rename(str.lower)
    # An hour's value is known at its last minute.
    minute = whole("minute") if "minute" in rows.columns else whole("hour") * 60 + 59
    known = pl.max_horizontal(minute, whole("known_minute")).clip(-(2**30), 2**30)
    value = pl.col("value").cast(pl.Float64)
    rows = rows.select(
        pl.col("stay_id").cast(stays["stay_id"].dtype, strict=False),
        named(OWN),
        minute=pl.when(minute.is_not_null()).then(known) if spec.variable.span else minute,
        known_minute=known,
        end=whole("end_minute"),
        value=(value != 0).cast(pl.Float64) if spec.variable.span == "state" else value,
    )
    records = Records(stays, spec.choices.model_copy(update={"lab_time": "result"}), {OWN: spec.variable})
    rows = records.of_known_stays("sql", records.keep("sql", rows, pl.col("value").is_not_null(), NO_VALUE))
    (records.add_lasting if spec.variable.span else records.add)("sql", rows)
    return records


def events(
    spec: OwnVariableSpec, session: sql.Session, stays: pl.DataFrame, dropped: Dropped
) -> Iterator[pl.DataFrame]:
    """In batches. The session is closed after the last."""
    query = str(spec.variable.sql)
    where = f"{spec.file}, 'sql'"
    with session:
        # A span that has no end holds until the next, which may lie in any batch.
        for rows in [session.frame(query, where)] if spec.variable.span else session.batches(query, where):
            records = records_of(rows, stays.select("stay_id"), spec)
            dropped.update({(table, spec.name, why): n for (table, _, why), n in records.dropped.items()})
            yield from records.parts()


def moments(stays: pl.DataFrame, grid: pl.DataFrame, whole: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """Tables of stay_id and `cut`, with one stay of each patient. Some lie where the variable has values."""
    hour = (pl.col("known_minute") // 60).clip(lower_bound=0).cast(grid["hour"].dtype)
    valued = whole.select("stay_id", hour=hour).unique().collect(engine="streaming").join(grid, on=KEY, how="semi")
    possible = stays.filter(pl.col("impossible").is_null()).sort("admitted", "admission_time", "hospital_minute")
    possible = possible.select("stay_id", "patient_id", order=pl.int_range(pl.len()))
    order = pl.col("order")
    by_chance = (pl.col("order") * 7919 + pl.col("hour") * 104_729) ** 2 % 1_000_003
    for hours, preferred in (
        (valued, [order, pl.col("hour")]),
        (valued, [-order, pl.col("hour")]),
        (valued, [by_chance]),
        (grid, [by_chance]),
        (grid.filter(hour=_END_OF_THE_FIRST_DAY), [order]),
    ):
        chosen = hours.join(possible, on="stay_id").cast({"hour": pl.Int64})
        chosen = chosen.sort(*preferred, order, "hour").unique("patient_id", keep="first")
        yield chosen.select("stay_id", cut=(pl.col("hour") + 1) * 60)


def _before(events: pl.LazyFrame, moments: pl.DataFrame) -> pl.DataFrame:
    """Sums of each hour's events up to the cut, those before the admission too: other SQL can read them."""
    cut = pl.col("cut")
    end = pl.col("end_minute")
    value = pl.col("value")
    known = events.join(moments.lazy(), on="stay_id").filter(pl.col("known_minute") < cut)
    hours = known.group_by("stay_id", "cut", hour=pl.col("known_minute") // 60).agg(
        pl.col("value", "minute", "known_minute").cast(pl.Float64).sum(),
        end_minute=pl.min_horizontal(end, cut).cast(pl.Float64).sum(),
        rows=pl.len(),
        values=value.count(),
    )
    return hours.collect(engine="streaming")


def require_same(
    spec: OwnVariableSpec, whole: pl.LazyFrame, known: pl.LazyFrame, moments: pl.DataFrame, dataset: str
) -> None:
    """Of its events from the `whole` record, and from what was `known` at the moments."""
    hours = _before(whole, moments).join(_before(known, moments), on=[*KEY, "cut"], how="full", coalesce=True)
    same = pl.all_horizontal(
        pl.col(name).cast(pl.Float64).is_close(pl.col(f"{name}_right"), rel_tol=1e-9, abs_tol=1e-5).fill_null(False)
        for name in _SUMS
    )
    if (differing := hours.filter(~same).sort("cut", "hour")).height:
        hour, cut = differing.select("hour", "cut").row(0)
        raise InputError(
            f"{spec.file}, 'sql' looks ahead: on {dataset}, a value in hour {hour} changes when the patient's record "
            f"is cut after hour {cut // 60 - 1}. Use only earlier rows and stays, no column of the stays that is known "
            "later, and no summary of all stays. For a value that comes from a lab, also select its known_minute. "
            "Or add 'hindsight: true' to the file, and each row that uses the variable will say so."
        )
