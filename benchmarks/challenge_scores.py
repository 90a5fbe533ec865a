"""Run the configs that have published scores, and rewrite their rows of the README's table."""

import argparse
import re
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

import icubench  # noqa: F401  (turns telemetry off before any library is imported)
from benchmarks.challenges import on_own_files
from benchmarks.harness import configure, snakemake
from icubench import bundled

README = bundled.ROOT / "README.md"


@dataclass(frozen=True)
class Headline:
    title: str  # the first cell of its row
    metric: str
    model: str = "ensemble"
    test_set: str = "full"
    where: dict[str, str] = field(default_factory=dict)


HEADLINES = {
    "raindrop": [
        Headline("2012, Raindrop's five splits: AUROC", "auroc"),
        Headline("2012, Raindrop's five splits: AUPRC", "auprc"),
        Headline("The same with GRU-D: AUROC", "auroc", "gru_d"),
    ],
    "set_c": [Headline("2012, set a to set c: event 1", "min_se_ppv")],
    "sepsis_2019": [Headline("2019, five folds, repeated twice: utility", "utility")],
    "hospitals": [
        Headline("2019, hospital A to B: utility", "utility", test_set="all", where={"dataset": "b"}),
        Headline("2019, hospital B to A: utility", "utility", test_set="all", where={"dataset": "a"}),
    ],
}


def scores(name: str, data: Path, folder: Path) -> dict[str, str]:
    """The config's cells of the table, by their titles."""
    folder.mkdir(parents=True, exist_ok=True)
    if name == "raindrop":
        shutil.copy(data / "raindrop.csv", folder)
    configure(folder, **on_own_files(name, data))
    snakemake(folder, "results/leaderboard.csv")
    board = pl.read_csv(folder / "results/leaderboard.csv", infer_schema_length=None)
    cells = {}
    for each in HEADLINES[name]:
        row = board.filter(model=each.model, method="supervised", test_set=each.test_set, **each.where)
        figures = row.select(each.metric, f"{each.metric}_low", f"{each.metric}_high").row(0)
        cells[each.title] = "{:.3f} ({:.3f} to {:.3f})".format(*figures)
    return cells


def rewrite(cells: dict[str, str]) -> None:
    text = README.read_text(encoding="utf-8")
    for title, ours in cells.items():
        text, rows = re.subn(rf"(?<=\| {re.escape(title)} \| )[^|]*", f"{ours} ", text)
        if rows != 1:
            raise SystemExit(f"error: {README} has no row '{title}'. Its score is {ours}.")
    README.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.challenge_scores", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with challenge-2019, challenge-2012 and raindrop.csv")
    parser.add_argument("--keep", type=Path, help="a folder to run in and keep. What is stale there runs again")
    arguments = parser.parse_args()
    cells: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in HEADLINES:
            cells |= scores(name, arguments.data.resolve(), (arguments.keep or Path(scratch)).resolve() / name)
    rewrite(cells)  # all at once, so that the table is of one version of the code


if __name__ == "__main__":
    main()
