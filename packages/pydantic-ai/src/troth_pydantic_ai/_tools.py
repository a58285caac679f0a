"""The memory tools and the guard, as Pydantic AI tools.

A failure goes to the model as `ToolFailed`, since a second `ModelRetry` would end the run.
"""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from typing import Any

import pydantic_ai
from pydantic_ai import RunContext
from pydantic_ai.exceptions import ToolFailed
from pydantic_core import SchemaValidator, core_schema, to_jsonable_python

from troth.kit import AnyMemory, BadToolCall, Bridge, Guard, Need, Tool, WhoFrom, explain, tools_as
from troth_pydantic_ai._approval import approval_of, watch_denials
from troth_pydantic_ai._turn import user_of


def guard(
    memory: AnyMemory,
    tool: pydantic_ai.Tool[Any] | Callable[..., Any],
    needs: Iterable[Need],
    *,
    who: WhoFrom | None = None,
    ask: bool = False,
) -> pydantic_ai.Tool[Any]:
    """A copy of the tool that runs only while every need holds. Otherwise the model gets the reasons.

    With `ask=True`, an unmet need defers the call for approval, and a person may let it run this once.
    """
    guarded = copy(tool) if isinstance(tool, pydantic_ai.Tool) else pydantic_ai.Tool(tool)
    bridge, gate, inner = Bridge(memory, who=who), Guard(guarded.name, needs), guarded.function_schema

    async def run(ctx: RunContext[Any], /, **arguments: Any) -> Any:
        # A single pydantic parameter is flattened for the LLM, so flatten it for the needs too.
        lone = inner.single_arg_name
        shown = to_jsonable_python(arguments[lone], fallback=str) if lone else arguments
        user = user_of(bridge, ctx)
        if refusal := await gate.arefusal(
            user, shown, approval=await approval_of(ctx, user) if ask else None
        ):
            raise ToolFailed(refusal)
        return await inner.call(arguments, ctx)

    guarded.function, guarded.takes_ctx = run, True
    guarded.args_validator = inner.adapt_args_validator(guarded.args_validator)
    guarded.function_schema = replace(
        inner, function=run, takes_ctx=True, is_async=True, positional_fields=[], var_positional_field=None
    )
    if ask:
        watch_denials(guarded, bridge, gate.decline)
    return guarded


def _native(tool: Tool, bridge: Bridge) -> pydantic_ai.Tool[Any]:
    async def run(ctx: RunContext[Any], /, **arguments: Any) -> str:
        """Only a bad call goes back to the model. Other errors end the run, so the caller sees them."""
        user = user_of(bridge, ctx)
        try:
            return await tool.arun(
                user, arguments, approval=await approval_of(ctx, user) if tool.asks else None
            )
        except BadToolCall as error:
            raise ToolFailed(explain(error)) from error

    native = pydantic_ai.Tool.from_schema(run, tool.name, tool.description, tool.schema, takes_ctx=True)
    # It validates nothing by default, so arguments that aren't an object would end the run.
    native.function_schema.validator = SchemaValidator(core_schema.dict_schema())
    if tool.asks:
        watch_denials(native, bridge, tool.decline)
    return native


tools = tools_as(_native, can_ask=True)
