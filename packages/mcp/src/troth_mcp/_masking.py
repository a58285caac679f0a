"""Masks secrets as recall does, in the other results that a model sees."""

from collections.abc import Sequence
from typing import TypeVar

from troth import Change, Event, Fact, Memory

Item = TypeVar("Item", Fact, Change, Event)


def masked(memory: Memory, items: Sequence[Item]) -> list[Item]:
    slots = {(item.subject, item.predicate) for item in items if item.subject and item.predicate}
    facts = {
        fact.id: fact
        for subject, predicate in slots
        for fact in memory.facts(subject=subject, predicate=predicate, state="all", repeats=True, masked=True)
    }

    def hide(item: Item) -> Item:
        if item.id is None:  # nothing was stored, so it only echoes the model's own arguments
            return item
        fact = facts.get(item.id)
        fields = {"value", "item", "evidence", "displaces"} & type(item).model_fields.keys()
        # An erased fact can't be checked for secrets, so its text is left out.
        blank = {"displaces": ()}
        return item.model_copy(update={name: getattr(fact, name, blank.get(name)) for name in fields})

    return [hide(item) for item in items]
