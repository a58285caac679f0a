"""The marks around what Troth shows a model, and keeping stored text inside them."""

import re
from typing import Any

from troth._recall.rendering import WIDTH
from troth._text import escaping

OPEN, CLOSE = "<memory>", "</memory>"

_TAG = re.compile(f"({OPEN}|{CLOSE})")


def block(*lines: str) -> str:
    return "\n".join((OPEN, *lines, CLOSE))


def strip_blocks(text: str) -> str:
    """Removes Troth's own output from a text. A tag with no partner, as in `#include <memory>`, stays."""
    if CLOSE not in text:
        return text.strip()
    kept: list[str] = []
    opened: list[int] = []
    for part in _TAG.split(text):
        if part == CLOSE and opened:
            del kept[opened.pop() :]
            continue
        if part == OPEN:
            opened.append(len(kept))
        kept.append(part)
    return "".join(kept).strip()


def quoted(value: Any) -> str:
    """A value as one line of JSON, escaped and cut short as in a recall."""
    return escaping.quoted(value, WIDTH)


def inline(text: str) -> str:
    """The same for a reason or an error, which reads better without quotation marks."""
    return quoted(" ".join(text.replace('"', "'").split())).replace('"', "")
