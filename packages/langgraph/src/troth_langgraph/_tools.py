"""The memory tools and the guard, as LangChain tools."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langchain_core.tools import tool as as_tool
from langgraph.types import interrupt

from troth import InvalidInput
from troth.kit import (
    AnyMemory,
    Approval,
    ApprovalAnswer,
    BadToolCall,
    Bridge,
    Guard,
    Need,
    Tool,
    WhoFrom,
    explain,
    off_loop,
    tools_as,
)
from troth_langgraph._compat import checked_copy
from troth_langgraph._turn import current_run, user_of


def guard(
    memory: AnyMemory,
    tool: BaseTool | Callable[..., Any],
    needs: Iterable[Need],
    *,
    who: WhoFrom | None = None,
    ask: bool = False,
) -> BaseTool:
    """A copy of the tool that runs only while every need holds. Otherwise the model gets the reasons.

    With `ask=True`, an unmet need interrupts the run, and a person may let the tool run this once.
    """
    inner = tool if isinstance(tool, BaseTool) else as_tool(tool)
    bridge, gate, names = Bridge(memory, who=who), Guard(inner.name, needs), list(inner.args)

    def arguments(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """The model's arguments, without those that LangChain injects."""
        return dict(zip(names, args, strict=False)) | {name: kwargs[name] for name in names if name in kwargs}

    def check(args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        given = arguments(args, kwargs)
        if refusal := gate.refusal(user_of(bridge), given, approval=_approval(inner.name) if ask else None):
            raise _GuardRefusal(refusal)

    async def acheck(args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        await off_loop(check, args, kwargs)

    def handle(error: ToolException) -> Any:
        handler = True if isinstance(error, _GuardRefusal) else inner.handle_tool_error
        if not handler:
            raise error
        return handler(error) if callable(handler) else str(error if handler is True else handler)

    return checked_copy(inner, check, acheck, handle_tool_error=handle)


class _GuardRefusal(ToolException):
    pass


def _approval(tool: str) -> Approval:
    """A task is run again on resume. Its interrupts share one queue of answers, so it asks only once."""
    info = current_run()[0].execution_info
    if info is None or info.thread_id is None:
        raise InvalidInput("ask: pauses the run, so it needs a graph with a checkpointer and a thread_id")
    return Approval(info.task_id, lambda text: ApprovalAnswer.of(interrupt({"tool": tool, "question": text})))


def _native(tool: Tool, bridge: Bridge) -> BaseTool:
    def run(**arguments: Any) -> str:
        with _mistakes_to_model():
            return tool.run(user_of(bridge), arguments, approval=_approval(tool.name) if tool.asks else None)

    async def arun(**arguments: Any) -> str:
        return await off_loop(run, **arguments)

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
    """Only a bad call goes back to the model. Other errors end the run, so the caller sees them."""
    try:
        yield
    except BadToolCall as error:
        raise ToolException(explain(error)) from error


tools = tools_as(_native, can_ask=True)
