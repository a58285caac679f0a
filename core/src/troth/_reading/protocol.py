"""The `Reader` protocol, and helpers that choose and call a reader."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from troth._model.claims import Claim, Reading
from troth._model.errors import InvalidInput, ReaderError, TrothError
from troth._model.knowledge import Briefing, Model


@runtime_checkable
class Reader(Protocol):
    """Turns one of the user's turns into claims. It runs with no lock held, and nothing it says is trusted.

    A reader may also have `read_many(briefings)`, which returns a reading for each. A backlog is then
    passed to it several turns at a time, oldest first.
    """

    def read(self, briefing: Briefing, /) -> Reading | Sequence[Claim]:
        """The claims that the turn makes, each with its `quote`. The speaker is the subject "user"."""


def choose_reader(reader: Reader | None, model: Model | None) -> Reader | None:
    """None leaves the reading to the engine's own rules."""
    if reader is not None and not isinstance(reader, Reader):
        raise InvalidInput(
            f"reader: must have a method read(briefing), and {type(reader).__name__} has none; "
            "a chat model goes in model="
        )
    if reader is None and model is not None:
        from troth._reading.llm import ModelReader

        return ModelReader(model)
    return reader


def read_with(reader: Reader, briefings: Sequence[Briefing]) -> list[Reading]:
    """Raises `ReaderError` for whatever goes wrong in the reader."""
    try:
        many = getattr(reader, "read_many", None) if briefings[1:] else None
        found = list(many(briefings) if many else map(reader.read, briefings))
        if len(found) != len(briefings):
            raise ReaderError(f"the reader gave {len(found)} readings for {len(briefings)} turns")
        return [one if isinstance(one, Reading) else Reading(one) for one in found]
    except Exception as error:
        if isinstance(error, TrothError) and not isinstance(error, InvalidInput):
            raise
        raise ReaderError(f"the reader failed, and the turn stays unread: {error!r:.300}") from error
