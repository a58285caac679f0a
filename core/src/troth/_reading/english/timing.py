"""When a statement holds from and until, by its clause's tense and its words for time."""

from datetime import date, timedelta
from typing import NamedTuple

from .clauses import Clause
from .cues import Cue
from .dates import first_day, last_day, shifted
from .statements import Statement
from .values import is_number


class Timing(NamedTuple):
    day: str | None = None
    is_ahead: bool = False
    is_distant: bool = False
    """It happened so long ago that a stored value may be newer."""
    until: str | None = None


def timing(statement: Statement, clause: Clause, today: date) -> Timing | None:
    """None for what is over, or is planned for no definite day."""
    when, length = clause.when, clause.duration
    tense = clause.verb.tense if clause.verb else "present"
    is_event = statement.act in ("start", "change", "stop")
    is_ongoing = (is_event or tense not in ("past", "perfect")) and Cue.FUTURE not in clause.cues
    if when and when.is_end and is_ongoing:
        day = when.date(today, ahead=True)
        if day is None or last_day(day) < today or Cue.PAST in clause.cues:
            return None
        return Timing(until=(last_day(day) + timedelta(days=1)).isoformat())
    start = _start(statement, clause, today)
    # "I've lived here for years", and a learner's "I live here for 5 years", count backwards.
    if not (start and length) or not (is_event or tense == "progressive" or length.is_ahead(tense)):
        return start
    if tense == "progressive" and not is_event and "been" in (token.word for token in clause.words):
        return start
    if length.number is None:
        return None
    return start._replace(until=shifted(first_day(start.day) if start.day else today, length).isoformat())


def _start(statement: Statement, clause: Clause, today: date) -> Timing | None:
    when, is_future = clause.when, Cue.FUTURE in clause.cues
    if Cue.PAST in clause.cues and (when or statement.act != "deny"):
        return None
    if when is None:
        return None if is_future else Timing()

    tense = clause.verb.tense if clause.verb else "present"
    has_happened = tense in ("past", "perfect")
    is_event = statement.act in ("start", "change", "stop") or (statement.act == "deny" and has_happened)
    direction = when.direction(today)
    is_planned = not (direction or has_happened or when.is_now) and (is_event or when.is_start)
    is_ahead = is_future or direction > 0 or is_planned
    day = when.date(today, ahead=is_ahead)

    if when.is_now and statement.topic and any(map(is_number, statement.value)) and not is_future:
        return Timing()  # "her weight today is 71 kg"
    if when.is_end or not (is_event or when.is_start or is_future):  # "I'm in Rome this week"
        return None
    if is_ahead:
        return Timing(day, is_ahead=True) if day and day > today.isoformat() else None
    if is_event and tense == "progressive":  # "I'm moving today" isn't done yet
        return None
    return Timing(day, is_distant=is_event and when.is_distant(today))
