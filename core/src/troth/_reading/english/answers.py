"""Puts a short answer and the assistant's question together as one statement, for the rules to read.

"Are you still taking warfarin?" and "No." become "I am no longer taking warfarin".
"""

from typing import NamedTuple

from .clauses import QUESTION_WORDS, SMALL_TALK
from .lexicon import Lexicon, Relation
from .sentences import sentences
from .tokens import Phrase, Token, content, text_of, words_of
from .values import is_name, name_at, shape, value_of
from .wordlists import AUXILIARIES, DO, PREPOSITIONS, SUBJECT_PRONOUNS, VERBS, phrases, words

_REPLIES = phrases("answers.yes", "answers.no", "answers.perhaps_not")
_EXCEPT = phrases("answers.exceptions")
_ECHOES = words("answers.echoes") | AUXILIARIES | SUBJECT_PRONOUNS
_OFFERS = words("answers.offers")
_SWAPPED = {"you": "I", "your": "my", "yourself": "myself"}
_OPENINGS = AUXILIARIES | QUESTION_WORDS | {"any", "still", "you", "your"}
_BREAKS = frozenset([",", ":", "-", "—", "and", "so"])
_LONGEST = 30
_MAX_TURN_LENGTH = 1500


class Restatement(NamedTuple):
    text: str
    is_sure: bool = True


def questions_in(turn: str | None) -> list[Phrase]:
    """The turn's questions, each from its question word on. Offers of help are left out."""
    found = []
    for sentence in sentences(turn[-_MAX_TURN_LENGTH:]) if turn and "?" in turn else ():
        text = words_of(sentence)
        if "?" in text[-3:] and len(text) <= _LONGEST and _OFFERS.isdisjoint(text):
            breaks = (at for at in range(len(text)) if not at or text[at - 1] in _BREAKS)
            start = next((at for at in breaks if text[at] in _OPENINGS), 0)
            found.append(sentence[start : text.index("?", start)])
    return [question for question in found if question]


def restate(
    questions: list[Phrase], answer: Phrase, lexicon: Lexicon, *, is_first: bool
) -> Restatement | None:
    """The answer as a full statement, if it is one. A later sentence of it may only add to a list."""
    question, text = questions[-1], [token.word for token in answer if token.is_word]
    if answer[-1].word == "?" or answer[0].quoted or {"not", "i"} & set(words_of(question)):
        return None
    if not (is_first or _list_asked_for(_before_purpose(question), lexicon)):
        return None
    if exception := _after_none_except(answer):
        return Restatement(value) if (value := _completed(question, exception, lexicon)) else None
    end, reply = _REPLIES.at(words_of(answer), 0) or (0, "")
    is_apart = end == len(answer) or not answer[end].is_word or answer[end].word in SUBJECT_PRONOUNS
    is_plain = set(text[end:]) <= _ECHOES and len(questions) == 1
    if reply == "yes" and text[0] != "i" and (value := _completed(question, answer[end:], lexicon)):
        return Restatement(value)  # "Any allergies?" "Yes, latex."
    if not (reply and (is_apart or is_plain)):
        return Restatement(value) if (value := _completed(question, answer, lexicon)) else None
    parts = _split_question(question, lexicon)
    if parts is None or not is_first or {"any", "or", "anything"} & set(words_of(question)):
        return None
    subject, verb, rest = parts
    if reply == "yes":
        is_agreed = is_plain or (text[end : end + 1] == ["and"] and len(questions) == 1)
        return (
            Restatement(f"{subject} {verb} {in_first_person(rest)}")
            if is_agreed and "not" not in text
            else None
        )
    denial = "no longer" if "still" in words_of(question) else "not" if verb else "do not"
    rest = [token for token in rest if token.word != "still"]
    return Restatement(
        f"{subject} {verb} {denial} {in_first_person(rest)}", is_sure=is_plain and reply == "no"
    )


def _after_none_except(answer: Phrase) -> Phrase:
    """ "Latex" in "none, except latex" and in "nothing besides the latex that I mentioned"."""
    text = words_of(answer)
    start, _ = _EXCEPT.at(text, 1 + (text[1:2] == [","])) or (0, "")
    is_exception = start and text[0] in ("no", "none", "nothing")
    return answer[start : text.index("that") if "that" in text else None] if is_exception else ()


def _split_question(question: Phrase, lexicon: Lexicon) -> tuple[str, str, Phrase] | None:
    """The subject, the auxiliary and the rest of a question that takes yes or no."""
    text = words_of(question)
    if len(text) > 1 and text[0] == "still":
        return "I", "" if text[1] in VERBS and not text[1].endswith("ing") else "am", question
    if len(text) > 2 and text[0] == "you":
        return ("I", "am", question[2:]) if text[1] == "are" else ("I", "", question[1:])
    if len(text) < 3 or text[0] not in ("is", "are", "do", "does", "have", "has"):
        return None
    if text[1] in SUBJECT_PRONOUNS:
        end = 2
    elif "still" in text:
        end = text.index("still")
    else:
        named = (cut for cut in range(min(len(text), 5), 2, -1) if lexicon.named(question[2:cut]))
        end = next(named, 0) if text[1] == "your" else 1 + len(name_at(question, 1))
    verb = "" if text[0] == "do" else "am" if text[:2] == ["are", "you"] else text[0]
    return (in_first_person(question[1:end]), verb, question[end:]) if end > 1 else None


def _completed(question: Phrase, answer: Phrase, lexicon: Lexicon) -> str | None:
    """The statement, if the question asks for a value and the answer is one."""
    question, answer = _before_purpose(question), _bare_value(answer, lexicon)
    text, value = words_of(question), text_of(answer)
    if not answer:
        return None
    is_open = text[0] in QUESTION_WORDS
    if text[0] == "your" or (text[0] in ("what", "who", "when") and text[1:2] in (["is"], ["are"])):
        start = 0 if text[0] == "your" else 2
        if text[start : start + 1] != ["you"] and "or" not in text:
            return f"{in_first_person(question[start:])} is {value}"
    if (is_open or {"any", "anything", "what"} & set(text)) and (slot := _list_asked_for(question, lexicon)):
        return f"my {slot.predicate.replace('_', ' ')} is {value}"
    if is_open and len(text) > 3 and text[1] in DO - {"did"} | {"are"} and text[2] == "you":
        verb, rest = "am" if text[1] == "are" else "", question[3:]
        if text[0] == "where" and rest[-1].word not in PREPOSITIONS and answer[0].word not in PREPOSITIONS:
            value = f"{'at' if rest[0].stem in ('work', 'study') or value[0].isdigit() else 'in'} {value}"
        if text[0] in ("what", "where", "who") and len(content(rest)) == 1:
            return f"I {verb} {in_first_person(rest)} {value}"
    return f"I am {value}" if text == ["how", "old", "are", "you"] else None


def _list_asked_for(question: Phrase, lexicon: Lexicon) -> Relation | None:
    """The list that a question asks for. In "Which drugs are you allergic to?" the cue decides."""
    stems = [token.stem for token in question]
    cued = [(at, *found) for at in range(len(stems)) if (found := lexicon.cued(stems[at:])) and found[0] > 1]
    named = [(at, 1, slot) for at in range(len(stems)) if (slot := lexicon.named(question[at : at + 1]))]
    lists = [one for one in cued + named if one[2].many]
    if not lists or (lists[0] in named and len({slot for _, _, slot in lists}) > 1 and "to" not in stems):
        return lexicon.named(question[stems.index("any") + 1 :][:2]) if "any" in stems else None
    at, length, slot = lists[0]
    is_qualified = stems[at + length - 1] == "to" or stems[at + length : at + length + 1] == ["to"]
    others = [*question[:at], *(() if is_qualified else question[at + length :])]
    is_of_now = {"did", "was", "were", "had", "will", "would", "should", "he", "she"}.isdisjoint(
        words_of(others)
    )
    return (
        slot if is_of_now and content(others) <= _ECHOES | {question[one[0]].stem for one in lists} else None
    )


def _bare_value(answer: Phrase, lexicon: Lexicon) -> Phrase:
    """Without "it's" before it. Empty unless it is a name, a number, a known thing or one plain word."""
    while answer and (not answer[0].is_word or (answer[0].word in _ECHOES and not answer[0].named)):
        if answer[0].word in ("i", "we", "not", "was"):
            return ()
        if answer[0].word == "thanks" and all(token.named for token in answer[1:] if token.is_word):
            return ()  # "Thanks, Bo!" names the listener
        answer = answer[1:]
    answer = _before_purpose(answer)
    value = value_of(answer[1:] if answer and answer[0].word in ("in", "at", "to") else answer, lexicon)
    is_chatter = content(answer) & SMALL_TALK or _REPLIES.at(words_of(answer), 0)
    if value is None or value.is_description or is_chatter:
        return ()
    is_whole = is_name(value.tokens) or shape(answer) not in ("word", "name") or value.kinds
    if not (is_whole or len(value.tokens) == 1 or "and" in words_of(answer)) or any(map(_is_verb, answer)):
        return ()
    return answer[answer[0].word == "to" : answer.index(value.tokens[-1]) + 1]


def _before_purpose(phrase: Phrase) -> Phrase:
    """ "What do you take for allergies?" doesn't ask for an allergy."""
    text = words_of(phrase)
    return phrase[: text.index("for", 1)] if "for" in text[1:-1] else phrase


def _is_verb(token: Token) -> bool:
    return token.word in VERBS and not token.named and "base" not in VERBS[token.word].forms


def in_first_person(phrase: Phrase) -> str:
    """The assistant's words as the user would say them: "your plan" becomes "my plan"."""
    text = " ".join(
        _SWAPPED.get(token.word) or (token.text if token.text.isalnum() else token.word) for token in phrase
    )
    return text.replace(" 's", "'s")
