"""Drawing a study's cases, and giving them to raters in a seeded, balanced, random order."""

import random
import secrets
from pathlib import Path
from typing import Any

import polars as pl

from icubench.config.llm_methods import Framing
from icubench.core.errors import InputError
from icubench.inputs.background import read_cases
from icubench.inputs.cohort import Cohort
from icubench.llm.transcripts import read_transcripts
from icubench.predictions import read_predictions
from icubench.solvers.wording import task_wording
from icubench.study.blinding import blind
from icubench.study.storage import Condition, Rater, Study, StudyCase


def assign(cases: int, raters: int, per_rater: int, seed: int) -> list[list[tuple[int, Condition]]]:
    """Each rater's order. A rater sees each of their cases twice, once in either half of the session.

    Cases go to equally many raters, give or take one, and half of a rater's cases come as A first.
    """
    chance = random.Random(seed)
    deck = chance.sample(range(cases), cases)
    orders = []
    for rater in range(raters):
        dealt = range(rater * per_rater, (rater + 1) * per_rater)
        # With an even deck, a case that is dealt again would always come in the same condition first.
        flip = dealt.start // cases if cases % 2 == 0 else 0
        first: list[tuple[int, Condition]] = [(deck[at % cases], "B" if (at + flip) % 2 else "A") for at in dealt]
        chance.shuffle(first)
        second: list[tuple[int, Condition]] = [(case, "A" if shown == "B" else "B") for case, shown in first]
        chance.shuffle(second)
        if second[0][0] == first[-1][0]:  # never the same patient twice running
            second.reverse()
        orders.append(first + second)
    return orders


def draw(design: dict[str, Any], cohort: Cohort, predictions: Path, transcripts: Path, names: list[str]) -> Study:
    """Cases are valid hybrid answers, one to a stay. Those that needed the investigation come first."""
    answers = read_predictions(predictions).filter(
        pl.col("status") == "ok", pl.col("explanation").str.strip_chars() != ""
    )
    answers = answers.sample(fraction=1, shuffle=True, seed=design["seed"]).unique(
        "stay_id", keep="first", maintain_order=True
    )
    answers = answers.head(20 * design["cases"])
    traces = {key: transcript["trace"] for key, transcript in read_transcripts(transcripts, answers).items()}
    if len(answers) < design["cases"]:
        raise InputError(
            f"{predictions} has valid explanations for {len(answers)} stays, and the study asks for {design['cases']}. "
            "Lower --cases, or use a larger test set."
        )
    hard = pl.Series([traces[key]["investigation"] is not None for key in answers.select("stay_id", "hour").rows()])
    chosen = pl.concat([answers.filter(hard), answers.filter(~hard)]).head(design["cases"])
    framing = Framing(**design["framing"])
    records = read_cases(cohort.folder, cohort.samples(chosen), framing.corrected)
    cases = [
        StudyCase(
            record=record,
            score=traces[stay, hour]["score"],
            explanation=blind(text, names),
            shown=traces[stay, hour]["shown"],
        )
        for record, (stay, hour, text) in zip(
            records, chosen.select("stay_id", "hour", "explanation").rows(), strict=True
        )
    ]
    orders = assign(len(cases), design["raters"], design["per_rater"], design["seed"])
    return Study(
        id=secrets.token_hex(8),
        design=design,
        outcome=task_wording(cohort.kind, framing).outcome,
        corrected=framing.corrected,
        cases=cases,
        raters={
            f"rater{at}": Rater(token=secrets.token_urlsafe(24), order=order) for at, order in enumerate(orders, 1)
        },
    )
