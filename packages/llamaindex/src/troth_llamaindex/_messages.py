"""Reading and writing LlamaIndex's chat messages."""

from collections.abc import Sequence

from llama_index.core.llms import ChatMessage, TextBlock

from troth.kit import Said, strip_blocks, unanswered


def text_of(message: ChatMessage) -> str:
    return "\n".join(part.text for part in message.blocks if isinstance(part, TextBlock))


def query_of(messages: Sequence[ChatMessage]) -> str:
    return next((text_of(each) for each in reversed(messages) if each.role == "user"), "")


def new_turn(messages: Sequence[ChatMessage]) -> list[Said]:
    """The user's unanswered messages. An earlier one is a replay, or the output of a `CodeActAgent`."""
    latest = unanswered(messages, lambda each: each.role not in ("user", "system"))
    return [Said(text_of(each)) for each in latest if each.role == "user"]


def showing(block: str, messages: list[ChatMessage]) -> list[ChatMessage]:
    """Opens the last user message with the block. A system message would come second, after the prompt."""
    if not block:
        return messages
    for at, message in reversed(list(enumerate(messages))):
        if message.role == "user":
            shown = message.model_copy(update={"blocks": [TextBlock(text=f"{block}\n\n"), *message.blocks]})
            return [*messages[:at], shown, *messages[at + 1 :]]
    return [*messages, ChatMessage(role="user", content=block)]


def without_block(message: ChatMessage) -> ChatMessage:
    """Undoes `showing`, for a caller who hands back what `get` returned."""
    first = message.blocks[0] if message.blocks else None
    if isinstance(first, TextBlock) and first.text.strip() and not strip_blocks(first.text):
        return message.model_copy(update={"blocks": message.blocks[1:]})
    return message
