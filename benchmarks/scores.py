"""Run config/demo.yaml on the open demos, and rewrite the scores in the manual and the README from that run."""

import argparse
import tempfile
import textwrap
from pathlib import Path
from typing import Any

import polars as pl

import icubench  # noqa: F401  (turns telemetry off before any library is imported)
from benchmarks.harness import configure, markdown, rewrite_block, snakemake
from icubench import bundled
from icubench.config.reading import read_yaml

FOLDERS = {"mimic_demo": "mimic-iv-demo", "eicu_demo": "eicu-demo"}
COLUMNS = {  # task, and the dataset trained on
    "AKI": ("aki", "eicu_demo"),
    "AKI, trained on the MIMIC-IV demo": ("aki", "mimic_demo"),
    "Sepsis": ("sepsis", "eicu_demo"),
    "Mortality": ("mortality", "eicu_demo"),
}
MANUAL = bundled.ROOT / "docs/performance.md"
README = bundled.ROOT / "README.md"


def run_demos(data: Path, work: Path, only: tuple[str, ...] = tuple(FOLDERS), **changes: Any) -> Path:
    config = read_yaml(bundled.CONFIG / "demo.yaml")
    datasets = [
        {"name": each["name"], "source": each["source"], "path": str(data / FOLDERS[each["name"]]), "access": "open"}
        for each in config["datasets"]
        if each["name"] in only
    ]
    work.mkdir(parents=True, exist_ok=True)
    configure(work, **config | {"datasets": datasets} | changes)
    snakemake(work, "results/leaderboard.csv")
    return work / "results"


def scored(results: Path) -> pl.DataFrame:
    board = pl.read_csv(results / "leaderboard.csv", infer_schema_length=None)
    return board.filter(pl.col("model") != "prevalence", dataset="eicu_demo", test_set="full", method="supervised")


def gain_of_history(results: Path) -> str:
    pairs = pl.read_csv(results / "tables/comparisons.csv", infer_schema_length=None)
    here = {"dataset": "eicu_demo", "trained_on": "eicu_demo", "other_trained_on": "eicu_demo"}
    gap = pairs.filter(task="aki", test_set="full", model="lightgbm_history", other_model="lightgbm", **here)
    return "{:.3f} ({:.3f} to {:.3f})".format(*gap.select("difference", "difference_low", "difference_high").row(0))


def _table(board: pl.DataFrame) -> str:
    columns = [board.filter(task=task, trained_on=origin) for task, origin in COLUMNS.values()]
    sizes = [column.row(0, named=True) for column in columns]
    rows = [["Model", *COLUMNS]]
    for model in columns[0]["model"]:
        figures = (column.filter(model=model).select("auroc", "auroc_low", "auroc_high").row(0) for column in columns)
        rows.append([f"`{model}`", *("{:.3f} ({:.2f} to {:.2f})".format(*each) for each in figures)])
    for title, name in (("Samples", "n"), ("Patients", "patients"), ("With the outcome", "positive_patients")):
        rows.append([title, *(f"{size[name]:,}" for size in sizes)])
    return markdown(rows)


def rewrite(results: Path) -> None:
    board = scored(results)
    gain = gain_of_history(results)
    best = board.filter(task="aki", trained_on="eicu_demo", model="lightgbm_history")["auroc"].item()
    headline = (
        "- For AKI on the eICU demo, predicted ahead of onset, LightGBM with the whole stay's history scores an AUROC "
        f"of {best:.3f}: {gain} above PULSE's LightGBM."
    )
    texts = {
        MANUAL: f"{_table(board)}\nFor AKI, `lightgbm_history` is {gain} above `lightgbm`, by a paired interval.\n",
        README: textwrap.fill(headline, 120, subsequent_indent="  ") + "\n",
    }
    for page, text in texts.items():
        rewrite_block(page, "scores", text)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.scores", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with eicu-demo and mimic-iv-demo")
    parser.add_argument("--keep", type=Path, help="a working directory to run in and keep")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rewrite(run_demos(arguments.data.resolve(), (arguments.keep or Path(scratch)).resolve()))


if __name__ == "__main__":
    main()
