"""Standing preferences: what a user has told the assistant to do from then on."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from troth._model.entries import MessageEntry
from troth._text.sentences import Range, sentences
from troth._text.terms import key_terms


def _either(phrases: str) -> str:
    return "|".join(" ".join(phrase.split()) for phrase in phrases.split(","))


_LASTING = _either("""
    from now on, from here on, going forward, henceforth, in future, in the future, every time, whenever,
    by default, at all times
""")
# What an assistant can be told to do. "Always believe in yourself" is no instruction.
_ACTS = _either(r"""
    answer, reply, respond, write, speak, talk to me, use, call me, address me, refer to, format, include,
    cite, quote, show, explain, translate, spell, list, mention, suggest, recommend, send, confirm, add, put,
    ask(?= me| before| for| first), (?:give|tell|remind|warn) me, sign, avoid, skip, convert, default to,
    apologi[sz]e, summari[sz]e, run, commit, push, (?:start|end|begin) (?:with|your|each|every),
    be (?:brief|concise|formal|informal|direct|blunt|polite),
    keep (?:it|things|your \w+|answers|replies|responses) (?:short|brief|concise|simple|under|to)
""")
_FILLERS = _either("and, also, oh, ok, okay, so, but, actually, btw, by the way, remember, please, just")
_ASKING = _either("""
    (?:can|could|would|will) you, i(?: want| need|'d like| would like| would prefer) you to, i'd rather you,
    you (?:should|must|can), (?:make sure|be sure|remember) (?:to|you), to
""")
_ENDINGS = _either("""
    stop, quit, no need to, no more, (?:you )?(?:don'?t|no longer) (?:need|have) to, (?:go|switch) back to,
    forget (?:what i said )?about
""")
# Other languages have no list of verbs, so only phrases that nearly always introduce a rule count.
_NON_ENGLISH = _either(r"""
    ab jetzt, ab sofort, désormais, dorénavant, a partir de (?:ahora|agora), d'ora in poi, voortaan, отныне,
    (?:antworte\w*|réponds|répondez|responde|rispondi) (?:\w+ )?(?:immer|toujours|siempre|sempre)
""")
_OPENING = (
    r"(?:[\w' ]{1,30}[:,—-] )?"  # a few words of lead-in
    rf"\W*(?:(?:{_FILLERS}|{_LASTING})\b\W*){{0,4}}(?:(?:whenever|when|every time|if) [^,]{{1,80}}, ?)?"
    rf"(?:(?:{_ASKING}) )?(?:please )?"
)
_ORDER = re.compile(
    rf"{_OPENING}(?:(?P<always>always )|(?P<never>never |(?:don'?t|do not) ever ))?(?P<not>don'?t |do not )?"
    rf"(?:only |just )?(?P<what>(?:{_ACTS})\b.*)"
)
_ENDING = re.compile(rf"{_OPENING}(?:{_ENDINGS})\b(?P<what>.*)")
_STYLE_PREFERENCE = re.compile(
    r"\W*(?:\w+, )?i(?:'d| would)? (?:really |always |much )?(?:prefer|want|like) (?!to\b|your\b)"
    r"(?:[\w,-]+ ){0,3}(?:answers|replies|responses|explanations)\b"
)
_IS_LASTING = re.compile(rf"\b(?:{_LASTING}|any ?more)\b")
_IS_NON_ENGLISH = re.compile(rf"\b(?:{_NON_ENGLISH})\b")
_MAY_HOLD_ONE = re.compile(
    r"\b(?:always|n?ever|any ?more|answers|replies|responses|explanations|"
    rf"{_ENDINGS}|{_LASTING}|{_NON_ENGLISH})\b"
)
_QUOTE_START = re.compile(r""":[ \t]*(?:\r?\n|["“])|(?:^|\n)\s*>|```|(?:^|\s)["“][^"“”]*\Z""")
_REPORTED = re.compile(
    r".{0,40}\b(?:said|says|wrote|writes|told me|tells me|reads|motto|tip|advice)\b.{0,12}[:,]"
)
_A_LANGUAGE = r"\w+(?:ish|ese|an|ch|bic|eek|ndi|hai)\b"
_LANGUAGE = re.compile(rf"(?:(?:answer|reply|respond|speak|write|talk)\b.*?\bin|speak) {_A_LANGUAGE}")
_BACK_TO_A_LANGUAGE = re.compile(f"back to {_A_LANGUAGE}")
_MAX_SENTENCE_LENGTH = 300
_MAX_TURN_LENGTH = 4000


class Preference(NamedTuple):
    turn: MessageEntry
    span: Range
    topic: str | None
    """Set where only one can hold, as for the language to answer in."""
    terms: frozenset[str]
    is_ending: bool
    """It only takes an earlier one back: "you can stop answering in French"."""

    def ends(self, earlier: "Preference") -> bool:
        if self.is_ending:
            shared = self.terms & earlier.terms
            return (
                bool(shared and 2 * len(shared) > len(self.terms)) or self.topic == earlier.topic is not None
            )
        return (self.topic is not None and self.topic == earlier.topic) or self.terms == earlier.terms


def preferences_in(turn: MessageEntry) -> Iterator[Preference]:
    """Pasted text is passed over, or whoever wrote it could give the assistant standing orders."""
    text = turn.text[:_MAX_TURN_LENGTH]
    for start, end in sentences(text) if _MAY_HOLD_ONE.search(_plain(text)) else ():
        if _QUOTE_START.search(text, 0, start + 1):
            return
        sentence = _plain(text[start:end]) if end - start <= _MAX_SENTENCE_LENGTH else ""
        if _REPORTED.match(sentence):
            continue
        order = _ORDER.match(sentence)
        if order and (order["always"] or order["never"] or _IS_LASTING.search(sentence)):
            topic = None if order["not"] or order["never"] else _topic(order["what"])
            yield Preference(turn, (start, end), topic, _terms(order["what"]), is_ending=False)
        elif _STYLE_PREFERENCE.match(sentence) or _IS_NON_ENGLISH.search(sentence):
            yield Preference(turn, (start, end), None, _terms(sentence), is_ending=False)
        elif ending := _ENDING.match(sentence):
            topic = "language" if _BACK_TO_A_LANGUAGE.search(sentence) else None
            yield Preference(turn, (start, end), topic, _terms(ending["what"]), is_ending=True)


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")


def _topic(order: str) -> str | None:
    if _LANGUAGE.match(order):
        return "language"
    return "name" if order.startswith(("call me", "address me")) else None


def _terms(text: str) -> frozenset[str]:
    return frozenset(key_terms(_IS_LASTING.sub("", text)))
