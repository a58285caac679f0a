"""Who a space's owner is, and whom a speaker means by "I"."""

import re

from troth._cached import cached_property
from troth._model.entries import MessageEntry
from troth._model.names import OWNER, name_key, value_key
from troth._rules.record import SlotRecord
from troth._state import repository
from troth._state.view import View
from troth._text.words import words

NAME = "name"
"""The owner's slot that holds their name."""


def is_owner(view: View, speaker: str, *, may_be_first: bool) -> bool:
    """The first name in a space is the owner's, unless the owner's stored name says otherwise."""
    if name_key(speaker) in (OWNER, "human") or speaker == view.address.user_id:
        return True
    state, record = view.state, view.state.record(OWNER, NAME)
    claims = [span.point.claim for span in record.timeline.spans() if not span.point.hidden] if record else []
    if not (record and view.holding(record)):
        if not state.speakers:  # the owner's turns may have been erased, which promotes no guest
            return may_be_first and name_key(speaker) not in state.guests
        first = next(iter(state.speakers))
        return _is_among(speaker, [name for name in state.speakers if _may_be_the_same(name, first)])
    # Whoever stated the owner's name is the owner, even if their turns carry a handle.
    givers = [
        turn for claim in claims if isinstance(turn := state.entries.get(claim.message or 0), MessageEntry)
    ]
    names = [str(claim.value) for claim in claims] + [turn.speaker or "" for turn in givers if not turn.guest]
    return _is_among(speaker, names)


def owner_names(view: View) -> list[str]:
    record = view.state.record(OWNER, NAME)
    stored = [str(run.opener.claim.value) for run in view.holding(record)] if record else []
    return stored + [name for name in view.state.speakers if is_owner(view, name, may_be_first=False)]


def stored_subject(view: View, subject: str, predicate: str | None = None) -> str:
    """The owner's own name is `user`, unless facts are already stored under that name."""
    key = name_key(subject)
    if key == OWNER or view.state.records(subject, predicate):
        return subject
    if repository.is_named(view, subject):
        return next(
            (record.subject for record in repository.records(view, predicate, with_owners=bool(predicate))),
            subject,
        )
    return OWNER if key in map(name_key, owner_names(view)) else subject


def records_of(view: View, subject: str | None, predicate: str | None) -> list[SlotRecord]:
    if subject and repository.is_named(view, subject):
        return repository.records(view, predicate)
    return view.state.records(subject and stored_subject(view, subject, predicate), predicate)


class Perspective:
    """A reader calls the speaker "user". This maps its subjects to the space's, and back."""

    def __init__(self, view: View, message: MessageEntry) -> None:
        self._view, self._text = view, message.text
        self._guest = message.speaker if message.guest else None

    def stored(self, subject: str, predicate: str | None = None) -> str:
        if predicate and name_key(subject) == OWNER and self._is_about_the_repository:
            return next((record.subject for record in repository.records(self._view, predicate)), subject)
        whose, mark, rest = subject.partition("'s ")
        if name_key(whose) == OWNER:
            return (self._guest or whose) + mark + rest
        is_owners = stored_subject(self._view, whose, None if rest else predicate) == OWNER
        return OWNER + mark + rest if is_owners and not self._is_a_namesake(whose) else subject

    def spoken(self, subject: str) -> str:
        if self._is_about_the_repository and repository.is_named(self._view, subject):
            return OWNER
        whose, mark, rest = subject.partition("'s ")
        if self._guest and name_key(whose) == name_key(self._guest):
            return OWNER + mark + rest
        return self._owner + mark + rest if self._guest and name_key(whose) == OWNER else subject

    @cached_property
    def _is_about_the_repository(self) -> bool:
        return not self._guest and repository.is_spoken_of(self._view, self._text)

    @cached_property
    def _owner(self) -> str:
        return next(iter(owner_names(self._view)), "the owner")

    def _is_a_namesake(self, name: str) -> bool:
        """Whether it's another person with the owner's name, as in "my friend Sam"."""
        if not self._guest and re.search(
            rf"(?i)\b(?:my|our) (?!name\b)\w+,? {re.escape(name)}\b", self._text
        ):
            return True
        state = self._view.state
        others = (record for record in state.records(OWNER) if record is not state.record(OWNER, NAME))
        return any(
            run.opener.key == value_key(name) for record in others for run in self._view.holding(record)
        )


def _is_among(speaker: str, names: list[str]) -> bool:
    """Once "Ines" is known to be "Ines Calder", "Ines Novak" is somebody else."""
    return name_key(speaker) in map(name_key, names) or any(
        _may_be_the_same(speaker, name)
        and not any(len(other) > len(name) and _may_be_the_same(other, name) for other in names)
        for name in names
    )


def _may_be_the_same(one: str, other: str) -> bool:
    """ "Ines" may be "Ines Calder"."""
    shorter, longer = sorted((words(one), words(other)), key=len)
    return name_key(one) == name_key(other) or (
        bool(shorter) and longer[: len(shorter)] == shorter and longer[-1].isalpha()
    )
