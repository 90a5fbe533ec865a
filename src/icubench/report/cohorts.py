"""Counts and summaries of the cohorts, for the data page and PULSE's Table 8."""

import polars as pl

from icubench.report.inputs import Inputs

SPLITS = ("train", "val", "test")


def split_sizes(inputs: Inputs) -> pl.DataFrame:
    positive = pl.col("label") == 1
    counts = {
        "stays": pl.col("stay_id").n_unique(),
        "patients": pl.col("patient_id").n_unique(),
        "cases": pl.col("stay_id").filter(positive).n_unique(),
        "positive_samples": positive.sum(),
        "negative_samples": (~positive).sum(),
    }
    rows = []
    for cell in inputs.cells:
        path = inputs.data_folder(cell["dataset"]) / cell["task"] / "samples.parquet"
        if path.exists() and cell["dataset"] in inputs.datasets:
            sizes = (
                pl.scan_parquet(path, glob=False)
                .group_by("split")
                .agg(**counts)
                .collect()
                .rows_by_key("split", named=True)
            )
            where = {
                "task": cell["task"],
                "dataset": cell["dataset"],
                "source": inputs.datasets[cell["dataset"]]["source"],
            }
            rows += [where | {"split": split} | sizes[split][0] for split in SPLITS if split in sizes]
    return pl.DataFrame(
        rows, dict.fromkeys(("task", "dataset", "source", "split"), pl.String) | dict.fromkeys(counts, pl.Int64)
    )


def table_one(inputs: Inputs, dataset: str) -> list[dict[str, str]]:
    """All stays, and the stays of each task."""
    folder = inputs.data_folder(dataset)
    stays = pl.read_parquet(folder / "stays.parquet", glob=False)
    groups = {"All stays": stays}
    for task in (cell["task"] for cell in inputs.cells if cell["dataset"] == dataset):
        if (folder / task / "samples.parquet").exists():
            used = pl.scan_parquet(folder / task / "samples.parquet", glob=False).select("stay_id").unique().collect()
            groups[task] = stays.join(used, on="stay_id", how="semi")

    def quartiles(values: pl.Series) -> str:
        if values.count() < inputs.min_group:
            return ""
        return "{:.0f} [{:.0f}, {:.0f}]".format(*(values.quantile(at, "linear") for at in (0.5, 0.25, 0.75)))

    return [
        {
            "Cohort": name,
            "Stays": inputs.disclosure.count(len(group), dataset),
            "Patients": inputs.disclosure.count(group["patient_id"].n_unique(), dataset),
            "Female": inputs.disclosure.count(int((group["sex"] == "Female").sum()), dataset),
            "Age, median [IQR]": quartiles(group["age"]),
            "Hours in the ICU, median [IQR]": quartiles(group["los_hours"]),
        }
        for name, group in groups.items()
    ]
