"""The private names of Agno that the adapter uses, checked at import."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from agno.models.base import Model
from agno.tools import FunctionCall

from troth.kit import private_name

RUN_CONTEXT = "_agno_run_context"  # Agno fills it in, and no tool's own argument has this name

SET_UP = ("agno.agent._init:set_learning_machine", "agno.team._init:_set_learning_machine")
START = (
    "agno.agent._messages:get_run_messages",
    "agno.team._messages:_get_run_messages",
)
ASTART = (
    "agno.agent._messages:aget_run_messages",
    "agno.team._messages:_aget_run_messages",
)
CONTINUE = (
    "agno.agent._messages:_build_continue_run_messages",
    "agno.team._run:_build_continue_run_messages",
)
CALL = ("agno.models.base:Model._process_model_response",)
ACALL = ("agno.models.base:Model._aprocess_model_response",)
STREAM = ("agno.models.base:Model.process_response_stream",)
ASTREAM = ("agno.models.base:Model.aprocess_response_stream",)
TOOL = ("agno.tools:FunctionCall.execute",)
ATOOL = ("agno.tools:FunctionCall.aexecute",)
STEP = tuple(f"agno.workflow.step:Step.{name}" for name in ("execute", "execute_stream", "aexecute_stream"))
ASTEP = ("agno.workflow.step:Step.aexecute",)

for _name in (
    *(*SET_UP, *START, *ASTART, *CONTINUE, *CALL, *ACALL, *STREAM, *ASTREAM, *TOOL, *ATOOL, *STEP, *ASTEP),
    "agno.tools:Function._run_context",
):
    private_name("agno", _name)


def patch(names: tuple[str, ...], wrap: Callable[[Any], Callable[..., Any]]) -> None:
    """Replaces each of these functions with what `wrap` makes of it."""
    for name in names:
        module, _, path = name.partition(":")
        owner, _, attribute = path.rpartition(".")
        stock = private_name("agno", name)
        setattr(private_name("agno", f"{module}:{owner}"), attribute, wraps(stock)(wrap(stock)))


def user_id_of(call: FunctionCall) -> str | None:
    context = call.function._run_context
    return context.user_id if context else None


def chains_responses(model: Model) -> bool:
    """Whether it chains OpenAI responses. The `openai` package is optional, so names are checked on use."""
    if not hasattr(model, "use_previous_response_id"):
        return False
    responses: Any = model
    for name in ("_using_reasoning_model", "_chains_responses"):
        private_name("agno", f"agno.models.openai:OpenAIResponses.{name}")
    is_pinned = {"previous_response_id", "conversation"} & set(responses.request_params or ())
    return bool(is_pinned or (responses._using_reasoning_model() and responses._chains_responses()))
