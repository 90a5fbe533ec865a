"""MIMIC-DOS: CARE's measures, the balance of errors, and how much the classes overlap."""

import polars as pl

from icubench.inputs.cohort import Cohort
from icubench.report import charts
from icubench.report.blocks import Figure, Section, Table, interval, number, share
from icubench.report.embedding import binned_umap
from icubench.report.inputs import IS_LOCAL, Inputs, by

BANDS = ("up to 0.3", "0.3 to 0.7", "from 0.7")


def _overlap(inputs: Inputs, locked: pl.DataFrame) -> list[Figure]:
    figures = []
    for row in locked.filter(IS_LOCAL, pl.col("auroc_low") < pl.col("auroc_high")).head(6).to_dicts():
        band = (pl.col("score") > 0.3).cast(pl.Int8) + (pl.col("score") >= 0.7)
        by_band = inputs.points(row, "risk").group_by(band=band)
        counts = by_band.agg(Worsens=pl.col("positive").sum(), Stable=pl.col("negative").sum())
        counts = pl.DataFrame({"band": range(3)}, {"band": pl.Int8}).join(counts, on="band", how="left").sort("band")
        shares = counts.fill_null(0).select(
            pl.col("Stable", "Worsens") / pl.col("Stable", "Worsens").sum(), band=pl.Series(BANDS)
        )
        chart = charts.paired_bars(
            shares.unpivot(index="band", variable_name="name"), "band", "value", ("Score", "Share of class")
        )
        marks = inputs.marks(locked.filter(pl.col("dataset") == row["dataset"]))
        title = "{name} · {task} · {dataset}: scores".format_map(row)
        figures.append(Figure("overlap-{task}-{dataset}-{name}".format_map(row), title, chart, marks))
    return figures


def _umaps(inputs: Inputs, locked: pl.DataFrame) -> list[Figure]:
    figures = []
    for cell in inputs.cells if inputs.umap else []:
        rows = locked.filter(pl.col("task") == cell.task, pl.col("dataset") == cell.dataset)
        tiles = binned_umap(Cohort.from_spec(cell), inputs.min_group, inputs.seed) if len(rows) else None
        if tiles is not None:
            tiles = tiles.filter(~inputs.disclosure.is_small())
        if tiles is None or tiles.is_empty():
            continue
        for value in ("prevalence", "purity"):
            chart = charts.tiles(tiles, value, value.capitalize())
            name = f"umap-{value}-{cell.task}-{cell.dataset}"
            figures.append(Figure(name, f"{cell.task} · {cell.dataset}: local {value}", chart, inputs.marks(rows)))
    return figures


def sections(inputs: Inputs) -> list[Section]:
    rows = inputs.board.filter(pl.col("test_set").is_in(["locked", "pool"]))
    locked = rows.filter(pl.col("test_set") == "locked", pl.col("tpr").is_not_null(), pl.col("tnr").is_not_null())
    table = [
        {
            "Task": row["task"],
            "Dataset": row["dataset"],
            "Test set": row["test_set"],
            "Model": row["name"],
            "Balanced accuracy": interval(row, "balanced_accuracy"),
            "TPR": interval(row, "tpr"),
            "TNR": interval(row, "tnr"),
            "Valid": share(row["valid_rate"]),
            "Against the best": interval(row, "vs_best"),
            "G-mean": interval(row, "g_mean"),
            "MCC": interval(row, "mcc"),
            "Tokens": number(row["tokens_per_sample"], 0),
            "Caution": "one-sided" if row["collapsed"] == "true" else "",
            "Status": row["status"],
        }
        for row in rows.to_dicts()
    ]
    chance = pl.DataFrame({"tnr": [0.0, 1.0], "tpr": [1.0, 0.0]})
    balance = [
        Figure(
            f"tpr-tnr-{task}-{dataset}",
            f"{task} · {dataset}: TPR against TNR",
            charts.scatter(part, "tnr", "tpr", ("True negative rate", "True positive rate"), chance, unit=True),
            inputs.marks(part),
        )
        for (task, dataset), part in by(locked, "task", "dataset")
    ]
    return [
        Section(
            "CARE's measures",
            "`locked` is the balanced set. `pool` has the natural prevalence: it is the whole cohort of the Data page "
            "less the patients of training and validation.",
            [Table("dos", "", table, ("Task", "Dataset", "Test set"))],
        ),
        Section("TPR against TNR", "The dashed line is chance; its ends are answering always the same.", balance),
        Section(
            "Score overlap",
            "Where each class's scores fall. Scores are pooled into groups of patients first.",
            _overlap(inputs, locked),
        ),
        Section(
            "Held-out UMAP",
            "Fitted on the training cases and applied to the locked set, in tiles of equal size. Purity is the "
            "share of a sample's 15 nearest neighbours that have its label.",
            _umaps(inputs, locked),
        ),
    ]
