"""One task on one dataset: who leads, whether the risks can be believed, for whom a model works, and what it uses."""

import polars as pl

from icubench.core.schemas import HORIZON
from icubench.report.blocks import Page, Section, Table
from icubench.report.flow import cohort_flow
from icubench.report.inputs import Inputs
from icubench.report.pages import numbers_and_times, ranking, risks, subgroups, variables
from icubench.report.table_one import table_one
from icubench.specs.cohort import CohortSpec


def _cohort(inputs: Inputs, cell: CohortSpec) -> Section:
    title = f"Table 1 for {cell.task} on {cell.dataset}, in stays"
    table = Table(f"table1-{cell.dataset}-{cell.task}", title, table_one(inputs, cell))
    text = "Each step's stays and samples, and then their characteristics by outcome and by split."
    return Section("Who is in the cohort?", text, [cohort_flow(inputs, cell), table])


def page(inputs: Inputs, cell: CohortSpec) -> Page:
    rows = inputs.compared.filter(base_task=cell.task, dataset=cell.dataset)
    # The charts of a time to an event are those of its last horizon.
    charted = rows.filter(pl.col(HORIZON) == cell.horizons[-1]) if cell.horizons and len(rows) else rows
    sections = [ranking.section(inputs, rows, cell.type)]
    if cell.type == "number":
        sections.append(numbers_and_times.of_a_number(inputs, rows))
    else:
        of_a_time = numbers_and_times.of_a_time(inputs, rows) if cell.horizons and len(rows) else []
        sections += risks.sections(inputs, rows, charted, of_a_time)
    sections += [
        subgroups.section(inputs, rows, charted),
        variables.importance(inputs, charted),
        variables.drift(inputs, charted),
        _cohort(inputs, cell),
    ]
    heading = f"{cell.task} · {cell.dataset}"
    return Page(f"task {heading}", heading, sections, is_in_menu=False)
