"""Prints each kind of result for a person to read."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from rich.text import Text

from troth_cli._options import space_flags
from troth_cli._terminal import echo, echo_indented, is_terminal, joined, styled, table

if TYPE_CHECKING:
    from troth import (
        Belief,
        Change,
        Decision,
        Erasure,
        Event,
        Excerpt,
        Fact,
        Finding,
        Problem,
        Receipt,
        Repair,
        Rollback,
        Verdict,
        Verification,
    )

_COLOURS = {
    "green": "current added certify",
    "cyan": "scheduled backfilled advisory",
    "yellow": "pending warn unread",
    "magenta": "contested",
    "red": "block quarantined rejected erased",
    "blue": "superseded retracted undone",
}
_COLOUR_OF = {word: colour for colour, words in _COLOURS.items() for word in words.split()}
_DATE_WIDTHS = {"year": 4, "month": 7, "day": 10}


def colour(word: str) -> str:
    return _COLOUR_OF.get(word, "dim")


def badge(word: str) -> Text:
    """A state, an outcome or a verdict's level, in its colour."""
    return styled(word, colour(word))


def dim(text: str) -> Text:
    return styled(text, "dim")


def plural(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def value_text(value: Any) -> str:
    return value if value and isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def when(moment: datetime | None, precision: str | None = None) -> str:
    if moment is None:
        return ""
    text = moment.astimezone(UTC).isoformat(" ", "minutes")[:16] + "Z"
    return text[: _DATE_WIDTHS.get(precision or "")].removesuffix(" 00:00Z")


def since(fact: Fact) -> str:
    return when(fact.valid_from or fact.said_at, fact.precision)


def slot(about: Fact | Belief | Change | Event) -> str:
    return f"{about.subject} / {about.predicate}" if about.subject else ""


def fact_text(fact: Fact) -> str:
    if fact.op == "retract":
        return "(ended)" if fact.value is None else f"(no longer {value_text(fact.value)})"
    return value_text(fact.value)


def speaker(fact: Fact) -> str:
    return fact.source if fact.origin == "direct" else f"{fact.source} ({fact.origin})"


def change_line(change: Change | Event) -> Text:
    value = "" if change.value is None else styled(value_text(change.value), "bold")
    link = ("is no longer" if value else "ends") if change.op == "retract" else ("=" if value else "")
    why = f"({change.reason}; id {change.id})" if change.id else f"({change.reason})"
    if not (change.subject or change.id):  # a change to the rules, which the reason describes
        return joined(badge(change.outcome), change.reason)
    return joined(badge(change.outcome), slot(change), link, value, dim(why))


def receipt(result: Receipt, if_empty: str = "Nothing changed.", where: str = "") -> None:
    for change in result.changes:
        echo(change_line(change))
    if held := next((one for one in result.changes if one.outcome == "pending"), None):
        echo(dim(f"It was not applied. `troth approve {held.id}{where}` applies it."))
    if not result.changes:
        echo(if_empty)


def verdict_line(verdict: Verdict) -> Text:
    return joined(badge(verdict.level), "; ".join(verdict.reasons), by=": ")


def belief(result: Belief) -> None:
    echo(styled(slot(result), "bold"), "is", badge(result.status))
    for fact in (*result.facts, *result.candidates, *result.pending):
        state = "" if fact.state == "current" else badge(fact.state)
        about = dim(f"since {since(fact)}, from {speaker(fact)}, id {fact.id}")
        echo_indented(state, styled(fact_text(fact), "bold"), about)
    if result.verdict.reasons and result.status != "unknown":
        echo(verdict_line(result.verdict))


def facts(found: Iterable[Fact]) -> None:
    table(
        ["id", "subject", "predicate", "value", "state", "since", "source"],
        (
            [
                dim(one.id),
                one.subject,
                one.predicate,
                fact_text(one),
                badge(one.state),
                since(one),
                speaker(one),
            ]
            for one in found
        ),
        "No facts.",
    )


def queue(waiting: Sequence[Fact], if_empty: str = "Nothing is waiting.", name_users: bool = False) -> None:
    def change(fact: Fact) -> Text:
        old = styled(", ".join(map(value_text, fact.displaces)) or "(nothing)", "red")
        new = styled(fact_text(fact), "bold green")
        return joined(new, "against", old) if fact.state == "contested" else joined(old, "→", new)

    def row(fact: Fact) -> list[str | Text]:
        where = [fact.id, fact.state, fact.user_id, fact.scope or "", slot(fact)]
        return [*where, change(fact), speaker(fact), fact.evidence or "", fact.reason or ""]

    if not waiting or not is_terminal():
        headings = ["id", "state", "user", "scope", "slot", "change", "source", "quote", "reason"]
        table(headings, map(row, waiting), if_empty)
        return
    for number, fact in enumerate(waiting):
        if number:
            echo()
        owner = space_flags(fact.user_id, fact.scope).lstrip() if name_users else ""
        echo(styled(fact.id, "bold"), badge(fact.state), slot(fact), dim(owner))
        echo_indented(change(fact))
        if fact.evidence:
            echo_indented(styled(f"“{fact.evidence}”", "italic"))
        if fact.reason:
            echo_indented(dim("why:"), fact.reason)
        echo_indented(dim("from:"), f"{speaker(fact)}, {when(fact.said_at)}")


def findings(found: Iterable[Finding]) -> None:
    table(
        ["kind", "finding", "suggestion", "ids"],
        (
            [
                styled(one.kind, "yellow"),
                one.summary,
                one.suggestion,
                dim(" ".join([fact.id for fact in one.facts] + [note.id for note in one.notes])),
            ]
            for one in found
        ),
        "Nothing needs a look.",
    )


def decisions(found: Iterable[Decision]) -> None:
    table(
        ["id", "when", "source", "summary", "rested on"],
        (
            [
                *(dim(one.id), when(one.recorded_at), one.source, one.summary),
                "; ".join(f"{slot(fact)} = {fact_text(fact)} ({fact.verdict.level})" for fact in one.facts),
            ]
            for one in found
        ),
        "No decisions.",
    )


def verification(result: Verification) -> None:
    checked = f"{plural(result.entries, 'entry', 'entries')} in {plural(result.logs, 'log')}"
    echo(styled("ok", "green") if result.ok else styled("failed", "red"), f"after checking {checked}")
    problems(result.problems)
    for lost in result.rollbacks:
        when = f"{lost.since:%Y-%m-%d %H:%M:%S} to {lost.until:%Y-%m-%d %H:%M:%S} UTC"
        echo_indented(
            styled("rolled back", "yellow"), f"({_owner(lost)}): {plural(lost.commits, 'commit')}, {when}"
        )


def problems(found: Sequence[Problem]) -> None:
    for problem in found:
        entry = "" if problem.position is None else f", entry {problem.position}"
        log = f" (log {problem.log})" if problem.user_id else ""
        echo_indented(styled(problem.kind, "red"), f"({_owner(problem)}{entry}): {problem.detail}{log}")


def repairs(done: Sequence[Repair], tense: str = "kept") -> None:
    if not done:
        echo("The dump holds no damaged user, so nothing was changed.")
    for repair in done:
        whole = plural(repair.kept + repair.lost, "entry", "entries")
        echo(f"For {_owner(repair)}, {tense} {repair.kept} of {whole}.")
        if repair.lost and repair.kept:
            echo_indented(
                dim("A lost entry may have changed any fact, so each is in doubt until it's restated.")
            )


def _owner(of: Problem | Repair | Rollback) -> str:
    owner = f"user {of.user_id}" if of.user_id else f"log {of.log}"
    return owner + (f", scope {of.scope}" if of.scope else "")


def erasure_summary(erased: Erasure, whole_turns: bool = False) -> str:
    part = "" if whole_turns else "words in "
    words = f", and {part}{plural(erased.redacted, 'message')}" if erased.redacted else ""
    return plural(len(erased.facts), "claim") + words


def excerpts(heading: str, found: Sequence[Excerpt]) -> None:
    if found:
        echo(heading)
        for excerpt in found:
            echo_indented(dim(excerpt.id), excerpt.text)
        echo()


def erasure(result: Erasure, whole_turns: bool = False) -> None:
    echo(badge("erased"), erasure_summary(result, whole_turns), dim(f"(signed {result.signature[:12]}…)"))
    if result.unsure:
        echo_indented(styled("Left as unsure:", "yellow"), ", ".join(result.unsure))
    for place in result.out_of_reach:
        echo_indented(dim(f"Out of reach: {place}"))
