"""What MIMIC-III and MIMIC-IV share. Tables arrive under MIMIC-IV's column names."""

import polars as pl

from icubench.config.protocols import Extraction
from icubench.config.variables import Catalog
from icubench.core.events import named, total
from icubench.sources.chronology import AFTER_DEATH, AFTER_HOSPITAL
from icubench.sources.doses import dose
from icubench.sources.labs import add_labs, with_bounds
from icubench.sources.layout import load_layout
from icubench.sources.quality import FAR, NOT_SYSTEMIC
from icubench.sources.records import Records, for_sofa, is_antibiotic, is_systemic, minutes, says, sex, stay_number
from icubench.sources.shards import Shard

# KDIGO's baseline looks back a week, and antibiotics can confirm sepsis for days after the stay.
_BEFORE = pl.duration(days=7)
_AFTER = pl.duration(days=4)
_LATE_ENTRY = pl.duration(hours=12)  # by which a recorded death may follow the end of its stay
_RENAMED = {"icustay_id": "stay_id", "curr_careunit": "careunit", "ethnicity": "race"}


def table(shard: Shard, name: str) -> pl.DataFrame:
    return shard.read(name).rename(_RENAMED, strict=False)


def _by_admission(rows: pl.DataFrame, stays: pl.DataFrame, time: str) -> pl.DataFrame:
    """Give each row to the first stay of its admission that ends at or after it, else to the last."""
    last = pl.col("outtime").shift(-1).over("hadm_id").is_null()
    ends = (
        stays.drop_nulls(["hadm_id", "outtime"])
        .sort("outtime", "stay_id")
        .select("hadm_id", "stay_id", "intime", until=pl.when(last).then(pl.datetime(9999, 1, 1)).otherwise("outtime"))
    )
    rows = rows.drop_nulls(["hadm_id", time]).sort(time)
    linked = rows.join_asof(
        ends.sort("until", "stay_id"), left_on=time, right_on="until", by="hadm_id", strategy="forward",
        check_sortedness=False,
    )  # fmt: skip
    return linked.drop_nulls("stay_id")


def _outcomes_as_ricu(shard: Shard, stays: pl.DataFrame) -> pl.DataFrame:
    """An ICU death is a death in hospital whose last unit is one in which any ICU stay began."""
    died = pl.col("hospital_expire_flag") == 1
    outcomes = table(shard, "admissions").select(
        "hadm_id", "admission_type", "race", died_hospital=died, deathtime=pl.when(died).then("deathtime")
    )
    stays = stays.join(outcomes.unique(), on="hadm_id", how="left").with_columns(
        pl.col("died_hospital").fill_null(False)
    )
    moves = table(shard, "transfers").sort("intime", pl.col("eventtype") == "discharge", "careunit")
    final = moves.filter(pl.col("eventtype").shift(-1).over("hadm_id") == "discharge")
    on_wards = final.filter(~pl.col("careunit").str.strip_chars().is_in(shard.about["icu_units"]).fill_null(False))
    dead = stays.filter("died_hospital").select("hadm_id", "deathtime").unique()
    in_icu = _by_admission(dead.join(on_wards, on="hadm_id", how="anti"), stays, "deathtime")["stay_id"]
    return stays.with_columns(died_icu=pl.col("stay_id").is_in(in_icu.implode()))


def _outcomes(shard: Shard, stays: pl.DataFrame) -> pl.DataFrame:
    """An ICU death falls in the stay, or follows it with no move between: soon, or after a discharge from it.

    Units are not told by name, since some of MIMIC-IV's ICU stays begin under the name of a ward.
    """
    flag = pl.col("hospital_expire_flag")
    death = pl.col("deathtime")
    out = pl.col("outtime")
    died = (
        pl.when((flag == 1) | (flag.is_null() & death.is_not_null()))
        .then(True)
        .when(flag == 0, death.is_null())
        .then(False)
    )
    admissions = table(shard, "admissions").with_columns(
        died_hospital=died, deathtime=pl.coalesce(death, pl.when(died).then("dischtime"))
    )
    # The patient's death may stand on another admission, or only as a date.
    deaths = admissions.group_by("subject_id").agg(first_death=death.min())
    stays = stays.join(admissions.drop("subject_id").unique(), on="hadm_id", how="left").join(
        deaths, on="subject_id", how="left"
    )
    earlier = pl.when(pl.col("first_death") <= out).then("first_death")
    day = pl.duration(days=1)
    stays = stays.with_columns(
        deathtime=pl.coalesce(earlier, death),
        died_hospital=pl.when(earlier != death.fill_null(pl.datetime(9999, 1, 1)))
        .then(True)
        .otherwise("died_hospital"),
        impossible=pl.when(pl.col("dod") + day <= pl.col("intime"))
        .then(pl.lit(AFTER_DEATH))
        .when(pl.col("dischtime") + day <= pl.col("intime"))
        .then(pl.lit(AFTER_HOSPITAL)),
    )
    transfers = table(shard, "transfers").select("hadm_id", moved="intime", final=says("eventtype", "discharge"))
    moves = stays.join(pl.concat([transfers, stays.select("hadm_id", moved="intime", final=False)]), on="hadm_id")

    def has_move(condition: pl.Expr) -> pl.Expr:
        return pl.col("stay_id").is_in(moves.filter(condition)["stay_id"].implode())

    moved = pl.col("moved")
    final = pl.col("final")
    last_in_icu = (death <= out + _LATE_ENTRY) | has_move(final & (moved <= out + pl.duration(hours=1)))
    in_icu = (death <= out) | (last_in_icu & ~has_move(~final & moved.is_between(out, death, closed="left")))
    return stays.with_columns(died_icu=pl.when("died_hospital").then(in_icu).otherwise("died_hospital"))


class Mimic:
    """Builds a shard's records. `stays` holds icustays joined with patients, with `age` and `admitted`."""

    def __init__(self, shard: Shard, source: str, choices: Extraction, variables: Catalog, stays: pl.DataFrame) -> None:
        self.shard = shard
        self.layout = load_layout(source, variables)
        self.choices = choices
        self.stays = (_outcomes if choices.corrected else _outcomes_as_ricu)(shard, stays).with_columns(
            sex("gender"),
            patient_id=pl.col("subject_id"),
            unit="first_careunit",
            stay_number=stay_number("subject_id"),
            admission_time=pl.col("intime"),
            los_minutes=minutes("outtime"),
            death_minute=minutes("deathtime"),
            charts_drugs=~pl.col("hadm_id").is_in(shard.about["unrecorded"]["prescriptions"]),
        )
        self.records = Records(self.stays, choices, variables, guesses_scales=True)
        self.records.mark_charted(lambda name: bool(variables[name].items_of(source)))

    def table(self, name: str) -> pl.DataFrame:
        return table(self.shard, name)

    def mapped(self, name: str, rows: pl.DataFrame, unit: str | None = None) -> pl.DataFrame:
        return self.records.mapped(name, rows, self.layout.tables[name], unit)

    def in_stay(self, name: str, rows: pl.DataFrame, time: str = "charttime") -> pl.DataFrame:
        rows = self.records.of_known_stays(name, rows).join(self.stays.select("stay_id", "intime"), on="stay_id")
        towards_zero = (pl.col(time) - pl.col("intime")).dt.total_minutes()
        return rows.with_columns(minute=towards_zero if self.choices.binning == "yaib" else minutes(time))

    def linked(self, name: str, rows: pl.DataFrame, time: str) -> pl.DataFrame:
        """Rows of a hospital table, which carry no stay id, with the stay or stays that they bear on."""
        rows = self.records.keep(name, rows, pl.col(time).is_not_null(), "no usable time")
        if self.choices.unlinked_labs == "drop":
            rows = self.records.keep(name, rows, pl.col("hadm_id").is_not_null(), "no hadm_id")
            known = pl.col("hadm_id").is_in(self.stays.drop_nulls("outtime")["hadm_id"].implode())
            rows = _by_admission(self.records.keep(name, rows, known, "admission without ICU stay"), self.stays, time)
        else:
            rows = rows.with_row_index("row")
            near = (
                rows.lazy()
                .join(self.stays.lazy().select("subject_id", "stay_id", "intime", "outtime"), on="subject_id")
                .filter(pl.col(time).is_between(pl.col("intime") - _BEFORE, pl.col("outtime") + _AFTER))
                .collect()
            )
            self.records.count(name, rows.join(near, on="row", how="anti"), FAR)
            rows = near
        if self.choices.binning == "yaib":  # ricu links through whole minutes since hospital admission
            rows = rows.with_columns(pl.col("intime").dt.round("1m"))
        return rows.with_columns(minute=minutes(time))

    def chart(self, rows: pl.DataFrame) -> None:
        tube = rows.filter(pl.col("itemid").is_in([723, 223900])).filter(
            pl.col("value").str.strip_chars().is_in(["No Response-ETT", "1.0 ET/Trach"])
        )
        tube = self.in_stay("chartevents", tube).select("stay_id", named("intubated"), "minute", end="minute")
        self.records.add_spans("chartevents", tube)
        name = "chartevents"
        layout = self.layout.tables["chartevents"]
        rows = rows.select("stay_id", "itemid", "charttime", "valueuom", value="valuenum", text="value")
        rows = self.records.with_devices(name, self.mapped(name, rows, "valueuom"), layout, "text")
        self.records.add(name, self.in_stay(name, rows.drop("text")))

    def labs(self, rows: pl.DataFrame, specimen_item: int, specimen: list[str]) -> None:
        kinds = rows.filter(pl.col("itemid") == specimen_item)
        venous = kinds.filter(pl.col("value").str.contains("(?i)ven|mix")).select(*specimen, venous=True).unique()
        rows = rows.with_columns(value="valuenum", text="value")
        if self.choices.corrected:
            rows = with_bounds(rows, "text", "comments")
        rows = self.mapped("labevents", rows.drop("text", "comments"), "valueuom")
        if self.choices.corrected:
            arterial = pl.col("venous").is_null() | ~pl.col("variable").is_in(["po2", "pco2"])
            rows = self.records.keep("labevents", rows.join(venous, on=specimen, how="left"), arterial, "venous gas")
        rows = rows.select("subject_id", "hadm_id", "charttime", "storetime", "variable", "value", pl.col("^bounded$"))
        rows = self.linked("labevents", rows, "charttime").with_columns(known_minute=minutes("storetime"))
        add_labs(self.records, "labevents", rows)

    def urine(self) -> None:
        rows = self.in_stay("outputevents", self.mapped("outputevents", self.table("outputevents")))
        variable = pl.col("variable")
        moment = ["stay_id", "minute"]
        irrigated = variable.is_in(["irrigant_in", "irrigant_out"]).any().over(moment) & (variable != "urine_unknown")
        self.records.add(
            "outputevents", rows.filter(~irrigated).sort("row_id" if "row_id" in rows else "itemid", "value")
        )
        signed = pl.when(variable == "irrigant_in").then(-pl.col("value").abs()).otherwise("value")
        net = rows.filter(irrigated).with_columns(value=signed).group_by(moment).agg(total())
        self.records.add("outputevents", net.with_columns(named("urine")))  # a negative net is out of range: unknown

    def infusions(self, name: str, rows: pl.DataFrame) -> None:
        rows = self.in_stay(name, self.mapped(name, rows.with_columns(value="rate"), "rateuom"), "starttime")
        rows = self.records.timed(name, rows)
        rows = rows.with_columns(end=minutes("endtime"))
        unit = pl.col("rateuom")
        weight = pl.col("patientweight")
        # mimic-code takes a rate in mg/kg/min beside a weight of 1 to be in mcg/kg/min.
        as_it_is = unit.is_null() | ((unit == "mg/kg/min") & weight.eq_missing(1))
        converted = dose(self.records.variables, unit, self.records.as_weight(weight))
        dosed = rows.with_columns(pl.when(as_it_is).then("value").otherwise(converted))
        if self.choices.corrected:
            dosed = self.records.with_any_dose(name, dosed, pl.col("rate"))
        self.records.add_lasting(name, dosed)
        pressors = for_sofa(dosed if self.choices.corrected else rows)
        self.records.add_spans(name, pl.concat([pressors, rows.filter(variable="abx_ricu")]))
        self.records.add_runs(name, pressors, "linkorderid")

    def procedures(self, name: str) -> pl.DataFrame:
        rows = self.in_stay(name, self.mapped(name, self.table(name)), "starttime")
        rows = self.records.timed(name, rows.with_columns(end=minutes("endtime")))
        self.records.add_lasting(name, rows)
        return rows

    def infection(self, prescriptions: pl.DataFrame) -> None:
        given = self.records.keep(
            "prescriptions", prescriptions, is_antibiotic("drug") & is_systemic("route"), NOT_SYSTEMIC
        )
        if self.choices.corrected:
            began = (pl.col("stoptime") >= pl.col("starttime")).fill_null(True)
            given = self.records.keep("prescriptions", given, began, "order stopped before its start")
        given = self.linked("prescriptions", given, "starttime").with_columns(named("abx"), end=minutes("stoptime"))
        self.records.add_spans("prescriptions", given)
        taken = pl.coalesce("charttime", pl.col("chartdate") + pl.duration(hours=12))
        cultures = self.table("microbiologyevents").select("subject_id", "hadm_id", taken)
        self.records.add_marks(
            "microbiologyevents", self.linked("microbiologyevents", cultures, "charttime"), "culture"
        )
