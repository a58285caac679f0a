"""Checks the system clock against the times that are already on the ledger."""

import os
from collections.abc import Iterable

from troth._model.errors import StoreError
from troth._model.times import DAY, parse_time, to_datetime

MAX_AHEAD = DAY
"""A rule dated further ahead of the clock than this was written by a wrong clock, and its time is ignored."""

_IMPLAUSIBLE_JUMP = 3 * 365 * DAY
_LONG_SILENCE = 180 * DAY
_CONFIRMED_AFTER = DAY
_EARLIEST = parse_time("2025").start  # no store is older, so an earlier time came from a clock that was unset


def not_before(now: int, rule_time: int) -> int:
    """Evens out the small differences between machines' clocks."""
    return rule_time if now < rule_time <= now + MAX_AHEAD else now


def is_implausible(now: int, last_write: int) -> bool:
    return now - last_write > _IMPLAUSIBLE_JUMP and os.environ.get("TROTH_TRUST_CLOCK") != "1"


def check_jump(now: int, last_write: int) -> None:
    if last_write >= _EARLIEST and is_implausible(now, last_write):
        raise StoreError(
            f"the clock says {to_datetime(now):%Y-%m-%d}, over three years after the last write here on "
            f"{to_datetime(last_write):%Y-%m-%d}, so nothing was stored. Set the clock right; or if it is "
            "right, make one write with TROTH_TRUST_CLOCK=1"
        )


def is_confirmed(now: int, write_times: Iterable[int]) -> bool:
    """False for a day after the clock jumps, since a wrong clock looks just like a long idle spell."""
    settled = max((time for time in write_times if time <= now - _CONFIRMED_AFTER), default=now)
    return now - settled <= _LONG_SILENCE
