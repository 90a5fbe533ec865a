"""From a site of restricted data, no small count and no patient's outcome can be read, while large groups stay."""

import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from icubench.config.evaluation import Measures
from icubench.core.files import write_json
from icubench.evaluation.aggregate import write_tables
from icubench.evaluation.evaluate import evaluate
from icubench.inputs.cohort import Cohort
from icubench.predictions import write_predictions
from icubench.report.blocks import Figure, Table
from icubench.report.inputs import Inputs
from icubench.report.pages import provenance, task
from icubench.report.table_one import table_one
from icubench.report.writing import as_svg
from icubench.specs.cohort import CohortSpec
from icubench.specs.evaluation import AggregateSpec

SETTINGS = {"kind": "mine.Model", "params": {"skip": ["P17", 4711], "file": "/home/ada/ids.csv", "width": 9041}}


def hospital(folder, stays, probability, access="restricted"):
    """One sample a stay, all of them tested."""
    results, cell = folder / "results", CohortSpec(dataset="h", task="t", kind="mortality", window_hours=6, once=True)
    cohort = Cohort(results / "data/h", "t", "mortality", 6, once=True)
    (cohort.folder / "t").mkdir(parents=True)
    stays = stays.with_row_index("stay_id").with_columns(age=60.0, los_hours=50.0, sex=pl.lit("Male"))
    stays = stays.with_columns(pl.col("stay_id").cast(pl.Int64), patient_id=pl.col("stay_id").cast(pl.String))
    stays.write_parquet(cohort.folder / "stays.parquet")
    samples = stays.select("stay_id", "patient_id", "label", hour=pl.lit(5, pl.Int32), split=pl.lit("test"))
    samples.write_parquet(cohort.folder / "t/samples.parquet")
    write_json(cohort.folder / "dataset.json", {"source": "table", "version": "1"})
    write_json(cohort.folder / "t/split.json", {})
    steps = pl.DataFrame({"step": ["all stays"], "stays": len(stays), "samples": len(stays)})
    steps.write_csv(cohort.folder / "t/attrition.csv")
    table = samples.with_columns(probability=probability, decision=probability > 0.3, status=pl.lit("ok"))
    write_predictions(results / "p", table, {"seed": 0, "settings": SETTINGS})
    write_json(results / "m", evaluate(results / "p", cohort, ["full"], 20, 0, Measures(subgroups=["unit"])))
    row = {"task": "t", "dataset": "h", "trained_on": "h", "model": "m", "method": "supervised", "kind": "mortality"}
    row |= {"protocol": "prospective", "data": access, "source": "table", "test_sets": ["full"]}
    write_tables(AggregateSpec(rows=[row | {"metrics": str(results / "m")}]), results / "tables")
    return Inputs(results / "tables", [cell], {"h": {"access": access, "protocol": "prospective"}}, 11, 0, False)


def random_hospital(folder, seed):
    """A large unit, one of 14 patients who all died, and two of random sizes."""
    random = np.random.default_rng(seed)
    unit = np.repeat(["large", "doomed", "a", "b"], [900, 14, *random.integers(3, 150, 2)])
    risk = expit(random.normal(-1.3, 1.3, len(unit)))
    label = ((random.random(len(unit)) < risk) | (unit == "doomed")).astype(np.int8)
    stays = pl.DataFrame({"unit": unit, "label": label})
    return hospital(folder, stays, risk), stays.with_columns(decision=risk > 0.3, risk=risk)


def blocks(sections, kind):
    return {block.name: block for section in sections for block in section.blocks if isinstance(block, kind)}


@pytest.mark.parametrize("seed", range(8))
def test_no_small_cell_follows_from_the_subgroups_and_the_whole(tmp_path, seed):
    inputs, stays = random_hospital(tmp_path, seed)
    rows = blocks(task.page(inputs, inputs.cells[0]).sections, Table)["groups-t-h"].rows
    shown = {row["Group"].removeprefix("unit: "): row for row in rows}
    assert shown["large"]["AUROC"] and "doomed" not in shown
    for unit in shown:
        assert stays.filter(unit=unit)["label"].value_counts()["count"].min() >= 11
    with_rates = [unit for unit, row in shown.items() if row["Sensitivity"] or row["Specificity"] or row["PPV"]]
    rest = stays.filter(~pl.col("unit").is_in(with_rates))
    for group in (*(stays.filter(unit=unit) for unit in with_rates), rest):
        cells = group.group_by("label", "decision").len()["len"]
        assert len(cells) == 4 and cells.min() >= 11


@pytest.mark.parametrize("seed", range(4))
def test_no_two_points_of_any_curves_lie_a_few_patients_apart(tmp_path, seed):
    inputs, stays = random_hospital(tmp_path, seed)
    figures = blocks(task.page(inputs, inputs.cells[0]).sections, Figure)
    positives, negatives = stays["label"].sum(), (1 - stays["label"]).sum()
    roc = figures["ROC-t-h"].chart.layer[-1].data.values
    above = {(round(point["tpr"] * positives), round(point["fpr"] * negatives)) for point in roc}
    cuts = [point["threshold"] for point in figures["decision curve-t-h"].chart.layer[-1].data.values]
    for cut in (*cuts, 0.3):
        alarmed = stays.filter(pl.col("risk") >= cut)["label"]
        above.add((alarmed.sum(), (1 - alarmed).sum()))
    assert len(above) > 6 and np.diff(sorted(above), axis=0).min() >= 11
    labels = re.findall(r'aria-label="([^"]*)"', as_svg(figures["ROC-t-h"]))
    assert [label for label in labels if re.search(r"\d{4}", label)] == []


def test_a_sensitivity_of_3_in_16_is_withheld_and_the_auroc_stays(tmp_path):
    stays = pl.DataFrame({"unit": "a", "label": pl.Series([1] * 16 + [0] * 184, dtype=pl.Int8)})
    probability = np.r_[[0.9] * 3, np.linspace(0.1, 0.2, 13), [0.5] * 20, np.linspace(0, 0.15, 164)]
    (row,) = hospital(tmp_path, stays, probability).board.to_dicts()
    assert row["auroc"] > 0.5 and row["rank"] == 1
    assert [row[name] for name in ("tpr", "tpr_low", "ppv", "mcc", "sensitivity_at_specificity")] == [None] * 5
    assert hospital(tmp_path / "open", stays, probability, "open").board["tpr"].item() == 0.1875


def test_table_one_does_not_say_that_a_small_unit_died(tmp_path):
    inputs = random_hospital(tmp_path, 0)[0]
    rows = {
        row["Characteristic"]: row
        for row in blocks(task.page(inputs, inputs.cells[0]).sections, Table)["table1-h-t"].rows
    }
    assert [rows["Unit: doomed"][name][:8] for name in ("With the outcome", "Without")] == ["withheld", "<11"]
    assert rows["Unit: large"]["All"].startswith("≈900")


@pytest.mark.parametrize("access", ["open", "restricted"])
@pytest.mark.parametrize("sizes", [(6, 5, 3), (60, 50, 30), (600, 500, 3)])
def test_a_share_in_table_one_is_the_true_one_or_none(tmp_path, sizes, access):
    unit = np.repeat(["White", "Black", "Other"], sizes)
    stays = pl.DataFrame({"unit": unit, "label": (np.arange(len(unit)) % 2).astype(np.int8)})
    inputs = replace(hospital(tmp_path, stays, np.full(len(unit), 0.5), access), min_group=5)
    rows = {row["Characteristic"]: row["All"] for row in table_one(inputs, inputs.cells[0])}
    shares = [re.findall(r"\((\d+%)\)", rows[f"Unit: {name}"]) for name in ("White", "Black")]
    assert shares == ([[], []] if sizes[0] == 6 else [[f"{size / sum(sizes):.0%}"] for size in sizes[:2]])


def test_no_literal_of_a_users_settings_is_published(tmp_path):
    (row,) = provenance.sections(random_hospital(tmp_path, 0)[0])[0].blocks[0].rows
    withheld = dict.fromkeys(SETTINGS["params"], "withheld")
    assert json.loads(row["Settings"]) == {"kind": "mine.Model", "params": withheld}
