"""What MIMIC-III and MIMIC-IV share. Tables arrive under MIMIC-IV's column names."""

import polars as pl

from icubench.clinical.signals import PRESSORS, total
from icubench.config.protocols import Extraction
from icubench.sources.layout import Layout
from icubench.sources.records import Records, is_antibiotic, is_systemic, minutes, named, sex, with_concepts
from icubench.sources.shards import Shard

# KDIGO's baseline looks back a week, and antibiotics can confirm sepsis for days after the stay.
_BEFORE, _AFTER = pl.duration(days=7), pl.duration(days=4)
_RENAMED = {"icustay_id": "stay_id", "curr_careunit": "careunit"}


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


def _deaths(shard: Shard, stays: pl.DataFrame, choices: Extraction) -> pl.DataFrame:
    """Add `died_icu`: a death in hospital whose last unit before discharge was an ICU."""
    moves = table(shard, "transfers").sort("intime", pl.col("eventtype") == "discharge", "careunit")
    final = moves.filter(pl.col("eventtype").shift(-1).over("hadm_id") == "discharge")
    on_wards = final.filter(~pl.col("careunit").str.strip_chars().is_in(shard.about["icu_units"]).fill_null(False))
    dead = stays.filter("died_hospital").select("hadm_id", "deathtime").unique()
    in_icu = _by_admission(dead.join(on_wards, on="hadm_id", how="anti"), stays, "deathtime")["stay_id"]
    died = pl.col("stay_id").is_in(in_icu.implode())
    if choices.corrected:
        died |= pl.col("deathtime").is_between("intime", "outtime").fill_null(False)
    return stays.with_columns(died_icu=died)


class Mimic:
    """Builds a shard's records. `stays` holds icustays joined with patients, with `age` and `admitted`."""

    def __init__(self, shard: Shard, layout: Layout, choices: Extraction, stays: pl.DataFrame) -> None:
        self.shard, self.layout, self.choices = shard, layout, choices
        died = pl.col("hospital_expire_flag") == 1
        deathtime = pl.coalesce("deathtime", "dischtime") if choices.corrected else pl.col("deathtime")
        outcomes = self.table("admissions").select(
            "hadm_id", died_hospital=died.fill_null(False), deathtime=pl.when(died).then(deathtime)
        )
        stays = stays.join(outcomes.unique(), on="hadm_id", how="left").with_columns(
            pl.col("died_hospital").fill_null(False)
        )
        self.stays = _deaths(shard, stays, choices).with_columns(
            sex("gender"),
            patient_id=pl.col("subject_id"),
            admission_time=pl.col("intime"),
            los_minutes=minutes("outtime"),
            death_minute=minutes("deathtime"),
        )
        self.records = Records(self.stays)
        self.records.count("admissions", self.stays.filter(pl.col("death_minute") < 0), "death before ICU admission")

    def table(self, name: str) -> pl.DataFrame:
        return table(self.shard, name)

    def mapped(self, name: str, rows: pl.DataFrame, unit: str | None = None) -> pl.DataFrame:
        return with_concepts(rows, self.layout.tables[name], self.choices, unit)

    def in_stay(self, name: str, rows: pl.DataFrame, time: str = "charttime") -> pl.DataFrame:
        rows = self.records.of_known_stays(name, rows).join(self.stays.select("stay_id", "intime"), on="stay_id")
        towards_zero = (pl.col(time) - pl.col("intime")).dt.total_minutes()
        return rows.with_columns(minute=towards_zero if self.choices.binning == "yaib" else minutes(time))

    def linked(self, name: str, rows: pl.DataFrame, time: str) -> pl.DataFrame:
        """Rows of a hospital table, which carry no stay id, with the stay or stays that they bear on."""
        rows = self.records.keep(name, rows, pl.col(time).is_not_null(), "no usable time")
        if self.choices.unlinked_labs == "drop":
            rows = self.records.keep(name, rows, pl.col("hadm_id").is_not_null(), "no hadm_id")
            known = pl.col("hadm_id").is_in(self.stays["hadm_id"].implode())
            rows = _by_admission(self.records.keep(name, rows, known, "admission without ICU stay"), self.stays, time)
        else:
            rows = rows.with_row_index("row")
            near = (
                rows.lazy()
                .join(self.stays.lazy().select("subject_id", "stay_id", "intime", "outtime"), on="subject_id")
                .filter(pl.col(time).is_between(pl.col("intime") - _BEFORE, pl.col("outtime") + _AFTER))
                .collect()
            )
            self.records.count(name, rows.join(near, on="row", how="anti"), "far from any ICU stay")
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
        numbers = rows.select("stay_id", "itemid", "charttime", "valueuom", value="valuenum")
        self.records.add("chartevents", self.in_stay("chartevents", self.mapped("chartevents", numbers, "valueuom")))

    def labs(self, specimen_item: int, specimen: list[str]) -> None:
        rows = self.table("labevents")
        kinds = rows.filter(pl.col("itemid") == specimen_item)
        venous = kinds.filter(pl.col("value").str.contains("(?i)ven|mix")).select(*specimen, venous=True).unique()
        rows = self.mapped("labevents", rows.with_columns(value="valuenum"), "valueuom")
        if self.choices.corrected:
            arterial = pl.col("venous").is_null() | ~pl.col("variable").is_in(["po2", "pco2"])
            rows = self.records.keep("labevents", rows.join(venous, on=specimen, how="left"), arterial, "venous gas")
        rows = rows.select("subject_id", "hadm_id", "charttime", "variable", "value")
        self.records.add("labevents", self.linked("labevents", rows, "charttime"))

    def urine(self) -> None:
        rows = self.in_stay("outputevents", self.mapped("outputevents", self.table("outputevents")))
        variable, moment = pl.col("variable"), ["stay_id", "minute"]
        irrigated = variable.is_in(["irrigant_in", "irrigant_out"]).any().over(moment)
        self.records.add(
            "outputevents", rows.filter(~irrigated).sort("row_id" if "row_id" in rows else "itemid", "value")
        )
        signed = pl.when(variable == "irrigant_in").then(-pl.col("value").abs()).otherwise("value")
        net = rows.filter(irrigated).with_columns(value=signed).group_by(moment).agg(total())
        self.records.add("outputevents", net.with_columns(named("urine")))  # a negative net is out of range: unknown

    def infusions(self, name: str, rows: pl.DataFrame) -> None:
        rate, unit, weight = pl.col("rate"), pl.col("rateuom"), pl.col("patientweight")
        if self.choices.corrected:
            rate = (
                pl.when((unit == "mg/kg/min") & (weight != 1))
                .then(rate * 1000)
                .when(unit == "mcg/min")
                .then(rate / weight)
                .otherwise(rate)
            )
        rows = self.in_stay(name, self.mapped(name, rows.with_columns(value=rate)), "starttime")
        rows = rows.with_columns(end=minutes("endtime"))
        self.records.add_spans(name, rows)
        self.records.add_runs(name, rows.filter(pl.col("variable").is_in(PRESSORS)), "linkorderid")

    def infection(self, prescriptions: pl.DataFrame) -> None:
        given = prescriptions.filter(is_antibiotic("drug"), is_systemic("route"))
        given = self.linked("prescriptions", given, "starttime").with_columns(named("abx"), end=minutes("stoptime"))
        self.records.add_spans("prescriptions", given)
        taken = pl.coalesce("charttime", pl.col("chartdate") + pl.duration(hours=12))
        cultures = self.table("microbiologyevents").select("subject_id", "hadm_id", taken).unique()
        self.records.add_marks(
            "microbiologyevents", self.linked("microbiologyevents", cultures, "charttime"), "culture"
        )
