"""An LLM method by name: a file in config/methods/, or just a template in config/prompts/."""

import re
from functools import reduce
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from icubench import bundled
from icubench.config import llm_methods
from icubench.config.llm_methods import PROMPT_FOLDERS, SCHEMAS
from icubench.config.reading import (
    NAME_PATTERN,
    Name,
    Settings,
    extended_files,
    named_files,
    overlay,
    read_yaml,
    validate,
)
from icubench.config.variables import Choice
from icubench.core.errors import InputError, nearest
from icubench.core.kinds import DOTTED

DEFAULT_SYSTEM_MESSAGE = 2
_PROMPT = "icubench.solvers.prompts.single_prompt.solve"
LIKELIHOOD = "icubench.solvers.prompts.likelihood.solve"
_CARE = "icubench.solvers.care.stages.solve"
_WITH_SYSTEM_MESSAGE = re.compile(r"(.+)_sm([1-5])")
# Files that several methods share, and the names of fitted models' rows.
_NO_METHODS = {"encoding", "panels", "debate", "system", "parts", "notes", "supervised", "recalibrated"}


class MethodSpec(Settings):
    kind: str = "prompt"  # or the dotted path of an `async solve(question, roles, **params)`
    params: dict[str, JsonValue] = {}
    template: str | None = None  # of a prompt, by default that of the method's name; or a likelihood's folder
    templates: list[str] = []  # further files and folders in config/prompts/
    settings: list[Literal["encoding", "hybrid", "panels", "clinical", "debate", "care"]] = ["encoding"]
    variables: Choice | None = None  # by default, the model file's
    data: Literal["hourly", "dos"] = "hourly"
    roles: list[Literal["local", "agents", "remote"]] = ["local"]  # none for a control that asks no model
    examples: int = Field(default=0, ge=0, le=100)  # labelled cases from the training split
    examples_by: Literal["random", "nearest"] = "random"
    needs_model: bool = False
    needs_logprobs: bool = False
    for_numbers: str | None = None  # of a prompt: the template with which it asks for a number
    also: Name | None = None  # a method that makes no further call, and is always reported beside this one

    @property
    def solver(self) -> str:
        return _PROMPT if self.kind == "prompt" else self.kind

    @property
    def is_bundled_code(self) -> bool:
        return self.solver.startswith("icubench.solvers.")

    @property
    def sends_only_metadata(self) -> bool:
        """To its remote role. CARE reaches that through a type which cannot hold a value; other code may not."""
        return self.kind == _CARE

    @property
    def options(self) -> dict[str, Any]:
        return {"name": self.template, **self.params} if self.template else dict(self.params)

    @property
    def retrieves(self) -> bool:
        return self.examples_by == "nearest"

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.kind != "prompt" and not DOTTED.fullmatch(self.kind):
            raise ValueError("'kind' must be prompt, or a function's dotted path, such as my_agent.solve.")
        if self.kind not in ("prompt", LIKELIHOOD) and self.template:
            raise ValueError("'template' applies only to kind prompt. List what your code renders under 'templates'.")
        if self.for_numbers and (self.kind != "prompt" or self.retrieves or self.needs_model):
            raise ValueError("'for_numbers' applies only to a prompt without retrieval or a fitted model. Remove it.")
        if self.retrieves and not self.examples:
            raise ValueError("'examples_by' has no examples to choose. Add 'examples: 3'.")
        if self.retrieves and self.needs_model:
            raise ValueError("a row learns from one dataset, by retrieval or by a fitted model. Remove 'needs_model'.")
        if self.kind == "prompt":
            known = ("system_message", "explain_first")
            for key in self.params:
                if key not in known:
                    raise ValueError(f"'params.{key}' is not a setting of a prompt. {nearest(key, known)}")
            if self.params.get("system_message", 1) not in range(1, 6):
                raise ValueError("'params.system_message' must be a number from 1 to 5.")
            if (self.data, self.roles) != ("hourly", ["local"]):
                raise ValueError("a prompt asks one model about an hourly task. Remove 'data' and 'roles'.")
        if self.data == "dos" and self.variables:
            raise ValueError("MIMIC-DOS has its own features. Remove 'variables'.")
        if "remote" in self.roles and "care" not in self.settings:
            raise ValueError("the remote role works from CARE's rubric. Add 'care' to 'settings'.")
        return self


def _has_template(name: str) -> bool:
    return any((root / f"{name}.j2").is_file() for root in PROMPT_FOLDERS)


def method_names() -> list[str]:
    """Without the variants of each prompt that end in _sm1 to _sm5."""
    templates = [path.stem for root in PROMPT_FOLDERS for path in root.glob("*.j2")]
    return sorted(name for name in {*named_files("methods"), *templates} - _NO_METHODS if re.match(NAME_PATTERN, name))


def _base(name: str) -> tuple[str, dict[str, Any]]:
    """The method behind a name, and what the name's suffix changes."""
    names = method_names()
    if name in names:
        return name, {}
    if (variant := _WITH_SYSTEM_MESSAGE.fullmatch(name)) and variant[1] in names:
        return variant[1], {"params": {"system_message": int(variant[2])}, "for_numbers": None}
    raise InputError(
        f"there is no method '{name}'. {nearest(name, names)} Or write config/prompts/{name}.j2, or "
        f"config/methods/{name}.yaml."
    )


def require_method(name: str) -> None:
    _base(name)


def _layers(name: str) -> list[tuple[Path, dict[str, Any]]]:
    """A file that holds only thresholds, in the place of a bundled one, keeps that one's method."""
    chain = extended_files("methods", name, "LLM methods") if name in named_files("methods") else []
    layers = [(path, read_yaml(path)) for path in chain]
    if chain and "kind" not in layers[0][1] and chain[0].stem in SCHEMAS:
        ours = bundled.CONFIG / "methods" / f"{chain[0].stem}.yaml"
        layers.insert(
            0, (ours, {key: value for key, value in read_yaml(ours).items() if key in MethodSpec.model_fields})
        )
    return layers


def _content(name: str) -> dict[str, Any]:
    # `also` is not inherited: the other method would not follow this one's changes, and would pay for its own calls.
    # Nor is `for_numbers`, which would ask in another method's words.
    not_inherited = {"also": None, "for_numbers": None}
    contents = [each if path.stem == name else each | not_inherited for path, each in _layers(name)]
    merged = reduce(overlay, contents) if contents else {}
    return {key: value for key, value in merged.items() if key != "extends"}


def origin_of(name: str) -> Path:
    base = _base(name)[0]
    return named_files("methods").get(base, Path(f"config/prompts/{base}.j2"))


def load_method(name: str) -> MethodSpec:
    base, changes = _base(name)
    content = _content(base)
    origin = origin_of(name)
    if content.get("kind", "prompt") == "prompt":
        stems = [base, *(path.stem for path, _ in reversed(_layers(base)))]
        template = str(content.get("template") or next(filter(_has_template, stems), base)).removesuffix(".j2")
        if not _has_template(template):
            raise InputError(f"{origin}: there is no config/prompts/{template}.j2. Write it, or give a 'kind'.")
        content = overlay(content | {"template": template}, changes)
    elif changes:
        raise InputError(f"{origin}: only a prompt has variants such as {name}. List '{base}'.")
    own = {key: value for key, value in content.items() if key in MethodSpec.model_fields}
    thresholds = {key for each in validate(MethodSpec, own, origin).settings for key in SCHEMAS[each].model_fields}
    return validate(MethodSpec, {key: value for key, value in content.items() if key not in thresholds}, origin)


def load_settings(name: str, method: str | None = None) -> Any:
    """A file of thresholds, with those of its keys that the method's own file changes."""
    schema = SCHEMAS[name]
    origin = named_files("methods")[name]
    content = {key: value for key, value in _content(name).items() if key not in MethodSpec.model_fields}
    if method is None:
        return validate(schema, content, origin)
    validate(schema, content, origin)
    changes = {key: value for key, value in _content(_base(method)[0]).items() if key in schema.model_fields}
    return validate(schema, overlay(content, changes), origin_of(method))


def method_files(name: str) -> list[Path]:
    """All the YAML that shapes a method."""
    names = (_base(name)[0], *load_method(name).settings)
    return [path for each in names for path, _ in _layers(each)]


def templates_of(method: MethodSpec, sources: list[Path], origin: object) -> dict[str, Path]:
    """Those that it lists, and those named in quotes in its code's `sources`, with all that they pull in."""
    if method.kind == LIKELIHOOD and method.template:
        files = [f"{method.template}/{part}.j2" for part in ("system", "case")]
        for name in files:
            if not _has_template(name.removesuffix(".j2")):
                raise InputError(
                    f"{origin}, 'template': there is no config/prompts/{name}. Write it, or name a folder."
                )
        return llm_methods.template_files((*method.templates, *files))
    for name in method.templates:
        if not any((root / name).exists() for root in PROMPT_FOLDERS):
            raise InputError(f"{origin}, 'templates': there is no config/prompts/{name}. Name a file or a folder.")
    quoted = {
        word for path in sources for word in re.findall(r"""["'](\w[\w/\-]{0,79})["']""", path.read_text("utf-8"))
    }
    named = [*filter(None, [method.template]), *filter(_has_template, sorted(quoted))]
    if method.kind == "prompt" or not method.is_bundled_code:
        named.append("system")
    if method.for_numbers:
        if not _has_template(method.for_numbers):
            raise InputError(f"{origin}, 'for_numbers': there is no config/prompts/{method.for_numbers}.j2. Write it.")
        named += [method.for_numbers, "number/system"]
    return llm_methods.template_files((*method.templates, *(f"{name}.j2" for name in named)))
