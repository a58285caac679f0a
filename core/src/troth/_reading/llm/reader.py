"""The model reader: one call for a turn or a batch of them. The engine grounds what it proposes."""

from collections.abc import Sequence

from troth._model.claims import Reading
from troth._model.errors import InvalidInput
from troth._model.knowledge import Briefing, Model
from troth._providers.chat import Json, resolve_model
from troth._reading.llm.entries import reading_from
from troth._reading.llm.prompt import SCHEMA, reading_prompt
from troth._reading.llm.replies import call_model, find_entries
from troth._reading.replies import is_small_talk
from troth._text.matching import occurrences

_MAX_INSTRUCTIONS_LENGTH = 4_000


class ModelReader:
    """Reads the user's turns with a chat model.

    Args:
        model: "provider:name", or a blocking function from chat messages to text.
        instructions: Your own words on what to keep and what to leave out, added to Troth's.
    """

    def __init__(self, model: str | Model, instructions: str | None = None) -> None:
        if not isinstance(instructions, str | None) or len(instructions or "") > _MAX_INSTRUCTIONS_LENGTH:
            raise InvalidInput(
                f"instructions: must be text of at most {_MAX_INSTRUCTIONS_LENGTH:,} characters"
            )
        self._model, self._instructions = resolve_model(model), (instructions or "").strip()

    def read(self, briefing: Briefing, /) -> Reading:
        """Raises `ReaderError` if the reply is cut off or junk."""
        return self.read_many([briefing])[0]

    def read_many(self, briefings: Sequence[Briefing], /) -> list[Reading]:
        """Reads turns, oldest first, in one call. If all are small talk it makes none."""
        asked = [briefing for briefing in briefings if not is_small_talk(briefing.message)]
        found = iter(propose(self._model, asked, self._instructions) if asked else ())
        return [
            Reading() if is_small_talk(briefing.message) else reading_from(next(found), briefing)
            for briefing in briefings
        ]


def propose(model: Model, briefings: Sequence[Briefing], instructions: str = "") -> list[list[Json]]:
    """The model's entries for each turn, with quotes as they stand there. One that quotes none is dropped."""
    entries = find_entries(call_model(model, *reading_prompt(briefings, instructions), SCHEMA), "facts")
    found: list[list[Json]] = [[] for _ in briefings]
    latest = 0
    for entry in entries:
        quoted = {
            index: entry | {"quote": quote}
            for index, briefing in enumerate(briefings)
            if (quote := _as_written(entry.get("quote"), briefing.message.text))
        }
        named = [index for index in quoted if str(index + 1) == str(entry.get("turn"))]
        # Without its turn's number, an entry is for the next turn that has its quote: entries come in order.
        free = [index for index in named or quoted if quoted[index] not in found[index]]
        if free:
            latest = next((index for index in free if index >= latest), free[0])
            found[latest].append(quoted[latest])
    return found


def _as_written(quote: object, text: str) -> str | None:
    """Models alter case and white space as they copy."""
    span = next(occurrences(quote, text), None) if isinstance(quote, str) else None
    return text[slice(*span)] if span else None
