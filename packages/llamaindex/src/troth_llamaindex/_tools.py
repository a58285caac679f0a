"""The memory tools and the guard, as LlamaIndex tools."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from llama_index.core.tools import BaseTool, FunctionTool, ToolMetadata, ToolOutput, adapt_to_async_tool

from troth import TrothError
from troth.kit import AnyMemory, Bridge, Guard, Need, Tool, WhoFrom, explain, tools_as
from troth_llamaindex._turn import session_of_this_run, user_of


def guard(
    memory: AnyMemory,
    tool: BaseTool | Callable[..., Any],
    needs: Iterable[Need],
    *,
    who: WhoFrom | None = None,
) -> FunctionTool:
    """The tool, wrapped to run only while every need holds. Otherwise the model gets the reasons."""
    inner = adapt_to_async_tool(tool if isinstance(tool, BaseTool) else FunctionTool.from_defaults(tool))
    name, schema = inner.metadata.get_name(), inner.metadata.get_parameters_dict()
    bridge, gate = Bridge(memory, who=who), Guard(name, needs, schema=schema)
    bound = inner.partial_params if isinstance(inner, FunctionTool) else {}

    async def run(*args: Any, **kwargs: Any) -> ToolOutput:
        arguments = bound | dict(zip(schema["properties"], args, strict=False)) | kwargs
        arguments.pop(guarded.ctx_param_name, None)
        if refusal := await gate.arefusal(user_of(bridge, await session_of_this_run()), arguments):
            return _failed(name, refusal)
        return await inner.acall(*args, **kwargs)

    guarded = _as_tool(run, inner.metadata)
    if isinstance(inner, FunctionTool):
        guarded.requires_context, guarded.ctx_param_name = inner.requires_context, inner.ctx_param_name
    return guarded


def _native(tool: Tool, bridge: Bridge) -> FunctionTool:
    async def run(**arguments: Any) -> ToolOutput:
        text = await tool.arun(user_of(bridge, await session_of_this_run()), arguments)
        return ToolOutput(tool.name, text, raw_input=arguments, raw_output=text)

    return _as_tool(run, ToolMetadata(tool.description, tool.name, tool.arguments))


def _as_tool(run: Callable[..., Awaitable[ToolOutput]], metadata: ToolMetadata) -> FunctionTool:
    async def reporting(*args: Any, **kwargs: Any) -> ToolOutput:
        try:
            return await run(*args, **kwargs)
        except TrothError as error:  # an agent would show it to the model without logging it
            return _failed(metadata.get_name(), explain(error))

    async def unchanged(output: ToolOutput) -> ToolOutput:
        """Only a callback may hand a `FunctionTool` a whole output."""
        return output

    return FunctionTool(async_fn=reporting, metadata=metadata, async_callback=unchanged)


def _failed(name: str, text: str) -> ToolOutput:
    return ToolOutput(name, text, raw_input={}, raw_output=text, is_error=True)


tools = tools_as(_native)
