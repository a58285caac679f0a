"""Adds the memory block to a copy of Agno's messages."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from agno.models.base import Model
from agno.models.message import Message

from troth import InvalidInput
from troth.kit import Placement, Said
from troth_agno._compat import chains_responses
from troth_agno._turn import said

_SYSTEM = ("system", "developer")
_THINKING = ("thinking", "redacted_thinking")


class Prompt:
    """One model call's model and messages."""

    def __init__(self, model: Model, messages: Sequence[Message]) -> None:
        self._model, self._messages = model, messages
        self._places = [at for at, each in enumerate(messages) if each.role not in _SYSTEM]
        self.said: list[Said] = [said(messages[at]) for at in self._places]
        self._chains_responses = chains_responses(model)
        self.is_chained = self._chains_responses or _chains_interactions(model)

    def messages(self, placement: Placement) -> list[Message]:
        messages = list(self._messages)
        for index, at in enumerate(self._places):
            messages[at] = _placed(messages[at], index, placement)
        if placement.before and not self._places:
            messages.append(Message(role="user", content=placement.before[0]))
        if placement.instructions and not self._chains_responses:  # Gemini's server keeps no system message
            texts = [each.get_content_string() for each in messages if each.role in _SYSTEM]
            system = Message(role="system", content="\n\n".join([*texts, placement.instructions]))
            return [system, *(each for each in messages if each.role not in _SYSTEM)]
        return messages

    def model(self, placement: Placement, *, is_async: bool) -> Model:
        """The model to call. If the block goes in its settings it's a copy, since other runs share it."""
        if not (placement.instructions and self._chains_responses):
            return self._model
        stock: Any = self._model
        (stock.get_async_client if is_async else stock.get_client)()  # so that the copies share one client
        model, given = copy(stock), stock.request_params or {}
        model.request_params = {
            **given,
            "instructions": placement.with_instructions(given.get("instructions")),
        }
        return model  # type: ignore[no-any-return]


def _chains_interactions(model: Any) -> bool:
    if not any(kind.__name__ == "GeminiInteractions" for kind in type(model).__mro__):
        return False
    if model.agent:
        raise InvalidInput(
            "model: a Gemini agent's server keeps all its input, so it would keep outdated memory; "
            "use a Gemini model, or Troth's tools alone"
        )
    return model.store is not False


def _placed(message: Message, index: int, placement: Placement) -> Message:
    if message.role == "assistant" and index < placement.thinking_from:
        message = _without_thinking(message)
    if index not in placement.before and index not in placement.after:
        return message
    content: Any = message.content or ""
    if isinstance(content, str):
        content = placement.text(index, content)
    else:
        kind = "input_text" if any(_type_of(part).startswith("input_") for part in content) else "text"
        before, after = (
            [{"type": kind, "text": texts[index]}] if index in texts else []
            for texts in (placement.before, placement.after)
        )
        content = [*before, *content, *after]
    compressed = message.compressed_content and placement.text(index, message.compressed_content)
    return message.model_copy(update={"content": content, "compressed_content": compressed})


def _without_thinking(message: Message) -> Message:
    """Removes Claude's signed thinking. Other providers need their reasoning sent back."""
    data = dict(message.provider_data or {})
    if not (data.pop("signature", None) or data.get("content_blocks") or message.redacted_reasoning_content):
        return message
    if blocks := data.get("content_blocks"):
        data["content_blocks"] = [part for part in blocks if _type_of(part) not in _THINKING]
    return message.model_copy(
        update={"provider_data": data, "reasoning_content": None, "redacted_reasoning_content": None}
    )


def _type_of(part: object) -> str:
    return str(part.get("type") if isinstance(part, dict) else getattr(part, "type", ""))
