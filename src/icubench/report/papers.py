"""The papers' figures and tables from our rows, with the published values beside them as `paper_` columns."""

from pathlib import Path

import polars as pl

from icubench.config.reading import read_yaml
from icubench.core.tables import write_csv
from icubench.report.inputs import IS_LLM, IS_LOCAL, IS_RECALIBRATED, Inputs
from icubench.specs.evaluation import PagesSpec

PUBLISHED = Path(__file__).parent / "assets" / "published.yaml"
TITLES = {
    "pulse_figure2": "PULSE, Figure 2: AUROC of each model's best method",
    "pulse_figure3": "PULSE, Figure 3: AUROC of each method, averaged over LLMs",
    "pulse_figure4": "PULSE, Figure 4: transfer",
    "pulse_figure5": "PULSE, Figure 5: throughput, cost and performance",
    "pulse_figure12": "PULSE, Figure 12: tokens and seconds per sample",
    "pulse_figure14": "PULSE, Figure 14: system messages",
    "pulse_figure26": "PULSE, Figure 26: AUPRC of each model's best method",
    "pulse_figure27": "PULSE, Figure 27: AUROC of every method",
    "pulse_figure28": "PULSE, Figure 28: AUPRC of every method",
    "pulse_table8": "PULSE, Table 8: cohorts",
    "care_table1": "CARE, Table 1: workflows",
    "care_table2": "CARE, Table 2: ablations",
    "care_table4": "CARE, Table 4: single pass",
}
CARE_RATES = ("tpr", "tnr", "balanced_accuracy", "g_mean", "mcc")


def with_system_message(llms: pl.DataFrame) -> pl.DataFrame:
    """The rows of methods that ran under more than one system message, with SM1 to SM5 as a column."""
    number = pl.col("method").str.extract(r"_sm(\d)$").fill_null("2")
    rows = llms.with_columns(system_message="SM" + number, prompt=pl.col("method").str.replace(r"_sm\d$", ""))
    return rows.filter(pl.col("system_message").n_unique().over("model", "prompt") > 1)


def _with_overall(rows: pl.DataFrame, per: str, metric: str = "auroc") -> pl.DataFrame:
    everywhere = {name: pl.lit("all") for name in ("task", "dataset", "source")}
    overall = rows.group_by(per).agg(pl.col(metric, "valid_rate").mean(), cells=pl.len()).with_columns(**everywhere)
    return pl.concat([rows, overall], how="diagonal").sort(
        "task", "dataset", metric, per, descending=[False, False, True, False]
    )


def _pulse(inputs: Inputs) -> dict[str, pl.DataFrame]:
    cell = ("task", "dataset", "source")
    small = inputs.board.filter(pl.col("test_set") == "small", pl.col("auroc").is_not_null(), ~IS_RECALIBRATED)
    # As in the paper, an unreadable answer is a probability of 0.5 here.
    by_their_rule = {name: f"{name}_pulse_rule" for name in ("auroc", "auroc_sd", "auprc", "mcc", "pulse_score")}
    small = small.with_columns(**by_their_rule).sort(
        *cell, "auroc", descending=[False] * 3 + [True], maintain_order=True
    )
    local = small.filter(IS_LOCAL)
    valid = pl.col("valid_rate").mean()
    llms = local.filter(IS_LLM)
    best = local.unique([*cell, "model"], keep="first", maintain_order=True)
    sources = {name: about["source"] for name, about in inputs.datasets.items()}
    transferred = small.filter(pl.col("trained_on") != pl.col("dataset"))
    transferred = transferred.with_columns(trained_source=pl.col("trained_on").replace(sources))
    costs = pl.col("auroc", "cost_per_sample", "seconds_per_sample", "tokens_per_sample", "valid_rate").mean()
    per_model = with_system_message(llms).group_by("task", "system_message", "model")
    scores = pl.col("auroc", "auprc", "mcc", "pulse_score", "valid_rate").mean()
    messages = per_model.agg(scores).group_by("task", "system_message")
    shown = ("model", "method", "auroc", "auroc_sd")
    # The paper does not name the LLM behind its few-shot values, so they stand beside our best.
    few_shot = transferred.filter(IS_LLM, method="few_shot").unique(cell, keep="first", maintain_order=True)
    transferred = pl.concat([transferred, few_shot.with_columns(model=pl.lit("best few-shot LLM"))])
    by_auprc = local.sort("auprc", descending=True, maintain_order=True).unique([*cell, "model"], keep="first")
    usage = pl.col("tokens_in_per_sample", "tokens_out_per_sample", "seconds_per_sample").mean()
    seconds = pl.col("seconds_per_sample").mean()
    throughput = pl.when(seconds > 0).then(pl.col("tokens_per_sample").mean() / seconds).alias("tokens_per_second")
    figures = {
        "pulse_figure2": _with_overall(best.select(*cell, *shown, "auprc", "valid_rate"), "model"),
        "pulse_figure3": _with_overall(llms.group_by(*cell, "method").agg(pl.col("auroc").mean(), valid), "method"),
        "pulse_figure4": transferred.select(*cell, "trained_on", "trained_source", *shown, "valid_rate"),
        "pulse_figure5": llms.group_by("model", "method")
        .agg(costs, throughput, cells=pl.len())
        .sort("model", "method"),
        "pulse_figure12": llms.group_by("task", "model", "method").agg(usage).sort("task", "model", "method"),
        "pulse_figure26": _with_overall(
            by_auprc.select(*cell, "model", "method", "auprc", "valid_rate"), "model", "auprc"
        ),
        "pulse_figure27": local.select(*cell, "model", "method", "auroc"),
        "pulse_figure28": local.select(*cell, "model", "method", "auprc"),
        "pulse_figure14": messages.agg(scores, auroc_spread=pl.col("auroc").max() - pl.col("auroc").min()).sort(
            "task", "system_message"
        ),
    }
    cohorts = inputs.split_sizes.join(
        inputs.board.filter(test_set="small"), on="task", how="semi", maintain_order="left"
    )
    return {name: table.with_columns(test_set=pl.lit("small")) for name, table in figures.items()} | {
        "pulse_table8": cohorts
    }


def _care(inputs: Inputs) -> dict[str, pl.DataFrame]:
    """As in the paper, these rates leave invalid answers out."""
    rates = {name: pl.col(f"{name}_valid") for name in CARE_RATES}
    locked = inputs.board.filter(pl.col("test_set") == "locked", IS_LOCAL)
    rows = locked.select("task", "dataset", "model", "method", "valid_rate", "tokens_per_sample", **rates)
    rows = rows.with_columns(test_set=pl.lit("locked"))
    method = pl.col("method")
    return {
        "care_table1": rows.filter(~method.str.starts_with("care_")),
        "care_table2": rows.filter(method.str.starts_with("care")),
        "care_table4": rows.filter(method == "single_pass"),
    }


def paper_tables(inputs: Inputs) -> dict[str, pl.DataFrame]:
    """Published rows that we have not run are kept, with our columns empty."""
    tables = {}
    published = read_yaml(PUBLISHED)
    for name, ours in (_pulse(inputs) | _care(inputs)).items():
        if name not in published:  # the paper's text gives none of its values
            tables[name] = ours
            continue
        keys = published[name]["keys"]
        values = published[name]["values"]
        schema = dict.fromkeys(keys, pl.String) | {f"paper_{value}": ours.schema[value] for value in values}
        theirs = pl.DataFrame(published[name]["rows"], schema, orient="row")
        tables[name] = ours.join(theirs, on=keys, how="full", coalesce=True, maintain_order="left_right")
    return {name: tables[name] for name in TITLES}


def write_papers(spec: PagesSpec, tables: Path, papers: list[Path]) -> None:
    """These files are not for publication, so no group is too small."""
    made = paper_tables(Inputs(tables, spec.cells, spec.datasets, min_group=0, seed=spec.seed, umap=False))
    for path in papers:
        write_csv(path, made[path.stem])
