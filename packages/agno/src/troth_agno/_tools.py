"""The memory tools and the guard, as Agno functions. Under `arun`, Agno runs blocking ones in a thread."""

from collections.abc import AsyncIterator, Callable, Iterable
from functools import wraps
from inspect import Parameter, isasyncgenfunction, iscoroutinefunction, signature
from typing import Any

from agno.run import RunContext
from agno.tools import Function
from agno.tools import tool as as_tool

from troth import InvalidInput, TrothError
from troth.kit import AnyMemory, Bridge, Guard, Need, Tool, WhoFrom, explain, off_loop, tools_as
from troth_agno._compat import RUN_CONTEXT
from troth_agno._turn import user_of


def guard(
    memory: AnyMemory,
    tool: Function | Callable[..., Any],
    needs: Iterable[Need],
    *,
    who: WhoFrom | None = None,
) -> Function:
    """A copy of the tool that runs only while every need holds. Otherwise the model gets the reasons."""
    inner = tool if isinstance(tool, Function) else as_tool(tool)
    if inner.entrypoint is None or inner.external_execution:
        raise InvalidInput(f"tool: {inner.name} runs outside the agent, where no guard can stop it")
    action, bridge, gate = inner.entrypoint, Bridge(memory, who=who), Guard(inner.name, needs)
    declared = signature(action)
    defaults = {
        key: each.default for key, each in declared.parameters.items() if each.default is not each.empty
    }
    offered = inner.parameters["properties"] or Function.from_callable(action).parameters["properties"]

    def refusal(kwargs: dict[str, Any]) -> str | None:
        context = kwargs[RUN_CONTEXT] if RUN_CONTEXT in declared.parameters else kwargs.pop(RUN_CONTEXT)
        given = defaults | kwargs
        arguments = {key: given[key] for key in offered if key in given}
        return gate.refusal(lambda: user_of(bridge, context), arguments)

    def run(**kwargs: Any) -> Any:
        return refusal(kwargs) or action(**kwargs)

    async def arun(**kwargs: Any) -> Any:
        return await off_loop(refusal, kwargs) or await action(**kwargs)

    async def astream(**kwargs: Any) -> AsyncIterator[Any]:
        if refused := await off_loop(refusal, kwargs):
            yield refused
        else:
            async for chunk in action(**kwargs):
                yield chunk

    chosen: Any = astream if isasyncgenfunction(action) else arun if iscoroutinefunction(action) else run
    entrypoint: Any = wraps(action)(chosen)
    parameters = {RUN_CONTEXT: Parameter(RUN_CONTEXT, Parameter.KEYWORD_ONLY), **declared.parameters}
    entrypoint.__signature__ = declared.replace(parameters=sorted(parameters.values(), key=lambda p: p.kind))

    guarded = inner.model_copy()
    guarded.entrypoint, guarded.cache_results = entrypoint, False  # a cached result would skip the check
    return guarded


def _native(tool: Tool, bridge: Bridge) -> Function:

    def run(run_context: RunContext | None = None, **arguments: Any) -> str:
        try:
            return tool.run(user_of(bridge, run_context), arguments)
        except TrothError as error:  # Agno would show the model its text, which may name a host or a path
            return explain(error)

    return Function(
        name=tool.name,
        description=tool.description,
        parameters=tool.schema,
        entrypoint=run,
        skip_entrypoint_processing=True,
    )


tools = tools_as(_native)
