"""Each dataset: who is in it, how it is split, and what to be wary of."""

from typing import Any

import polars as pl

from icubench.report import charts
from icubench.report.blocks import Figure, Section, Table
from icubench.report.cohorts import cohort_sizes
from icubench.report.disclosure import ROUND_TO
from icubench.report.inputs import Inputs
from icubench.report.split_summary import split_count

_SIZES = ("stays", "patients", "cases", "positive_samples", "negative_samples")


def _quality(inputs: Inputs, dataset: str) -> list[Any]:
    folder = inputs.data_folder(dataset)
    if not (folder / "coverage.csv").exists():
        return []
    stays = pl.scan_parquet(folder / "stays.parquet", glob=False).select(pl.len()).collect().item()
    coverage = pl.read_csv(folder / "coverage.csv", glob=False).sort(
        "stays_share", descending=True, maintain_order=True
    )
    common = pl.col("stays_share") * stays >= inputs.min_group
    step = (
        max(0.01, ROUND_TO / max(inputs.disclosure.shown(stays, dataset), 1))
        if inputs.disclosure.rounds(dataset)
        else 0.01
    )
    share = ((pl.col("stays_share") / step).round() * step).clip(upper_bound=1)
    shown = coverage.with_columns(stays_share=pl.when(common).then(share))
    shown = shown.with_columns(variable=pl.Series(map(inputs.label_of, shown["variable"]), dtype=pl.String))
    chart = charts.bars(shown, "variable", "stays_share", "Stays measured")
    warned = coverage.filter(pl.col("warning").cast(pl.String).str.len_chars() > 0)
    # A warning may quote the median, which for a rare variable is one patient's value.
    rare = pl.when(common | (pl.col("stays_share") == 0)).then("warning").otherwise(pl.lit("see coverage.csv"))
    warned = warned.with_columns(variable=pl.Series(map(inputs.label_of, warned["variable"]), dtype=pl.String))
    warnings = warned.group_by(Warning=rare, maintain_order=True).agg(Variables=pl.col("variable").str.join(", "))
    dropped = (
        pl.read_csv(folder / "quality.csv", glob=False).group_by("reason").agg(pl.col("rows").cast(pl.Int64).sum())
    )
    reasons = [
        {"Reason": reason, "Rows": inputs.disclosure.count(rows, dataset)}
        for reason, rows in dropped.sort("rows", "reason", descending=True).iter_rows()
    ]
    return [
        Figure(
            f"coverage-{dataset}",
            f"{dataset}: coverage of each variable",
            chart,
            ["synthetic"] if inputs.is_synthetic(dataset) else [],
        ),
        Table(f"warnings-{dataset}", "Quality warnings", warnings.to_dicts()),
        Table(f"dropped-{dataset}", "Raw rows by what became of them", reasons),
    ]


def sections(inputs: Inputs) -> list[Section]:
    sizes = inputs.split_sizes
    result = []
    for dataset, about in inputs.datasets.items():
        splits = [
            {"Task": row["task"], "Split": row["split"]}
            | {name.replace("_", " ").capitalize(): split_count(inputs.disclosure, row, name) for name in _SIZES}
            for row in sizes.filter(dataset=dataset).to_dicts()
        ]
        blocks = [
            Table(f"table1-{dataset}", "Cohorts", cohort_sizes(inputs, dataset)),
            Table(f"splits-{dataset}", "Splits", splits),
            *_quality(inputs, dataset),
        ]
        text = f"{inputs.disclosure.text(about['version'], dataset)}, under the {about['protocol']} protocol."
        result.append(Section(dataset, text, blocks))
    return result
