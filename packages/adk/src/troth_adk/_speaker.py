"""Marks each tool call, so that an agent that runs inside one isn't taken for the user."""

from weakref import WeakKeyDictionary, WeakSet

from google.adk.agents import Context

from troth.kit import ToolRun, inside_a_tool

# Weak, because an earlier plugin that answers for a tool keeps this one from hearing of its end.
_runs: WeakKeyDictionary[Context, ToolRun] = WeakKeyDictionary()
_outermost: WeakSet[Context] = WeakSet()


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
