"""Marks each tool call, so that an agent that runs inside one isn't taken for the user."""

from collections.abc import AsyncGenerator, Mapping
from functools import wraps
from typing import Any

from autogen_core.tools import BaseStreamTool, BaseTool

from troth.kit import ToolRun


def watch_tools() -> None:
    """Hooks every tool call in the process, since the calling agent may have no Troth memory."""
    run_json, run_json_stream = BaseTool.run_json, BaseStreamTool.run_json_stream

    @wraps(run_json)
    async def run(tool: Any, args: Mapping[str, Any], *rest: Any, **named: Any) -> Any:
        with ToolRun(args, tool=tool.name):
            return await run_json(tool, args, *rest, **named)

    @wraps(run_json_stream)
    def stream(tool: Any, args: Mapping[str, Any], *rest: Any, **named: Any) -> AsyncGenerator[Any, None]:
        return ToolRun(args).aiterate(run_json_stream(tool, args, *rest, **named))

    BaseTool.run_json, BaseStreamTool.run_json_stream = run, stream  # type: ignore[method-assign,assignment]
