"""Capture and recall around each model call."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelResponse
from langchain_core.messages import SystemMessage

from troth.kit import AnyMemory, Bridge, WhoFrom
from troth_langgraph._turn import Request, new_turn, query_of, user_of

Response = ModelResponse[Any]


class TrothMiddleware(AgentMiddleware[Any, Any]):
    """Stores what the user says, and shows the model what holds. Nothing enters the thread's history.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the run's `Runtime`, says whom it's about.
        read_later: Read each message in the background. Until then it's recalled as a note.
        capture: Pass False for an agent whose messages another model writes. It then only recalls.
    """

    def __init__(
        self, memory: AnyMemory, *, who: WhoFrom | None = None, read_later: bool = False, capture: bool = True
    ) -> None:
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture)

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Response:
        user = user_of(self._bridge)
        block = user.recall(query_of(request), after=new_turn(request, user))
        return handler(_showing(block, request))

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        user = user_of(self._bridge)
        block = await user.arecall(query_of(request), after=new_turn(request, user))
        return await handler(_showing(block, request))


def _showing(block: str, request: Request) -> Request:
    """Puts the block at the end of the one system message, so that the prompt stays a stable prefix."""
    if not block:
        return request
    prompt, messages = request.system_message, request.messages
    if prompt is None and messages and isinstance(messages[0], SystemMessage):
        prompt, messages = messages[0], messages[1:]
    if prompt is None:
        return request.override(system_message=SystemMessage(block))
    old = prompt.content
    content = f"{old}\n\n{block}" if isinstance(old, str) else [*old, {"type": "text", "text": block}]
    return request.override(system_message=prompt.model_copy(update={"content": content}), messages=messages)
