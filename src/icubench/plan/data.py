"""The jobs that turn a dataset's raw files into stays, events and the hourly table."""

import math
from functools import cached_property
from pathlib import Path
from typing import Any

from icubench.config.datasets import DatasetSpec
from icubench.config.mapping import STANDARDS, mapping_of
from icubench.config.protocols import Extraction, Protocol, load_protocol
from icubench.config.reading import named_files as settings_files
from icubench.config.sources import BUILT_IN, DATABASES, MAPPED, adapter_of, load_source, stager_of
from icubench.config.variables import VARIABLES, Handed, read_as, source_variables_of
from icubench.core import paths
from icubench.core.digests import digest
from icubench.core.errors import InputError, nearest
from icubench.core.variables import BUNDLED
from icubench.plan import named_files, resources
from icubench.run import fingerprint
from icubench.run.job import Job, Output, job
from icubench.sources import layout
from icubench.sources.files import own_files
from icubench.specs.data import DownloadSpec, ExtractSpec, Places, ResampleSpec, SynthesizeSpec

# Compressed megabytes in one shard. MIMIC-IV's rows are mostly of items that are not kept.
_SHARD_MB = {"mimic_iv": 200, "mimic_iii": 200, "eicu": 80, "hirid": 60}
_TINY_MB = 10
_PLACES = set(Places.model_fields)


class Dataset:
    """One entry of the config, with the files that it names."""

    def __init__(self, spec: DatasetSpec) -> None:
        self.spec = spec
        self.is_public = spec.source in DATABASES
        self.own = None if spec.source in BUILT_IN else load_source(spec.source)
        self.protocol = load_protocol(spec.protocol, f"dataset {spec.name}")
        if max_hours := spec.max_hours or (self.own and self.own.max_hours):
            self.protocol = self.protocol.model_copy(update={"max_hours": max_hours})
        self.variables = (*BUNDLED, *source_variables_of(spec.source))  # in its own events and hourly table
        self.files: list[Path] = []
        if spec.path and self.is_public:
            self.files = [path for each in layout.require_tables(spec.folder, spec.source).values() for path in each]
        elif spec.path:
            self.files = own_files(spec)
        self.mapping = mapping_of(spec) if spec.source in MAPPED else None
        self.users_code = fingerprint.of_kind(self.own.kind, f"dataset {spec.name}, 'source'") if self.own else []

    @property
    def concepts(self) -> list[Path]:
        names = [self.spec.source, "antibiotics"] if self.is_public else []
        if self.mapping:
            names = ["antibiotics", "units", "words"]
        if self.spec.source in STANDARDS:
            names.append(self.spec.source)
        return [layout.CONCEPTS / f"{name}.yaml" for name in names]

    @property
    def settings_files(self) -> list[Path]:
        """Those that a job opens itself, so that its errors can name their lines."""
        named = [self.spec.mapping_file if self.mapping else None, settings_files("sources").get(self.spec.source)]
        return [path for path in named if path and path.exists()]

    def handed(self, names: tuple[str, ...], *keys: str) -> Handed:
        """With only this source's items, so that editing another's reruns nothing here."""
        handed = Handed.of(names, *keys, "items")
        for content in handed.content.values():
            content["items"] = {
                each: rules for each, rules in (content["items"] or {}).items() if each == self.spec.source
            }
        return handed

    def for_staging(self, names: tuple[str, ...]) -> Handed:
        """What decides which rows are staged, and in which unit."""
        if self.is_public:
            return self.handed(names)
        # An export's numbers are read by what is plausible, as where 1,234 could be either of two.
        return self.handed(names, "unit", "units", *(("plausible", "valid") if self.mapping else ()))

    def for_events(self, names: tuple[str, ...]) -> Handed:
        """What shapes the events and the hourly table."""
        handed = self.handed(names, "unit", "units", "normal", "valid", "ricu_valid", "summary", "hold_minutes")
        # Without a normal range, it is the plausible one that tells of a wrong unit.
        unranged = [name for name in names if VARIABLES[name].span or not VARIABLES[name].normal]
        return handed | Handed.of(unranged, "plausible")

    @cached_property
    def size_mb(self) -> int:
        if self.spec.synthetic:
            return math.ceil(self.spec.synthetic.stays / 200)
        if not self.spec.path:
            return self.own.demo.megabytes if self.own and self.own.demo else 50
        # Plain text holds about a fifth of what a compressed file of its size does.
        sizes = [path.stat().st_size / (5 if path.suffix.lower() == ".csv" else 1) for path in self.files]
        return math.ceil(sum(sizes) / 1e6)

    @property
    def has_true_dates(self) -> bool:
        return self.mapping.has_true_dates if self.mapping else bool(self.own and self.own.true_dates)

    @property
    def shards(self) -> int:
        return self.spec.shards or max(1, math.ceil(self.size_mb / _SHARD_MB.get(self.spec.source, 20)))

    @property
    def shard_threads(self) -> int:
        """More threads than shards would idle, on cores that other jobs could use."""
        return 1 if self.size_mb <= _TINY_MB else min(32, self.shards)

    @property
    def extract_spec(self) -> ExtractSpec:
        unread = {"protocol", "max_hours", "access", "shards", *_PLACES}
        return ExtractSpec(dataset=self.spec.model_dump(exclude=unread, exclude_none=True), shards=self.shards)

    @property
    def choices(self) -> Extraction:
        return Extraction(**self.protocol.model_dump(include=set(Extraction.model_fields)))

    @cached_property
    def raw_files(self) -> list[Path]:
        return [*self.files, *(named_files.among(self.own.params, f"source {self.spec.source}") if self.own else [])]

    @cached_property
    def reading(self) -> Any:
        """The settings by which its files are read."""
        of_source = {name: read_as(name) for name in source_variables_of(self.spec.source)}
        return self.mapping and self.mapping.narrowed().model_dump(), self.own and self.own.model_dump(), of_source

    def places(self) -> dict[str, Any]:
        """Where the raw files are. No key holds it, so a moved folder reruns nothing."""
        return self.spec.model_dump(include=_PLACES)


class DataPlan:
    def __init__(self, datasets: list[DatasetSpec]) -> None:
        self._datasets = {spec.name: Dataset(spec) for spec in datasets}

    def dataset(self, name: str) -> Dataset:
        if name not in self._datasets:
            raise InputError(f"The config has no dataset '{name}'. {nearest(name, self._datasets)}")
        return self._datasets[name]

    def protocol(self, dataset: str) -> Protocol:
        return self.dataset(dataset).protocol

    @cached_property
    def contents(self) -> dict[str, str]:
        """A digest of each dataset's raw files, and of how they are read."""
        return {
            name: digest([each.job.key for each in self.raw(name)], fingerprint.contents(data.raw_files), data.reading)
            for name, data in self._datasets.items()
        }

    def have_the_same_files(self, first: str, second: str) -> bool:
        """Of two datasets: one database, perhaps under two protocols. Other overlaps show only after extraction."""
        one = self.dataset(first).spec
        other = self.dataset(second).spec
        if first == second or one.source != other.source:
            return False
        if one.sets and other.sets and set(one.sets).isdisjoint(other.sets):
            return False
        return self.contents[first] == self.contents[second]

    def sets(self, dataset: str) -> list[str]:
        """The parts of its source that it is limited to, if any."""
        data = self.dataset(dataset)
        chosen = sorted(data.spec.sets or [])
        return [] if data.own and chosen == sorted(data.own.sets) else chosen

    def downloads(self) -> list[str]:
        return [data.spec.folder.as_posix() for data in self._datasets.values() if data.spec.demo]

    def raw(self, dataset: str) -> list[Output]:
        """The user's own files are no input: their content is in the key, so that touching them reruns nothing."""
        spec = self.dataset(dataset).spec
        if spec.path:
            return []
        return [(self.download if spec.demo else self.synthesize)(dataset)["folder"]]

    @job
    def synthesize(self, dataset: str) -> Job:
        data = self.dataset(dataset)
        if not data.spec.synthetic:
            raise InputError(f"The dataset {dataset} is not synthetic. Give it 'synthetic' in the config.")
        return Job(
            "icubench.synthetic.jobs.synthesize",
            {"folder": paths.SYNTHETIC},
            SynthesizeSpec(source=data.spec.source, **data.spec.synthetic.model_dump()),
            code=data.concepts,
            variables=data.handed(BUNDLED, "normal"),
            resources=resources.of("synthesize", data.size_mb),
        )

    @job
    def download(self, dataset: str) -> Job:
        data = self.dataset(dataset)
        if data.own:
            spec = DownloadSpec(source=data.spec.source, demo=data.own.demo, sets=data.spec.sets or data.own.sets)
        else:
            spec = DownloadSpec(source=data.spec.source, tables=sorted(layout.bare_layout(data.spec.source).tables))
        # No change to its code fetches the files again.
        return Job(
            "icubench.sources.jobs.download", {"folder": paths.DOWNLOAD}, spec, places=data.places, tracks_code=False
        )

    @job
    def extract(self, dataset: str) -> Job:
        data = self.dataset(dataset)
        # A database has two large tables, and each one's gzip stream feeds four threads.
        threads = 1 if data.size_mb <= _TINY_MB else min(8, max(2, data.shard_threads))
        return Job(
            "icubench.sources.jobs.extract",
            {"staged": paths.STAGED},
            data.extract_spec,
            needs={"raw": self.raw(dataset)},
            code=[stager_of(data.spec.source), *data.concepts, *data.users_code],
            files=data.raw_files,
            settings=data.reading,
            opens=data.settings_files,
            variables=data.for_staging(data.variables),
            places=data.places,
            resources=resources.of("scan" if data.is_public else "shards", data.size_mb, threads),
        )

    @job
    def resample(self, dataset: str) -> Job:
        data = self.dataset(dataset)
        tables = {"stays": paths.STAYS, "events": paths.EVENTS, "hourly": paths.HOURLY}
        return Job(
            "icubench.hourly.jobs.resample",
            tables | {"about": paths.ABOUT_DATASET, "quality": paths.QUALITY, "coverage": paths.COVERAGE},
            ResampleSpec(name=dataset, source=data.spec.source, choices=data.choices),
            needs={"staged": self.extract(dataset)["staged"]},
            code=[adapter_of(data.spec.source), layout.CONCEPTS / "ranges.yaml"],
            variables=data.for_events(data.variables),
            resources=resources.of("shards", data.size_mb, data.shard_threads),
        )

    @job
    def sofa(self, dataset: str) -> Job:
        data = self.dataset(dataset)
        if data.spec.source != "mimic_iv":
            raise InputError(f"dataset {dataset} has no sofa.parquet: mimic-code's SOFA is defined on MIMIC-IV only.")
        return Job(
            "icubench.tasks.dos.jobs.write_sofa",
            {"sofa": paths.SOFA},
            needs={"staged": self.extract(dataset)["staged"]},
            variables=data.for_staging(BUNDLED),
            resources=resources.of("shards", data.size_mb, data.shard_threads),
        )
