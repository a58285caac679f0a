"""Extracts facts from terse notes such as "Lives in Lisbon", by completing them into sentences."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import count

from troth import Claim, Memory
from troth._service import name_key

_NO_SUBJECT = re.compile(
    r"(?P<verb>Is|Was|Has|Had|Does|Lives|Lived|Moved|Works|Worked|Likes|Loves|Enjoys|Prefers|Dislikes|Hates"
    r"|Uses|Owns|Drives|Speaks|Takes|Switched|No longer) (?!is |are )|(Name is|Favou?rite) "
)
_FIELD = re.compile(r"([^\W\d_]+(?:[ -][^\W\d_]+){0,2}): +(\S.*)")
_OWN_SUBJECT = re.compile(r"(I|My|(The u|U)ser)\b")

NoteLine = tuple[str, str, str]
"""A note's subject, its text, and that text as a full sentence."""


def with_subject(note: str, subject: str = "User") -> str:
    """Turns "Lives in Lisbon" into "User lives in Lisbon"."""
    if found := _NO_SUBJECT.match(note):
        return (f"{subject} " if found["verb"] else f"{subject}'s ") + note[0].lower() + note[1:]
    return note


def about(note: str, subject: str) -> str | None:
    """The note as a sentence about `subject`, or None if it may be about something else."""
    is_owner = subject == "user"
    subject = "User" if is_owner else subject
    if field := _FIELD.fullmatch(note):
        verbal = f"{field[1]} {field[2]}"  # "Lives in: Porto"
        note = verbal if _NO_SUBJECT.match(verbal) else f"{subject}'s {field[1].lower()} is {field[2]}"
    elif re.match(r"Allergic to ", note):
        note = f"Is a{note[1:]}"
    sentence = with_subject(note, subject)
    return sentence if sentence.startswith(subject) or (is_owner and _OWN_SUBJECT.match(sentence)) else None


class NoteReader:
    """Reads each sentence in a scratch memory, so that the note itself is stored as it was written."""

    def __init__(self, open_scratch: Callable[[], Memory] = lambda: Memory(":memory:")) -> None:
        self._open, self._spaces = open_scratch, count()

    @cached_property
    def _scratch(self) -> Memory:
        return self._open()

    def claims(self, statements: Iterable[NoteLine]) -> Iterator[Claim]:
        for subject, quote, sentence in statements:
            memory = self._scratch.for_user(str(next(self._spaces)))
            memory.remember(sentence)
            for fact in memory.facts():
                if name_key(fact.subject) == name_key(subject):
                    start = fact.valid_from if fact.precision else None
                    yield Claim(
                        subject,
                        fact.predicate,
                        fact.value,
                        op=fact.op,
                        item=fact.item,
                        valid_from=start,
                        quote=quote,
                    )
