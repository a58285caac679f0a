"""Marks each tool call, so that an agent that runs inside one isn't taken for the user."""

from functools import wraps
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from google.adk.agents import Context
from google.adk.tools.function_tool import FunctionTool

from troth.kit import MEMORY_TOOLS, ToolRun, inside_a_tool

# Weak, because an earlier plugin that answers for a tool keeps this one from hearing of its end.
_runs: WeakKeyDictionary[Context, ToolRun] = WeakKeyDictionary()
_outermost: WeakSet[Context] = WeakSet()


def watch_tools() -> None:
    """Marks function tools process-wide, since the runner that calls one may have no `TrothPlugin`."""
    original = FunctionTool.run_async

    @wraps(original)
    async def run_async(tool: FunctionTool, *, args: dict[str, Any], tool_context: Context) -> Any:
        if not isinstance(tool_context, Context) or tool_context in _runs or tool.name in MEMORY_TOOLS:
            return await original(tool, args=args, tool_context=tool_context)
        start_tool(tool_context, args)
        try:
            return await original(tool, args=args, tool_context=tool_context)
        finally:
            end_tool(tool_context)

    FunctionTool.run_async = run_async  # type: ignore[method-assign, assignment]


def start_tool(context: Context, arguments: object) -> None:
    if context not in _runs:
        if not inside_a_tool():
            _outermost.add(context)
        _runs[context] = ToolRun(arguments, context.user_id or None).start()


def end_tool(context: Context) -> None:
    if run := _runs.pop(context, None):
        run.end()


def is_outermost(context: Context) -> bool:
    """Whether the tool was called in a person's own session, and not by an agent inside another tool."""
    return context in _outermost
