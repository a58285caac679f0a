"""Ruling on what waits, and keeping memory tidy."""

from typing import Annotated

from typer import Argument, Option

from troth_cli import _options as options
from troth_cli import _views as views
from troth_cli._session import Session
from troth_cli._terminal import progress, remark

Id = Annotated[str, Argument(help="From `troth pending`.")]
Reviewer = Annotated[str, Option(metavar="NAME", help="Who rules. Over HTTP it is the key's name.")]


def pending(session: Session, all_users: options.AllUsers = False, as_of: options.AsOf = None) -> None:
    """List held changes and contested values."""
    waiting = session.read().pending(all_users, as_of=as_of)
    session.show(waiting, lambda waiting: views.queue(waiting, name_users=all_users))


def approve(session: Session, id: Id, reason: options.Reason = None, source: Reviewer = "reviewer") -> None:
    """Apply a held change, or pick one side of a contest."""
    session.show(session.existing().approve(id, reason=reason, source=source), views.receipt)


def reject(session: Session, id: Id, reason: options.Reason = None, source: Reviewer = "reviewer") -> None:
    """Turn down a held change, or one side of a contest."""
    session.show(session.existing().reject(id, reason=reason, source=source), views.receipt)


def inspect(session: Session, as_of: options.AsOf = None) -> None:
    """Find what is contested, stale, unsupported or unread."""
    session.show(session.read().inspect(as_of=as_of), views.findings)


def repair(session: Session, dry_run: options.DryRun = False) -> None:
    """Have --model propose answers to what `inspect` finds."""
    with progress("Repairing"):
        receipt = session.existing().repair(dry_run=dry_run)
    session.show(receipt, views.receipt)
    if dry_run:
        remark("This was a dry run; nothing was stored.")


def reread(
    session: Session,
    ids: Annotated[list[str] | None, Argument(help="Messages to read again; by default, the unread.")] = None,
) -> None:
    """Run unread messages through the current reader."""
    with progress("Reading"):
        receipt = session.existing().reread(ids or None)
    nothing = f"Read {views.counted(len(receipt.messages), 'message')}; nothing changed."
    session.show(receipt, lambda receipt: views.receipt(receipt, nothing))


def prune(
    session: Session,
    ids: Annotated[list[str] | None, Argument(help="The facts and notes to archive.")] = None,
    lesson: Annotated[str | None, Option(metavar="TEXT", help="What they taught.")] = None,
    source: options.Source = "user",
    origin: options.Origin = "direct",
) -> None:
    """Archive dead ends, and keep the lesson."""
    session.show(session.open().prune(ids or (), lesson, source=source, origin=origin), views.receipt)
