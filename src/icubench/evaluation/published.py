"""A task's published scores, each beside the row of ours that was made most like it."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from icubench.config.tasks import Published
from icubench.evaluation.results import ENTRY, Result


def _is_like(result: Result, wanted: Published) -> bool:
    planned = result.planned
    row = result.row
    beside = wanted.beside
    return (
        row.get(wanted.metric) is not None
        and not row["method"].endswith("recalibrated")
        and row["test_set"] == beside.test_set
        and (planned.trained_on in (planned.dataset, "none")) != beside.transferred
        and (beside.sets is None or sorted(planned.sets) == sorted(beside.sets))
        and fnmatchcase(planned.split, beside.split)
        and beside.model in (None, planned.model)
    )


def beside_ours(published: Mapping[str, Sequence[Published]], results: list[Result]) -> list[dict[str, Any]]:
    """`results` come best first. Of those that are alike, the leader is shown, whichever metric was published."""
    rows = []
    for task, scores in published.items():
        for each in scores:
            row = {"task": task, "published": each.value} | each.model_dump(exclude={"value", "beside"})
            for ours in [result for result in results if result.row["task"] == task and _is_like(result, each)][:1]:
                row |= ours.fields(("dataset", "test_set", *ENTRY))
                row |= {f"ours{end}": ours.row[each.metric + end] for end in ("", "_low", "_high")}
            rows.append(row)
    return rows
