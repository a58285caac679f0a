"""Finds the words that say when, and counts them from the day of the message."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from troth._model.times import parse_time, to_datetime

from .tokens import Phrase, words_of

_MONTHS = [
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
]
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = ("a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_MONTH_NUMBERS = {name: n for n, month in enumerate(_MONTHS, 1) for name in (month, month[:3], month[:4])}
_SHIFTS = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1, "last": -1, "this": 0, "next": 1}

_MONTH = "|".join(_MONTH_NUMBERS)
_WEEKDAY = "|".join(_WEEKDAYS)
_SEASON = "spring|summer|autumn|fall|winter|weekend|quarter|sprint|semester|term|q[1-4]|christmas"
_UNIT = "minute|hour|day|week|month|year|decade"
_COUNT = rf"\d{{1,3}}|an|one|a\ few|a\ couple(?:\ of)?|several|many|{'|'.join(_COUNTS)}"
_TIME = re.compile(
    rf"""(?<!\S)
    (?:(?P<lead>since|as\ of|starting|effective|beginning|from|until|by|before|back\ in|in|on|at|over|during
              |earlier)\ (?:(?:from|on|in)\ )?)?
    (?:(?:the\ )?(?:end|start|beginning)\ of\ |early\ |late\ |about\ )?
    (?: (?P<near>yesterday|today|tonight|tomorrow)(?:\ (?:morning|afternoon|evening|night))?
      | (?P<shift>last|this|next)\ (?:past\ )?
        (?P<period>{_UNIT}|morning|afternoon|evening|night|{_WEEKDAY}|{_MONTH}|{_SEASON})
      | (?P<count>{_COUNT})\ (?P<unit>{_UNIT})s?(?P<ago>\ ago|\ back)?
      | (?P<iso>\d{{4}}-\d\d-\d\d)
      | (?P<weekday>{_WEEKDAY})(?:\ (?:morning|afternoon|evening|night))?
      | (?:(?:the\ )?(?P<day_first>\d\d?)(?:st|nd|rd|th)?\ (?:of\ )?)?(?P<month>{_MONTH})
        (?:\ (?P<day>\d\d?)(?:st|nd|rd|th)?)?(?:\ (?:,\ |of\ )?(?P<year>(?:19|20)\d\d))?
      | (?:(?:{_SEASON})\ (?:of\ )?)?(?P<only_year>(?:19|20|')\d\d)
      | (?P<vague>the\ other\ day|a\ while\ (?:ago|back))
      | (?:the\ )?(?P<season>{_SEASON}|new\ year)
    )(?!\S)""",
    re.VERBOSE,
)
_TRIGGER = re.compile(
    rf"\b(?:{_UNIT}|{_WEEKDAY}|{_MONTH}|{_SEASON}|yester|to[dnm]|last|this|while|\d{{4}})|'\d"
)
_DURATION = re.compile(
    rf"(?<!\S)for\ (?P<ahead>(?:the\ next|another)\ )?(?:about\ )?(?:(?P<count>{_COUNT})\ )?(?P<more>more\ )?"
    r"(?P<unit>day|night|week|month|year)(?P<plural>s)?(?!\S)"
)
_STARTS = ("since", "as of", "starting", "effective", "beginning", "from")


@dataclass(frozen=True, slots=True)
class When:
    start: int
    end: int
    """Which of the clause's words these are."""
    match: re.Match[str]

    @property
    def is_start(self) -> bool:
        return self.match["lead"] in _STARTS

    @property
    def is_end(self) -> bool:
        return self.match["lead"] in ("until", "before")

    @property
    def is_now(self) -> bool:
        return _SHIFTS.get(self.match["near"] or self.match["shift"]) == 0

    @property
    def is_relative_future(self) -> bool:
        """Such as "next week", which is ahead whenever it's said."""
        match = self.match
        return not match["ago"] if match["count"] else _SHIFTS.get(match["near"] or match["shift"]) == 1

    def direction(self, today: date) -> int:
        """-1 for the past and 1 for the future; 0 for now, or where only the verb can tell."""
        match = self.match
        if match["count"]:
            return -1 if match["ago"] else 1
        if match["vague"] or match["lead"] in ("since", "back in"):
            return -1
        if word := match["near"] or match["shift"]:
            return _SHIFTS[word]
        if (match["iso"] or match["year"] or match["only_year"]) and (day := self.date(today, ahead=False)):
            now = today.isoformat()[: len(day)]
            return (day > now) - (day < now)
        return 0

    def is_coming(self, today: date) -> bool:
        """Whether it is ahead, or the next such day is nearer than the last."""
        last, coming = self.date(today, ahead=False), self.date(today, ahead=True)
        if self.direction(today) or not (last and coming):
            return self.direction(today) > 0
        return first_day(coming) - today < today - first_day(last)

    def is_distant(self, today: date) -> bool:
        """Before last year, so that much may have changed since."""
        day = self.date(today, ahead=False)
        return int(day[:4]) < today.year - 1 if day else self.match["unit"] in ("year", "decade")

    def date(self, today: date, *, ahead: bool) -> str | None:
        """As "2026", "2026-06" or "2026-06-01". `ahead` settles which Monday or which March is meant."""
        try:
            return _resolve(self.match, today, ahead)
        except (ValueError, OverflowError):  # "February 30"
            return None


class Duration(NamedTuple):
    start: int
    end: int
    number: int | None
    """None for "a few"."""
    unit: str
    is_next: bool

    def is_ahead(self, tense: str) -> bool:
        return self.is_next or (tense in ("base", "present") and self.unit != "year")


def find_duration(phrase: Phrase) -> Duration | None:
    text = " ".join(words_of(phrase))
    if not (match := _DURATION.search(text)):
        return None
    start, is_next = text.count(" ", 0, match.start()), bool(match["ahead"] or match["more"])
    count = _number(match["count"]) if match["count"] else None if match["plural"] else 1
    return Duration(start, start + match[0].count(" ") + 1, count, match["unit"], is_next)


def shifted(day: date, length: Duration) -> date:
    days = {"week": 7, "month": 30.44, "year": 365.25}.get(length.unit, 1)
    return day + timedelta(days=round(days * (length.number or 1)))


def first_day(period: str) -> date:
    return to_datetime(parse_time(period).start).date()


def last_day(period: str) -> date:
    return to_datetime(parse_time(period).end - 1).date()


def _number(count: str) -> int | None:
    count = "a" if count in ("an", "one") else count
    return _COUNTS.index(count) + 1 if count in _COUNTS else int(count) if count.isdecimal() else None


def find_time(phrase: Phrase) -> When | None:
    text = " ".join(words_of(phrase))
    for match in _TIME.finditer(text) if _TRIGGER.search(text) else ():
        if _tells_time(match):
            start = text.count(" ", 0, match.start())
            return When(start, start + match[0].count(" ") + 1, match)
    return None


def _tells_time(match: re.Match[str]) -> bool:
    """Alone, "May" may be a name, "2020" a number and "two weeks" a length."""
    if match["count"]:
        return bool(match["ago"]) or match["lead"] == "in"
    if match["only_year"]:
        return match["lead"] not in (None, "at", "on", "over", "by")
    if match["season"] or (match["month"] and not (match["day"] or match["day_first"] or match["year"])):
        return match["lead"] is not None
    return True


def is_date_word(word: str) -> bool:
    return (
        word in _MONTH_NUMBERS
        or word.removesuffix("s") in _WEEKDAYS
        or word in ("tomorrow", "q1", "q2", "q3", "q4")
    )


def _resolve(match: re.Match[str], today: date, ahead: bool) -> str | None:
    if match["iso"]:
        return date.fromisoformat(match["iso"]).isoformat()
    if year := match["only_year"]:
        return year.replace("'", "20" if int(year[-2:]) <= today.year % 100 + 10 else "19")
    if match["near"]:
        return _shifted(today, "day", _SHIFTS[match["near"]])
    if match["count"]:
        number = _number(match["count"])
        return None if number is None else _shifted(today, match["unit"], -number if match["ago"] else number)
    shift = _SHIFTS.get(match["shift"], 0)
    name = match["period"] or match["weekday"] or match["month"]
    sign = shift or (1 if ahead else -1)
    if name in _WEEKDAYS:
        days = (sign * (_WEEKDAYS.index(name) - today.weekday())) % 7
        return _shifted(today, "day", sign * (days or (7 if shift or ahead else 0)))
    if name in _MONTH_NUMBERS:
        month, day = _MONTH_NUMBERS[name], int(match["day"] or match["day_first"] or 0)
        gap = (month - today.month) or (day and day - today.day)
        years = sign if gap * sign < 0 or (shift and not gap) else 0
        return date(int(match["year"] or today.year + years), month, day or 1).isoformat()[: 10 if day else 7]
    return _shifted(today, "day" if name in ("morning", "afternoon", "evening", "night") else name, shift)


def _shifted(today: date, unit: str | None, count: int) -> str | None:
    if unit in ("day", "week"):
        return (today + timedelta(days=count * (7 if unit == "week" else 1))).isoformat()
    if unit in ("month", "year"):
        year, month = divmod(today.year * 12 + today.month - 1 + count * (12 if unit == "year" else 1), 12)
        return date(year, month + 1, 1).isoformat()[: 7 if unit == "month" else 4]
    return None
