"""Splits a sentence into clauses, and extracts each one's cues, such as hedges, and its time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from .cues import Cue
from .dates import Duration, When, find_duration, find_time, is_date_word
from .lexicon import Lexicon
from .tokens import Phrase, Token, content, words_of
from .verb_groups import VerbGroup, find_verb
from .wordlists import (
    AUXILIARIES,
    BE,
    DETERMINERS,
    FUNCTION_WORDS,
    HAVE,
    PREPOSITIONS,
    SPEAKER,
    SPEAKERS,
    SUBJECT_PRONOUNS,
    VERBS,
    lists_in,
    phrases,
    verb_pairs,
    words,
)

SMALL_TALK = words("nouns.small_talk", "nouns.moods")
MAX_CLAUSE_LENGTH = 40

_CUES = phrases("grammar.conjunctions", "reporting.factive", "reporting.hearsay", *lists_in("cues"))
_OPENERS = phrases("openers.words")
_AMBIGUOUS_OPENERS = frozenset(["no", "user", "news", "context", "background", "right", "important"])
_WEAK = words("grammar.weak_conjunctions")
PRESUPPOSING = words("grammar.presupposing")
SUBORDINATING = words("grammar.subordinating")
QUESTION_WORDS = words("grammar.question_words")
_BEFORE_A_DATE = words("grammar.before_a_date")
_PUT_OFF = {verb for verb, word in verb_pairs("towards").items() if word == "until"}
_IGNORED_MARKS = frozenset("\"“”'‘’`*_«»")
CONDITIONS = frozenset(["if", "unless", "whether", "in case"])
_IMPLIED = {"back": Cue.BACK, "wish": Cue.UNREAL}
_YEAR = re.compile(r"(?:19|20)\d\d")
_DEGREES = words("grammar.degrees")
_FILLERS = words("cues.filler")
_LIST_LINKS = (",", "and", "or", "plus")


@dataclass(slots=True, eq=False)
class Clause:
    link: str = ""
    """The conjunction or the mark before it."""
    joiner: list[Token] = field(default_factory=list)
    tokens: list[Token] = field(default_factory=list)
    words: list[Token] = field(default_factory=list)
    """Its tokens, less the cues and the time."""
    cues: set[Cue] = field(default_factory=set)
    when: When | None = None
    duration: Duration | None = None
    verb: VerbGroup | None = None
    is_conditional: bool = False
    """Its sentence has an "if"."""

    def absorb(self, later: "Clause", *, joined: bool = False) -> None:
        self.tokens += later.tokens
        self.words += later.joiner[-1:] + later.words if joined else later.words
        self.cues |= later.cues
        self.when, self.duration = self.when or later.when, self.duration or later.duration


def clauses(sentence: Phrase, lexicon: Lexicon) -> list[Clause]:
    found: list[Clause] = []
    pieces = list(_pieces(sentence))
    for index, piece in enumerate(pieces):
        if len(piece.words) <= MAX_CLAUSE_LENGTH:
            _extract_time(piece)
            piece.verb = find_verb(piece.words, lexicon.verbs)
        last = found[-1] if found else None
        if last is None or (Cue.QUOTED in last.cues) != (Cue.QUOTED in piece.cues):
            found.append(piece)
        elif not last.words and piece.link not in CONDITIONS | PRESUPPOSING | SUBORDINATING:
            last.absorb(piece)
            last.verb = piece.verb
        elif not piece.words and index == len(pieces) - 1:
            last.absorb(piece)
        elif _continues(last, piece, pieces[index + 1 : index + 9]):
            last.absorb(piece, joined=True)
        else:
            found.append(piece)
    return found


def _pieces(sentence: Phrase) -> Iterator[Clause]:
    text = words_of(sentence)
    piece, index = Clause(), 0
    while index < len(sentence):
        token = sentence[index]
        end, kind = _cue_at(sentence, text, index, piece)
        if piece.tokens and token.quoted != piece.tokens[0].quoted:
            yield piece
            piece = Clause(":")
        elif _runs_on(piece, text[index : index + 2]):
            yield piece
            piece = Clause(",")
            end, kind = _cue_at(sentence, text, index, piece)
        if kind in ("conjunctions", "mark"):
            link = " ".join(text[index:end])
            if piece.tokens:
                yield piece
                piece = Clause()
            piece.link = link if kind != "mark" or not piece.link else piece.link
            piece.joiner = list(sentence[index:end])
        elif kind in ("factive", "hearsay"):
            piece.tokens += sentence[index:end]
            piece.cues.add(Cue.ASIDE)
            yield piece
            piece = Clause("that", cues={Cue.UNSURE} if kind == "hearsay" else set())
            end += text[end : end + 1] == ["that"]
        elif kind != "ignored":
            piece.tokens += sentence[index:end]
            if kind == "word":
                piece.words.append(token)
            else:
                piece.cues |= {Cue(kind), _IMPLIED.get(token.word) or _IMPLIED.get(kind) or Cue(kind)}
            if token.quoted:
                piece.cues.add(Cue.QUOTED)
        index = end
    if piece.tokens:
        yield piece


def _runs_on(piece: Clause, ahead: list[str]) -> bool:
    """Whether a clause starts with no comma before it: "i live in Leeds can you…", "… Leeds btw it's…"."""
    if len(piece.words) < 3 or piece.words[0].word not in SPEAKER | SPEAKERS or len(ahead) < 2:
        return False
    if ahead[0] in SUBJECT_PRONOUNS:
        return piece.tokens[-1].word in _FILLERS
    is_inverted = ahead[0] in AUXILIARIES - BE - HAVE and ahead[1] in ("i", "we", "you")
    return is_inverted or (ahead[0] in QUESTION_WORDS and ahead[1] in AUXILIARIES)


def _cue_at(sentence: Phrase, text: list[str], index: int, piece: Clause) -> tuple[int, str]:
    token = sentence[index]
    if token.word == "*" and len(sentence) <= 5 and index == len(sentence) - 1 and "*" not in text[:index]:
        return index + 1, "correction"  # "Tuesday*"
    is_before_a_year = token.word == "," and _YEAR.fullmatch("".join(text[index + 1 : index + 2]))
    if is_before_a_year and any(map(is_date_word, text[max(0, index - 2) : index])):
        return index + 1, "word"  # "March 1, 2025"
    if not token.is_word:
        kind = "ignored" if token.word in _IGNORED_MARKS else "word" if token.word in "$€£%=" else "mark"
        return index + 1, kind
    found = None if token.named else _CUES.at(text, index)
    opener = None if piece.words else _OPENERS.at(text, index)
    if opener and not (found and found[0] >= opener[0]) and _is_opener(sentence, index, opener[0]):
        return opener[0], "apology" if token.word in ("no", "nope", "nah") else "filler"
    if found and _is_cue(sentence, index, *found, piece):
        return found
    return index + 1, "word"


def _is_opener(sentence: Phrase, start: int, end: int) -> bool:
    """Whether a first word can be dropped: "no" in "No, I moved", but not in "no allergies"."""
    if end == len(sentence) or not sentence[end].is_word or end - start > 1:
        return True
    following = sentence[end].word
    if sentence[start].word in VERBS:
        return following in SUBJECT_PRONOUNS - {"it"} or sentence[start].word == "remember"
    return sentence[start].word not in _AMBIGUOUS_OPENERS or following in SUBJECT_PRONOUNS | DETERMINERS


def _is_cue(sentence: Phrase, start: int, end: int, kind: str, piece: Clause) -> bool:
    """Tells a cue from the same words in another use: "back pain", "in may", "as my editor"."""
    word, after = sentence[start].word, sentence[end : end + 7]
    before = piece.words[-1].word if piece.words else ""
    following = after[0].word if after and after[0].is_word else ""
    if before in DETERMINERS - {"her"} and kind not in ("correction", "unsure", "unreal", "filler"):
        return False
    if kind in ("factive", "hearsay"):
        return following == "that" or _opens_clause(after)
    if kind == "conjunctions":
        if sentence[end - 1].word == "that" and following in AUXILIARIES:
            return False
        if word in QUESTION_WORDS and not piece.tokens and not piece.link:
            return word == "when" and following not in AUXILIARIES
        # After a noun, "so" can't be one of degree, as it is in "I'm so tired".
        is_after_a_noun = word == "so" and before not in FUNCTION_WORDS and before not in VERBS and before
        is_weak = end - start == 1 and word in _WEAK and not is_after_a_noun
        return sentence[start].text != "&" and (not is_weak or following == "now" or _opens_clause(after))
    if word == "back" and end - start == 1:
        return not following or following in FUNCTION_WORDS or following in ("up", "down")
    if word in _DEGREES:  # "very allergic", but "very good" stays a description
        return following.endswith(("ic", "ant", "ent"))
    if word == "later":  # "a month later I stopped" tells of the past
        return following not in SUBJECT_PRONOUNS and not following.endswith("ed")
    if word == "instead":
        return following != "of"
    if word == "may":
        return before not in PREPOSITIONS | AUXILIARIES and not following[:1].isdigit()
    if word == "too":
        return not following or following in FUNCTION_WORDS
    return not (kind == "apology" and piece.words and word != "actually")


def _opens_clause(after: Phrase) -> bool:
    if after and after[0].word in SUBJECT_PRONOUNS:
        return True
    for token in after[1:]:
        if not token.is_word or token.word in SUBJECT_PRONOUNS or token.word in ("and", "but", "to"):
            return False
        verb = VERBS.get(token.word)
        if token.word in AUXILIARIES or (verb and not token.named and verb.forms & {"past", "s"}):
            return after[0].word not in PREPOSITIONS
    return False


def _extract_time(piece: Clause) -> None:
    """Moves the time out of the clause's words, unless it is the value: "the deadline is Friday"."""
    length = find_duration(piece.words)
    if length and piece.words[length.start - 1].word not in _BEFORE_A_DATE:
        piece.duration = length
        del piece.words[length.start : length.end]
    when = find_time(piece.words)
    if when is None:
        return
    before = piece.words[when.start - 1].word if when.start else ""
    is_whole = when.end - when.start == len(piece.words)
    has_target = "to" in words_of(piece.words[when.end : when.end + 1]) and when.match["lead"] == "from"
    is_put_off = when.is_end and piece.words[when.start - 1].stem in _PUT_OFF
    is_the_value = is_whole and (piece.link == ":" or Cue.CORRECTION in piece.cues)
    if before in _BEFORE_A_DATE or has_target or is_put_off or is_the_value:
        return
    piece.when = when
    del piece.words[when.start : when.end]


def _continues(last: Clause, piece: Clause, ahead: list[Clause]) -> bool:
    """Whether a piece is the next item of a list, or the value after a label."""
    if not piece.words or not last.words or len(last.words) > MAX_CLAUSE_LENGTH:
        return False
    first = piece.words[0]
    if first.word == "not" and len(piece.words) <= 5 and piece.link in (",", "and", "-", "(", "—"):
        return piece.verb is None
    if piece.verb and (len(piece.words) > 1 or piece.verb.tense == "past"):
        return False
    if piece.link == ":":
        group = last.verb
        is_open = (
            not group or group.verb in ("have", "be") or group.end == len(last.words) or not last.words[2:]
        )
        return is_open and len(last.words) <= 7 and ":" not in words_of(last.words)
    if piece.link not in _LIST_LINKS or piece.cues - {Cue.ALSO, Cue.FILLER, Cue.QUOTED}:
        return False
    if first.word in FUNCTION_WORDS - DETERMINERS or content(piece.words) <= SMALL_TALK or piece.words[7:]:
        return False
    if last.verb is None and len(last.words) == 1 and piece.link == ",":
        return False
    is_after_a_word = last.words[-1].word.isalpha() and not last.words[-1].named
    is_addressed = first.named and is_after_a_word and "," not in words_of(last.words)  # "…, Evan"
    is_name = (first.named and not is_addressed) or first.word[0].isdigit() or "@" in first.word
    in_list = ":" in words_of(last.words) or any(
        later.link in ("and", "or") and len(later.words) < 4 for later in ahead
    )
    is_before_names = bool(ahead) and all(len(one.words) == 1 and one.words[0].named for one in ahead)
    in_list |= last.words[-1].named and is_before_names  # "Diovan, estradiol, Norvasc"
    return piece.link != "," or (is_name and len(piece.words) <= 4) or (in_list and len(piece.words) <= 4)
