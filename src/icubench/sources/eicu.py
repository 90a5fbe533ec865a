"""eICU 2.0."""

import polars as pl

from icubench.clinical.signals import PRESSORS
from icubench.config.protocols import Extraction
from icubench.sources.layout import load_layout
from icubench.sources.records import Records, is_antibiotic, is_systemic, named, number, says, sex, with_concepts
from icubench.sources.shards import Shard

_RICU_MCG_PER_ML = {"norepi": 32.0, "epi": 40.0, "dopa": 1600.0, "dobu": 2000.0}
_ANY_DOSE = 0.001  # a running pressor whose dose cannot be known scores as the lowest dose


class _Eicu:
    def __init__(self, shard: Shard, choices: Extraction) -> None:
        self.shard, self.choices, self.layout = shard, choices, load_layout("eicu")
        self.patient = self._read("patient")
        self.medication = self._read("medication")
        died = says("unitdischargestatus", "expired")
        self.records = Records(
            self.patient.with_columns(
                sex("gender"),
                patient_id=pl.coalesce("uniquepid", "stay " + pl.col("stay_id").cast(pl.String)),
                age=pl.when(pl.col("age").str.contains("> *89")).then(90).otherwise(number("age")),
                los_minutes="unitdischargeoffset",
                admitted="hospitaldischargeyear",
                hospital="hospitalid",
                charts_drugs=pl.col("stay_id").is_in(self.medication["stay_id"].unique().implode()),
                died_icu=died,
                died_hospital=died | says("hospitaldischargestatus", "expired"),
                death_minute=pl.when(died).then("unitdischargeoffset"),
            )
        )

    def _read(self, name: str) -> pl.DataFrame:
        return self.shard.read(name).rename({"patientunitstayid": "stay_id"})

    def table(self, name: str, time: str) -> pl.DataFrame:
        return self.records.of_known_stays(name, self._read(name)).rename({time: "minute"})

    def mapped(self, name: str, rows: pl.DataFrame, unit: str | None = None) -> pl.DataFrame:
        return with_concepts(rows, self.layout.tables[name], self.choices, unit)

    def vitals(self) -> None:
        for name in ("vitalperiodic", "vitalaperiodic"):
            rows = self.records.timed(name, self.table(name, "observationoffset"))
            for concept in self.layout.tables[name].concepts:
                self.records.add_column(name, rows, str(concept.column), concept.variable)
        admission = self.patient.with_columns(minute=pl.lit(0, pl.Int32))
        for variable in ("height", "weight"):
            self.records.add_column("patient", admission, f"admission{variable}", variable)

    def nursing(self) -> None:
        rows = self.table("nursecharting", "nursingchartoffset").with_columns(value=number("nursingchartvalue"))
        rows = self.mapped("nursecharting", rows.drop("nursingchartvalue"))
        if not self.choices.corrected and " demo " in self.shard.about["version"]:
            rows = rows.filter(pl.col("variable") != "resp")  # YAIB reads these from the full database only
        self.records.add("nursecharting", rows)
        sedated = rows.filter(pl.col("variable") == "rass", pl.col("value").is_between(-5, -3))
        self.records.add_spans("nursecharting", sedated.with_columns(named("intubated"), end=pl.col("minute") + 360))
        volumes = self.table("intakeoutput", "intakeoutputoffset").rename({"cellvaluenumeric": "value"})
        by_pattern = ~pl.col("celllabel").is_in(self.layout.tables["intakeoutput"].items)  # ricu reads these last
        self.records.add(
            "intakeoutput", self.mapped("intakeoutput", volumes).sort(by_pattern, "intakeoutputid", "value")
        )

    def labs(self) -> None:
        """The laboratory's own unit (the interface column) decides; the system's stands in where that is empty."""
        own, system = pl.col("labmeasurenameinterface"), pl.col("labmeasurenamesystem")
        rows = self.table("lab", "labresultoffset").rename({"labresult": "value"})
        rows = self.mapped(
            "lab", rows.with_columns(unit=own.fill_null(system) if self.choices.corrected else own), "unit"
        )
        converted = rows.filter(pl.col("variable").is_in(["ca", "cai", "crp", "mg"]))
        differ = own.str.strip_chars().str.to_lowercase() != system.str.strip_chars().str.to_lowercase()
        self.records.count("lab", converted.filter(differ), "kept: the two unit columns disagree")
        if self.choices.corrected:
            # Most ionized calcium is in mg/dL whatever the unit columns say. The two units' ranges do not overlap.
            in_mg = (pl.col("variable") == "cai") & (pl.col("value") > 2)
            rows = rows.with_columns(pl.col("value") / pl.when(in_mg).then(4.008).otherwise(1))
        self.records.add("lab", rows)

    def ventilation(self) -> None:
        name = "respiratorycharting"
        rows = self.table(name, "respchartoffset")
        self.records.add(name, self.mapped(name, rows.with_columns(value=number("respchartvalue"))))
        started = pl.col("respcharttypecat").str.strip_chars().is_in(["Start", "Continued", "respFlowPtVentData"])
        stopped = pl.col("respchartvalue").str.strip_chars().is_in(["off", "Off", "Suspended"])
        self.records.add_marks(name, rows.filter(started), "vent_start")
        self.records.add_marks(name, rows.filter(stopped), "vent_end")
        care = self.records.of_known_stays("respiratorycare", self._read("respiratorycare"))
        for edge in ("start", "end"):
            times = care.unpivot([f"vent{edge}offset", f"priorvent{edge}offset"], index="stay_id", value_name="minute")
            self.records.add_marks("respiratorycare", times.filter(pl.col("minute") != 0), f"vent_{edge}")

    def _dose(self) -> pl.Expr:
        """In mcg/kg/min, from the unit in the last bracket of the drug's name."""
        unit = pl.col("drugname").str.extract(r"\(([^()]+)\)\s*$").str.to_lowercase()
        rate = number("drugrate")
        mixed = number("drugamount") * 1000 / number("volumeoffluid")
        assumed = pl.col("variable").cast(pl.String).replace_strict(_RICU_MCG_PER_ML, return_dtype=pl.Float64)
        micrograms = (
            pl.when(unit.str.starts_with("mcg/"))
            .then(1.0)
            .when(unit.str.starts_with("mg/"))
            .then(1000.0)
            .when(unit.str.starts_with("nanograms/"))
            .then(0.001)
            .when(unit.str.starts_with("ml/"))
            .then(mixed if self.choices.corrected else assumed)
        )
        weight = pl.coalesce(number("patientweight"), "admissionweight")
        dose = rate * micrograms / pl.when(unit.str.contains("/kg/")).then(1).otherwise(weight)
        dose /= pl.when(unit.str.ends_with("/hr")).then(60).otherwise(1)
        if self.choices.corrected:
            return pl.when(dose.is_finite()).then(dose).otherwise(rate.sign() * _ANY_DOSE)
        return dose

    def drugs(self) -> None:
        name, abx_ricu = "infusiondrug", pl.col("variable") == "abx_ricu"
        rows = self.table(name, "infusionoffset").with_columns(end=pl.col("minute") + 1)
        mapped = self.mapped(name, rows)
        pressors = mapped.filter(pl.col("variable").is_in(PRESSORS))
        pressors = pressors.join(self.patient.select("stay_id", "admissionweight"), on="stay_id")
        self.records.add_charted_rates(name, pressors.with_columns(value=self._dose()))
        self.records.add_spans(name, mapped.filter(abx_ricu))
        self.records.add_spans(name, rows.filter(is_antibiotic("drugname")).with_columns(named("abx")))

        name = "medication"
        orders = self.records.of_known_stays(name, self.medication)
        orders = orders.rename({"drugstartoffset": "minute", "drugstopoffset": "end"})
        self.records.add_spans(name, self.mapped(name, orders))
        coded = pl.col("drughiclseqno").is_in(self.layout.tables[name].antibiotic_codes)
        orders = orders.filter(is_antibiotic("drugname").fill_null(coded)).filter(is_systemic("routeadmin"))
        standing = ~says("drugordercancelled", "yes")
        self.records.add_spans(name, self.records.keep(name, orders.with_columns(named("abx")), standing, "cancelled"))


def read(shard: Shard, choices: Extraction) -> Records:
    eicu = _Eicu(shard, choices)
    eicu.vitals()
    eicu.nursing()
    eicu.labs()
    eicu.ventilation()
    eicu.drugs()
    return eicu.records
