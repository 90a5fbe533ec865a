"""Comparing methods on the same rows: paired differences, ranks with ties, summaries and the day-zero table."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from icubench.config.traits import ranks_as_its_original
from icubench.core.errors import InputError
from icubench.core.files import read_json
from icubench.core.schemas import HORIZON
from icubench.evaluation.intervals import estimate, is_few, simultaneous_margins
from icubench.evaluation.results import ENTRY, Result
from icubench.specs.evaluation import Curve

NO_LEADER = "no leader"
Row = dict[str, Any]


def by_cell(results: list[Result]) -> dict[tuple[str, ...], list[Result]]:
    """The scored results of each task, dataset, test set and horizon, best first."""
    cells = defaultdict(list)
    for result in results:
        if result.draws(result.ranked_by) is not None:
            cells[result.cell].append(result)
    for cell, members in cells.items():
        if len({member.detail["identity"] for member in members}) > 1:
            raise InputError(f"The rows of {cell} hold different samples. Delete results/metrics and run again.")
        members.sort(key=lambda each: (-each.sign * round(each.row[each.ranked_by], 9), *each.fields(ENTRY).values()))
    return dict(cells)


def _difference(name: str, first: Result, second: Result, metric: str) -> Row:
    ours = first.draws(metric)
    theirs = second.draws(metric)
    return {} if ours is None or theirs is None else estimate(name, ours - theirs, first.cases_behind_draws)


def _is_above_zero(low: float | None) -> bool:
    return low is not None and low > 1e-9


def _margins(members: list[Result]) -> np.ndarray | None:
    draws = [member.draws(member.ranked_by) for member in members]
    return simultaneous_margins([each for each in draws if each is not None], members[0].cases_behind_draws)


def _simultaneous(name: str, members: list[Result], margins: np.ndarray | None, first: int, second: int) -> Row:
    metric = members[first].ranked_by
    gap = members[first].row[metric] - members[second].row[metric]
    if margins is None:
        return {name: gap, f"{name}_low": None, f"{name}_high": None}
    return {name: gap, f"{name}_low": gap - margins[first, second], f"{name}_high": gap + margins[first, second]}


def rank(members: list[Result]) -> None:
    """Add the rank, the gap to the leader, and `tier`: it rises where a row is clearly below its tier's best.

    Ranking picks the pairs to compare after seeing the scores, so these intervals hold for all pairs at once.
    """
    metric = members[0].ranked_by
    margins = _margins(members)
    sign = members[0].sign
    leader = 0
    tier = 1
    rivals = [each for each in members if not ranks_as_its_original(each.row["method"], metric)]
    for place, member in enumerate(members):
        higher, lower = (leader, place) if sign > 0 else (place, leader)
        if _is_above_zero(_simultaneous("gap", members, margins, higher, lower)["gap_low"]):
            leader = place
            tier += 1
        better = sum(sign * (other.row[metric] - member.row[metric]) > 1e-9 for other in rivals)
        member.row |= {"ranked_by": metric, "rank": better + 1, "tier": tier}
        member.row |= {f"score{end}": member.row.get(metric + end) for end in ("", "_low", "_high")}
        member.row |= _simultaneous("vs_best", members, margins, place, 0)
        if is_few(member.cases):
            whole = "the test set" if member.planned.type == "number" else "a class"
            member.add_note(f"{NO_LEADER}: {whole} has too few test patients")
        wanted = {"trained_on": member.row["trained_on"], "model": member.planned.baseline, "method": "supervised"}
        for baseline in (other for other in members if other.fields(ENTRY) == wanted):
            member.row |= _difference("vs_baseline", member, baseline, metric)


def paired_differences(members: list[Result]) -> list[Row]:
    """In the metric that ranks them, and over repeats in every other too."""
    margins = _margins(members)
    rows = []
    for (above, first), (below, second) in combinations(enumerate(members), 2):
        pair = first.fields() | {f"other_{name}": value for name, value in second.fields(ENTRY).items()}
        for metric in dict.fromkeys([first.ranked_by, *first.detail.get("spread", ())]):
            row = pair | {"metric": metric} | _difference("difference", first, second, metric)
            if metric == first.ranked_by:
                row |= _simultaneous("simultaneous", members, margins, above, below)
            rows.append(row)
    return rows


def over_repeats(members: list[Result], reference: str | None) -> list[Row]:
    """Each metric's mean and spread, and its difference from that of the `reference` model, or else of the leader."""
    other = next((each for each in members if each.row["model"] == reference), members[0])
    return [
        each.fields()
        | {"metric": metric, "mean": each.row[metric], "sd": spread, "fits": each.detail["fits"]}
        | {"reference": other.row["model"]}
        | ({} if each is other else _difference("difference", each, other, metric))
        for each in members
        for metric, spread in each.detail.get("spread", {}).items()
    ]


def summary(ranked: list[Row]) -> list[Row]:
    """Mean AUROC and rank of local and label-free methods, over the cells that all of them share."""
    rows = []
    for test_set in ("full", "small"):
        scores: dict[tuple[str, str], dict[tuple[Any, ...], float]] = defaultdict(dict)
        for row in ranked:
            is_local = row["trained_on"] in (row["dataset"], "none") and not row["method"].endswith("recalibrated")
            if row["test_set"] == test_set and is_local and row.get("auroc") is not None:
                scores[row["model"], row["method"]][row["task"], row["dataset"], row.get(HORIZON)] = row["auroc"]
        shared = sorted(set.intersection(*map(set, scores.values()))) if scores else []
        table = np.array([[own[cell] for cell in shared] for own in scores.values()])
        for (model, method), own in zip(scores, table, strict=True):
            row = {"test_set": test_set, "model": model, "method": method, "cells": len(shared)}
            if shared:
                ranks = (table > own).sum(0) + ((table == own).sum(0) + 1) / 2
                row |= {"mean_auroc": own.mean(), "mean_rank": ranks.mean()}
            rows.append(row)
    return sorted(rows, key=lambda row: (row["test_set"], row.get("mean_rank", 0), row["model"], row["method"]))


def _from_then_on(points: list[Row], wins: list[bool]) -> int | None:
    """The fewest stays from which every point wins."""
    return next((point["stays"] for at, point in enumerate(points) if all(wins[at:])), None)


def day_zero(
    planned: Sequence[Curve], cells: dict[tuple[str, ...], list[Result]], sharing: Collection[tuple[str, ...]] = ()
) -> tuple[list[Row], list[Row]]:
    """The curves, and for each rival that is not fitted here, after how many stays the local model wins.

    No model is adapted between two datasets that are `sharing` patients.
    """
    curves = []
    crossings = []
    for run in planned:
        stored = read_json(Path(run.path))
        by_curve = defaultdict(list)
        for point in stored["points"]:
            by_curve[point["test_set"], point.get("adapted_from")].append(point)
        for (test_set, origin), points in by_curve.items():
            where = {"task": run.task, "dataset": run.dataset, "test_set": test_set, "local_model": run.model}
            where |= {"adapted_from": origin}
            if (origin, run.dataset) in sharing or (run.dataset, origin) in sharing:
                continue
            draws = [np.array(point["draws"], dtype=np.float64) for point in points]
            for point, own in zip(points, draws, strict=True):
                size = {name: point[name] for name in ("stays", "repeats_fitted")}
                curves.append(where | size | estimate("auroc", own, point.get("cases")))
            for rival in cells.get((run.task, run.dataset, test_set), []):
                theirs = rival.draws("auroc")
                if (
                    theirs is None
                    or run.dataset in rival.origins
                    or rival.row["method"].endswith(("recalibrated", "outside", "adapted"))
                ):
                    continue
                if rival.detail["identity"] != points[0]["identity"]:
                    raise InputError(f"{run.path} was scored on other samples. Delete it and run again.")
                gaps = [estimate("gap", own - theirs, rival.cases) for own in draws]
                crossings.append(
                    where
                    | rival.fields((*ENTRY, "auroc"))
                    | {
                        "local_labels": rival.row.get("local_labels"),
                        "stays_to_lead": _from_then_on(points, [_is_above_zero(gap["gap"]) for gap in gaps]),
                        "stays_to_lead_clearly": _from_then_on(
                            points, [_is_above_zero(gap["gap_low"]) for gap in gaps]
                        ),
                        "stays_tried": points[-1]["stays"],
                    }
                )
    return curves, crossings
