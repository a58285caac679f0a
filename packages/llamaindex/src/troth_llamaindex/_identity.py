"""What LlamaIndex knows of the user, which is only the chat's session id."""

from llama_index.core.workflow import Context
from workflows.errors import WorkflowRuntimeError

from troth.kit import Bridge, User


async def current_user(bridge: Bridge) -> User:
    """The user of the run in progress. `who` is given its memory's `session_id`, or None if it has none."""
    try:
        chat = await Context.get_step_context().store.get("memory", default=None)
    except WorkflowRuntimeError:  # a tool that is called outside a run
        chat = None
    return bridge.user(getattr(chat, "session_id", None))
