"""The memory tools and the guard, as the SDK's function tools."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from copy import copy
from functools import partial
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
from troth.kit import (
    AnyMemory,
    Approval,
    BadToolCall,
    Bridge,
    Guard,
    Need,
    Tool,
    User,
    WhoFrom,
    explain,
    off_loop,
    tools_as,
)
from troth_openai_agents._approval import approval_of, pause_to_ask
from troth_openai_agents._compat import Invoke, wrap_tool
from troth_openai_agents._run import parsed
from troth_openai_agents._turn import user_of

Refusal = Callable[[ToolContext[Any], str], Awaitable[str | None]]


def guard(
    memory: AnyMemory,
    tool: FunctionTool | Callable[..., Any],
    needs: Iterable[Need],
    *,
    who: WhoFrom | None = None,
    ask: bool = False,
) -> FunctionTool:
    """A copy of the tool that runs only while every need holds. Otherwise the model gets the reasons.

    With `ask=True`, an unmet need interrupts the run for approval, and a person may let it run this once.
    """
    if not isinstance(tool, FunctionTool) and not callable(tool):
        raise InvalidInput(f"tool: must be a FunctionTool or a function, not {type(tool).__name__}")
    guarded = copy(tool) if isinstance(tool, FunctionTool) else function_tool(tool)
    bridge, gate = Bridge(memory, who=who), Guard(guarded.name, needs, schema=guarded.params_json_schema)

    async def refusal(context: ToolContext[Any], arguments: str) -> str | None:
        user = partial(user_of, bridge, context.context)
        approval = await off_loop(approval_of, context, user()) if ask else None
        return await gate.arefusal(user, parsed(arguments), approval=approval)

    if guarded.output_json_schema is None:
        wrap_tool(guarded, partial(_checking, refusal), vets_arguments=callable(guarded.needs_approval))
    else:  # the reasons wouldn't fit the schema, which only a guardrail's answer is excused from
        guarded.tool_input_guardrails = [*(guarded.tool_input_guardrails or ()), _guardrail(refusal)]
    if ask:
        pause_to_ask(guarded, bridge, ask=gate.would_ask, decline=gate.decline)
    return guarded


def _checking(refusal: Refusal, invoke: Invoke) -> Invoke:
    async def run(context: ToolContext[Any], arguments: str) -> Any:
        return await refusal(context, arguments) or await invoke(context, arguments)

    return run


def _guardrail(refusal: Refusal) -> ToolInputGuardrail[Any]:
    async def check(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        if reasons := await refusal(data.context, data.context.tool_arguments):
            return ToolGuardrailFunctionOutput.reject_content(reasons)
        return ToolGuardrailFunctionOutput.allow()

    return ToolInputGuardrail(check, "troth")


def _native(tool: Tool, bridge: Bridge) -> FunctionTool:
    async def run(context: ToolContext[Any], arguments: str) -> str:
        """Only a bad call goes back to the model. Other errors end the run, so the caller sees them."""
        user = user_of(bridge, context.context)
        approval = await off_loop(approval_of, context, user) if tool.asks else None
        try:
            return await tool.arun(user, arguments, approval=approval)
        except BadToolCall as error:
            return explain(error)

    def write(user: User, arguments: dict[str, Any], approval: Approval) -> None:
        """Only the write shows whether a change is held. When the call then runs, it isn't made twice."""
        with suppress(BadToolCall):
            tool.run(user, arguments, approval=approval)

    native = FunctionTool(tool.name, tool.description, tool.schema, run)
    if tool.asks:
        pause_to_ask(native, bridge, ask=write, decline=tool.decline)
    return native


tools = tools_as(_native, can_ask=True)
