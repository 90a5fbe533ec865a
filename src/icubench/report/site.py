"""The site: an overview, a page for each task on each dataset, and the pages that look across them."""

from pathlib import Path

import polars as pl

from icubench.core.files import atomic
from icubench.core.schemas import HORIZON
from icubench.core.tables import write_csv
from icubench.evaluation.results import CELL, ENTRY
from icubench.report.blocks import METRIC_NAMES, Page
from icubench.report.inputs import Inputs
from icubench.report.pages import checklist, data, dos, leaderboard, llms, overview, papers, provenance, task, transfer
from icubench.report.writing import write_pages
from icubench.specs.evaluation import PagesSpec


def pages(inputs: Inputs) -> list[Page]:
    of_tasks = [task.page(inputs, cell) for cell in inputs.cells]
    return [
        Page("index", "Overview", overview.sections(inputs, of_tasks)),
        *of_tasks,
        Page("leaderboard", "All rows", leaderboard.sections(inputs)),
        Page("transfer", "A new hospital", transfer.sections(inputs)),
        Page("llms", "LLMs", llms.sections(inputs)),
        Page("dos", "MIMIC-DOS", dos.sections(inputs)),
        Page("data", "Data", data.sections(inputs)),
        Page("papers", "Papers", papers.sections(inputs)),
        Page("checklist", "Checklist", checklist.sections(inputs)),
        Page("provenance", "Provenance", provenance.sections(inputs)),
    ]


def _shareable(inputs: Inputs) -> pl.DataFrame:
    """The leaderboard's figures, as far as they pass the gate, with three digits and no exact count."""
    board = inputs.board.with_columns(task="base_task")
    names = [name + end for name in METRIC_NAMES for end in ("", "_low", "_high") if name + end in board.columns]
    named = board.select(*CELL, pl.col(f"^{HORIZON}$"), *ENTRY, "rank", "tier", "ranked_by", "status", "notes")
    return named.hstack(board.select(pl.col(names).round(3)))


def write_site(inputs: Inputs, title: str, folder: Path) -> None:
    footer = (
        f"Aggregates only. Groups of under {inputs.min_group} patients are suppressed, and the other counts of their "
        "dataset, like all counts from restricted data, are rounded. For research, not patient care."
    )
    synthetic = [name for name in inputs.datasets if inputs.is_synthetic(name)]
    with atomic(folder) as partial:
        write_pages(pages(inputs), title, footer, synthetic, partial)
        write_csv(partial / "leaderboard.csv", _shareable(inputs))


def write_report(spec: PagesSpec, tables: Path, index: Path) -> None:
    write_site(Inputs.from_spec(spec, tables), spec.title, index.parent)
