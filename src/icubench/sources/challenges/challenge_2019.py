"""The PhysioNet/CinC Challenge 2019 (Reyna et al., Crit Care Med 2020): a row an hour, from two hospitals."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from icubench.core.errors import InputError
from icubench.core.parallel import each
from icubench.sources.challenges.challenge_files import Form, find_sets, refuse, some, with_numbers
from icubench.sources.download import checksum_of, fetch
from icubench.sources.layout import CONCEPTS

log = logging.getLogger(__name__)
VARIABLES = {
    **{"HR": "hr", "O2Sat": "o2sat", "Temp": "temp", "SBP": "sbp", "MAP": "map", "DBP": "dbp", "Resp": "resp"},
    **{"EtCO2": "etco2", "BaseExcess": "be", "HCO3": "bicar", "FiO2": "fio2", "pH": "ph", "PaCO2": "pco2"},
    **{"SaO2": "sao2", "AST": "ast", "BUN": "bun", "Alkalinephos": "alp", "Calcium": "ca", "Chloride": "cl"},
    **{"Creatinine": "crea", "Bilirubin_direct": "bili_dir", "Glucose": "glu", "Lactate": "lact", "Magnesium": "mg"},
    **{"Phosphate": "phos", "Potassium": "k", "Bilirubin_total": "bili", "TroponinI": "tni", "Hct": "hct"},
    **{"Hgb": "hgb", "PTT": "ptt", "WBC": "wbc", "Fibrinogen": "fgn", "Platelets": "plt"},
}
_OF_THE_STAY = ("Age", "Gender", "Unit1", "Unit2", "HospAdmTime")
FORM = Form(r"p(\d{6})\.psv", (*VARIABLES, *_OF_THE_STAY, "ICULOS", "SepsisLabel"), "|")
LEAD_HOURS = 6  # by which the label turns positive before the onset
_HIGHEST_IONIZED = 2  # mmol/L. Hospital B's calcium is ionized or total, and their ranges do not overlap
_CONNECTIONS = 8


@dataclass(frozen=True)
class Hospital:
    folder: str
    ids: range
    unused: str  # the ids in that range that have no file
    checksum: str  # PhysioNet lists none for these files. This is the SHA-256 of what `sha256sum *.psv` prints

    @property
    def records(self) -> list[int]:
        return sorted(set(self.ids) - set(map(int, self.unused.split())))


HOSPITALS = {
    "A": Hospital(
        "training_setA",
        range(1, 20_644),
        (CONCEPTS / "challenge_2019_unused.txt").read_text(),
        "1a2090fffb7cabf50ee03602bc2a77ed3e0ba8ac48aba46ae7718bd4cd0afcd1",
    ),
    "B": Hospital(
        "training_setB", range(100_001, 120_001), "", "a1bf3d7f5ea2c959df46fa36fa726fe02dba279d81e3ab2a16242cbcb25de2c0"
    ),
}


def _name(stay: int) -> str:
    return f"p{stay:06}.psv"


def _checksum(paths: Iterable[Path]) -> str:
    return hashlib.sha256("".join(f"{checksum_of(path)}  {path.name}\n" for path in paths).encode()).hexdigest()


def _compare_with_published(hospital: Hospital, folder: Path, files: Mapping[int, Path]) -> None:
    """A part of the records is a fair thing to try the workflow on, so these are no errors."""
    records = set(hospital.records)
    if absent := sorted(records - set(files)):
        log.warning("%s lacks %s, so its scores are not the challenge's.", folder, some(list(map(_name, absent))))
    if strangers := sorted(set(files) - records):
        log.warning("%s: the challenge has no such records there: %s.", folder, some(list(map(_name, strangers))))
    if not (absent or strangers) and _checksum(files.values()) != hospital.checksum:
        log.warning("%s: some file differs from the published one. Download the set again.", folder)


def _checked(rows: pl.DataFrame, files: Mapping[int, Path]) -> pl.DataFrame:
    rows = with_numbers(rows, FORM.header, files)
    hour = pl.col("ICULOS")
    label = pl.col("SepsisLabel")
    follows = pl.col("line") > 2
    for faulty, cause in (
        (~((hour >= 1) & (hour < 1e5) & (hour == hour.floor())).fill_null(False), "ICULOS is no hour from 1 on"),
        (follows & (hour.diff() != 1), "ICULOS does not follow the line before"),
        (~label.is_in([0.0, 1.0]).fill_null(False), "SepsisLabel is neither 0 nor 1"),
        (follows & (label.diff() < 0), "SepsisLabel turns back to 0"),
    ):
        refuse(rows, faulty, files, cause)
    return rows.with_columns(hour=hour.cast(pl.Int64) - 1)


def _stays(rows: pl.DataFrame, hospital: str) -> pl.DataFrame:
    hour = pl.col("hour")
    turns = pl.col("turns")
    stays = rows.group_by("stay_id", maintain_order=True).agg(
        pl.col(_OF_THE_STAY).first(),
        first_hour=hour.min(),
        los_hours=hour.max() + 1,
        turns=hour.filter(pl.col("SepsisLabel") == 1).min(),
    )
    return stays.with_columns(
        hospital=pl.lit(hospital),
        age=pl.when(pl.col("Age") == 100).then(90).otherwise("Age"),  # hospital B's code for 90 and over
        sex=pl.col("Gender").replace_strict({0: "F", 1: "M"}, default=None),
        unit=pl.when(Unit1=1).then(pl.lit("MICU")).when(Unit2=1).then(pl.lit("SICU")),
        # A record that is positive from its first row has its onset at some unknown time, so no hour is before it.
        sepsis_onset_minute=60 * pl.when(turns == pl.col("first_hour")).then(turns).otherwise(turns + LEAD_HOURS),
    )


def _events(rows: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    calcium = pl.col("ca")
    hourly = rows.select("stay_id", minute=pl.col("hour") * 60, **{ours: name for name, ours in VARIABLES.items()})
    hourly = hourly.with_columns(
        (pl.col("fio2") * 100).round(6),
        pl.when(calcium > _HIGHEST_IONIZED).then(calcium),
        cai=pl.when(calcium <= _HIGHEST_IONIZED).then(calcium),
    )
    admission = stays.select(
        "stay_id", minute=pl.lit(0, pl.Int64), hours_before_icu=-pl.col("HospAdmTime"), surgical_unit="Unit2"
    )
    return pl.concat(
        table.select("stay_id", "minute", variable=pl.lit(name), value=name).drop_nulls("value")
        for table in (hourly, admission)
        for name in table.columns[2:]
    )


def read(path: Path, sets: Sequence[str] | None = None) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    for name, folder in find_sets(path, {name: own.folder for name, own in HOSPITALS.items()}, sets).items():
        files = FORM.files(folder)
        for rows in FORM.tables(files):
            stays = _stays(rows := _checked(rows, files), name)
            yield stays.drop(*_OF_THE_STAY, "turns"), _events(rows, stays)
        _compare_with_published(HOSPITALS[name], folder, files)


def download(url: str, folder: Path, sets: Sequence[str]) -> None:
    for hospital in (HOSPITALS[name] for name in sets):
        paths = [folder / hospital.folder / _name(stay) for stay in hospital.records]

        def get(path: Path) -> None:
            fetch(f"{url}/training/{path.parent.name}/{path.name}", path, check=FORM.lines)

        each(get, [path for path in paths if not path.exists()], _CONNECTIONS, hospital.folder)
        if _checksum(paths) != hospital.checksum:
            raise InputError(
                f"{url}/training/{hospital.folder}: the files differ from the published ones. Check 'mirror', delete "
                f"{paths[0].parent} and try again."
            )
