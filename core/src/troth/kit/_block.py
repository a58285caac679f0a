"""The `<memory>` tags around what a model is shown, and escaping for the text between them."""

from typing import Any

from troth._recall.rendering import WIDTH
from troth._text import escaping
from troth._text.blocks import CLOSE, OPEN, without_blocks


def block(*lines: str) -> str:
    return "\n".join((OPEN, *lines, CLOSE))


def strip_blocks(text: str) -> str:
    """Removes Troth's own output from a text. A tag with no partner, as in `#include <memory>`, stays."""
    return without_blocks(text).strip()


def quoted(value: Any) -> str:
    """A value as one line of JSON, escaped and cut short as in a recall."""
    return escaping.quoted(value, WIDTH)


def inline(text: str) -> str:
    """The same for a reason or an error, which reads better without quotation marks."""
    return quoted(" ".join(text.replace('"', "'").split())).replace('"', "")
