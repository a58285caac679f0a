"""Commands that read: `get`, `check`, `recall`, `facts`, `history` and the like."""

import csv
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from troth_cli import _options as options
from troth_cli import _timeline as timeline
from troth_cli import _transcript as transcript
from troth_cli import _views as views
from troth_cli._options import TimeOptions, TurnOptions, parse_optional
from troth_cli._session import Session
from troth_cli._spreadsheet import escape_formula, format_cell
from troth_cli._terminal import (
    echo,
    echo_indented,
    echo_stderr,
    echo_unwrapped,
    escape_controls,
    is_terminal,
    progress,
)

if TYPE_CHECKING:
    from troth import Answer, Fact, Recall

History = Annotated[bool, Option("--history", help="Include values that no longer hold.")]
Bound = Annotated[float | None, Option(metavar="X", help="Leave out facts beyond it.")]


def get(session: Session, subject: options.Subject, predicate: options.Predicate, times: TimeOptions) -> None:
    """Show a slot's current value."""
    session.show(session.open_for_reading().get(subject, predicate, **vars(times)), views.belief)


def check(
    session: Session,
    subject: options.Subject,
    predicate: options.Predicate,
    times: TimeOptions,
    expect: Annotated[str | None, Option(metavar="VALUE", help="The value that the action needs.")] = None,
    absent: Annotated[str | None, Option(metavar="VALUE", help="A value that must not be there.")] = None,
    max_age: Annotated[str | None, Option(metavar="DURATION", help="Such as 90d or 1h.")] = None,
    settle: Annotated[str | None, Option(metavar="DURATION", help="How long it must have held.")] = None,
) -> None:
    """Say whether an action may rely on a slot; exit 1 if not."""
    verdict = session.open_for_reading().check(
        subject,
        predicate,
        expect=parse_optional(expect),
        absent=parse_optional(absent),
        max_age=max_age,
        settle=settle,
        **vars(times),
    )
    session.show(verdict, lambda verdict: echo(views.verdict_line(verdict)))
    raise Exit(0 if verdict.allowed else 1)


def recall(
    session: Session,
    times: TimeOptions,
    turns: TurnOptions,
    query: Annotated[str, Argument(help="What you want to know.", show_default=False)] = "",
    subject: options.OnlySubject = None,
    limit: options.Limit = None,
    budget: Annotated[int, Option(metavar="TOKENS", help="About how long the text may be.")] = 800,
    history: History = False,
    only_matches: Annotated[bool, Option("--only-matches", help="Only what matches the query.")] = False,
    shared: Annotated[
        list[str] | None, Option(metavar="USER", help="Also recall from this user's memory; repeatable.")
    ] = None,
) -> None:
    """Print the memory block that a model would get."""

    def draw(found: "Recall") -> None:
        if found.text:
            echo_unwrapped(found.text)
        else:
            echo_stderr(views.dim("Nothing is known."))

    found = session.open_for_reading().recall(
        query,
        subject=subject,
        limit=limit,
        budget=budget,
        history=history,
        only_matches=only_matches,
        shared=shared or (),
        **turns.arguments(),
        **vars(times),
    )
    session.show(found, draw)


def messages(
    session: Session,
    turns: TurnOptions,
    limit: options.Limit = None,
    after: options.After = None,
    as_of: options.AsOf = None,
) -> None:
    """List stored turns, oldest first, with what each changed."""
    found = session.open_for_reading().messages(limit=limit, after=after, as_of=as_of, **turns.arguments())
    session.show(found, transcript.draw)


def ask(
    session: Session,
    question: Annotated[str, Argument(help="In plain words.")],
    times: TimeOptions,
    history: History = False,
) -> None:
    """Have --model answer a question from memory."""

    def draw(answer: "Answer") -> None:
        echo_unwrapped(answer.text)
        for fact in answer.facts:
            echo_indented(
                views.dim(f"{views.slot(fact)} = {views.fact_text(fact)} ({fact.state}, id {fact.id})")
            )

    with progress("Asking"):
        answer = session.open_for_reading().ask(question, history=history, **vars(times))
    session.show(answer, draw)


def facts(
    session: Session,
    times: TimeOptions,
    subject: options.OnlySubject = None,
    predicate: options.OnlyPredicate = None,
    source: options.OnlySource = None,
    state: Annotated[
        list[str] | None, Option(metavar="NAME", help="A state other than current, or 'all'; repeatable.")
    ] = None,
    repeats: Annotated[bool, Option("--repeats", help="Every claim that was ever made.")] = False,
    min_confidence: Bound = None,
    max_confidence: Bound = None,
    min_trust: Bound = None,
    max_trust: Bound = None,
    limit: options.Limit = None,
    after: options.After = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
) -> None:
    """List facts."""
    found = session.open_for_reading().facts(
        subject=subject,
        predicate=predicate,
        source=source,
        state=state or ["current"],
        repeats=repeats,
        min_confidence=min_confidence,
        max_confidence=max_confidence,
        min_trust=min_trust,
        max_trust=max_trust,
        limit=limit,
        after=after,
        **vars(times),
    )
    if as_csv:
        _write_csv(found)
    else:
        session.show(found, views.facts)


def history(
    session: Session,
    subject: options.Subject,
    predicate: Annotated[str | None, Argument(help="Without it, each of the subject's slots.")] = None,
    as_of: options.AsOf = None,
) -> None:
    """Draw a slot's timeline."""
    session.show(session.open_for_reading().history(subject, predicate, as_of=as_of), timeline.draw)


def users(session: Session, as_of: options.AsOf = None) -> None:
    """List who has a memory here."""

    def draw(names: list[str]) -> None:
        for name in names:
            echo(name)

    session.show(session.open_for_reading().users(as_of=as_of), draw)


def decisions(
    session: Session,
    kind: Annotated[Literal["decision", "recall"], Option(help="Which records to list.")] = "decision",
    limit: options.Limit = None,
    as_of: options.AsOf = None,
) -> None:
    """List past decisions, and the facts they relied on."""
    found = session.open_for_reading().decisions(kind=kind, limit=limit, as_of=as_of)
    session.show(found, views.decisions)


def watch(
    session: Session,
    after: Annotated[str | None, Option(metavar="CURSOR", help="Resume after this event.")] = None,
    new: Annotated[bool, Option("--new", help="Skip what has already happened.")] = False,
    once: Annotated[bool, Option("--once", help="Stop at the end of the feed.")] = False,
    subject: options.OnlySubject = None,
    predicate: options.OnlyPredicate = None,
    source: options.OnlySource = None,
    outcome: Annotated[list[str] | None, Option(metavar="NAME", help="Only these; repeatable.")] = None,
) -> None:
    """Print the change feed, and follow it."""
    memory = session.open_for_reading() if once else session.open()
    caught_up = False
    while not (once and caught_up):
        feed = memory.changes(
            after if after and after != "0" else 0,
            subject=subject,
            predicate=predicate,
            source=source,
            outcome=outcome or None,
            wait=60 if caught_up else 0,
        )
        for event in feed.events if caught_up or not new else ():
            session.show(event, lambda one: echo(views.dim(views.when(one.at)), views.change_line(one)))
        after, caught_up = feed.cursor, caught_up or not feed.events


def _write_csv(found: Sequence["Fact"]) -> None:
    """Uses the columns that `troth import` reads."""
    escape = escape_controls if is_terminal() else str
    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_ALL)
    columns = "subject predicate value op item source origin confidence said_at valid_from valid_to state id"
    writer.writerow(columns.split())
    for fact in found:
        row = fact.model_dump(mode="json")
        dated = fact.precision and (row["valid_from"] if fact.precision == "instant" else views.since(fact))
        row |= {"valid_from": dated, "value": format_cell(fact.value), "item": format_cell(fact.item)}
        cells = ("" if row[column] is None else str(row[column]) for column in columns.split())
        writer.writerow(escape(escape_formula(cell)) for cell in cells)
