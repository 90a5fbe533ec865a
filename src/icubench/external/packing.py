"""`icubench pack`: a fitted model, with all that another site needs to run it and to judge it, as one file."""

import json
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import polars as pl

from icubench.config import packs
from icubench.config.packs import Card, Distribution, Manifest
from icubench.config.reading import read_named
from icubench.config.variables import VARIABLES, named_by, read_as, with_needs
from icubench.core import paths
from icubench.core.descriptions import ModelAbout
from icubench.core.errors import InputError
from icubench.core.files import atomic
from icubench.core.schemas import HORIZON
from icubench.core.variables import BUNDLED, STATIC
from icubench.external import drift, reliance, updating
from icubench.external.card import card_text
from icubench.external.summary import published_counts, published_metrics
from icubench.inputs.cohort import Cohort, pooled
from icubench.inputs.samples import HourlySamples
from icubench.methods.fitted import FittedModel
from icubench.plan.entry import ADAPTED, POOL
from icubench.plan.plan import Plan
from icubench.report.disclosure import Disclosure
from icubench.report.inputs import Inputs
from icubench.run.job import Output
from icubench.run.job_files import JobFiles
from icubench.specs.evaluation import PagesSpec

_OF_THIS_SITE = ("external", "code", "train_rows", "fit_seconds", "val_auroc", "val_mae", "tuning")
_OF_A_VARIABLE_HERE = ("tables", "datasets")
_EPOCH = (1980, 1, 1, 0, 0, 0)  # so that the same model gives the same file


@dataclass(frozen=True)
class Choice:
    model: str
    task: str
    dataset: str  # or several, joined by +
    method: str | None = None  # "recalibrated" or "adapted", for a model from elsewhere that has learnt here


def _is_current(output: Output) -> bool:
    return Path(output.path).exists() and JobFiles(writes=False).is_current(output.job)


def _source(plan: Plan, choice: Choice) -> Output:
    """The folder that holds the model."""
    model, task, dataset = choice.model, choice.task, choice.dataset
    if model not in plan.external:
        if choice.method:
            raise InputError(f"--method is for a model of kind pretrained or formula, and {model} is fitted here.")
        return plan.fitted.fit(model, task, dataset)["model"]
    if not choice.method:
        raise InputError(f"{model} comes from elsewhere. To pack its update, add --method recalibrated or adapted.")
    if choice.method == ADAPTED:
        return plan.from_elsewhere.adapt(model, task, plan.from_elsewhere.trained_on(model), dataset)["model"]
    return plan.from_elsewhere.receive(model, task, dataset)["model"]


def _require_it_may_travel(folder: Path, model: str) -> None:
    for path in folder.rglob("model.json"):
        if not packs.travels(kind := packs.kind_in(json.loads(path.read_bytes()))):
            raise InputError(
                f"{model} cannot be packed: the kind {kind} is not bundled, so it may store patients' rows, and "
                "opening it would run its code. Pack a model of a bundled kind."
            )


def _without_this_sites_figures(folder: Path) -> None:
    """Exact counts and scores have passed no gate. The card has those that may be shown."""
    for path in folder.rglob("model.json"):
        about = {name: each for name, each in json.loads(path.read_bytes()).items() if name not in _OF_THIS_SITE}
        path.write_text(json.dumps(about, indent=1, sort_keys=True), encoding="utf-8")


def _variable_files(names: list[str]) -> dict[str, dict[str, Any]]:
    """One that comes from a table of this site's is left for the next site to map."""
    files = {}
    for name in dict.fromkeys([*names, *with_needs(names)]):
        if name not in VARIABLES:
            continue
        spec = VARIABLES[name]
        content = spec.model_dump(mode="json", exclude_defaults=True, exclude=set(_OF_A_VARIABLE_HERE))
        for key in ("normal", "plausible", "valid", "ricu_valid"):
            if key in content:
                content[key] = list(getattr(spec, key))  # JSON's mode would make null of an open end
        if spec.tables:
            content = {key: each for key, each in content.items() if key not in ("sql", "hindsight")}
        if name in BUNDLED:
            content.pop("items", None)
        elif read_as(name) in BUNDLED:
            content = {"items": None} | content | {"extends": read_as(name)}
        files[name] = content
    return files


def _task_file(plan: Plan, task: str, is_restricted: bool) -> dict[str, Any] | None:
    """None if it needs this site's files or code. A `where` on restricted data may name patients, and stays here."""
    unpacked = ["split", "datasets", "published"]
    if is_restricted:
        unpacked += ["where", "hindsight"]
    if not packs.stands_alone(plan.tasks[task].model_copy(update={"split": None})):
        return None
    return {key: each for key, each in read_named("tasks", task, "")[0].items() if key not in unpacked}


def _scores(plan: Plan, choice: Choice) -> list[dict[str, Any]]:
    tables = plan.evaluation.aggregate()["tables"]
    if not _is_current(tables):
        print(f"The card has no scores, since {paths.LEADERBOARD} is not up to date.")
        return []
    spec = plan.pages.report().spec
    assert isinstance(spec, PagesSpec)
    inputs = Inputs.from_spec(spec, Path(tables.path))
    rows = inputs.main.filter(base_task=choice.task, model=choice.model, method=choice.method or "supervised")
    own = rows.filter(dataset=choice.dataset) if choice.method else rows.filter(trained_on=choice.dataset)
    return [
        {"dataset": row["dataset"], HORIZON: row.get(HORIZON), "status": row["status"]}
        | published_counts(inputs, row)
        | published_metrics(row)
        for row in own.to_dicts()
    ]


def _card(plan: Plan, choice: Choice, fitted: FittedModel, cohorts: list[Cohort], is_restricted: bool) -> Card:
    gate = Disclosure(plan.config.report.min_group, frozenset([choice.dataset] if is_restricted else []))
    train = pooled(cohorts, "train")
    rows = pl.concat(
        cohort.rows("train").select("label", patient=pl.format("{} {}", pl.lit(number), "patient_id"))
        for number, cohort in enumerate(cohorts)
    )
    counts = {"patients": rows["patient"].n_unique(), "samples": len(rows)}
    if fitted.type != "number":
        counts["patients_with_the_outcome"] = rows.filter(label=1)["patient"].n_unique()
    gate = gate.beside(counts.values(), choice.dataset)
    cohort = {name: gate.count(count, choice.dataset) for name, count in counts.items()}
    if gate.tells_outcomes(counts.get("patients_with_the_outcome", 0), counts["patients"], choice.dataset):
        cohort["patients_with_the_outcome"] = "withheld"
    card = Card(cohort=cohort, scores=_scores(plan, choice))
    if not isinstance(train.samples, HourlySamples):
        return card
    patients = drift.one_for_each_patient(train.samples, plan.config.seed)
    inputs = {name: Distribution(**gate.distribution(each)) for name, each in drift.distributions(patients).items()}
    return card.model_copy(update={"inputs": inputs, "reliance": reliance.at_home(fitted, patients)})


def _write(out: Path, manifest: Manifest, about: ModelAbout, folder: Path) -> None:
    def add(name: str, content: bytes) -> None:
        archive.writestr(zipfile.ZipInfo(name, _EPOCH), content, zipfile.ZIP_DEFLATED)

    with atomic(out) as partial:
        with zipfile.ZipFile(partial, "w") as archive:
            add(packs.MANIFEST, json.dumps(manifest.model_dump(), indent=1).encode())
            add("card.md", card_text(manifest, about).encode())
            for name in manifest.files:
                add(f"{packs.MODEL}/{name}", (folder / name).read_bytes())
        with zipfile.ZipFile(partial) as archive:
            packs.require_within_limits(archive, out)


def pack(plan: Plan, choice: Choice, out: Path, allow_restricted: bool, building: Callable[[str], str]) -> str:
    """`building` gives the command that builds a target."""
    datasets = choice.dataset.split(POOL)
    for dataset in datasets:
        plan.require(dataset, choice.task)
    source = _source(plan, choice)
    earlier = plan.stored[choice.model].manifest if choice.model in plan.stored else None
    restricted = [name for name in datasets if plan.datasets[name].access == "restricted"]
    is_restricted = bool(restricted or (earlier and earlier.restricted))
    if is_restricted and not allow_restricted:
        raise InputError(
            f"{choice.model} has learnt from restricted data, and a model can reveal something of its patients. "
            "If the data's terms let you share it, add --allow-restricted."
        )
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out the name of a file, such as {choice.task}.icubench.")
    if not _is_current(source):
        raise InputError(f"{source.path} is missing or out of date. Build it with `{building(source.path)}`.")
    _require_it_may_travel(Path(source.path), choice.model)
    fitted = FittedModel.load(Path(source.path))
    variables = fitted.encoder.variables if fitted.encoder else STATIC
    cohorts = [Cohort.from_spec(plan.cohort(name, choice.task, variables)) for name in datasets]
    if choice.method == "recalibrated" and fitted.status == "ok":
        fitted = updating.recalibrated(fitted, cohorts[0])
    if fitted.status != "ok":
        raise InputError(f"There is no model to pack: {fitted.status}.")
    task = plan.tasks[choice.task]
    card = _card(plan, choice, fitted, cohorts, is_restricted)
    if choice.method:
        updates = [*(earlier.card.updates if earlier else []), f"{choice.method} on {choice.dataset}"]
        card = card.model_copy(update={"updates": updates})
    hours = pl.concat(cohort.rows("train")["hour"] for cohort in cohorts).to_numpy()
    recipe = None if choice.method else plan.fitted.recipe(choice.model, choice.task, choice.dataset)
    by_recipe = recipe or earlier
    content = _task_file(plan, choice.task, is_restricted)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, packs.MODEL)
        own_notes = [] if choice.method else fitted.about.get("notes", [])  # those of an update are of this site
        replace(fitted, about=fitted.about | {"notes": own_notes}).save(folder)
        _without_this_sites_figures(folder)
        manifest = Manifest(
            made_with=f"icubench {metadata.version('icubench')}",
            model=choice.model,
            trained_on=list(dict.fromkeys([*(earlier.trained_on if earlier else []), *datasets])),
            restricted=is_restricted,
            data_digests=[*(earlier.data_digests if earlier else []), *(plan.data.contents[name] for name in datasets)],
            task_name=choice.task,
            task_id=packs.task_id(task),
            task=content,
            type=task.type,
            min_age=task.min_age if task.exclusions else None,
            hours=(int(hours.min()), int(hours.max())),
            protocol=plan.data.protocol(datasets[0]),
            variables=_variable_files([*variables, *(name for sql in task.sql if content for name in named_by(sql))]),
            utility_weights=bool(by_recipe and by_recipe.utility_weights),
            max_train_rows=by_recipe.max_train_rows if by_recipe else None,
            card=card,
            files=packs.file_digests(folder),
        )
        _write(out, manifest, fitted.about, folder)
    return f"Wrote {out}. It is a zip file, whose card.md describes the model. {packs.NOTICE}"
