"""The memory tools and the guard, as LangChain tools."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langchain_core.tools import tool as as_tool

from troth.kit import AnyMemory, BadToolCall, Bridge, Guard, Need, Tool, WhoFrom, explain, tools_as
from troth_langgraph._turn import user_of


def guard(
    memory: AnyMemory,
    tool: BaseTool | Callable[..., Any],
    needs: Iterable[Need],
    *,
    who: WhoFrom | None = None,
) -> BaseTool:
    """A copy of the tool that runs only while every need holds. Otherwise the model gets the reasons."""
    inner = tool if isinstance(tool, BaseTool) else as_tool(tool)
    bridge, gate, names = Bridge(memory, who=who), Guard(inner.name, needs), list(inner.args)

    def arguments(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """The model's arguments, without those that LangChain injects."""
        return dict(zip(names, args, strict=False)) | {name: kwargs[name] for name in names if name in kwargs}

    @wraps(inner._run)
    def run(*args: Any, **kwargs: Any) -> Any:
        if refusal := gate.refusal(user_of(bridge), arguments(args, kwargs)):
            raise _Refused(refusal)
        return inner._run(*args, **kwargs)

    @wraps(inner._arun)
    async def arun(*args: Any, **kwargs: Any) -> Any:
        if refusal := await gate.arefusal(user_of(bridge), arguments(args, kwargs)):
            raise _Refused(refusal)
        return await inner._arun(*args, **kwargs)

    def handle(error: ToolException) -> Any:
        handler = True if isinstance(error, _Refused) else inner.handle_tool_error
        if not handler:
            raise error
        return handler(error) if callable(handler) else str(error if handler is True else handler)

    # A copy keeps the schema, the injected arguments and the settings of any kind of tool.
    return inner.model_copy(update={"_run": run, "_arun": arun, "handle_tool_error": handle})


class _Refused(ToolException):
    pass


def _native(tool: Tool, bridge: Bridge) -> BaseTool:
    def run(**arguments: Any) -> str:
        with _mistakes_to_model():
            return tool.run(user_of(bridge), arguments)

    async def arun(**arguments: Any) -> str:
        with _mistakes_to_model():
            return await tool.arun(user_of(bridge), arguments)

    return StructuredTool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.schema,
        func=run,
        coroutine=arun,
        handle_tool_error=True,
    )


@contextmanager
def _mistakes_to_model() -> Iterator[None]:
    """Any other exception ends the run, which is how the caller learns of an outage."""
    try:
        yield
    except BadToolCall as error:
        raise ToolException(explain(error)) from error


tools = tools_as(_native)
