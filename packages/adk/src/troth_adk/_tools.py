"""The memory tools and the guard, as ADK tools."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import Any

from google.adk.agents import Context
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.function_tool import FunctionTool

from troth.kit import AnyMemory, BadToolCall, Bridge, Guard, Need, Tool, WhoFrom, explain, tools_as
from troth_adk._approval import approval_of
from troth_adk._compat import DeclaredTool, schema_of
from troth_adk._turn import user_of


def guard(
    memory: AnyMemory,
    tool: BaseTool | Callable[..., Any],
    needs: Iterable[Need],
    *,
    who: WhoFrom | None = None,
    ask: bool = False,
) -> BaseTool:
    """A copy of the tool that runs only while every need holds. Otherwise the model gets the reasons.

    With `ask=True`, an unmet need asks for a confirmation, and a person may let the tool run this once.
    """
    inner = tool if isinstance(tool, BaseTool) else FunctionTool(tool)
    bridge, gate = Bridge(memory, who=who), Guard(inner.name, needs, schema=schema_of(inner))

    async def run_async(*, args: dict[str, Any], tool_context: Context) -> Any:
        user, approval = user_of(bridge, tool_context.session), approval_of(tool_context) if ask else None
        if refusal := await gate.arefusal(user, args, approval=approval):
            return {"error": refusal}
        return await inner.run_async(args=args, tool_context=tool_context)

    # A copy keeps the declaration and the settings of any kind of tool.
    guarded = copy(inner)
    vars(guarded)["run_async"] = run_async
    return guarded


class _MemoryTool(DeclaredTool):
    def __init__(self, tool: Tool, bridge: Bridge) -> None:
        super().__init__(tool.name, tool.description, tool.schema)
        self._tool, self._bridge = tool, bridge

    async def run_async(self, *, args: dict[str, Any], tool_context: Context) -> dict[str, str]:
        user = user_of(self._bridge, tool_context.session)
        approval = approval_of(tool_context) if self._tool.asks else None
        try:
            return {"result": await self._tool.arun(user, args, approval=approval)}
        except BadToolCall as error:  # any other ends the run, which is how the caller learns of an outage
            return {"error": explain(error)}


tools = tools_as(_MemoryTool, can_ask=True)
