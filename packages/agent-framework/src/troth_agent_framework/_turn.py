"""Whose turn it is in Agent Framework, and which words are theirs."""

from agent_framework import AgentSession, Message, SessionContext

from troth.kit import Bridge, Said, User, caller, unanswered


def user_of(bridge: Bridge, session: AgentSession | None) -> User:
    """The framework has no user id."""
    return bridge.user(session)


def text_of(message: Message) -> str:
    """`message.text` would join the parts with a space."""
    return "\n".join(part.text for part in message.contents if part.type == "text" and part.text)


def query_of(context: SessionContext) -> str:
    """The user's last words. An approval has none, so they may be in the history."""
    messages = reversed(context.get_messages(include_input=True))
    return next((text for each in messages if each.role == "user" and (text := text_of(each))), "")


def new_turn(context: SessionContext, user: User) -> list[Said]:
    """The user's messages since the last reply. By custom, other agents' are user messages with a name."""
    if caller("agent_framework._tools") is not None:  # inside another agent's tool, a model wrote them
        return []
    return [
        Said(text_of(each), each.message_id)
        for each in unanswered(context.input_messages, lambda each: each.role == "assistant")
        if each.role == "user" and user.goes_by(each.author_name)
    ]
