"""Matching a model's words against the declared slots, and against the message."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from troth._model.names import fold, name_key, value_text
from troth._model.slots import Slot

# Only ASCII marks a word's edge, since Chinese and Japanese put no space between words.
_EDGE = r"(?:(?<![a-z0-9])|(?![a-z0-9]))"
_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")


def occurrences(words: str, text: str) -> Iterator[re.Match[str]]:
    """Where `words` stand in `text`, case and white space aside. "active" isn't in "inactive"."""
    if parts := words.split():
        pattern = r"\s+".join(map(re.escape, parts))
        yield from re.finditer(f"{_EDGE}{pattern}{_EDGE}", text, re.IGNORECASE)


def words_of(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def mentions(text: str, words: str) -> bool:
    """Like `occurrences`, but blind to punctuation too, and cheap enough to try a whole preset."""
    wanted = " ".join(words_of(words))
    return bool(wanted) and (f" {wanted} " if wanted.isascii() else wanted) in f" {' '.join(words_of(text))} "


class Vocabulary:
    """A tenant's slots, by any of their names."""

    def __init__(self, slots: Iterable[Slot]) -> None:
        self._slots = {name_key(name): slot for slot in slots for name in (*slot.aliases, slot.predicate)}

    def slot(self, predicate: str) -> Slot | None:
        return self._slots.get(name_key(predicate))

    def address(self, subject: str, predicate: str) -> tuple[str, str]:
        """The same for every spelling of one slot."""
        slot = self.slot(predicate)
        return name_key(subject), name_key(slot.predicate if slot else predicate)

    def plain(self, predicate: str, value: Any) -> str:
        """A value's words under their main names: "Coumadin 5mg" and "warfarin 5 mg" come out the same."""
        text = f" {' '.join(words_of(value_text(value)))} "
        spellings = slot.spellings() if (slot := self.slot(predicate)) else {}
        main = {" ".join(words_of(name)): " ".join(words_of(known)) for name, known in spellings.items()}
        if present := sorted((name for name in main if name and f" {name} " in text), key=len, reverse=True):
            pattern = f"(?<= )(?:{'|'.join(map(re.escape, present))})(?= )"
            text = re.sub(pattern, lambda match: main[match[0]], text)
        return text.strip()

    def names(self, text: str, predicate: str, value: Any) -> bool:
        """Whether `text` holds the value, under any of its names."""
        return mentions(self.plain(predicate, text), self.plain(predicate, value))
