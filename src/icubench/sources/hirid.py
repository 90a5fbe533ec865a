"""HiRID 1.1.1, raw stage. Written from its documentation: it has not met the real files."""

import polars as pl

from icubench.clinical.signals import PRESSORS
from icubench.config.protocols import Extraction
from icubench.sources.layout import load_layout
from icubench.sources.records import Records, minutes, named, says, sex, with_concepts
from icubench.sources.shards import Shard

_OBSERVED, _GIVEN = "observation_tables", "pharma_records"
_INVALIDATED, _NOT_MEASURED = 2, 32  # bits of `status`; the first is also one of `recordstatus`


def _urine(totals: pl.DataFrame, choices: Extraction) -> pl.DataFrame:
    """Volumes from a running total. After a reset, the new total is what has come since."""
    totals = totals.drop_nulls("value").sort("stay_id", "datetime", "value")
    step = pl.col("value").diff().over("stay_id").fill_null(pl.col("value"))
    after_reset = pl.col("value") if choices.corrected else 0
    return totals.with_columns(named("urine"), value=pl.when(step < 0).then(after_reset).otherwise(step))


def _differential(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    """A cell count as a percentage of the same hour's white cells."""
    rows = rows.filter(pl.col("variable").is_in(["wbc", f"{name}_count"]))
    wbc = pl.col("value").filter(pl.col("variable") == "wbc").median().over("stay_id", pl.col("minute") // 60)
    shares = rows.with_columns(value=100 * pl.col("value") / wbc).filter(pl.col("variable") != "wbc")
    return shares.with_columns(named(name))


def _airway(records: Records, codes: pl.DataFrame) -> None:
    gap = pl.col("minute").shift(-1).over("stay_id") - pl.col("minute")
    codes = codes.sort("stay_id", "minute", "value")
    codes = codes.with_columns(end=pl.col("minute") + pl.when(gap <= 720).then(gap).otherwise(240))
    records.add_spans(_OBSERVED, codes.filter(pl.col("value").is_between(1, 6)).with_columns(named("vent")))
    records.add_spans(_OBSERVED, codes.filter(pl.col("value").is_between(1, 2)).with_columns(named("intubated")))


def _drugs(records: Records, rows: pl.DataFrame, weights: pl.DataFrame) -> None:
    doses = rows.filter(pl.col("variable") == "abx").with_columns(end=pl.col("minute") + 1, value=None)
    for name in ("abx", "abx_ricu"):
        records.add_spans(_GIVEN, doses.with_columns(named(name)))
    pressors = rows.filter(pl.col("variable").is_in(PRESSORS))
    pressors = records.keep(_GIVEN, pressors, pl.col("doseunit").str.contains("(?i)^(mg|[µμu]g|mcg)"), "unknown unit")
    infusion = ["stay_id", "variable", "infusionid"]
    pressors = pressors.group_by(*infusion, "minute").agg(pl.col("value").sort().sum()).sort(*infusion, "minute")
    # A row's dose is what ran in since the row before.
    since = pl.col("minute").shift().over(infusion)
    pressors = pressors.join(weights, on="stay_id", how="left", maintain_order="left").with_columns(
        minute=since, end="minute", value=pl.col("value") / (pl.col("minute") - since) / pl.col("weight")
    )
    pressors = pressors.drop_nulls("minute")
    records.add_spans(_GIVEN, pressors)
    records.add_runs(_GIVEN, pressors, "infusionid")


def read(shard: Shard, choices: Extraction) -> Records:
    tables = load_layout("hirid").tables
    general, observed, given = (
        shard.read(name).rename({"patientid": "stay_id"}) for name in ("general_table", _OBSERVED, _GIVEN)
    )
    vital = pl.col("variableid").is_in([110, 200])
    ends = observed.group_by("stay_id").agg(
        outtime=pl.col("datetime").max(), last_vital=pl.col("datetime").filter(vital).max()
    )
    died = says("discharge_status", "dead")
    records = Records(
        general.join(ends, on="stay_id", how="left").with_columns(
            sex("sex"),
            patient_id="stay_id",
            admission_time="admissiontime",
            los_minutes=minutes("outtime", "admissiontime"),
            died_icu=died,
            death_minute=pl.when(died).then(minutes("outtime" if choices.corrected else "last_vital", "admissiontime")),
        )
    )

    def prepared(name: str, rows: pl.DataFrame, time: str, flags: pl.Expr, unit: str | None = None) -> pl.DataFrame:
        rows = records.of_known_stays(name, with_concepts(rows, tables[name], choices, unit))
        if choices.corrected:
            rows = records.keep(name, rows, flags.fill_null(0) == 0, "invalidated or not measured")
        rows = rows.join(general.select("stay_id", "admissiontime"), on="stay_id")
        return records.timed(name, rows.with_columns(minute=minutes(time, "admissiontime")))

    rows = prepared(_OBSERVED, observed, "datetime", pl.col("status") & (_INVALIDATED | _NOT_MEASURED))
    variable = pl.col("variable")
    records.add(_OBSERVED, rows.filter(~variable.is_in(["urine_total", "lymph_count", "neut_count", "airway"])))
    records.add(_OBSERVED, _urine(rows.filter(variable == "urine_total"), choices))
    for name in ("lymph", "neut"):
        records.add(_OBSERVED, _differential(rows, name))
    _airway(records, rows.filter(variable == "airway"))
    weights = rows.filter(variable == "weight").group_by("stay_id").agg(weight=pl.col("value").median())
    given = given.rename({"givendose": "value"})
    _drugs(records, prepared(_GIVEN, given, "givenat", pl.col("recordstatus") & _INVALIDATED, "doseunit"), weights)
    return records
