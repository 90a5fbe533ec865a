"""Which items of TRIPOD+AI this run supplies, and where."""

from pathlib import Path

import polars as pl
import yaml

from icubench.report.blocks import Section, Table
from icubench.report.inputs import IS_RECALIBRATED, Inputs

ITEMS = Path(__file__).parents[1] / "assets" / "tripod.yaml"


def _names_hospitals(inputs: Inputs, dataset: str) -> bool:
    stays = pl.scan_parquet(inputs.data_folder(dataset) / "stays.parquet", glob=False)
    return "hospital" in stays.collect_schema() and stays.select(pl.col("hospital").count()).collect().item() > 0


def _held(inputs: Inputs) -> dict[str, bool]:
    scored = inputs.board.drop_nulls("tpr")
    groups = inputs.subgroups
    compared = set(groups.filter(pl.col("group") != pl.col("reference"))["by"])
    return {
        "cohorts": bool(inputs.cells),
        "hospitals": any(_names_hospitals(inputs, dataset) for dataset in inputs.datasets),
        "scores": len(scored) > 0,
        "fits": len(scored.filter(method="supervised")) > 0,
        "intervals": scored["tpr_low"].count() > 0,
        "recalibration": len(scored.filter(IS_RECALIBRATED)) > 0,
        "subgroups": bool(compared),
        "centres": bool(compared & {"hospital", "unit"}),
    }


def sections(inputs: Inputs) -> list[Section]:
    held = _held(inputs)
    rows = []
    for item in yaml.safe_load(ITEMS.read_text(encoding="utf-8")):
        supplied = "where" in item and held[item["needs"]]
        lacking = item.get("how", "All of it").replace("`", "'")
        rows.append(
            {
                "Item": item["item"],
                "Topic": item["topic"],
                "Supplied": "no" if not supplied else "in part" if "yours" in item else "yes",
                "Where": item["where"] if supplied else "",
                "Left to you": item.get("yours", "") if supplied else lacking,
            }
        )
    text = (
        "TRIPOD+AI (Collins and others, BMJ 2024) lists what a paper on a prediction model should report. This says "
        "which of its items the run gives you the material for. Work from the statement's own wording of each."
    )
    return [Section("TRIPOD+AI checklist", text, [Table("tripod", "", rows, ("Supplied",))])]
