"""Where the block goes in a model's request. Providers' rules decide that, so it's decided once, here.

A prompt cache matches on a prefix, so the block goes with the newest user turn. Claude refuses a thinking
block once anything before it has changed, so within a turn nothing that was sent may change.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from troth._text.blocks import CLOSE, OPEN, PREAMBLE
from troth.kit._messages import Said, digest

NEWS = "Memory has changed. This replaces every earlier memory block: rely on nothing that only those say."
EMPTY = f"{OPEN}\n{PREAMBLE}\nNothing is known.\n{CLOSE}"

_OPEN_TURNS = 4096
_IDLE_SECONDS = 600  # after a longer pause the old block, which may hold erased text, isn't sent again


@dataclass(frozen=True)
class Placement:
    """What to change in a copy of the request. A number is an index into its messages."""

    before: Mapping[int, str] = field(default_factory=dict)
    """Text to put at the start of a message: the block, on the newest user turn."""
    after: Mapping[int, str] = field(default_factory=dict)
    """Text to put at the end of a message: what has changed since the turn began."""
    thinking_from: int = 0
    """Leave out the signed thinking of the messages before this one. It was made with another block."""
    instructions: str = ""
    """Text to add to the request's `instructions`, where the server keeps the conversation."""

    def text(self, index: int, text: str) -> str:
        """The text to send for a message whose content is one string."""
        return "\n\n".join(filter(None, (self.before.get(index), text, self.after.get(index))))

    def with_instructions(self, given: str | None) -> str:
        """The request's own `instructions`, followed by the block."""
        return "\n\n".join(filter(None, (given, self.instructions)))


@dataclass(frozen=True)
class _Sent:
    """The blocks sent so far in one turn, by step: the number of messages after the user's."""

    first_step: int
    blocks: Mapping[int, str]
    time: float


def turn_start(messages: Sequence[Said]) -> int:
    """The index of the newest user turn, or -1."""
    return next((at for at in reversed(range(len(messages))) if messages[at].role == "user"), -1)


class OpenTurns:
    """The blocks that each recent turn was sent. A turn that isn't here starts afresh, without thinking."""

    def __init__(self) -> None:
        self._turns: OrderedDict[str, _Sent] = OrderedDict()
        self._lock = threading.Lock()

    def place(self, block: str, messages: Sequence[Said], conversation: object) -> Placement:
        start = turn_start(messages)
        if start < 0:  # no user turn to attach the block to
            return Placement({0: block} if block else {}, thinking_from=len(messages))
        step, now = len(messages) - 1 - start, time.monotonic()
        key = digest(conversation, messages[start].id or start, messages[start].text)
        with self._lock:
            while self._turns and (
                len(self._turns) > _OPEN_TURNS or next(iter(self._turns.values())).time < now - _IDLE_SECONDS
            ):
                self._turns.popitem(last=False)
            sent = self._turns.pop(key, None)
            first_step = sent.first_step if sent and sent.first_step < step else step
            # A retry or a replay discards the blocks sent from this step on.
            blocks = {at: text for at, text in sent.blocks.items() if at < step} if sent else {}
            if not blocks or blocks[max(blocks)] != block:
                blocks[step] = block
            self._turns[key] = _Sent(first_step, blocks, now)
        first = blocks[first_step]
        return Placement(
            {start: first} if first else {},
            {start + at: as_news(text) for at, text in blocks.items() if at != first_step},
            start + first_step + 1,
        )


def as_news(block: str) -> str:
    """A block that overrides the ones that were sent earlier in the turn."""
    return (block or EMPTY).replace(f"\n{CLOSE}", f"\n{NEWS}\n{CLOSE}")
