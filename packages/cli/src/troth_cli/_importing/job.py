"""One import, from items to a store or to a rehearsal."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from troth import Claim, InvalidInput, Memory
from troth_cli._importing.meaning import Item
from troth_cli._importing.report import Report
from troth_cli._importing.sending import Sender, batches, copy_for_rehearsal
from troth_cli._options import DEFAULT_USER
from troth_cli._session import Session
from troth_cli._terminal import progress


def store(session: Session, items: Sequence[Item], report: Report, skip_bad_rows: bool) -> None:
    by_user = _by_user(items, session.user)
    report.users = sorted(by_user)
    memory, only_pretend = _preview(session, by_user, report) if report.dry_run else (session.open(), False)
    with progress("Importing", len(items)) as advance:
        for user, theirs in by_user.items():
            Sender(memory.for_user(user), report, advance, skip_bad_rows, only_pretend).send(theirs)


def _by_user(items: Sequence[Item], chosen: str | None) -> dict[str, list[Item]]:
    """--user renames a file's one user, and never merges several."""
    named = {item.user for item in items if item.user}
    if chosen is not None and len(named) > 1:
        raise InvalidInput(
            f"it names {len(named)} users, whom --user would merge; without it, each gets their own memory"
        )
    if chosen is None and len(named) == 1:
        (chosen,) = named
    by_user = defaultdict(list)
    for item in items:
        by_user[(item.user or DEFAULT_USER) if chosen is None else chosen].append(item)
    return by_user


def _preview(session: Session, by_user: dict[str, list[Item]], report: Report) -> tuple[Memory, bool]:
    """The store itself can try out one batch of claims. Anything more needs a scratch copy."""
    scratch_session, plain = replace(session, db=":memory:"), replace(session, slots=None)
    scratch_session.opened = plain.opened = session.opened
    if session.is_missing():
        return scratch_session.open(), False
    memory = plain.open()
    is_simple = all(
        isinstance(its[0].said, Claim) and len(list(batches(its))) == 1 for its in by_user.values()
    )
    if is_simple and not session.slots:
        return memory, True
    scratch = scratch_session.open()
    copy_for_rehearsal(memory, scratch, list(by_user))
    report.notice("The counts come from a copy of the current facts, which knows of no earlier import.")
    return scratch, False
