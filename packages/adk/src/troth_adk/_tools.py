"""The memory tools and the guard, as ADK tools."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import Any

from google.adk.agents import Context
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.function_tool import FunctionTool
from google.genai.types import FunctionDeclaration

from troth.kit import AnyMemory, BadToolCall, Bridge, Guard, Need, Tool, WhoFrom, explain, tools_as
from troth_adk._turn import user_of


def guard(
    memory: AnyMemory,
    tool: BaseTool | Callable[..., Any],
    needs: Iterable[Need],
    *,
    who: WhoFrom | None = None,
) -> BaseTool:
    """A copy of the tool that runs only while every need holds. Otherwise the model gets the reasons."""
    inner = tool if isinstance(tool, BaseTool) else FunctionTool(tool)
    declaration = inner._get_declaration()
    schema = declaration.parameters_json_schema if declaration else None
    bridge, gate = Bridge(memory, who=who), Guard(inner.name, needs, schema=schema)

    async def run_async(*, args: dict[str, Any], tool_context: Context) -> Any:
        if refusal := await gate.arefusal(user_of(bridge, tool_context.session), args):
            return {"error": refusal}
        return await inner.run_async(args=args, tool_context=tool_context)

    # A copy keeps the declaration and the settings of any kind of tool.
    guarded = copy(inner)
    vars(guarded)["run_async"] = run_async
    return guarded


class _MemoryTool(BaseTool):
    def __init__(self, tool: Tool, bridge: Bridge) -> None:
        super().__init__(name=tool.name, description=tool.description)
        self._tool, self._bridge, self._schema = tool, bridge, tool.schema

    def _get_declaration(self) -> FunctionDeclaration:
        return FunctionDeclaration(
            name=self.name, description=self.description, parameters_json_schema=self._schema
        )

    async def run_async(self, *, args: dict[str, Any], tool_context: Context) -> dict[str, str]:
        try:
            return {"result": await self._tool.arun(user_of(self._bridge, tool_context.session), args)}
        except BadToolCall as error:  # any other ends the run, which is how the caller learns of an outage
            return {"error": explain(error)}


tools = tools_as(_MemoryTool)
