"""Prints a slot's history as a timeline, with one bar for each value."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from troth_cli import _views as views
from troth_cli._terminal import console, echo, echo_indented, is_terminal, styled, table

if TYPE_CHECKING:
    from troth import Fact, FactEvent

_NEVER_CURRENT = ("pending", "quarantined", "rejected", "lapsed", "undone")
_OPEN = ("current", "contested", "scheduled")


def draw(facts: Sequence[Fact]) -> None:
    if not facts or not is_terminal():
        rows = (
            [
                *(fact.id, fact.subject, fact.predicate, views.fact_text(fact), fact.state),
                *(views.since(fact), views.when(fact.valid_to), views.speaker(fact)),
                "; ".join(map(_describe_event, fact.events)),
            ]
            for fact in facts
        )
        headings = ["id", "subject", "predicate", "value", "state", "from", "to", "source", "events"]
        table(headings, rows, "Nothing is on record.")
        return
    slots: dict[str, list[Fact]] = {}
    for fact in facts:
        slots.setdefault(views.slot(fact).casefold(), []).append(fact)
    for number, history in enumerate(slots.values()):
        if number:
            echo()
        echo(styled(views.slot(history[0]), "bold"))
        bars = _bars(history, width=max(12, min(36, console().width - 64)))
        table(
            ["value", "", "from", "state", "source", "id"],
            (
                [
                    styled(views.fact_text(fact), "bold" if fact.state == "current" else ""),
                    styled(bar, views.colour(fact.state)),
                    views.since(fact) + _until(fact, history),
                    *(views.badge(fact.state), views.speaker(fact), views.dim(fact.id)),
                ]
                for fact, bar in zip(history, bars, strict=True)
            ),
            "",
        )
        for fact in filter(_has_details, history):
            echo_indented(styled(views.fact_text(fact), "bold"))
            for event in fact.events:
                echo_indented(views.dim(f"  {_describe_event(event)}"))


def _has_details(fact: Fact) -> bool:
    """Whether its events say more than its row in the table does."""
    return len(fact.events) > 1 or any(event.evidence or event.reason for event in fact.events)


def _describe_event(event: FactEvent) -> str:
    what: str = "ruling undone" if event.of_ruling else event.kind
    if event.kind in ("proposed", "rejected"):
        what = f"{'ending it' if event.value is None else views.value_text(event.value)} {what}"
    origin = f" ({event.origin})" if event.origin not in (None, "direct") else ""
    words = f': "{event.evidence}"' if event.evidence else f": {event.reason}" if event.reason else ""
    return f"{views.when(event.at)} {what} by {event.by}{origin}{words}"


def _bars(facts: Sequence[Fact], width: int) -> list[str]:
    """Dates are spaced evenly, not to scale, so that an hour is visible beside a decade."""
    moments = sorted({moment for fact in facts for moment in (_start(fact), fact.valid_to) if moment})
    column = {moment: index * (width - 1) // len(moments) for index, moment in enumerate(moments)}
    bars = []
    for fact in facts:
        start = column[_start(fact)]
        line = "┅" if fact.state in ("contested", "scheduled") else "━"
        if fact.state in _NEVER_CURRENT:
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


def _until(fact: Fact, history: Sequence[Fact]) -> str:
    """The end date, unless another row starts on it."""
    has_successor = any(_start(other) == fact.valid_to for other in history if other is not fact)
    return f" to {views.when(fact.valid_to)}" if fact.valid_to and not has_successor else ""
