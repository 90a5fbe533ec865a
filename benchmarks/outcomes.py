"""Numbers and times on real stays: YAIB's regression cohorts of the eICU demo, and the 2012 challenge."""

import time
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import polars as pl

from benchmarks.harness import Row, configure, row, snakemake
from icubench.inputs.cohort import Cohort
from icubench.methods.thresholds import auroc
from icubench.methods.training import fit
from icubench.plan.plan import load_plan

MODEL = "lightgbm_extra"
MOST_ERRORS = {"remaining_stay": 36, "kidney_function": 0.27}


def numbers(work: Path, data: Path) -> Iterator[Row]:
    work.mkdir()
    configure(
        work,
        datasets=[{"name": "eicu", "source": "eicu", "path": str(data / "eicu-demo"), "protocol": "yaib"}],
        tasks=list(MOST_ERRORS),
        models=["median", "last_value", MODEL],
        split="five_folds",
        evaluation={"importance_stays": 0},
        report={"enabled": False},
    )
    snakemake(work, "results/leaderboard.csv")
    board = pl.read_csv(work / "results/leaderboard.csv", infer_schema_length=None).filter(test_set="full")
    for task, most in MOST_ERRORS.items():
        ours = board.filter(task=task, model=MODEL).row(0, named=True)
        others = board.filter(pl.col("model") != MODEL, task=task).select("model", "mae").rows()
        measured = "{mae:.3f} ({mae_low:.3f} to {mae_high:.3f}) {unit}; ".format(**ours)
        measured += ", ".join(f"`{name}` {error:.3f}" for name, error in others)
        yield row(f"`{task}`, mean absolute error", f"under {most}", measured, ours["mae"] < most)
        covered = ours["coverage"]
        yield row(f"`{task}`, coverage of the 90% interval", "87 to 93%", f"{covered:.1%}", 0.87 <= covered <= 0.93)


def times(work: Path, data: Path) -> Iterator[Row]:
    work.mkdir()
    task = "hospital_death_2012"
    dataset = {"name": "c12", "source": "challenge_2012", "path": str(data / "challenge-2012"), "sets": ["a", "b"]}
    configure(work, datasets=[dataset], tasks=[task], models=[MODEL], split="set_a_to_b")
    snakemake(work, f"results/models/{MODEL}/{task}/c12")
    with chdir(work):
        spec = load_plan().fitted.fit(MODEL, task, "c12").spec
        recipe = spec.recipe  # type: ignore[union-attr]
        cohort = Cohort.from_spec(spec.cohorts[0])  # type: ignore[union-attr]
        train, val, test = map(cohort.split, ("train", "val", "test"))
        fit(recipe, train, val, 2)  # it pays for the imports
        started = time.perf_counter()
        together = fit(recipe, train, val, 2).predict(test.samples)
        one_fit = time.perf_counter() - started
        binary = replace(recipe, type="binary", horizons=())
        apart = [fit(binary, train.at_horizon(each)[0], val.at_horizon(each)[0], 2) for each in cohort.horizons]
        risks = [each.predict(test.samples) for each in apart]
        three_fits = time.perf_counter() - started - one_fit
    for column, horizon in enumerate(cohort.horizons):
        known, at = test.at_horizon(horizon)
        ours = auroc(known.labels, together[at, column], known.weights)
        theirs = auroc(known.labels, risks[column][at], known.weights)
        title = f"`{task}` at {horizon} hours, AUROC of one fit against a binary model"
        yield row(title, "at most 0.01 lower", f"{ours:.3f} against {theirs:.3f}", ours >= theirs - 0.01)
    measured = f"{one_fit / three_fits:.2f} times ({one_fit:.1f} s against {three_fits:.1f} s)"
    yield row("That fit against the three binary ones", "less time", measured, one_fit < three_fits)


def run(work: Path, data: Path, full: bool) -> Iterator[Row]:
    yield from numbers(work / "numbers", data)
    yield from times(work / "times", data)
