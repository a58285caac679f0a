"""Whose turn it is in LangGraph, and which words are theirs."""

from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langgraph.config import get_config
from langgraph.runtime import Runtime, get_runtime

from troth.kit import Bridge, Said, User, unanswered, user_id_in

Request = ModelRequest[Any]


def user_of(bridge: Bridge) -> User:
    """The user of the run in progress. `who` is given its `Runtime`, which is empty outside a graph."""
    runtime: Runtime[Any]
    try:
        runtime, configurable = get_runtime() or Runtime(), get_config()["configurable"]
    except (RuntimeError, KeyError):
        runtime, configurable = Runtime(), {}
    signed_in = runtime.server_info and runtime.server_info.user
    ids = (
        signed_in.identity if signed_in else None,  # first, since a server's client chooses the other two
        user_id_in(runtime.context),
        configurable.get("user_id"),
    )
    return bridge.user(runtime, user_id=next((each for each in ids if each is not None), None))


def text_of(message: BaseMessage) -> str:
    """`message.text` would run the last word of one part into the first of the next."""
    return "\n".join(part["text"] for part in message.content_blocks if part["type"] == "text")


def query_of(request: Request) -> str:
    return next((text_of(each) for each in reversed(request.messages) if isinstance(each, HumanMessage)), "")


def new_turn(request: Request, user: User) -> list[Said]:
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
    return [Said(text_of(each), each.id) for each in latest if _is_from(user, each)]


def _is_from(user: User, message: BaseMessage) -> bool:
    """Summaries, and by custom other agents' reports, are human messages too: marked, or named."""
    is_summary = "lc_source" in message.additional_kwargs
    return isinstance(message, HumanMessage) and not is_summary and user.goes_by(message.name)
