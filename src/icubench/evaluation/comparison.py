"""Comparing methods on the same rows: paired differences, ranks with ties, summaries and the day-zero table."""

from collections import defaultdict
from itertools import combinations
from typing import Any

import numpy as np

from icubench.errors import InputError
from icubench.evaluation.intervals import estimate
from icubench.evaluation.results import CELL, ENTRY, Result, read_current

Row = dict[str, Any]


def by_cell(results: list[Result]) -> dict[tuple[str, ...], list[Result]]:
    """The scored results of each task, dataset and test set, best first."""
    cells = defaultdict(list)
    for result in results:
        if result.draws(result.ranked_by) is not None:
            cells[tuple(result.fields(CELL).values())].append(result)
    for cell, members in cells.items():
        if len({member.detail["identity"] for member in members}) > 1:
            raise InputError(f"The rows of {cell} hold different samples. Delete results/metrics and run again.")
        members.sort(key=lambda member: (-round(member.row[member.ranked_by], 9), *member.fields(ENTRY).values()))
    return dict(cells)


def _difference(name: str, first: Result, second: Result, metric: str) -> Row:
    ours, theirs = first.draws(metric), second.draws(metric)
    return {} if ours is None or theirs is None else estimate(name, ours - theirs)


def _is_above_zero(low: float | None) -> bool:
    return low is not None and low > 0


def rank(members: list[Result]) -> None:
    """Add the rank, the paired gap to the leader, and `tier`: it rises where a row is clearly below its tier's best."""
    metric, leader, tier = members[0].ranked_by, members[0], 1
    for member in members:
        if _is_above_zero(_difference("gap", leader, member, metric)["gap_low"]):
            leader, tier = member, tier + 1
        better = sum(other.row[metric] > member.row[metric] + 1e-9 for other in members)
        member.row |= {"ranked_by": metric, "rank": better + 1, "tier": tier}
        member.row |= _difference("vs_best", member, members[0], metric)
        wanted = {"trained_on": member.row["trained_on"], "model": member.planned["baseline"], "method": "supervised"}
        for baseline in (other for other in members if other.fields(ENTRY) == wanted):
            member.row |= _difference("vs_baseline", member, baseline, metric)


def paired_differences(members: list[Result]) -> list[Row]:
    return [
        first.fields()
        | {f"other_{name}": value for name, value in second.fields(ENTRY).items()}
        | {"metric": first.ranked_by}
        | _difference("difference", first, second, first.ranked_by)
        for first, second in combinations(members, 2)
    ]


def summary(ranked: list[Row]) -> list[Row]:
    """Mean AUROC and rank of local and label-free methods, over the cells that all of them share."""
    rows = []
    for test_set in ("full", "small"):
        scores: dict[tuple[str, str], dict[tuple[str, ...], float]] = defaultdict(dict)
        for row in ranked:
            if row["test_set"] == test_set and row["trained_on"] in (row["dataset"], "none"):
                scores[row["model"], row["method"]][row["task"], row["dataset"]] = row["auroc"]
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


def day_zero(planned: list[Row], cells: dict[tuple[str, ...], list[Result]]) -> tuple[list[Row], list[Row]]:
    """The curves, and for each rival that needs no local label, after how many stays the local model wins."""
    curves, crossings = [], []
    for run in planned:
        stored = read_current(run) or {"points": []}
        for test_set in ("full", "small"):
            where = {"task": run["task"], "dataset": run["dataset"], "test_set": test_set, "local_model": run["model"]}
            points = [point for point in stored["points"] if point["test_set"] == test_set]
            draws = [np.array(point["draws"], dtype=np.float64) for point in points]
            for point, own in zip(points, draws, strict=True):
                curves.append(
                    where | {name: point[name] for name in ("stays", "repeats_fitted")} | estimate("auroc", own)
                )
            for rival in cells.get((run["task"], run["dataset"], test_set), []) if points else []:
                theirs = rival.draws("auroc")
                if theirs is None or rival.row["trained_on"] == run["dataset"] or rival.row["method"] == "recalibrated":
                    continue
                if rival.detail["identity"] != points[0]["identity"]:
                    raise InputError(f"{run['path']} was scored on other samples. Delete it and run again.")
                gaps = [estimate("gap", own - theirs) for own in draws]
                crossings.append(
                    where
                    | rival.fields((*ENTRY, "auroc"))
                    | {
                        "stays_to_lead": _from_then_on(points, [_is_above_zero(gap["gap"]) for gap in gaps]),
                        "stays_to_lead_clearly": _from_then_on(
                            points, [_is_above_zero(gap["gap_low"]) for gap in gaps]
                        ),
                        "stays_tried": points[-1]["stays"],
                    }
                )
    return curves, crossings
