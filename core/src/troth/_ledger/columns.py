"""Many entries as columns of JSON, which load several times faster than the same entries row by row."""

from array import array
from base64 import b64decode, b64encode
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import fields
from itertools import repeat
from operator import attrgetter
from typing import Any

from troth._ledger.codec import REVIVERS
from troth._model.entries import ENTRY_TYPES, Entry

_REVIVERS = {**REVIVERS, "key_hash": bytes.fromhex}


def to_columns(entries: Iterable[Entry]) -> dict[str, Any]:
    """For each type of entry, how many there are and a column for each field."""
    by_type: dict[type[Entry], list[Entry]] = {}
    for entry in entries:
        by_type.setdefault(type(entry), []).append(entry)
    return {
        kind.TYPE: {
            "count": len(rows),
            "columns": {one.name: _encode(list(map(attrgetter(one.name), rows))) for one in fields(kind)},
        }
        for kind, rows in by_type.items()
    }


def from_columns(tables: dict[str, Any]) -> list[Entry]:
    """The entries, in order of position."""
    entries: list[Entry] = []
    for type_name, table in tables.items():
        rows = list(map(object.__new__, repeat(ENTRY_TYPES[type_name], table["count"])))
        for name, (values, codes) in table["columns"].items():
            if revive := _REVIVERS.get(name):
                values = [None if value is None else revive(value) for value in values]
            column = map(values.__getitem__, unpack_numbers(codes)) if codes else repeat(values[0])
            deque(map(setattr, rows, repeat(name), column), maxlen=0)  # a loop that runs in C
        entries += rows
    return sorted(entries, key=attrgetter("position"))


def pack_numbers(numbers: Iterable[int], typecode: str = "I") -> str:
    return b64encode(array(typecode, numbers)).decode()


def unpack_numbers(text: str, typecode: str = "I") -> "array[int]":
    return array(typecode, b64decode(text))


def _encode(column: Sequence[Any]) -> tuple[list[Any], str]:
    """Dictionary encoding: the distinct values, and each row's code. A constant column has no codes."""
    keys = list(map(repr, column))  # unlike ==, it tells 1 from True
    distinct = dict(zip(keys, column, strict=True))
    codes = {key: code for code, key in enumerate(distinct)}
    values = [value.hex() if isinstance(value, bytes) else value for value in distinct.values()]
    return values, pack_numbers(map(codes.__getitem__, keys)) if len(values) > 1 else ""
