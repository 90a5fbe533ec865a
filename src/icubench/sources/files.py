"""Which raw files a dataset consists of. Light enough for the planner."""

import re
from pathlib import Path

from icubench.config.datasets import DatasetSpec
from icubench.config.mapping import STANDARDS, mapping_of
from icubench.config.sources import BUILT_IN
from icubench.core.errors import InputError
from icubench.sources.layout import require_folder
from icubench.sources.readers.locating import files_in, standard_files

_YAIB_FOLDERS = {"mortality": "mortality24", "aki": "aki", "sepsis": "sepsis"}


def yaib_cohorts(dataset: DatasetSpec) -> dict[str, Path]:
    """The cohort's folder for each kind of task that has one."""
    require_folder(dataset.folder)
    folders = {kind: dataset.folder / name / str(dataset.cohort) for kind, name in _YAIB_FOLDERS.items()}
    found = {kind: folder for kind, folder in folders.items() if folder.is_dir()}
    if not found:
        others = sorted({path.parent.name for path in dataset.folder.glob("*/*/dyn.parquet")})
        remedy = f"Set 'cohort' to one of: {', '.join(others)}." if others else "Set 'path' to the folder above them."
        raise InputError(f"{dataset.folder} has no cohort {dataset.cohort} in mortality24/, aki/ or sepsis/. {remedy}")
    return found


def meds_files(dataset: DatasetSpec) -> list[Path]:
    files = sorted((dataset.folder / "data").rglob("[!.]*.parquet"))
    if not files:
        raise InputError(f"{dataset.folder} has no data/**/*.parquet. Set 'path' to the root of the MEDS dataset.")
    return files


def _every_file(dataset: DatasetSpec) -> list[Path]:
    """The user's code may read any of them."""
    folder = dataset.folder
    if not folder.exists() or Path.cwd().is_relative_to(folder.resolve()):
        cause = "holds the working directory, which every run changes" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {cause}. Set the 'path' of {dataset.name} to the file or folder with its data.")
    found = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    hidden = re.compile(r"(^|/)(\.|__pycache__)")
    return (
        [folder]
        if folder.is_file()
        else [path for path in found if not hidden.search(path.relative_to(folder).as_posix())]
    )


def _mapped_files(dataset: DatasetSpec) -> list[Path]:
    mapping = mapping_of(dataset)
    if dataset.source in STANDARDS:
        return [file.path for files in standard_files(dataset.folder, dataset.source).values() for file in files]
    if not mapping.stays:
        return meds_files(dataset)
    names = [name for table in (mapping.stays, *mapping.events) for name in table.file]
    return [file.path for file in files_in(dataset.folder, names, f"Correct 'file' in {dataset.mapping_file}.")]


def own_files(dataset: DatasetSpec) -> list[Path]:
    """The data files of a dataset that is no public database."""
    if dataset.source not in BUILT_IN:
        return _every_file(dataset)
    require_folder(dataset.folder)
    if dataset.source != "yaib":
        return list(dict.fromkeys(_mapped_files(dataset)))
    cohorts = yaib_cohorts(dataset).values()
    files = [folder / f"{name}.parquet" for folder in cohorts for name in ("dyn", "sta", "outc")]
    for path in files:
        if not path.is_file():
            raise InputError(f"{path} does not exist. Copy the cohort whole.")
    return files
