"""Hourly SOFA as ricu computes it, on hours since admission, for Sepsis-3. Missing organs score 0."""

import polars as pl

from icubench.clinical.events import per_hour, rows_of
from icubench.clinical.sofa import rolling_sofa
from icubench.core.events import PRESSORS, total
from icubench.core.schemas import KEY

_VALUE = pl.col("value")
_GCS_NORMAL = {"egcs": 4, "vgcs": 5, "mgcs": 6}


def _merged(tables: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(tables, how="diagonal").group_by(KEY).max().sort(KEY)


def _carried(name: str, hours: int) -> pl.Expr:
    since = pl.col("hour") - pl.when(pl.col(name).is_not_null()).then("hour").forward_fill()
    return pl.when(since <= hours).then(pl.col(name).forward_fill()).over("stay_id").alias(name)


def _hours_of(spans: pl.DataFrame, limits: pl.DataFrame) -> pl.DataFrame:
    """One row for each hour that a span touches. `limits` bounds the work where an end is absurd."""
    first = pl.max_horizontal("hour", pl.col("from_hour") - 1)
    last = pl.min_horizontal(pl.col("end_minute") // 60, pl.col("to_hour") + 1)
    spans = spans.drop_nulls("end_minute").join(limits, on="stay_id").filter(last >= first)
    return spans.with_columns(hour=pl.int_ranges(first, last + 1, dtype=pl.Int32)).explode("hour")


def _ventilation_as_ricu(events: pl.DataFrame) -> pl.DataFrame:
    """Charted spans, and starts that last until the next end: 6 hours at most, and half an hour at least."""
    starts = rows_of(events, "vent_start").select(*KEY, "minute").unique().sort("minute")
    ends = rows_of(events, "vent_end").select("stay_id", end_minute="minute").sort("end_minute")
    spans = starts.join_asof(
        ends, left_on="minute", right_on="end_minute", by="stay_id", strategy="forward", tolerance=360,
        allow_exact_matches=False, check_sortedness=False,
    )  # fmt: skip
    # Without an end, ricu adds the start's time to the 6 hours.
    spans = spans.with_columns(pl.col("end_minute").fill_null(pl.col("minute") * 2 + 360))
    spans = spans.filter(pl.col("end_minute") - pl.col("minute") >= 30)
    spans = pl.concat([spans, rows_of(events, "vent").select(spans.columns)])
    # It also rounds the length down to hours, and lets earlier spans run on to admission.
    last_hour = pl.col("hour") + (pl.col("end_minute") - pl.col("minute")) // 60
    return spans.with_columns(end_minute=last_hour.clip(lower_bound=0) * 60)


def _ventilation(events: pl.DataFrame, as_ricu: bool) -> pl.DataFrame:
    if as_ricu:
        spans = _ventilation_as_ricu(events)
    else:
        spans = rows_of(events, "ventilation").with_columns(pl.col("end_minute") - 1)
    return spans.group_by(KEY).agg(pl.col("end_minute").max())


def _oxygenation(events: pl.DataFrame) -> pl.DataFrame:
    gases = _merged([per_hour(events, "po2", _VALUE.min()), per_hour(events, "fio2", _VALUE.max())])
    return gases.select(*KEY, pafi=100 * _carried("po2", 2) / _carried("fio2", 2).fill_null(21)).drop_nulls()


def _consciousness(events: pl.DataFrame, limits: pl.DataFrame) -> pl.DataFrame:
    rows = _merged([per_hour(events, name, _VALUE.min()) for name in (*_GCS_NORMAL, "tgcs")])
    sedated = _hours_of(rows_of(events, "intubated"), limits).select(*KEY, sedated=15.0).unique()
    summed = pl.sum_horizontal(_carried(name, 6).fill_null(normal) for name, normal in _GCS_NORMAL.items())
    rows = rows.join(sedated, on=KEY, how="left", maintain_order="left")
    return rows.select(*KEY, gcs=pl.coalesce("sedated", _carried("tgcs", 6), summed))


def _pressors(events: pl.DataFrame, drug: str, limits: pl.DataFrame) -> pl.DataFrame:
    """The highest rate of each hour, within infusions of an hour or more; pauses of 5 minutes are bridged."""
    runs = rows_of(events, f"{drug}_run").filter(pl.col("end_minute") > pl.col("minute")).sort("stay_id", "minute")
    new = (pl.col("minute") > pl.col("end_minute").cum_max().shift().over("stay_id") + 5).fill_null(True)
    runs = (
        runs.group_by("stay_id", new.cum_sum().alias("run"))
        .agg(begins=pl.col("minute").min(), ends=pl.col("end_minute").max())
        .filter(pl.col("ends") - pl.col("begins") >= 60)
    )
    rates = rows_of(events, drug).join(runs, on="stay_id")
    rates = rates.with_columns(
        minute=pl.max_horizontal("minute", "begins"), end_minute=pl.min_horizontal("end_minute", "ends")
    )
    rates = rates.filter(pl.col("end_minute") >= pl.col("minute")).with_columns(hour=pl.col("minute") // 60)
    return _hours_of(rates, limits).group_by(KEY).agg(_VALUE.max().round(7).alias(drug))


def _urine_per_day(events: pl.DataFrame, limits: pl.DataFrame, as_ricu: bool) -> pl.DataFrame:
    """The mean of the last 25 hours, 12 at least, from the first to the last hour with urine."""
    hourly = per_hour(events, "urine", total())
    span = hourly.group_by("stay_id").agg(pl.col("hour").min(), end_minute=pl.col("hour").max() * 60)
    if as_ricu:  # it takes the span's length for its end
        span = span.with_columns(end_minute=pl.col("end_minute") - pl.col("hour") * 60)
    wider = limits.with_columns(pl.col("from_hour") - 25)
    hours = _hours_of(span, wider).select(KEY).join(hourly, on=KEY, how="left").sort(KEY)
    mean = pl.col("urine").fill_null(0).rolling_mean(25, min_samples=12).over("stay_id")
    return hours.select(*KEY, urine_per_day=(mean * 24).round(6))


def hourly_sofa(events: pl.DataFrame, wanted: pl.DataFrame, as_ricu: bool) -> pl.DataFrame:
    """SOFA for the hours from_hour to to_hour of each stay in `wanted`, between its first and last record."""
    events = events.join(wanted, on="stay_id", how="semi")
    limits = wanted.select("stay_id", pl.col("from_hour") - 24, "to_hour")
    ventilated = _hours_of(_ventilation(events, as_ricu), limits).select(*KEY, ventilated=True)
    measured = _merged(
        [
            *(per_hour(events, name, _VALUE.min()) for name in ("plt", "map")),
            *(per_hour(events, name, _VALUE.max()) for name in ("bili", "crea")),
            *(_pressors(events, drug, limits) for drug in PRESSORS),
            _oxygenation(events),
            _consciousness(events, limits),
            _urine_per_day(events, limits, as_ricu),
            ventilated,
        ]
    )
    span = measured.group_by("stay_id").agg(pl.col("hour").min(), end_minute=pl.col("hour").max() * 60)
    hours = _hours_of(span, limits).select(KEY).join(measured, on=KEY, how="left").sort(KEY)
    sofa = rolling_sofa(hours.with_columns(pafi_ventilated=pl.when("ventilated").then("pafi")), 25)
    sofa = sofa.join(wanted, on="stay_id", maintain_order="left")
    return sofa.filter(pl.col("hour").is_between("from_hour", "to_hour"))
