"""Finds a turn's user and new messages in AutoGen."""

from collections.abc import Sequence
from itertools import dropwhile, takewhile

from autogen_core.model_context import ChatCompletionContext
from autogen_core.models import AssistantMessage, FunctionExecutionResultMessage, LLMMessage, UserMessage

from troth.kit import Bridge, Said, User, unanswered

BLOCK_SOURCE = "troth_memory"


def user_of(bridge: Bridge, context: ChatCompletionContext | None = None, thread: str | None = None) -> User:
    """AutoGen has no user id, and gives a context only to `update_context`."""
    return bridge.user(context, thread=thread)


def unseen(messages: Sequence[LLMMessage]) -> list[LLMMessage]:
    """What came since the agent last spoke. In an older saved state, a block marks a turn that failed."""
    return unanswered(messages, lambda each: isinstance(each, AssistantMessage) or is_block(each))


def new_turn(messages: Sequence[LLMMessage], user: User) -> list[Said]:
    """The user's last unbroken run of messages. In a team, others may have spoken since."""
    since_theirs = dropwhile(lambda each: not is_from(user, each), reversed(messages))
    return [said(each) for each in takewhile(lambda each: is_from(user, each), since_theirs)][::-1]


def is_block(message: LLMMessage) -> bool:
    return isinstance(message, UserMessage) and message.source == BLOCK_SOURCE


def is_from(user: User, message: LLMMessage) -> bool:
    """In a team, the other agents' words are user messages too, under their names."""
    return isinstance(message, UserMessage) and (
        message.source == "user_proxy" or user.goes_by(message.source)
    )


def said(message: LLMMessage) -> Said:
    if isinstance(message, FunctionExecutionResultMessage):
        return results(message)[-1] if message.content else Said("", role="tool")
    parts = [message.content] if isinstance(message.content, str) else message.content
    text = "\n".join(part for part in parts if isinstance(part, str))
    if isinstance(message, AssistantMessage):
        return Said(text, role="assistant", name=message.source)
    return Said(text)


def results(message: FunctionExecutionResultMessage) -> list[Said]:
    return [Said(each.content, role="tool", name=each.name) for each in message.content]
