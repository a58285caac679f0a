"""Finds a turn's user and new messages in Agent Framework."""

from agent_framework import AgentSession, Message, SessionContext

from troth.kit import Bridge, Said, User, unanswered
from troth_agent_framework._speaker import speaker_is_unknown


def user_of(bridge: Bridge, session: AgentSession | None) -> User:
    """The framework has no user id."""
    return bridge.user(session, thread=session.session_id if session else None)


def text_of(message: Message) -> str:
    """`message.text` would join the parts with a space."""
    return "\n".join(part.text for part in message.contents if part.type == "text" and part.text)


def said(message: Message) -> Said:
    """An answer to an approval request has the role "user" too, but doesn't begin a turn."""
    if message.role == "assistant":
        return Said(text_of(message), role="assistant")
    results = [part for part in message.contents if part.type.startswith("function_")]
    if message.role == "user" and (text_of(message) or not results):
        return Said(text_of(message), message.message_id)
    return Said("\n".join(str(part.result or "") for part in results), role="tool")


def query_of(context: SessionContext) -> str:
    """The user's last words. An approval has none, so they may be in the history."""
    messages = reversed(context.get_messages(include_input=True))
    return next((text for each in messages if each.role == "user" and (text := text_of(each))), "")


def new_turn(context: SessionContext, user: User) -> list[Said]:
    """The user's messages since the last reply. By custom, other agents' are user messages with a name."""
    return [
        Said(text_of(each), each.message_id, inferred=speaker_is_unknown.get())
        for each in unanswered(context.input_messages, lambda each: each.role == "assistant")
        if each.role == "user" and user.goes_by(each.author_name)
    ]


def outcome(context: SessionContext) -> list[Said]:
    """The run's tool results, and its reply unless that still waits for a tool."""
    if context.response is None or not (messages := context.response.messages):
        return []
    known = context.get_messages(include_input=True, include_response=True)
    calls = [part for each in known for part in each.contents if part.type == "function_call"]
    names = {call.call_id: call.name for call in calls}
    results = [
        Said(str(part.result or ""), role="tool", name=names.get(part.call_id))
        for each in messages
        for part in each.contents
        if part.type == "function_result" and not part.exception
    ]
    last = messages[-1]
    waits = context.response.user_input_requests or any(
        part.type == "function_call" for part in last.contents
    )
    return results if waits or last.role != "assistant" else [*results, said(last)]
