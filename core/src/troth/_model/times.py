"""Times and durations. Inside Troth an instant is a count of microseconds since 1970, in UTC."""

import re
from calendar import isleap, monthrange
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Literal, NamedTuple

from troth._model.errors import InvalidInput

Precision = Literal["year", "month", "day", "instant"]

SECOND = 1_000_000
DAY = 86_400 * SECOND
FOREVER = 1 << 62

_MAX_CHARS = 100
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", re.ASCII)
_DURATION = re.compile(r"(\d{1,14})(?:\.(\d{1,6}))? ?([smhdw])", re.ASCII)
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


class Period(NamedTuple):
    """A time with its precision: "2026-06" starts on the first of June, and lasts the month."""

    start: int
    end: int
    precision: Precision
    text: str


def to_instant(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def to_datetime(instant: int) -> datetime:
    return _EPOCH + _MICROSECOND * instant


def parse_time(value: object) -> Period:
    _check_length(value)
    try:
        if isinstance(value, datetime):
            return _exact(value)
        if isinstance(value, date):
            value = value.isoformat()
        if isinstance(value, str):
            match = _DATE.fullmatch(value)
            return _calendar(match) if match else _exact(datetime.fromisoformat(value.upper()))
    except InvalidInput:
        raise
    except (ValueError, OverflowError):
        pass
    raise InvalidInput(
        f'{value!r:.60} is not a time; use an aware datetime, a date, "2026", "2026-06", '
        '"2026-06-01" or "2026-06-01T09:30:00Z"'
    )


def utc_offset(value: object) -> int:
    """The seconds east of UTC that a valid time was written with."""
    if isinstance(value, str) and not _DATE.fullmatch(value):
        value = datetime.fromisoformat(value.upper())
    offset = value.utcoffset() if isinstance(value, datetime) else None
    return int(offset.total_seconds()) if offset else 0


def to_local(instant: int, offset: int) -> datetime:
    moment = to_datetime(instant)
    return moment.astimezone(timezone(timedelta(seconds=offset))) if offset else moment


def local_time_text(value: object) -> str:
    """As `parse_time(value).text`, but it keeps the UTC offset."""
    period, offset = parse_time(value), utc_offset(value)
    return to_local(period.start, offset).isoformat() if offset else period.text


def parse_duration(value: object) -> int:
    _check_length(value)
    if isinstance(value, timedelta) and value >= timedelta(0):
        return value // _MICROSECOND
    if isinstance(value, str) and (match := _DURATION.fullmatch(value)):
        whole, fraction, unit = match.groups("")
        length = int(whole + fraction.ljust(6, "0")) * _UNIT_SECONDS[unit]  # exact, so that it reads back
        if length <= timedelta.max // _MICROSECOND:
            return length
    raise InvalidInput(f'{value!r:.60} is not a duration; use a timedelta, or "90d", "1h", "5m" or "30s"')


def duration_text(length: int) -> str:
    for unit in "dhms":
        count, rest = divmod(length, _UNIT_SECONDS[unit] * SECOND)
        if not rest:
            return f"{count}{unit}"
    return f"{length // SECOND}.{length % SECOND:06}s"


def _check_length(value: object) -> None:
    if isinstance(value, str) and len(value) > _MAX_CHARS:
        raise InvalidInput(f"{value[:40]!r}… is not a time or a duration")


def _exact(moment: datetime) -> Period:
    if moment.utcoffset() is None:
        raise InvalidInput(f"{moment.isoformat()} is naive: it has no time zone; add one, such as Z for UTC")
    start = to_instant(moment)
    return Period(start, start + 1, "instant", moment.astimezone(UTC).isoformat())


def _calendar(match: re.Match[str]) -> Period:
    year, month, day = int(match[1]), int(match[2] or 1), int(match[3] or 1)
    start = to_instant(datetime(year, month, day, tzinfo=UTC))
    if match[3]:
        return Period(start, start + DAY, "day", match[0])
    if match[2]:
        return Period(start, start + monthrange(year, month)[1] * DAY, "month", match[0])
    return Period(start, start + (365 + isleap(year)) * DAY, "year", match[0])
