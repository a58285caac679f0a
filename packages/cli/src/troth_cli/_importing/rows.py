"""A row of any file, and the names that its columns go by."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from troth._service import name_key

FACT = frozenset({"subject", "predicate", "value"})
MESSAGE = frozenset({"role", "content"})
TIMES = ("said_at", "updated_at", "created_at", "valid_from", "valid_to", "expiration_date")
CLAIM_DETAILS = ("op", "item", "replaces", "confidence")
TURN_DETAILS = ("name", "thread", "metadata")
KNOWN = {
    *(*FACT, *MESSAGE, *TIMES, *CLAIM_DETAILS, *TURN_DETAILS),
    *("memory", "source", "origin", "state", "user_id", "id"),
}

_OTHER_NAMES = {
    "subject": "entity",
    "predicate": "attribute property",
    "value": "object",
    "role": "speaker sender",
    "content": "text message",
    "said_at": "timestamp time date datetime ts",
    "name": "speaker_name sender_name",
    "thread": "thread_id conversation_id session_id chat_id",
}
_COLUMNS = {
    name.replace("_", ""): column
    for column in KNOWN
    for name in (column, *_OTHER_NAMES.get(column, "").split())
}


class Row(NamedTuple):
    line: int
    cells: dict[str, Any]
    """By column. An empty cell is absent."""


@lru_cache(maxsize=1024)
def column_named(heading: str) -> str | None:
    """ "Valid From", "validFrom" and "valid_from" are one column."""
    return _COLUMNS.get(re.sub(r"[\W_]", "", name_key(heading)))


def columns_of(headings: list[str]) -> dict[str, int]:
    """Where each known column stands. Its own name wins over another name for it."""
    places: dict[str, int] = {}
    for index, heading in enumerate(headings):
        column = column_named(heading)
        if column and (column not in places or name_key(heading) == column):
            places[column] = index
    if not places.keys() & MESSAGE or "predicate" in places:
        return {column: index for column, index in places.items() if column not in TURN_DETAILS}
    for index, heading in enumerate(headings):  # beside a role, a "speaker" is a name
        if column_named(heading) == "role" and index != places["role"] and name_key(heading) != "role":
            places.setdefault("name", index)
    return places
