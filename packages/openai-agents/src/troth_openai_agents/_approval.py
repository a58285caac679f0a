"""Asking a person, through the SDK's tool approval. It pauses before a call, and doesn't run a denied one."""

import inspect
from collections.abc import Callable
from typing import Any

from agents import FunctionTool, RunContextWrapper, ToolApprovalItem
from agents.tool_context import ToolContext

from troth.kit import Approval, ApprovalAnswer, Bridge, User, off_loop
from troth_openai_agents._run import current, parsed, questions
from troth_openai_agents._turn import user_of

Step = Callable[[User, dict[str, Any], Approval], object]


def question_of(interruption: ToolApprovalItem) -> str | None:
    """What Troth asks about one of a result's `interruptions`. None if the pause isn't Troth's."""
    return questions.get(interruption)


def approval_of(context: ToolContext[Any], user: User) -> Approval:
    """For a call that is running. It blocks."""
    approval = Approval(context.tool_call_id, lambda question: ApprovalAnswer(True) if is_answered else None)
    # With `always_approve`, a call is approved although nobody saw Troth's question.
    is_approved = context.is_tool_approved(context.tool_name, context.tool_call_id)
    is_answered = is_approved is True and approval.was_asked(user.memory)
    return approval


def pause_to_ask(tool: FunctionTool, bridge: Bridge, *, ask: Step, decline: Step) -> None:
    """Has the tool need approval whenever `ask` puts a question."""
    own_approval, own_enabled = tool.needs_approval, tool.is_enabled

    async def needs_approval(context: RunContextWrapper[Any], arguments: dict[str, Any], id: str) -> bool:
        asked: list[str] = []
        await off_loop(ask, user_of(bridge, context.context), arguments, Approval(id, asked.append))
        if asked and (run := current.get()):
            run.asked[id] = asked[0]
        return await _setting(own_approval, context, arguments, id) or bool(asked)

    # It's the tool's one hook between a denial and the next model call.
    async def is_enabled(context: RunContextWrapper[Any], agent: Any) -> bool:
        resumed = run.resumed if (run := current.get()) else []
        for item in [each for each in resumed if each.name == tool.name]:
            if denial := _denial(context, item):
                resumed.remove(item)
                await off_loop(
                    decline, user_of(bridge, context.context), parsed(item.arguments or ""), denial
                )
        return await _setting(own_enabled, context, agent)

    tool.needs_approval, tool.is_enabled = needs_approval, is_enabled


def _denial(context: RunContextWrapper[Any], item: ToolApprovalItem) -> Approval | None:
    name, id = item.name or "", item.call_id or ""
    call: dict[str, Any] = {"tool_namespace": item.tool_namespace, "existing_pending": item}
    if context.get_approval_status(name, id, **call) is not False:
        return None
    answer = ApprovalAnswer(False, reason=context.get_rejection_message(name, id, **call))
    return Approval(id, lambda question: answer)


async def _setting(setting: Any, *arguments: Any) -> bool:
    value = setting(*arguments) if callable(setting) else setting
    return bool(await value if inspect.isawaitable(value) else value)
