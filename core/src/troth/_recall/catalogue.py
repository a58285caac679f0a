"""A space's search index and its retired values, brought up to date from its entries when they're used."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

from troth._model.entries import ClaimEntry, Entry, MessageEntry, ReadingEntry, RulingEntry
from troth._model.names import OWNER, name_key, value_key, value_text
from troth._model.slots import INTENTION, STORE_ITEM
from troth._model.times import FOREVER
from troth._recall.index import Index
from troth._recall.queries import FACT, NOTE, WORK, Glossary, slot_tag, subject_tag
from troth._recall.retired import Retired, Said, wording
from troth._rules.record import SlotRecord
from troth._rules.rulebook import Rulebook
from troth._rules.succession import SINGLE, item_of
from troth._rules.timeline import Span
from troth._state.runs import runs_of
from troth._state.space import NoteRef
from troth._state.view import View
from troth._text.redaction import readable
from troth._text.terms import key_terms, terms

if TYPE_CHECKING:
    from troth._recall.cards import Card
    from troth._recall.meanings import Meanings

_FINISHED = ("done", "cancelled", "canceled")
_PAST_VALUES_SEARCHED = 50

_glossaries: WeakKeyDictionary[Rulebook, Glossary] = WeakKeyDictionary()


class Place(NamedTuple):
    """A slot and one of its items."""

    record: SlotRecord
    item: str


Key = Place | NoteRef
Touched = dict[Place, int | None]
"""Each with the time from which it may have changed, or None if its one claim stands alone."""


class Catalogue:
    """It describes one instant, and moves only forward."""

    def __init__(self, view: View) -> None:
        self.index: Index[Key] = Index()
        """Each place that holds, awaits or will hold a value, and each note that is served."""
        self.retired = Retired()
        self.glossary = _glossary_of(view.rules)
        self.cards: dict[Key, Card] = {}
        """Places and notes that were recalled lately, and that nothing has touched since."""
        self.meanings: Meanings | None = None
        self._rules = view.rules
        self._seen = 0
        self._last: Entry | None = None
        self._instant = FOREVER
        self._valid_from = -FOREVER
        self._due: list[tuple[int, int, Place | ClaimEntry]] = []
        """What time alone will change, soonest first."""
        self._next_due: dict[Place, int] = {}
        self._order = count()
        self._notes: dict[int, list[NoteRef]] = {}
        self._past: Index[SlotRecord] = Index()
        self._past_to_index: dict[SlotRecord, None] = {}

    def search_facts(self, text: str, limit: int) -> list[Place]:
        hits = self.index.search(self.index.weights(self.glossary.boosts(text)), limit, [FACT])
        return [key for key in hits if isinstance(key, Place)]

    def is_outdated(self, note: NoteRef) -> bool:
        """Whether it names a value that has been retired since it was said."""
        if not self.retired:
            return False
        message = note.message
        text = " ".join([note.text, *message.tags])
        its_terms = {*self.index.terms(note), message_tag(message.position)}
        return self.retired.named_in(text, its_terms, (message.said_at, message.position))

    def past(self, view: View) -> Index[SlotRecord]:
        """The slots that have retired values. Few recalls ask, so it's kept up only when one does."""
        for record in self._past_to_index:
            claims = [claim for claim in record.claims[-_PAST_VALUES_SEARCHED:] if not claim.erased]
            values = [
                value for claim in claims for value in (claim.value, claim.replaces) if value is not None
            ]
            self._past.put(record, _terms_of(view, record, " ".join(map(value_text, values))))
        self._past_to_index.clear()
        return self._past

    def fits(self, view: View) -> bool:
        """False once a draft that it has seen is taken back, or the clock has gone back past a change."""
        log = view.state.log
        is_intact = not self._seen or (len(log) >= self._seen and log[self._seen - 1] is self._last)
        return is_intact and view.instant >= self._valid_from

    def catch_up(self, view: View) -> None:
        log = view.state.log
        if view.rules is not self._rules:
            self._rules, self.glossary = view.rules, _glossary_of(view.rules)
            self.cards.clear()
        touched: Touched = {}
        while self._due and self._due[0][0] <= view.instant:
            due, _, what = heappop(self._due)
            if isinstance(what, Place):
                touched[what] = self._instant
                self._next_due.pop(what, None)
            else:
                self._take_claim(view, what, touched)
            self._valid_from = max(self._valid_from, due)
        for entry in log[self._seen :]:
            self._take(view, entry, touched)
        for place, since in touched.items():
            if since is None:
                self.retired.hold(place, _keys_of(place.record.claims[0]))
                self._put(place, _terms_of(view, place.record, _text_of(view, place.record.claims)))
            else:
                self._refresh(view, place, since)
        self._instant = view.instant
        if self._seen < len(log):
            self._seen, self._last = len(log), log[-1]

    def _take(self, view: View, entry: Entry, touched: Touched) -> None:
        state = view.state
        if isinstance(entry, ClaimEntry):
            self._take_claim(view, entry, touched)
        elif isinstance(entry, MessageEntry):
            self._take_notes(view, entry.position)
        elif isinstance(entry, ReadingEntry):
            self._take_notes(view, entry.message)
        elif isinstance(entry, RulingEntry):
            if isinstance(claim := state.entries.get(entry.target), ClaimEntry):
                self._take_claim(view, claim, touched)
            else:
                self._take_notes(view, entry.target)

    def _take_notes(self, view: View, position: int) -> None:
        for note in self._notes.pop(position, ()):
            self._put(note, None)
        for note in [n for n in view.state.notes.get(position, ()) if view.is_served(n.message, n.start)]:
            self._notes.setdefault(position, []).append(note)
            tags = (NOTE,) if note.message.kind == "message" else (NOTE, WORK)
            self._put(note, [*terms(sentence_of(view, note)), *tags])

    def _take_claim(self, view: View, claim: ClaimEntry, touched: Touched) -> None:
        record = view.state.record_of(claim)
        if record.predicate == STORE_ITEM:
            return
        if lone_claim(view, record):
            touched[Place(record, item_of(claim))] = None
            return
        approval = view.state.approvals.get(claim.position)
        point = record.point_of(claim, approval)
        for item in record.timeline.items_touched_by(point):
            place = Place(record, item)
            since = touched.pop(place, None)  # so that it goes in as the newest
            touched[place] = min(point.start, self._instant if since is None else since)
        # "I no longer take aspirin" retires that value, even if only a note has ever named it.
        ended = claim.value if point.only_ends else claim.replaces
        counts = point.direct and (approval or not claim.is_held) and not record.is_distrusted(claim)
        if ended is None or claim.erased or not counts:
            return
        if point.start > view.instant:
            heappush(self._due, (point.start, next(self._order), claim))
        else:
            place = Place(record, value_key(ended) if record.is_list else SINGLE)
            self._retire(view, place, ended, max(point.said, (point.start, 0)), [claim])
            self._valid_from = max(self._valid_from, point.start)

    def _refresh(self, view: View, place: Place, since: int) -> None:
        record, item = place
        live: list[Span] = []
        ended: list[Span] = []
        for span in record.timeline.spans([item], ending_after=since - 1):
            (live if span.end > max(view.instant, span.point.start) else ended).append(span)
        holding = [span.point.claim for span in live if span.point.start <= view.instant]
        keys = tuple(dict.fromkeys(key for claim in holding for key in _keys_of(claim)))
        self.retired.hold(place, keys)
        for span in ended:
            if not span.point.claim.erased and span.point.key not in keys:
                self._retire_span(view, place, span)
        self._watch(place, [time for span in live for time in (span.point.start, span.end)], view.instant)
        claims = [claim for claim in _claims_at(view, place, live) if not _is_finished(record, claim)]
        self._put(place, _terms_of(view, record, _text_of(view, claims)) if claims else None)

    def _watch(self, place: Place, times: Sequence[int], instant: int) -> None:
        due = min((time for time in times if time > instant), default=FOREVER)
        if due < self._next_due.get(place, FOREVER):
            self._next_due[place] = due
            heappush(self._due, (due, next(self._order), place))
        self._valid_from = max(self._valid_from, *(time for time in times if time <= instant), -FOREVER)

    def _retire_span(self, view: View, place: Place, span: Span) -> None:
        claim, ender = span.point.claim, span.ended_by
        moments = [span.point.said, (min(span.end, view.instant), 0), *([ender.said] if ender else ())]
        if rejection := view.state.dismissals.get(claim.position):
            moments.append((rejection.recorded_at, rejection.position))
        for value in (claim.value, claim.item):
            if value is not None:
                self._retire(view, place, value, max(moments), [claim, *([ender.claim] if ender else ())])

    def _retire(self, view: View, place: Place, value: Any, when: Said, claims: Sequence[ClaimEntry]) -> None:
        record = place.record
        ties = [[message_tag(claim.quote[0])] for claim in claims if claim.quote]
        if name_key(record.subject) != OWNER:
            ties.append(terms(record.subject))
        slot, vocabulary = view.rules.slot(record.predicate), view.rules.vocabulary(record.predicate)
        loose_ties = _each_alone(record.predicate, *((*slot.aliases, *slot.cues) if slot else ()))
        for text in (wording(value), *(vocabulary.names_of(value) if vocabulary else ())):
            self.retired.retire(place, value_key(value), text, when, ties, loose_ties)
        self._past_to_index[record] = None

    def _put(self, key: Key, its_terms: Sequence[str] | None) -> None:
        if its_terms is None:
            self.index.remove(key)
        else:
            self.index.put(key, its_terms)
        if self.cards:
            self.cards.pop(key, None)
        if self.meanings:
            self.meanings.forget(key, is_wanted=its_terms is not None)


def catalogue_of(view: View) -> Catalogue:
    """The space's own catalogue, or for another instant than now, one that is made for the occasion."""
    derived = view.state.derived if view.instant == view.now else {}
    catalogue: Catalogue | None = derived.pop("catalogue", None)  # an interrupted catch-up isn't kept
    if catalogue is None or not catalogue.fits(view):
        catalogue = Catalogue(view)
    catalogue.catch_up(view)
    derived["catalogue"] = catalogue
    return catalogue


def lone_claim(view: View, record: SlotRecord) -> ClaimEntry | None:
    """A slot's only claim, if that plainly holds. Most slots of a large space then need no timeline."""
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


def holding_at(view: View, place: Place) -> list[ClaimEntry]:
    """For each value that holds there, the claim that speaks for it."""
    if claim := lone_claim(view, place.record):
        return [claim] if item_of(claim) == place.item else []
    return [run.support.claim for run in view.holding(place.record, [place.item])]


def message_tag(position: int) -> str:
    return f"#message {position}"


def sentence_of(view: View, key: Key) -> str:
    """A note or a fact in plain words, which an embedder reads better than "city: Lisbon"."""
    if isinstance(key, NoteRef):
        return " ".join([readable(key.text), *key.message.tags])
    record, claims = key.record, key.record.claims
    if not lone_claim(view, record):
        claims = list(_claims_at(view, key, list(record.timeline.spans([key.item], view.instant))))
    whose = "My" if name_key(record.subject) == OWNER else f"{record.subject}'s"
    return f"{whose} {record.predicate.replace('_', ' ')} is {_text_of(view, claims)}"


def _glossary_of(rules: Rulebook) -> Glossary:
    """One serves all of a tenant's spaces."""
    return _glossaries.get(rules) or _glossaries.setdefault(rules, Glossary(rules.slots))


@lru_cache(maxsize=256)
def _each_alone(*names: str) -> list[list[str]]:
    return [[term] for term in key_terms(" ".join(names))]


def _claims_at(view: View, place: Place, live: Sequence[Span]) -> Iterator[ClaimEntry]:
    yield from (run.support.claim for run in runs_of(live))
    if place.record.held:
        yield from (one.claim for one in view.waiting(place.record) if place.item in one.items)


def _is_finished(record: SlotRecord, claim: ClaimEntry) -> bool:
    is_intention = record.predicate == INTENTION and isinstance(claim.value, Mapping)
    return is_intention and claim.value.get("status") in _FINISHED and not claim.is_held


def _keys_of(claim: ClaimEntry) -> tuple[str, ...]:
    key = value_key(claim.value)
    return (key,) if claim.item is None else (key, value_key(claim.item))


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


def retired_ranges(view: View, message: MessageEntry) -> list[tuple[int, int]]:
    catalogue = catalogue_of(view)
    notes = view.state.notes.get(message.position, ())
    return [
        (note.start, note.end) for note in notes if note in catalogue.index and catalogue.is_outdated(note)
    ]
