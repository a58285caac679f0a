"""How far the clock is believed, given the times that are already on the ledger."""

import os
from collections.abc import Iterable

from troth._model.errors import StoreError
from troth._model.times import DAY, parse_time, to_datetime

MOST_AHEAD = DAY
"""A rule dated further ahead of the clock than this was written under a wrong one, and moves nothing."""

_WILD_JUMP = 3 * 365 * DAY
_LONG_SILENCE = 180 * DAY
_CONFIRMED_AFTER = DAY
_EARLIEST = parse_time("2025").start  # no store is older, so an earlier time came from a clock that was unset


def not_before(now: int, rule_time: int) -> int:
    """Evens out the small differences between machines' clocks."""
    return rule_time if now < rule_time <= now + MOST_AHEAD else now


def is_wild(now: int, last_write: int) -> bool:
    return now - last_write > _WILD_JUMP and os.environ.get("TROTH_TRUST_CLOCK") != "1"


def check_jump(now: int, last_write: int) -> None:
    if last_write >= _EARLIEST and is_wild(now, last_write):
        raise StoreError(
            f"the clock says {to_datetime(now):%Y-%m-%d}, over three years after the last write here on "
            f"{to_datetime(last_write):%Y-%m-%d}, so nothing was stored. Set the clock right; or if it is "
            "right, make one write with TROTH_TRUST_CLOCK=1"
        )


def is_confirmed(now: int, write_times: Iterable[int]) -> bool:
    """False for a day after a leap of the clock, which may be a fault as well as a long silence."""
    settled = max((time for time in write_times if time <= now - _CONFIRMED_AFTER), default=now)
    return now - settled <= _LONG_SILENCE
