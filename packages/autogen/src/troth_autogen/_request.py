"""Adds the memory block to a copy of AutoGen's messages. They hold no signed thinking."""

from collections.abc import Sequence

from autogen_core.models import FunctionExecutionResultMessage, LLMMessage, SystemMessage, UserMessage

from troth.kit import Placement, Said
from troth_autogen._turn import BLOCK_SOURCE, said


class Prompt:
    """The messages that a model context gives for one model call."""

    def __init__(self, messages: Sequence[LLMMessage], query: str) -> None:
        self._messages = list(messages)
        self._places = [at for at, each in enumerate(messages) if not isinstance(each, SystemMessage)]
        self.said: list[Said] = [said(messages[at]) for at in self._places]
        starts = [index for index, each in enumerate(self.said) if each.role == "user"]
        if starts:
            self.said[starts[-1]] = Said(query)  # in a team, the newest message may be another agent's
        else:  # a window has dropped the question, so the block needs a message of its own
            self._messages.insert(0, UserMessage(content="", source=BLOCK_SOURCE))
            self._places = [0, *(at + 1 for at in self._places)]
            self.said.insert(0, Said(query))

    def messages(self, placement: Placement) -> list[LLMMessage]:
        messages = list(self._messages)
        for index in {*placement.before, *placement.after}:
            messages[self._places[index]] = _placed(messages[self._places[index]], index, placement)
        return [each for each in messages if each.content or getattr(each, "source", "") != BLOCK_SOURCE]


def _placed(message: LLMMessage, index: int, placement: Placement) -> LLMMessage:
    content: object
    if isinstance(message.content, str):
        content = placement.text(index, message.content)
    elif isinstance(message, FunctionExecutionResultMessage):
        *others, last = message.content
        content = [*others, last.model_copy(update={"content": placement.text(index, last.content)})]
    elif isinstance(message, UserMessage):
        content = [placement.before[index], *message.content]
    else:  # tool calls, whose results will carry the news
        return message
    return message.model_copy(update={"content": content})
