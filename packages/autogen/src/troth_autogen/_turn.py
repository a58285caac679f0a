"""Whose turn it is in AutoGen, and which words are theirs."""

from itertools import dropwhile, takewhile
from typing import Any

from autogen_core.model_context import ChatCompletionContext

from troth.kit import Bridge, Said, User, caller, unanswered

Message = dict[str, Any]
"""As a model context saves it."""

BLOCK_SOURCE = "troth_memory"


def user_of(bridge: Bridge, context: ChatCompletionContext | None = None) -> User:
    """AutoGen has no user id, and gives a context only to `update_context`."""
    return bridge.user(context)


def unseen(messages: list[Message]) -> list[Message]:
    """What came since the agent last spoke. A block marks how far a turn got that then failed."""
    return unanswered(messages, lambda each: each["type"] == "AssistantMessage" or is_block(each))


def new_turn(messages: list[Message], user: User) -> list[Said]:
    """The user's last unbroken run of messages. In a team, others may have spoken since."""
    since_theirs = dropwhile(lambda each: not is_from(user, each), reversed(messages))
    return [Said(text_of(each)) for each in takewhile(lambda each: is_from(user, each), since_theirs)][::-1]


def runs_as_a_tool() -> bool:
    """There a model wrote the task, though AutoGen calls it the user's."""
    return caller("autogen_core.tools._base") is not None


def is_block(message: Message) -> bool:
    return message.get("source") == BLOCK_SOURCE


def is_from(user: User, message: Message) -> bool:
    """In a team, the other agents' words are user messages too, under their names."""
    name = message.get("source")
    return message["type"] == "UserMessage" and (name == "user_proxy" or user.goes_by(name))


def text_of(message: Message) -> str:
    content = message["content"]
    return (
        content if isinstance(content, str) else "\n".join(part for part in content if isinstance(part, str))
    )
