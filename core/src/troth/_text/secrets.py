"""Finds credentials, and card and identity numbers: by their shape, or by the words before them."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from troth._text.languages import STOP_WORDS
from troth._text.sentences import Range, sentences

SECRET = "[secret]"
MAX_WORDS_PER_ANSWER = 5

_SHAPES = re.compile(
    r"""
      -----BEGIN[A-Z ]{0,30}\ PRIVATE\ KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END[A-Z ]{0,50}-----|\Z)
    | (?<![\w-])(?:
        (?:sk|rk|pk|gsk|hf|xai|npm|pypi|glpat|gh[pousr]|github_pat|xox[abeprs]|whsec|shpat|troth)[-_]
            (?=[\w-]{0,80}[\dA-Z])[\w-]{12,}
        | (?:AKIA|ASIA)[A-Z\d]{16} | AIza[\w-]{30,} | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]+
        | \d{3}-\d{2}-\d{4} )(?![\w-])
    | ://[^\s/:@]{0,100}:(?P<in_url>[^\s/@]{1,200})@
    | \bAuthorization:\ Basic\ (?P<basic>[\w+/=]{8,})
    | \bBearer\ (?P<bearer>(?=[\w.~+/-]{0,40}\d)[\w.~+/=-]{12,})
    """,
    re.VERBOSE,
)
_CARD = re.compile(
    r"(?<![\w.+-])[2-6]\d{3}(?:\d{9,15}|([ -])\d{4}\1\d{4}\1\d{4}|([ -])\d{6}\2\d{4,5})(?![\w-])"
)
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b")
_MAY_HAVE_A_SHAPE = re.compile(r"[-_:\d]|A[KSI]|eyJ")
"""Each of the three above holds one of these. Most turns don't, and this is far quicker to rule out."""

# A secret with one of these labels may be any word.
_WORDS = (
    r"pass(?:word|phrase|wd)s?|pwd?|passwort|kennwort|mot de passe|contraseña|senha|wachtwoord|пароль"
    r"|(?:api|access|secret|private|license|licence|recovery|encryption|signing)[ _-]?(?:key|token|secret)"
    r"|(?:auth|bearer|refresh|session|bot)[ _-]?token|client[ _-]?secret|(?:seed|recovery) phrase"
)
# With these it has to look like a code.
_CODES = (
    r"pin|passcode|cvv2?|cvc|otp|ssn|iban|(?:tax|national) id"
    r"|(?:security|verification|recovery|backup|2fa|access|alarm|unlock) code"
    r"|(?:card|passport|identity|routing|bank account) (?:number|no\b\.?)"
)
# These are also said beside ordinary numbers, as in "max token 4096", so the code has to be a long one.
_EVERYDAY = (
    r"token|secret|social security|national insurance|(?:credit|debit|my) card(?! n(?:umber|o\b))"
    r"|passport|driver['’]?s licen[cs]e"
)
_MAY_HAVE_A_LABEL = re.compile(f"{_WORDS}|{_CODES}|{_EVERYDAY}")
"""For lower-cased ASCII. It has no case to ignore and no edges to test, so it takes half the time."""
_LABEL = re.compile(
    rf"(?:(?<![^\W_])|(?-i:(?<=[a-z])(?=[A-Z][a-z])))(?:(?P<word>{_WORDS})|{_CODES}|(?P<everyday>{_EVERYDAY}))"
    r"(?![^\W_])|密码|密碼|パスワード|暗証番号|비밀번호",
    re.IGNORECASE,
)
# What may stand between a label and its value: "password for the shop is now", "PIN:", "API_KEY=".
_LINK = re.compile(
    r"""(?:["*`]|'(?!s\b)){0,2}(?:\ (?:number|code))?
        (?:\ (?:for|to|on|of|at)(?:\ [^\s,;:!?]+){1,4}?(?=\ (?:is|was)\b|:) | ,[^,.\n]{1,30},(?=\ is\b))?
        (?P<says>\ ?[:=：]|['’]s\b|[是为は는][:：]?
            |\ (?:is|are|was|will\ be|to|ist|lautet|est|es|é|è|[—-])(?=[\s:]):?)?
        (?:\ (?:now|still|just|set\ to|changed\ to))?["'*`]{0,2}?\s{0,3}""",
    re.VERBOSE | re.IGNORECASE,
)
# The value may come first: "4921 is my PIN", "I use hunter2 as the wifi password".
_BEFORE = re.compile(
    r"""(?<!\S)["“'`]?(\S+?)["”'`]? (?:is|was|as) (?:my|our|the|your)(?: [\w-]+){0,2} \Z""", re.I
)
_LOOK_BACK = 100
_VALUE = re.compile(
    r"""["“'‘`](?P<quoted>[^\n"”'’`]{1,200})["”'’`]
      | (?P<number>(?:[A-Z]{1,3}\ ?)?\d++(?:[ -]\d++){0,8}+(?:\ ?[A-Z]\b)?)(?![^\s.,;:!?)])
      | (?P<bare>[^\s，。]{1,300})""",
    re.VERBOSE,
)
_REST_OF_CLAUSE = re.compile(r"[^\n.,;!?]{0,200}")
# What people say of a password, in place of what it is.
_DESCRIPTION = re.compile(
    r"\w+(?:ed|ing)|wrong|(?:in)?correct|(?:in)?valid|weak|strong|long|short|old|new|fine|ok|okay|safe|secure"
    r"|different|empty|blank|missing|lost|gone|broken|forgotten|stolen|reset|ready|case|case-sensitive|optional",
    re.IGNORECASE,
)
_SHORTEST = 3
_MIN_LONG_CODE_LENGTH = 6
_MAX_QUESTION_LENGTH = _MAX_ANSWER_LENGTH = 300


def find_secrets(text: str, question: str = "") -> list[Range]:
    """Where the secrets stand. If `question` asks for one, a bare answer is one too."""
    found: list[Range] = []
    if _MAY_HAVE_A_SHAPE.search(text):
        found += [match.span(match.lastgroup or 0) for match in _SHAPES.finditer(text)]
        found += [match.span() for match in _CARD.finditer(text) if _passes_luhn(match[0])]
        found += [match.span() for match in _IBAN.finditer(text) if _passes_mod_97(match[0])]
    may_have_a_label = not text.isascii() or _MAY_HAVE_A_LABEL.search(text.lower())
    for label in _LABEL.finditer(text) if may_have_a_label else ():
        found += [*_before_label(text, label), *_after_label(text, label)]
    if (
        question
        and len(text) <= _MAX_ANSWER_LENGTH
        and len(text.split()) <= MAX_WORDS_PER_ANSWER
        and _LABEL.search(question)
    ):
        found += _in_answer(text, question)
    return _merged(found)


def question_in(turn: str) -> str:
    """The last sentence of a turn, if it asks for something."""
    tail = turn[-_MAX_QUESTION_LENGTH:]
    last = tail[slice(*spans[-1])] if (spans := sentences(tail)) else ""
    return last if re.search(r"(?i)[?:]$|\b(?:please|enter|provide)\b", last) else ""


def is_secret_name(name: str, value: str | None = None) -> bool:
    """Whether a predicate or a key, such as "wifi_password", says that its value is a secret.

    A "credit_card" or a "passport" may as well be a bank or a country, which a given value shows.
    """
    return any(
        label.end() >= len(name.removesuffix("number")) - 1
        and (value is None or not label["everyday"] or looks_like_a_code(value))
        for label in _LABEL.finditer(name.replace("_", " "))
    )


def hide(text: str, ranges: Iterable[Range]) -> str:
    parts, position = [], 0
    for start, end in _merged(ranges):
        parts += [text[position:start], SECRET]
        position = end
    return "".join([*parts, text[position:]])


def hide_in(value: Any, find: Callable[[str], list[Range]] = find_secrets) -> Any:
    """A JSON value without its secrets."""
    if isinstance(value, dict):
        return {key: SECRET if is_secret_name(key) else hide_in(part, find) for key, part in value.items()}
    if isinstance(value, list):
        return [hide_in(part, find) for part in value]
    if isinstance(value, int) and find(str(value)):
        return SECRET
    return hide(value, find(value)) if isinstance(value, str) else value


def _is_code_for(label: re.Match[str], said: str) -> bool:
    is_measure = not label["word"] and re.fullmatch(r"\d{1,3}[a-z]{1,2}", said)
    shortest = _MIN_LONG_CODE_LENGTH if label["everyday"] else _SHORTEST
    return len(said) >= shortest and not is_measure and looks_like_a_code(said)


def _before_label(text: str, label: re.Match[str]) -> Iterator[Range]:
    value = _BEFORE.search(text, max(0, label.start() - _LOOK_BACK), label.start())
    # In "1Password is my password manager", the label only describes another noun.
    following = re.match(r" ([a-z]+)", text[label.end() : label.end() + 20])
    if value and (not following or following[1] in STOP_WORDS) and _is_code_for(label, value[1]):
        yield value.span(1)


def _after_label(text: str, label: re.Match[str]) -> Iterator[Range]:
    link = _LINK.match(text, label.end())
    if not (link and link.end() > label.end() and (value := _VALUE.match(text, link.end()))):
        return
    start, end = _range_of(value)
    said = text[start:end]
    if len(said) < _SHORTEST or said in SECRET or (value["quoted"] and not link["says"] and " " in said):
        return
    if _is_code_for(label, said) or (value["quoted"] and label["word"]):
        yield start, end
    elif (
        label["word"]
        and link["says"] not in (None, " are", " will be")
        and said.lower() not in STOP_WORDS
        and said[0].isalpha()
    ):
        rest = _REST_OF_CLAUSE.match(text, end)
        more = rest[0].split() if rest else []
        is_phrase = "phrase" in label[0].lower() or (len(more) >= 3 and STOP_WORDS.isdisjoint(more))
        if is_phrase and rest and STOP_WORDS.isdisjoint(more[:2]):
            yield start, rest.end()
        elif not _DESCRIPTION.fullmatch(said) and (link["says"].strip() != "to" or not more):
            yield start, end


def _in_answer(text: str, question: str) -> Iterator[Range]:
    asks_for_a_word = any(label["word"] for label in _LABEL.finditer(question))
    for value in _VALUE.finditer(text):
        start, end = _range_of(value)
        said = text[start:end]
        is_lone_word = asks_for_a_word and said == text.strip(" .") and re.search(r"(?i)\bwhat\b", question)
        if len(said) >= _SHORTEST and (
            looks_like_a_code(said) or (is_lone_word and said.lower() not in STOP_WORDS)
        ):
            yield start, end


def _range_of(value: re.Match[str]) -> Range:
    """Without quotation marks, or the punctuation that belongs to the sentence."""
    start, end = value.span(value.lastgroup or 0)
    return start, (start + len(value["bare"].rstrip(".,;:?)\"'*`")) if value["bare"] else end)


def looks_like_a_code(word: str) -> bool:
    if "://" in word or re.fullmatch(r"\d+(?:st|nd|rd|th|-[a-z]+)|\d{4}-\d\d-\d\d|[$€£][\d.,]+", word):
        return False
    return bool(re.search(r"\d|[a-z][A-Z].*[A-Z]|\w[!@#$%^&*+]\w", word))


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return sum(digits[::2] + [sum(divmod(2 * digit, 10)) for digit in digits[1::2]]) % 10 == 0


def _passes_mod_97(iban: str) -> bool:
    plain = iban.replace(" ", "")
    return int("".join(str(int(char, 36)) for char in plain[4:] + plain[:4])) % 97 == 1


def _merged(ranges: Iterable[Range]) -> list[Range]:
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            start, last = merged.pop()
            end = max(end, last)
        merged.append((start, end))
    return merged
