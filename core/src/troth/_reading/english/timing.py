"""When a statement holds from, by its clause's tense and its words for time."""

from datetime import date
from typing import NamedTuple

from .clauses import Clause
from .statements import Statement
from .values import is_number


class Timing(NamedTuple):
    day: str | None = None
    is_ahead: bool = False
    is_old_news: bool = False
    """So long ago that what is stored may be newer."""


def timing(statement: Statement, clause: Clause, today: date) -> Timing | None:
    """None for what is over, holds only for a while, or is planned for no definite day."""
    when, cues = clause.when, clause.cues
    if "past" in cues and (when or statement.act != "deny"):
        return None
    if when is None:
        return None if "future" in cues else Timing()

    tense = clause.verb.tense if clause.verb else "present"
    has_happened = tense in ("past", "perfect")
    is_event = statement.act in ("start", "change", "stop") or (statement.act == "deny" and has_happened)
    direction = when.direction(today)
    is_planned = not (direction or has_happened or when.is_now) and (
        is_event or when.is_start
    )  # "we move on Monday"
    is_ahead = "future" in cues or direction > 0 or is_planned
    day = when.date(today, ahead=is_ahead)

    if when.is_now and statement.topic and any(map(is_number, statement.value)) and "future" not in cues:
        return Timing()  # "her weight today is 71 kg"
    if when.is_end or not (is_event or when.is_start or "future" in cues):  # "I'm in Rome this week"
        return None
    if is_ahead:
        return Timing(day, is_ahead=True) if day and day > today.isoformat() else None
    if is_event and tense == "progressive":  # "I'm moving today" isn't done yet
        return None
    return Timing(day, is_old_news=is_event and when.is_distant(today))
