"""A cohort's flow diagram: what each step kept and left out, and then the sets that are drawn from the cohort."""

import textwrap
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import polars as pl

from icubench.core.files import read_json
from icubench.report.blocks import Flow
from icubench.report.inputs import Inputs
from icubench.specs.cohort import CohortSpec

# In pixels.
WIDTH = 380
LINE = 14
GAP = 10
LETTER = 6.1
_SETS = {"train": "Training", "val": "Validation", "test": "Test"}
_SUBSETS = ("pool, positive", "locked", "training and validation")  # rows of attrition.csv that exclude nothing
_Counts = tuple[int | None, int | None]  # stays and samples


def _sets(samples: pl.LazyFrame, has_locked_set: bool) -> dict[str, tuple[int, ...]]:
    """Stays, samples and positive samples, then the patients in all and those with the outcome."""
    split = pl.col("split")
    rules = {title: split == name for name, title in _SETS.items()}
    if "fold" in samples.collect_schema():
        rules = {"Cross-validation, which tests each sample once": pl.lit(True)}
    elif has_locked_set:
        rules["Test set 'locked', with balanced classes"] = rules.pop("Test")
        rules["Test set 'pool': all but the patients of training and validation"] = pl.col("in_pool_test")
    if samples.collect_schema()["label"].is_float():  # a number has no classes
        samples = samples.with_columns(label=0)
    patients = pl.col("patient_id")
    counts = [pl.col("stay_id").n_unique(), pl.len(), pl.col("label").sum(), patients.n_unique()]
    counts.append(patients.filter(label=1).n_unique().alias("cases"))
    return {title: samples.filter(rule).select(counts).collect().row(0) for title, rule in rules.items()}


def cohort_flow(inputs: Inputs, cell: CohortSpec) -> Flow:
    folder = inputs.data_folder(cell.dataset) / cell.task
    has_locked_set = cell.traits.has_own_split
    steps = pl.read_csv(folder / "attrition.csv", glob=False).select("step", "stays", "samples")
    if has_locked_set:
        steps = steps.filter(~pl.col("step").is_in(_SUBSETS))
        steps = steps.with_columns(pl.col("step").replace("pool", "no overlap with an earlier sample"))
    kept: list[_Counts] = steps.drop("step").rows()
    lost = [
        tuple(None if a is None or b is None else max(a - b, 0) for a, b in zip(*pair, strict=True))
        for pair in pairwise(kept)
    ]
    sets = _sets(pl.scan_parquet(folder / "samples.parquet", glob=False), has_locked_set)
    rules = inputs.disclosure.beside([each for row in (*kept, *lost, *sets.values()) for each in row], cell.dataset)

    def said(counts: tuple[int | None, ...]) -> str:
        named = zip(counts, ("stays", "samples"), strict=True)
        return ", ".join(f"{rules.count(count, cell.dataset)} {unit}" for count, unit in named if count is not None)

    def said_of_set(stays: int, samples: int, positive: int, patients: int, cases: int) -> str:
        if cell.type == "number":
            return said((stays, samples))
        if rules.tells_outcomes(cases, patients, cell.dataset) or rules.tells_outcomes(
            patients - cases, patients, cell.dataset
        ):
            return said((stays, samples))
        return f"{said((stays, samples))}, {rules.count(positive, cell.dataset, cases)} positive"

    # Where counts are rounded, a step that left out nothing must look like one that left out a few.
    left_out = ["", *(said(row) if any(row) or rules.rounds(cell.dataset) else "" for row in lost)]
    return Flow(
        f"flow-{cell.task}-{cell.dataset}",
        f"Cohort flow: {cell.task} · {cell.dataset}",
        list(zip(steps["step"], map(said, kept), left_out, strict=True)),
        [(title, said_of_set(*counts)) for title, counts in sets.items()],
        rules.text(str(read_json(folder / "split.json").get("temporal") or ""), cell.dataset),
        ["synthetic"] if inputs.is_synthetic(cell.dataset) else [],
    )


@dataclass
class Drawing:
    """What assets/flow.svg draws, laid out from the top down."""

    width: int = WIDTH
    height: int = 4
    texts: list[dict[str, Any]] = field(default_factory=list)
    boxes: list[tuple[int, int, int, int, bool]] = field(default_factory=list)
    arrows: list[str] = field(default_factory=list)

    def write(self, text: str, x: int, letter: float = LETTER, **style: str) -> None:
        printable = "".join(each if each.isprintable() else " " for each in text)
        for line in textwrap.wrap(printable, int((WIDTH - x - 10) / letter)):
            self.height += LINE
            attributes = {name.replace("_", "-"): value for name, value in style.items()}
            self.texts.append({"x": x, "y": self.height, "words": line, "style": attributes})

    def box(self, x: int, text: str, counts: str, is_left_out: bool = False) -> tuple[int, int]:
        """Its top and its bottom."""
        top = self.height = self.height + GAP
        self.height += 1
        if is_left_out:
            self.write(f"{text}: {counts}", x + 8, fill="#55626f")
        else:
            self.write(text, x + 8)
            self.write(counts, x + 8, font_weight="bold")
        self.height += 7
        self.boxes.append((x, top, WIDTH - x - 4, self.height - top, is_left_out))
        return top, self.height


def draw(flow: Flow) -> Drawing:
    drawing = Drawing()
    above = 0
    drawing.write(flow.title, 4, 7.2, font_size="13", font_weight="bold")
    drawing.write(", ".join(flow.marks).upper(), 4, fill="#a34400", font_weight="bold")
    for step, kept, left_out in flow.steps:
        if left_out:
            drawing.arrows.append(f"M30 {sum(drawing.box(90, 'Left out', left_out, True)) // 2}H90")
        elif above:
            drawing.height += 8
        top, bottom = drawing.box(4, step[:1].upper() + step[1:], kept)
        if above:
            drawing.arrows.append(f"M30 {above}V{top}")
        above = bottom
    drawing.height += 4
    drawing.write("Drawn from this cohort:", 60, font_style="italic")
    for name, counts in flow.sets:
        drawing.arrows.append(f"M30 {above}V{sum(drawing.box(60, name, counts)) // 2}H60")
    drawing.height += 4
    drawing.write(flow.note, 4, fill="#55626f")
    drawing.height += 8
    return drawing
