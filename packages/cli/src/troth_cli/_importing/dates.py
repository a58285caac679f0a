"""Parses dates in the many forms that files use. Every assumption is added to the report."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import cache
from zoneinfo import ZoneInfo

from dateutil import parser, tz

from troth import InvalidInput
from troth._service import parse_time
from troth_cli._importing.report import Report

ParsedDate = datetime | str
"""A datetime, which may lack a zone, or a period as text: "2026", "2026-06", "2026-06-01"."""

_PERIOD = re.compile(r"\d{4}(-\d\d){0,2}")
_DAY_AND_MONTH = re.compile(r"(?<![\d./:-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_NUMBER = re.compile(r"(\d+)([.,]\d+)?")
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?")
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
# A date is parsed with each default. The parts that then differ are the ones that it left out.
_DEFAULTS = datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03")


def zone_named(name: str) -> tzinfo:
    try:
        if offset := _OFFSET.fullmatch(name):
            sign, hours, minutes = offset.groups("0")
            return datetime.strptime(f"{sign}{hours:0>2}{minutes:0>2}", "%z").tzinfo or UTC
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        raise InvalidInput(f"--timezone: {name!r} is not a zone such as Europe/Berlin, or +02:00") from None


class DateParser:
    """Parses the dates of one file. An unambiguous date, such as 25/03/2026, sets the order for the rest."""

    def __init__(self, zone: tzinfo | None, day_first: bool | None, report: Report) -> None:
        self._zone, self._day_first, self._report = zone, day_first, report
        self.read = cache(self._read)

    def learn_order(self, texts: Iterable[str]) -> None:
        if self._day_first is not None:
            return
        pairs = ((int(one[1]), int(one[3]), one[0]) for one in map(_DAY_AND_MONTH.search, texts) if one)
        examples = {first > 12: text for first, second, text in pairs if (first > 12) != (second > 12)}
        if len(examples) == 2:
            raise InvalidInput(
                f"{examples[True]} has the day first, but {examples[False]} the month; "
                "pass --day-first or --month-first to see which rows differ"
            )
        for day_first, text in examples.items():
            self._day_first = day_first
            self._report.notice(f"Dates were read {'day' if day_first else 'month'} first, like {text}.")

    def to_iso(self, parsed: ParsedDate) -> str:
        """ISO text, with a zone added to a time that lacks one."""
        if isinstance(parsed, str):
            return parsed
        if parsed.tzinfo is None:
            if self._zone is None:
                self._report.notice("Times without a zone were read as UTC; --timezone names another.")
            parsed = parsed.replace(tzinfo=self._zone or UTC)
            if self._zone and tz.datetime_ambiguous(parsed):
                self._report.notice("A time in the hour that the clocks repeat was read as the earlier one.")
        return parsed.isoformat()

    def to_said_at(self, parsed: ParsedDate) -> str:
        """ISO text for `said_at`, where a bare day means midnight in --timezone."""
        if isinstance(parsed, str) and self._zone:
            parsed = datetime.fromisoformat(f"{parsed}-01-01"[:10])
        return self.to_iso(parsed)

    def _read(self, text: str) -> ParsedDate:
        if _PERIOD.fullmatch(text):
            return parse_time(text).text
        try:
            parsed = self._parse(text)
            str(parsed)  # dateutil accepts an offset of over a day, which fails only when it's used
        except InvalidInput:
            raise
        except (ValueError, ArithmeticError, OSError):
            order = {None: "", True: " with the day first", False: " with the month first"}[self._day_first]
            raise InvalidInput(f"{text!r:.60} is not a date{order}; write it like 2026-06-01") from None
        is_day = isinstance(parsed, datetime) and parsed.tzinfo is None and parsed.time() == time()
        return str(parsed)[:10] if is_day else parsed  # a spreadsheet adds 00:00 to a day

    def _parse(self, text: str) -> ParsedDate:
        with suppress(ValueError):
            if len(text) == 8 or not _NUMBER.fullmatch(text):
                return datetime.fromisoformat(text)
        if number := _NUMBER.fullmatch(text):
            return _from_number(float(text.replace(",", ".")), digits=len(number[1]))
        text = _DAY_AND_MONTH.sub(self._year_first, text)
        text = re.sub(r"(?:UTC|GMT)(?=[+-])| \(.*\)$", "", text)  # dateutil reads GMT+2 as two hours behind
        one, other = (parser.parse(text, default=default, tzinfos=self._zone_of) for default in _DEFAULTS)
        if one.year != other.year or one.month != other.month:
            raise InvalidInput(f"{text!r:.60} lacks a year or a month; write it like 2026-06-01")
        return one if one.day == other.day else f"{one.year:04}-{one.month:02}"

    def _year_first(self, found: re.Match[str]) -> str:
        first, second = int(found[1]), int(found[3])
        if self._day_first is None and first != second and max(first, second) <= 12:
            raise InvalidInput(f"{found[0]} is ambiguous; pass --day-first or --month-first")
        day, month = (first, second) if self._day_first else (second, first)
        return (
            datetime(parser.parserinfo().convertyear(int(found[4])), month, day, tzinfo=UTC)
            .date()
            .isoformat()
        )

    def _zone_of(self, name: str | None, offset: int | None) -> tzinfo | int | None:
        if offset is not None or name is None:
            return offset
        if self._zone is None:
            raise InvalidInput(f"the zone {name} is ambiguous; name it with --timezone")
        return self._zone


def _from_number(number: float, digits: int) -> datetime:
    """A spreadsheet counts days from 1900, and a program seconds or milliseconds from 1970."""
    if digits == 5:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if digits in (9, 10, 12, 13):
        return datetime.fromtimestamp(number if digits <= 10 else number / 1000, UTC)
    raise ValueError(number)
