"""What the catalogue works out from each turn's text, kept so that a new process needn't do it again.

It holds the key terms of each turn that has no secret and no standing preference, under a hash of the turn.
Any other turn is analysed afresh, so a snapshot can change how long a recall takes but not what it shows.
"""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path

from blake3 import blake3

from troth._model.entries import MessageEntry

FEWEST_TURNS = 500
"""Fewer than these are analysed in a few hundredths of a second."""

LOADER = "snapshot loader"
"""The key in a state's derived data of a function that returns the stored snapshot, if there is one."""

_SOURCES = ("_text/*.py", "_recall/*.py", "_model/names.py")


class Snapshot:
    def __init__(self, load: Callable[[], bytes | None] | None = None) -> None:
        stored = json.loads(plain) if load and (plain := load()) else {"terms": [], "turns": {}}
        self._terms: list[str] = stored["terms"]
        self._turns: dict[str, list[int]] = stored["turns"]

    def terms_of(self, turn: MessageEntry) -> list[str] | None:
        numbers = self._turns.get(_fingerprint(turn)) if self._turns else None
        return None if numbers is None else list(map(self._terms.__getitem__, numbers))


def encode(turns: Iterable[tuple[MessageEntry, Sequence[str]]]) -> bytes:
    numbers: dict[str, int] = {}
    coded = {
        _fingerprint(turn): [numbers.setdefault(term, len(numbers)) for term in terms]
        for turn, terms in turns
    }
    return json.dumps({"terms": list(numbers), "turns": coded}, separators=(",", ":")).encode()


@cache
def analysis_version() -> bytes | None:
    """A hash of the code that analyses text, so that no change to it is missed. None without its source."""
    sources = [sorted(Path(__file__).parent.parent.glob(pattern)) for pattern in _SOURCES]
    if not all(sources):
        return None
    tools = f"{sys.version_info[:2]} {import_module('Stemmer').version()}".encode()
    return blake3(b"".join([tools, *(path.read_bytes() for paths in sources for path in paths)])).digest()


def _fingerprint(turn: MessageEntry) -> str:
    """Of everything that the analysis depends on."""
    text = f"{turn.kind} {turn.role} {turn.origin!s} {turn.guest} {list(turn.tags)} {turn.text}"
    return blake3(text.encode(errors="surrogatepass")).hexdigest(12)
