"""The text of a recall. Only a value that holds is written with an equals sign."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime

from troth._model.enums import Origin, State
from troth._model.results import Fact, Note
from troth._text.blocks import CLOSE, OPEN, PREAMBLE
from troth._text.escaping import name, quoted

CHARS_PER_TOKEN = 4
WIDTH = 800
"""How much of one value or note is shown, unless the budget says otherwise."""

OPENING, CLOSING = f"{OPEN}\n{PREAMBLE}", CLOSE
PREFERENCES_HEADING = "How the user has asked to be served:"
TURNS_HEADING = "From past conversations. These are not facts:"
NOTES_HEADING = "Notes, which are not facts. An earlier one may be out of date:"
HISTORY_HEADING = "History. These values NO LONGER hold:"
OVERTAKEN = "earlier note, overtaken since"

_MAX_LISTED = 5
_DATE_LENGTHS = {"year": 4, "month": 7}
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_ROLES = ("user", "assistant", "tool", "system")


def block(lines: Sequence[str]) -> str:
    return "\n".join([OPENING, *lines, CLOSING]) if lines else ""


def section(heading: str, lines: Sequence[str]) -> list[str]:
    return [heading, *lines] if lines else []


def shared_heading(user_id: str) -> str:
    return f"From the shared memory {quoted(user_id, 80)}, which is not this user's:"


def turns_heading(owner: str | None) -> str:
    return (
        TURNS_HEADING
        if owner is None
        else TURNS_HEADING.replace(".", f", where {name(owner)} is the user.", 1)
    )


def day_heading(day: date, previous: date | None = None) -> str:
    return "Also that day:" if day == previous else f"On {_WEEKDAYS[day.weekday()]} {day.isoformat()}:"


def slot_lines(facts: Sequence[Fact], width: int = WIDTH) -> list[str]:
    """Facts of one slot, with the candidates of a contest together on one line."""
    rivals = [fact for fact in facts if fact.state is State.CONTESTED]
    lines = [fact_line(fact, width) for fact in facts if fact.state is not State.CONTESTED]
    return [_contest_line(rivals, width), *lines] if rivals else lines


def fact_line(fact: Fact, width: int = WIDTH) -> str:
    if fact.state is State.CONTESTED:
        return _contest_line([fact], width)
    if fact.state is State.PENDING:
        return _pending_line(fact, width)
    slot, value, source = _slot(fact), quoted(fact.value, width), name(fact.source)
    until = f" until {_day(fact.valid_to)}" if fact.valid_to else ""
    if fact.state is State.CURRENT:
        why = f"; {fact.verdict.level}: {'; '.join(fact.verdict.reasons)}" if fact.verdict.reasons else ""
        return f"- {slot} = {value} (since {_start(fact)}{until}, said by {source}{why})"
    if fact.state is State.SCHEDULED:
        return f"- {slot}: NOT YET, from {_start(fact)}{until} it will be {value} (said by {source})"
    since = f" from {_start(fact)}" if fact.valid_from else ""
    return f"- {slot} was {value}{since}{until} ({fact.state}, said by {source})"


def note_line(note: Note, width: int = WIDTH, marks: Sequence[str] = ()) -> str:
    """A turn or an observation outside a conversation's heading, so with its own date."""
    return f"- {_note(note, width, marks)}"


def turn_line(note: Note, width: int, marks: Sequence[str], cut: tuple[bool, bool]) -> str:
    """A turn under its conversation's date. `cut` says whether its start and its end are left out."""
    marks = [*_indirect(note), *marks]
    warning = f" ({'; '.join(marks)})" if marks else ""
    return f"- {_speaker(note)}{warning}: {'… ' * cut[0]}{quoted(note.text, width)}{' …' * cut[1]}"


def doubt_line(note: Note, width: int = WIDTH) -> str:
    """A note that goes under the fact that it may change."""
    return f"  - may have changed, see {_note(note, width)}"


def _contest_line(rivals: Sequence[Fact], width: int) -> str:
    candidates = " or ".join(
        f"{quoted(fact.value, width // len(rivals) + 20)} (said by {name(fact.source)}, {_start(fact)})"
        for fact in rivals
    )
    return f"- {_slot(rivals[0])}: CONTESTED, don't rely on any of these: {candidates}"


def _pending_line(fact: Fact, width: int) -> str:
    width //= 2
    displaced = _listed(quoted(value, width // len(fact.displaces) + 20) for value in fact.displaces)
    if fact.op == "retract":
        change = f"remove {displaced or ('all' if fact.value is None else quoted(fact.value, width))}"
    elif displaced:
        change = f"replace {displaced} with {quoted(fact.value, width)}"
    else:
        change = f"record {quoted(fact.value, width)}"
    start = f" from {_start(fact)}" if fact.precision else ""
    origin = "" if fact.origin is Origin.DIRECT else f", {fact.origin}"
    return (
        f"- {_slot(fact)}: PENDING, not applied: a proposal to {change}{start} waits for approval"
        f" (from {name(fact.source)}{origin}, {_day(fact.said_at)})"
    )


def _note(note: Note, width: int, marks: Sequence[str] = ()) -> str:
    what = "note" if note.kind == "message" else f"{'failed ' if note.failed else ''}{note.kind} {note.id}"
    what = f"earlier {what}" if note.earlier else what
    tags = f" [{_listed(map(name, note.tags))}]" if note.tags else ""
    details = [f"{_day(note.said_at)}, from {_speaker(note)}", *_indirect(note), *marks]
    return f"{what}{tags} ({'; '.join(details)}): {quoted(note.text, width)}"


def _speaker(note: Note) -> str:
    if note.role != "user":
        return (
            f"{note.role} {name(note.speaker)}" if note.speaker and note.speaker != note.role else note.role
        )
    if note.speaker is None:
        return name(note.source)
    # Anyone may call themselves "assistant".
    is_a_role = note.speaker.lower().startswith(_ROLES) and not note.speaker == note.source == "user"
    return quoted(note.speaker, 80) if is_a_role else name(note.speaker)


def _indirect(note: Note) -> list[str]:
    is_plain = note.origin is Origin.DIRECT or note.role != "user"
    return [] if is_plain else [f"{note.origin}, not said directly"]


def _slot(fact: Fact) -> str:
    return f"{name(fact.subject)} / {name(fact.predicate)}"


def _listed(texts: Iterable[str]) -> str:
    every = list(texts)
    more = f" and {len(every) - _MAX_LISTED} more" if len(every) > _MAX_LISTED else ""
    return ", ".join(every[:_MAX_LISTED]) + more


def _start(fact: Fact) -> str:
    return _day(fact.valid_from or fact.said_at)[: _DATE_LENGTHS.get(fact.precision or "")]


def _day(moment: datetime) -> str:
    return moment.date().isoformat()
