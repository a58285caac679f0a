"""Encodes an entry's body: a JSON object with its type, and the fields that aren't at their defaults."""

import json
from dataclasses import fields
from operator import attrgetter
from sys import intern
from typing import Any

from troth._ledger.chain import NO_KEY, Header
from troth._model.entries import ENTRY_TYPES, Entry, Why
from troth._model.enums import Origin, Outcome
from troth._model.errors import StoreError

_IN_HEADER = ("position", "recorded_at", "stored_at", "key_hash")
_DEFAULTS = {
    kind: {spec.name: spec.default for spec in fields(kind) if spec.name not in _IN_HEADER}
    for kind in ENTRY_TYPES.values()
}
_VALUES = {kind: attrgetter(*defaults) for kind, defaults in _DEFAULTS.items()}
REVIVERS: dict[str, Any] = {
    "origin": Origin,
    "outcome": Outcome,
    "why": Why,
    "source": intern,
    "predicate": intern,
}
_to_json = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False).encode
_from_json = json.JSONDecoder().raw_decode


def content_of(entry: Entry) -> dict[str, Any]:
    kind = type(entry)
    content = {"type": entry.TYPE}
    for (name, default), value in zip(_DEFAULTS[kind].items(), _VALUES[kind](entry), strict=True):
        if value is not default and value != default:
            content[name] = value
    return content


def encode(entry: Entry) -> bytes:
    return _to_json(content_of(entry)).encode()


def decode(body: bytes, header: Header) -> Entry:
    content = _from_json(body.decode())[0]
    position, time = content.get("stands_for") or (header.position, header.time)
    key_hash = None if header.key_hash == NO_KEY or "stands_for" in content else header.key_hash
    try:
        for name in content.keys() & REVIVERS.keys():
            content[name] = REVIVERS[name](content[name])
        kind = ENTRY_TYPES[content.pop("type")]
        return kind(
            position=position, recorded_at=time, stored_at=header.position, key_hash=key_hash, **content
        )
    except (KeyError, TypeError, ValueError) as error:
        raise StoreError(
            f"entry {header.position} was written by a newer Troth; upgrade it ({error})"
        ) from error
