"""The memory tools and the guard, as Agent Framework tools.

A failure is returned as text, because the model would get a generic line in place of an exception.
"""

from collections.abc import Callable, Iterable
from typing import Any

from agent_framework import FunctionInvocationContext, FunctionTool
from agent_framework import tool as as_tool

from troth import TrothError
from troth.kit import AnyMemory, Bridge, Guard, Need, Tool, WhoFrom, explain, tools_as
from troth_agent_framework._turn import user_of


def guard(
    memory: AnyMemory,
    tool: FunctionTool | Callable[..., Any],
    needs: Iterable[Need],
    *,
    who: WhoFrom | None = None,
) -> FunctionTool:
    """A tool like this one that runs only while every need holds. Otherwise the model gets the reasons."""
    inner = tool if isinstance(tool, FunctionTool) else as_tool(tool)
    bridge, gate = Bridge(memory, who=who), Guard(inner.name, needs, schema=inner.parameters())

    async def run(_call: FunctionInvocationContext, **arguments: Any) -> Any:
        refusal = await gate.arefusal(lambda: user_of(bridge, _call.session), arguments)
        return refusal or await inner.invoke(arguments=arguments, context=_call)

    return FunctionTool(
        name=inner.name,
        description=inner.description,
        input_model=inner.input_model or inner.parameters(),
        approval_mode=inner.approval_mode,
        kind=inner.kind,
        additional_properties=inner.additional_properties,
        func=run,
    )


def _native(tool: Tool, bridge: Bridge) -> FunctionTool:
    async def run(_call: FunctionInvocationContext, **arguments: Any) -> str:
        try:
            return await tool.arun(user_of(bridge, _call.session), arguments)
        except TrothError as error:
            return explain(error)

    return FunctionTool(name=tool.name, description=tool.description, input_model=tool.arguments, func=run)


tools = tools_as(_native)
