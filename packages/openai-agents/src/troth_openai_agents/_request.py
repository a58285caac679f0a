"""Adds the memory block to a copy of the SDK's input items."""

from collections.abc import Mapping
from typing import Any

from agents import ModelSettings
from agents.run import ModelInputData

from troth.kit import Placement
from troth_openai_agents._turn import PROMPT_ROLES, role_of, said


class Prompt:
    """One model call's input and instructions."""

    def __init__(self, data: ModelInputData) -> None:
        self._data = data
        self._places = [at for at, item in enumerate(data.input) if role_of(item) not in PROMPT_ROLES]
        self.said = [said(data.input[at]) for at in self._places]

    def showing(self, placement: Placement) -> ModelInputData:
        indexes = {at: index for index, at in enumerate(self._places)}
        items: list[Any] = []
        for at, item in enumerate(self._data.input):
            items += _placed(item, indexes[at], placement) if at in indexes else [item]
        if placement.before and not indexes:
            items.append(_message(placement.before[0]))
        instructions = self._data.instructions
        if placement.instructions:
            instructions = placement.with_instructions(instructions)
        return ModelInputData(items, instructions)


def chains(settings: ModelSettings | None) -> bool:
    """Whether these settings name a conversation on the server, which the runner doesn't know of."""
    extras = [settings.extra_args, settings.extra_body] if settings else []
    given = (extra for extra in extras if isinstance(extra, Mapping))
    return any(extra.get("previous_response_id") or extra.get("conversation") for extra in given)


def _placed(item: Any, index: int, placement: Placement) -> list[Any]:
    before, after = placement.before.get(index), placement.after.get(index)
    kept = [] if index < placement.thinking_from and _is_claudes_thinking(item) else [item]
    if not (before or after):
        return kept
    if role_of(item) != "user" and item.get("type") != "function_call_output":
        return [*map(_message, filter(None, [before])), *kept, *map(_message, filter(None, [after]))]
    field = "content" if role_of(item) == "user" else "output"
    if isinstance(item[field], str):
        return [{**item, field: placement.text(index, item[field])}]
    return [{**item, field: [*_parts(before), *item[field], *_parts(after)]}]


def _message(text: str) -> dict[str, str]:
    return {"role": "user", "content": text}


def _parts(text: str | None) -> list[dict[str, str]]:
    return [{"type": "input_text", "text": text}] if text else []


def _is_claudes_thinking(item: Any) -> bool:
    """Claude's thinking, as LiteLLM passes it on. OpenAI's reasoning items must stay in the request."""
    model = str((item.get("provider_data") or {}).get("model")).lower()
    return item.get("type") == "reasoning" and ("claude" in model or "anthropic" in model)
