"""Ruling on what waits, and keeping memory tidy."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from troth_cli import _options as options
from troth_cli import _views as views
from troth_cli._session import Session
from troth_cli._terminal import progress, remark

if TYPE_CHECKING:
    from troth import Memory

Id = Annotated[str, Argument(help="From `troth pending`.")]
Reviewer = Annotated[str, Option(metavar="NAME", help="Who rules. Over HTTP it is the key's name.")]


def pending(session: Session, all_users: options.AllUsers = False, as_of: options.AsOf = None) -> None:
    """List held changes and contested values."""
    waiting = session.read().pending(all_users, as_of=as_of)
    elsewhere = "" if all_users else " here; --all-users looks at every user and scope"
    session.show(waiting, lambda waiting: views.queue(waiting, f"Nothing is waiting{elsewhere}.", all_users))


def approve(session: Session, id: Id, reason: options.Reason = None, source: Reviewer = "reviewer") -> None:
    """Apply a held change, or pick one side of a contest."""
    with _ruling_on(id, session.existing()) as memory:
        session.show_receipt(memory.approve(id, reason=reason, source=source))


def reject(session: Session, id: Id, reason: options.Reason = None, source: Reviewer = "reviewer") -> None:
    """Turn down a held change, or one side of a contest."""
    with _ruling_on(id, session.existing()) as memory:
        session.show_receipt(memory.reject(id, reason=reason, source=source))


def undo(
    session: Session,
    id: Annotated[str, Argument(help="From `troth messages` or `troth history`.")],
    reason: options.Reason = None,
    source: Reviewer = "reviewer",
) -> None:
    """Take back a message, a fact or a ruling as a mistake."""
    session.show_receipt(session.existing().undo(id, reason=reason, source=source))


def correct(
    session: Session,
    id: Annotated[str, Argument(help="From `troth history` or `troth facts`.")],
    value: Annotated[str | None, Argument(help="The right value.")] = None,
    end: Annotated[bool, Option("--end", help="End the value, and put none in its place.")] = False,
    reason: options.Reason = None,
    source: Reviewer = "reviewer",
) -> None:
    """Replace or end a value on a reviewer's own word."""
    session.show_receipt(
        session.existing().correct(id, options.typed(value), end=end, reason=reason, source=source)
    )


def inspect(session: Session, as_of: options.AsOf = None) -> None:
    """Find what is contested, stale, unsupported or unread."""
    session.show(session.read().inspect(as_of=as_of), views.findings)


def repair(session: Session, dry_run: options.DryRun = False) -> None:
    """Have --model propose answers to what `inspect` finds."""
    with progress("Repairing"):
        receipt = session.existing().repair(dry_run=dry_run)
    session.show_receipt(receipt)
    if dry_run:
        remark("This was a dry run; nothing was stored.")


def reread(
    session: Session,
    ids: Annotated[list[str] | None, Argument(help="Messages to read again; by default, the unread.")] = None,
) -> None:
    """Run unread messages through the current reader."""
    with progress("Reading"):
        receipt = session.existing().reread(ids or None)
    session.show_receipt(receipt, f"Read {views.counted(len(receipt.messages), 'message')}; nothing changed.")


@contextmanager
def _ruling_on(id: str, memory: "Memory") -> Iterator["Memory"]:
    """An assistant gives the id of a held change without its space, so this says where it waits."""
    from troth import NotFound

    try:
        yield memory
    except NotFound:
        for fact in memory.pending(all_users=True):
            if fact.id == id:
                flags = options.space_flags(fact.user_id, fact.scope) or " neither --user nor --scope"
                raise NotFound(f"{id} waits in another memory; run this again with{flags}") from None
        raise
