"""Takes erased words out of text. It errs on the side of removing too much."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from troth._model.names import fold, value_text

MASK = "\N{FULL BLOCK}"
"""Stands in for each erased character of a message, so that offsets into it stay right."""
ERASED = "[erased]"

Range = tuple[int, int]

_MASKED = re.compile(f"{MASK}+")
_SENTENCE_END = re.compile(r"[.!?]+\s+|[\n。！？]+")
_TOKEN = re.compile(r"[a-z0-9]+|[^\W_]")


class Terms:
    """Phrases to erase. They match whatever the case, and whatever stands between their words."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_first_token: dict[str, set[tuple[str, ...]]] = {}
        self._symbols: set[str] = set()
        for phrase in phrases:
            if tokens := _tokens(phrase):
                self._by_first_token.setdefault(tokens[0], set()).add(tokens)
            elif phrase.strip():
                self._symbols.add(phrase.strip())
        self._lengths = {first: {*map(len, phrases)} for first, phrases in self._by_first_token.items()}

    def occur_in(self, text: str) -> bool:
        return any(self._hits(_tokens(text))) or any(symbol in text for symbol in self._symbols)

    def tainted(self, text: str, also: Sequence[Range] = ()) -> list[Range]:
        """The sentences that hold a term, or a part of one, or that overlap one of the given ranges."""
        ends = [match.end() for match in _SENTENCE_END.finditer(text)]
        sentences = [
            (start, end) for start, end in zip([0, *ends], [*ends, len(text)], strict=True) if start < end
        ]
        tokens = [(token, sentence) for sentence in sentences for token in _tokens(text[slice(*sentence)])]
        hit = {
            sentence
            for start, end in self._hits(tuple(token for token, _ in tokens))
            for _, sentence in tokens[start:end]
        }
        covered = coverage(also, len(text))
        return [
            (start, end)
            for start, end in sentences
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

    def _hits(self, tokens: tuple[str, ...]) -> Iterator[Range]:
        for start, token in enumerate(tokens):
            for length in self._lengths.get(token, ()):
                if tokens[start : start + length] in self._by_first_token[token]:
                    yield start, start + length


def phrases_of(value: Any) -> Iterator[str]:
    """The ways in which a text could repeat a value. True and false say nothing by themselves."""
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from phrases_of(part)
    elif value is not None and not isinstance(value, bool):
        yield value_text(value)
        if isinstance(value, int):
            yield f"{value:,}"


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


def _tokens(text: str) -> tuple[str, ...]:
    """Words in the Latin alphabet, and single letters otherwise, since some scripts have no spaces."""
    return tuple(_TOKEN.findall(fold(text)))
