"""The data stage's jobs, called in this process, and tiny raw databases to run them on."""

import importlib
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl
import yaml

from icubench.clinical.events import with_hours
from icubench.clinical.mimic_code.sofa import hourly_sofa
from icubench.clinical.mimic_code.tables import Tables
from icubench.config.datasets import DatasetSpec
from icubench.config.protocols import load_protocol
from icubench.config.tasks import TaskSpec
from icubench.config.variables import only_handed
from icubench.core.files import read_json
from icubench.hourly import user_variables
from icubench.hourly.resampling import build
from icubench.plan.data import Dataset
from icubench.plan.tasks import module_of
from icubench.plan.variables import VariablePlan
from icubench.sources.shards import Budget, shards_of
from icubench.sources.staging import extract
from icubench.specs.data import Places, ResampleSpec
from icubench.synthetic.layouts import write_tables
from icubench.tasks.cohort import CohortJob
from icubench.tasks.dos import pool as dos

ADMITTED = datetime(2150, 1, 1, 14)


@dataclass
class Built:
    dataset: DatasetSpec
    folder: Path

    def table(self, name):
        path = self.folder / name
        return {".parquet": pl.read_parquet, ".csv": pl.read_csv, ".json": read_json}[path.suffix](
            *([path] if path.suffix == ".json" else [path.read_bytes()])
        )

    @property
    def hourly(self):
        return self.table("hourly.parquet")

    @property
    def stays(self):
        return self.table("stays.parquet")

    def events(self, *variables):
        rows = with_hours(pl.read_parquet(self.folder / "events"), load_protocol(self.dataset.protocol))
        return rows.filter(pl.col("variable").is_in(variables)) if variables else rows

    def variable(self, name):
        """One of the user's own, whose file is in the working directory."""
        plan = VariablePlan([self.dataset])
        for job in plan.variable("test", name).upstream():
            if job.name.startswith("variable/"):
                events = self.folder / "variables" / job.spec.name / "events.parquet"
                with only_handed(job.variables.content):
                    user_variables.build(job.spec, Places(**job.places()), events, 1)
        column = self.table(f"variables/{name}/hourly.parquet")
        assert column.select("stay_id", "hour").equals(self.hourly.select("stay_id", "hour"))
        return column[name]

    def values(self, variable, stay=None):
        rows = self.hourly if stay is None else self.hourly.filter(stay_id=stay)
        return dict(rows.select("hour", pl.col(variable).round(6)).drop_nulls().rows())

    def dropped(self, reason):
        return self.table("quality.csv").filter(reason=reason)["rows"].cast(pl.Int64).sum()

    def sofa(self):
        parts = [hourly_sofa(Tables(shard)) for shard in shards_of(self.folder / "tables")]
        pl.concat(parts).sort("stay_id", "hour").write_parquet(self.folder / "sofa.parquet")
        return self.table("sofa.parquet")

    def samples(self, kind, seed=0, protocol=None, **settings):
        task, out = TaskSpec(kind=kind, **settings), self.folder / kind
        if kind == "dos":
            self.sofa()
            dos.build(self.folder / "tables", self.folder / "sofa.parquet", out, task, seed)
        else:
            module = importlib.import_module(module_of(task, self.dataset.source))
            module.build(CohortJob(self.folder, out, task, protocol or load_protocol(self.dataset.protocol), seed))
        return self.table(f"{kind}/samples.parquet")

    def onsets(self, kind):
        return dict(self.samples(kind).select("stay_id", "onset_hour").unique().rows())


def run(source, raw, out, shards=1, **settings):
    dataset = DatasetSpec(name="test", source=source, path=str(raw), **settings)
    planned = Dataset(dataset)
    with only_handed(planned.for_staging(planned.variables).content):
        extract(dataset, out / "tables", Budget(shards))
    choices = load_protocol(dataset.protocol).model_copy(
        update=dataset.model_dump(include={"max_hours"}, exclude_none=True)
    )
    with only_handed(planned.for_events(planned.variables).content):
        build(out / "tables", out, ResampleSpec(name="test", source=source, choices=choices), 1)
    return Built(dataset, out)


def run_tables(source, tables, folder, **settings):
    frames = {
        name: rows if isinstance(rows, pl.DataFrame) else pl.DataFrame(rows, infer_schema_length=None)
        for name, rows in tables.items()
        if len(rows)
    }
    write_tables(source, frames, folder / "raw")
    return run(source, folder / "raw", folder / "out", **settings)


def at(minute):
    return ADMITTED + timedelta(minutes=minute)


def mimic_stay(folder, hours=40, chart=(), labs=(), output=(), empty=(), protocol="prospective", **tables):
    """One adult of 80 kg with an hourly heart rate. Rows are (minute, item, value) and optionally more columns."""
    ids = {"subject_id": 1, "hadm_id": 10, "stay_id": 100}

    def rows(given, column):
        return [
            ids | {"charttime": at(minute), "itemid": item, column: float(value)} | dict(*more)
            for minute, item, value, *more in given
        ]

    pulse = [(60 * hour + 1, 220045, 80) for hour in range(hours) if hour not in empty]
    usual = {
        "icustays": [ids | {"first_careunit": "MICU", "intime": at(0), "outtime": at(60 * hours)}],
        "patients": [ids | {"gender": "F", "anchor_age": 60, "anchor_year": 2145, "anchor_year_group": "2008 - 2010"}],
        "admissions": [ids | {"hospital_expire_flag": 0}],
        "chartevents": rows([*pulse, (0, 226512, 80), *chart], "valuenum"),
        "labevents": rows(labs, "valuenum"),
        "outputevents": rows(output, "value"),
    }
    extra = {name: [ids | row for row in given] for name, given in tables.items()}
    return run_tables("mimic_iv", usual | extra, folder, protocol=protocol)


def eicu_stays(folder, patients=({},), protocol="prospective", **tables):
    """Adults with 100 hours of heart rates. Rows belong to stay 1 unless they say otherwise."""
    usual = {"patientunitstayid": 1, "age": "60", "hospitalid": 1, "admissionweight": 80, "unitdischargeoffset": 6000}
    usual |= {"unitdischargestatus": "Alive", "hospitaldischargestatus": "Alive"}
    stays = [usual | {"uniquepid": f"p{number}"} | patient for number, patient in enumerate(patients)]
    pulse = [
        {"patientunitstayid": stay["patientunitstayid"], "observationoffset": 60 * hour, "heartrate": 80}
        for stay in stays
        for hour in range(100)
    ]
    extra = {name: [{"patientunitstayid": 1} | row for row in given] for name, given in tables.items()}
    return run_tables("eicu", {"patient": stays, "vitalperiodic": pulse} | extra, folder, protocol=protocol)


def hirid_stay(folder, observed=(), given=(), status="alive", protocol="prospective"):
    """One adult of 80 kg with 100 hours of heart rates. Rows are (minute, id, value) and optionally more columns."""

    def rows(listed, *columns):
        return [
            {"patientid": 1, **dict(zip(columns, (at(minute), item, float(value)), strict=True))} | dict(*more)
            for minute, item, value, *more in listed
        ]

    usual = [(0, 10000400, 80), *((60 * hour, 200, 80) for hour in range(101))]
    tables = {
        "general_table": [{"patientid": 1, "admissiontime": at(0), "age": 60, "discharge_status": status}],
        "observation_tables": rows([*usual, *observed], "datetime", "variableid", "value"),
        "pharma_records": rows(given, "givenat", "pharmaid", "givendose"),
    }
    return run_tables("hirid", tables, folder, protocol=protocol)


def exported(folder, events=(), stays=({},), variables=None, protocol="prospective", **settings):
    """A hospital's export of 40-hour stays with an hourly pulse. Events are (minute, name, value) of stay 1."""
    usual = {"stay_id": 1, "admission": at(0), "discharge": at(2400), "age": 60, "weight": 80, "died_icu": 0}
    stays = pl.DataFrame([usual | stay for stay in stays], infer_schema_length=None)
    rows = [
        {"stay_id": stay, "time": start + timedelta(hours=hour), "variable": "Pulse", "value": "80"}
        for stay, start in stays.select("stay_id", "admission").rows()
        for hour in range(40)
    ]
    rows += [
        {"stay_id": 1, "time": at(minute), "variable": name, "value": value and str(value)} | dict(*more)
        for minute, name, value, *more in events
    ]
    mapping = {"variables": {"hr": {"name": "Pulse", "unit": "bpm"}} | (variables or {})}
    folder.mkdir(exist_ok=True)
    for name, table in (("stays", stays), ("events", pl.DataFrame(rows, infer_schema_length=None))):
        table.write_csv(folder / f"{name}.csv", datetime_format="%Y-%m-%d %H:%M")
        mapping[name] = {"file": f"{name}.csv"} | {column: column for column in table.columns}
    (folder / "mapping.yaml").write_text(yaml.safe_dump(mapping | settings))
    return run("table", folder, folder / "out", shards=2, protocol=protocol)


def meds_subject(folder, rows, variables, **settings):
    """Rows are (minute, code) and optionally more columns."""
    table = [
        {"subject_id": 1, "time": None if minute is None else at(minute), "code": code} | dict(*more)
        for minute, code, *more in rows
    ]
    pl.DataFrame(table, infer_schema_length=None).write_parquet(folder / "data/0.parquet", mkdir=True)
    (folder / "mapping.yaml").write_text(yaml.safe_dump({"variables": variables, **settings}))
    return run("meds", folder, folder / "out")
