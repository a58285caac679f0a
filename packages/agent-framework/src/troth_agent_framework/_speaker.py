"""Marks each tool call, so that an agent that runs inside one isn't taken for the user."""

from contextvars import ContextVar
from functools import cache, wraps
from typing import Any

from agent_framework import FunctionTool
from pydantic import BaseModel

from troth.kit import ToolRun
from troth_agent_framework._compat import current_run

speaker_is_unknown = ContextVar("troth.speaker_is_unknown", default=False)


def watch_tools() -> None:
    """Hooks every tool call in the process, since the calling agent may have no Troth memory."""
    # If the process opened its first memory inside a tool call, that run's calls began unmarked.
    if (unwatched := _wrap_invoke()) is not None and unwatched is current_run():
        speaker_is_unknown.set(True)


@cache
def _wrap_invoke() -> object:
    """Returns the run that was in progress, if any."""
    invoke: Any = FunctionTool.invoke

    @wraps(invoke)
    async def marked(self: FunctionTool, **call: Any) -> Any:
        given = call.get("arguments") or getattr(call.get("context"), "arguments", call)
        arguments = given.model_dump() if isinstance(given, BaseModel) else given
        with ToolRun(arguments, tool=self.name):
            return await invoke(self, **call)

    FunctionTool.invoke = marked  # type: ignore[method-assign]
    return current_run()
