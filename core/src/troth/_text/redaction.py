"""Takes erased words out of text. It errs on the side of removing too much."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from troth._model.names import value_text
from troth._text.matching import Phrases, forms
from troth._text.sentences import Range, sentences

MASK = "\N{FULL BLOCK}"
"""Stands in for each erased character of a message, so that offsets into it stay right."""
ERASED = "[erased]"

_MASKED = re.compile(f"{MASK}+")


class Terms:
    """Phrases to erase, found as recall finds them."""

    def __init__(self, phrases: Collection[str]) -> None:
        self._phrases = Phrases(phrases)
        self._symbols = {phrase.strip() for phrase in phrases if phrase.strip() and not forms(phrase)}

    def occur_in(self, text: str) -> bool:
        return any(self._phrases.find(forms(text))) or any(symbol in text for symbol in self._symbols)

    def tainted(self, text: str, also: Sequence[Range] = ()) -> list[Range]:
        """The sentences that hold a term, or a part of one, or that overlap one of the given ranges."""
        if not (self._phrases or self._symbols or also):
            return []
        spans = sentences(text)
        placed = [(form, span) for span in spans for form in forms(text[slice(*span)])]
        found = self._phrases.find([form for form, _ in placed])
        hit = {span for start, end in found for _, span in placed[start:end]}
        covered = coverage(also, len(text))
        return [
            (start, end)
            for start, end in spans
            if (start, end) in hit
            or any(covered[start:end])
            or any(symbol in text[start:end] for symbol in self._symbols)
        ]

    def scrub(self, value: Any) -> Any:
        """A JSON value without the sentences that hold a term."""
        if isinstance(value, str):
            return readable(masked(value, tainted)) if (tainted := self.tainted(value)) else value
        if isinstance(value, dict):
            return {key: self.scrub(part) for key, part in value.items()}
        return [self.scrub(part) for part in value] if isinstance(value, list) else value


def phrases_of(value: Any) -> Iterator[str]:
    """The ways in which a text could repeat a value. True and false say nothing by themselves."""
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from phrases_of(part)
    elif value is not None and not isinstance(value, bool):
        yield value_text(value)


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
