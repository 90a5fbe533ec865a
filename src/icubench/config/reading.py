"""Reading YAML files into validated settings, with errors that name the file, the key and the remedy."""

import io
import os
import re
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError
from pydantic_core import ErrorDetails

from icubench import bundled
from icubench.core.errors import InputError, nearest

MAX_BYTES = 1_000_000
MAX_DEPTH = 30
MAX_VALUES = 200_000
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.\-]{0,79}$"
OWN_ROOTS = (bundled.CONFIG, Path("config"))
PACKED = Path(".snakemake/icubench/packed")  # the tasks and variables that packs bring

# Names become paths and shell words.
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]


def _expanded(path: str) -> str:
    if Path(path).exists():
        return path
    for found in re.finditer(r"\$(?:\{(\w+)\}|([A-Za-z_]\w*))", path):
        if not os.environ.get(name := found[1] or found[2]):
            raise ValueError(f"the environment variable {name} is not set. Set it, as in `export {name}=/data`.")
    return os.path.expandvars(path)


# It may hold $NAME or ${NAME}, so that a config can be handed to someone whose data lie elsewhere.
Place = Annotated[str, AfterValidator(_expanded)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, protected_namespaces=())


class Described(Settings):
    """The string under each field goes into docs/reference.md."""

    model_config = ConfigDict(use_attribute_docstrings=True)


S = TypeVar("S", bound=BaseModel)


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"'{key.value}' is set twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


# YAML 1.1 reads 1e-3 as text; people mean the number.
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+(\.\d*)?[eE][-+]?\d+$"), "-+0123456789")


class _TextLoader(_Loader):
    """Leaves every value as it is written, where YAML would make 8 of the code 010 and false of the column No."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in _Loader.yaml_implicit_resolvers.items()
    }


def _check_limits(text: bytes) -> None:
    """Count nesting and values, aliases expanded, before anything is built."""
    count = 0
    opened = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(io.BytesIO(text), _Loader):
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
            sizes[event.anchor] = MAX_VALUES  # until it is closed: a value that holds itself is endless
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = count - start
        if len(opened) > MAX_DEPTH or count > MAX_VALUES:
            problem = f"more than {MAX_DEPTH} levels of nesting or {MAX_VALUES:,} values"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)  # type: ignore[arg-type]


def read_yaml(path: Path, as_text: bool = False) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes for a settings file. Check the path.")
        text = path.read_bytes()
        _check_limits(text)
        content = yaml.load(text, _TextLoader if as_text else _Loader)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{path}{line}: {error.problem}. Mend the YAML: use plain spaces, not tabs or no-break spaces, set each "
            "key once, leave out ``` lines, and put Windows paths and text with ':' in single quotes."
        ) from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}. Save it as YAML in UTF-8.") from None
    if content is None:
        raise InputError(f"{path} holds no settings. Fill it in, or leave it out.")
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold 'key: value' lines, but holds a {type(content).__name__}.")
    return content


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _keys_at(model: type[BaseModel], place: tuple[int | str, ...]) -> list[str]:
    models = [model]
    for step in place:
        fields = [each.model_fields[step] for each in models if step in each.model_fields]
        models = [inner for field in fields for inner in _models_in(field.annotation)] or models
    return [field.alias or name for each in models for name, field in each.model_fields.items()]


def _explain(model: type[BaseModel], error: ErrorDetails) -> str:
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"]).lstrip(".")
    given = repr(error["input"])[:80]
    match error["type"]:
        case kind if error["input"] is None and kind.endswith("_type"):
            return f"'{place}' has no value. Give it one, or remove the line."
        case "string_type" if not isinstance(error["input"], list | dict):
            return f"'{place}' must be text, but is read as {given}. Put it in quotes."
        case "extra_forbidden":
            return f"unknown key '{place}'. {nearest(error['loc'][-1], _keys_at(model, error['loc'][:-1]))}"
        case "missing":
            return f"'{place}' is missing. Add it."
        case "literal_error":
            choices = [word.strip("' ") for word in error["ctx"]["expected"].replace(" or ", ",").split(",")]
            return f"'{place}' cannot be {given}. {nearest(error['input'], choices)}"
        case "string_pattern_mismatch" if error["ctx"]["pattern"] == NAME_PATTERN:
            return f"'{place}' cannot be {given}. Use up to 80 letters, digits, '_', '-' and '.'."
        case "value_error":
            return f"'{place}': {error['ctx']['error']}" if place else str(error["ctx"]["error"])
    return f"'{place}' cannot be {given}. {error['msg']}."


def validate(model: type[S], content: Any, origin: object, origins: dict[str, str] | None = None) -> S:
    """Check `content` against `model`. Errors name `origin`, or the file in `origins` that set the top-level key."""
    try:
        return model.model_validate(content)
    except ValidationError as failure:
        errors = sorted(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        lines = [
            f"{(origins or {}).get(str(error['loc'][0]), origin) if error['loc'] else origin}: {_explain(model, error)}"
            for error in errors[:10]
        ]
        raise InputError("\n".join(lines)) from None


def named_files(folder: str, roots: tuple[Path, ...] = (PACKED, *OWN_ROOTS)) -> dict[str, Path]:
    """config/{folder}/{name}.yaml by name. The working directory's take the place of the bundled ones."""
    patterns = ("*.yml", "*.yaml")
    return {path.stem: path for root in roots for pattern in patterns for path in (root / folder).glob(pattern)}


def find_file(folder: str, name: str, named_in: object) -> Path:
    found = named_files(folder)
    if name not in found:
        raise InputError(f"{named_in}: there is no file config/{folder}/{name}.yaml. {nearest(name, found)}")
    return found[name]


def overlay(base: dict[str, Any], update: dict[str, Any]) -> dict[str, Any]:
    """Snakemake's rule: dictionaries merge, everything else replaces. So does a dictionary of another `kind`."""
    merged = dict(base)
    for key, value in update.items():
        old = merged.get(key)
        if key == "split" and isinstance(old, str):  # a name, of which `value` may change a key
            old = merged[key] = {"extends": old}
        merges = isinstance(value, dict) and isinstance(old, dict) and value.get("kind") in (None, old.get("kind"))
        merged[key] = overlay(merged[key], value) if merges else value
    return merged


def extended_files(folder: str, name: str, named_in: object) -> list[Path]:
    """A named file, after those that it `extends`. One that extends its own name changes the bundled file."""
    chain = [find_file(folder, name, named_in)]
    while (parent := read_yaml(chain[0]).get("extends")) is not None:
        where = f"{chain[0]}, 'extends'"
        if not isinstance(parent, str):
            raise InputError(f"{where}: give the name of one file in config/{folder}/.")
        path = find_file(folder, parent, where)
        if path == chain[0]:
            path = named_files(folder, (bundled.CONFIG,)).get(parent, path)
        if any(path.samefile(each) for each in chain):
            raise InputError(f"{where}: '{parent}' leads back to this file. Extend another, or write the keys out.")
        chain.insert(0, path)
    return chain


def read_named(folder: str, name: str, named_in: object) -> tuple[dict[str, Any], Path]:
    """A named file's settings over those of the files that it extends, and its path."""
    chain = extended_files(folder, name, named_in)
    content = reduce(overlay, map(read_yaml, chain))
    content.pop("extends", None)
    return content, chain[-1]


def load_named(model: type[S], folder: str, name: str, named_in: object) -> S:
    return validate(model, *read_named(folder, name, named_in))
