"""Run config/challenges.yaml and config/hospitals.yaml, and rewrite their scores in the manual and the README."""

import argparse
import tempfile
from pathlib import Path

import polars as pl

import icubench  # noqa: F401  (turns telemetry off before any library is imported)
from benchmarks.challenges import on_own_files
from benchmarks.harness import configure, markdown, rewrite_block, snakemake
from icubench import bundled

MANUAL = bundled.ROOT / "docs/challenges.md"
README = bundled.ROOT / "README.md"
SEPSIS = {"task": "sepsis_2019"}
DEATH = {"task": "mortality_2012"}
HEADLINES = {  # each published score, with its row in the README
    0.43: "Sepsis 2019, five folds: utility",
    0.308: "Trained in hospital A, tested on all of B: utility",
    0.303: "Trained in hospital B, tested on all of A: utility",
    0.5353: "Mortality 2012: the lower of sensitivity and precision",
}


def _figure(rows: pl.DataFrame, metric: str, **where: object) -> str:
    found = rows.filter(**where).select(metric, f"{metric}_low", f"{metric}_high").drop_nulls()
    return "{:.3f} ({:.3f} to {:.3f})".format(*found.row(0)) if len(found) else ""


def _all_models(board: pl.DataFrame) -> str:
    rows = [["Model", "Sees the hour", "2019 utility", "2019 AUROC", "2012 `min_se_ppv`", "2012 AUROC"]]
    columns = [(SEPSIS, "utility"), (SEPSIS, "auroc"), (DEATH, "min_se_ppv"), (DEATH, "auroc")]
    for model, sees_hour in (
        (full := board.filter(test_set="full")).filter(**SEPSIS).select("model", "sees_hour").rows()
    ):
        figures = (_figure(full, metric, model=model, **task) for task, metric in columns)
        rows.append([f"`{model}`", "yes" if sees_hour else "no", *figures])
    return markdown(rows)


def _hospitals(board: pl.DataFrame) -> str:
    columns = {
        "A to B, utility": ("a", "b", "all", "utility"),
        "B to A, utility": ("b", "a", "all", "utility"),
        "Within A, AUROC": ("a", "a", "full", "auroc"),
        "Within B, AUROC": ("b", "b", "full", "auroc"),
    }
    rows = [["Model", *columns]]
    board = board.filter(method="supervised")
    for model in board["model"].unique(maintain_order=True):
        figures = (
            _figure(board, metric, model=model, trained_on=origin, dataset=dataset, test_set=test_set)
            for origin, dataset, test_set, metric in columns.values()
        )
        rows.append([f"`{model}`", *figures])
    return markdown([*rows, ["Published", "0.308", "0.303", "0.812", "0.845"]])


def _headlines(published: pl.DataFrame) -> str:
    rows = [["", "Ours (95% interval)", "Best published", "Comparable?"]]
    for value, title in HEADLINES.items():
        row = published.drop_nulls("ours").filter(published=value).row(0, named=True)
        ours = f"{_figure(published, 'ours', published=value)}, `{row['model']}`"
        rows.append([title, ours, f"{value:.3f}", row["comparable"][0].upper() + row["comparable"][1:]])
    return markdown(rows)


def rewrite(challenges: Path, hospitals: Path) -> None:
    boards, published = (
        [pl.read_csv(results / "tables" / name, infer_schema_length=None) for results in (challenges, hospitals)]
        for name in ("leaderboard.csv", "published.csv")
    )
    rewrite_block(MANUAL, "all models", _all_models(boards[0]))
    rewrite_block(MANUAL, "hospitals", _hospitals(boards[1]))
    rewrite_block(README, "challenges", _headlines(pl.concat(published, how="vertical_relaxed")))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.challenge_scores", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with challenge-2019 and challenge-2012, unpacked")
    parser.add_argument("--keep", type=Path, help="a working directory to run in and keep")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = [(arguments.keep or Path(scratch)).resolve() / name for name in ("challenges", "hospitals")]
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
            configure(folder, **on_own_files(folder.name, arguments.data.resolve()))
            snakemake(folder, "results/leaderboard.csv")
        rewrite(folders[0] / "results", folders[1] / "results")


if __name__ == "__main__":
    main()
