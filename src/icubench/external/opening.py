"""Opening a stranger's pack or model folder. It runs none of their code, and writes only into the given folder."""

import json
import re
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from icubench.config import packs
from icubench.config.packs import Stored
from icubench.config.reading import NAME_PATTERN
from icubench.core.errors import InputError
from icubench.methods.fitted import FittedModel

# All that a stored forest is made of. skops alone would build any object of NumPy's, some of which run text as code.
_OF_A_FOREST = {
    ("JsonNode", "builtins", "str"),
    ("TypeNode", "builtins", "str"),
    ("TypeNode", "builtins", "int"),
    ("DictNode", "builtins", "dict"),
    ("ListNode", "builtins", "list"),
    ("TupleNode", "builtins", "tuple"),
    *(("NdArrayNode", "numpy", name) for name in ("ndarray", "int64", "float64")),
    *(("ObjectNode", "sklearn.ensemble._forest", f"RandomForest{name}") for name in ("Classifier", "Regressor")),
    *(("ObjectNode", "sklearn.tree._classes", f"DecisionTree{name}") for name in ("Classifier", "Regressor")),
    ("TreeNode", "sklearn.tree._tree", "Tree"),
}


def _refuse(path: Path, what: str) -> InputError:
    return InputError(f"{path} is not opened, since it would run code that is not bundled: {ascii(what)[:100]}.")


def _types_in(node: Any) -> Iterator[tuple[Any, Any, Any]]:
    if isinstance(node, dict) and "__loader__" in node:
        yield node["__loader__"], node.get("__module__"), node.get("__class__")
    if isinstance(node, dict | list):
        for inner in node.values() if isinstance(node, dict) else node:
            yield from _types_in(inner)


def _require_a_forest(file: Path, path: Path) -> None:
    from icubench.methods.state import load_state

    with zipfile.ZipFile(file) as archive:
        if foreign := set(_types_in(json.loads(archive.read("schema.json")))) - _OF_A_FOREST:
            raise _refuse(path, min(f"{module}.{name}" for _, module, name in foreign))
    forest = load_state(file.parent, ())["estimator"]
    for tree in (each.tree_ for each in forest.estimators_):
        # scikit-learn follows these without a check of bounds.
        splits = np.flatnonzero(tree.children_left != -1)
        children = np.array([tree.children_left[splits], tree.children_right[splits]])
        columns = tree.feature[splits]
        is_sound = ((children > splits) & (children < tree.node_count)).all() and 0 < tree.node_count <= tree.capacity
        if not (is_sound and ((columns >= 0) & (columns < forest.n_features_in_)).all()):
            raise ValueError("a tree points outside itself")


def _require_weights_at_hand(about: dict[str, Any], path: Path) -> None:
    """An adapter names its base model, and a stranger must not choose what is downloaded."""
    from icubench.config.llm import LlmSpec
    from icubench.llm import weights

    base = LlmSpec.model_validate(about["params"]["lookup"]["base"])
    if weights.at_hand(base) is None:
        raise InputError(
            f"{path} is an adapter for {base.weights!r}, whose weights are not here. If you trust them, give them an "
            "LLM's model file and build the target `fetch`."
        )


def _require_inert(folder: Path, path: Path) -> None:
    for file in folder.rglob("model.json"):
        about = json.loads(file.read_bytes())
        if not packs.travels(kind := packs.kind_in(about)):
            raise _refuse(path, kind)
        if kind == "lora":
            _require_weights_at_hand(about, path)
    for file in folder.rglob("blend.json"):
        if not all(re.fullmatch(NAME_PATTERN, name) for name in json.loads(file.read_bytes())["slopes"]):
            raise ValueError("a member's name")
    for file in (*folder.rglob("*.npz"), *folder.rglob("*.skops")):
        with zipfile.ZipFile(file) as archive:
            packs.require_within_limits(archive, path)
    for file in folder.rglob("*.skops"):
        _require_a_forest(file, path)


def _copy(stored: Stored, folder: Path) -> None:
    if stored.manifest is None:
        shutil.copytree(stored.path, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
        return
    with zipfile.ZipFile(stored.path) as archive:
        packs.require_within_limits(archive, stored.path)
        for name in stored.manifest.files:  # its schema admits only plain names that lead downwards
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(f"{packs.MODEL}/{name}") as source, (folder / name).open("wb") as target:
                shutil.copyfileobj(source, target)
    if packs.file_digests(folder) != stored.manifest.files:
        raise ValueError("a file's checksum")


def unpack(stored: Stored, folder: Path, threads: int = 1, run_its_code: bool = False) -> FittedModel:
    """`folder` gets the model's files, and must outlast the model."""
    with packs.reading(stored.path):
        _copy(stored, folder)
        try:
            if stored.manifest or not run_its_code:
                _require_inert(folder, stored.path)
            return FittedModel.load(folder, threads)
        except InputError as error:
            raise InputError(str(error).replace(str(folder), str(stored.path))) from None
        except Exception as error:  # each library that reads a damaged file has errors of its own
            raise ValueError(str(error)) from None
