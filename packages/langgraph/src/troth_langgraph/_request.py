"""Adds the memory block to a copy of LangChain's messages."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
from langchain_core.runnables import RunnableBinding

from troth.kit import Placement, Said
from troth_langgraph._turn import said

_CHAINING = ("use_previous_response_id", "previous_response_id", "conversation")
_THINKING = ("thinking", "redacted_thinking", "reasoning_content")


class Prompt:
    """One model call's messages and settings."""

    def __init__(self, model: object, messages: Sequence[AnyMessage], settings: Mapping[str, Any]) -> None:
        self._messages = list(messages)
        self._places = [at for at, each in enumerate(messages) if not isinstance(each, SystemMessage)]
        self._settings = _settings_of(model) | dict(settings)
        self.said: list[Said] = [said(messages[at]) for at in self._places]
        self.is_chained = any(self._settings.get(name) for name in _CHAINING)

    def messages(self, placement: Placement) -> list[AnyMessage]:
        messages = list(self._messages)
        for index, at in enumerate(self._places):
            messages[at] = _placed(messages[at], index, placement)
        if placement.before and not self._places:
            messages.append(HumanMessage(placement.before[0]))
        return messages

    def settings(self, placement: Placement) -> dict[str, Any]:
        """The model settings to add to the call."""
        given = self._settings.get("instructions")
        return {"instructions": placement.with_instructions(given)} if placement.instructions else {}


def _settings_of(model: object) -> dict[str, Any]:
    if isinstance(model, RunnableBinding):
        return _settings_of(model.bound) | dict(model.kwargs)
    if (first := getattr(model, "runnable", None)) is not None:  # a model with fallbacks
        return _settings_of(first)
    chains = {"use_previous_response_id": getattr(model, "use_previous_response_id", False)}
    return {**chains, **(getattr(model, "model_kwargs", None) or {})}


def _placed(message: AnyMessage, index: int, placement: Placement) -> AnyMessage:
    content = message.content
    if isinstance(content, str):
        content = placement.text(index, content)
    else:
        if isinstance(message, AIMessage) and index < placement.thinking_from:
            content = [part for part in content if not _is_bound_thinking(part, message)]
        content = [*_parts(placement.before.get(index)), *content, *_parts(placement.after.get(index))]
    return message if content == message.content else message.model_copy(update={"content": content})


def _parts(text: str | None) -> list[dict[str, str]]:
    return [{"type": "text", "text": text}] if text else []


def _is_bound_thinking(part: str | dict[str, Any], message: AIMessage) -> bool:
    """Whether it's Claude's signed thinking. OpenAI's reasoning items must stay in the request."""
    if isinstance(part, str):
        return False
    provider = str(message.response_metadata.get("model_provider"))
    kind = part.get("value", {}).get("type") if part.get("type") == "non_standard" else part.get("type")
    if kind == "reasoning":
        return provider.startswith(("anthropic", "bedrock"))
    return kind in _THINKING and not provider.startswith("google")
