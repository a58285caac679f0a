"""Capture and recall around each model call."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from troth.kit import AnyMemory, Bridge, Said, User, WhoFrom, unanswered
from troth_langgraph._identity import current_user

Request = ModelRequest[Any]
Response = ModelResponse[Any]


class TrothMiddleware(AgentMiddleware[Any, Any]):
    """Stores what the user says, and shows the model what holds. Nothing enters the thread's history.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the run's `Runtime`, says whom it's about.
        read_later: Read each message in the background. Until then it's recalled as a note.
    """

    def __init__(self, memory: AnyMemory, *, who: WhoFrom | None = None, read_later: bool = False) -> None:
        self._bridge = Bridge(memory, who=who, read_later=read_later)

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Response:
        user = current_user(self._bridge)
        block = user.recall(_query(request), after=_new_turn(request, user))
        return handler(_showing(block, request))

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        user = current_user(self._bridge)
        block = await user.arecall(_query(request), after=_new_turn(request, user))
        return await handler(_showing(block, request))


def _text(message: BaseMessage) -> str:
    """`message.text` would run the last word of one part into the first of the next."""
    return "\n".join(part["text"] for part in message.content_blocks if part["type"] == "text")


def _query(request: Request) -> str:
    return next((_text(each) for each in reversed(request.messages) if isinstance(each, HumanMessage)), "")


def _new_turn(request: Request, user: User) -> list[Said]:
    """Only the last turn, because a transcript that the caller keeps gets new ids on each run."""
    info = request.runtime.execution_info if request.runtime else None
    *outer_nodes, _ = (info.checkpoint_ns if info else "").split("|")
    if any(node.startswith("tools:") for node in outer_nodes):
        return []  # inside another agent's tool, the human message is one that a model wrote
    # From the state, because other middleware may have put text of its own into the request.
    messages = list(request.state.get("messages") or request.messages)
    while outer_nodes and messages and not _is_from(user, messages[-1]):
        messages.pop()  # in a larger graph, other agents may have spoken since the user did
    latest = unanswered(messages, lambda each: isinstance(each, AIMessage))
    return [Said(_text(each), each.id) for each in latest if _is_from(user, each)]


def _is_from(user: User, message: BaseMessage) -> bool:
    """Summaries, and by custom other agents' reports, are human messages too: marked, or named."""
    is_summary = "lc_source" in message.additional_kwargs
    return isinstance(message, HumanMessage) and not is_summary and user.goes_by(message.name)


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
