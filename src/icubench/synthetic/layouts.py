"""Invented stays written as the public databases lay out their raw files."""

import gzip
from datetime import datetime
from pathlib import Path

import polars as pl

from icubench.core.files import atomic
from icubench.core.variables import LABS
from icubench.sources.layout import RawTable, load_layout
from icubench.synthetic.patients import Population, population, rhythm

Tables = dict[str, pl.DataFrame]
FIRST_ID = 90_000_000  # above every real id
_VARIABLE = pl.col("variable")
_VALUE = pl.col("value")
_RESULT = pl.col("minute") + 30  # when a lab's result comes
_ICU_MODULE = ("icustays", "chartevents", "outputevents", "inputevents", "procedureevents", "d_items")
_NOTICE = "Every row in this folder was invented by icubench's generator. None describes a real patient.\n"


def _at(minute: str | pl.Expr) -> pl.Expr:
    return pl.col("intime") + pl.duration(minutes=minute)


def _as_items(events: pl.DataFrame, table: RawTable, extra: dict[str, int] | None = None) -> pl.DataFrame:
    """The events that `table` can hold, under the first item of each variable and in that item's unit."""
    rules: dict[str, tuple[int | str, float]] = {name: (item, 1.0) for name, item in (extra or {}).items()}
    for concept in table.concepts:
        if concept.items and concept.only != "ricu":
            factor = concept.factor / concept.divisor if concept.unit is None else 1.0
            rules.setdefault(concept.variable, (concept.items[0], factor))
    rows = [(name, *rule) for name, rule in rules.items()]
    lookup = pl.DataFrame(rows, schema=["variable", str(table.item), "factor"], orient="row")
    return events.join(lookup, on="variable", maintain_order="left").with_columns((_VALUE / pl.col("factor")).round(4))


def _prepared(people: Population, first_year: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Stays with ids and times, and their events, height and weight among them."""
    admitted = pl.lit(datetime(first_year, 1, 1)) + pl.duration(days="day", hours=pl.col("stay") % 24)
    stays = people.stays.with_columns(
        stay_id=pl.col("stay") + FIRST_ID, subject_id=pl.col("patient") + FIRST_ID, intime=admitted
    ).with_columns(
        outtime=_at("minutes"),
        hadm_id="stay_id",
        careunit=pl.format("SYNTHETIC ICU {}", pl.col("stay") % 3 + 1),
        admission_type=pl.when(pl.col("stay") % 4 == 0).then(pl.lit("ELECTIVE")).otherwise(pl.lit("URGENT")),
        race=pl.format("SYNTHETIC GROUP {}", pl.col("patient") % 4 + 1),
    )
    body = stays.unpivot(["height", "weight"], index="stay").with_columns(minute=0)
    # Shock is followed by ventilation, two hours on.
    ventilated = people.events.filter(_VARIABLE == "norepi").filter(pl.int_range(pl.len()).over("stay") >= 2)
    ventilated = ventilated.with_columns(variable=pl.lit("ventilation"), value=5.0)
    events = pl.concat([people.events, body, ventilated], how="diagonal_relaxed")
    owners = stays.select("stay", "stay_id", "subject_id", "hadm_id", "intime", "weight")
    return stays, events.join(owners, on="stay", maintain_order="left").with_columns(time=_at("minute"))


def mimic_iv(people: Population) -> Tables:
    layout = load_layout("mimic_iv")
    stays, events = _prepared(people, 2150)
    events = events.with_columns(charttime="time", starttime="time", endtime=_at(pl.col("minute") + 60))
    year = pl.col("intime").dt.year()
    band = 2008 + (year - 2150) // 3 * 3
    bedside = {"pain": 223791, "rass": 228096, "rhythm": 220048}
    chart = _as_items(events.filter(~_VARIABLE.is_in([*LABS, "ventilation"])), layout.tables["chartevents"], bedside)
    is_rhythm = _VARIABLE == "rhythm"
    labs = _as_items(events.filter(_VARIABLE != "fio2"), layout.tables["labevents"])
    labs = labs.with_columns(
        specimen_id=pl.col("stay") * 1000 + pl.col("minute") // 60, valuenum="value", storetime=_at(_RESULT)
    )
    gases = labs.filter(_VARIABLE == "po2").with_columns(itemid=52033, value=pl.lit("ART."), valuenum=None)
    doses = events.filter(_VARIABLE == "abx")
    infusions = events.filter(_VARIABLE.is_in(["norepi", "abx"])).with_columns(
        itemid=pl.when(_VARIABLE == "abx").then(225798).otherwise(221906),
        rate=pl.when(_VARIABLE != "abx").then("value"),
        rateuom=pl.when(_VARIABLE != "abx").then(pl.lit("mcg/kg/min")),
        linkorderid="stay_id",
        patientweight="weight",
    )
    moves = [
        stays.with_columns(eventtype=pl.lit("admit")),
        stays.with_columns(eventtype=pl.lit("discharge"), intime="outtime", careunit=pl.lit(None, pl.String)),
    ]
    items = sorted({item for table in layout.tables.values() if table.dictionary == "d_items" for item in table.items})
    return {
        "icustays": stays.with_columns(first_careunit="careunit"),
        "patients": stays.unique("subject_id", keep="first", maintain_order=True).with_columns(
            gender="sex", anchor_age="age", anchor_year=year, anchor_year_group=pl.format("{} - {}", band, band + 2)
        ),
        "admissions": stays.with_columns(
            dischtime="outtime",
            deathtime=pl.when("died").then("outtime"),
            hospital_expire_flag=pl.col("died").cast(pl.Int8),
        ),
        "transfers": pl.concat(moves, how="diagonal"),
        "d_labitems": pl.DataFrame({"itemid": list(layout.labels), "label": list(layout.labels.values())}),
        "d_items": pl.DataFrame({"itemid": items, "label": "synthetic item"}),
        "chartevents": chart.with_columns(
            valuenum=pl.when(~is_rhythm).then("value"),
            value=pl.when(is_rhythm).then(rhythm(_VALUE)).otherwise(_VALUE.cast(pl.String)),
        ),
        "labevents": pl.concat([labs, gases], how="diagonal_relaxed"),
        "outputevents": _as_items(events, layout.tables["outputevents"]),
        "inputevents": infusions,
        "procedureevents": events.filter(_VARIABLE == "ventilation").with_columns(itemid=225792),
        "prescriptions": doses.with_columns(stoptime="endtime", drug=pl.lit("Vancomycin"), route=pl.lit("IV")),
        "microbiologyevents": events.filter(_VARIABLE == "culture").with_columns(
            chartdate=pl.col("time").dt.truncate("1d")
        ),
    }


def eicu(people: Population) -> Tables:
    tables = load_layout("eicu").tables
    stays, events = _prepared(people, 2150)
    events = events.with_columns(patientunitstayid="stay_id")
    status = pl.when("died").then(pl.lit("Expired")).otherwise(pl.lit("Alive"))

    def monitored(**columns: str) -> pl.DataFrame:
        readings = [_VALUE.filter(_VARIABLE.eq(name)).first().alias(column) for column, name in columns.items()]
        rows = events.filter(_VARIABLE.is_in(list(columns.values())))
        return rows.group_by("patientunitstayid", observationoffset="minute", maintain_order=True).agg(readings)

    orders = events.filter(_VARIABLE.is_in(["abx", "weight"])).with_columns(
        drugname=pl.when(_VARIABLE == "abx").then(pl.lit("VANCOMYCIN")).otherwise(pl.lit("HEPARIN")),
        drugstartoffset="minute",
        drugstopoffset=pl.col("minute") + 60,
        drugordercancelled=pl.lit("No"),
        routeadmin=pl.lit("IV"),
    )
    return {
        "patient": stays.with_columns(
            patientunitstayid="stay_id",
            uniquepid=pl.format("synthetic-{}", "patient"),
            gender=pl.col("sex").replace({"M": "Male", "F": "Female"}),
            hospitalid=pl.col("patient") % 3 + 1,
            unittype="careunit",
            unitadmitsource="admission_type",
            ethnicity="race",
            unitvisitnumber=1,
            unitstaytype=pl.lit("admit"),
            admissionheight="height",
            admissionweight="weight",
            hospitaldischargeyear=2014 + (pl.col("day") > 1825),
            hospitaldischargestatus=status,
            hospitaldischargeoffset="minutes",
            unitdischargeoffset="minutes",
            unitdischargestatus=status,
        ),
        "vitalperiodic": monitored(heartrate="hr", sao2="o2sat", respiration="resp"),
        "vitalaperiodic": monitored(noninvasivesystolic="sbp", noninvasivediastolic="dbp", noninvasivemean="map"),
        "nursecharting": _as_items(
            events.filter(_VARIABLE.is_in(["temp", "rass", "egcs", "vgcs", "mgcs"])), tables["nursecharting"]
        ).with_columns(nursingchartoffset="minute", nursingchartvalue="value"),
        "lab": _as_items(events.filter(_VARIABLE != "o2sat"), tables["lab"]).with_columns(
            labresultoffset="minute", labresultrevisedoffset=_RESULT, labresult="value"
        ),
        "intakeoutput": _as_items(events.filter(_VARIABLE == "urine"), tables["intakeoutput"]).with_columns(
            intakeoutputoffset="minute", cellvaluenumeric="value"
        ),
        "infusiondrug": events.filter(_VARIABLE == "norepi").with_columns(
            infusionoffset="minute", drugname=pl.lit("Norepinephrine (mcg/kg/min)"), drugrate="value"
        ),
        "respiratorycharting": events.filter(_VARIABLE == "ventilation").with_columns(
            respchartoffset="minute", respchartvaluelabel=pl.lit("PEEP"), respchartvalue="value"
        ),
        "medication": orders,
    }


def hirid(people: Population) -> Tables:
    table = load_layout("hirid").tables["observation_tables"]
    stays, events = _prepared(people, 2150)
    events = events.with_columns(patientid="stay_id")
    urine = events.filter(_VARIABLE == "urine")
    wbc = events.filter(_VARIABLE == "wbc")
    derived = [
        # The running total starts again each day.
        urine.with_columns(_VALUE.cum_sum().over("stay", pl.col("minute") // 1440), variable=pl.lit("urine_total")),
        urine.with_columns(variable=pl.lit("urine_rate")),
        events.filter(_VARIABLE == "ventilation").with_columns(variable=pl.lit("airway"), value=3.0),
        wbc.with_columns(_VALUE * 0.75, variable=pl.lit("neut_count")),
        wbc.with_columns(_VALUE * 0.15, variable=pl.lit("lymph_count")),
    ]
    observed = _as_items(pl.concat([events, *derived]), table, {"urine_total": 30005110})
    observed = observed.with_columns(datetime="time", entertime=_at(_RESULT), status=8)
    invalidated = observed.filter(_VARIABLE == "hr").gather_every(50).with_columns(value=250.0, status=10)
    is_abx = _VARIABLE == "abx"
    given = events.filter(_VARIABLE.is_in(["norepi", "abx"])).with_columns(
        pharmaid=pl.when(is_abx).then(189).otherwise(1000462),
        givenat="time",
        givendose=pl.when(is_abx).then(1000).otherwise((_VALUE * pl.col("weight") * 60).round()),
        doseunit=pl.when(is_abx).then(pl.lit("mg")).otherwise(pl.lit("µg")),
        infusionid=pl.col("stay") * 2 + is_abx,
        recordstatus=pl.when(is_abx).then(780).otherwise(520),
    )
    return {
        "general_table": stays.with_columns(
            patientid="stay_id",
            admissiontime="intime",
            age=(pl.col("age") / 5).round() * 5,
            discharge_status=pl.when("died").then(pl.lit("dead")).otherwise(pl.lit("alive")),
        ),
        "observation_tables": pl.concat([observed, invalidated]),
        "pharma_records": given,
    }


def write_tables(source: str, tables: Tables, folder: Path) -> None:
    """Write every table of the source's layout. Columns and tables that are not given are left empty."""
    for name, table in load_layout(source).tables.items():
        rows = tables.get(name, pl.DataFrame(schema=list(table.columns)))
        rows = rows.with_columns(
            pl.Series(column, [None] * rows.height) for column in table.columns if column not in rows.columns
        ).select(*table.columns)
        parts = {f"{name}.csv.gz": rows}
        if source == "mimic_iv":
            parts = {f"{'icu' if name in _ICU_MODULE else 'hosp'}/{name}.csv.gz": rows}
        elif source == "hirid" and name != "general_table":
            parts = {f"{name}/csv/part-{part}.csv": rows.filter(pl.col("patientid") % 2 == part) for part in (0, 1)}
        elif source == "hirid":
            parts = {f"{name}.csv": rows}
        for file, part in parts.items():
            text = part.write_csv(datetime_format="%Y-%m-%d %H:%M:%S").encode()
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(gzip.compress(text, 1, mtime=0) if file.endswith(".gz") else text)


def generate(source: str, stays: int, seed: int, folder: Path) -> None:
    """The raw files, and planted.csv with each stay's death and onset hours."""
    writers = {"mimic_iv": mimic_iv, "eicu": eicu, "hirid": hirid}
    # Different sources must not hold the same people, or a transfer between them would be tested on its training set.
    people = population(stays, seed * len(writers) + list(writers).index(source))
    with atomic(folder) as partial:
        write_tables(source, writers[source](people), partial)
        planted = people.stays.select((pl.col("stay") + FIRST_ID).alias("stay_id"), "died", "aki_onset", "sepsis_onset")
        planted.write_csv(partial / "planted.csv")
        (partial / "SYNTHETIC.txt").write_text(_NOTICE)
