"""Whose turn it is in LlamaIndex, and which words are theirs."""

from collections.abc import Sequence

from llama_index.core.llms import ChatMessage, TextBlock
from llama_index.core.workflow import Context
from workflows.errors import WorkflowRuntimeError

from troth.kit import Bridge, Said, User, unanswered


def user_of(bridge: Bridge, session_id: str | None) -> User:
    """LlamaIndex has no user id, only the chat's."""
    return bridge.user(session_id)


async def session_of_this_run() -> str | None:
    try:
        chat = await Context.get_step_context().store.get("memory", default=None)
    except WorkflowRuntimeError:  # a tool that is called outside a run
        chat = None
    return getattr(chat, "session_id", None)


def text_of(message: ChatMessage) -> str:
    return "\n".join(part.text for part in message.blocks if isinstance(part, TextBlock))


def query_of(messages: Sequence[ChatMessage]) -> str:
    return next((text_of(each) for each in reversed(messages) if each.role == "user"), "")


def new_turn(messages: Sequence[ChatMessage]) -> list[Said]:
    """The user's unanswered messages. An earlier one is a replay, or the output of a `CodeActAgent`."""
    latest = unanswered(messages, lambda each: each.role not in ("user", "system"))
    return [Said(text_of(each)) for each in latest if each.role == "user"]
