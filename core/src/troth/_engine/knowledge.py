"""What a reader is shown of a space."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile

from troth._model.entries import ClaimEntry, MessageEntry
from troth._model.knowledge import Briefing, Known, Message
from troth._model.names import OWNER, name_key
from troth._model.slots import STORE_ITEM, Slot
from troth._model.times import to_local
from troth._recall.catalogue import catalogue_of
from troth._rules.record import SlotRecord
from troth._rules.succession import item_of
from troth._state.speakers import Perspective
from troth._state.view import View
from troth._text.redaction import readable

_MOST = 200
_NEARBY_TURNS = 10
_LONGEST_PAUSE = 24 * 3600 * 10**6


class SpaceKnowledge:
    """Answers are kept, since a long message asks the same things again and again."""

    def __init__(self, view: View, message: MessageEntry) -> None:
        self._view, self._perspective = view, Perspective(view, message)
        self._answers: dict[tuple[object, ...], list[Known]] = {}
        self._turns_ago = {turn.position: count for count, turn in enumerate(_own_turns(view, message), 1)}

    @property
    def slots(self) -> tuple[Slot, ...]:
        return self._view.rules.slots

    def holding(self, subject: str, predicate: str) -> Sequence[Known]:
        record = self._view.state.record(self._perspective.stored(subject, predicate), predicate)
        return self._kept(("holding", record), self._known(record) if record else ())

    def about(self, subject: str) -> Sequence[Known]:
        key = ("about", name_key(self._perspective.stored(subject)))
        if key in self._answers:
            return self._answers[key]
        records = islice(reversed(self._view.state.subjects.get(key[1], {}).values()), _MOST)
        newest = sorted(
            (record for record in records if record.claims), key=lambda record: -record.claims[-1].position
        )
        return self._kept(key, (known for record in newest for known in self._known(record)))

    def search(self, text: str, limit: int) -> Sequence[Known]:
        hits = catalogue_of(self._view).search_facts(text, limit)
        return list(islice((known for record, item in hits for known in self._known(record, [item])), limit))

    def recent(self, limit: int) -> Sequence[Known]:
        state = self._view.state
        claims = (entry for entry in islice(reversed(state.log), _MOST) if isinstance(entry, ClaimEntry))
        places = dict.fromkeys(
            (state.record_of(claim), item_of(claim)) for claim in islice(claims, 2 * limit)
        )
        known = (known for record, item in places for known in self._known(record, [item]))
        return self._kept(("recent", limit), islice(known, limit))

    def _kept(self, key: tuple[object, ...], known: Iterable[Known]) -> list[Known]:
        if key not in self._answers:
            self._answers[key] = list(islice(known, _MOST))
        return self._answers[key]

    def _known(self, record: SlotRecord, items: Iterable[str] | None = None) -> Iterator[Known]:
        if record.predicate == STORE_ITEM:
            return
        view = self._view
        for item in record.timeline.newest_items() if items is None else items:
            for run in reversed(view.holding(record, [item])):
                claim = run.opener.claim
                evidence = view.state.evidence(run.support.claim)
                yield Known(
                    view.ids.of(claim.position),
                    self._perspective.spoken(record.subject),
                    record.predicate,
                    claim.value,
                    claim.item,
                    record.is_list,
                    evidence,
                    to_local(run.support.claim.said_at, 0),
                    self._turns_ago.get(run.support.claim.message or 0),
                )


def previous_text(view: View, message: MessageEntry) -> str | None:
    """What the same person said last, if that was among the conversation's last few turns."""
    return next((readable(turn.text) for turn in _own_turns(view, message)), None)


def _own_turns(view: View, message: MessageEntry) -> Iterator[MessageEntry]:
    """Newest first. A day's pause ends a conversation, since not every caller names its threads."""
    for earlier in reversed(view.state.turns_before(message, _NEARBY_TURNS)):
        if message.said_at - earlier.said_at > _LONGEST_PAUSE:
            return
        if _voice(earlier) == _voice(message):
            yield earlier


def _voice(message: MessageEntry) -> tuple[object, ...]:
    return message.role, message.source, message.origin, message.guest and message.speaker


def message_for(view: View, entry: MessageEntry) -> Message:
    said_at = to_local(entry.said_at, entry.offset)
    before = [turn for turn in view.state.turns_before(entry, _NEARBY_TURNS) if turn.role != "tool"]
    replies = list(takewhile(lambda turn: turn.role == "assistant", reversed(before)))
    assistant = "\n".join(readable(turn.text) for turn in reversed(replies)) or None
    return Message(entry.text, entry.source, said_at, previous_text(view, entry), assistant)


def briefing_for(view: View, entry: MessageEntry) -> Briefing:
    from troth._reading.english import skim

    message, knowledge = message_for(view, entry), SpaceKnowledge(view, entry)
    related = [*knowledge.search(entry.text, 12), *knowledge.recent(6), *knowledge.about(OWNER)[:12]]
    distinct = list({known.id: known for known in related}.values())
    return Briefing(
        view.ids.of(entry.position), message, list(view.rules.slots), distinct, skim(message, knowledge)
    )
