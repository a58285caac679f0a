"""Decides which words, of those that gave no claim, are worth keeping as a note."""

from .clauses import SMALL_TALK, Clause
from .lexicon import Lexicon
from .predicates import ALTERING
from .tokens import content, words_of
from .values import is_number
from .vocabulary import SPEAKERS, words

_QUESTION_ENDINGS = tuple(words("grammar.question_endings"))
_LONG_REQUEST = 12


def may_state(clause: Clause, lexicon: Lexicon) -> bool:
    """False for small talk, and for a question or a task with no fact buried in it."""
    if clause.cues & {"asked", "task"}:
        return requests_a_change(clause) or _buries_a_fact(clause, lexicon)
    if clause.tokens[-1].word.endswith(_QUESTION_ENDINGS):
        return False
    has_substance = content(token for token in clause.words if token.word not in SMALL_TALK) - SMALL_TALK
    has_name = any(token.named and not token.text.isupper() for token in clause.words[1:])
    return bool(has_substance or has_name or clause.cues & {"correction", "ended"})


def requests_a_change(clause: Clause) -> bool:
    """ "Can you update my address?" asks, and tells that the address has changed."""
    text = words_of(clause.tokens)
    return "you" in text[:3] and not ALTERING.isdisjoint(text[:6]) and not SPEAKERS.isdisjoint(text)


def _buries_a_fact(clause: Clause, lexicon: Lexicon) -> bool:
    """It speaks of the speaker, and at length or with a name, a number or a known thing."""
    text = words_of(clause.tokens)
    if clause.link in ("which", "who", "where", "when", "while") and text[0] in ("i", "we"):
        return True
    own = (
        index for index, word in enumerate(text) if word in SPEAKERS or (word in ("i", "we") and index > 2)
    )
    rest = clause.tokens[next(own, len(text)) :]
    is_specific = any(token.named or is_number(token) for token in rest) or any(lexicon.kinds(rest))
    return is_specific or (bool(rest) and len(text) >= _LONG_REQUEST)
