"""Where LangGraph keeps the user."""

from typing import Any

from langgraph.config import get_config
from langgraph.runtime import Runtime, get_runtime

from troth.kit import Bridge, User, user_id_in


def current_user(bridge: Bridge) -> User:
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
