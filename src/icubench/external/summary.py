"""results/summary.json: what a site sends back of a model from elsewhere. All of it has passed the disclosure gate."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, FiniteFloat, PositiveInt

from icubench.config.packs import NOTICE, Digest, Line
from icubench.config.reading import Name, Settings, validate
from icubench.config.traits import FIRST_REPEAT, MAIN_TEST_SETS
from icubench.core.errors import InputError
from icubench.core.files import write_text
from icubench.core.schemas import HORIZON
from icubench.evaluation.meta import SCALES
from icubench.evaluation.results import CELL, ENTRY
from icubench.report.disclosure import ROUND_TO
from icubench.report.inputs import Inputs
from icubench.specs.evaluation import PagesSpec

FORMAT = "icubench summary"
FORMAT_VERSION = 1
MOST_BYTES = 5_000_000
_COUNTS = {"patients": "patients", "patients_with_the_outcome": "positive_patients", "samples": "n"}


class Estimate(Settings):
    """With its 95% interval."""

    value: FiniteFloat
    low: FiniteFloat | None = None
    high: FiniteFloat | None = None


class SiteResult(Settings):
    site: Name
    task: Name
    horizon_hours: PositiveInt | None = None
    model: Name
    method: Line
    test_set: Name
    status: Line
    notes: Line = ""
    counts: dict[Name, Line]
    metrics: dict[Name, Estimate]
    task_id: Digest
    model_id: Digest


class Summary(Settings):
    format: Literal["icubench summary"] = "icubench summary"
    format_version: int = FORMAT_VERSION
    notice: Line = NOTICE
    what_this_holds: list[Line]
    results: list[SiteResult] = Field(max_length=10_000)


def published_counts(inputs: Inputs, row: dict[str, Any]) -> dict[str, str]:
    """Of a leaderboard row. One that is withheld has none."""
    named = {} if row["withheld"] else _COUNTS
    return {
        title: text for title, name in named.items() if (text := inputs.disclosure.count(row[name], row["dataset"]))
    }


def published_metrics(row: dict[str, Any]) -> dict[str, dict[str, float]]:
    ends = {"value": "", "low": "_low", "high": "_high"}
    return {
        name: {title: round(row[name + end], 4) for title, end in ends.items() if row[name + end] is not None}
        for name in SCALES
        if row.get(name) is not None
    }


def _what_this_holds(min_group: int) -> list[str]:
    return [
        "How well a prediction model from elsewhere did on this hospital's patients, as figures of whole groups.",
        "It holds no patient's row, identifier, date or measurement, and no path or name of a person.",
        f"Counts under {min_group} are hidden. For restricted data, the others are rounded to the nearest {ROUND_TO}.",
        f"For restricted data, a figure is withheld where under {min_group} patients have, or lack, the outcome.",
        "Each metric has a value, and the low and high end of its 95% interval.",
        "task_id and model_id are checksums of the task's definition and of the model. They depend on no patient here.",
    ]


def write_summary(spec: PagesSpec, tables: Path, summary: Path) -> None:
    inputs = Inputs.from_spec(spec, tables)
    results = []
    for row in inputs.board.to_dicts():
        known = inputs.external.get(tuple(row[name] for name in CELL + ENTRY))
        is_updated = row["method"] not in ("pretrained", "formula")
        if known and row["test_set"] in ((*MAIN_TEST_SETS, FIRST_REPEAT) if is_updated else ("all",)):
            result = {name: known[name] for name in ("task", HORIZON, "model", "method", "task_id", "model_id")}
            result |= {"site": row["dataset"], "test_set": row["test_set"], "status": row["status"]}
            result |= {"notes": (row["notes"] or "")[:2000], "counts": published_counts(inputs, row)}
            results.append(SiteResult.model_validate(result | {"metrics": published_metrics(row)}))
    if not results:
        raise InputError(f"{summary} reports on models from elsewhere. List one of kind pretrained or formula.")
    content = Summary(what_this_holds=_what_this_holds(inputs.min_group), results=results)
    write_text(summary, json.dumps(content.model_dump(exclude_none=True), indent=2, ensure_ascii=False) + "\n")


def read_summary(path: Path) -> Summary:
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over the limit of {MOST_BYTES:,} bytes for a summary. Check the path.")
    try:
        content = json.loads(path.read_bytes())
        is_newer = content["format"] == FORMAT and content["format_version"] > FORMAT_VERSION
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged, or is no results/summary.json. Ask the site for it again.") from None
    if is_newer:
        raise InputError(f"{path} has a newer format than this version reads. Upgrade icubench.")
    return validate(Summary, content, path)
