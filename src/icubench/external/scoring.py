"""`icubench.load_model` and `icubench score`: a pack's predictions for the stays that are open at one moment."""

import logging
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import yaml

from icubench.config.datasets import DatasetSpec
from icubench.config.packs import Manifest, describe
from icubench.config.protocols import MOST_HOURS, Extraction
from icubench.config.reading import named_files
from icubench.config.sources import MAPPED
from icubench.config.variables import read_again
from icubench.core.errors import InputError, nearest
from icubench.core.files import write_text
from icubench.core.schemas import HORIZON, KEY
from icubench.core.variables import BUNDLED, PULSE_HOURLY
from icubench.external import open_stays, reliance
from icubench.external.opening import unpack
from icubench.external.reasons import reasons
from icubench.hourly.bins import MAX_GAP_HOURS, MIN_MEASURED_HOURS
from icubench.inputs.arrays import Arrays
from icubench.inputs.samples import HourlySamples

_HOUR = pl.col("hour")
_ONE_AT_A_TIME = threading.Lock()  # since scoring changes the directory and the variables of the whole process
log = logging.getLogger(__name__)


def _moment(at: datetime | str) -> datetime:
    if isinstance(at, datetime):
        return at
    try:
        return datetime.fromisoformat(at.strip())
    except ValueError:
        raise InputError(f"{at[:40]!r} is not a date and time. Write it like '2026-12-01 08:00'.") from None


@contextmanager
def _workplace(manifest: Manifest) -> Iterator[None]:
    """A private working directory, in which the pack's variables go before the site's own."""
    with tempfile.TemporaryDirectory(prefix="icubench-score-") as folder:
        files = Path(folder, "config/variables")
        if Path("config/variables").is_dir():
            shutil.copytree("config/variables", files, copy_function=shutil.copyfile)
        for name, content in manifest.variables.items():
            write_text(
                files / f"{name}.yaml", yaml.safe_dump(content | {"extends": name} if name in BUNDLED else content)
            )
        write_text(Path(folder, "config/protocols/packed.yaml"), yaml.safe_dump(manifest.protocol.model_dump()))
        try:
            with chdir(folder):
                yield
        finally:
            read_again()


@contextmanager
def _only_warnings_of_the_export() -> Iterator[None]:
    """The workflow's others are about labels, or name files that are about to be deleted."""
    loggers = [logging.getLogger(name) for name in ("icubench.hourly", "icubench.inputs")]
    levels = [each.level for each in loggers]
    for each in loggers:
        each.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for each, level in zip(loggers, levels, strict=True):
            each.setLevel(level)


def _monitoring(found: open_stays.OpenStays) -> pl.DataFrame:
    """Each open stay with its age, and the hours that have a measurement so far."""
    hourly = pl.scan_parquet(found.folder / "hourly.parquet", glob=False)
    is_measured = pl.any_horizontal(pl.col(PULSE_HOURLY).is_not_null())
    measured = hourly.filter(is_measured).select("stay_id", seen="hour").join(found.stays.lazy(), on="stay_id")
    seen = pl.col("seen")
    so_far = measured.filter(seen <= _HOUR).group_by("stay_id").agg(last_seen=seen.max(), hours_seen=pl.len())
    ages = pl.read_parquet(found.folder / "stays.parquet", columns=["stay_id", "age"], glob=False)
    return found.stays.join(so_far.collect(), on="stay_id", how="left").join(ages, on="stay_id").sort("stay_id")


class PackedModel:
    """A model from `icubench pack`. It is for research only."""

    def __init__(self, path: Path | str) -> None:
        stored = describe(Path(path).expanduser())
        if stored.manifest is None:
            raise InputError(
                f"{path} is a folder, which holds no task or protocol. Make it a pack with `icubench pack`."
            )
        self.manifest = stored.manifest
        self._variables = stored.variables
        self._threads = min(os.cpu_count() or 1, 8)
        self._files = tempfile.TemporaryDirectory(prefix="icubench-pack-")
        self._fitted = unpack(stored, Path(self._files.name), self._threads)

    @property
    def card(self) -> dict[str, Any]:
        return self.manifest.model_dump(exclude={"files"})

    def _with_status(self, stays: pl.DataFrame) -> pl.DataFrame:
        """`refusal` says why a stay gets no prediction, and `doubt` why one that it gets is no usual one."""
        first, last = self.manifest.hours
        hours = f"hour {first}" if first == last else f"hours {first} to {last}"
        min_age = self.manifest.min_age
        has_exclusions = pl.lit(min_age is not None)
        silence = _HOUR - pl.col("last_seen")
        stopped = pl.when(silence > MAX_GAP_HOURS).then(pl.format("data have stopped: nothing for {} hours", silence))
        refusal = pl.coalesce(
            pl.when(first > _HOUR).then(pl.lit(f"too early: the model was trained on {hours}")),
            pl.when(_HOUR >= MOST_HOURS).then(
                pl.lit("not scored: open for over a year, so its discharge may be missing")
            ),
            pl.when(pl.col("last_seen").is_null(), has_exclusions).then(pl.lit("not scored: no measurement so far")),
            pl.when(has_exclusions).then(stopped),
        )
        doubts = pl.concat_str(
            pl.when(pl.col("last_seen").is_null()).then(pl.lit("no measurement so far")),
            stopped,
            pl.when(last < _HOUR).then(pl.lit(f"outside the hours of training: the model was trained on {hours}")),
            pl.when(pl.col("age") < (min_age or 0)).then(pl.lit("younger than any patient in training")),
            pl.when(has_exclusions, pl.col("hours_seen") < MIN_MEASURED_HOURS).then(pl.lit("barely measured so far")),
            separator="; ",
            ignore_nulls=True,
        )
        return stays.with_columns(refusal=refusal, doubt=doubts.replace("", None))

    def _lacking(self, samples: HourlySamples, mapped: set[str]) -> str | None:
        """A warning names all that the export lacks. Only a large loss is put on each row."""
        shares = self.manifest.card.reliance
        absent = [name for name, values in reliance.latest_values(samples).items() if np.isnan(values).all()]
        lacking = {name: shares[name] for name in absent if name not in mapped and shares.get(name)}
        if not lacking:
            return None
        log.warning("The export lacks %s.", reliance.in_words(lacking))
        total = min(sum(lacking.values()), 1)
        return (
            f"the export lacks variables on which the model relies for {total:.0%}" if total >= reliance.LARGE else None
        )

    def _rows(self, found: open_stays.OpenStays) -> pl.DataFrame:
        stays = self._with_status(_monitoring(found))
        wanted = stays.filter(pl.col("refusal").is_null()).select(KEY)
        assert self._fitted.encoder
        arrays = Arrays(found.folder, self._variables)
        samples = HourlySamples.locate(wanted, arrays, self._fitted.encoder.window_hours)
        said = reasons(self._fitted, samples) if len(samples) else []
        lacking = self._lacking(samples, found.mapped) if len(samples) else None
        doubts = pl.concat_str("doubt", pl.lit(lacking, pl.String), separator="; ", ignore_nulls=True)
        rows = stays.select(*KEY, status=pl.coalesce("refusal", doubts.replace("", "ok")))
        rows = rows.join(wanted.with_columns(reasons=pl.Series(said, dtype=pl.String)), on=KEY, how="left")
        return rows.join(self._fitted.table(samples), on=KEY, how="left")

    def _columns(self) -> dict[str, Any]:
        risk = {"probability": pl.Float64, "alarm": pl.Boolean}
        of_the_type: dict[str, dict[str, Any]] = {
            "binary": risk,
            "time_to_event": {HORIZON: pl.Int32, **risk},
            "number": dict.fromkeys(("prediction", "prediction_low", "prediction_high"), pl.Float64),
        }
        first = {"stay_id": pl.String, "time": pl.String, "hour": pl.Int32}
        return first | of_the_type[self._fitted.type] | dict.fromkeys(("status", "reasons", "notice"), pl.String)

    def score(
        self, export: Path | str, at: datetime | str, source: str = "table", mapping: Path | str | None = None
    ) -> pl.DataFrame:
        """A row for each stay that is open `at` that time. While it runs, the process is in another directory."""
        with _ONE_AT_A_TIME:
            return self._score(export, _moment(at), source, mapping)

    def _score(self, export: Path | str, moment: datetime, source: str, mapping: Path | str | None) -> pl.DataFrame:
        if source not in MAPPED:
            raise InputError(f"Open stays are read from {', '.join(MAPPED)}, not '{source}'. {nearest(source, MAPPED)}")
        assert self._fitted.encoder
        if not self._fitted.encoder.window_hours:
            raise InputError("A model of MIMIC-DOS reads features that no export has. Use 'kind: pretrained'.")
        if not Path(export).expanduser().is_dir():
            raise InputError(f"{export} is not a folder. Name the folder that holds the export.")
        file = (named_files("mappings").get(str(mapping)) or Path(mapping).expanduser()).absolute() if mapping else None
        path = str(Path(export).expanduser().absolute())
        columns = self._columns()
        with _workplace(self.manifest), _only_warnings_of_the_export():
            dataset = DatasetSpec(
                name="export", source=source, path=path, mapping=str(file) if file else None, protocol="packed"
            )
            choices = Extraction(**self.manifest.protocol.model_dump(include=set(Extraction.model_fields)))
            found = open_stays.prepare(dataset, moment, choices, self._variables, self._threads)
            if found.stays.is_empty():
                return pl.DataFrame(schema=columns)
            rows = self._rows(found).rename({"decision": "alarm"}, strict=False)
        rows = rows.with_columns(
            time=pl.lit(moment.isoformat(" ")), hour=pl.when(_HOUR >= 0).then(_HOUR), notice=pl.lit("research only")
        )
        return rows.select(*columns).sort("stay_id", *([HORIZON] if HORIZON in columns else []))


def load_model(path: Path | str) -> PackedModel:
    return PackedModel(path)
