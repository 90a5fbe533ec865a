"""The user's own variables: which ones some SQL needs, where each lies, and its job."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter

from icubench.config.datasets import DatasetSpec
from icubench.config.reading import named_files
from icubench.config.sources import DATABASES, adapter_of, stager_of
from icubench.config.tables import DATASET, OwnTables, of_dataset
from icubench.config.variables import VARIABLES, file_of, named_by, needs, read_as, source_variables_of, with_needs
from icubench.core import paths
from icubench.core.errors import InputError, nearest
from icubench.core.variables import BEYOND_PULSE, BUNDLED, STATIC
from icubench.plan import binding, resources
from icubench.plan.data import DataPlan
from icubench.run.job import Job, Output, job
from icubench.sources.layout import check_items
from icubench.specs.data import OwnVariableSpec

_NUMBERS = ("INT", "DOUBLE", "FLOAT", "DECIMAL")


def _own() -> list[str]:
    return [name for name in VARIABLES if name not in BUNDLED]


def _check_sql(name: str, tables: OwnTables) -> None:
    variable = VARIABLES[name]
    where = f"{file_of(name)}, 'sql'"
    binding.require_files(tables, file_of(name))
    if not tables:  # a table of the user's may have a `variable` of its own
        binding.require_known_variables(str(variable.sql), where)
    if not (given := binding.columns(str(variable.sql), where, [*BUNDLED, *needs(name)], tables)):
        return
    time = "hour" if "hour" in given and "minute" not in given else "minute"
    if not {"stay_id", "value", time} <= given.keys():
        raise InputError(f"{where} gives {', '.join(given)}. Name its columns stay_id, value, and minute or hour.")
    usable = ["stay_id", "value", time, "known_minute"]
    if variable.span:
        usable.append("end_minute")
    for column, kind in given.items():
        if column not in usable:
            remedy = "Add 'span' to the file, or remove it" if column == "end_minute" else "Remove it"
            raise InputError(f"{where} gives the column {column}, which has no use. {remedy}.")
        is_number = kind != "INTERVAL" and "[" not in kind and any(part in kind for part in _NUMBERS)
        if column != "stay_id" and not is_number and (column, kind) != ("value", "BOOLEAN"):
            raise InputError(f"{where}: {column} is of type {kind}. Make it a number.")


class VariablePlan(DataPlan):
    def __init__(self, datasets: list[DatasetSpec]) -> None:
        super().__init__(datasets)
        try:
            TopologicalSorter({name: needs(name) for name in _own()}).prepare()
        except CycleError as error:
            circle = error.args[1]
            raise InputError(
                f"{file_of(circle[0])}: {' needs '.join(reversed(circle))}. Write one of them out."
            ) from None
        for name in _own():
            for source, rules in (VARIABLES[name].items or {}).items():
                check_items(source, name, rules)
            if VARIABLES[name].sql and not VARIABLES[name].tables:
                _check_sql(name, {})

    def are_distinct(self, datasets: Sequence[str]) -> bool:
        """Whether they hold different stays, whose ids may collide."""
        return not all(self.have_the_same_files(datasets[0], other) for other in datasets[1:])

    def _tables(self, dataset: str, name: str) -> OwnTables:
        variable = VARIABLES[name]
        for table, each in variable.tables.items():
            if DATASET not in each.file and not variable.datasets and self.are_distinct(list(self._datasets)):
                raise InputError(binding.whose_ids(file_of(name), f"tables.{table}", dataset))
        tables = of_dataset(variable.tables, dataset)
        if tables:
            _check_sql(name, tables)
        return tables

    def _stored_apart(self, dataset: str, names: Iterable[str]) -> list[str]:
        return [name for name in names if name not in (*self._datasets[dataset].variables, *STATIC)]

    def user_variables(self, dataset: str, sql_texts: Iterable[str]) -> list[str]:
        """Those that some SQL names, and that have a job of their own in this dataset."""
        return self._stored_apart(dataset, sorted({name for text in sql_texts for name in named_by(text)}))

    @cache
    def available(self, dataset: str) -> list[str]:
        """The variables beyond PULSE's, the user's own too, less those that the dataset is known to lack."""
        data = self._datasets[dataset]
        given = [] if data.spec.source == "yaib" else list(BEYOND_PULSE)
        if data.own and data.own.variables is not None:
            given = data.own.variables
        return [*given, *(name for name in self._stored_apart(dataset, _own()) if self._can_have(dataset, name))]

    def _can_have(self, dataset: str, name: str) -> bool:
        if self._datasets[dataset].own and any(name in source_variables_of(each) for each in named_files("sources")):
            return False  # it is another source's
        return not any(self._lacking(dataset, each) for each in self._stored_apart(dataset, with_needs([name])))

    def variable_outputs(self, dataset: str, name: str) -> tuple[Output, Output]:
        """Where its events and its hourly column are."""
        made_by = self.variable(dataset, name) if self._stored_apart(dataset, [name]) else self.resample(dataset)
        return made_by["events"], made_by["hourly"]

    def _lacking(self, dataset: str, name: str) -> str | None:
        data = self._datasets[dataset]
        variable = VARIABLES[name]
        if variable.sql or variable.sum_of or variable.score:
            return None if dataset in (variable.datasets or [dataset]) else "its 'datasets' does not list this one"
        if data.spec.source in DATABASES and not VARIABLES[name].items_of(data.spec.source):
            return f"{file_of(name)} has no 'items.{data.spec.source}'"
        if data.mapping and name not in data.mapping.variables:
            return "its mapping does not name it under 'variables'"
        if data.own and data.own.variables is not None:
            return "its source's file does not name it under 'variables'"
        return "a YAIB cohort holds only PULSE's variables" if data.spec.source == "yaib" else None

    @job
    def variable(self, dataset: str, variable: str) -> Job:
        data = self.dataset(dataset)
        name = variable
        if name not in self._stored_apart(dataset, _own()):
            cause = "has no file in config/variables/"
            if name in VARIABLES:
                cause = "is in the dataset's own events and hourly table"
            raise InputError(f"The variable {name} {cause}. {nearest(name, _own()) if _own() else ''}")
        own = VARIABLES[name]
        lacking = self._lacking(dataset, name)
        reads_raw = not (own.sql or own.sum_of or own.score or lacking)
        tables = {} if lacking else self._tables(dataset, name)
        items = {source: rules for source, rules in (own.items or {}).items() if source == data.spec.source}
        unread = {"label": "", "plausible": (-math.inf, math.inf), "datasets": None}
        others = self._stored_apart(dataset, needs(name))
        read = (*data.variables, name, *with_needs(others))
        return Job(
            "icubench.hourly.user_variables.build",
            {"events": paths.VARIABLE_EVENTS, "hourly": paths.VARIABLE_HOURLY, "quality": paths.VARIABLE_QUALITY},
            OwnVariableSpec(
                name=name,
                file=f"config/variables/{file_of(name).name}",
                variable=own.model_copy(update=unread | {"items": items, "tables": tables}),
                choices=data.choices,
                needs=others,
                extract=data.extract_spec if reads_raw else None,
                lacking=lacking,
            ),
            needs={
                "dataset": self.resample(dataset).each("stays", "events", "hourly", "about"),
                "variables": [each for other in others for each in self.variable_outputs(dataset, other)],
                "raw": self.raw(dataset) if reads_raw else [],
            },
            code=[stager_of(data.spec.source), adapter_of(data.spec.source), *data.users_code] if reads_raw else [],
            files=[*(data.raw_files if reads_raw else []), *(each.path for each in tables.values())],
            settings=(read_as(name), data.mapping and data.mapping.narrowed(name).model_dump()),
            opens=data.settings_files,
            variables=data.for_events(read) | data.for_staging(read),
            places=data.places,
            resources=resources.of("shards", data.size_mb, data.shard_threads),
        )
