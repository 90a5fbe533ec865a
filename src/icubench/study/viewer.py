"""The case viewer: for some test samples, the record, every model's answer and each LLM's calls. It is patient data."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl

from icubench.core.files import atomic
from icubench.core.schemas import KEY
from icubench.inputs.background import read_cases
from icubench.inputs.cohort import Cohort
from icubench.llm.transcripts import read_transcripts
from icubench.predictions import of_repeat, read_about, read_predictions
from icubench.solvers.chart import percent
from icubench.specs.study import Shown, ViewerCell, ViewerSpec
from icubench.study.reasons import reasons
from icubench.study.rendering import page, record_of


def _judged(row: dict[str, Any] | None, label: int) -> dict[str, Any]:
    """The decision is the one that the leaderboard scores: the stated one, or else a probability of a half or more."""
    if row is None:
        return {"result": "not asked", "decision": "", "probability": "", "wrong": False}
    if row["status"] != "ok":
        return {"result": "invalid", "decision": f"invalid ({row['status']})", "probability": "", "wrong": True}
    decision = row["probability"] >= 0.5 if row["decision"] is None else row["decision"]
    return {
        "result": "right" if decision == label else "missed" if label else "false alarm",
        "decision": "positive" if decision else "negative",
        "probability": "" if row["probability"] is None else f"{percent(row['probability'])}%",
        "wrong": decision != label,
    }


def _answers(entry: Shown, cohort: Cohort, rows: pl.DataFrame) -> list[dict[str, Any]]:
    """One method's, for each case."""
    path = Path(entry.predictions)
    table = of_repeat(read_predictions(path)).join(rows, on=KEY, how="semi")
    by_key = {(row["stay_id"], row["hour"]): row for row in table.iter_rows(named=True)}
    calls = read_transcripts(Path(entry.transcripts), rows) if entry.transcripts else {}
    why = reasons(Path(entry.trees), cohort, rows) if entry.trees else {}
    threshold = None if cohort.has_folds else read_about(path).get("threshold")  # each fold has its own
    return [
        _judged(by_key.get(key), label)
        | {
            "name": entry.name,
            "threshold": "" if threshold is None else f"{percent(threshold)}%",
            "explanation": by_key.get(key, {}).get("explanation"),
            "reasons": why.get(key),
            "transcript": calls.get(key),
            "trace": json.dumps(calls.get(key, {}).get("trace"), indent=1, ensure_ascii=False),
        }
        for key, label in zip(rows.select(KEY).rows(), rows["label"], strict=True)
    ]


def _write_cell(cell: ViewerCell, limit: int, seed: int, folder: Path) -> dict[str, Any]:
    cohort = Cohort.from_spec(cell.cohort)
    where = cell.cohort.model_dump(include={"task", "dataset"})
    tested = cohort.test_rows(cohort.traits.small_test_set)
    # The classes take turns, so that a rare outcome is among the cases.
    shuffled = tested.sample(fraction=1, shuffle=True, seed=seed)
    rows = shuffled.sort(pl.int_range(pl.len()).over("label"), maintain_order=True).head(limit).sort(KEY)
    records = read_cases(cohort.folder, cohort.samples(rows), cell.corrected)
    by_method = [_answers(entry, cohort, rows) for entry in cell.entries]
    # Pages are numbered, since a hospital's own ids need not be file names.
    wrong = [[number for number, answer in enumerate(own, 1) if answer["wrong"]] for own in by_method]
    cases = [
        {**case, "number": number, "answers": answers}
        for number, (case, *answers) in enumerate(
            zip(rows.select(*KEY, "label").to_dicts(), *by_method, strict=True), 1
        )
    ]
    (folder := folder / where["dataset"] / where["task"]).mkdir(parents=True)
    for case, record in zip(cases, records, strict=True):
        onward = [next((number for number in own if number > case["number"]), None) for own in wrong]
        shown = {"case": case, "count": len(cases), "next_wrong": onward, "record": record_of(record, cell.corrected)}
        (folder / f"{case['number']}.html").write_text(
            page("case", **where, **shown), encoding="utf-8", errors="replace"
        )
    methods = [
        {
            "name": entry.name,
            "results": Counter(answer["result"] for answer in own),
            "status": read_about(entry.predictions).get("status", "ok"),
        }
        for entry, own in zip(cell.entries, by_method, strict=True)
    ]
    summary = {**where, "total": len(tested), "count": len(cases), "methods": methods}
    (folder / "index.html").write_text(page("cell", **summary, cases=cases), encoding="utf-8", errors="replace")
    return summary


def write_viewer(spec: ViewerSpec, index: Path) -> None:
    with atomic(index.parent) as folder:
        folder.mkdir(mode=0o700)
        cells = [_write_cell(cell, spec.cases, spec.seed, folder) for cell in spec.cells]
        (folder / index.name).write_text(page("cases", cells=cells), encoding="utf-8")
    print(f"Open {index}. It holds patient data: keep it on this machine.")
