"""Standing preferences: what a user has told the assistant to do from then on."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from troth._model.entries import MessageEntry
from troth._text.sentences import Range, sentences
from troth._text.terms import key_terms

_LASTING = (
    r"from now on|from here on|going forward|henceforth|in (?:the )?future|every time|whenever|by default"
    r"|at all times"
)
# These say it alone, as people seldom use them of anything but a rule.
_LASTING_ABROAD = (
    r"ab (?:jetzt|sofort)|désormais|dorénavant|a partir de (?:ahora|agora)|d['’]ora in poi|voortaan|отныне"
)
# What an assistant can be told to do. "Always believe in yourself" is only good cheer.
_ACTS = (
    r"answer|reply|respond|write|speak|talk to me|use|call me|address me|refer to|format|include|cite|quote|show"
    r"|explain|translate|spell|list|mention|suggest|recommend|send|ask(?= me| before| for| first)|give me|tell me"
    r"|remind me|warn me|confirm|add|put|sign|avoid|skip|convert|default to|apologi[sz]e|summari[sz]e|run|commit|push"
    r"|(?:start|end|begin) (?:with|your|each|every)|be (?:brief|concise|formal|informal|direct|blunt|polite)"
    r"|keep (?:it|things|your \w+|answers|replies|responses) (?:short|brief|concise|simple|under|to)"
)
_OPENING = (
    rf"^\W*(?:(?:and|also|oh|ok|okay|so|but|actually|btw|by the way|one more thing|remember|please|just|{_LASTING})\b\W*)*"
    r"(?:(?:whenever|when|every time|if) [^,]{1,80}, ?)?"
    r"(?:(?:can|could|would|will) you |i(?: want| need|['’]d like| would like| would prefer) you to |i['’]d rather you "
    r"|you (?:should|must|can) |(?:make sure|be sure|remember) (?:to|you) |to )?(?:please )?"
)
_ORDER = re.compile(
    rf"{_OPENING}(?P<always>always |never |(?:don['’]?t|do not) ever )?(?P<not>don['’]?t |do not )?(?:only |just )?"
    rf"(?P<act>{_ACTS})\b(?P<rest>.*)",
    re.IGNORECASE,
)
_ENDING = re.compile(
    rf"{_OPENING}(?:stop|quit|no need to|no more|(?:you )?(?:don['’]t|no longer) (?:need|have) to|(?:go|switch) back to"
    r"|forget (?:about|what i said about))\b(?P<rest>.*)",
    re.IGNORECASE,
)
_TASTE = re.compile(
    r"^\W*(?:\w+, )?i(?:['’]d| would)? (?:really |always |much )?(?:prefer|want|like) (?!to\b|your? (?:last|first))"
    r"(?:[\w,-]+ ){0,3}(?:answers|replies|responses|explanations)\b(?P<rest>.*)",
    re.IGNORECASE,
)
_IS_LASTING = re.compile(rf"\b(?:{_LASTING}|any ?more)\b", re.IGNORECASE)
_IS_LASTING_ABROAD = re.compile(
    rf"\b(?:{_LASTING_ABROAD}|(?:antworte\w*|réponds|répondez|responde|rispondi) (?:\w+ )?(?:immer|toujours|siempre|sempre))\b",
    re.IGNORECASE,
)
_MAY_HOLD_ONE = re.compile(
    rf"always|never|ever |any ?more|stop|quit|need|have to|no more|back to|forget|answers|replies|responses|explanations"
    rf"|{_LASTING}|{_LASTING_ABROAD}|immer|toujours|siempre|sempre"
)
_SOMEBODY_ELSES = re.compile(r""":[ \t]*(?:\r?\n|["“])|(?:^|\n)\s*>|```|(?:^|\s)["“][^"“”]*\Z""")
_LANGUAGE = re.compile(
    r"(?i)^(?:answer|reply|respond|speak|write|talk to me)\b.*?\b(?:in|speak) (?-i:[A-Z]\w+|\w+(?:ish|ese|an|ch))\b"
)
_LONGEST_SENTENCE = 300
_LONGEST_TURN = 4000


class Preference(NamedTuple):
    turn: MessageEntry
    span: Range
    matter: str | None
    """Set where only one can hold, as for the language to answer in."""
    terms: frozenset[str]
    is_ending: bool
    """It only takes an earlier one back: "you can stop answering in French"."""

    def ends(self, earlier: "Preference") -> bool:
        if self.is_ending:
            shared = self.terms & earlier.terms
            return (
                bool(shared and 2 * len(shared) > len(self.terms))
                or self.matter == earlier.matter is not None
            )
        return (self.matter is not None and self.matter == earlier.matter) or self.terms == earlier.terms


def preferences_in(turn: MessageEntry) -> Iterator[Preference]:
    """Pasted text is passed over, or whoever wrote it could give the assistant standing orders."""
    text = turn.text[:_LONGEST_TURN]
    for start, end in sentences(text) if _MAY_HOLD_ONE.search(text.lower()) else ():
        if _SOMEBODY_ELSES.search(text, 0, start + 1):
            return
        sentence = text[start:end]
        if end - start > _LONGEST_SENTENCE:
            continue
        order, ending = _ORDER.match(sentence), _ENDING.match(sentence)
        if order and (order["always"] or _IS_LASTING.search(sentence)):
            what = order["act"] + order["rest"]
            is_denial = order["not"] or (order["always"] or "always").lower().strip() != "always"
            yield Preference(turn, (start, end), None if is_denial else _matter(what), _terms(what), False)
        elif _TASTE.match(sentence) or _IS_LASTING_ABROAD.search(sentence):
            yield Preference(turn, (start, end), None, _terms(sentence), False)
        elif ending:
            is_language = re.search(r"(?i)back to \w+(?:ish|ese|an|ch)\b", sentence)
            yield Preference(
                turn, (start, end), "language" if is_language else None, _terms(ending["rest"]), True
            )


def _matter(order: str) -> str | None:
    if _LANGUAGE.match(order):
        return "language"
    return "name" if order.lower().startswith(("call me", "address me")) else None


def _terms(text: str) -> frozenset[str]:
    return frozenset(key_terms(_IS_LASTING.sub("", text)))
