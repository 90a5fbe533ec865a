"""All results as the tables under results/tables/, the leaderboard first."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from icubench.core import paths
from icubench.core.files import atomic, read_json, write_json
from icubench.core.schemas import HORIZON
from icubench.core.tables import write_csv
from icubench.evaluation import comparison, notes, numbers, published, subgroups
from icubench.evaluation.results import CELL, ENTRY, Result, read_results
from icubench.specs.evaluation import AggregateSpec


def _with_intervals(*names: str) -> list[str]:
    return [name + suffix for name in names for suffix in ("", "_low", "_high")]


LEADERBOARD = [
    *("task", "dataset", "model", "method", "trained_on", "test_set", "rank", "tier", "ranked_by"),
    *(*_with_intervals("score"), "n", "positives", "status", "notes"),
    *(
        "protocol",
        "valid_rate",
        *_with_intervals("auroc"),
        "auprc",
        "mcc",
        "auprc_low",
        "auprc_high",
        "mcc_low",
        "mcc_high",
    ),
    *("data", "source", "history", "patients", "positive_patients", "draws"),
    *_with_intervals("vs_best", "vs_baseline", "mcc_at_half", "brier", "calibration_error"),
    *_with_intervals("tpr", "tnr", "balanced_accuracy", "g_mean"),
    *("threshold", "collapsed", "auroc_sd", "auprc_sd", "mcc_sd", "seeds", "auroc_seed_mean", "auroc_seed_sd"),
    *(f"{name}_valid" for name in ("auroc", "auprc", "mcc", "tpr", "tnr", "balanced_accuracy", "g_mean")),
    *("disagreement_rate", "pulse_score", "claims", "unsupported_share"),
    *("onsets", "onsets_caught", "lead_hours", "false_alarms_per_day"),
    *("calls_per_sample", "tokens_per_sample", "seconds_per_sample", "cost_per_sample", "answered_by"),
    *("local_labels", "folds", "auroc_fold_mean", "prevalence", "prevalence_weighted"),
    *_with_intervals(*(f"{name}_weighted" for name in ("auroc", "auprc", "mcc", "brier", "calibration_error"))),
    *(f"{name}_pulse_rule" for name in ("auroc", "auroc_sd", "auprc", "mcc", "pulse_score")),
    *(*_with_intervals("utility", "min_se_ppv"), "sees_hour"),
    *_with_intervals("ppv", "calibration_intercept", "calibration_slope"),
    *("fixed_specificity", *_with_intervals("sensitivity_at_specificity")),
    *("fixed_alarm_rate", *_with_intervals("sensitivity_at_alarm_rate")),
    *_with_intervals(*(f"{name}_weighted" for name in ("ppv", "calibration_intercept", "calibration_slope"))),
    *(*_with_intervals("sensitivity_at_alarm_rate_weighted"), "tokens_in_per_sample", "tokens_out_per_sample"),
    "negative_patients",
    "repeats",
]
_ROW = [*CELL, *ENTRY]
_CONFUSION = ("tp", "fp", "fn", "tn")  # in patients
_CURVE = [*CELL, "local_model"]
COLUMNS = {
    "leaderboard": LEADERBOARD,
    "comparisons": [
        *(*_ROW, *(f"other_{name}" for name in ENTRY), "metric"),
        *(*_with_intervals("difference"), "simultaneous_low", "simultaneous_high"),
    ],
    "repeats": [*_ROW, "metric", "mean", "sd", "fits", "reference", *_with_intervals("difference")],
    "tuning": ["task", "dataset", *ENTRY, "repeat", "fold", "trial", "metric", "score", "chosen", "params"],
    "decision_curve": [
        *(*_ROW, "threshold", "net_benefit", "net_benefit_all"),
        *("patients_above", "patients_below"),
    ],
    "importance": [
        *_ROW,
        "variable",
        *_with_intervals("importance"),
        *("auroc", "n", "patients", "positive_patients", "negative_patients"),
    ],
    "summary": ["test_set", "model", "method", "cells", "mean_auroc", "mean_rank"],
    "subgroups": [
        *(*_ROW, "by", "group", "n", "patients", "positive_patients", *_with_intervals("auroc")),
        *("positives", *_with_intervals(*subgroups.METRICS[1:]), "reference"),
        *_with_intervals(*(f"{name}_difference" for name in subgroups.METRICS)),
        *("negative_patients", *_CONFUSION),
    ],
    "confusion": [*_ROW, *_CONFUSION, "fewest_at_half"],
    "day_zero": [*_CURVE, "stays", "repeats_fitted", *_with_intervals("auroc"), "adapted_from"],
    "day_zero_crossover": [
        *(*_CURVE, *ENTRY, "auroc"),
        *("stays_to_lead", "stays_to_lead_clearly", "stays_tried", "local_labels", "adapted_from"),
    ],
    "published": [
        *("task", "by", "metric", "published", "setting", "comparable", "dataset", "test_set", *ENTRY),
        *_with_intervals("ours"),
    ],
    "notes": ["about", "note"],
    "provenance": [*_ROW, "source", "data_version", "protocol", "seed", "key", "code", "packages", "settings"],
}

# What a table gains where a task of the type ran, and the column that it follows.
_OF_NUMBERS = {
    "leaderboard": ("notes", ["unit", *_with_intervals(*numbers.METRICS), "mae_sd", "mae_valid"]),
    "importance": ("auroc", ["mae"]),
    "subgroups": (
        "reference",
        _with_intervals(*(name + end for end in ("", "_difference") for name in numbers.OF_SUBGROUPS)),
    ),
}
_OF_TIMES = {
    "leaderboard": ("notes", [HORIZON, "censored", *_with_intervals("c_index")]),
    **dict.fromkeys(
        ("comparisons", "repeats", "decision_curve", "importance", "subgroups", "confusion", "provenance"),
        ("test_set", [HORIZON]),
    ),
}


def columns_of(table: str, types: Collection[str]) -> list[str]:
    columns = list(COLUMNS[table])
    for task_type, added in (("number", _OF_NUMBERS), ("time_to_event", _OF_TIMES)):
        if task_type in types and table in added:
            after, names = added[table]
            place = columns.index(after) + 1
            columns[place:place] = names
    return columns


def _provenance(result: Result) -> dict[str, Any]:
    described = paths.at(paths.ABOUT_DATASET, dataset=result.row["dataset"])
    return result.fields((*_ROW, HORIZON, "protocol", "source")) | {
        "data_version": str(read_json(described)["version"]) if described.exists() else None,
        **{name: result.about.get(name) for name in ("seed", "key", "code")},
        **{name: json.dumps(result.about.get(name, {}), sort_keys=True) for name in ("packages", "settings")},
    }


def _importance(result: Result) -> list[dict[str, Any]]:
    """Beside the model's row on the test set that its stays were drawn from."""
    planned = result.planned
    if not planned.importance or result.row["test_set"] != planned.test_sets[0]:
        return []
    rows = read_json(Path(planned.importance))["variables"]
    return [result.fields() | row for row in rows if row.get(HORIZON) == result.row[HORIZON]]


def _trials(result: Result) -> list[dict[str, Any]]:
    """Once for each fit, beside its first row."""
    planned = result.planned
    is_first = result.row["test_set"] == planned.test_sets[0] and result.row[HORIZON] in (None, *planned.horizons[:1])
    if not is_first or planned.method != "supervised" or planned.dataset not in result.origins:
        return []
    return [
        result.fields() | fit | trial | {"params": json.dumps(trial["params"], sort_keys=True)}
        for fit in result.about.get("fits", [])
        for trial in fit.get("tuning") or []
    ]


def _table(rows: list[dict[str, Any]], columns: list[str]) -> pl.DataFrame:
    def plain(name: str, value: Any) -> Any:
        return round(float(value), 9 if name == "cost_per_sample" else 6) + 0.0 if isinstance(value, float) else value

    return pl.DataFrame({name: [plain(name, row.get(name)) for row in rows] for name in columns}, strict=False)


def write_all(spec: AggregateSpec, needs: list[str], seeds: list[Path], tables: Path) -> None:
    write_tables(spec, tables, seeds, needs)


def write_tables(manifest: AggregateSpec, folder: Path, seeds: Sequence[Path] = (), jobs: Sequence[str] = ()) -> None:
    """The warnings of `jobs`, and of all before them, become the table of notes."""
    results, sharing = notes.without_shared_patients(read_results(manifest, seeds), manifest)
    cells = comparison.by_cell(results)
    for members in cells.values():
        comparison.rank(members)
    results.sort(key=lambda each: (*each.cell, each.row.get("rank", 1e9), *each.fields(ENTRY).values()))
    curves, crossings = comparison.day_zero(manifest.day_zero, cells, sharing)
    tables = {
        "leaderboard": [result.row for result in results],
        "comparisons": [row for cell in sorted(cells) for row in comparison.paired_differences(cells[cell])],
        "repeats": [row for cell in sorted(cells) for row in comparison.over_repeats(cells[cell], manifest.reference)],
        "tuning": [row for result in results for row in _trials(result)],
        "summary": comparison.summary([result.row for result in results if "rank" in result.row]),
        "subgroups": [result.fields() | group for result in results for group in result.detail.get("subgroups", [])],
        "decision_curve": [
            each.fields() | point for each in results for point in each.detail.get("decision_curve", [])
        ],
        "confusion": [each.fields() | each.detail["confusion"] for each in results if "confusion" in each.detail],
        "importance": [row for result in results for row in _importance(result)],
        "day_zero": curves,
        "day_zero_crossover": crossings,
        "published": published.beside_ours(manifest.published, results),
        "notes": [*notes.of_jobs(jobs), *notes.of_sharing(sharing)],
        "provenance": [_provenance(result) for result in results if result.about],
    }
    types = {row.type for row in manifest.rows}
    with atomic(folder) as partial:
        for name, rows in tables.items():
            write_csv(partial / f"{name}.csv", _table(rows, columns_of(name, types)))
        bins = [result.fields() | {"bins": result.detail["bins"]} for result in results if "bins" in result.detail]
        write_json(partial / "score_bins.json", bins)
        external = [each.fields() | each.about["external"] for each in results if "external" in each.about]
        write_json(partial / "external.json", external)
