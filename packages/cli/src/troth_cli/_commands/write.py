"""Commands that write: `remember`, `set`, `add`, `retract` and the working-memory notes."""

import sys
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from typer import Argument, Option

from troth_cli import _transcript as transcript
from troth_cli._options import (
    DryRun,
    Predicate,
    SourceOptions,
    Subject,
    metadata_from,
    parse_optional,
    space_flags,
)
from troth_cli._session import Session
from troth_cli._terminal import progress

Value = Annotated[str, Argument(help="Text, or JSON such as 40, true or '[1, 2]'.")]
ValidFrom = Annotated[str | None, Option(metavar="TIME", help="When it takes effect.")]


@dataclass
class ValueOptions:
    """The options that `set` and `add` share."""

    valid_from: ValidFrom = None
    valid_to: Annotated[str | None, Option(metavar="TIME", help="When it ends.")] = None
    replaces: Annotated[str | None, Option(metavar="VALUE", help="The value that it replaces.")] = None
    confidence: Annotated[float, Option(metavar="0..1", help="Under 0.5, a change is held.")] = 1.0
    cites: Annotated[
        list[str] | None, Option(metavar="ID", help="A fact that it depends on; repeatable.")
    ] = None

    def arguments(self) -> dict[str, Any]:
        return vars(self) | {"replaces": parse_optional(self.replaces), "cites": self.cites or ()}


def remember(
    session: Session,
    text: Annotated[str, Argument(help="The message, or - for standard input.")],
    provenance: SourceOptions,
    role: Annotated[
        Literal["user", "assistant", "tool"], Option(help="Only a user's turn is read for facts.")
    ] = "user",
    speaker: Annotated[str | None, Option(metavar="NAME", help="Who spoke, where several people do.")] = None,
    thread: Annotated[str | None, Option(metavar="ID", help="The conversation that it belongs to.")] = None,
    metadata: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Or a JSON object, to filter by; repeatable.")
    ] = None,
    dry_run: DryRun = False,
    read: Annotated[bool, Option(help="Read it now, or leave it for `reread`.")] = True,
) -> None:
    """Store a message, and reconcile the facts in it."""
    from troth import InvalidInput
    from troth._service import decode

    if text == "-":
        text = decode(sys.stdin.buffer.read()).strip()
    if not text.strip():
        raise InvalidInput("the message is empty")
    is_plain = role == "user" and speaker is None
    labels = metadata_from(metadata)
    with progress("Reading"):
        receipt = (session.open_for_reading() if dry_run else session.open()).remember(
            text if is_plain else [{"role": role, "content": text, "name": speaker}],
            thread=thread,
            metadata=labels,
            capture="all" if role == "tool" else True,
            dry_run=dry_run,
            read=read,
            **vars(provenance),
        )
    where = space_flags(session.user_id, session.scope)
    session.show(receipt, lambda receipt: transcript.receipt(receipt, dry_run, where))


def set_value(
    session: Session,
    subject: Subject,
    predicate: Predicate,
    value: Value,
    provenance: SourceOptions,
    details: ValueOptions,
) -> None:
    """Give a slot one value."""
    receipt = session.open().set(
        subject, predicate, parse_optional(value), **details.arguments(), **vars(provenance)
    )
    session.show_receipt(receipt)


def add(
    session: Session,
    subject: Subject,
    predicate: Predicate,
    value: Value,
    provenance: SourceOptions,
    details: ValueOptions,
    item: Annotated[str | None, Option(metavar="NAME", help="The entry that the value is about.")] = None,
) -> None:
    """Add a value to a list."""
    receipt = session.open().add(
        subject,
        predicate,
        parse_optional(value),
        parse_optional(item),
        **details.arguments(),
        **vars(provenance),
    )
    session.show_receipt(receipt)


def retract(
    session: Session,
    subject: Subject,
    predicate: Predicate,
    provenance: SourceOptions,
    value: Annotated[str | None, Argument(help="Without it, the whole slot ends.")] = None,
    valid_from: ValidFrom = None,
) -> None:
    """End a value. It stays in the history."""
    receipt = session.open().retract(
        subject, predicate, parse_optional(value), valid_from=valid_from, **vars(provenance)
    )
    session.show_receipt(receipt)


def observe(
    session: Session,
    text: Annotated[str, Argument(help="What was tried or seen.")],
    provenance: SourceOptions,
    kind: Annotated[Literal["attempt", "observation"], Option(help="Tried, or only seen.")] = "observation",
    failed: Annotated[bool, Option("--failed", help="It didn't work.")] = False,
    tags: Annotated[list[str] | None, Option(metavar="NAME", help="Repeatable.")] = None,
) -> None:
    """Note an attempt or an observation in working memory."""
    session.show_receipt(
        session.open().observe(text, kind=kind, tags=tags or (), failed=failed, **vars(provenance))
    )


def prune(
    session: Session,
    provenance: SourceOptions,
    ids: Annotated[list[str] | None, Argument(help="The facts and notes to archive.")] = None,
    lesson: Annotated[str | None, Option(metavar="TEXT", help="What they taught.")] = None,
) -> None:
    """Archive dead ends, and keep the lesson."""
    session.show_receipt(session.open().prune(ids or (), lesson, **vars(provenance)))


def record_decision(
    session: Session,
    summary: Annotated[str, Argument(help="What was done.")],
    provenance: SourceOptions,
    ids: Annotated[list[str] | None, Argument(help="The facts that it relied on.")] = None,
) -> None:
    """Record the facts that an action relied on."""
    session.show_receipt(session.open().record_decision(summary, ids or (), **vars(provenance)))
