"""Draws the past of a slot: one bar for each value."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from troth_cli import _views as views
from troth_cli._terminal import console, is_terminal, say, say_indented, styled, table

if TYPE_CHECKING:
    from troth import Fact, FactEvent

_NEVER_HELD = ("pending", "quarantined", "rejected", "lapsed", "undone")
_OPEN = ("current", "contested", "scheduled")


def draw(facts: Sequence[Fact]) -> None:
    if not facts or not is_terminal():
        rows = (
            [
                *(fact.id, fact.subject, fact.predicate, views.stated(fact), fact.state),
                *(views.since(fact), views.when(fact.valid_to), views.speaker(fact)),
                "; ".join(map(_told, fact.events)),
            ]
            for fact in facts
        )
        headings = ["id", "subject", "predicate", "value", "state", "from", "to", "source", "events"]
        table(headings, rows, "Nothing is on record.")
        return
    slots: dict[str, list[Fact]] = {}
    for fact in facts:
        slots.setdefault(views.slot(fact).casefold(), []).append(fact)
    for number, past in enumerate(slots.values()):
        if number:
            say()
        say(styled(views.slot(past[0]), "bold"))
        bars = _bars(past, width=max(12, min(36, console().width - 64)))
        table(
            ["value", "", "from", "state", "source", "id"],
            (
                [
                    styled(views.stated(fact), "bold" if fact.state == "current" else ""),
                    styled(bar, views.colour(fact.state)),
                    views.since(fact) + _until(fact, past),
                    *(views.badge(fact.state), views.speaker(fact), views.dim(fact.id)),
                ]
                for fact, bar in zip(past, bars, strict=True)
            ),
            "",
        )
        for fact in filter(_has_more_to_tell, past):
            say_indented(styled(views.stated(fact), "bold"))
            for event in fact.events:
                say_indented(views.dim(f"  {_told(event)}"))


def _has_more_to_tell(fact: Fact) -> bool:
    """Than its row does."""
    return len(fact.events) > 1 or any(event.evidence or event.reason for event in fact.events)


def _told(event: FactEvent) -> str:
    what: str = "ruling undone" if event.of_ruling else event.kind
    if event.kind in ("proposed", "rejected"):
        what = f"{'ending it' if event.value is None else views.value_text(event.value)} {what}"
    origin = f" ({event.origin})" if event.origin not in (None, "direct") else ""
    words = f': "{event.evidence}"' if event.evidence else f": {event.reason}" if event.reason else ""
    return f"{views.when(event.at)} {what} by {event.by}{origin}{words}"


def _bars(facts: Sequence[Fact], width: int) -> list[str]:
    """The axis gives order and not length, so that an hour shows beside a decade."""
    moments = sorted({moment for fact in facts for moment in (_start(fact), fact.valid_to) if moment})
    column = {moment: index * (width - 1) // len(moments) for index, moment in enumerate(moments)}
    bars = []
    for fact in facts:
        start = column[_start(fact)]
        line = "┅" if fact.state in ("contested", "scheduled") else "━"
        if fact.state in _NEVER_HELD:
            bar = "○"
        elif fact.valid_to:
            bar = "●" + line * (column[fact.valid_to] - start - 1) + "┫"
        else:
            bar = "●" + (line * (width - start - 2) + "▶" if fact.state in _OPEN else "")
        bars.append(" " * start + bar)
    return bars


def _start(fact: Fact) -> datetime:
    start = fact.valid_from or fact.said_at
    return min(start, fact.valid_to or start)


def _until(fact: Fact, past: Sequence[Fact]) -> str:
    """An end is spelled out only where no other row starts."""
    is_handed_over = any(_start(other) == fact.valid_to for other in past if other is not fact)
    return f" to {views.when(fact.valid_to)}" if fact.valid_to and not is_handed_over else ""
