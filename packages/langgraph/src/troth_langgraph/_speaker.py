"""Marks each tool call in a graph, so that an agent that runs inside one isn't taken for the user."""

from contextvars import ContextVar
from typing import Any
from uuid import UUID
from weakref import WeakValueDictionary

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.tracers.context import register_configure_hook

from troth.kit import MEMORY_TOOLS, ToolRun
from troth_langgraph._turn import current_run, native_id


def watch_tools() -> None:
    """Hooks every tool call in the process, since the calling agent may have no Troth memory."""
    register_configure_hook(ContextVar("troth.tool_watcher", default=_ToolWatcher()), inheritable=True)  # noqa: B039


class _ToolWatcher(BaseCallbackHandler):
    run_inline = raise_error = True
    ignore_llm = ignore_chat_model = ignore_chain = ignore_retriever = ignore_retry = True
    ignore_custom_event = True

    def __init__(self) -> None:
        # Weak, because a cancelled tool reports no end. Its run then goes with its node's context.
        self._runs: WeakValueDictionary[UUID, ToolRun] = WeakValueDictionary()

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, *, run_id: UUID, **run: Any) -> None:
        if "langgraph_node" in (run.get("metadata") or {}) and serialized.get("name") not in MEMORY_TOOLS:
            self._runs[run_id] = ToolRun(run.get("inputs") or input_str, native_id(*current_run())).start()

    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        if run := self._runs.pop(run_id, None):
            run.end()

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self.on_tool_end(error, run_id=run_id)
