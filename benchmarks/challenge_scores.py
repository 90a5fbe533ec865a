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
    "challenges": [Headline("2019, five folds: utility", "utility", where={"task": "sepsis_2019"})],
    "hospitals": [
        Headline("2019, hospital A to B: utility", "utility", test_set="all", where={"dataset": "b"}),
        Headline("2019, hospital B to A: utility", "utility", test_set="all", where={"dataset": "a"}),
    ],
}


def rewrite(headlines: list[Headline], results: Path) -> None:
    board = pl.read_csv(results / "leaderboard.csv", infer_schema_length=None)
    text = README.read_text(encoding="utf-8")
    for each in headlines:
        row = board.filter(model=each.model, method="supervised", test_set=each.test_set, **each.where)
        figures = row.select(each.metric, f"{each.metric}_low", f"{each.metric}_high").row(0)
        ours = "{:.3f} ({:.3f} to {:.3f})".format(*figures)
        text = re.sub(rf"(?<=\| {re.escape(each.title)} \| )[^|]*", f"{ours} ", text)
    README.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.challenge_scores", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with challenge-2019, challenge-2012 and raindrop.csv")
    parser.add_argument("--only", nargs="+", choices=HEADLINES, default=HEADLINES)
    parser.add_argument("--keep", type=Path, help="a working directory to run in and keep")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.only:
            folder = (arguments.keep or Path(scratch)).resolve() / name
            folder.mkdir(parents=True, exist_ok=True)
            if name == "raindrop":
                shutil.copy(arguments.data / "raindrop.csv", folder)
            models = sorted({each.model for each in HEADLINES[name]})
            configure(folder, **on_own_files(name, arguments.data.resolve()) | {"models": models})
            snakemake(folder, "results/leaderboard.csv")
            rewrite(HEADLINES[name], folder / "results")


if __name__ == "__main__":
    main()
