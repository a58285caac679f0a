"""Adds the memory block to a copy of Pydantic AI's request."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.messages import (
    InstructionPart,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ThinkingPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext

from troth.kit import Placement, Said
from troth_pydantic_ai._turn import text_of, tool_result

logger = logging.getLogger("troth.pydantic_ai")

_CHAINING = ("openai_previous_response_id", "openai_conversation_id")
_CLAUDE_THREAD = "anthropic_previous_message_id"


class Prompt:
    """One model request. Each part that a request sends counts as a message, and so does each response."""

    def __init__(self, ctx: RunContext[Any], request: ModelRequestContext) -> None:
        self._request, self._prompt = request, ctx.prompt
        self._outputs = {tool.name for tool in request.model_request_parameters.output_tools}
        found = {(at, n): said for at, each in enumerate(request.messages) for n, said in self._read(each)}
        self._index = {place: index for index, place in enumerate(found)}
        self.said = list(found.values())
        self._settings = [
            {**(model.settings or {}), **(request.model_settings or {})}
            for model in getattr(request.model, "models", [request.model])  # a FallbackModel has several
        ]
        self.is_chained = any(map(_chains, self._settings))

    def tool_results(self) -> list[Said]:
        """The tool results that the model hasn't seen yet."""
        parts = [part for part in self._request.messages[-1].parts if isinstance(part, ToolReturnPart)]
        return [tool_result(part) for part in parts if self._is_a_result(part) and part.outcome == "success"]

    def showing(self, placement: Placement) -> ModelRequestContext:
        """The request with the block. Messages are copied, because the originals are the saved history."""
        messages = [self._placed(each, at, placement) for at, each in enumerate(self._request.messages)]
        if placement.before and not self.said:
            messages.append(ModelRequest([UserPromptPart(placement.before[0])]))
        request = replace(self._request, messages=messages)
        if placement.instructions:
            parameters = request.model_request_parameters
            block = InstructionPart(placement.instructions, dynamic=True)
            parts = [*(parameters.instruction_parts or ()), block]
            request.model_request_parameters = replace(parameters, instruction_parts=parts)
        if any(settings.get(_CLAUDE_THREAD) for settings in self._settings):
            logger.warning(
                "Chaining with %s is off: the thread would keep each memory block.", _CLAUDE_THREAD
            )
            unchained: Any = {**(request.model_settings or {}), _CLAUDE_THREAD: None}
            request.model_settings = unchained
        return request

    def _is_a_result(self, part: object) -> bool:
        return isinstance(part, ToolReturnPart) and part.tool_name not in self._outputs

    def _read(self, message: ModelMessage) -> Iterator[tuple[int, Said]]:
        if isinstance(message, ModelResponse):
            yield 0, Said(message.text or "", role="assistant")
            return
        has_results = any(map(self._is_a_result, message.parts))
        for at, part in enumerate(message.parts):
            if isinstance(part, UserPromptPart):
                is_a_tools = has_results and part.content != self._prompt
                role: Any = "tool" if is_a_tools else "user"
                yield at, Said(text_of(part.content), part.timestamp.isoformat(), role=role)
            elif isinstance(part, ToolReturnPart):
                yield at, tool_result(part)
            elif part.part_kind in ("retry-prompt", "retry-feedback"):
                yield at, Said("", role="tool")

    def _placed(self, message: Any, at: int, placement: Placement) -> ModelMessage:
        parts: list[Any] = []
        if isinstance(message, ModelResponse):
            is_stale = self._index[at, 0] < placement.thinking_from and _is_from_claude(message)
            parts = [part for part in message.parts if not (is_stale and isinstance(part, ThinkingPart))]
        else:
            for place, part in enumerate(message.parts):
                parts += _placed_part(part, self._index.get((at, place), -1), placement)
        placed: ModelMessage = message if parts == list(message.parts) else replace(message, parts=parts)
        return placed


def _placed_part(part: Any, index: int, placement: Placement) -> list[Any]:
    before, after = placement.before.get(index), placement.after.get(index)
    if not (before or after):
        return [part]
    # A failed result is sent inside JSON, which would escape the block.
    is_plain = isinstance(part, UserPromptPart) or getattr(part, "outcome", None) == "success"
    if is_plain and isinstance(part.content, str):
        return [replace(part, content=placement.text(index, part.content))]
    if isinstance(part, UserPromptPart):
        return [replace(part, content=[each for each in (before, *part.content, after) if each])]
    return [UserPromptPart(each) if isinstance(each, str) else each for each in (before, part, after) if each]


def _chains(settings: dict[str, Any]) -> bool:
    return any(map(settings.get, _CHAINING)) or settings.get("openai_transport") == "websocket"


def _is_from_claude(response: ModelResponse) -> bool:
    return response.provider_name == "anthropic" or "claude" in (response.model_name or "").lower()
