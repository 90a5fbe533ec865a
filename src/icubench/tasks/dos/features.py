"""The 22 features of CARE's Table 3, from minute-level events. Nothing after an hour's end is used."""

from collections.abc import Callable, Collection

import polars as pl

from icubench.clinical.mimic_code.pressors import norepinephrine_equivalents
from icubench.clinical.mimic_code.tables import NUMBER, TIME, Tables, hour_of
from icubench.clinical.mimic_code.urine import urine_rates
from icubench.config.discordance import DosSettings
from icubench.core.schemas import KEY
from icubench.core.variables import DOS_FEATURES

_HOUR = pl.duration(hours=1)
_SECONDS = pl.col("seconds")
_BY_TIME = ["stay_id", "time"]  # an hour ends on the clock hour


def _held(pressures: pl.DataFrame, hold_minutes: int) -> pl.DataFrame:
    """Each reading with the `seconds` for which it stands in each hour. It holds until the next, for a time."""
    until = pl.min_horizontal(TIME.shift(-1).over("stay_id"), TIME + pl.duration(minutes=hold_minutes))
    rows = pressures.sort("stay_id", TIME).with_columns(until=until)
    touched = pl.int_ranges("hour", hour_of(pl.col("until")) + 1, dtype=pl.Int32)
    end = pl.col("zero") + pl.duration(hours="hour")
    overlap = (pl.min_horizontal("until", end) - pl.max_horizontal(TIME, end - _HOUR)).dt.total_seconds()
    return rows.with_columns(hour=touched).explode("hour").with_columns(seconds=overlap).filter(_SECONDS > 0)


def _hypotension(held: pl.DataFrame) -> pl.DataFrame:
    """Minutes of each hour with a pressure, and with a low one."""
    return held.group_by(KEY).agg(
        map_covered_minutes_last1h=_SECONDS.sum() / 60,
        map_low_minutes_last1h_thr65=(_SECONDS * (pl.col("map") < 65)).sum() / 60,
        map_low_minutes_last1h_thr60=(_SECONDS * (pl.col("map") < 60)).sum() / 60,
    )


def _median_pressures(held: pl.DataFrame) -> pl.DataFrame:
    """The median over each hour's covered time. Where a value ends at exactly half of it, the mean with the next."""
    so_far = _SECONDS.cum_sum()
    half = _SECONDS.sum() / 2
    lower, upper = (pl.col("map").filter(past).first() for past in (so_far >= half, so_far > half))
    return held.sort("map").group_by(KEY).agg(map_median_last1h=(lower + upper) / 2)


def with_bedside(hours: pl.DataFrame, tables: Tables, hold_minutes: int) -> pl.DataFrame:
    """Add pain, RASS and the minutes of low pressure."""
    pain = tables.on_grid(tables.chart(223791).filter(NUMBER.is_between(0, 10)))
    rass = tables.on_grid(tables.chart(228096).filter(NUMBER.is_between(-5, 4)))
    for summary in (
        pain.group_by(KEY).agg(pain_max_last1h=NUMBER.max()),
        rass.group_by(KEY).agg(rass_min_last1h=NUMBER.min(), rass_max_last1h=NUMBER.max(), rass_n_last1h=pl.len()),
        _hypotension(_held(tables.pressures, hold_minutes)),
    ):
        hours = hours.join(summary, on=KEY, how="left", maintain_order="left")
    return hours.with_columns(pl.col("^map_.*minutes.*$", "rass_n_last1h").fill_null(0))


def _latest(samples: pl.DataFrame, rows: pl.DataFrame, value: pl.Expr, hours: int, by: str = "stay_id") -> pl.Series:
    """The last value in (t - hours, t]; of several at one time, the greatest. `samples` is sorted by time."""
    rows = rows.select(by, TIME, latest=value).drop_nulls().sort(TIME, "latest")
    found = samples.join_asof(rows, left_on="time", right_on="charttime", by=by, check_sortedness=False)
    return found.select(pl.when(pl.col("time") - pl.duration(hours=hours) < TIME).then("latest")).to_series()


def _within(value: pl.Expr, low: float, high: float) -> pl.Expr:
    return pl.when(value > low, value <= high).then(value)


def with_features(
    samples: pl.DataFrame, tables: Tables, settings: DosSettings, names: Collection[str] = DOS_FEATURES
) -> pl.DataFrame:
    """Add those of `names` that the rows lack. They have the bedside features, SOFA, `time` and `subject_id`."""
    if not (lacking := [name for name in DOS_FEATURES if name in names and name not in samples.columns]):
        return samples
    samples = samples.sort("time")

    def of_each_hour(summary: pl.DataFrame) -> pl.Series:
        return samples.select(KEY).join(summary, on=KEY, how="left", maintain_order="left").drop(KEY).to_series()

    def pressure() -> pl.Series:
        held = _held(tables.pressures.join(samples, on="stay_id", how="semi"), settings.map_hold_minutes)
        return of_each_hour(_median_pressures(held.join(samples, on=KEY, how="semi")))

    def pulse() -> pl.Series:
        rates = tables.chart(220045).join(samples, on="stay_id", how="semi").filter(NUMBER > 0, NUMBER < 300)
        return of_each_hour(tables.on_grid(rates).group_by(KEY).agg(NUMBER.median()))

    def dose() -> pl.Series:
        # Each span is listed under the hours that it touches: a join by stay would pair it with all of them.
        ends = pl.datetime_ranges(pl.col("start").dt.truncate("1h") + _HOUR, pl.col("end") + _HOUR, "1h")
        spans = norepinephrine_equivalents(tables).join(samples, on="stay_id", how="semi")
        spans = spans.select("stay_id", "end", "dose", time=ends).explode("time").cast({"time": samples["time"].dtype})
        doses = samples.select(*KEY, "time").join(spans.filter(pl.col("end") > pl.col("time") - _HOUR), on=_BY_TIME)
        return of_each_hour(doses.group_by(KEY).agg(pl.col("dose").max())).fill_null(0)

    def lab(item: int, highest: float, hours: int) -> pl.Series:
        rows = tables.labs(item)
        if settings.lab_time == "result":
            rows = rows.with_columns(charttime=pl.max_horizontal(TIME, "storetime"))
        return _latest(samples, rows, _within(NUMBER, 0, highest), hours, "subject_id")

    celsius = pl.when(pl.col("itemid") == 223761).then((NUMBER - 32) / 1.8).otherwise(NUMBER).round(2)
    rass = [pl.col(f"rass_{part}_last1h").cast(pl.Int64) for part in ("min", "max", "n")]
    # A rule's features are made for every hour of every stay, so each is made only if it is asked for.
    makers: dict[str, Callable[[], pl.Series | pl.Expr]] = {
        "map_median_last1h": pressure,
        "hr_median_last1h": pulse,
        "norepi_eq_dose_max_1h": dose,
        "rass_window_last1h": lambda: pl.format("{}..{} (n={})", *rass),
        "has_map_coverage_last1h": lambda: pl.col("map_covered_minutes_last1h") > 0,
        "lactate_latest_6h": lambda: lab(50813, 50, 6),
        "wbc_latest_24h": lambda: lab(51301, 1000, 24),
        "urine_output_mlkghr_6h": lambda: _latest(samples, urine_rates(tables), pl.col("mlkghr_6h"), 6),
        "spo2_latest_1h": lambda: _latest(samples, tables.chart(220277), _within(NUMBER, 0, 100), 1),
        "temperature_latest_4h": lambda: _latest(samples, tables.chart(223761, 223762), _within(celsius, 21, 49), 4),
        "rhythm_recent_6h": lambda: _latest(samples, tables.chart(220048), pl.col("value").str.strip_chars(), 6),
    }
    return samples.with_columns(**{name: makers[name]() for name in lacking})
