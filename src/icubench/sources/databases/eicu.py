"""eICU 2.0."""

import polars as pl

from icubench.config.protocols import Extraction
from icubench.config.variables import Catalog
from icubench.core.events import named
from icubench.sources.chronology import AFTER_HOSPITAL
from icubench.sources.databases.eicu_stays import icu_stays, left_for_another_icu, on_one_clock
from icubench.sources.doses import dose
from icubench.sources.labs import add_labs, with_bounds
from icubench.sources.layout import load_layout
from icubench.sources.limits import CROSSED
from icubench.sources.quality import MOVED, NOT_MAPPED, NOT_SYSTEMIC, STEP_DOWN
from icubench.sources.records import Records, died, is_antibiotic, is_systemic, number, says, sex
from icubench.sources.shards import Shard

_RICU_MCG_PER_ML = {"norepinephrine": 32.0, "epinephrine": 40.0, "dopamine": 1600.0, "dobutamine": 2000.0}
_PLAN_MINUTES = 7 * 24 * 60
_BY_UNIT = ["calcium", "magnesium", "CRP", "CRP-hs"]  # labs that are converted from the laboratory's own unit
_GCS_WORDS = {
    **{"Flaccid": 1, "Abnormal extension": 2, "Abnormal flexion": 3, "Withdraws": 4},
    **{"Localizes to noxious stimuli": 5, "Obeys simple commands": 6, "Clearly unresponsive": 1},
    **{"Incomprehensible sounds": 2, "Inappropriate words": 3, "Confused": 4, "Oriented": 5},
}


class _Eicu:
    def __init__(self, shard: Shard, choices: Extraction, variables: Catalog) -> None:
        self.shard = shard
        self.choices = choices
        self.layout = load_layout("eicu", variables)
        units = self.patient = shard.read("patient").rename({"patientunitstayid": "stay_id"})
        self.parts = units.clear().select("stay_id")
        if choices.corrected:
            self.patient, self.parts = icu_stays(units)
        self.step_down = units.join(self.patient, on="stay_id", how="anti").join(self.parts, on="stay_id", how="anti")
        self.medication = self._read("medication")
        in_icu, in_hospital = (died(f"{place}dischargestatus", "expired", choices) for place in ("unit", "hospital"))
        # Whoever left the hospital alive did not die in the next ICU either.
        unknown = choices.corrected & left_for_another_icu() & ~in_icu & in_hospital.ne_missing(False)
        left_icu = pl.col("unitdischargeoffset")
        left_hospital = pl.col("hospitaldischargeoffset")
        self.records = Records(
            self.patient.with_columns(
                sex("gender"),
                patient_id=pl.coalesce("uniquepid", "stay " + pl.col("stay_id").cast(pl.String)),
                age=pl.when(pl.col("age").str.contains("> *89")).then(90).otherwise(number("age")),
                los_minutes="unitdischargeoffset",
                admitted="hospitaldischargeyear",
                hospital="hospitalid",
                unit="unittype",
                admission_type="unitadmitsource",
                race="ethnicity",
                stay_number="unitvisitnumber",
                charts_drugs=pl.col("stay_id").is_in(self.medication["stay_id"].unique().implode()),
                charting_period="hospitaldischargeyear",
                hospital_stay="patienthealthsystemstayid",
                hospital_minute=-pl.col("hospitaladmitoffset"),
                impossible=pl.when(choices.corrected & (left_hospital <= -1440)).then(pl.lit(AFTER_HOSPITAL)),
                died_icu=pl.when(unknown.ne_missing(True)).then(in_icu),
                died_hospital=pl.when(in_icu).then(True).otherwise(in_hospital),
                death_minute=pl.when(in_icu)
                .then(left_icu)
                .when(in_hospital)
                .then(left_hospital.clip(lower_bound=left_icu)),
            ),
            choices,
            variables,
            guesses_scales=True,
        )
        self.records.mark_charted(self._charted)
        self.records.count("patient", self.step_down, STEP_DOWN)
        self.records.count("patient", self.parts, MOVED)
        disagree = (in_icu & ~in_hospital) | (~in_icu & in_hospital & (left_hospital < left_icu))
        self.records.count(
            "patient", self.patient.filter(disagree), "kept: the unit's outcome contradicts the hospital's"
        )

    def _charted(self, variable: str) -> pl.Expr:
        """Each table is filled by only some of the hospitals."""
        filled = self.shard.about["hospitals"]
        rules = self.records.variables[variable].items_of("eicu")
        tables = {rule.table for rule in rules if rule.only in (None, self.choices.items)}
        return pl.col("hospital").is_in([each for table in tables for each in filled.get(table, [])]).fill_null(False)

    def _read(self, name: str) -> pl.DataFrame:
        rows = self.shard.read(name).rename({"patientunitstayid": "stay_id"})
        if name == "respiratorycare":  # its offsets of 0 stand for none
            rows = rows.with_columns(pl.col("^.*offset$").replace(0, None))
        return on_one_clock(rows, self.parts)

    def _of_icu_stays(self, name: str, rows: pl.DataFrame) -> pl.DataFrame:
        known = rows["stay_id"].is_in(self.patient["stay_id"].implode()).fill_null(False)
        others = rows.select("stay_id").filter(~known)
        others = self.records.keep(
            name, others, pl.col("stay_id").is_in(self.step_down["stay_id"].implode()), "unknown stay"
        )
        self.records.count(name, others, STEP_DOWN)
        return rows if known.all() else rows.filter(known)

    def table(self, name: str, time: str) -> pl.DataFrame:
        return self._of_icu_stays(name, self._read(name)).rename({time: "minute"})

    def mapped(self, name: str, rows: pl.DataFrame, unit: str | None = None) -> pl.DataFrame:
        return self.records.mapped(name, rows, self.layout.tables[name], unit)

    def _uncrossed(self, name: str, rows: pl.DataFrame, method: str) -> pl.DataFrame:
        """Without the pressures of a row whose two are swapped or equal. Those out of range are counted as such."""
        pair = {"sbp": pl.col(f"{method}systolic"), "dbp": pl.col(f"{method}diastolic")}
        in_range = [value.is_between(*self.records.variables[each].valid) for each, value in pair.items()]
        crossed = rows.select(pl.all_horizontal(pair["sbp"] <= pair["dbp"], *in_range).fill_null(False)).to_series()
        if not crossed.any():
            return rows
        self.records.dropped.update({(name, each, CROSSED): int(crossed.sum()) for each in pair})
        return rows.with_columns(pl.when(~crossed).then(value) for value in pair.values())

    def vitals(self) -> None:
        for name, method in (("vitalperiodic", "systemic"), ("vitalaperiodic", "noninvasive")):
            rows = self.records.timed(name, self.table(name, "observationoffset"))
            if self.choices.corrected:
                rows = self._uncrossed(name, rows, method)
            for concept in self.layout.tables[name].concepts:
                if concept.only in (None, self.choices.items):
                    column = str(concept.column).lower()
                    terms = (concept.offset, concept.factor, concept.divisor)
                    value = pl.col(column) if terms == (0, 1, 1) else (pl.col(column) + terms[0]) * terms[1] / terms[2]
                    self.records.add_column(name, rows.with_columns(value), column, concept.variable)
        self.records.add_body("patient", self.patient.with_columns(height="admissionheight", weight="admissionweight"))

    def nursing(self) -> None:
        rows = self.table("nursecharting", "nursingchartoffset").with_columns(value=number("nursingchartvalue"))
        if self.choices.corrected:
            places = rows["value"].is_null().arg_true()
            text = pl.col("nursingchartvalue").str.strip_chars()
            coded = text.str.extract(r"^(\d)-->").cast(pl.Float64)  # 5-->(V5) oriented
            worded = text.replace_strict(_GCS_WORDS, default=None, return_dtype=pl.Float64)
            scores = rows[places].select(pl.coalesce(coded, worded)).to_series()
            rows = rows.with_columns(rows["value"].clone().scatter(places, scores))
        rows = self.mapped("nursecharting", rows)
        table = self.layout.tables["nursecharting"]
        rows = self.records.with_devices("nursecharting", rows, table, "nursingchartvalue").drop("nursingchartvalue")
        if not self.choices.corrected and " demo " in self.shard.about["version"]:
            # YAIB reads these from the full database only.
            rows = self.records.keep("nursecharting", rows, pl.col("variable") != "resp", NOT_MAPPED)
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
        own = pl.col("labmeasurenameinterface")
        system = pl.col("labmeasurenamesystem")
        rows = self.table("lab", "labresultoffset").rename(
            {"labresult": "value", "labresultrevisedoffset": "known_minute"}
        )
        if self.choices.corrected:
            # The text is in the laboratory's unit. The number may have been converted since, and not always rightly.
            name = pl.col("labname").str.strip_chars()
            written = number("labresulttext")
            value = pl.coalesce(pl.when(name.is_in(_BY_UNIT), own.is_not_null()).then(written), "value", written)
            rows = with_bounds(rows.with_columns(value=value), "labresulttext")
            rows = rows.with_columns(
                value=pl.when(name == "Base Deficit").then(pl.col("value").abs()).otherwise("value")
            )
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
        add_labs(self.records, "lab", rows, "labname")

    def ventilation(self) -> None:
        name = "respiratorycharting"
        rows = self.table(name, "respchartoffset")
        written = pl.col("respchartvalue").str.strip_chars()
        started = pl.col("respcharttypecat").str.strip_chars().is_in(["Start", "Continued", "respFlowPtVentData"])
        if self.choices.corrected:  # ricu looks for these two words in the wrong column
            started |= written.is_in(["Start", "Continued"])
        stopped = written.is_in(["off", "Off", "Suspended"])
        rows = self.records.with_concepts(rows.with_columns(value=number("respchartvalue")), self.layout.tables[name])
        ended = stopped & pl.col("variable").is_in(self.records.lasting)
        rows = rows.with_columns(value=pl.when(ended).then(0).otherwise("value"))
        rows = self.records.keep(name, rows, pl.col("variable").is_not_null() | started | stopped, NOT_MAPPED)
        mapped = rows.drop_nulls("variable")
        self.records.add(name, self.records.with_devices(name, mapped, self.layout.tables[name], "respchartvalue"))
        self.records.add_marks(name, rows.filter(started), "vent_start")
        self.records.add_marks(name, rows.filter(stopped), "vent_end")
        care = self._of_icu_stays("respiratorycare", self._read("respiratorycare"))
        for edge in ("start", "end"):
            times = care.unpivot([f"vent{edge}offset", f"priorvent{edge}offset"], index="stay_id", value_name="minute")
            self.records.add_marks("respiratorycare", times.drop_nulls("minute"), f"vent_{edge}")

    def care_plan(self) -> None:
        """An entry is made only when the plan changes, so it stands until any later row of its variable."""
        name = "careplangeneral"
        rows = self.mapped(name, self.table(name, "cplitemoffset"))
        self.records.add_lasting(name, rows.with_columns(hold=_PLAN_MINUTES))

    def _dose(self) -> pl.Expr:
        """From the unit in the last bracket of the drug's name. ricu assumes how SOFA's drugs are mixed."""
        amount = number("drugamount")
        volume = number("volumeoffluid")
        mass = amount * 1000 / volume
        if not self.choices.corrected:
            assumed = pl.col("variable").cast(pl.String).replace_strict(_RICU_MCG_PER_ML, default=None)
            mass = pl.coalesce(assumed, mass)
        unit = pl.col("drugname").str.extract(r"\(([^()]+)\)\s*$")
        weight = pl.coalesce(self.records.as_weight(number("patientweight")), "weight")
        return dose(self.records.variables, unit, weight, {"mass": mass, "units": amount / volume})

    def _ordered(self, name: str, rows: pl.DataFrame, antibiotic: pl.Expr, otherwise: str) -> pl.DataFrame:
        """A drug table's timed rows that have a `variable`, or are antibiotics by our own list (`ours`)."""
        rows = self.records.with_concepts(rows, self.layout.tables[name]).with_columns(ours=antibiotic.fill_null(False))
        return self.records.timed(
            name, self.records.keep(name, rows, pl.col("variable").is_not_null() | pl.col("ours"), otherwise)
        )

    def infusions(self) -> None:
        name = "infusiondrug"
        rows = self.table(name, "infusionoffset").with_columns(value=number("drugrate"))
        rows = self._ordered(name, rows, is_antibiotic("drugname"), NOT_MAPPED)
        drugs = rows.filter(pl.col("variable").is_in(list(self.records.variables)))
        if self.choices.corrected:
            # The admission weight also serves a rate that was charted on the way in.
            drugs = drugs.with_columns(pl.col("minute").clip(lower_bound=0), charted="minute")
            drugs = self.records.with_weights(drugs).with_columns(minute="charted")
        else:
            drugs = drugs.join(self.patient.select("stay_id", weight="admissionweight"), on="stay_id")
        drugs = drugs.with_columns(value=self._dose())
        if self.choices.corrected:
            drugs = self.records.with_any_dose(name, drugs, number("drugrate"))
        self.records.add_lasting(name, drugs)
        self.records.add_sofa_rates(name, drugs)
        rows = rows.drop("value").with_columns(end=pl.col("minute") + 1)
        self.records.add_spans(name, rows.filter(variable="abx_ricu"))
        self.records.add_spans(name, rows.filter("ours").with_columns(named("abx")))

    def orders(self) -> None:
        name = "medication"
        table = self.layout.tables["medication"]
        orders = self._of_icu_stays(name, self.medication)
        orders = orders.rename({"drugstartoffset": "minute", "drugstopoffset": "end"})
        coded = pl.col("drughiclseqno").is_in(table.antibiotic_codes) | (pl.col("gtc") == table.antibiotic_class)
        nameless = pl.col("drugname").str.strip_chars().fill_null("") == ""
        antibiotic = pl.when(nameless).then(coded).otherwise(is_antibiotic("drugname")) & is_systemic("routeadmin")
        orders = self._ordered(name, orders, antibiotic, NOT_SYSTEMIC)
        self.records.add_spans(name, orders.drop_nulls("variable"))
        orders = orders.filter("ours").with_columns(named("abx"))
        orders = self.records.keep(name, orders, ~says("drugordercancelled", "yes"), "cancelled")
        self.records.count(name, orders.filter(nameless), "kept: an order without a name, an antibiotic by its code")
        backwards = orders.filter(pl.col("end") < pl.col("minute"))
        self.records.count(name, backwards, "kept: an order that stops before its start, as one dose")
        self.records.add_spans(name, orders)


def read(shard: Shard, choices: Extraction, variables: Catalog) -> Records:
    eicu = _Eicu(shard, choices, variables)
    eicu.vitals()
    eicu.nursing()
    eicu.labs()
    eicu.ventilation()
    eicu.care_plan()
    eicu.infusions()
    eicu.orders()
    return eicu.records
