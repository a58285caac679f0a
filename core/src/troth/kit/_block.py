"""The marks around what Troth shows a model, and keeping stored text inside them."""

import json
import re
from typing import Any

OPEN, CLOSE = "<memory>", "</memory>"

_TAG = re.compile(f"({OPEN}|{CLOSE})")
_ESCAPES = {ord(mark): f"\\u{ord(mark):04x}" for mark in "<>\x85\u2028\u2029"}


def block(*lines: str) -> str:
    return "\n".join((OPEN, *lines, CLOSE))


def strip_blocks(text: str) -> str:
    """Removes Troth's own output from a text. A tag with no partner, as in `#include <memory>`, stays."""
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
    """A value as one line of JSON, which can't close a block or start a line of its own."""
    return json.dumps(value, ensure_ascii=False, default=str).translate(_ESCAPES)


def inline(text: str) -> str:
    """The same for a name or a reason, which reads better without quotation marks."""
    return " ".join(text.split()).translate(_ESCAPES)
