"""The memory tools and the guard, as CrewAI tools. CrewAI hands any exception's text to the model."""

import asyncio
from collections.abc import Callable, Iterable
from inspect import iscoroutine
from typing import Any

from crewai.tools import BaseTool
from crewai.tools import tool as as_tool
from crewai.tools.base_tool import Tool as FunctionTool

from troth import TrothError
from troth.kit import AnyMemory, Bridge, Guard, Need, Tool, WhoFrom, explain, off_loop, tools_as
from troth_crewai._compat import run_uncounted
from troth_crewai._turn import user_of


def guard(
    memory: AnyMemory,
    tool: BaseTool | Callable[..., Any],
    needs: Iterable[Need],
    *,
    who: WhoFrom | None = None,
) -> BaseTool:
    """A tool like this one that runs only while every need holds. Otherwise the model gets the reasons."""
    inner = tool if isinstance(tool, BaseTool) else as_tool(tool)
    bridge, gate = Bridge(memory, who=who), Guard(inner.name, needs)

    def run(**arguments: Any) -> Any:
        result = gate.refusal(lambda: user_of(bridge), arguments) or run_uncounted(inner, arguments)
        return asyncio.run(result) if iscoroutine(result) else result

    settings = {name: getattr(inner, name) for name in BaseTool.model_fields}
    return _ThreadedTool.model_validate(settings | {"func": run, "cache_function": _never})


class _ThreadedTool(FunctionTool[..., Any]):
    async def _arun(self, *args: Any, **kwargs: Any) -> Any:
        return await off_loop(self.func, *args, **kwargs)


def _never(arguments: Any, result: Any) -> bool:
    """With `Crew(cache=True)`, a repeated call would get an old answer, or another user's."""
    return False


def _native(tool: Tool, bridge: Bridge) -> BaseTool:

    def run(**arguments: Any) -> str:
        try:
            return tool.run(user_of(bridge), arguments)
        except TrothError as error:
            return explain(error)

    return _ThreadedTool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.arguments,
        func=run,
        cache_function=_never,
    )


tools = tools_as(_native)
