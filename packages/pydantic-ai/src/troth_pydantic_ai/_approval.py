"""Asking a person, through Pydantic AI's deferred tool calls."""

import inspect
from collections.abc import Callable
from typing import Any

import pydantic_ai
from pydantic_ai import ApprovalRequired, RunContext
from pydantic_ai.messages import ModelRequest, ModelResponse, ToolCallPart, ToolReturnPart
from pydantic_ai.tools import ToolDefinition

from troth.kit import Approval, ApprovalAnswer, Bridge, User, off_loop, unanswered
from troth_pydantic_ai._compat import approver
from troth_pydantic_ai._turn import user_of

Decline = Callable[[User, dict[str, Any], Approval], None]


async def approval_of(ctx: RunContext[Any], user: User) -> Approval:
    def ask(question: str) -> ApprovalAnswer | None:
        if not is_answered:
            raise ApprovalRequired({"question": question})
        return ApprovalAnswer.of({"approved": True, "by": approver(ctx)}) or ApprovalAnswer(True)

    approval = Approval(_id(ctx, ctx.tool_call_id), ask)
    # A call may have been approved for `requires_approval`, by a person who never saw Troth's question.
    is_answered = ctx.tool_call_approved and await off_loop(approval.was_asked, user.memory)
    return approval


def watch_denials(tool: pydantic_ai.Tool[Any], bridge: Bridge, decline: Decline) -> None:
    """A denied call isn't run again. So look for its result in `prepare`, which precedes each request."""
    own: Any = tool.prepare

    async def prepare(ctx: RunContext[Any], definition: ToolDefinition) -> ToolDefinition | None:
        for request in unanswered(ctx.messages, lambda each: not isinstance(each, ModelRequest)):
            for part in request.parts:
                if isinstance(part, ToolReturnPart) and part.outcome == "denied":
                    await take(ctx, part)
        prepared = own(ctx, definition) if own else definition
        result: ToolDefinition | None = await prepared if inspect.isawaitable(prepared) else prepared
        return result

    async def take(ctx: RunContext[Any], denial: ToolReturnPart) -> None:
        if denial.tool_name == tool.name and (calls := _calls(ctx, denial.tool_call_id)):
            answer = ApprovalAnswer.of(
                {"approved": False, "by": denial.answered_by, "reason": denial.content}
            )
            approval = Approval(
                _id(ctx, denial.tool_call_id), lambda question: answer or ApprovalAnswer(False)
            )
            await off_loop(decline, user_of(bridge, ctx), calls[-1].args_as_dict(), approval)

    tool.prepare = prepare


def _calls(ctx: RunContext[Any], id: str | None) -> list[ToolCallPart]:
    responses = (each for each in ctx.messages if isinstance(each, ModelResponse))
    return [call for response in responses for call in response.tool_calls if call.tool_call_id == id]


def _id(ctx: RunContext[Any], call_id: str | None) -> str:
    """Some servers give every call the same id."""
    return f"{ctx.conversation_id} {call_id} {len(_calls(ctx, call_id))}"
