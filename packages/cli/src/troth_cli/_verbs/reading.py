"""Asking memory what it holds."""

import csv
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from troth_cli import _options as options
from troth_cli import _timeline as timeline
from troth_cli import _transcript as transcript
from troth_cli import _views as views
from troth_cli._options import Moment, TurnFilter, typed
from troth_cli._session import Session
from troth_cli._spreadsheet import cell_for, guarded
from troth_cli._terminal import is_terminal, progress, remark, safe, say, say_indented, say_lines

if TYPE_CHECKING:
    from troth import Answer, Fact, Recall

History = Annotated[bool, Option("--history", help="Include values that no longer hold.")]
Bound = Annotated[float | None, Option(metavar="X", help="Leave out facts beyond it.")]


def get(session: Session, subject: options.Subject, predicate: options.Predicate, moment: Moment) -> None:
    """Show what holds in a slot."""
    session.show(session.read().get(subject, predicate, **vars(moment)), views.belief)


def check(
    session: Session,
    subject: options.Subject,
    predicate: options.Predicate,
    moment: Moment,
    expect: Annotated[str | None, Option(metavar="VALUE", help="The value that the action needs.")] = None,
    absent: Annotated[str | None, Option(metavar="VALUE", help="What no value may name.")] = None,
    max_age: Annotated[str | None, Option(metavar="DURATION", help="Such as 90d or 1h.")] = None,
    settle: Annotated[str | None, Option(metavar="DURATION", help="How long it must have held.")] = None,
) -> None:
    """Say whether an action may rest on a slot; exit 1 if not."""
    verdict = session.read().check(
        subject,
        predicate,
        expect=typed(expect),
        absent=typed(absent),
        max_age=max_age,
        settle=settle,
        **vars(moment),
    )
    session.show(verdict, lambda verdict: say(views.verdict_line(verdict)))
    raise Exit(0 if verdict.allowed else 1)


def recall(
    session: Session,
    moment: Moment,
    turns: TurnFilter,
    query: Annotated[str, Argument(help="What you want to know.", show_default=False)] = "",
    subject: options.OnlySubject = None,
    limit: options.Limit = None,
    budget: Annotated[int, Option(metavar="TOKENS", help="About how long the text may be.")] = 800,
    history: History = False,
    only_matches: Annotated[bool, Option("--only-matches", help="Only what bears on the query.")] = False,
    shared: Annotated[
        list[str] | None, Option(metavar="USER", help="Also recall from this user's memory; repeatable.")
    ] = None,
) -> None:
    """Print the memory block that a model would get."""

    def draw(found: "Recall") -> None:
        if found.text:
            say_lines(found.text)
        else:
            remark(views.dim("Nothing is known."))

    found = session.read().recall(
        query,
        subject=subject,
        limit=limit,
        budget=budget,
        history=history,
        only_matches=only_matches,
        shared=shared or (),
        **turns.arguments(),
        **vars(moment),
    )
    session.show(found, draw)


def messages(
    session: Session,
    turns: TurnFilter,
    limit: options.Limit = None,
    after: options.After = None,
    as_of: options.AsOf = None,
) -> None:
    """List stored turns, oldest first, with what each changed."""
    found = session.read().messages(limit=limit, after=after, as_of=as_of, **turns.arguments())
    session.show(found, transcript.draw)


def ask(
    session: Session,
    question: Annotated[str, Argument(help="In plain words.")],
    moment: Moment,
    history: History = False,
) -> None:
    """Have --model answer a question from memory."""

    def draw(answer: "Answer") -> None:
        say_lines(answer.text)
        for fact in answer.facts:
            say_indented(views.dim(f"{views.slot(fact)} = {views.stated(fact)} ({fact.state}, id {fact.id})"))

    with progress("Asking"):
        answer = session.read().ask(question, history=history, **vars(moment))
    session.show(answer, draw)


def facts(
    session: Session,
    moment: Moment,
    subject: options.OnlySubject = None,
    predicate: options.OnlyPredicate = None,
    source: options.OnlySource = None,
    state: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another than current, or 'all'; repeatable.")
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
    found = session.read().facts(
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
        **vars(moment),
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
    session.show(session.read().history(subject, predicate, as_of=as_of), timeline.draw)


def users(session: Session, as_of: options.AsOf = None) -> None:
    """List who has a memory here."""

    def draw(names: list[str]) -> None:
        for name in names:
            say(name)

    session.show(session.read().users(as_of=as_of), draw)


def decisions(
    session: Session,
    kind: Annotated[Literal["decision", "recall"], Option(help="Which records to list.")] = "decision",
    limit: options.Limit = None,
    as_of: options.AsOf = None,
) -> None:
    """List what past actions rested on."""
    found = session.read().decisions(kind=kind, limit=limit, as_of=as_of)
    session.show(found, views.decisions)


def watch(
    session: Session,
    after: Annotated[str | None, Option(metavar="CURSOR", help="Go on from this event.")] = None,
    new: Annotated[bool, Option("--new", help="Skip what has already happened.")] = False,
    once: Annotated[bool, Option("--once", help="Stop at the end of the feed.")] = False,
    subject: options.OnlySubject = None,
    predicate: options.OnlyPredicate = None,
    source: options.OnlySource = None,
    outcome: Annotated[list[str] | None, Option(metavar="NAME", help="Only these; repeatable.")] = None,
) -> None:
    """Print the change feed, and follow it."""
    memory = session.read() if once else session.open()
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
            session.show(event, lambda one: say(views.dim(views.when(one.at)), views.change_line(one)))
        after, caught_up = feed.cursor, caught_up or not feed.events


def _write_csv(found: Sequence["Fact"]) -> None:
    """In the columns that `troth import` reads."""
    escape = safe if is_terminal() else str
    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_ALL)
    columns = "subject predicate value op item source origin confidence said_at valid_from valid_to state id"
    writer.writerow(columns.split())
    for fact in found:
        row = fact.model_dump(mode="json")
        dated = fact.precision and (row["valid_from"] if fact.precision == "instant" else views.since(fact))
        row |= {"valid_from": dated, "value": cell_for(fact.value), "item": cell_for(fact.item)}
        cells = ("" if row[column] is None else str(row[column]) for column in columns.split())
        writer.writerow(escape(guarded(cell)) for cell in cells)
