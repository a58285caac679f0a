"""The English rules as a reader. They load their word lists on first use, which most calls never need."""

from collections.abc import Sequence

from troth._model.claims import Claim, Leftover, Reading
from troth._model.knowledge import Briefing, Knowledge, Known, Message
from troth._model.names import name_key, value_text
from troth._model.slots import Slot
from troth._text.terms import key_terms


class EnglishReader:
    """Reads plain English with no model. It is what a memory uses when it's given no other reader."""

    def read(self, briefing: Briefing, /) -> Reading:
        return read_by_rules(briefing.message, _Briefed(briefing))


def read_by_rules(message: Message, knowledge: Knowledge) -> Reading:
    from troth._reading import doubt

    return doubt.read_by_rules(message, knowledge)


def unaccounted(message: Message, claims: Sequence[Claim], knowledge: Knowledge) -> list[Leftover]:
    """What a turn says beyond any reader's claims, with the facts that this may change."""
    from troth._reading import doubt

    return doubt.leftovers(message, claims, knowledge)


class _Briefed:
    """A briefing's facts, as if they were all that the space holds."""

    def __init__(self, briefing: Briefing) -> None:
        self.slots: tuple[Slot, ...] = tuple(briefing.slots)
        self._facts = briefing.related
        self._names = {
            name_key(name): name_key(slot.predicate) for slot in self.slots for name in slot.aliases
        }

    def holding(self, subject: str, predicate: str) -> Sequence[Known]:
        key = self._names.get(name_key(predicate), name_key(predicate))
        return [fact for fact in self.about(subject) if name_key(fact.predicate) == key]

    def about(self, subject: str) -> Sequence[Known]:
        return [fact for fact in self._facts if name_key(fact.subject) == name_key(subject)]

    def search(self, text: str, limit: int) -> Sequence[Known]:
        asked = set(key_terms(text))
        named = (
            (fact, f"{fact.subject} {fact.predicate} {value_text(fact.value)} {fact.evidence or ''}")
            for fact in self._facts
        )
        return [fact for fact, words in named if asked.intersection(key_terms(words))][:limit]

    def recent(self, limit: int) -> Sequence[Known]:
        return sorted(self._facts, key=lambda fact: str(fact.said_at), reverse=True)[:limit]
