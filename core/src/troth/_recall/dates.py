"""The days that a query asks about: "on March 5", "last week"."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_COUNTS = "a one two three four five six seven eight nine ten".split()  # noqa: SIM905
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}

_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS) + "|sept"
_DAY, _YEAR = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?", r"(?:19|20)\d\d"
_COUNT, _UNIT = rf"\d{{1,3}}|{'|'.join(_COUNTS)}", "day|week|month|year"
_TIME = re.compile(
    rf"""\b(?:
        (?P<iso>{_YEAR}-\d\d(?:-\d\d)?)
      | (?P<dated>(?:{_DAY}\ (?:of\ )?(?:{_MONTH})|(?:{_MONTH})\.?\ (?:the\ )?{_DAY})(?:,?\ ?{_YEAR})?
          | (?:{_MONTH}),?\ (?:of\ )?{_YEAR} | (?:in|during|last|of|early|late)\ (?:{_MONTH})(?!\.?\ \d))
      | (?:in|during)\ (?P<year>{_YEAR})(?!-)
      | (?P<near>(?:the\ )?day\ before\ yesterday|yesterday|last\ night|today|this\ morning)
      | (?P<count>{_COUNT})\ (?P<unit>{_UNIT})s?\ ago
      | (?:last|past)\ (?P<span>{_COUNT}|few)\ (?P<units>{_UNIT})s
      | (?P<which>last|this|past)\ (?P<period>weekend|week|month|year)
      | (?P<on>last|on)\ (?P<weekday>{"|".join(_WEEKDAYS)})
    )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_RANGE = re.compile(r"\b(?:between|from)\b", re.IGNORECASE)
_YEARS_BACK = 3
_MAX_PERIODS = 6


class Days(NamedTuple):
    first: date
    last: date
    is_past: bool
    """False for words such as "today" and "on Friday", which mostly speak of plans."""


def days_in(query: str, today: date) -> tuple[list[Days], str]:
    """The periods that it names, the likeliest first, and the query without the words for them."""
    named: list[list[Days]] = []
    for match in _TIME.finditer(query):
        with suppress(ValueError, OverflowError):  # such as the 30th of February
            named += filter(None, [list(_periods(match, today))])
    found = [days for some in named for days in some]
    if len(named) == 2 and _RANGE.search(query) and named[0][0].first <= named[1][0].last:
        found = [Days(named[0][0].first, named[1][0].last, is_past=True)]
    return found[:_MAX_PERIODS], _TIME.sub(" ", query) if found else query


def _periods(match: re.Match[str], today: date) -> Iterator[Days]:
    said = {name: text.lower() for name, text in match.groupdict().items() if text}
    if "iso" in said:
        yield _calendar(*map(int, said["iso"].split("-")))
    elif "dated" in said:
        yield from _dated(said["dated"], today)
    elif "year" in said:
        yield _calendar(int(said["year"]))
    elif "near" in said:
        back = 2 if "before" in said["near"] else int(said["near"] in ("yesterday", "last night"))
        yield _back(today, back, back, is_past=said["near"] != "today")
    elif "count" in said:
        days = _DAYS_IN[said["unit"]]
        back = _number(said["count"]) * days
        yield _back(today, back + days // 2, back - days // 2)
    elif "span" in said:
        yield _back(today, _number(said["span"]) * _DAYS_IN[said["units"]], 0)
    elif "weekday" in said:
        back = (today.weekday() - _WEEKDAYS.index(said["weekday"])) % 7 or 7
        yield _back(today, back, back, is_past=said["on"] == "last")
    else:
        yield _recent(said["which"], said["period"], today)


def _dated(text: str, today: date) -> Iterator[Days]:
    month = next(
        n for word in re.findall("[a-z]+", text) for n, name in enumerate(_MONTHS, 1) if name[:3] == word[:3]
    )
    numbers = list(map(int, re.findall(r"\d+", text)))
    day = [number for number in numbers if number <= 31]
    years = [number for number in numbers if number > 31] or range(today.year, today.year - _YEARS_BACK, -1)
    for year in years:
        with suppress(ValueError):
            if (days := _calendar(year, month, *day)).first <= today:
                yield days


def _recent(which: str, period: str, today: date) -> Days:
    if period == "weekend":
        sunday = today.weekday() + 1
        return _back(today, sunday + 1, sunday, is_past=which != "this")
    if which == "past":
        return _back(today, _DAYS_IN[period], 0)
    start = {
        "week": today - timedelta(today.weekday()),
        "month": today.replace(day=1),
        "year": date(today.year, 1, 1),
    }[period]
    if which == "this":
        return Days(start, today, is_past=False)
    end = start - timedelta(1)
    return (
        Days(end - timedelta(6), end, True)
        if period == "week"
        else _calendar(*(end.year, end.month)[: 1 + (period == "month")])
    )


def _calendar(year: int, month: int = 0, day: int = 0) -> Days:
    last_month = month or 12
    last = date(year, last_month, day or calendar.monthrange(year, last_month)[1])
    return Days(date(year, month or 1, day or 1), last, is_past=True)


def _back(today: date, first: int, last: int, is_past: bool = True) -> Days:
    return Days(today - timedelta(first), today - timedelta(last), is_past)


def _number(word: str) -> int:
    return int(word) if word.isdigit() else 4 if word == "few" else max(1, _COUNTS.index(word))
