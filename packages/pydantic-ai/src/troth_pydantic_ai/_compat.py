"""The private names of Pydantic AI that the adapter uses, checked at import."""

from typing import Any

from pydantic_ai import RunContext

from troth.kit import private_name

_PACKAGE = "pydantic-ai-slim"
_current_run = private_name(_PACKAGE, "pydantic_ai._run_context:get_current_run_context")
_in_output_pipeline = private_name(_PACKAGE, "pydantic_ai._output:in_output_pipeline")
private_name(_PACKAGE, "pydantic_ai:RunContext._answered_by")
private_name(_PACKAGE, "pydantic_ai._function_schema:FunctionSchema.call")
private_name(_PACKAGE, "pydantic_ai.tool_manager:ToolManager.execute_tool_call")


def runs_as_a_tool() -> bool:
    """Whether another agent's tool or output function started this run. That agent may have no memory."""
    outer = _current_run()
    return (outer is not None and outer.tool_name is not None) or bool(_in_output_pipeline())


def approver(ctx: RunContext[Any]) -> str | None:
    return ctx._answered_by
