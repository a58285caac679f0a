"""Asking a person through ADK's tool confirmation."""

from collections.abc import Mapping

from google.adk.agents import Context

from troth.kit import Approval, ApprovalAnswer

_MARK = {"asked_by": "troth"}


def approval_of(context: Context) -> Approval | None:
    """None after the tool's own `require_confirmation`: ADK pauses once for a call."""
    confirmation = context.tool_confirmation
    if confirmation and not _troth_asked_last(context):
        return None

    def ask(question: str) -> ApprovalAnswer | None:
        if confirmation:
            details = confirmation.payload if isinstance(confirmation.payload, Mapping) else {}
            return ApprovalAnswer.of({**details, "approved": confirmation.confirmed})
        context.request_confirmation(hint=question, payload=_MARK)
        context.actions.skip_summarization = True  # or the model would be called before the person answers
        return None

    return Approval(f"{context.session.id}:{context.function_call_id}", ask)


def _troth_asked_last(context: Context) -> bool:
    """A yes to a tool's own `require_confirmation` mustn't pass for a yes to overruling its guard."""
    for event in reversed(context.session.events):
        if asked := event.actions.requested_tool_confirmations.get(context.function_call_id or ""):
            return bool(asked.payload == _MARK)
    return False
