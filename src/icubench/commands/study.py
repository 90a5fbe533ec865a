"""`icubench study`: draw the study if it is new, then serve it. Heavy imports wait until it runs."""

import argparse
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from icubench.commands.printed import Snakemake
from icubench.config.llm_catalog import load_method
from icubench.config.reading import NAME_PATTERN
from icubench.core.errors import InputError
from icubench.core.files import read_json, write_json
from icubench.plan.entry import Entry

if TYPE_CHECKING:
    from icubench.plan.plan import Plan

CHOOSERS = ("model", "method", "task", "trained_on", "dataset")
USUAL_PORT = 8642
SIZES = {"cases": 50, "raters": 5, "per_rater": 10}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", default="main", help="the study is kept in study/NAME (default: main)")
    parser.add_argument("--port", type=int, help=f"on 127.0.0.1 (default: the study's last, or {USUAL_PORT})")
    new = parser.add_argument_group("for a new study")
    for key in CHOOSERS:
        new.add_argument(f"--{key.replace('_', '-')}", help="picks among several hybrid runs")
    for key, default in SIZES.items():
        new.add_argument(f"--{key.replace('_', '-')}", type=int, help=f"default: {default}")


def _explains_a_score(name: str) -> bool:
    method = load_method(name)
    return method.solver == "icubench.solvers.workflows.hybrid.solve" and not method.params.get("weighted")


def _choose(plan: "Plan", given: dict[str, Any]) -> Entry:
    hybrids = [entry for entry in plan.llm.entries if _explains_a_score(entry.method)]
    hybrids = [entry for entry in hybrids if plan.tasks[entry.task].type == "binary"]
    if not hybrids:
        raise InputError(
            "The study rates hybrid explanations of yes or no, and the config has none. "
            "Add 'hybrid' to an LLM's 'methods'."
        )
    matching = [entry for entry in hybrids if all(given.get(key) in (None, getattr(entry, key)) for key in CHOOSERS)]
    if len(matching) != 1:
        runs = "".join(f"\n  {entry.stem}" for entry in matching or hybrids)
        raise InputError(f"Pick one run with --model, --method, --task, --trained-on and --dataset, from:{runs}")
    return matching[0]


def _create(plan: "Plan", folder: Path, given: dict[str, Any], snakemake: Snakemake) -> None:
    from icubench.inputs.cohort import Cohort
    from icubench.predictions import read_about
    from icubench.study.design import draw
    from icubench.study.storage import lock_study, save_study

    entry = _choose(plan, given)
    design = {**SIZES, **given}
    design["per_rater"] = given.get("per_rater", min(design["per_rater"], design["cases"]))
    if not (1 <= design["per_rater"] <= design["cases"] and 1 <= design["raters"] <= 1000):
        raise InputError("Give 1 to 1,000 --raters, and a --per-rater from 1 to the number of --cases.")
    predictions = Path(entry.predictions)
    transcripts = Path(entry.transcripts)
    work = next(work for work in plan.llm.jobs[entry.model].work if work.stem == entry.stem)
    if not (predictions.exists() and transcripts.exists() and read_about(predictions)["key"] == work.key):
        raise InputError(
            f"{predictions} is missing or out of date. Build it first:\n  {snakemake.building(predictions)}"
        )
    design |= entry.names | {"key": work.key}
    design |= {"seed": plan.config.seed, "framing": work.framing.model_dump(mode="json", exclude_defaults=True)}
    cohort = Cohort.from_spec(work.cohort)
    names = [spec.weights.rpartition("/")[2] for spec in plan.llm.jobs[entry.model].models.values()]
    study = draw(design, cohort, predictions, transcripts, names)
    lock = lock_study(folder)
    try:
        if not (folder / "study.json").exists():  # another command may have drawn it meanwhile
            save_study(folder, study)
    finally:
        os.close(lock)


def main(plan: "Plan", arguments: argparse.Namespace, snakemake: Snakemake) -> None:
    from icubench.study.server import StudyServer
    from icubench.study.storage import load_study

    if not re.fullmatch(NAME_PATTERN, arguments.name):
        raise InputError(f"--name cannot be '{arguments.name}'. Use letters, digits, '_', '-' and '.'.")
    folder = Path("study") / arguments.name
    given = {key: value for key in (*CHOOSERS, *SIZES) if (value := getattr(arguments, key)) is not None}
    if not (folder / "study.json").exists():
        _create(plan, folder, given, snakemake)
    design = load_study(folder).design
    for key, value in given.items():
        if design.get(key) != value:
            raise InputError(
                f"{folder} was drawn with {key} {design.get(key)}. Leave that option out, or use a new --name."
            )
    # The raters' links hold the port, so a study goes on where it was last served.
    last_port = folder / "port"
    port = arguments.port
    if port is None:
        port = read_json(last_port) if last_port.exists() else USUAL_PORT
    with StudyServer(folder, port) as server, suppress(KeyboardInterrupt):
        write_json(last_port, server.server_port)
        dealt = {case for rater in server.study.raters.values() for case, _ in rater.order}
        if unrated := len(server.study.cases) - len(dealt):
            print(
                f"{unrated} of {len(server.study.cases)} cases have no rater. More --raters or --per-rater cover them."
            )
        for name, rater in server.study.raters.items():
            done = sum(who == name for who, _ in server.ratings)
            print(f"{name} ({done} of {len(rater.order)} rated): {server.link(name)}")
        summary = snakemake.building(f"results/{folder}/summary.csv")
        print(f"Give each rater only their own link. Ctrl-C stops; then:\n  {summary}", flush=True)
        server.serve_forever()
