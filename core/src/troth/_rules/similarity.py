"""Guesses at which names, and which failures, are really the same. Only `inspect` uses them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

_SAME_FAILURE = 0.6  # the share of their words that two failures have in common
_RECENT_KINDS = 50
_MAX_FAMILY_SIZE = 10
_MIN_MISSPELLING_CHARS = 5


def look_alike_pairs(names: Iterable[str]) -> list[tuple[str, str]]:
    """Names with the same words, or one word more, or one letter apart: home_city and city."""
    known = set(names)
    families: dict[tuple[str, ...], set[str]] = defaultdict(set)
    pairs = set()
    for name in known:
        parts = name.split("_")
        families[("words", *sorted(part.removesuffix("s") for part in parts))].add(name)
        for index in range(len(parts)):
            shorter = "_".join(parts[:index] + parts[index + 1 :])
            if shorter in known and not parts[index].isdigit():
                pairs.add((shorter, name))
        if len(name) >= _MIN_MISSPELLING_CHARS:
            for index, letter in enumerate([*name, "x"]):
                if not letter.isdigit():  # line_1 and line_2 differ on purpose
                    families[("letters", name[:index] + name[index + 1 :])].add(name)
    for family in families.values():
        if len(family) <= _MAX_FAMILY_SIZE:
            pairs.update(combinations(family, 2))
    return sorted({(min(pair), max(pair)) for pair in pairs})


def same_failures(failures: Sequence[tuple[Sequence[str], Sequence[str]]]) -> list[list[int]]:
    """Groups failures, each given as its words and its tags, by index. Equal tags halve the threshold."""
    kinds: list[tuple[set[str], set[str], list[int]]] = []
    for index, (all_words, tags) in enumerate(failures):
        words = {word for word in all_words if word.isalpha()}
        for first_words, first_tags, indexes in kinds[-_RECENT_KINDS:]:
            threshold = _SAME_FAILURE / 2 if tags and first_tags == set(tags) else _SAME_FAILURE
            if len(words & first_words) >= threshold * len(words | first_words):
                indexes.append(index)
                break
        else:
            kinds.append((words, set(tags), [index]))
    return [indexes for _, _, indexes in kinds]
