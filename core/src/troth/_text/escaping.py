"""Escapes stored text for a prompt: one line, no invisible characters, and no way to open or close a tag."""

import json
import re
from functools import lru_cache
from typing import Any

_ANGLES = "<>˂˃ᐸᐳ‹›≮≯\u2329\u232a❬-❱⟨⟩⧼⧽〈〉﹤﹥＜＞"
# Controls, line breaks, bidi marks and invisible characters. The joiners stay: Persian needs them.
_UNSEEN = (
    r"\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff\ufff9-\ufffb"
    r"\U000e0000-\U000e0fff"
)
_UNSAFE = re.compile(f"[{_ANGLES}{_UNSEEN}]")
_PLAIN_NAME = re.compile(r"\w[\w.@'&+-]*(?: [\w.@'&+-]+){0,3}")
_MAX_NAME_LENGTH = 80
_CUT = "… (cut short)"

_as_json = json.JSONEncoder(ensure_ascii=False).encode


def quoted(value: Any, width: int) -> str:
    """A value as one line of JSON, cut to about `width` bytes."""
    if isinstance(value, str):
        kept = value[:width]
    elif size(shown := _escaped(value)) <= width:
        return shown
    else:
        value = _as_json(value)  # half an object would leave a quotation open, so it's quoted as text
        kept = value[:width]
    while (taken := size(shown := _escaped(kept)) - 2) > width:
        kept = kept[: len(kept) * width // taken]
    return shown if len(kept) == len(value) else shown + _CUT


@lru_cache(maxsize=1024)
def name(text: str) -> str:
    """A subject, predicate, source or tag. Only a few plain words may go without quotation marks."""
    is_plain = len(text) <= _MAX_NAME_LENGTH and _PLAIN_NAME.fullmatch(text) and not _UNSAFE.search(text)
    return text if is_plain else quoted(text, _MAX_NAME_LENGTH)


def size(text: str) -> int:
    """In bytes, which follow a model's tokens across scripts better than characters do."""
    return len(text) if text.isascii() else len(text.encode())


def _escaped(value: Any) -> str:
    return _UNSAFE.sub(_escape, _as_json(value))


def _escape(match: re.Match[str]) -> str:
    units = match[0].encode("utf-16-be").hex(" ", 2).split()
    return "".join(f"\\u{unit}" for unit in units)
