"""The part of grounding that guards what a claim removes: the user must have named it."""

from dataclasses import replace

from troth._model.claims import Claim, Leftover, Reading
from troth._model.enums import Origin
from troth._model.knowledge import Knowledge, Message
from troth._model.names import value_key, value_text
from troth._reading.declared_slots import DeclaredSlots
from troth._reading.replies import question_of
from troth._text.matching import mentions


def check_removals(reading: Reading, message: Message, knowledge: Knowledge) -> Reading:
    """Weakens the claims that remove something which the turn doesn't name.

    A list entry that `replaces` an unnamed one is added beside it, and the old one is put in doubt.
    A claim that empties an unnamed slot becomes inferred.
    """
    claims, leftovers = [], list(reading.leftovers)
    for claim in reading.claims:
        if claim.replaces is not None and _replaces_unnamed_entry(claim, message, knowledge):
            if doubted := _replaced_entries(claim, knowledge):
                leftovers.append(Leftover(claim.quote or message.text, doubted))
            claim = replace(claim, replaces=None)
        elif claim.value is None and _empties_unnamed_slot(claim, message, knowledge):
            claim = replace(claim, origin=Origin.INFERRED)
        claims.append(claim)
    return Reading(claims, leftovers)


def _replaces_unnamed_entry(claim: Claim, message: Message, knowledge: Knowledge) -> bool:
    slots, held = DeclaredSlots(knowledge.slots), knowledge.holding(claim.subject, claim.predicate)
    slot = slots.slot(claim.predicate)
    is_list = slot.many if slot else claim.op == "add" or any(fact.many for fact in held)
    slip = message.previous if claim.corrects else None
    said = f"{slip or ''}\n{question_of(message)}\n{message.text}"
    return is_list and not slots.names(said, claim.predicate, claim.replaces)


def _replaced_entries(claim: Claim, knowledge: Knowledge) -> list[str]:
    """Their ids. An old dose of the same item is left out, since the new dose replaces it anyway."""
    return [
        fact.id
        for fact in knowledge.holding(claim.subject, claim.predicate)
        if mentions(value_text(fact.value), value_text(claim.replaces))
        and value_key(fact.value) != value_key(claim.value)
        and not (claim.item is not None and mentions(value_text(fact.value), value_text(claim.item)))
    ]


def _empties_unnamed_slot(claim: Claim, message: Message, knowledge: Knowledge) -> bool:
    if claim.origin not in (None, Origin.DIRECT):
        return False
    slot = DeclaredSlots(knowledge.slots).slot(claim.predicate)
    said = f"{question_of(message)}\n{claim.quote or ''}"
    names = (claim.predicate, *((slot.predicate, *slot.aliases) if slot else ()))
    if any(mentions(said, name) for name in names):
        return False
    from troth._reading.english import Parse

    # The English rules know more ways to name a slot, such as "my job", or "it" just after the fact.
    return not any(
        own.value is None and (own.subject, own.predicate) == (claim.subject, claim.predicate)
        for own in Parse(message, knowledge).claims
        if not (own.hedged or own.origin)
    )
