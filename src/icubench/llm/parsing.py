"""The shapes that answers must have, and reading them out of a model's text. Nothing is guessed or defaulted."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from icubench.llm.messages import InvalidAnswer

MAX_REPLY_CHARS = 1_000_000
MAX_DEPTH = 20
MAX_OBJECTS = 200

Schema = dict[str, Any]
TEXT: Schema = {"type": "string"}
PERCENT: Schema = {"type": "integer", "minimum": 0, "maximum": 100}
NUMBER: Schema = {"type": "number"}
BOOLEAN: Schema = {"type": "boolean"}

_REASONING_END = re.compile(r"</(?:think|thinking|reasoning)>|\[/THINK\]|<unused95>|<\|channel\|>final", re.I)
_REASONING_START = re.compile(r"<(?:think|thinking|reasoning)>|\[THINK\]|<unused94>|<\|channel\|>analysis", re.I)
# Wrong quotes begin an object too: it is unreadable, and a draft before it must not stand in for it.
_OBJECT_START = re.compile(r"""\{\s*["'“]""")
_SEPARATORS = re.compile(r"[\s_\-\u2010-\u2015]+")


def record(**fields: Schema) -> Schema:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def one_of(words: Sequence[str]) -> Schema:
    return {"type": "string", "enum": list(words)}


def list_of(item: Schema, at_most: int) -> Schema:
    return {"type": "array", "items": item, "maxItems": at_most}


def with_text_limit(schema: Schema, chars: int) -> Schema:
    """Bound free text, so that a model which never stops by itself still closes its JSON."""
    if schema["type"] == "object":
        return {**schema, "properties": {k: with_text_limit(v, chars) for k, v in schema["properties"].items()}}
    if schema["type"] == "array":
        return {**schema, "items": with_text_limit(schema["items"], chars)}
    return {**schema, "maxLength": chars} if schema == TEXT else schema


def parse(text: str, schema: Schema, passed_over: list[Any] | None = None) -> dict[str, Any]:
    """The last JSON object after any reasoning that has a field of `schema`. Drafts before it are not answers.

    Items of a list that are not among its choices go to `passed_over`.
    """
    if len(text) > MAX_REPLY_CHARS:
        raise InvalidAnswer("oversized")
    final = _REASONING_END.split(text)[-1]
    if _REASONING_START.search(final):
        raise InvalidAnswer("truncated")
    answers = [found for found in _objects(final) if found is None or _lowered(found).keys() & _fields(schema)]
    if not answers or answers[-1] is None:
        raise InvalidAnswer("unreadable")
    answer: dict[str, Any] = _conform(answers[-1], schema, [] if passed_over is None else passed_over)
    return answer


def _objects(text: str) -> Iterator[dict[str, Any] | None]:
    """Each outermost object in order, with None for one that begins and cannot be read. No text is read twice."""
    decoder = json.JSONDecoder(strict=False)
    at = 0
    count = 0
    while start := _OBJECT_START.search(text, at):
        if (count := count + 1) > MAX_OBJECTS:
            raise InvalidAnswer("unreadable")
        try:
            found, at = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            found = None
            at = error.pos
        except (ValueError, RecursionError):  # thousands of digits or of levels
            raise InvalidAnswer("unreadable") from None
        yield found if _within_depth(found, MAX_DEPTH) else None


def _within_depth(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    inner = value.values() if isinstance(value, dict) else value
    return levels > 0 and all(_within_depth(each, levels - 1) for each in inner)


def _fields(schema: Schema) -> set[str]:
    return {name.lower() for name in schema["properties"]}


def _lowered(found: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in found.items()}


def _plain(word: str) -> str:
    return _SEPARATORS.sub("-", word.strip().lower())


def _by_plain_form(schema: Schema) -> dict[str, str]:
    return {_plain(word): word for word in schema["enum"]}


def _conform(value: Any, schema: Schema, passed_over: list[Any]) -> Any:
    match schema["type"], value:
        case "object", dict() if _fields(schema) <= _lowered(value).keys():
            given = _lowered(value)
            return {
                name: _conform(given[name.lower()], inner, passed_over) for name, inner in schema["properties"].items()
            }
        case "array", list() if "enum" in schema["items"]:
            offered = _by_plain_form(schema["items"])
            names = [offered.get(_plain(each)) if isinstance(each, str) else None for each in value]
            passed_over += [each for each, name in zip(value, names, strict=True) if name is None]
            return [name for name in names if name is not None]
        case "array", list():
            return [_conform(each, schema["items"], passed_over) for each in value]
        case "string", str() if "enum" in schema:
            if word := _by_plain_form(schema).get(_plain(value)):
                return word
        case "string", str():
            return value.encode(errors="replace").decode()  # JSON can spell half a surrogate pair; files cannot
        case "boolean", bool():
            return value
        case "integer" | "number", int() | float() | str() if not isinstance(value, bool):
            return _number(value, schema)
    raise InvalidAnswer("unreadable")


def _number(value: int | float | str, schema: Schema) -> float:
    try:
        number = float(value.strip().removesuffix("%") if isinstance(value, str) else value)
    except (ValueError, OverflowError):
        raise InvalidAnswer("unreadable") from None
    if not schema.get("minimum", -1e12) <= number <= schema.get("maximum", 1e12):
        raise InvalidAnswer("out_of_range")
    # 0.8 may mean 80% or 0.8%, and 1.0 may mean 100%. A whole 1 is on the scale that was asked for.
    if schema["type"] == "integer" and 0 < number <= 1 and "%" not in str(value) and str(value).strip() != "1":
        raise InvalidAnswer("ambiguous_scale")
    return int(number) if number.is_integer() else number
