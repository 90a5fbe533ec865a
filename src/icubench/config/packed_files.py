"""The tasks and variables that packs bring, as files that a site's own and the bundled ones go before."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from icubench.config import variables
from icubench.config.packs import Manifest
from icubench.config.reading import OWN_ROOTS, PACKED, named_files
from icubench.core.files import write_text


def provide(manifests: Iterable[Manifest]) -> None:
    """Afterwards the folder holds what these bring and the site lacks, and nothing else."""
    brought: dict[tuple[str, str], dict[str, Any]] = {}
    for manifest in manifests:
        if manifest.task is not None:
            brought.setdefault(("tasks", manifest.task_name), manifest.task)
        for name, content in manifest.variables.items():
            brought.setdefault(("variables", name), content)
    known = {folder: named_files(folder, OWN_ROOTS) for folder in ("tasks", "variables")}
    wanted: dict[Path, str] = {
        PACKED / folder / f"{name}.yaml": yaml.safe_dump(content)
        for (folder, name), content in brought.items()
        if name not in known[folder]
    }
    present = {path: path.read_text(encoding="utf-8") for path in PACKED.glob("*/*.yaml")}
    if present == wanted:
        return
    for path in present.keys() - wanted.keys():
        path.unlink()
    for path, text in wanted.items():
        write_text(path, text)
    variables.read_again()
