"""The ways to write a value, and whether a value is distinctive enough that a match can't be chance."""

import json
import re
from collections.abc import Iterator

from troth._text.languages import STOP_WORDS
from troth._text.matching import forms, is_vague
from troth._text.words import words

CALENDAR = frozenset(
    forms("""
    monday tuesday wednesday thursday friday saturday sunday january february march april may june july august
    september october november december spring summer autumn fall winter
    """)
)
# Everyday English words that fields take as values, and that talk uses for much else.
_EVERYDAY = CALENDAR.union(
    forms("""
    zero one two three four five six seven eight nine ten first second third last next half single double none
    today tomorrow yesterday day week month year daily weekly monthly yearly annual morning afternoon evening
    night always never often sometimes early late soon old new young current former past future recent
    good bad best better poor fine ok okay great nice well right wrong sure maybe unknown normal usual common
    high low medium large small big little long short light dark heavy hard soft easy fast slow hot cold warm
    full empty mild severe major minor positive negative left top bottom front back north south east west
    red orange yellow green blue purple pink brown black white grey gray gold silver
    open closed active inactive done ready pending waiting started stopped finished paid due busy available
    enabled disabled free basic standard plus pro premium trial default custom general main public private
    home work office school house family friend team business personal local remote online people person
    email mail phone text call chat card cash check bank post user name number time thing way place
    like love want need know think go get make take use see read reading working walking running help
    """)
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_WHOLE_NUMBER = re.compile(
    r"(?<![\d.,])(\d{1,3}(?:[.,' \xa0]\d{3})+|\d{1,30})(?:[.,]0{1,2})?(?![.,]?\d)", re.ASCII
)
_TAKES_ES = ("s", "x", "z", "ch", "sh", "o")
_MIN_JOINED_LENGTH = 5


def is_distinctive(phrase: str) -> bool:
    """False for what turns up by chance: "A", "no", "120", "2019", "active"."""
    found = words(phrase)
    if is_vague(phrase):
        return sum(map(str.isdigit, "".join(found))) > 3 or (
            len(found) > 2 and not phrase.replace(" ", "").isalpha()
        )
    own = [word for word in found if word not in STOP_WORDS]
    if len(found) > 1 and (len(own) != 1 or not _EVERYDAY.issuperset(forms(own[0]))):
        return True
    [word] = own
    if word[0].isdigit():
        return sum(map(str.isdigit, word)) > 3 and not _YEAR.fullmatch(word)
    return len(word) > 2 and not is_everyday(word)


def is_everyday(word: str) -> bool:
    return all(form in _EVERYDAY for form in forms(word)) or is_vague(word)


def spellings(phrase: str) -> Iterator[str]:
    """The phrase, and the other ways to write it that `forms` doesn't already take as the same."""
    yield phrase
    if not phrase.isascii():
        yield json.dumps(phrase)[1:-1]  # as a tool's JSON may have it
    if phrase[-1:].isalpha() and phrase.isascii():
        lower = phrase.lower()
        yield phrase + ("es" if lower.endswith(_TAKES_ES) else "s")
        if lower.endswith("ies"):
            yield phrase[:-1]
        elif lower.endswith("es") and lower[:-2].endswith(_TAKES_ES) and len(phrase) > len("doses"):
            yield phrase[:-2]
    if len(numbers := list(_WHOLE_NUMBER.finditer(phrase))) == 1:
        [match] = numbers
        for written in _formats(int(re.sub(r"\D", "", match[1]))) if match[1][0] != "0" else ():
            yield phrase[: match.start()] + written + phrase[match.end() :]


def joined(phrase: str) -> str | None:
    """Its letters and digits with nothing between, if that is long enough not to come about by chance."""
    whole = "".join(words(phrase))
    return whole if len(whole) >= _MIN_JOINED_LENGTH else None


def _formats(number: int) -> Iterator[str]:
    grouped = f"{number:,}"
    yield from (str(number), f"{number}.0", f"{number}.00")
    if number >= 1000:
        dotted = grouped.replace(",", ".")
        yield from (dotted, f"{dotted},00", grouped.replace(",", " "))
    if number >= 1000 and number % 100 == 0:
        yield f"{number / 1000:g}k"
