"""Marks each tool call, and each workflow step that is handed another's output, as not the user's."""

from collections.abc import AsyncGenerator, Generator
from typing import Any

from agno.tools import FunctionCall
from agno.workflow import StepInput

from troth.kit import ToolRun
from troth_agno import _compat


def watch_tools() -> None:
    """Hooks every tool call in the process, since the calling agent may have no Troth memory."""
    _compat.patch(_compat.TOOL, _tool)
    _compat.patch(_compat.ATOOL, _atool)
    _compat.patch(_compat.STEP, _step)
    _compat.patch(_compat.ASTEP, _astep)


def _run_of(call: FunctionCall) -> ToolRun:
    return ToolRun(call.arguments, _compat.user_id_of(call), tool=call.function.name)


def _tool(stock: Any) -> Any:
    def execute(call: FunctionCall) -> Any:
        with _run_of(call) as run:
            return _with_stream_marked(stock(call), call, run)

    return execute


def _atool(stock: Any) -> Any:
    async def execute(call: FunctionCall) -> Any:
        with _run_of(call) as run:
            return _with_stream_marked(await stock(call), call, run)

    return execute


def _with_stream_marked(outcome: Any, call: FunctionCall, run: ToolRun) -> Any:
    if (marked := _marked(outcome.result, run)) is not outcome.result:
        outcome.result = call.result = marked
    return outcome


def _step(stock: Any) -> Any:
    def execute(step: Any, step_input: StepInput, *args: Any, **kwargs: Any) -> Any:
        if not step_input.previous_step_outputs:
            return stock(step, step_input, *args, **kwargs)
        with ToolRun() as run:
            return _marked(stock(step, step_input, *args, **kwargs), run)

    return execute


def _astep(stock: Any) -> Any:
    async def execute(step: Any, step_input: StepInput, *args: Any, **kwargs: Any) -> Any:
        if not step_input.previous_step_outputs:
            return await stock(step, step_input, *args, **kwargs)
        with ToolRun():
            return await stock(step, step_input, *args, **kwargs)

    return execute


def _marked(result: Any, run: ToolRun) -> Any:
    """A generator does its work after the call has returned."""
    if isinstance(result, Generator):
        return run.iterate(result)
    return run.aiterate(result) if isinstance(result, AsyncGenerator) else result
