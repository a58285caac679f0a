"""Loads the word lists in data/, and inflects the verbs."""

import tomllib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")


def load(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).with_name("data") / f"{name}.toml").read_text("utf-8"))


def entries(text: str) -> list[str]:
    return [entry for part in text.split(",") if (entry := part.strip())]


def _pairs(text: str) -> dict[str, list[str]]:
    return {left: right.split() for left, _, right in (entry.partition(" = ") for entry in entries(text))}


_WORDS = load("words")
_VERBS = load("verbs")


def words(*paths: str) -> frozenset[str]:
    """The lists of words.toml with these names, such as "nouns.people", as one set."""
    names = (path.split(".") for path in paths)
    return frozenset(entry for table, key in names for entry in entries(_WORDS[table][key]))


def lists_in(*tables: str) -> list[str]:
    return [f"{table}.{key}" for table in tables for key in _WORDS[table]]


def verbs(*names: str) -> frozenset[str]:
    return frozenset(entry for name in names for entry in entries(_VERBS[name]))


def verb_pairs(name: str) -> dict[str, str]:
    return {verb: word for verb, (word,) in _pairs(_VERBS[name]).items()}


class PhraseTable(Generic[T]):
    """Finds the longest known phrase at a position, in a time that doesn't grow with their number."""

    def __init__(self, meanings: Iterable[tuple[Sequence[str], T]]) -> None:
        self._meanings = {tuple(phrase): meaning for phrase, meaning in meanings if phrase}
        lengths: dict[str, set[int]] = {}
        for phrase in self._meanings:
            lengths.setdefault(phrase[0], set()).add(len(phrase))
        self._lengths = {first: sorted(sizes, reverse=True) for first, sizes in lengths.items()}

    def __bool__(self) -> bool:
        return bool(self._meanings)

    def at(self, text: Sequence[str], start: int) -> tuple[int, T] | None:
        """Where the phrase that starts here ends, and what it means."""
        for length in self._lengths.get(text[start], ()) if start < len(text) else ():
            phrase = tuple(text[start : start + length])
            if phrase in self._meanings:
                return start + len(phrase), self._meanings[phrase]
        return None

    def within(self, text: Sequence[str]) -> Iterator[tuple[int, int, T]]:
        """The start, end and meaning of each phrase, from left to right."""
        end = 0
        for start, word in enumerate(text):
            if start >= end and word in self._lengths and (found := self.at(text, start)):
                end = found[0]
                yield start, end, found[1]


def phrases(*paths: str) -> PhraseTable[str]:
    """Each entry of these lists, which means the last part of its list's name."""
    return PhraseTable((entry.split(), path.split(".")[1]) for path in paths for entry in words(path))


class Verb(NamedTuple):
    base: str
    forms: frozenset[str]
    """Of "base", "s", "past", "participle" and "ing"."""


def third_person(verb: str) -> str:
    """ "Runs" for "run". A participle stays as it is."""
    if verb.endswith("ed") or (verb in VERBS and "base" not in VERBS[verb].forms):
        return verb
    return "has" if verb == "have" else _with_s(verb)


def _y_to_i(base: str) -> str:
    return base[:-1] + "i" if base[-1] == "y" and base[-2:-1] not in "aeiou" else base


def _with_s(base: str) -> str:
    root = _y_to_i(base)
    return root + ("es" if root != base or base.endswith(("s", "sh", "ch", "x", "o")) else "s")


def _inflect(base: str, irregular: Sequence[str]) -> Iterator[tuple[str, str]]:
    yield base, "base"
    yield _with_s(base), "s"
    # Whether the last letter doubles depends on stress and on the country, so both are accepted.
    for root in (base.removesuffix("e"), base, base + base[-1]):
        yield root + "ing", "ing"
    regular = [_y_to_i(base).removesuffix("e") + "ed", base + base[-1] + "ed"]
    yield from ((form, "past") for form in irregular[:1] or regular)
    yield from ((form, "participle") for form in irregular[-1:] or regular)


def conjugate(bases: Iterable[str]) -> dict[str, Verb]:
    table: dict[str, Verb] = {}
    for base in sorted(bases):
        for word, form in _inflect(base, _IRREGULAR.get(base, ())):
            table[word] = Verb(base, table[word].forms | {form} if word in table else frozenset([form]))
    return table


_IRREGULAR = _pairs(_VERBS["irregular"])
SHORTHAND = _pairs(_WORDS["spellings"]["shorthand"])
ENDINGS = _pairs(_WORDS["spellings"]["endings"])

BE = frozenset(["am", "is", "are", "was", "were", "be", "been", "being"])
HAVE = frozenset(["have", "has", "had", "having"])
DO = frozenset(["do", "does", "did"])
AUXILIARIES = BE | HAVE | DO | words("grammar.modals")
VERBS = conjugate(
    {verb.split()[0] for verb in verbs("habit", "change", "replace", "start", "stop", "task", "other")}
    - {"up"}
) | {"upped": Verb("up", frozenset(["past", "participle"]))}

ARTICLES = words("grammar.articles")
SPEAKER = words("grammar.speaker")
SPEAKERS = words("grammar.speakers")
OTHERS = words("grammar.others")
THEIRS = words("grammar.theirs")
ANAPHORS = words("grammar.anaphors")
DETERMINERS = ARTICLES | SPEAKERS | THEIRS | {"your", "its"}
SUBJECT_PRONOUNS = frozenset(["i", "we", "you", "he", "she", "it", "they"])
PREPOSITIONS = words("grammar.prepositions") | {"of"}
PEOPLE = words("nouns.partners", "nouns.people", "nouns.pets")
WHOLES = words("nouns.wholes")

FUNCTION_WORDS = AUXILIARIES | DETERMINERS | PREPOSITIONS | ANAPHORS | {"'s", "never"}
FUNCTION_WORDS |= words("grammar.speaker", "grammar.unnameable", "grammar.conjunctions", "cues.filler")
FUNCTION_WORDS |= words("cues.also", "cues.now", "cues.still", "cues.apology", "cues.instead", "cues.ended")
COMMON_WORDS = FUNCTION_WORDS | VERBS.keys() | words("grammar.numbers", "findings.denying")
COMMON_WORDS |= words(*lists_in("cues", "nouns", "openers", "reporting", "change", "speech"))
"""Words whose capital letter, at the start of a sentence, doesn't make them a name."""
