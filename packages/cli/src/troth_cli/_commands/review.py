"""Commands for reviewers: `pending`, `approve`, `reject`, `undo`, `correct` and clean-up."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from troth_cli import _options as options
from troth_cli import _views as views
from troth_cli._session import Session
from troth_cli._terminal import echo_stderr, progress

if TYPE_CHECKING:
    from troth import Memory

Id = Annotated[str, Argument(help="From `troth pending`.")]
Reviewer = Annotated[str, Option(metavar="NAME", help="Who decides. Over HTTP it is the key's name.")]


def pending(session: Session, all_users: options.AllUsers = False, as_of: options.AsOf = None) -> None:
    """List held changes and contested values."""
    waiting = session.open_for_reading().pending(all_users, as_of=as_of)
    elsewhere = "" if all_users else " here; --all-users looks at every user and scope"
    session.show(waiting, lambda waiting: views.queue(waiting, f"Nothing is waiting{elsewhere}.", all_users))


def approve(session: Session, id: Id, reason: options.Reason = None, source: Reviewer = "reviewer") -> None:
    """Apply a held change, or pick one side of a contest."""
    with _suggesting_flags(id, session.open_existing()) as memory:
        session.show_receipt(memory.approve(id, reason=reason, source=source))


def reject(session: Session, id: Id, reason: options.Reason = None, source: Reviewer = "reviewer") -> None:
    """Turn down a held change, or one side of a contest."""
    with _suggesting_flags(id, session.open_existing()) as memory:
        session.show_receipt(memory.reject(id, reason=reason, source=source))


def undo(
    session: Session,
    id: Annotated[str, Argument(help="From `troth messages` or `troth history`.")],
    reason: options.Reason = None,
    source: Reviewer = "reviewer",
) -> None:
    """Take back a message, a fact or a ruling as a mistake."""
    session.show_receipt(session.open_existing().undo(id, reason=reason, source=source))


def correct(
    session: Session,
    id: Annotated[str, Argument(help="From `troth history` or `troth facts`.")],
    value: Annotated[str | None, Argument(help="The right value.")] = None,
    end: Annotated[bool, Option("--end", help="End the value, and put none in its place.")] = False,
    reason: options.Reason = None,
    source: Reviewer = "reviewer",
) -> None:
    """Replace or end a value, as a reviewer."""
    session.show_receipt(
        session.open_existing().correct(
            id, options.parse_optional(value), end=end, reason=reason, source=source
        )
    )


def inspect(session: Session, as_of: options.AsOf = None) -> None:
    """Find what is contested, stale, unsupported or unread."""
    session.show(session.open_for_reading().inspect(as_of=as_of), views.findings)


def repair(session: Session, dry_run: options.DryRun = False) -> None:
    """Have --model propose answers to what `inspect` finds."""
    with progress("Repairing"):
        receipt = session.open_existing().repair(dry_run=dry_run)
    session.show_receipt(receipt)
    if dry_run:
        echo_stderr("This was a dry run; nothing was stored.")


def reread(
    session: Session,
    ids: Annotated[list[str] | None, Argument(help="Messages to read again; by default, the unread.")] = None,
) -> None:
    """Run unread messages through the current reader."""
    with progress("Reading"):
        receipt = session.open_existing().reread(ids or None)
    session.show_receipt(receipt, f"Read {views.plural(len(receipt.messages), 'message')}; nothing changed.")


@contextmanager
def _suggesting_flags(id: str, memory: "Memory") -> Iterator["Memory"]:
    """If the id belongs to another user or scope, the error gives the flags that select it."""
    from troth import NotFound

    try:
        yield memory
    except NotFound:
        for fact in memory.pending(all_users=True):
            if fact.id == id:
                flags = options.space_flags(fact.user_id, fact.scope) or " neither --user nor --scope"
                raise NotFound(f"{id} waits in another memory; run this again with{flags}") from None
        raise
