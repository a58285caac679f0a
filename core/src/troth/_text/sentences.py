"""Splits text into sentences, and into passages that keep lists and code whole."""

import re
from collections.abc import Iterator

Range = tuple[int, int]

_END = re.compile(r"""(?<![.!?…])[.!?…]++["'”’)\]*]*+(?=\s)|[。！？।؟]++[」”]?|\n""")
# A full stop that ends no sentence: after a title, an initial, or the number of a list's item.
_GOES_ON = re.compile(
    r"(?:\b(?:dr|mr|mrs|ms|prof|vs|approx|e\.g|i\.e)|(?-i:(?<![\w'’])[A-HJ-Z])|^\W{0,4}\d{1,3})\Z",
    re.IGNORECASE,
)
_LOOK_BACK = 10
_ITEM = r"[ \t]*+(?:[-*•]|\d{1,3}[.)])[ \t].*(?:\n|\Z)(?:[ \t]++\S.*(?:\n|\Z))*+"
_UNBROKEN = re.compile(
    rf"^[ \t]*+```(?s:.*?)(?:^[ \t]*+```.*|\Z)|^(?:{_ITEM}\n?)++|^(?:[ \t]*+\|.*(?:\n|\Z))++", re.MULTILINE
)


def sentences(text: str) -> list[Range]:
    """Where each sentence starts and ends, without the white space around it. A line break ends one."""
    return list(_sentences(text, 0, len(text)))


def passages(text: str) -> list[Range]:
    """As `sentences`, but a list, a table or a code block is one piece, with the line that introduces it."""
    found: list[Range] = []
    position = 0
    for match in _UNBROKEN.finditer(text) if "\n" in text else ():
        found += _sentences(text, position, match.start())
        start = found.pop()[0] if found and text[found[-1][1] - 1] == ":" else match.start()
        found += _trimmed(text, start, match.end())
        position = match.end()
    return [*found, *_sentences(text, position, len(text))]


def overlaps(one: Range, other: Range) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _sentences(text: str, start: int, end: int) -> Iterator[Range]:
    for match in _END.finditer(text, start, end):
        stop = match.start()
        if match[0] != "." or not _goes_on(
            text[max(start, stop - _LOOK_BACK) : stop], text[stop + 2 : stop + 20]
        ):
            yield from _trimmed(text, start, match.end())
            start = match.end()
    yield from _trimmed(text, start, end)


def _goes_on(before: str, after: str) -> bool:
    match = _GOES_ON.search(before)
    if match and match[0].isalpha() and len(match[0]) == 1:  # "J. K. Rowling", but not "Plan B. I agree."
        return before[: match.start()].rstrip().endswith(".") or after[1:2] == "." or not before[:-1].strip()
    return bool(match)


def _trimmed(text: str, start: int, end: int) -> Iterator[Range]:
    part = text[start:end]
    if bare := part.strip():
        start += len(part) - len(part.lstrip())
        yield start, start + len(bare)
