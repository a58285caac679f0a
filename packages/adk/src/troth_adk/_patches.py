"""Wraps ADK's memory calls to record the calling context, since a memory service is given only ids."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any

from google.adk.agents import Context
from google.adk.models.llm_request import LlmRequest
from google.adk.tools.preload_memory_tool import PreloadMemoryTool

Method = Callable[..., Awaitable[Any]]

calling_context: ContextVar[Context | None] = ContextVar("troth.adk_context", default=None)
"""The callback's or tool's context whose memory method is running."""
preloading: ContextVar[bool] = ContextVar("troth.adk_preloading", default=False)

_SHORTCUTS = ("add_session_to_memory", "add_events_to_memory", "add_memory", "search_memory", "delete_memory")


@cache
def patch_framework(place: Callable[[Context, LlmRequest], Awaitable[bool]]) -> None:
    """Other services behave as before. `place` returns True if it has done `preload_memory`'s work."""
    for name in _SHORTCUTS:
        if hasattr(Context, name):  # an older ADK has fewer
            setattr(Context, name, _naming_its_context(getattr(Context, name)))
    stock = PreloadMemoryTool.process_llm_request

    @wraps(stock)
    async def preload(tool: PreloadMemoryTool, *, tool_context: Context, llm_request: LlmRequest) -> None:
        if await place(tool_context, llm_request):
            return
        token = preloading.set(True)
        try:
            await stock(tool, tool_context=tool_context, llm_request=llm_request)
        finally:
            preloading.reset(token)

    PreloadMemoryTool.process_llm_request = preload  # type: ignore[method-assign, assignment]


def _naming_its_context(method: Method) -> Method:
    @wraps(method)
    async def call(context: Context, *args: Any, **options: Any) -> Any:
        token = calling_context.set(context)
        try:
            return await method(context, *args, **options)
        finally:
            calling_context.reset(token)

    return call
