"""Looks up a declared slot by any of its names, and a value by any of its spellings."""

import re
from collections.abc import Iterable
from typing import Any

from troth._model.names import name_key, value_text
from troth._model.slots import Slot
from troth._text.matching import forms, mentions


class DeclaredSlots:
    """A tenant's slots, by any of their names."""

    def __init__(self, slots: Iterable[Slot]) -> None:
        self._slots = {name_key(name): slot for slot in slots for name in (*slot.aliases, slot.predicate)}

    def slot(self, predicate: str) -> Slot | None:
        return self._slots.get(name_key(predicate))

    def address(self, subject: str, predicate: str) -> tuple[str, str]:
        """The same for every spelling of one slot."""
        slot = self.slot(predicate)
        return name_key(subject), name_key(slot.predicate if slot else predicate)

    def canonical(self, predicate: str, value: Any) -> str:
        """A value's words under their main names: "Coumadin 5mg" and "warfarin 5 mg" come out the same."""
        text = f" {' '.join(forms(value_text(value)))} "
        spellings = slot.spellings() if (slot := self.slot(predicate)) else {}
        main = {" ".join(forms(name)): " ".join(forms(known)) for name, known in spellings.items()}
        if present := sorted((name for name in main if name and f" {name} " in text), key=len, reverse=True):
            pattern = f"(?<= )(?:{'|'.join(map(re.escape, present))})(?= )"
            text = re.sub(pattern, lambda match: main[match[0]], text)
        return text.strip()

    def names(self, text: str, predicate: str, value: Any) -> bool:
        """Whether `text` holds the value, under any of its names."""
        return mentions(self.canonical(predicate, text), self.canonical(predicate, value))
