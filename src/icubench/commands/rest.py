"""`icubench map --rest`: a variable of its own for each numeric name that a mapping leaves out."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl
import yaml

from icubench.commands.draft import counts_of, inline, line_of
from icubench.config.datasets import DatasetSpec
from icubench.config.mapping import LABEL_INPUTS, plain
from icubench.config.variables import VARIABLES, is_free
from icubench.core.errors import InputError
from icubench.core.files import write_text
from icubench.sources.mapped.extraction import ExportJob
from icubench.sources.mapped.guessing import words_of
from icubench.sources.mapped.survey import Named, names_in
from icubench.sources.mapped.table import event_rows

_FOLDER = Path("config/variables")
_MOST_NAMES = 500
_MOST_LETTERS = 48


def _of_whole_stays(rows: pl.DataFrame) -> set[str]:
    """The names that have one value in each stay, from its first row on, as an outcome or a length of stay has."""
    line = pl.col("line")
    rows = rows.filter(line.n_unique().over("id") > 1).with_columns(is_first=line == line.min().over("id"))
    stays = rows.group_by("name", "id").agg(constant=(pl.col("value").n_unique() == 1) & pl.col("is_first").any())
    return set(stays.group_by("name").agg(pl.col("constant").all()).filter("constant")["name"])


def _watched(batches: Iterable[pl.DataFrame], constant: set[str]) -> Iterator[pl.DataFrame]:
    for rows in batches:
        if "value" in rows.columns:
            constant |= _of_whole_stays(rows.with_columns(id=pl.coalesce(pl.col("^(stay_id|owner)$"))))
        yield rows


def _new_name(theirs: str, taken: set[str]) -> str:
    stem = words_of(theirs.replace("%", " percent ")).replace(" ", "_")[:_MOST_LETTERS].strip("_")
    stem = stem if stem[:1].isalpha() else f"v_{stem}".strip("_")
    names = (stem if number == 1 else f"{stem}_{number}" for number in range(1, len(taken) + 3))
    return next(name for name in names if name not in taken and is_free(name))


def _settings(theirs: str, rows: Named) -> dict[str, str]:
    unit = rows.units.most_common(1)[0][0]
    return {"label": theirs, "unit": unit} if unit else {"label": theirs}


def map_the_rest(folder: Path, out: Path | None) -> str:
    """Adds lines to the mapping and files to config/variables/, and changes none that is there."""
    dataset = DatasetSpec(name="ours", source="table", path=str(folder), mapping=str(out) if out else None)
    job = ExportJob(dataset)
    path = dataset.mapping_file
    constant = set[str]()
    names = names_in(_watched(event_rows(job), constant))
    left = {name: rows for name, rows in names.items() if plain(name) not in job.mapping.items and rows.is_numeric}
    if len(left) > _MOST_NAMES:
        raise InputError(
            f"{folder} has {len(left):,} unmapped names, and the limit is {_MOST_NAMES}. Map some by hand."
        )
    new: dict[str, str] = {}
    for theirs in sorted(left.keys() - constant):
        new[_new_name(theirs, {*VARIABLES, *LABEL_INPUTS, *new})] = theirs
    lines = [line_of(2, f"{ours}: {inline(theirs)}", counts_of(left[theirs])) for ours, theirs in new.items()]
    text = "\n".join([path.read_text("utf-8").rstrip("\n"), *lines]) + "\n"
    try:
        is_under_variables = new.keys() <= yaml.safe_load(text)["variables"].keys()
    except (yaml.YAMLError, KeyError):
        is_under_variables = False
    if not is_under_variables:
        raise InputError(f"{path}: new lines go at its end. Move 'variables:' there, with its names two spaces in.")
    for ours, theirs in new.items():
        write_text(_FOLDER / f"{ours}.yaml", yaml.safe_dump(_settings(theirs, left[theirs]), allow_unicode=True))
    write_text(path, text)
    said = [
        f"added {len(new)} variables to {path}, each with a file in {_FOLDER}/.",
        "A model whose file says 'variables: [available]', such as lightgbm_trends, takes them.",
    ]
    if skipped := sorted(left.keys() & constant):
        said.append(
            f"left out, since each has one value for a whole stay, which may be known only later: {inline(skipped)}"
        )
    return "\n".join(said)
