"""Takes erased words out of text."""

import re
from collections.abc import Iterable

from troth._text.sentences import Range

MASK = "\N{FULL BLOCK}"
"""Stands in for each erased character of a message, so that offsets into it stay right."""
ERASED = "[erased]"

_MASKED = re.compile(f"{MASK}+")


def coverage(ranges: Iterable[Range], length: int) -> bytearray:
    covered = bytearray(length)
    for start, end in ranges:
        covered[start:end] = b"\1" * (end - start)
    return covered


def masked(text: str, ranges: Iterable[Range], spared: Iterable[Range] = ()) -> str:
    hide = coverage(((start, start + len(text[start:end].rstrip())) for start, end in ranges), len(text))
    keep = coverage(spared, len(text))
    return "".join(
        MASK if hidden and not kept else char for char, hidden, kept in zip(text, hide, keep, strict=True)
    )


def readable(text: str) -> str:
    return _MASKED.sub(ERASED, text)
