"""The PhysioNet/CinC Challenge 2012 (Silva et al., Computing in Cardiology 2012): the first 48 hours of each stay."""

import logging
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl

from icubench.core.errors import InputError
from icubench.sources.challenges.challenge_files import Form, find_sets, refuse, some, with_numbers
from icubench.sources.download import fetch

log = logging.getLogger(__name__)
VARIABLES = {
    **{"Albumin": "alb", "ALP": "alp", "ALT": "alt", "AST": "ast", "Bilirubin": "bili", "BUN": "bun"},
    **{"Cholesterol": "chol", "Creatinine": "crea", "FiO2": "fio2", "GCS": "tgcs", "Glucose": "glu", "HCO3": "bicar"},
    **{"HCT": "hct", "HR": "hr", "K": "k", "Lactate": "lact", "Mg": "mg", "MechVent": "ventilation", "Na": "na"},
    **{"PaCO2": "pco2", "PaO2": "po2", "pH": "ph", "Platelets": "plt", "RespRate": "resp", "SaO2": "sao2"},
    **{"Temp": "temp", "TroponinI": "tni", "TroponinT": "tnt", "Urine": "urine", "WBC": "wbc"},
    **{"SysABP": "sbp", "DiasABP": "dbp", "MAP": "map", "Height": "height", "Weight": "weight"},
    **{"NISysABP": "sbp_cuff", "NIDiasABP": "dbp_cuff", "NIMAP": "map_cuff"},
}
# PULSE's pressures and saturation take any way of measuring them, as they do in MIMIC.
_ALSO_AS = {"sbp_cuff": "sbp", "dbp_cuff": "dbp", "map_cuff": "map", "sao2": "o2sat"}
_OF_THE_STAY = ("RecordID", "Age", "Gender", "ICUType")
_UNITS = {1: "CCU", 2: "CSRU", 3: "MICU", 4: "SICU"}
FORM = Form(r"(\d{1,9})\.txt", ("Time", "Parameter", "Value"), ",")
OUTCOMES = Form("", ("RecordID", "SAPS-I", "SOFA", "Length_of_stay", "Survival", "In-hospital_death"), ",")
HOURS = 48
MISSING = -1
CHECKSUMS = {
    "set-a.tar.gz": "8cb250f179cd0952b4b9ebcf8954b63d70383131670fac1cfee13deaa13ca920",
    "set-b.tar.gz": "b1637a2a423a8e76f8f087896cfc5fdf28f88519e1f4e874fbda69b2a64dac30",
    "set-c.tar.gz": "a4a56b95bcee4d50a3874fe298bf2998f2ed0dd98a676579573dc10419329ee1",
    "Outcomes-a.txt": "2613ea60ccda29f87571a7d6b09ad130858a8ccd66325bd073365925026883c2",
    "Outcomes-b.txt": "1305f29734da374a809483229a99f33a9230aa8d4fa74b1a2d6ad788136423d5",
    "Outcomes-c.txt": "0b32dcb7753c0f18f2f5fde498a28618b8879c5e527ce0dae8ad120dd7e205c9",
}
_NAME = pl.col("Parameter")
_VALUE = pl.col("Value")


def _outcomes(name: str, folder: Path, files: Mapping[int, Path]) -> pl.DataFrame:
    places = [above / f"Outcomes-{name}.txt" for above in (folder.parent, folder.parent.parent)]
    path = places[folder.parent.name == folder.name]
    if not path.is_file():
        raise InputError(f"{path} does not exist. Download it, or leave set {name} out with 'sets'.")
    rows = with_numbers(next(OUTCOMES.tables({0: path})), OUTCOMES.header, {0: path})
    died = "In-hospital_death"
    refuse(rows, ~pl.col(died).is_in([0.0, 1.0]).fill_null(False), {0: path}, f"{died} is neither 0 nor 1")
    refuse(rows, ~pl.col("RecordID").is_first_distinct(), {0: path}, "this record is listed twice")
    rows = rows.select(
        stay_id=pl.col("RecordID").cast(pl.Int64, strict=False),
        died_hospital=died,
        saps_i=pl.col("SAPS-I").replace(MISSING, None),
        sofa=pl.col("SOFA").replace(MISSING, None),
        hospital_days=pl.col("Length_of_stay").replace(MISSING, None),
        survival_days=pl.col("Survival").replace(MISSING, None),
    )
    if absent := [f"{stay}.txt" for stay in rows["stay_id"] if stay not in files]:
        raise InputError(f"{folder} lacks {some(absent)}, which {path} lists. Download them, or remove their lines.")
    if unlisted := [files[stay].name for stay in sorted(set(files) - set(rows["stay_id"]))]:
        raise InputError(f"{path} has no line for {some(unlisted)} of {folder}. Download it again, or remove them.")
    return rows


def _checked(rows: pl.DataFrame, files: Mapping[int, Path]) -> pl.DataFrame:
    hours, minutes = (pl.col("Time").str.extract(r"^(\d\d):([0-5]\d)$", part).cast(pl.Int64) for part in (1, 2))
    rows = with_numbers(rows, ["Value"], files).with_columns(minute=60 * hours + minutes)
    refuse(rows, (pl.col("minute") > 60 * HOURS).fill_null(True), files, "Time is none from 00:00 to 48:00")
    is_its_id = (_NAME == "RecordID").fill_null(False) & _VALUE.eq_missing(pl.col("stay_id"))
    refuse(rows, (pl.col("line") == 2) & ~is_its_id, files, "this is not the RecordID that the file is named by")
    return rows.filter(_VALUE.ne_missing(MISSING))


def _stays(rows: pl.DataFrame) -> pl.DataFrame:
    described = rows.filter(_NAME.is_in(_OF_THE_STAY)).group_by("stay_id", maintain_order=True)
    first = {name: _VALUE.filter(_NAME.eq(name)).first() for name in _OF_THE_STAY}
    return described.agg(
        age=first["Age"],
        sex=first["Gender"].replace_strict({0: "F", 1: "M"}, default=None),
        unit=first["ICUType"].replace_strict(_UNITS, default=None),
    ).with_columns(los_hours=HOURS)


def _events(rows: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    """A row with an empty or unknown Parameter goes on as it is, to be counted."""
    events = rows.filter(~_NAME.is_in(_OF_THE_STAY).fill_null(False)).select(
        "stay_id",
        "minute",
        variable=_NAME.replace(VARIABLES),
        value=pl.when(_NAME == "FiO2").then((_VALUE * 100).round(6)).otherwise(_VALUE),
    )
    again = events.with_columns(pl.col("variable").replace_strict(_ALSO_AS, default=None)).drop_nulls("variable")
    unit = pl.col("unit")
    kinds = stays.drop_nulls("unit").select(
        "stay_id", minute=0, surgical_unit=unit.is_in(["CSRU", "SICU"]), cardiac_unit=unit.is_in(["CCU", "CSRU"])
    )
    return pl.concat([events, again, kinds.unpivot(index=["stay_id", "minute"])], how="vertical_relaxed")


def read(path: Path, sets: Sequence[str] | None = None) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    found = find_sets(path, {name: f"set-{name}" for name in "abc"}, sets)
    for name in (name for name in sets or "abc" if name not in found and (path / f"Outcomes-{name}.txt").exists()):
        log.warning("%s has Outcomes-%s.txt, but no folder set-%s, so that set is not read.", path, name, name)
    for name, folder in found.items():
        files = FORM.files(folder)
        outcomes = _outcomes(name, folder, files).with_columns(set=pl.lit(name))
        for rows in FORM.tables(files):
            stays = _stays(rows := _checked(rows, files))
            yield stays.join(outcomes, on="stay_id"), _events(rows, stays)


def download(url: str, folder: Path, sets: Sequence[str]) -> None:
    for name in sets:
        for file in (f"Outcomes-{name}.txt", archive := f"set-{name}.tar.gz"):
            fetch(f"{url}/{file}", folder / file, CHECKSUMS[file])
        with tarfile.open(folder / archive) as packed:
            packed.extractall(folder, filter="data")
