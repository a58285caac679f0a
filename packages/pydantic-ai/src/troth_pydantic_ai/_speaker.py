"""Marks each tool call, so that an agent that runs inside one isn't taken for the user."""

from functools import wraps
from typing import Any

from pydantic_ai.tool_manager import ToolManager, ValidatedToolCall

from troth.kit import ToolRun


def watch_tools() -> None:
    """Hooks every tool call in the process, since the calling agent may have no Troth memory."""
    original = ToolManager.execute_tool_call

    @wraps(original)
    async def execute(manager: ToolManager[Any], validated: ValidatedToolCall[Any], **options: Any) -> Any:
        call = validated.call
        arguments = call.args_as_dict() if validated.args_valid else None
        with ToolRun(arguments, validated.ctx.user_id, tool=call.tool_name):
            return await original(manager, validated, **options)

    ToolManager.execute_tool_call = execute  # type: ignore[method-assign, assignment]
