"""A message's notes: the parts of its text that gave no fact, each with the claims that it may change."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from troth._model.entries import Entry, MessageEntry
from troth._text.redaction import MASK


class NoteRef(NamedTuple):
    message: MessageEntry
    start: int
    end: int
    about: tuple[int, ...]

    @property
    def text(self) -> str:
        return self.message.text[self.start : self.end]


class Notes(Mapping[int, list[NoteRef]]):
    """Each message's notes, by its position. They're built on demand, since most are never looked at."""

    def __init__(self, entries: Mapping[int, Entry], messages: Sequence[MessageEntry]) -> None:
        self._entries, self._messages = entries, messages
        self.from_readings: dict[int, Sequence[Sequence[int]]] = {}
        """The spans that a later reading has put in place of a message's own."""

    def __getitem__(self, position: int) -> list[NoteRef]:
        message = self._entries[position]
        if not isinstance(message, MessageEntry):
            raise KeyError(position)
        return _notes_at(message, self._spans(message))

    def __iter__(self) -> Iterator[int]:
        return (message.position for message in self._messages)

    def __len__(self) -> int:
        return len(self._messages)

    def doubting(self, message: MessageEntry) -> list[NoteRef]:
        """Only those that may change a claim."""
        spans = [span for span in self._spans(message) if len(span) > 2]
        return _notes_at(message, spans) if spans else []

    def is_current(self, note: NoteRef) -> bool:
        """False once a later reading has replaced it."""
        return note.message.position not in self.from_readings or note in self[note.message.position]

    def _spans(self, message: MessageEntry) -> Sequence[Sequence[int]]:
        return self.from_readings.get(message.position, message.notes)


def _notes_at(message: MessageEntry, spans: Sequence[Sequence[int]]) -> list[NoteRef]:
    """Skips a note whose words were all erased, unless retention erased them and it still casts doubt."""
    return [
        NoteRef(message, start, end, tuple(about))
        for start, end, *about in spans
        if message.text[start:end].replace(MASK, "").strip() or (message.expired and about)
    ]
