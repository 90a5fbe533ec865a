"""Who leads on one task and dataset, by how much, and whether that is more than noise."""

from typing import Any

import polars as pl

from icubench.config.traits import LOWER_IS_BETTER, METRICS_OF_ORDER
from icubench.core.schemas import BETWEEN_NOTES, split_notes
from icubench.evaluation.comparison import NO_LEADER
from icubench.evaluation.intervals import FEW_CASES
from icubench.evaluation.results import CELL, ENTRY
from icubench.report import charts
from icubench.report.blocks import METRIC_NAMES, Card, Figure, Section, Table, interval, number
from icubench.report.inputs import IS_LLM, IS_RECALIBRATED, Inputs, by

RANKS_AS_ITS_ORIGINAL = (IS_RECALIBRATED & pl.col("ranked_by").is_in(METRICS_OF_ORDER)).fill_null(False)
MOST_DRAWN = 10
_USUAL_COLUMNS = {"binary": ("auroc", "auprc"), "number": ("rmse", "r2"), "time_to_event": ("c_index", "brier")}
Row = dict[str, Any]


def score(row: Row) -> str:
    if not row["ranked_by"]:
        return str(row["status"].partition(":")[0])
    return interval(row, row["ranked_by"]) or "withheld"


def _ranked(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.col("rank").is_not_null(), ~RANKS_AS_ITS_ORIGINAL)


def _lead(best: Row, second: Row) -> str:
    if second["vs_best"] is None:
        return f"{best['name']} leads {second['name']}."
    if second["vs_best"] == 0:
        return f"{best['name']} and {second['name']} have the same score."
    sign = 1 if best["ranked_by"] in LOWER_IS_BETTER else -1
    lead = f"{best['name']} leads {second['name']} by {abs(second['vs_best']):.3f}"
    if second["vs_best_low"] is None:
        whole = "the test set" if best["is_number"] else "a class"
        return f"{lead}, but {whole} has under {FEW_CASES} test patients, which is too few to tell."
    low, high = sorted(sign * second[f"vs_best{end}"] + 0.0 for end in ("_low", "_high"))
    return f"{lead} ({low:.3f} to {high:.3f}), which is {'more than' if low > 1e-9 else 'within'} noise."


def verdict(rows: pl.DataFrame) -> str:
    """Of the ranked rows of one test set."""
    best, *rest = _ranked(rows).to_dicts()
    text = _lead(best, rest[0]) if rest else f"{best['name']} is the only method scored here, with {score(best)}."
    for llm in _ranked(rows).filter(IS_LLM).head(1).filter(pl.col("rank") > 2).to_dicts():
        text += f" The best LLM is {llm['name']}, at rank {llm['rank']}."
    # The first sentence has already said if there is no leader.
    notes = [note for note in split_notes(best["notes"]) if not note.startswith(NO_LEADER)]
    return text + (f" Note: {BETWEEN_NOTES.join(notes)}." if notes else "")


def summary(inputs: Inputs, rows: pl.DataFrame) -> Figure | Card:
    """Of one test set: its scores with their intervals, or why it has none."""
    name, title = inputs.naming(rows)
    ranked = _ranked(rows)
    if ranked.is_empty():
        return Card(title, "No ranking", f"{rows['status'][0].capitalize()}.", inputs.marks(rows))
    metric = ranked["ranked_by"][0]
    drawn = pl.concat([ranked.head(MOST_DRAWN), ranked.filter(IS_LLM).head(1)]).unique("name", maintain_order=True)
    if not drawn[metric].count():
        return Card(title, "The scores are withheld", verdict(rows), inputs.marks(rows))
    unit = rows["unit"][0] if "unit" in rows.columns else None
    chart = charts.dots(drawn.drop_nulls(metric), metric, METRIC_NAMES[metric] + (f" ({unit})" if unit else ""))
    return Figure(f"scores-{name}", title, chart, inputs.marks(rows), verdict(rows))


def _results(inputs: Inputs, rows: pl.DataFrame, task_type: str) -> Table:
    """The table for a paper. Each further metric is a column that a reader can add."""
    name, title = inputs.naming(rows)
    ranking = rows["ranked_by"].drop_nulls().head(1).to_list()
    chosen = list(dict.fromkeys([*ranking, *(inputs.columns or _USUAL_COLUMNS[task_type])]))
    others = [metric for metric in METRIC_NAMES if metric not in chosen]
    table = [
        {"Model": row["name"]}
        | {METRIC_NAMES[metric]: interval(row, metric) for metric in chosen}
        | {"Against the best": "" if row["rank"] == 1 else interval(row, "vs_best")}
        | {METRIC_NAMES[metric]: interval(row, metric) for metric in others}
        | {"Status": "" if row["status"] == "ok" else row["status"], "Notes": row["notes"] or ""}
        for row in rows.filter(~RANKS_AS_ITS_ORIGINAL).to_dicts()
    ]
    hidden = frozenset(["Notes", *(METRIC_NAMES[metric] for metric in others)])
    return Table(f"results-{name}", f"{title}, on the test set {rows['test_set'][0]}", table, hidden_columns=hidden)


def _differences(inputs: Inputs, rows: pl.DataFrame) -> Table:
    """Only between scores that are shown, since a difference would give a withheld one back."""
    name, title = inputs.naming(rows)
    ranked = _ranked(rows).head(MOST_DRAWN).to_dicts()
    names = {tuple(row[key] for key in ENTRY): row["name"] for row in ranked if row[row["ranked_by"]] is not None}
    table = []
    for pair in inputs.table("comparisons").join(rows.head(1), on=CELL, how="semi", maintain_order="left").to_dicts():
        first, second = (names.get(tuple(pair[side + key] for key in ENTRY)) for side in ("", "other_"))
        if first and second and pair["metric"] == ranked[0]["ranked_by"]:
            table.append({"Model": first, "Less": second, "Difference": interval(pair, "difference")})
    caption = f"{title}: paired differences in {METRIC_NAMES[ranked[0]['ranked_by']]}" if ranked else ""
    return Table(f"differences-{name}", caption, table if len(names) > 2 else [])


def _over_repeats(inputs: Inputs, rows: pl.DataFrame, task_type: str) -> Table:
    name, title = inputs.naming(rows)
    own = inputs.table("repeats").join(rows.head(1), on=CELL, how="semi").to_dicts()
    found = {(*(each[key] for key in ENTRY), each["metric"]): each for each in own}
    if not own:
        return Table("", "", [])
    ranked = _ranked(rows).to_dicts()
    metrics = list(dict.fromkeys([ranked[0]["ranked_by"], *(inputs.columns or _USUAL_COLUMNS[task_type])]))
    reference = next((row for row in ranked if row["model"] == own[0]["reference"]), ranked[0])
    table = []
    for row in ranked:
        means = {}
        gaps = {}
        for metric in metrics:
            figures = found.get((*(row[key] for key in ENTRY), metric), {}) if row.get(metric) is not None else {}
            spread = f"{number(figures['mean'])} ± {number(figures['sd'])}" if figures else ""
            means[METRIC_NAMES[metric]] = spread
            gap = interval(figures, "difference") if reference.get(metric) is not None else ""
            gaps[f"{METRIC_NAMES[metric]} less {reference['name']}"] = gap
        table.append({"Model": row["name"]} | means | gaps)
    return Table(f"repeats-{name}", f"{title}: mean ± SD over {own[0]['fits']} fits", table)


def section(inputs: Inputs, rows: pl.DataFrame, task_type: str) -> Section:
    parts = [own for _, own in by(rows, *CELL)]
    blocks: list[Any] = [summary(inputs, own) for own in parts]
    for own in parts:
        blocks += [_results(inputs, own, task_type), _over_repeats(inputs, own, task_type), _differences(inputs, own)]
    text = (
        "A lead is more than noise when its paired difference excludes zero. Against the best, the 95% intervals hold "
        "for all pairs at once. They come from resampling patients"
    )
    if rows["repeats"].count():
        text += ", or over repeats from the corrected t-test. The curves and subgroups below are the first repeat's"
    return Section("Who leads, and by how much?", f"{text}.", blocks)
