"""The staged stays and events of a source that is no public database, as records."""

from collections import Counter
from collections.abc import Callable

import polars as pl

from icubench.config.mapping import LABEL_INPUTS
from icubench.config.protocols import Extraction
from icubench.config.variables import BODY, IN_EVERY_DATASET, Catalog
from icubench.core.descriptions import StagedAbout
from icubench.core.events import VARIABLE, named
from icubench.core.variables import LABS, OWN, charts
from icubench.sources.labs import add_labs
from icubench.sources.limits import limited_stays
from icubench.sources.quality import NOT_MAPPED, Dropped
from icubench.sources.readers.sheets import by_distinct
from icubench.sources.records import Records, for_sofa, minutes, or_any_dose
from icubench.sources.shards import Shard

_MAX_NAMES = 200


def count_unmapped(dropped: Dropped, names: pl.Series) -> None:
    """The commonest are listed by name."""
    counts = names.fill_null("").alias("name").value_counts().sort("count", "name", descending=[True, False])
    for name, rows in counts.iter_rows():
        key = ("events", name[:80], NOT_MAPPED)
        dropped[key if key in dropped or len(dropped) < _MAX_NAMES else ("events", "", NOT_MAPPED)] += rows


def _with_deaths(stays: pl.DataFrame) -> pl.DataFrame:
    """A death in the ICU is a death in hospital, and ends the stay. A survivor who died in it has no outcome."""
    if "died_icu" not in stays.columns:
        return stays
    died = pl.col("died_icu")
    stays = stays.with_columns(death_minute=pl.coalesce(pl.col("^death_minute$"), pl.when(died).then("los_minutes")))
    contradicted = ~died & (pl.col("death_minute") <= pl.col("los_minutes"))
    stays = stays.with_columns(pl.when(contradicted.ne_missing(True)).then(died))
    if "died_hospital" in stays.columns:
        stays = stays.with_columns(died_hospital=pl.when(died).then(True).otherwise("died_hospital"))
    return stays


def _add_for_sepsis(records: Records, events: pl.DataFrame) -> None:
    has_end = pl.col("end").is_not_null()
    variable = pl.col("variable")
    records.add_sofa_rates("events", events.filter(~has_end))
    records.add_spans("events", infusions := for_sofa(events.filter(has_end)))
    records.add_runs("events", infusions.with_columns(run="minute"), "run")
    ventilated = events.filter(variable="ventilation", value=1)
    records.add_marks("events", ventilated.filter(~has_end), "vent_start")
    records.add_spans("events", ventilated.filter(has_end).with_columns(named("vent")))
    records.add_spans("events", events.filter(variable="intubated"))
    doses = events.filter(variable == "abx").with_columns(pl.col("end").fill_null(pl.col("minute") + 1))
    for name in ("abx", "abx_ricu"):
        records.add_spans("events", doses.with_columns(named(name)))


def records_of(
    stays: pl.DataFrame, events: pl.DataFrame, about: StagedAbout, choices: Extraction, variables: Catalog
) -> Records:
    """Stays have `los_minutes`. Events have minute, known_minute and end, and may have the `name` of their test."""
    outside: Dropped = Counter()
    if choices.corrected:
        stays, outside = limited_stays(stays)
    last_seen = events.group_by("stay_id").agg(last_seen=pl.col("minute").max())
    antibiotics = events.filter(pl.col("variable").is_in(["antibiotic", "abx"]))
    # A stay without an end is still going on: it can be scored up to its last event, but has no label.
    stays = stays.join(last_seen, on="stay_id", how="left").with_columns(
        ongoing=pl.col("los_minutes").is_null(),
        los_minutes=pl.coalesce("los_minutes", "last_seen"),
        admitted=pl.col("admission_time").dt.epoch("s") if about["true_dates"] else None,
        charts_drugs=pl.col("stay_id").is_in(antibiotics["stay_id"].implode()),
    )
    records = Records(_with_deaths(stays), choices, variables, dropped=outside)
    records.mark_charted(lambda name: name in about["mapped"])
    records.add_body("stays", stays)
    variable = pl.col("variable")
    value = pl.col("value")
    ours = by_distinct(
        events["variable"], lambda names: names.replace(about["read_as"]).replace(LABEL_INPUTS).cast(VARIABLE)
    )
    events = events.with_columns(ours)
    is_state = variable.is_in([name for name, spec in variables.items() if spec.span == "state"])
    events = records.timed(
        "events", events.with_columns(value=pl.when(is_state).then(value.ne_missing(0)).otherwise(value))
    )
    lasts = variable.is_in([*records.lasting, "abx", "intubated"])
    records.count("events", events.filter(~lasts, pl.col("end").is_not_null()), "kept: an end, of what is no span")
    records.add_lasting("events", events.filter(variable.is_in(records.lasting)))
    _add_for_sepsis(records, events.filter(lasts))
    events = events.filter(~lasts)
    is_lab = variable.is_in(LABS) | pl.col("known_minute").is_not_null()
    add_labs(records, "events", events.filter(is_lab), "name" if "name" in events.columns else None)
    charted = events.filter(~is_lab).drop("known_minute")
    is_urine = variable == "urine"
    records.add("events", charted.filter(~is_urine))
    records.add("events", charted.filter(is_urine).sort("value"))  # so that no result rests on the rows' order
    return records


def _per_kg(events: pl.DataFrame, stays: pl.DataFrame, choices: Extraction) -> pl.DataFrame:
    """Doses for the whole patient, by the weight that was last known. `no_weight` marks those without one."""
    # Records of their own, so that a weight passes the same limits as ever, and is counted only once.
    body = Records(stays, choices, IN_EVERY_DATASET)
    body.add_body("stays", stays, minute=1 - 2**30)
    body.add("events", events.filter(pl.col("variable").is_in(list(BODY))).cast({"variable": VARIABLE}))
    doses = body.with_weights(events.filter("per_patient"))
    doses = doses.with_columns(rate="value", value=pl.col("value") / pl.col("weight"))
    return doses.with_columns(
        value=or_any_dose(pl.col("rate")), no_weight=pl.col("weight").is_null() & (pl.col("rate") > 0)
    )


def read(
    shard: Shard,
    choices: Extraction,
    variables: Catalog,
    mended: Callable[[pl.DataFrame], pl.DataFrame] = pl.DataFrame.clone,
) -> Records:
    """Of a source with a mapping. Staged stays have `intime` and `outtime`; `Linker.linked` makes the events."""
    about = shard.about
    stays = shard.read("stays").with_columns(los_minutes=minutes("outtime"), admission_time="intime")
    times = dict.fromkeys(("minute", "known_minute", "end", "replaced_minute", "name"), pl.lit(0, pl.Int32))
    nothing = stays.clear().select("stay_id", variable=pl.lit(""), value=0.0, per_patient=False, **times)
    events = mended(shard.read("events")) if shard.has("events") else nothing
    doses = _per_kg(events, stays, choices)
    events = (
        pl.concat([events.filter(~pl.col("per_patient")), doses.select(events.columns)]) if doses.height else events
    )
    from_a_lab = pl.col("variable").is_in([name for name, alias in about["read_as"].items() if alias in (*LABS, OWN)])
    unused = ["per_patient"]
    if not about["revised"]:
        unused.append("name")
    if not events["replaced_minute"].count():
        unused.append("replaced_minute")
    events = events.with_columns(pl.when(from_a_lab | (not about["revised"])).then("known_minute")).drop(unused)
    holds = {name: variables[name].model_copy(update={"hold_minutes": n}) for name, n in about["hold_minutes"].items()}
    records = records_of(stays, events, about, choices, {**variables, **holds})
    records.count("events", doses.filter("no_weight"), "kept: a drug of unknown dose, as the lowest dose")
    urine = events.filter(variable="urine").select("stay_id", "variable", "minute", "value").filter(pl.col("value") > 0)
    records.count(
        "events",
        urine.filter(~pl.struct(pl.all()).is_first_distinct()),
        "kept: the same urine volume twice at one time, added up",
    )
    for name in about["charted_in"].keys() & records.lasting:
        charting = pl.col("hospital").is_in(about["charted_in"][name]).fill_null(True)
        records.stays = records.stays.with_columns(pl.col(charts(name)) & charting)
    for name in records.lasting if "not_charted" in stays.columns else ():
        lacking = stays.filter(pl.col("not_charted").list.contains(name))["stay_id"]
        records.stays = records.stays.with_columns(pl.col(charts(name)) & ~pl.col("stay_id").is_in(lacking.implode()))
    return records
