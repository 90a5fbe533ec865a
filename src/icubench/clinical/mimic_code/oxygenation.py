"""PaO2/FiO2 of arterial gases, and whether the patient was invasively ventilated at the time."""

import polars as pl

from icubench.clinical.mimic_code.tables import NUMBER, TIME, Tables, clock_hours

_INVASIVE_MODES = {
    223849: (
        r"^(\(S\) CMV|APRV(/Biphasic\+Apn(Press|Vol))?|APV \(cmv\)|Ambient|Apnea Ventilation|CMV(/ASSIST)?(/AutoFlow)?"
        r"|CPAP/PPS|CPAP/PSV(\+Apn( TCPL|Pres|Vol))?|MMV(/PSV)?(/AutoFlow)?|P-CMV|PCV\+(/PSV|Assist)?|PRES/AC|VOL/AC"
        r"|PRVC/(AC|SIMV)|PSV/SBT|SIMV(/PRES|/VOL|(/PSV)?(/AutoFlow)?)|SYNCHRON (MASTER|SLAVE))$"
    ),
    229314: r"^(APRV|APV \((cmv|simv)\)|Ambient|\(S\) CMV|P-CMV|(P-)?SIMV|VS|ASV)$",
}
_MASKS = ["Bipap mask", "CPAP mask"]
_OTHER_DEVICES = [
    *("High flow nasal cannula", "Non-rebreather", "Face tent", "Aerosol-cool", "Venti mask", "Medium conc mask"),
    *("Ultrasonic neb", "Vapomist", "Oxymizer", "High flow neb", "Nasal cannula", "None"),
]
_MOMENT = ["stay_id", "charttime"]


def invasive_episodes(tables: Tables) -> pl.DataFrame:
    """stay_id, start and end."""
    text = pl.col("value").str.strip_chars()
    # mimic-code sees a device only where an oxygen flow is charted with it.
    flows = tables.chart(223834, 227582, 227287).drop_nulls("value")
    devices = (
        tables.chart(226732)
        .join(flows, on=_MOMENT, how="semi")
        .sort("storetime", "value", descending=True, nulls_last=True)
        .group_by(_MOMENT)
        .agg(device=text.first(), masked=text.is_in(_MASKS).any())
    )
    invasive_mode = pl.any_horizontal(
        (pl.col("itemid") == item) & text.str.contains(modes) for item, modes in _INVASIVE_MODES.items()
    )
    mask_mode = (pl.col("itemid") == 229314) & text.is_in(["DuoPaP", "NIV", "NIV-ST"])
    modes = tables.chart(*_INVASIVE_MODES).group_by(_MOMENT).agg(on=invasive_mode.any(), by_mask=mask_mode.any())
    device = pl.col("device")
    invasive = (
        pl.when(device.is_in(["Tracheostomy tube", "Trach mask"]))
        .then(False)
        .when((device == "Endotracheal tube") | pl.col("on"))
        .then(True)
        .when(pl.col("masked") | pl.col("by_mask") | device.is_in(_OTHER_DEVICES))
        .then(False)
    )
    rows = devices.join(modes, on=_MOMENT, how="full", coalesce=True).select(*_MOMENT, invasive=invasive)
    following = TIME.shift(-1).over("stay_id")
    continues = (clock_hours(TIME, following) < 14).fill_null(False)
    ends = ~continues | (pl.col("invasive") != pl.col("invasive").shift(-1))
    return (
        rows.drop_nulls()
        .sort(_MOMENT)
        .with_columns(end=pl.when(continues).then(following).otherwise(TIME), episode=ends.cum_sum() - ends)
        .filter("invasive")
        .group_by("stay_id", "episode")
        .agg(start=TIME.min(), end=pl.col("end").max(), rows=pl.len())
        .filter(pl.col("rows") > 1)
        .select("stay_id", "start", "end")
    )


def _percent(closed: str) -> pl.Expr:
    fraction = (NUMBER > 0.2) & (NUMBER <= 1)
    percent = NUMBER.is_between(20, 100, closed)  # type: ignore[arg-type]
    return pl.when(fraction).then(NUMBER * 100).when(percent).then(NUMBER)


def hourly_ratios(tables: Tables) -> pl.DataFrame:
    """Each hour's lowest `pafi`, and its lowest under invasive ventilation."""
    item = pl.col("itemid")
    gases = (
        tables.labs(52033, 50821, 50816)
        .group_by("specimen_id")
        .agg(
            pl.col("subject_id", "charttime").max(),
            kind=pl.when(item == 52033).then("value").max(),
            po2=pl.when(item == 50821).then(NUMBER).max(),
            fio2=pl.when(item == 50816).then(_percent("right")).max(),
        )
        .filter(pl.col("kind").str.strip_chars() == "ART.")
    )
    charted = tables.chart(223835).group_by("subject_id", "charttime").agg(charted=_percent("both").max()).drop_nulls()
    gases = gases.sort(TIME).join_asof(
        charted.sort(TIME), on="charttime", by="subject_id", tolerance="4h", check_sortedness=False
    )
    gases = gases.select("subject_id", TIME, pafi=100 * pl.col("po2") / pl.coalesce("fio2", "charted")).drop_nulls()
    gases = tables.on_grid(gases, "subject_id").sort(TIME)
    gases = gases.join_asof(
        invasive_episodes(tables).sort("start"),
        left_on="charttime",
        right_on="start",
        by="stay_id",
        check_sortedness=False,
    )
    ventilated = pl.when(pl.col("end") >= TIME).then("pafi")
    return gases.group_by("stay_id", "hour").agg(pl.col("pafi").min(), pafi_ventilated=ventilated.min())
