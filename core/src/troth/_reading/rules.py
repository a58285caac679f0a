"""The English rules as a reader. They load their word lists on first use, which most calls never need."""

from collections.abc import Sequence

from troth._model.claims import Claim, Leftover, Reading
from troth._model.knowledge import Briefing, Knowledge, Known, Message
from troth._model.names import name_key, value_key, value_text
from troth._model.slots import Slot
from troth._reading.removals import check_removals
from troth._text.terms import key_terms


class EnglishReader:
    """Reads plain English with no model. It is what a memory uses when it's given no other reader."""

    def read(self, briefing: Briefing, /) -> Reading:
        return read_by_rules(briefing.message, BriefedKnowledge(briefing))


def read_by_rules(message: Message, knowledge: Knowledge) -> Reading:
    from troth._reading import doubt

    return doubt.read_by_rules(message, knowledge)


def unaccounted(message: Message, claims: Sequence[Claim], knowledge: Knowledge) -> list[Leftover]:
    """What a turn says beyond any reader's claims, with the facts that this may change."""
    from troth._reading import doubt

    return doubt.find_leftovers(message, claims, knowledge)


def cross_checked(message: Message, reading: Reading, knowledge: Knowledge) -> Reading:
    """Any reader's reading, with the doubts that the rules can see beyond it.

    Weak models answer "it has resolved" with the very fact that it ends. That would pass for a restatement
    and clear the doubt, so such a claim is left out.
    """
    reading = check_removals(reading, message, knowledge)
    repeats = [(claim, ids) for claim in reading.claims if (ids := _repeated(claim, knowledge))]
    news = [claim for claim in reading.claims if all(claim is not other for other, _ in repeats)]
    missed = unaccounted(message, news, knowledge)
    doubted = {id for leftover in missed for id in leftover.about}
    dropped = [claim for claim, ids in repeats if ids & doubted]
    claims = [claim for claim in reading.claims if claim not in dropped]
    if len(dropped) < len(repeats):
        missed = unaccounted(message, claims, knowledge)
    return Reading(claims, [*reading.leftovers, *missed])


def _repeated(claim: Claim, knowledge: Knowledge) -> set[str]:
    """The ids of the facts that a claim only says again."""
    if claim.op == "retract" or claim.valid_to is not None:
        return set()
    held, key = knowledge.holding(claim.subject, claim.predicate), value_key(claim.value)
    if claim.replaces is not None and value_key(claim.replaces) != key and held[1:]:
        return set()  # it picks one of several
    return {fact.id for fact in held if key in (value_key(fact.value), value_key(fact.item))}


class BriefedKnowledge:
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
