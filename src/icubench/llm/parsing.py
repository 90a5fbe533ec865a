"""The shapes that answers must have, and reading them out of a model's text. Nothing is guessed or defaulted."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from icubench.llm.messages import InvalidAnswer

MAX_REPLY_CHARS = 1_000_000
MAX_DEPTH = 20
MAX_OBJECT_STARTS = 200  # how many '{' are tried, from the end of the reply

Schema = dict[str, Any]
TEXT: Schema = {"type": "string"}
PERCENT: Schema = {"type": "integer", "minimum": 0, "maximum": 100}
NUMBER: Schema = {"type": "number"}
BOOLEAN: Schema = {"type": "boolean"}

_REASONING_END = re.compile(r"</(?:think|thinking|reasoning)>|\[/THINK\]|<unused95>|<\|channel\|>final", re.IGNORECASE)
_REASONING_START = re.compile(r"<(?:think|thinking|reasoning)>|\[THINK\]|<unused94>", re.IGNORECASE)
_OBJECT_START = re.compile(r'\{\s*"')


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


def parse(text: str, schema: Schema) -> dict[str, Any]:
    """The last JSON object after any reasoning that has a field of `schema`. Drafts before it are not answers."""
    if len(text) > MAX_REPLY_CHARS:
        raise InvalidAnswer("oversized")
    final = _REASONING_END.split(text)[-1]
    if _REASONING_START.match(final.lstrip()):
        raise InvalidAnswer("truncated")
    answers = [found for found in _objects(final) if found is None or _lowered(found).keys() & _fields(schema)]
    if not answers or answers[-1] is None:
        raise InvalidAnswer("unreadable")
    answer: dict[str, Any] = _conform(answers[-1], schema)
    return answer


def _objects(text: str) -> Iterator[dict[str, Any] | None]:
    """Each outermost object in order, with None for one that begins and cannot be read."""
    decoder, end = json.JSONDecoder(strict=False), 0
    for start in [match.start() for match in _OBJECT_START.finditer(text)][-MAX_OBJECT_STARTS:]:
        if start >= end:
            try:
                found, end = decoder.raw_decode(text, start)
            except (ValueError, RecursionError):
                found = None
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
    return re.sub(r"[\s_\-]+", "-", word.strip().lower())


def _conform(value: Any, schema: Schema) -> Any:
    match schema["type"], value:
        case "object", dict() if _fields(schema) <= _lowered(value).keys():
            given = _lowered(value)
            return {name: _conform(given[name.lower()], inner) for name, inner in schema["properties"].items()}
        case "array", list():
            if "enum" in schema["items"]:  # a name that is not on offer is passed over, and the rest stand
                offered = {_plain(word) for word in schema["items"]["enum"]}
                value = [each for each in value if isinstance(each, str) and _plain(each) in offered]
            return [_conform(each, schema["items"]) for each in value]
        case "string", str() if "enum" in schema:
            if matches := [word for word in schema["enum"] if _plain(word) == _plain(value)]:
                return matches[0]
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
    if schema["type"] == "integer" and 0 < number < 1:  # 0.8 may mean 80% or 0.8%
        raise InvalidAnswer("ambiguous_scale")
    return int(number) if number.is_integer() else number
