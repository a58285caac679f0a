"""The private names of the Agents SDK that the adapter uses, checked at import."""

from collections.abc import Awaitable, Callable, Mapping
from functools import wraps
from typing import Any

from agents import FunctionTool, RunState
from agents.tool_context import ToolContext

from troth.kit import private_name

Invoke = Callable[[ToolContext[Any], str], Awaitable[Any]]
Wrap = Callable[[Any], Any]

_PACKAGE = "openai-agents"
_INVOKE = "_invoke_function_tool_with_metadata"
_Runner = private_name(_PACKAGE, "agents.run:AgentRunner")
_execution = private_name(_PACKAGE, "agents.run_internal.tool_execution")
_Invoker = private_name(_PACKAGE, "agents.tool:_FailureHandlingFunctionToolInvoker")
_resumed_chain = private_name(
    _PACKAGE, "agents.run_internal.agent_runner_helpers:resolve_resumed_conversation_settings"
)
private_name(_PACKAGE, "agents.run:AgentRunner.run")
private_name(_PACKAGE, "agents.run:AgentRunner.run_streamed")
private_name(_PACKAGE, f"agents.run_internal.tool_execution:{_INVOKE}")


def wrap_runner(run: Wrap, run_streamed: Wrap, invoke: Wrap) -> None:
    """`Runner`'s three methods all end in these two, and every function tool is called through the third."""
    for owner, name, wrap in (
        (_Runner, "run", run),
        (_Runner, "run_streamed", run_streamed),
        (_execution, _INVOKE, invoke),
    ):
        setattr(owner, name, wraps(getattr(owner, name))(wrap(getattr(owner, name))))


def chain_of(input: object, options: Mapping[str, Any]) -> tuple[str | None, bool]:
    """The server's id for the conversation, if any, and whether the server keeps it."""
    settings = {name: options.get(name) for name in ("conversation_id", "previous_response_id")}
    settings["auto_previous_response_id"] = options.get("auto_previous_response_id", False)
    chain = (
        _resumed_chain(run_state=input, **settings) if isinstance(input, RunState) else [*settings.values()]
    )
    return chain[0], any(chain)


def wrap_tool(tool: FunctionTool, wrap: Callable[[Invoke], Invoke], *, vets_arguments: bool) -> None:
    """The SDK's own invoker also vets the arguments for `needs_approval`. So wrap what that calls.

    A call that fails the vetting, as when it leaves out a default, is paused without asking the tool.
    """
    invoker = tool.on_invoke_tool
    owner, name = (
        (invoker, "_invoke_tool_impl") if isinstance(invoker, _Invoker) else (tool, "on_invoke_tool")
    )
    invoke = getattr(owner, name)
    wrapped = wraps(invoke)(wrap(invoke))
    if not vets_arguments:
        vars(wrapped).pop("__agents_prepare_arguments__", None)
    setattr(owner, name, wrapped)
