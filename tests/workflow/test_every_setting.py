"""Every key of every kind of settings file is changed in turn. A job then has another key, or the same outputs.

A job is told only its record. So one whose key stays is run again if its record differs or it opens the changed file.
"""

import copy
import json
import shutil
import sys
import types
import typing
from itertools import islice
from pathlib import Path

import polars as pl
import pytest
import yaml
from pydantic import BaseModel

from icubench import bundled
from icubench.config import variables
from icubench.config.config import Config
from icubench.config.llm import LlmSpec
from icubench.config.llm_catalog import MethodSpec
from icubench.config.mapping import Mapping
from icubench.config.models import ModelSpec
from icubench.config.protocols import Protocol
from icubench.config.reading import overlay, read_named, read_yaml
from icubench.config.sources import SourceSpec
from icubench.config.splits import SplitSpec
from icubench.config.tasks import TaskSpec
from icubench.config.variables import VariableSpec
from icubench.core import digests
from icubench.core.errors import InputError
from icubench.plan.plan import load_plan
from icubench.run import fingerprint
from icubench.run.job_files import record_of
from tests import jobs
from tests.llm.server import Server

pytestmark = pytest.mark.slow
SOURCE = """
import polars as pl

def read(path, scale=1):
    stays = pl.DataFrame({"stay_id": range(40), "los_hours": 40.0, "age": 60, "ward": "a"})
    stays = stays.with_columns(died_icu=pl.col("stay_id") % 3 == 0)
    events = stays.select("stay_id").join(pl.DataFrame({"minute": range(0, 2400, 60)}), how="cross")
    return stays, events.with_columns(variable=pl.lit("hr"), value=60.0 + scale * pl.col("stay_id"))
"""
WORDS = ["hr", "mortality", "eicu", "lightgbm", "zero_shot", "yaib", "likelihood", "age", "true", "dbp"]


def bundled_file(folder, name):
    return read_named(folder, name, "")[0]


def files(url):
    """Each with the class that describes it."""
    config = {
        "datasets": [
            {"name": "eicu", "source": "eicu", "synthetic": {"stays": 60}},
            {"name": "export", "source": "table", "path": "export", "access": "open"},
            {"name": "ward", "source": "ward", "path": "ward", "access": "open"},
        ],
        "tasks": ["mortality", "aki", "icu_death", "kidney_function"],
        "splits": {"aki": "halves"},
        "models": ["mine", "asked"],
        "bootstrap": 20,
        "evaluation": {"importance_stays": 0},
        "report": {"enabled": False},
    }
    asked = {"kind": "llm", "model": "hosted_vllm/m", "endpoint": url, "methods": ["zero_shot"]}
    index = {"label": "Index", "sql": "select stay_id, hour, hr / 2 as value from hourly"}
    return {
        "config/config.yaml": (Config, config),
        "config/protocols/prospective.yaml": (Protocol, bundled_file("protocols", "prospective")),
        **{f"config/tasks/{name}.yaml": (TaskSpec, bundled_file("tasks", name)) for name in config["tasks"]},
        "config/splits/halves.yaml": (SplitSpec, {"kind": "folds", "k": 2}),
        **{f"config/variables/{n}.yaml": (VariableSpec, bundled_file("variables", n)) for n in ("lact", "dopamine")},
        "config/variables/half_rate.yaml": (VariableSpec, index),
        "config/models/mine.yaml": (ModelSpec, {"kind": "lightgbm", "variables": ["hr", "lact", "half_rate"]}),
        "config/models/asked.yaml": (LlmSpec, asked | {"tasks": ["mortality"], "datasets": ["eicu"]}),
        "config/methods/zero_shot.yaml": (MethodSpec, bundled_file("methods", "zero_shot")),
        "config/sources/ward.yaml": (SourceSpec, {"kind": "ward_code.read", "columns": {"ward": "text"}}),
        "export/mapping.yaml": (Mapping, read_yaml(bundled.CONFIG / "examples/hospital/mapping.yaml")),
    }


def alternatives(annotation, value):
    """Values of this type to try in place of `value`."""
    origin = typing.get_origin(annotation)
    inner = typing.get_args(annotation)
    if origin is typing.Annotated:
        yield from alternatives(inner[0], value)
    elif origin in (typing.Union, types.UnionType):
        for each in inner:
            yield from alternatives(each, value)
    elif origin is typing.Literal:
        yield from inner
    elif annotation is bool:
        yield not value
    elif annotation in (int, float):
        is_number = isinstance(value, int | float)
        yield from (value + 1, value * 0.5) if is_number else (30, 2, 0.5)
    elif annotation is str:
        yield from (f"{value} ", f"{value}x", *WORDS)
    elif origin is tuple and inner == (float, float):
        yield [1, 3]
    elif origin in (list, tuple):
        if isinstance(value, list | tuple) and len(value) > 1:
            yield list(value[:-1])
        yield from ([each] for each in alternatives(inner[0], None))
    elif origin is dict:
        if value:
            yield dict(list(value.items())[:-1])
        yield from ({name: each} for each in alternatives(inner[1], None) for name in WORDS[:4])
    elif annotation is type(None):
        yield None


def changes(model, content, defaults):
    """For each key, nested ones too: its name, and the contents in which it differs."""
    for name, field in model.model_fields.items():
        value = content.get(name, defaults.get(name, field.default))
        nested = [each for each in (field.annotation, *typing.get_args(field.annotation)) if is_model(each)]
        given = content.get(name, {} if isinstance(field.default, BaseModel) else None)
        if nested and isinstance(given, dict | list):
            own = given[0] if isinstance(given, list) else given
            for key, others in changes(nested[0], own, {}):
                put = (lambda other, rest=given: [other, *rest[1:]]) if isinstance(given, list) else dict
                yield key, [content | {name: put(other)} for other in others]
        else:
            tried = [*HINTS.get(name, []), *alternatives(field.annotation, value)]
            yield f"{model.__name__}.{name}", [content | {name: each} for each in tried if each != value]


def is_model(annotation):
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


HINTS = {
    "params": [{"num_leaves": 5}, {"temperature": 0.1}, {"scale": 2}],
    "overrides": [{"mine": {"history": 2}}, {"asked": {"max_text_chars": 50}}],
    "search": [{"num_leaves": {"low": 3, "high": 9}}],
    "pooled": [[["eicu", "export"]]],
    "price": [{"input": 1, "output": 2}],
    "tables": [{"stays_too": "export/stays.csv"}],
    "known_at_admission": [["ward"]],
    "timezone": ["Europe/Zurich"],
    "encoding": ["cp1252"],
    "hold_minutes": [{"norepinephrine": 30}],
    "words": [{"hr": {"none": None}}],
    "units": [{"hr": {"beats": "bpm"}}],
}


class Watched:
    """Notes the files that each job opens."""

    def __init__(self):
        self.opened = {}
        self._now = None
        sys.addaudithook(self._hear)

    def _hear(self, event, arguments):
        if event == "open" and self._now is not None and isinstance(arguments[0], str | Path):
            self._now.add(str(arguments[0]))

    def run(self, job):
        record_of(job)
        variables.read_again()
        self._now = self.opened.setdefault(job.name, set())
        try:
            jobs.run(job)
        finally:
            self._now = None


def planned():
    found = load_plan().evaluation.aggregate().upstream()
    return {job.name: (job, json.dumps(record_of(job) | {"watched": None}, sort_keys=True)) for job in found}


def outputs_of(job):
    """Parquet files by their rows, and without the time that a job took."""
    found = {}
    for output in map(Path, job.output_paths):
        for path in digests.files_under(output) if output.is_dir() else [output]:
            if path.suffix == ".parquet":
                table = pl.read_parquet(path).drop("seconds", strict=False)
                found[path] = sorted(map(repr, table.rows()))
            else:
                found[path] = [line for line in path.read_bytes().splitlines() if b"seconds" not in line]
    return found


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(yaml.safe_dump(content, sort_keys=False))
    if "/variables/" in path:
        variables.read_again()
    if "/methods/" in path:
        fingerprint.forget()


def is_valid(model, content):
    if model is Config:
        content = overlay(read_yaml(bundled.CONFIG / "config.yaml"), content)
    try:
        return model is MethodSpec or bool(model.model_validate(content))
    except (ValueError, InputError):
        return False


def first_accepted(path, model, contents):
    for content in islice((each for each in contents if is_valid(model, each)), 3):
        write(path, content)
        try:
            return planned()
        except InputError:
            continue
    return None


@pytest.fixture
def server():
    with Server() as running:
        yield running


def test_a_result_is_rebuilt_or_stays_equal_whichever_key_is_changed(tmp_path, monkeypatch, server):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(bundled.CONFIG / "examples/hospital", "export")
    Path("ward").mkdir()
    Path("ward/file").touch()
    Path("ward_code.py").write_text(SOURCE)
    settings = copy.deepcopy(files(server.url))
    for path, (_, content) in settings.items():
        write(path, content)
    before = planned()
    watched = Watched()
    for job, _ in before.values():
        watched.run(job)
    outputs = {name: outputs_of(job) for name, (job, _) in before.items()}
    defaults = read_yaml(bundled.CONFIG / "config.yaml")
    keys, accepted, compared = set(), set(), 0
    for path, (model, content) in settings.items():
        for key, contents in changes(model, content, defaults if model is Config else {}):
            keys.add(key)
            if key in accepted and model is not VariableSpec:
                continue
            if (after := first_accepted(path, model, contents)) is None:
                continue
            accepted.add(key)
            doubtful = [
                job
                for name, (job, record) in after.items()
                if name in before
                and job.key == before[name][0].key
                and (record != before[name][1] or any(each.endswith(path) for each in watched.opened[name]))
            ]
            for job in doubtful:
                watched.run(job)
                assert outputs_of(job) == outputs[job.name], f"{path}, {key}: {job.name} is stale"
                compared += 1
        write(path, content)
    assert compared > 10
    assert len(accepted) > 0.75 * len(keys), sorted(keys - accepted)
    print(f"{len(accepted)} of {len(keys)} keys were changed. Each value was refused for {sorted(keys - accepted)}")
