"""The row that every format is parsed into, and the accepted names of its columns."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from blake3 import blake3

from troth._service import name_key

FACT = frozenset({"subject", "predicate", "value"})
MESSAGE = frozenset({"role", "content"})
TIMES = ("said_at", "updated_at", "created_at", "valid_from", "valid_to", "expiration_date")
CLAIM_DETAILS = ("op", "item", "replaces", "confidence")
TURN_DETAILS = ("name", "thread", "metadata")
MEM0_DETAILS = ("agent_id", "run_id", "actor_id", "categories")
KNOWN = {
    *(*FACT, *MESSAGE, *TIMES, *CLAIM_DETAILS, *TURN_DETAILS, *MEM0_DETAILS),
    *("memory", "source", "origin", "state", "user_id", "id"),
}
COLOUR_CODE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")

_ALIASES = {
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
    name.replace("_", ""): column for column in KNOWN for name in (column, *_ALIASES.get(column, "").split())
}


class SourceRow(NamedTuple):
    line: int
    cells: dict[str, Any]
    """By column. An empty cell is absent. The readers of particular formats add some of their own:

    speaker, speaker_id: Who spoke, in a chat that has no roles.
    exported: It's from a format that Troth 0.1 didn't read.
    conversation: The thread of a turn whose file names none.
    passage, statements: A note, and those of its lines whose subject is certain.
    voice: The source and the origin, unless the command line gives them.
    """


@lru_cache(maxsize=1024)
def column_named(heading: str) -> str | None:
    """ "Valid From", "validFrom" and "valid_from" are one column."""
    return _COLUMNS.get(re.sub(r"[\W_]", "", name_key(heading)))


def columns_of(headings: list[str]) -> dict[str, int]:
    """The index of each known column. A column's own name wins over an alias."""
    indexes: dict[str, int] = {}
    for index, heading in enumerate(headings):
        column = column_named(heading)
        if column and (column not in indexes or name_key(heading) == column):
            indexes[column] = index
    if "memory" in indexes and "predicate" not in indexes:
        return {column: index for column, index in indexes.items() if column != "name"}
    indexes = {column: index for column, index in indexes.items() if column not in MEM0_DETAILS}
    if not indexes.keys() & MESSAGE or "predicate" in indexes:
        return {column: index for column, index in indexes.items() if column not in TURN_DETAILS}
    for index, heading in enumerate(headings):  # beside a role, a "speaker" is a name
        if column_named(heading) == "role" and index != indexes["role"] and name_key(heading) != "role":
            indexes.setdefault("name", index)
    return indexes


def with_thread(rows: Iterable[SourceRow]) -> list[SourceRow]:
    """Puts turns with no thread into one. Its id comes from the first turns, since the file may grow."""
    rows = list(rows)
    unthreaded = [
        cells
        for _, cells in rows
        if cells.keys() >= {"exported", "content"} and not cells.keys() & {"thread", "conversation"}
    ]
    spoken = (cells for cells in unthreaded if cells.get("role") != "system")
    thread = thread_for([[cells["content"], cells.get("said_at")] for cells in islice(spoken, 2)])
    for cells in unthreaded:
        cells["conversation"] = thread
    return rows


def thread_for(turns: object) -> str:
    """An id for a conversation that has none, the same however its file is named or saved."""
    return "import-" + blake3(json.dumps(turns).encode()).hexdigest(6)
