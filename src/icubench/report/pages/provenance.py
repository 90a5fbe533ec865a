"""Where each row came from."""

import json
from typing import Any

from icubench.config.model_kinds import KINDS
from icubench.report.blocks import Section, Table
from icubench.report.inputs import NAME, Inputs, read_table

ADDRESSES = ("endpoint", "api_base", "host", "path", "lookup")  # a tuned LLM's lookup may name a folder
COUNTS = ("train_rows", "train_rows_by_fold", "distinct_remote_requests")
NAMES = ("kind", "variables", "variables_by_fold")


def _without_addresses(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in ADDRESSES and value is not None}


def _settings(inputs: Inputs, row: dict[str, Any]) -> dict[str, Any]:
    stored = json.loads(row["settings"], object_hook=_without_addresses)
    settings = {name: value for name, value in stored.items() if name not in COUNTS}
    if not inputs.disclosure.restricted:  # one model file serves all datasets
        return settings
    members = settings.get("params", {}).get("members", {}).values()
    kinds = [settings.get("kind"), *(each["recipe"]["kind"] for each in members)]
    is_bundled = all(kind in KINDS and kind != "torch" for kind in kinds)
    published = inputs.disclosure.settings(settings, keeps_numbers=is_bundled)
    for role, sent in settings.get("roles", {}).items():  # an LLM's name is never stored as a path
        names = {key: sent[key] for key in ("model", "revision") if key in sent}
        published["roles"][role] = inputs.disclosure.settings(sent, keeps_numbers=True) | names
    return published | {name: settings[name] for name in NAMES if name in settings}


def sections(inputs: Inputs) -> list[Section]:
    table = read_table(inputs.tables / "provenance.csv").with_columns(NAME)
    rows = [
        {
            "Task": row["task"],
            "Dataset": row["dataset"],
            "Model": row["name"],
            "Data version": inputs.disclosure.text(row["data_version"] or "", row["dataset"]),
            "Protocol": row["protocol"],
            "Seed": str(row["seed"]),
            "Code": row["code"] or "",
            "Key": row["key"] or "",
            "Packages": ", ".join(f"{name} {version}" for name, version in json.loads(row["packages"]).items()),
            "Settings": json.dumps(_settings(inputs, row)),
        }
        for row in table.unique(["task", "dataset", "name"], maintain_order=True).to_dicts()
    ]
    text = "Code is a digest of the source that the model ran. Key also covers its settings and all of its input data."
    return [Section("Provenance", text, [Table("provenance", "", rows, ("Task", "Dataset"))])]
