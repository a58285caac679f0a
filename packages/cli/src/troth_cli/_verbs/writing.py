"""Telling memory something."""

import sys
from typing import Annotated

from typer import Argument, Option

from troth_cli import _options as options
from troth_cli import _views as views
from troth_cli._options import typed
from troth_cli._session import Session
from troth_cli._terminal import progress

Value = Annotated[str, Argument(help="Text, or JSON such as 40, true or '[1, 2]'.")]
SaidAt = Annotated[str | None, Option(metavar="TIME", help="When it was said.", show_default="now")]
Once = Annotated[str | None, Option("--idempotency-key", metavar="KEY", help="Makes a retry safe.")]
ValidFrom = Annotated[str | None, Option(metavar="TIME", help="When it takes effect.")]
ValidTo = Annotated[str | None, Option(metavar="TIME", help="When it ends.")]
Replaces = Annotated[str | None, Option(metavar="VALUE", help="The value that it takes over from.")]
Confidence = Annotated[float, Option(metavar="0..1", help="Under 0.5, a change is held.")]
Cites = Annotated[list[str] | None, Option(metavar="ID", help="What it rests on; repeatable.")]


def remember(
    session: Session,
    text: Annotated[str, Argument(help="The message, or - for standard input.")],
    read: Annotated[bool, Option(help="Read it now, or leave it for `reread`.")] = True,
    source: options.Source = "user",
    origin: options.Origin = "direct",
    said_at: SaidAt = None,
    once: Once = None,
) -> None:
    """Store a message, and reconcile the facts in it."""
    from troth import InvalidInput
    from troth._config.loading import decode

    if text == "-":
        text = decode(sys.stdin.buffer.read()).strip()
    if not text.strip():
        raise InvalidInput("the message is empty")
    with progress("Reading"):
        receipt = session.open().remember(
            text, read=read, source=source, origin=origin, said_at=said_at, idempotency_key=once
        )
    stored = f"Stored as message {' '.join(receipt.messages)}; no fact was read from it."
    session.show(receipt, lambda receipt: views.receipt(receipt, stored))


def set_value(
    session: Session,
    subject: options.Subject,
    predicate: options.Predicate,
    value: Value,
    valid_from: ValidFrom = None,
    valid_to: ValidTo = None,
    replaces: Replaces = None,
    confidence: Confidence = 1.0,
    cites: Cites = None,
    source: options.Source = "user",
    origin: options.Origin = "direct",
    said_at: SaidAt = None,
    once: Once = None,
) -> None:
    """Give a slot one value."""
    receipt = session.open().set(
        *(subject, predicate, typed(value)),
        valid_from=valid_from,
        valid_to=valid_to,
        replaces=typed(replaces),
        confidence=confidence,
        cites=cites or (),
        source=source,
        origin=origin,
        said_at=said_at,
        idempotency_key=once,
    )
    session.show(receipt, views.receipt)


def add(
    session: Session,
    subject: options.Subject,
    predicate: options.Predicate,
    value: Value,
    item: Annotated[str | None, Option(metavar="NAME", help="The entry that the value is about.")] = None,
    valid_from: ValidFrom = None,
    valid_to: ValidTo = None,
    replaces: Replaces = None,
    confidence: Confidence = 1.0,
    cites: Cites = None,
    source: options.Source = "user",
    origin: options.Origin = "direct",
    said_at: SaidAt = None,
    once: Once = None,
) -> None:
    """Add a value to a list."""
    receipt = session.open().add(
        *(subject, predicate, typed(value), typed(item)),
        valid_from=valid_from,
        valid_to=valid_to,
        replaces=typed(replaces),
        confidence=confidence,
        cites=cites or (),
        source=source,
        origin=origin,
        said_at=said_at,
        idempotency_key=once,
    )
    session.show(receipt, views.receipt)


def retract(
    session: Session,
    subject: options.Subject,
    predicate: options.Predicate,
    value: Annotated[str | None, Argument(help="Without it, the whole slot ends.")] = None,
    valid_from: ValidFrom = None,
    source: options.Source = "user",
    origin: options.Origin = "direct",
    said_at: SaidAt = None,
    once: Once = None,
) -> None:
    """End a value. It stays in the history."""
    receipt = session.open().retract(
        *(subject, predicate, typed(value)),
        valid_from=valid_from,
        source=source,
        origin=origin,
        said_at=said_at,
        idempotency_key=once,
    )
    session.show(receipt, views.receipt)


def observe(
    session: Session,
    text: Annotated[str, Argument(help="What was tried or seen.")],
    attempt: Annotated[bool, Option("--attempt", help="It was tried, and not just seen.")] = False,
    failed: Annotated[bool, Option("--failed", help="It didn't work.")] = False,
    tag: Annotated[list[str] | None, Option(metavar="NAME", help="Repeatable.")] = None,
    source: options.Source = "user",
    origin: options.Origin = "direct",
) -> None:
    """Note an attempt or an observation in working memory."""
    receipt = session.open().observe(
        text,
        kind="attempt" if attempt else "observation",
        tags=tag or (),
        failed=failed,
        source=source,
        origin=origin,
    )
    session.show(receipt, views.receipt)


def record_decision(
    session: Session,
    summary: Annotated[str, Argument(help="What was done.")],
    ids: Annotated[list[str] | None, Argument(help="The facts that it rested on.")] = None,
    source: options.Source = "user",
) -> None:
    """Record what an action rested on."""
    session.show(session.open().record_decision(summary, ids or (), source=source), views.receipt)
