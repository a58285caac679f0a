"""Finds a checklist's values in a sentence, and whether each is negated, by trigger words as NegEx does."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from .lexicon import Lexicon, Relation
from .tokens import Phrase, words_of
from .wordlists import AUXILIARIES, PEOPLE, SUBJECT_PRONOUNS, phrases, verbs, words

Stance = Literal["affirmed", "denied", "open"]

_BEFORE = phrases(
    *("cues.unsure", "cues.unreal", "cues.future", "cues.past", "cues.ended"),
    *("findings.denying", "findings.harmless", "findings.uncertain", "findings.relatives", "findings.ending"),
)
_AFTER = phrases("findings.denied")
_STOPS = verbs("stop") & {"stop", "quit", "discontinue", "cancel", "remove"}
_RELATIVES = PEOPLE - words("nouns.carers") - {"baby", "child"}
_LINKS = AUXILIARIES | words("findings.links")
_REACH = 60
_QUOTED_WORDS = 12


class ChecklistMatch(NamedTuple):
    relation: Relation
    value: str
    stance: Stance
    quote: Phrase


def checklist_matches(sentence: Phrase, lexicon: Lexicon) -> Iterator[ChecklistMatch]:
    """Each value of a checklist that the sentence mentions."""
    places = [index for index, token in enumerate(sentence) if token.is_word]
    mentions: dict[tuple[Relation, str], ChecklistMatch] = {}
    for first, last, known in lexicon.checklists.within([sentence[index].stem for index in places]):
        start, end = places[first], places[last - 1] + 1
        if known not in mentions or mentions[known].stance != "denied":  # a heading may name what is denied
            quote = sentence[max(0, start - _QUOTED_WORDS) : end + _QUOTED_WORDS]
            mentions[known] = ChecklistMatch(*known, _stance(sentence, start, end), quote)
    yield from mentions.values()


def _stance(sentence: Phrase, start: int, end: int) -> Stance:
    if sentence[-1].word == "?":
        return "open"
    after = words_of(sentence[end : end + 8])
    skipped = next((index for index, word in enumerate(after) if word not in _LINKS), len(after))
    is_of_another = after[skipped : skipped + 2] in (["negative", "for"], ["free", "of"])
    if _AFTER.at(after, skipped) and not is_of_another:
        return "denied"
    return _scope(words_of(sentence[max(0, start - _REACH) : start + 1]))


def _scope(text: list[str]) -> Stance:
    """The stance in force at the last word. A trigger holds until something ends its scope."""
    found: Stance = "affirmed"
    index = 0
    while index < len(text) - 1:
        word = text[index]
        end, kind = _BEFORE.at(text[:-1], index) or (index + 1, "")
        starts_clause = word in (",", "and") and text[index + 1] in SUBJECT_PRONOUNS | {
            "there",
            "has",
            "with",
        }
        starts_clause |= word == ":" and text[index - 1] not in (
            "for",
            "of",
            "denies",
            "history",
            "following",
        )
        if kind in ("denying", "ended") or word.removesuffix("ped").removesuffix("d") in _STOPS:
            found = "denied"
        elif kind == "ending" or starts_clause:
            found = "affirmed"
        elif kind not in ("", "harmless") or word in _RELATIVES:
            found = "open" if found == "affirmed" else found
        index = end
    return found
