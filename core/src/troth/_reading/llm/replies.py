"""Calling any model, and finding the JSON in what it says."""

import inspect
import json
import re
from collections.abc import Iterable
from typing import Any

from troth import _tracing
from troth._model.errors import ReaderError
from troth._model.knowledge import Model
from troth._providers.chat import HostedModel, Json

TEXT: Json = {"type": "string"}
TEXTS: Json = {"type": "array", "items": TEXT}
OPTIONAL_TEXT: Json = {"type": ["string", "null"]}
FLAG: Json = {"type": "boolean"}
VALUE: Json = {"anyOf": [{"type": kind} for kind in ("string", "number", "boolean", "null")]}
OP: Json = {"type": "string", "enum": ["set", "add", "retract"]}

_THOUGHT = r"(?:think|thinking|thought|reasoning)"
_LANDMARK = re.compile(rf'(?P<opens><{_THOUGHT}>)|(?P<closes></{_THOUGHT}>)|\{{\s*"', re.IGNORECASE)
_THOUGHT_END = re.compile(rf"</{_THOUGHT}>", re.IGNORECASE)
_DECODER = json.JSONDecoder(strict=False)  # models put raw line breaks in strings
_MAX_BROKEN = 20  # each failed decode costs a pass over the reply
_MAX_ENTRIES = 500  # one for every 16 characters of the longest message that a model sees


def object_schema(**properties: Json) -> Json:
    """An object's schema, in the closed form that strict structured output needs."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def array_schema(**properties: Json) -> Json:
    return {"type": "array", "items": object_schema(**properties)}


def as_json(value: object) -> str:
    """How stored text enters a prompt: on one line and in quotes, so that it can't pose as the prompt."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def fit_to_budget(budget: int, lines: Iterable[str]) -> list[str]:
    """The earliest lines that fit in `budget` bytes together. Bytes track tokens in any script."""
    kept = []
    for line in lines:
        if (size := len(line.encode()) + 1) <= budget:
            budget -= size
            kept.append(line)
    return kept


def call_model(model: Model, instructions: str, request: str, schema: Json) -> str:
    """Makes the one call. Whatever goes wrong is a `ReaderError`."""
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": request}]
    try:
        if isinstance(model, HostedModel):
            reply: object = model(messages, schema)
        else:
            with _tracing.model_span("chat", None, None):
                reply = model(messages)
    except ReaderError:
        raise
    except Exception as error:
        raise ReaderError(f"the model raised {type(error).__name__}: {error}") from error
    if inspect.iscoroutine(reply):
        reply.close()
    if not isinstance(reply, str):
        raise ReaderError(f"the model returned {type(reply).__name__}; it must block, and return text")
    return reply


def without_thoughts(reply: str) -> str:
    """What follows a reasoning model's thoughts."""
    return _scan(reply)[0].strip()


def find_object(reply: str, key: str) -> Json:
    """The JSON object that has `key`, wherever it stands among fences, prose and thoughts."""
    found = [candidate for candidate in _scan(reply)[1] if candidate is None or key in candidate]
    whole = [candidate for candidate in found if candidate is not None]
    # Prose may show the empty form beside the real reply, which may itself be the one that broke off.
    filled = [candidate for candidate in whole if candidate[key]]
    if not found:
        raise ReaderError(f'the model\'s reply holds no JSON object with "{key}"')
    if found[-1] is None or (None in found and not filled):
        raise ReaderError("the model's reply is cut off, or is broken JSON")
    return (filled or whole)[-1]


def find_entries(reply: str, key: str) -> list[Json]:
    """The objects listed under `key`. One bad entry is skipped; nothing but bad entries is junk."""
    listed = find_object(reply, key)[key]
    if isinstance(listed, list):
        if len(listed) > _MAX_ENTRIES:
            raise ReaderError(
                f"the model's reply lists {len(listed):,} {key}, more than it was shown grounds for"
            )
        entries = [entry for entry in listed if isinstance(entry, dict) and "predicate" in entry]
        if entries or not listed:
            return entries
    raise ReaderError(f'"{key}" in the model\'s reply is not a list of claims')


def texts(listed: Any) -> list[str]:
    """The distinct strings in what should be a list of them."""
    items = listed if isinstance(listed, list) else [listed]
    return list(dict.fromkeys(item for item in items if isinstance(item, str)))


def _scan(reply: str) -> tuple[str, list[Json | None]]:
    """The text after the last thought, and its objects; None stands for one that doesn't parse.

    It goes in one pass from the left, so a brace in a thought and a tag in a JSON string both mean nothing.
    """
    objects: list[Json | None] = []
    start = position = broken = 0
    while broken < _MAX_BROKEN and (mark := _LANDMARK.search(reply, position)):
        position = mark.end()
        if mark["opens"]:
            if not (end := _THOUGHT_END.search(reply, position)):
                raise ReaderError("the model's reply is cut off in the middle of its thinking")
            start = position = end.end()
        elif mark["closes"]:  # the chat template opened this thought
            start, objects = position, []
        else:
            try:
                parsed, position = _DECODER.raw_decode(reply, mark.start())
            except (ValueError, RecursionError):
                parsed, broken = None, broken + 1
            objects.append(parsed)
    return reply[start:], objects
