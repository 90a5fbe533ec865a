"""The tables that the site is built from, as they come out of the disclosure gate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import polars as pl

from icubench.config.traits import FIRST_REPEAT, MAIN_TEST_SETS
from icubench.core.files import read_json
from icubench.core.schemas import HORIZON
from icubench.evaluation.headline import at_horizon
from icubench.evaluation.results import CELL, ENTRY
from icubench.report import split_summary
from icubench.report.disclosure import CONFUSION, ROUND_TO, Disclosure, emptied
from icubench.report.points import points_of
from icubench.solvers.chart import FACT_LABELS
from icubench.specs.cohort import CohortSpec
from icubench.specs.evaluation import PagesSpec

SIZES = ("n", "positives", "patients", "positive_patients")
TEXT = (
    *(*CELL, *ENTRY, "protocol", "status", "data", "source", "history", "ranked_by", "local_model", "by", "group"),
    *("reference", "variable", "base_task"),
    *("metric", "data_version", "key", "code", "packages", "settings", *(f"other_{name}" for name in ENTRY)),
    *("answered_by", "notes", "about", "note", "sees_hour", "setting", "comparable", "adapted_from", "unit"),
)
COUNTS = (
    *(*SIZES, "rank", "tier", "stays", "onsets", "cells", "seed", "draws", "seeds", "claims"),
    *("patients_above", "patients_below", "negative_patients", *CONFUSION, "fewest_at_half"),
    *("stays_to_lead", "stays_to_lead_clearly", "stays_tried", "repeats_fitted", "local_labels", "folds"),
    *(HORIZON, "censored", "repeats", "fits"),
)
_OTHER_LABELS = FACT_LABELS | {"age": "Age", "sex": "Sex"}
TINY_PATIENTS = 100
TINY_POSITIVE_PATIENTS = 20

IS_LOCAL = (pl.col("trained_on") == pl.col("dataset")) | (pl.col("trained_on") == "none")
VARIES = pl.col("auroc") != 0.5  # a constant score has no curve
_METHOD = pl.col("method").str.strip_suffix("+recalibrated")
IS_FITTED = _METHOD.is_in(["supervised", "recalibrated", "outside", "pretrained", "formula", "adapted"])
IS_LLM = ~IS_FITTED & pl.col("calls_per_sample").ne_missing(0)  # the controls call no model
IS_EXTERNAL = _METHOD.is_in(["pretrained", "formula"])
_METHOD_OF_A_TASK = ("task", "dataset", *ENTRY)
IS_NUMBER = pl.col("is_number")
IS_RECALIBRATED = pl.col("method").str.ends_with("recalibrated")
NAME = pl.concat_str(
    "model",
    pl.when(pl.col("method") != "supervised").then(pl.format(" · {}", "method")),
    pl.when(~IS_LOCAL).then(pl.format(" from {}", "trained_on")),
    ignore_nulls=True,
).alias("name")
FAMILY = (
    pl.when(IS_LLM)
    .then(pl.lit("LLM"))
    .when(~IS_FITTED)
    .then(pl.lit("Control, no LLM"))
    .when(_METHOD == "outside")
    .then(pl.lit("Made elsewhere"))
    .when(_METHOD == "adapted")
    .then(pl.lit("Adapted"))
    .when(IS_EXTERNAL | (pl.col("trained_on") == "none"))
    .then(pl.lit("Transferred"))
    .when(IS_LOCAL)
    .then(pl.lit("Fitted here"))
    .when(pl.col("trained_on").str.split("+").list.contains(pl.col("dataset")))
    .then(pl.lit("Pooled"))
    .otherwise(pl.lit("Transferred"))
).alias("family")


def _task_of(row: dict[str, Any]) -> str:
    return at_horizon(row["task"], row[HORIZON]) if row.get(HORIZON) else str(row["task"])


def read_table(path: Path) -> pl.DataFrame:
    """On the site, each horizon of a time to an event is a task of its own."""
    table = pl.read_csv(path, infer_schema=False, glob=False)
    if HORIZON in table.columns:
        table = table.with_columns(
            base_task="task", task=pl.Series(map(_task_of, table.select("task", HORIZON).to_dicts()), dtype=pl.String)
        )
    elif "task" in table.columns:
        table = table.with_columns(base_task="task")
    numbers = [name for name in table.columns if name not in (*TEXT, "collapsed")]
    return table.with_columns(pl.col(name).cast(pl.Int64 if name in COUNTS else pl.Float64) for name in numbers)


@dataclass(frozen=True)
class Inputs:
    tables: Path
    cells: Sequence[CohortSpec]
    configured: dict[str, dict[str, str]]  # each dataset's access and protocol
    min_group: int
    seed: int
    umap: bool
    papers: Sequence[str] = ()  # whose figures and tables are wanted
    columns: Sequence[str] = ()  # the metrics of a task's table of results
    labels: Mapping[str, str] = field(default_factory=dict)  # of the variables

    @classmethod
    def from_spec(cls, spec: PagesSpec, tables: Path) -> Self:
        return cls(
            tables,
            spec.cells,
            spec.datasets,
            spec.min_group,
            spec.seed,
            spec.umap,
            spec.papers,
            spec.columns,
            spec.labels,
        )

    def data_folder(self, dataset: str) -> Path:
        return self.tables.parent / "data" / dataset

    @cached_property
    def datasets(self) -> dict[str, dict[str, Any]]:
        """Each dataset that was extracted, with its source, version, protocol and access."""
        names = dict.fromkeys(cell.dataset for cell in self.cells)
        return {name: read_json(self.data_folder(name) / "dataset.json") | self.configured[name] for name in names}

    def is_synthetic(self, dataset: str) -> bool:
        return self.configured[dataset]["access"] == "synthetic"

    @cached_property
    def split_sizes(self) -> pl.DataFrame:
        sources = {name: about["source"] for name, about in self.datasets.items()}
        return split_summary.split_sizes(self.tables.parent / "data", self.cells, sources)

    @cached_property
    def disclosure(self) -> Disclosure:
        restricted = (name for name, about in self.configured.items() if about["access"] == "restricted")
        counted = (
            (self.split_sizes, list(split_summary.COUNTS)),
            (read_table(self.tables / "leaderboard.csv"), SIZES),
        )
        hidden = (
            table.filter(pl.any_horizontal(pl.col(columns).is_between(1, self.min_group - 1)))["dataset"]
            for table, columns in counted
        )
        return Disclosure(self.min_group, frozenset(restricted), frozenset(name for names in hidden for name in names))

    def table(self, name: str) -> pl.DataFrame:
        """A table without the rows of test sets whose figures are withheld."""
        if name not in self._read:
            table = read_table(self.tables / f"{name}.csv")
            self._read[name] = table.join(self.board.filter("withheld"), on=CELL, how="anti", maintain_order="left")
        return self._read[name]

    @cached_property
    def _read(self) -> dict[str, pl.DataFrame]:
        return {}

    def label_of(self, variable: str) -> str:
        return self.labels.get(variable) or _OTHER_LABELS.get(variable) or variable

    @cached_property
    def board(self) -> pl.DataFrame:
        table = read_table(self.tables / "leaderboard.csv").with_columns(withheld=self.disclosure.is_small())
        table = table.drop("score", "score_low", "score_high")  # a copy would pass the gate that its metric does not
        figures = [name for name in table.columns if name not in (*TEXT, *SIZES, "withheld")]
        confusion = read_table(self.tables / "confusion.csv").select(*CELL, *ENTRY, *CONFUSION, "fewest_at_half")
        table = self.disclosure.board(table.join(confusion, on=CELL + ENTRY, how="left", maintain_order="left"), CELL)
        notes = [text and self.disclosure.text(text, name) for text, name in table.select("notes", "dataset").rows()]
        table = table.with_columns(notes=pl.Series(notes, dtype=pl.String))
        withheld = pl.col("withheld")
        # Beside the size of a withheld test set, its positives could tell every outcome.
        table = emptied(table, ["positives"], withheld & pl.col("dataset").is_in(list(self.disclosure.restricted)))
        tiny = (pl.col("patients") < TINY_PATIENTS) | (pl.col("positive_patients") < TINY_POSITIVE_PATIENTS)
        return table.with_columns(
            *(pl.when(~withheld).then(name).alias(name) for name in figures),
            NAME,
            FAMILY,
            is_number=pl.col("task").is_in([cell.task for cell in self.cells if cell.type == "number"]),
            status=pl.when(withheld).then(pl.lit("withheld: too few patients")).otherwise("status"),
            tiny=tiny.fill_null(False),
        )

    @cached_property
    def main(self) -> pl.DataFrame:
        """Each cell's rows on its main test set: full, else small (only LLMs were run), or locked."""
        has_full = (pl.col("test_set") == "full").any().over("task", "dataset")
        return self.board.filter(
            pl.col("test_set").is_in(MAIN_TEST_SETS) | ((pl.col("test_set") == "small") & ~has_full)
        )

    @cached_property
    def compared(self) -> pl.DataFrame:
        """The main rows, those of each narrower test set that has a further method, and all samples' of a pack."""
        found = [self.main, self.board.filter(IS_EXTERNAL, test_set="all")]
        for name in (FIRST_REPEAT, "small"):
            found.append(self.board.filter(test_set=name).join(pl.concat(found), on=_METHOD_OF_A_TASK, how="anti"))
        return self.board.join(pl.concat(found), on=CELL, how="semi", maintain_order="left")

    def naming(self, rows: pl.DataFrame) -> tuple[str, str]:
        """For a figure of one task, dataset and test set: the end of its file's name, and the start of its title."""
        task, dataset, test_set = rows.select(CELL).row(0)
        is_main = len(self.main.filter(task=task, dataset=dataset, test_set=test_set)) > 0
        name = f"{task}-{dataset}" if is_main else f"{task}-{dataset}-{test_set}"
        return name, f"{task} · {dataset}"

    @cached_property
    def subgroups(self) -> pl.DataFrame:
        return self.disclosure.subgroups(self.table("subgroups"), (*CELL, *ENTRY, "by")).with_columns(NAME)

    @cached_property
    def day_zero(self) -> pl.DataFrame:
        return self._with_rounded_stays(
            self.table("day_zero"), ["stays"], pl.col("stays").max().over(*CELL, "local_model")
        )

    @cached_property
    def crossings(self) -> pl.DataFrame:
        columns = ["stays_to_lead", "stays_to_lead_clearly", "stays_tried"]
        return self._with_rounded_stays(self.table("day_zero_crossover"), columns, pl.col("stays_tried"))

    def _with_rounded_stays(self, table: pl.DataFrame, columns: list[str], last: pl.Expr) -> pl.DataFrame:
        """A curve's last point is all of the training stays, which is a count like any other."""
        rounds = pl.col("dataset").is_in([name for name in self.configured if self.disclosure.rounds(name)])
        rounded = (last + ROUND_TO // 2) // ROUND_TO * ROUND_TO
        table = table.filter(~rounds | (last >= self.min_group))
        return table.with_columns(
            pl.when(rounds, pl.col(name) == last).then(rounded).otherwise(name).alias(name) for name in columns
        )

    @cached_property
    def _bins(self) -> dict[tuple[str, ...], dict[str, Any]]:
        stored = read_json(self.tables / "score_bins.json")
        return {(_task_of(each), *(each[name] for name in CELL[1:] + ENTRY)): each["bins"] for each in stored}

    @cached_property
    def external(self) -> dict[tuple[str, ...], dict[str, Any]]:
        """What is known of each row of a model from elsewhere: what it is, what it lacks here, and the drift."""
        found = {}
        for each in read_json(self.tables / "external.json"):
            drift = [row | {"here": self.disclosure.distribution(row["here"])} for row in each["drift"]]
            found[_task_of(each), *(each[name] for name in CELL[1:] + ENTRY)] = each | {"drift": drift}
        return found

    def of_the_type(self, row: dict[str, Any], name: Literal["observed", "incidence"]) -> list[dict[str, Any]]:
        """A row's bins of a number, or its curves of a time, that hold enough patients."""
        found = self._bins.get(tuple(row[key] for key in CELL + ENTRY), {}).get(name, [])
        return [each for each in found if each["patients"] >= self.min_group and not row["withheld"]]

    def points(self, row: dict[str, Any], of: Literal["risk", "rank"]) -> pl.DataFrame:
        """Of one leaderboard row's curves. Each pools enough patients."""
        bins = self._bins[tuple(row[name] for name in CELL + ENTRY)]
        dataset = row["dataset"]

        def is_large_enough(joined: pl.DataFrame) -> bool:
            return self.is_synthetic(dataset) or self.disclosure.is_large_enough(joined, dataset)

        return points_of(bins.get(of, bins["risk"]), bins["edges"], is_large_enough)

    def marks(self, rows: pl.DataFrame) -> list[str]:
        marks = []
        if any(map(self.is_synthetic, rows["dataset"])):
            marks.append("synthetic")
        if "tiny" in rows.columns and rows["tiny"].any():
            marks.append("tiny test set")
        sets = sorted(set(rows["test_set"])) if "test_set" in rows.columns else []
        return marks + [f"test set: {name}" for name in sets]


def by(table: pl.DataFrame, *columns: str) -> list[tuple[tuple[Any, ...], pl.DataFrame]]:
    return list(table.partition_by(*columns, as_dict=True).items())
