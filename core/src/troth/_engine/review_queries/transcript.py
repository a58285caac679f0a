"""Pages through a space's turns in the order said. They're kept sorted, so a page is cheap to find."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

from troth._engine.operations.transcript import stored_message
from troth._engine.review_queries.masks import Masks
from troth._model.entries import MessageEntry
from troth._model.errors import NotFound
from troth._model.results import StoredMessage
from troth._recall.turn_index import said
from troth._state.filters import retention_start
from troth._state.space import is_turn
from troth._state.view import View
from troth._text.words import searchable

_PER_PAGE = 30
_MAX_THREADS = 12


class TurnPage(NamedTuple):
    turns: list[StoredMessage]
    thread: str | None
    threads: list[tuple[str, int]]
    """The latest threads, each with its number of turns."""
    has_earlier: bool
    has_later: bool
    total: int


class Transcript:
    def __init__(self) -> None:
        self._all: list[MessageEntry] = []
        self._threads: dict[str, list[MessageEntry]] = {}
        self._seen = 0
        self._texts: dict[int, str] = {}
        self._masked_as = 0

    @classmethod
    def of(cls, view: View) -> "Transcript":
        own: Transcript = view.state.caches.pop("transcript", None) or cls()
        for turn in sorted(filter(is_turn, view.state.messages[own._seen :]), key=said):
            insort(own._all, turn, key=said)
            if turn.thread is not None:
                insort(own._threads.setdefault(turn.thread, []), turn, key=said)
        own._seen, view.state.caches["transcript"] = len(view.state.messages), own
        return own

    def page(
        self,
        view: View,
        thread: str | None = None,
        query: str = "",
        around: str | None = None,
        before: str | None = None,
        after: str | None = None,
    ) -> TurnPage:
        """By default the latest turns. `around` shows a turn within its own thread."""
        masks, anchor = Masks(view), _turn(view, around or before or after)
        thread = anchor.thread if anchor and around else thread
        turns = self._all if thread is None else self._threads.get(thread, [])
        start = bisect_left(turns, (retention_start(view.rules, view.now), 0), key=said)
        wanted = [] if around else searchable(query).split()

        def first(count: int, places: Iterable[int]) -> list[MessageEntry]:
            found = map(turns.__getitem__, places)
            return list(islice(self._matching(masks, found, wanted) if wanted else found, count))

        if anchor is None:
            split, back = len(turns), _PER_PAGE
        elif after:
            split, back = bisect_right(turns, said(anchor), key=said), 0
        else:
            split, back = bisect_left(turns, said(anchor), key=said), _PER_PAGE if before else _PER_PAGE // 3
        earlier = first(back + 1, range(split - 1, start - 1, -1))
        later = first(_PER_PAGE - back + 1, range(max(split, start), len(turns)))
        latest = nlargest(_MAX_THREADS, self._threads.items(), key=lambda pair: pair[1][-1].said_at)
        return TurnPage(
            turns=[_shown(view, masks, turn) for turn in (*earlier[:back][::-1], *later[: _PER_PAGE - back])],
            thread=thread,
            threads=[(name, len(own)) for name, own in latest],
            has_earlier=len(earlier) > back,
            has_later=len(later) > _PER_PAGE - back,
            total=len(turns) - start,
        )

    def _matching(
        self, masks: Masks, turns: Iterable[MessageEntry], wanted: list[str]
    ) -> Iterator[MessageEntry]:
        """It looks in the masked text, or a search could spell out a secret."""
        if self._masked_as != masks.version:
            self._texts, self._masked_as = {}, masks.version
        texts, rarest = self._texts, min(wanted, key=lambda word: (word.isalpha(), -len(word)))
        for turn in turns:
            if (text := texts.get(turn.position)) is None:
                text = texts[turn.position] = searchable(f"{masks.text(turn)} {turn.thread or ''}")
            if rarest in text and all(word in text for word in wanted):
                yield turn


def _turn(view: View, id: str | None) -> MessageEntry | None:
    if id is None:
        return None
    turn = view.state.entries.get(view.ids.parse(id)[0])
    if not (isinstance(turn, MessageEntry) and is_turn(turn)):
        raise NotFound("that turn isn't stored; it may have been erased")
    return turn


def _shown(view: View, masks: Masks, turn: MessageEntry) -> StoredMessage:
    stored, changes = stored_message(view, turn), []
    for change in stored.changes:
        claim = view.state.claim_at(view.ids.parse(change.id or "")[0])
        changes.append(change.model_copy(update={"value": claim and masks.value(claim)}))
    return stored.model_copy(update={"text": masks.text(turn), "changes": changes, "metadata": {}})
