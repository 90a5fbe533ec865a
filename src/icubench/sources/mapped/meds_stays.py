"""The ICU stays of a MEDS file. A stay runs from an admission code to the next discharge code."""

import polars as pl

from icubench.config.mapping import MedsCodes
from icubench.sources.mapped.visits import is_midnight, time_of_death
from icubench.sources.quality import Dropped
from icubench.sources.records import minutes, stay_number

_NO_STAY = "an admission or discharge that gives no stay"
_CODE = pl.col("code")
_TIME = pl.col("time")
_LATE_ENTRY = pl.duration(hours=1)  # short, since MEDS has no common code for a move to a ward
_SILENCE = pl.duration(hours=24)  # no patient in an ICU goes that long without a row


def has_code(*codes: str) -> pl.Expr:
    return pl.any_horizontal((code == _CODE) | _CODE.str.starts_with(f"{code}//") for code in codes)


def stay_codes(codes: MedsCodes) -> list[str]:
    usual = [codes.admission, codes.discharge, codes.female, codes.male, "MEDS_BIRTH", "MEDS_DEATH"]
    return [
        *usual,
        *_descriptions(codes).values(),
        *filter(None, ("HOSPITAL_DISCHARGE", codes.died_hospital, codes.not_charted)),
    ]


def _descriptions(codes: MedsCodes) -> dict[str, str]:
    return codes.model_dump(include={"hospital", "unit", "admission_type", "race"}, exclude_none=True)


def _described(stays: pl.DataFrame, rows: pl.DataFrame, codes: MedsCodes) -> pl.DataFrame:
    """Each column is what follows its code, or else its text, in the last such row by the admission."""
    for name, code in _descriptions(codes).items():
        said = pl.when(code == _CODE).then("text").otherwise(_CODE.str.strip_prefix(f"{code}//")).alias(name)
        found = rows.filter(has_code(code)).select("subject_id", said, intime=_TIME.fill_null(pl.datetime(1, 1, 1)))
        stays = stays.join_asof(found.sort("intime", name), on="intime", by="subject_id", check_sortedness=False)
    return stays


def _next(rows: pl.DataFrame, times: pl.DataFrame, name: str) -> pl.DataFrame:
    """Add the subject's first time in the column `name` that follows `intime`."""
    return rows.join_asof(
        times.sort(name), left_on="intime", right_on=name, by="subject_id", strategy="forward",
        allow_exact_matches=False, check_sortedness=False,
    )  # fmt: skip


def _breaks(rows: pl.LazyFrame, subjects: pl.Series) -> pl.DataFrame:
    """Times by which a stay must have ended: the first row after a silence, a hospital discharge, a death."""
    rows = rows.filter(pl.col("subject_id").is_in(subjects.implode())).sort("time")
    ends = (_TIME.diff().over("subject_id") > _SILENCE) | has_code("HOSPITAL_DISCHARGE", "MEDS_DEATH")
    return rows.filter(ends).select("subject_id", until="time").drop_nulls().collect()


def _without_moves(stays: pl.DataFrame, rows: pl.LazyFrame, dropped: Dropped) -> pl.DataFrame:
    """Admitted again before any discharge: a move between units, unless the record breaks off in between.

    Then the first stay lacks its discharge, and its rows end before `until`.
    """
    same_end = ("subject_id", "outtime")
    stays = stays.with_columns(again=pl.col("intime").shift(-1).over(same_end))
    stays = _next(stays, _breaks(rows, stays.drop_nulls("again")["subject_id"]), "until")
    apart = (pl.col("until") <= pl.col("again")).fill_null(False)
    merged = stays.group_by(*same_end, part=apart.shift(fill_value=False).cum_sum().over(same_end)).agg(
        pl.col("intime").min(), pl.when(apart).then("until").max()
    )
    dropped["events", "", "kept: a second admission, taken for a move between units"] += stays.height - merged.height
    return merged.with_columns(outtime=pl.when(pl.col("until").is_null()).then("outtime")).sort("intime")


def _by_time(found: pl.DataFrame, rows: pl.LazyFrame, codes: MedsCodes, dropped: Dropped) -> pl.DataFrame:
    admissions, discharges = (
        found.filter(has_code(code)).select("subject_id", _TIME.alias(name)).drop_nulls().unique().sort(name)
        for code, name in ((codes.admission, "intime"), (codes.discharge, "outtime"))
    )
    stays = _next(admissions, discharges, "outtime")
    # A discharge at the moment of admission ends the stay before. If there is none, it ends this one, which is empty.
    unclaimed = discharges.join(stays, on=["subject_id", "outtime"], how="anti").rename({"outtime": "intime"})
    stays = stays.join(unclaimed, on=["subject_id", "intime"], how="anti", maintain_order="left")
    dropped["events", "", _NO_STAY] += unclaimed.height
    number = pl.int_range(pl.len()).over("subject_id") + 1
    return _without_moves(stays, rows, dropped).with_columns(stay_id=pl.format("{}-{}", "subject_id", number))


def _by_id(found: pl.DataFrame, codes: MedsCodes, dropped: Dropped) -> pl.DataFrame:
    moves = found.filter(has_code(codes.admission, codes.discharge), _TIME.is_not_null())
    stays = moves.group_by("subject_id", "stay_id").agg(
        intime=_TIME.filter(has_code(codes.admission)).min(), outtime=_TIME.filter(has_code(codes.discharge)).max()
    )
    whole = stays.drop_nulls(["stay_id", "intime"]).sort("intime", "stay_id")
    dropped["events", "", _NO_STAY] += moves.join(whole, on=["subject_id", "stay_id"], how="anti").height
    if codes.not_charted:
        treatment = _CODE.str.strip_prefix(f"{codes.not_charted}//")
        lacking = found.filter(has_code(codes.not_charted)).group_by("stay_id").agg(not_charted=treatment)
        whole = whole.join(lacking, on="stay_id", how="left", maintain_order="left")
    return whole


def _with_hospital_ends(stays: pl.DataFrame, found: pl.DataFrame, codes: MedsCodes) -> pl.DataFrame:
    """The first discharge from hospital after each admission, and whether it was by death."""
    by_death = has_code(codes.died_hospital) if codes.died_hospital else pl.lit(False)
    ends = found.filter(has_code("HOSPITAL_DISCHARGE") | by_death).select(
        "subject_id", hospital_end="time", expired=by_death
    )
    return _next(stays, ends.drop_nulls().group_by("subject_id", "hospital_end").max(), "hospital_end")


def read_stays(rows: pl.LazyFrame, codes: MedsCodes, dropped: Dropped) -> pl.DataFrame:
    found = rows.filter(has_code(*stay_codes(codes))).collect()
    female, male = (has_code(code).any() for code in (codes.female, codes.male))
    people = found.group_by("subject_id").agg(
        born=_TIME.filter(has_code("MEDS_BIRTH")).min(),
        death=_TIME.filter(has_code("MEDS_DEATH")).min(),
        recorded_death=has_code("MEDS_DEATH").any(),
        sex=pl.when(female).then(pl.lit("Female")).when(male).then(pl.lit("Male")),
    )
    dropped["events", "", _NO_STAY] += found.filter(has_code(codes.admission, codes.discharge), _TIME.is_null()).height
    stays = _by_id(found, codes, dropped) if "stay_id" in codes.columns else _by_time(found, rows, codes, dropped)
    stays = _with_hospital_ends(_described(stays, found, codes), found, codes)
    stays = stays.join(people, on="subject_id", maintain_order="left")
    stays = stays.with_columns(death=time_of_death(is_midnight(pl.col("death"))))
    admitted = pl.col("intime").dt
    born = pl.col("born").dt
    return stays.select(
        pl.col("^(stay_id|intime|outtime|until|sex|not_charted)$"),
        *_descriptions(codes),
        **({"died_hospital": pl.col("expired")} if codes.died_hospital else {}),
        stay_number=stay_number("subject_id"),
        patient_id="subject_id",
        owner="subject_id",
        age=admitted.year() - born.year() - (admitted.strftime("%m%d") < born.strftime("%m%d")),
        died_icu=pl.col("recorded_death") & (pl.col("death") <= pl.col("outtime") + _LATE_ENTRY),
        death_minute=minutes("death"),
    )
