"""The part of a turn to show: all that may be seen, or if that is too long, its best passage."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence

from troth._text.escaping import size
from troth._text.redaction import MASK, readable
from troth._text.secrets import hide
from troth._text.sentences import Range, passages, sentences
from troth._text.terms import key_terms

GAP = " […] "

_MAX_SEARCHED_LENGTH = 200_000
_NEARNESS = 0.5
"""The share of a piece's score that the next piece gets, since a passage reads best unbroken."""


def best_ranges(
    text: str, hidden: Sequence[Range], weights: Mapping[str, float] | None, width: int
) -> list[Range]:
    """Ranges of about `width` bytes in all, in order. Lists and code stay whole where they fit.

    With no weights, the end is best.
    """
    if not hidden and MASK not in text and _cost(text) <= width:
        return [(0, len(text))]
    pieces = list(_pieces(text[:_MAX_SEARCHED_LENGTH].replace(MASK, "\n"), hidden, width))
    costs = [_cost(text[start:end]) + 1 for start, end in pieces]
    chosen: Sequence[int] = range(len(pieces))
    if sum(costs) > width:
        chosen = _best(
            [end if weights is None else _score(text[start:end], weights) for start, end in pieces],
            costs,
            width,
        )
    ranges: list[Range] = []
    for start, end in map(pieces.__getitem__, chosen):
        if ranges and not text[ranges[-1][1] : start].strip():
            start = ranges.pop()[0]
        ranges.append((start, end))
    return ranges


def excerpt(text: str, ranges: Sequence[Range], secrets: Sequence[Range]) -> str:
    def part(start: int, end: int) -> str:
        inside = [
            (max(first, start) - start, last - start)
            for first, last in secrets
            if first < end and start < last
        ]
        return readable(hide(text[start:end], inside) if inside else text[start:end])

    return GAP.join(part(*span) for span in ranges).strip()


def _best(scores: list[float], costs: list[int], width: int) -> list[int]:
    """The indexes of the best pieces that fit. If none matches the query, the first ones."""
    spread = list(scores)
    for index in range(1, len(spread)):
        spread[index] += _NEARNESS * spread[index - 1]
    for index in range(len(spread) - 1):
        spread[index] += _NEARNESS / 2 * scores[index + 1]
    best = max(range(len(scores)), key=scores.__getitem__)
    chosen: set[int] = set()
    for index in [best, *sorted(range(len(spread)), key=lambda index: -spread[index])]:
        cost = costs[index] + (
            len(GAP.encode()) if chosen and chosen.isdisjoint((index - 1, index + 1)) else 0
        )
        if index not in chosen and (cost <= width or not chosen):
            chosen.add(index)
            width -= cost
        elif index not in chosen and not spread[index]:
            break
    return sorted(chosen)


def _pieces(text: str, hidden: Sequence[Range], width: int) -> Iterator[Range]:
    """Passages. One that is too long, or has a sentence left out, breaks into its lines and then further."""

    def has_hidden(start: int, end: int) -> bool:
        index = bisect_left(hidden, (end,)) - 1
        return index >= 0 and hidden[index][1] > start

    def split(start: int, end: int, level: int) -> Iterator[Range]:
        part, is_hidden = text[start:end], has_hidden(start, end)
        if not is_hidden and _cost(part) < width:
            yield start, end
        elif level < 2:
            for first, last in _lines(part) if level == 0 else sentences(part):
                yield from split(start + first, start + last, level + 1)
        elif not is_hidden:
            step = max(1, width * len(part) // _cost(part) // 2)
            yield from ((first, min(end, first + step)) for first in range(start, end, step))

    for start, end in passages(text):
        yield from split(start, end, 0)


def _lines(text: str) -> Iterator[Range]:
    start = 0
    for line in text.split("\n"):
        if line.strip():
            yield start, start + len(line.rstrip())
        start += len(line) + 1


def _score(text: str, weights: Mapping[str, float]) -> float:
    return sum(weights[term] for term in weights.keys() & key_terms(text)) if weights else 0


def _cost(text: str) -> int:
    """An estimate of its size in bytes after escaping."""
    return size(text) + text.count("\n") + text.count('"') + 5 * (text.count("<") + text.count(">"))
