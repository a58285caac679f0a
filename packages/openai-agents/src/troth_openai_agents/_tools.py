"""The memory tools and the guard, as the SDK's function tools."""

import json
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from copy import copy
from functools import wraps
from typing import Any

from agents import (
    FunctionTool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    function_tool,
)
from agents.tool_context import ToolContext

from troth import InvalidInput
from troth.kit import AnyMemory, BadToolCall, Bridge, Guard, Need, Tool, WhoFrom, explain, tools_as
from troth_openai_agents._turn import user_of

Refusal = Callable[[ToolContext[Any], str], Awaitable[str | None]]


def guard(
    memory: AnyMemory,
    tool: FunctionTool | Callable[..., Any],
    needs: Iterable[Need],
    *,
    who: WhoFrom | None = None,
) -> FunctionTool:
    """A copy of the tool that runs only while every need holds. Otherwise the model gets the reasons."""
    if not isinstance(tool, FunctionTool) and not callable(tool):
        raise InvalidInput(f"tool: must be a FunctionTool or a function, not {type(tool).__name__}")
    guarded = copy(tool) if isinstance(tool, FunctionTool) else function_tool(tool)
    bridge, gate = Bridge(memory, who=who), Guard(guarded.name, needs, schema=guarded.params_json_schema)

    async def refusal(context: ToolContext[Any], arguments: str) -> str | None:
        return await gate.arefusal(lambda: user_of(bridge, context.context), _parsed(arguments))

    if guarded.output_json_schema is None:
        _wrap(guarded, refusal)
    else:  # the reasons wouldn't fit the schema, which only a guardrail's answer is excused from
        guarded.tool_input_guardrails = [*(guarded.tool_input_guardrails or ()), _guardrail(refusal)]
    return guarded


def _wrap(tool: FunctionTool, refusal: Refusal) -> None:
    # The SDK's own invoker also vets the arguments for `needs_approval`. So keep it, and wrap what it calls.
    invoker, inner = tool.on_invoke_tool, "_invoke_tool_impl"
    owner, name = (invoker, inner) if hasattr(invoker, inner) else (tool, "on_invoke_tool")
    invoke = getattr(owner, name)

    @wraps(invoke)
    async def run(context: ToolContext[Any], arguments: str) -> Any:
        return await refusal(context, arguments) or await invoke(context, arguments)

    setattr(owner, name, run)


def _guardrail(refusal: Refusal) -> ToolInputGuardrail[Any]:
    async def check(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        if reasons := await refusal(data.context, data.context.tool_arguments):
            return ToolGuardrailFunctionOutput.reject_content(reasons)
        return ToolGuardrailFunctionOutput.allow()

    return ToolInputGuardrail(check, "troth")


def _parsed(arguments: str) -> dict[str, Any]:
    parsed: dict[str, Any] = {}
    with suppress(ValueError, TypeError):  # the tool has its own answer to malformed arguments
        parsed |= json.loads(arguments)
    return parsed


def _native(tool: Tool, bridge: Bridge) -> FunctionTool:
    async def run(context: ToolContext[Any], arguments: str) -> str:
        """Any other exception ends the run, which is how the caller learns of an outage."""
        try:
            return await tool.arun(user_of(bridge, context.context), arguments)
        except BadToolCall as error:
            return explain(error)

    return FunctionTool(tool.name, tool.description, tool.schema, run)


tools = tools_as(_native)
