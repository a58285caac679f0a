"""Adds the memory block to a copy of LlamaIndex's messages."""

from collections.abc import Sequence

from llama_index.core.base.llms.types import ThinkingBlock
from llama_index.core.llms import ChatMessage, TextBlock

from troth.kit import Placement, strip_blocks
from troth_llamaindex._turn import is_system


def showing(messages: Sequence[ChatMessage], placement: Placement) -> list[ChatMessage]:
    shown = list(messages)
    places = [at for at, each in enumerate(messages) if not is_system(each)]
    for index, at in enumerate(places):
        shown[at] = _placed(shown[at], index, placement)
    if placement.before and not places:
        shown.append(ChatMessage(role="user", content=placement.before[0]))
    return shown


def has_block(message: ChatMessage) -> bool:
    texts = (part.text for part in message.blocks if isinstance(part, TextBlock))
    return message.role != "tool" and any(strip_blocks(text) != text.strip() for text in texts)


def without_block(message: ChatMessage, *, keep: int = 0) -> ChatMessage:
    """Undoes `showing`, leaving the first `keep` parts as they are."""
    parts = [part for at, part in enumerate(message.blocks) if at < keep or not _is_block(part)]
    return message if len(parts) == len(message.blocks) else message.model_copy(update={"blocks": parts})


def _placed(message: ChatMessage, index: int, placement: Placement) -> ChatMessage:
    parts = [part for part in message.blocks if index >= placement.thinking_from or not _is_signed(part)]
    if index in placement.before:
        parts.insert(0, TextBlock(text=f"{placement.before[index]}\n\n"))
    if index in placement.after:
        parts.append(TextBlock(text=f"\n\n{placement.after[index]}"))
    return message if parts == message.blocks else message.model_copy(update={"blocks": parts})


def _is_block(part: object) -> bool:
    return isinstance(part, TextBlock) and bool(part.text.strip()) and not strip_blocks(part.text)


def _is_signed(part: object) -> bool:
    """Whether it's Claude's signed thinking. OpenAI's reasoning items must stay in the request."""
    return isinstance(part, ThinkingBlock) and "signature" in part.additional_information
