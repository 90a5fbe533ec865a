"""HiRID 1.1.1, raw stage. Written from its documentation: it has not met the real files."""

import polars as pl

from icubench.config.protocols import Extraction
from icubench.config.variables import Catalog
from icubench.core.events import MAX_URINE_GAP, named
from icubench.core.variables import LABS, OWN
from icubench.sources.doses import dose
from icubench.sources.labs import add_labs
from icubench.sources.layout import load_layout
from icubench.sources.records import Records, died, for_sofa, minutes, or_any_dose, sex
from icubench.sources.shards import Shard

_OBSERVED = "observation_tables"
_GIVEN = "pharma_records"
# Bits of `status`. The first is also one of `recordstatus`.
_INVALIDATED = 2
_NOT_MEASURED = 32
_STOP = 256  # a bit of `recordstatus`
# The published mean of the lymphocytes is 0.02, which fits neither a count nor a percentage.
_MIN_LYMPHOCYTES = 0.1


def _urine_as_ricu(totals: pl.DataFrame) -> pl.DataFrame:
    """Volumes from the running total of all output. Where it starts again, a volume is lost."""
    totals = totals.sort("stay_id", "datetime", "value")
    step = pl.col("value").diff().over("stay_id").fill_null(pl.col("value"))
    return totals.with_columns(named("urine"), value=step.clip(lower_bound=0))


def _urine(rates: pl.DataFrame) -> pl.DataFrame:
    """Volumes from the rate in mL/h, which covers the time since the row before. A first row covers an hour."""
    rates = rates.group_by("stay_id", "minute").agg(pl.col("value").median()).sort("stay_id", "minute")
    gap = pl.col("minute").diff().over("stay_id")
    return rates.with_columns(
        named("urine"), pl.col("value") * pl.when(gap <= MAX_URINE_GAP).then(gap / 60).otherwise(1)
    )


def _differential(records: Records, rows: pl.DataFrame, name: str) -> pl.DataFrame:
    """A cell count as a percentage of the white cells of the same hour's draw, known once both are."""
    rows = rows.filter(pl.col("variable").is_in(["wbc", f"{name}_count"]))
    is_wbc = pl.col("variable") == "wbc"
    hour = ("stay_id", pl.col("minute") // 60)
    known = pl.col("known_minute")
    shares = rows.with_columns(
        named(name),
        count="value",
        value=100 * pl.col("value") / pl.col("value").filter(is_wbc).median().over(hour),
        known_minute=pl.max_horizontal(known, known.filter(is_wbc).max().over(hour)),
    ).filter(rows.select(~is_wbc).to_series())
    if name == "lymph" and records.choices.corrected:
        countable = (pl.col("count") >= _MIN_LYMPHOCYTES).fill_null(True)
        return records.keep(_OBSERVED, shares, countable, "too low for a count in G/L, so of unknown scale")
    return shares


def _airway(records: Records, codes: pl.DataFrame) -> None:
    records.add_lasting(_OBSERVED, codes.with_columns(named("ventilation"), pl.col("value").is_between(1, 6)))
    gap = pl.col("minute").shift(-1).over("stay_id") - pl.col("minute")
    codes = codes.sort("stay_id", "minute", "value")
    codes = codes.with_columns(end=pl.col("minute") + pl.when(gap <= 720).then(gap).otherwise(240))
    records.add_spans(_OBSERVED, codes.filter(pl.col("value").is_between(1, 6)).with_columns(named("vent")))
    records.add_spans(_OBSERVED, codes.filter(pl.col("value").is_between(1, 2)).with_columns(named("intubated")))


def _drugs(records: Records, rows: pl.DataFrame, weights: pl.DataFrame) -> None:
    doses = rows.filter(pl.col("variable") == "abx")
    if records.choices.corrected:
        doses = records.keep(_GIVEN, doses, pl.col("value").ne_missing(0), "no dose given")
    doses = doses.with_columns(end=pl.col("minute") + 1, value=None)
    for name in ("abx", "abx_ricu"):
        records.add_spans(_GIVEN, doses.with_columns(named(name)))
    _infusions(records, rows.filter(pl.col("variable").is_in(list(records.variables))), weights)


def _infusions(records: Records, rows: pl.DataFrame, weights: pl.DataFrame) -> None:
    """A row's dose is what ran in since the row before. A model sees that rate from the row on, until a stop."""
    variable = pl.col("variable")
    unit = pl.col("doseunit").str.to_lowercase()
    value = pl.col("value")
    is_rate = variable.is_in([name for name, spec in records.variables.items() if spec.span == "rate"])
    records.add_lasting(_GIVEN, rows.filter(~is_rate))
    rows = records.keep(_GIVEN, rows.filter(is_rate), unit.str.contains("^(mg|[µμu]g|mcg|u$|ie$|e$)"), "unknown unit")
    rows = rows.with_columns(
        value * pl.when(unit.str.starts_with("mg")).then(1000).otherwise(1),
        unit=pl.when(unit.str.contains("g")).then(pl.lit("mcg/min")).otherwise(pl.lit("units/min")),
    )
    infusion = ["stay_id", "variable", "infusionid"]
    stops = (pl.col("recordstatus") & _STOP).max() > 0
    rows = rows.group_by(*infusion, "minute").agg(value.sort().sum(), pl.col("unit").min(), stops=stops)
    since = pl.col("minute").shift().over(infusion)
    rows = rows.sort(*infusion, "minute").with_columns(value / (pl.col("minute") - since), since=since, given="value")
    rows = rows.drop_nulls("since")
    rates = records.with_weights(rows).with_columns(value=dose(records.variables, pl.col("unit"), pl.col("weight")))
    rates = records.with_any_dose(_GIVEN, rates, pl.col("given"))
    records.add_lasting(_GIVEN, rates.with_columns(value=pl.when("stops").then(0).otherwise(value), line="infusionid"))
    pressors = for_sofa(rows).join(weights, on="stay_id", how="left", maintain_order="left")
    pressors = pressors.with_columns(value / pl.col("weight"), minute="since", end="minute")
    if records.choices.corrected:
        pressors = pressors.with_columns(value=or_any_dose(pl.col("given")))
    records.add_spans(_GIVEN, pressors)
    records.add_runs(_GIVEN, pressors, "infusionid")


def read(shard: Shard, choices: Extraction, variables: Catalog) -> Records:
    tables = load_layout("hirid", variables).tables
    general, observed, given = (
        shard.read(name).rename({"patientid": "stay_id"}) for name in ("general_table", _OBSERVED, _GIVEN)
    )
    vital = pl.col("variableid").is_in([110, 200])
    ends = observed.group_by("stay_id").agg(
        outtime=pl.col("datetime").max(), last_vital=pl.col("datetime").filter(vital).max()
    )
    dead = died("discharge_status", "dead", choices)
    records = Records(
        general.join(ends, on="stay_id", how="left").with_columns(
            sex("sex"),
            patient_id="stay_id",
            admission_time="admissiontime",
            los_minutes=minutes("outtime", "admissiontime"),
            died_icu=dead,
            death_minute=pl.when(dead).then(minutes("outtime" if choices.corrected else "last_vital", "admissiontime")),
        ),
        choices,
        variables,
        guesses_scales=True,
    )
    records.mark_charted(lambda name: bool(variables[name].items_of("hirid")))

    def prepared(name: str, rows: pl.DataFrame, time: str, flags: pl.Expr, unit: str | None = None) -> pl.DataFrame:
        rows = records.of_known_stays(name, records.mapped(name, rows, tables[name], unit))
        if choices.corrected:
            rows = records.keep(name, rows, flags.fill_null(0) == 0, "invalidated or not measured")
        rows = rows.join(general.select("stay_id", "admissiontime"), on="stay_id")
        return records.timed(name, rows.with_columns(minute=minutes(time, "admissiontime")))

    rows = prepared(_OBSERVED, observed, "datetime", pl.col("status") & (_INVALIDATED | _NOT_MEASURED))
    variable = pl.col("variable")
    from_lab = variable.is_in([*LABS, OWN, "lymph_count", "neut_count"])
    labs = rows.filter(from_lab).with_columns(known_minute=minutes("entertime", "admissiontime"))
    rows = rows.filter(~from_lab)

    def numbers(name: str) -> pl.DataFrame:
        return records.keep(_OBSERVED, rows.filter(variable == name), pl.col("value").is_not_null(), "not a number")

    records.add(_OBSERVED, rows.filter(~variable.is_in(["urine_total", "airway"])))
    if choices.corrected:
        records.add(_OBSERVED, _urine(rows.filter(variable == "urine_rate")))
    else:
        records.add(_OBSERVED, _urine_as_ricu(numbers("urine_total")))
    for results in (
        labs.filter(variable.is_in([*LABS, OWN])),
        *(_differential(records, labs, n) for n in ("lymph", "neut")),
    ):
        add_labs(records, _OBSERVED, results, "variableid")
    _airway(records, numbers("airway"))
    weights = rows.filter(variable == "weight").with_columns(records.as_weight(pl.col("value")))
    weights = weights.group_by("stay_id").agg(weight=pl.col("value").median())
    given = given.rename({"givendose": "value"})
    _drugs(records, prepared(_GIVEN, given, "givenat", pl.col("recordstatus") & _INVALIDATED, "doseunit"), weights)
    return records
