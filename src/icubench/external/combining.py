"""`icubench combine`: several sites' summaries as one random-effects meta-analysis."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from icubench.config.packs import NOTICE
from icubench.core.errors import InputError
from icubench.core.schemas import HORIZON
from icubench.core.tables import write_csv
from icubench.evaluation import meta
from icubench.evaluation.headline import at_horizon
from icubench.external.summary import SiteResult, read_summary
from icubench.report import forest
from icubench.report.blocks import METRIC_NAMES, Figure, Page, Section, Table, interval
from icubench.report.writing import write_pages

POOLED = "pooled"
TABLE = "combined.csv"
_NAMES = ("task", "model", "method", "metric", "site")
_OF_THE_POOL = ("sites", "tau", "i2", "prediction_low", "prediction_high")


@dataclass(frozen=True)
class Analysis:
    """One method of one model on one task, at each site that ran it."""

    results: list[SiteResult]

    @property
    def metrics(self) -> list[str]:
        return [name for name in meta.SCALES if any(name in each.metrics for each in self.results)]

    def estimates(self, metric: str) -> dict[str, meta.Estimate]:
        """Of the sites that give an interval."""
        found = {each.site: each.metrics[metric] for each in self.results if metric in each.metrics}
        return {
            site: (each.value, each.low, each.high)
            for site, each in found.items()
            if each.low is not None and each.high is not None
        }

    def pooled(self, metric: str) -> meta.Pooled | None:
        return meta.pool(metric, list(self.estimates(metric).values()))

    def rows(self) -> list[dict[str, Any]]:
        names = self.results[0].model_dump(include={"task", HORIZON, "model", "method"})
        rows = []
        for metric in self.metrics:
            for each in self.results:
                if metric in each.metrics:
                    rows.append(names | {"metric": metric, "site": each.site} | each.metrics[metric].model_dump())
            if pooled := self.pooled(metric):
                rows.append(names | {"metric": metric, "site": POOLED} | vars(pooled))
        return rows


def _require_alike(by_file: dict[Path, list[SiteResult]]) -> None:
    owners: dict[str, Path] = {}
    ids: dict[tuple[str, str], tuple[str, Path]] = {}
    first, *_ = by_file
    asked = {(each.task_id, each.model_id) for each in by_file[first]}
    for path, results in by_file.items():
        for each in results:
            if each.site == POOLED or owners.setdefault(each.site, path) != path:
                other = "the pooled estimate" if each.site == POOLED else f"a site in {owners[each.site]}"
                raise InputError(f"{path}: '{each.site}' also names {other}. Give that site's dataset another name.")
            for what, name, own in (("task", each.task, each.task_id), ("model", each.model, each.model_id)):
                known, where = ids.setdefault((what, name), (own, path))
                if known != own:
                    raise InputError(
                        f"{path}: its {what} {name} is not the {what} of that name in {where}. "
                        "Every site must run the same pack, on the same task and protocol."
                    )
        if asked.isdisjoint((each.task_id, each.model_id) for each in results):
            raise InputError(f"{path} and {first} are of different models or tasks. Combine summaries of one pack.")


def _by_site(analysis: Analysis) -> list[dict[str, str]]:
    shown = [name for name in analysis.metrics if name in forest.DRAWN]

    def line(site: str, counts: dict[str, str], figures: dict[str, Any]) -> dict[str, str]:
        row = {"Site": site, "Patients": counts.get("patients", "")}
        row["With the outcome"] = counts.get("patients_with_the_outcome", "")
        for name in shown:
            own = figures.get(name)
            ends = {"x": own.value, "x_low": own.low, "x_high": own.high} if own else {"x": None}
            row[METRIC_NAMES[name]] = interval(ends, "x")
        return row

    rows = [line(each.site, each.counts, each.metrics) for each in analysis.results]
    return [*rows, line("Pooled", {}, {name: analysis.pooled(name) for name in shown})]


def _section(analysis: Analysis) -> Section:
    first = analysis.results[0]
    task = at_horizon(first.task, first.horizon_hours) if first.horizon_hours else first.task
    name = f"{task}-{first.model}-{first.method}"
    drawn = [metric for metric in analysis.metrics if metric in forest.DRAWN and analysis.estimates(metric)]
    figures = [
        Figure(
            f"{metric}-{name}",
            f"{task} · {first.model} · {first.method}",
            forest.chart(metric, analysis.estimates(metric), analysis.pooled(metric)),
        )
        for metric in drawn
    ]
    spread = [forest.heterogeneity_row(metric, pooled) for metric in drawn if (pooled := analysis.pooled(metric))]
    remarks = [
        {"Site": each.site, "Status": each.status, "Notes": each.notes}
        for each in analysis.results
        if each.notes or each.status != "ok"
    ]
    tables = [
        Table(f"sites-{name}", "Each site", _by_site(analysis)),
        Table(f"heterogeneity-{name}", "Between the sites", spread),
        Table(f"notes-{name}", "Notes", remarks),
    ]
    where = "all samples" if first.test_set == "all" else "the local test split"
    return Section(
        f"{task}: {first.model}, {first.method}", f"On {where} of each site. {forest.METHOD}", figures + tables
    )


def combine(summaries: Sequence[Path], out: Path) -> str:
    if len({path.resolve() for path in summaries}) < len(summaries):
        raise InputError("One summary is named twice. Name each site's once.")
    if out.exists() and any(out.iterdir()) and not (out / TABLE).exists():
        raise InputError(f"{out} holds other files. Give --out a new folder.")
    by_file = {path: read_summary(path).results for path in summaries}
    _require_alike(by_file)
    grouped = defaultdict(list)
    for each in (each for results in by_file.values() for each in results):
        grouped[each.task_id, each.horizon_hours, each.model_id, each.method].append(each)
    analyses = list(map(Analysis, grouped.values()))
    schema: dict[str, Any] = dict.fromkeys(_NAMES, pl.String) | dict.fromkeys(("value", "low", "high"), pl.Float64)
    if any(analysis.results[0].horizon_hours for analysis in analyses):
        schema[HORIZON] = pl.Int64
    schema |= dict.fromkeys(_OF_THE_POOL, pl.Float64) | {"sites": pl.Int64}
    table = pl.DataFrame([row for analysis in analyses for row in analysis.rows()], schema)
    with tempfile.TemporaryDirectory() as scratch:
        page = Page("index", "All sites", list(map(_section, analyses)))
        write_pages([page], "External validation", NOTICE, [], Path(scratch))
        write_csv(Path(scratch, TABLE), table.with_columns(pl.col(pl.Float64).round(6)))
        shutil.copytree(scratch, out, copy_function=shutil.copyfile, dirs_exist_ok=True)
    sites = {each.site for results in by_file.values() for each in results}
    with_figures = set(table["site"]) - {POOLED}
    message = f"Combined {len(with_figures)} sites in {out / TABLE}. Open {out / 'index.html'}."
    if left_out := sorted(sites - with_figures):
        message += f" These gave no figures, and that page says why: {', '.join(left_out)}."
    return message
