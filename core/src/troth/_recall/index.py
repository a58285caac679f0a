"""A space's recall index: its BM25 documents and its retired values, updated from the log on demand."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count
from typing import Any, NamedTuple, Protocol, cast
from weakref import WeakKeyDictionary

from troth._ledger.columns import pack_numbers
from troth._model.entries import ClaimEntry, Entry, MessageEntry, RulingEntry
from troth._model.names import OWNER, name_key, value_key, value_text
from troth._model.slots import FINISHED, INTENTION, STORE_ITEM
from troth._model.times import FOREVER
from troth._recall.bm25 import BM25
from troth._recall.masking import SecretMasker
from troth._recall.queries import FACT, REPEAT, TURN, Glossary, slot_tag, subject_tag
from troth._recall.retired import (
    RetiredMention,
    RetiredValues,
    Retirement,
    SaidOrder,
    without_amount,
    wording,
)
from troth._recall.turn_index import TurnIndex
from troth._rules.record import SlotRecord
from troth._rules.rulebook import Rulebook
from troth._rules.succession import SINGLE, item_of
from troth._rules.timeline import Span
from troth._state.runs import runs_of
from troth._state.space import SpaceState
from troth._state.view import View
from troth._text.escaping import name
from troth._text.redaction import MASK
from troth._text.secrets import hide
from troth._text.sentences import Range
from troth._text.terms import key_terms, terms

_PAST_VALUES_SEARCHED = 50
_MAX_CUES_PER_QUOTE = 4

SNAPSHOT_LOADER = "snapshot loader"
"""The key in `SpaceState.caches` of a function that returns the index from the stored snapshot."""

_glossaries: WeakKeyDictionary[Rulebook, Glossary] = WeakKeyDictionary()


class SlotItem(NamedTuple):
    """A slot and one of its items."""

    record: SlotRecord
    item: str


Document = SlotItem | MessageEntry
Touched = dict[SlotItem, int | None]
"""Items to index again, each with the time of its earliest change. None if the slot has a single claim."""


class IndexListener(Protocol):
    """A cache that is derived from the index's documents, and is told when one changes."""

    def invalidate(self, key: Document, is_wanted: bool) -> None: ...

    @property
    def memory_bytes(self) -> int: ...


class RecallIndex:
    """The index as of one instant. It can be advanced, but going back in time needs a new one."""

    def __init__(self, view: View) -> None:
        self.bm25: BM25[Document] = BM25()
        """Has each item with a current, pending or scheduled value, and each turn and observation."""
        self.retired = RetiredValues()
        self.mentions: dict[MessageEntry, tuple[int, list[tuple[Range, RetiredMention]]]] = {}
        """Where each turn names retired values, cached with the `RetiredValues` version that it's for."""
        self.glossary = _glossary_of(view.rules)
        self.turns = TurnIndex()
        self.secrets = SecretMasker()
        self.quoting: dict[int, list[ClaimEntry]] = {}
        """The claims that quote each turn."""
        self.listeners: dict[str, IndexListener] = {}
        self.saved_entries = 0
        """How many of the space's entries the stored snapshot's index covers."""
        self._rules = view.rules
        self._restored_up_to = 0
        self._seen = 0
        self._last: Entry | None = None
        self._instant = FOREVER
        self._valid_from = -FOREVER
        self._due: list[tuple[int, int, SlotItem | ClaimEntry]] = []
        """A heap of scheduled starts and ends, which change the index without any new entry."""
        self._next_due: dict[SlotItem, int] = {}
        self._order = count()
        self._past: BM25[SlotRecord] = BM25()
        self._past_to_index: dict[SlotRecord, None] = {}

    def search_facts(self, text: str, limit: int) -> list[SlotItem]:
        hits = self.bm25.search(self.bm25.weights(self.glossary.boosts(text)), limit, [FACT])
        return [key for key in hits if isinstance(key, SlotItem)]

    def length(self, turn: MessageEntry) -> int:
        """How many key terms it has."""
        return len(self.bm25.terms(turn)) - 1 if turn in self.bm25 else 0

    def doubted_by(self, view: View, turn: MessageEntry) -> Iterator[SlotItem]:
        """The items whose values a turn may have changed."""
        state = view.state
        for note in state.notes.doubting(turn):
            for claim in filter(None, map(state.claim_at, note.about)):
                slot_item = SlotItem(state.record_of(claim), item_of(claim))
                runs = view.holding(slot_item.record, [slot_item.item])
                if any(note in view.doubts(slot_item.record, run.support) for run in runs):
                    yield slot_item

    def past(self, view: View) -> BM25[SlotRecord]:
        """An index of the slots that have retired values. Few recalls need it, so it's updated lazily."""
        for record in self._past_to_index:
            claims = [claim for claim in record.claims[-_PAST_VALUES_SEARCHED:] if not claim.erased]
            values = [
                value for claim in claims for value in (claim.value, claim.replaces) if value is not None
            ]
            self._past.put(record, _terms_of(view, record, " ".join(map(value_text, values))))
        self._past_to_index.clear()
        return self._past

    def dump(self, state: SpaceState) -> dict[str, Any]:
        """The index of the turns, as JSON. Facts depend on the current time, so they're left out."""
        turns = [turn for turn in state.messages if turn in self.bm25]
        return {
            "entries": len(state.log),
            "turns": pack_numbers(turn.position for turn in turns),
            "with_secrets": self.secrets.positions(),
            "index": self.bm25.dump(turns),
            "conversations": self.turns.dump(),
        }

    def restore(self, view: View, saved: Mapping[str, Any]) -> None:
        """Starts a new index from a `dump`, unless one of its turns has since been undone or distrusted."""
        state = view.state
        last = state.log[saved["entries"] - 1].position
        turns = [turn for turn in state.messages if turn.position <= last and _is_indexed(view, turn)]
        if pack_numbers(turn.position for turn in turns) == saved["turns"]:
            self.bm25.restore(turns, saved["index"])
            self.turns.restore(state.entries, saved["conversations"])
            for position in saved["with_secrets"]:
                self.secrets.learn(view, cast(MessageEntry, state.entries[position]))
            self.saved_entries, self._restored_up_to = saved["entries"], last

    def is_valid_for(self, view: View) -> bool:
        """False after an undo, a rollback of entries that it has indexed, or a step back of the clock."""
        log = view.state.log
        if self._seen and any(
            isinstance(entry, RulingEntry) and entry.verb == "undo" for entry in log[self._seen :]
        ):
            return False
        is_intact = not self._seen or (len(log) >= self._seen and log[self._seen - 1] is self._last)
        return is_intact and view.instant >= self._valid_from

    def catch_up(self, view: View) -> None:
        log = view.state.log
        if view.rules is not self._rules:
            self._rules, self.glossary = view.rules, _glossary_of(view.rules)
            self.listeners.pop("rendered facts", None)
        touched: Touched = {}
        while self._due and self._due[0][0] <= view.instant:
            due, _, what = heappop(self._due)
            if isinstance(what, SlotItem):
                touched[what] = self._instant
                self._next_due.pop(what, None)
            else:
                self._apply_claim(view, what, touched)
            self._valid_from = max(self._valid_from, due)
        for entry in log[self._seen :]:
            if not isinstance(entry, MessageEntry):
                self._apply(view, entry, touched)
            elif entry.position > self._restored_up_to:
                self._add_turn(view, entry)
        for slot_item, since in touched.items():
            if since is None:
                self.retired.hold(slot_item, _keys_of(slot_item.record.claims[0]))
                self._put(
                    slot_item, _terms_of(view, slot_item.record, _text_of(view, slot_item.record.claims))
                )
            else:
                self._refresh(view, slot_item, since)
        self._instant = view.instant
        if self._seen < len(log):
            self._seen, self._last = len(log), log[-1]

    def _add_turn(self, view: View, turn: MessageEntry) -> None:
        self.secrets.learn(view, turn)
        if _is_indexed(view, turn):
            its_terms = key_terms(" ".join([turn.text.replace(MASK, ""), *turn.tags]))
            self._put(turn, [*its_terms, TURN if self.turns.add(turn) else REPEAT])

    def _apply(self, view: View, entry: Entry, touched: Touched) -> None:
        if isinstance(entry, ClaimEntry):
            if entry.message is not None and not entry.erased:
                self.secrets.learn(view, entry)
            if entry.quote:
                self.quoting.setdefault(entry.quote[0], []).append(entry)
            self._apply_claim(view, entry, touched)
        elif isinstance(entry, RulingEntry) and isinstance(
            claim := view.state.entries.get(entry.target), ClaimEntry
        ):
            self._apply_claim(view, claim, touched)

    def _apply_claim(self, view: View, claim: ClaimEntry, touched: Touched) -> None:
        record = view.state.record_of(claim)
        if record.predicate == STORE_ITEM:
            return
        if sole_claim(view, record):
            touched[SlotItem(record, item_of(claim))] = None
            return
        if undo := view.state.undone.get(claim.position):
            # A mistake never held, so a reply that repeats it is as wrong as one that repeats an old value.
            if claim.op != "retract" and not claim.erased:
                self._retire(
                    view,
                    SlotItem(record, item_of(claim)),
                    claim.value,
                    (undo.recorded_at, undo.position),
                    [claim],
                )
            return
        approval = view.state.approvals.get(claim.position)
        point = record.point_of(claim, approval)
        for item in record.timeline.items_touched_by(point):
            slot_item = SlotItem(record, item)
            since = touched.pop(slot_item, None)  # so that it goes in as the newest
            touched[slot_item] = min(point.start, self._instant if since is None else since)
        # "I no longer take aspirin" retires that value, even if only a note has ever named it.
        ended = claim.value if point.only_ends else claim.replaces
        counts = point.direct and (approval or not claim.is_held) and not record.is_distrusted(claim)
        if ended is None or claim.erased or not counts:
            return
        if point.start > view.instant:
            heappush(self._due, (point.start, next(self._order), claim))
        else:
            slot_item = SlotItem(record, value_key(ended) if record.is_list else SINGLE)
            self._retire(view, slot_item, ended, max(point.said, (point.start, 0)), [claim])
            self._valid_from = max(self._valid_from, point.start)

    def _refresh(self, view: View, slot_item: SlotItem, since: int) -> None:
        record, item = slot_item
        live: list[Span] = []
        ended: list[Span] = []
        for span in record.timeline.spans([item], ending_after=since - 1):
            (live if span.end > max(view.instant, span.point.start) else ended).append(span)
        holding = [span.point.claim for span in live if span.point.start <= view.instant]
        keys = tuple(dict.fromkeys(key for claim in holding for key in _keys_of(claim)))
        self.retired.hold(slot_item, keys)
        for span in ended:
            if not span.point.claim.erased and span.point.key not in keys:
                self._retire_span(view, slot_item, span)
        self._schedule(
            slot_item, [time for span in live for time in (span.point.start, span.end)], view.instant
        )
        claims = [claim for claim in _claims_at(view, slot_item, live) if not _is_finished(record, claim)]
        self._put(slot_item, _terms_of(view, record, _text_of(view, claims)) if claims else None)

    def _schedule(self, slot_item: SlotItem, times: Sequence[int], instant: int) -> None:
        due = min((time for time in times if time > instant), default=FOREVER)
        if due < self._next_due.get(slot_item, FOREVER):
            self._next_due[slot_item] = due
            heappush(self._due, (due, next(self._order), slot_item))
        self._valid_from = max(self._valid_from, *(time for time in times if time <= instant), -FOREVER)

    def _retire_span(self, view: View, slot_item: SlotItem, span: Span) -> None:
        claim, ender = span.point.claim, span.ended_by
        moments = [span.point.said, (min(span.end, view.instant), 0), *([ender.said] if ender else ())]
        if rejection := view.state.dismissals.get(claim.position):
            moments.append((rejection.recorded_at, rejection.position))
        for value in (claim.value, claim.item):
            if value is not None:
                self._retire(view, slot_item, value, max(moments), [claim, *([ender.claim] if ender else ())])

    def _retire(
        self, view: View, slot_item: SlotItem, value: Any, when: SaidOrder, claims: Sequence[ClaimEntry]
    ) -> None:
        record = slot_item.record
        slot, vocabulary = view.rules.slot(record.predicate), view.rules.known_values(record.predicate)
        cues = set(_cues_of(record.predicate, *((*slot.aliases, *slot.cues) if slot else ())))
        values = {term for claim in claims for term in terms(wording(claim.value or ""))}
        for claim in claims[:1]:
            around = set(key_terms(view.state.evidence(claim) or "")) - values
            cues |= around if len(around) <= _MAX_CUES_PER_QUOTE else set()
        retirement = Retirement(
            slot_item,
            f"{name(record.subject)} / {name(record.predicate)}",
            when,
            record.is_list or any(claim.op == "retract" for claim in claims[:1]),
            [] if name_key(record.subject) == OWNER else terms(record.subject),
            cues - values,
            {claim.quote[0] for claim in claims if claim.quote},
        )
        for text in (wording(value), *(vocabulary.names_of(value) if vocabulary else ())):
            self.retired.retire(value_key(value), text, retirement)
        if part := without_amount(value):
            self.retired.retire(value_key(part), part, retirement, is_part=True)
        self._past_to_index[record] = None

    def _put(self, key: Document, its_terms: Sequence[str] | None) -> None:
        if its_terms is None:
            self.bm25.remove(key)
        else:
            self.bm25.put(key, its_terms)
        for listener in self.listeners.values():
            listener.invalidate(key, is_wanted=its_terms is not None and its_terms[-1] != REPEAT)


def index_of(view: View) -> RecallIndex:
    """The space's cached index. A view of another time than now gets a temporary one."""
    derived = view.state.caches if view.instant == view.now else {}
    index: RecallIndex | None = derived.pop("recall index", None)  # an interrupted catch-up isn't kept
    if index is None or not index.is_valid_for(view):
        index = RecallIndex(view)
        if (load := view.state.caches.get(SNAPSHOT_LOADER)) and (saved := load()):
            index.restore(view, json.loads(saved))
    index.catch_up(view)
    derived["recall index"] = index
    return index


def cached_bytes(state: SpaceState) -> int:
    """The memory that a space's vectors and rendered facts take."""
    index: RecallIndex | None = state.caches.get("recall index")
    return sum(listener.memory_bytes for listener in list(index.listeners.values())) if index else 0


def sole_claim(view: View, record: SlotRecord) -> ClaimEntry | None:
    """A fast path: a slot's only claim, if it's unconditionally current. It spares building a timeline."""
    claim = record.claims[0]
    holds = (
        len(record.claims) == 1
        and claim.op != "retract"
        and claim.valid_from is claim.valid_to is claim.replaces is None
        and claim.said_at <= view.instant
        and not (
            claim.is_held
            or claim.erased
            or claim.position in view.state.dismissals
            or claim.position in view.state.undone
        )
        and not (record.is_distrusted(claim) or _is_finished(record, claim))
    )
    return claim if holds else None


def holding_at(view: View, slot_item: SlotItem) -> list[ClaimEntry]:
    """The best supporting claim of each of the item's current values."""
    if claim := sole_claim(view, slot_item.record):
        return [claim] if item_of(claim) == slot_item.item else []
    return [run.support.claim for run in view.holding(slot_item.record, [slot_item.item])]


def embedding_text(view: View, index: RecallIndex, key: Document) -> str:
    """The text to embed, with secrets masked. A fact is a sentence: that embeds better than "city: Oslo"."""
    masks = view.rules.policy.secrets != "keep"
    if isinstance(key, MessageEntry):
        text = hide(key.text, index.secrets.ranges(key) if masks else ()).replace(MASK, "")
        return " ".join([f"{key.speaker}: {text}" if key.speaker else text, *key.tags])
    record, claims = key.record, key.record.claims
    if not sole_claim(view, record):
        claims = list(_claims_at(view, key, list(record.timeline.spans([key.item], view.instant))))
    whose = "My" if name_key(record.subject) == OWNER else f"{record.subject}'s"
    text = f"{whose} {record.predicate.replace('_', ' ')} is {_text_of(view, claims)}"
    return hide(text, index.secrets.find(text)) if masks and any(claim.message for claim in claims) else text


def _is_indexed(view: View, turn: MessageEntry) -> bool:
    return not turn.expired and view.is_active(turn)


def _glossary_of(rules: Rulebook) -> Glossary:
    """Cached by rulebook, so a tenant's spaces share it."""
    return _glossaries.get(rules) or _glossaries.setdefault(rules, Glossary(rules.slots))


@lru_cache(maxsize=256)
def _cues_of(*names: str) -> list[str]:
    return key_terms(" ".join(names))


def _claims_at(view: View, slot_item: SlotItem, live: Sequence[Span]) -> Iterator[ClaimEntry]:
    yield from (run.support.claim for run in runs_of(live))
    if slot_item.record.held:
        yield from (one.claim for one in view.waiting(slot_item.record) if slot_item.item in one.items)


def _is_finished(record: SlotRecord, claim: ClaimEntry) -> bool:
    is_intention = record.predicate == INTENTION and isinstance(claim.value, Mapping)
    return is_intention and claim.value.get("status") in FINISHED and not claim.is_held


def _keys_of(claim: ClaimEntry) -> tuple[str, ...]:
    names = (claim.value, claim.item, without_amount(claim.value))
    return tuple(value_key(one) for one in names if one is not None)


def _text_of(view: View, claims: Sequence[ClaimEntry]) -> str:
    parts = []
    for claim in claims:
        value = "" if claim.value is None else value_text(claim.value)
        item = "" if claim.item is None else value_text(claim.item)
        parts.append(f"{value}." if item in value else f"{item}: {value}.")
        if claim.quote and (evidence := view.state.evidence(claim)):
            parts.append(evidence)
    return " ".join(parts)


def _terms_of(view: View, record: SlotRecord, text: str) -> list[str]:
    tags = FACT, subject_tag(record.subject), slot_tag(view.rules.predicate_key(record.predicate))
    # Each once: the evidence repeats the value, which is no sign that it matters more.
    return [*dict.fromkeys(terms(f"{record.subject} {record.predicate} {text}")), *tags]
