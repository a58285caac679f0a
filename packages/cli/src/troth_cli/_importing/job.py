"""One import, from items to a store or to a rehearsal."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from troth import Claim, InvalidInput, Memory
from troth_cli._importing.meaning import Item
from troth_cli._importing.report import Report
from troth_cli._importing.sending import Sender, batches, copy_for_rehearsal
from troth_cli._importing.speakers import introduce
from troth_cli._options import DEFAULT_USER
from troth_cli._session import Session
from troth_cli._terminal import progress

Space = tuple[str, str | None]
"""A user, and a scope if it isn't the command line's."""


def store(session: Session, items: list[Item], report: Report, skip_bad_rows: bool, me: str | None) -> None:
    """Takes the items out of the list. `me` is the user's name, in a chat with other people."""
    by_user = _by_user(items, session.user)
    report.users = sorted(by_user)
    spaces = _by_space(by_user, session.scope, report)
    by_user.clear()
    items.clear()
    memory, only_pretend = _preview(session, spaces, report) if report.dry_run else (session.open(), False)
    with progress("Importing", report.facts + report.messages) as advance:
        for (user, scope), theirs in spaces.items():
            space = memory.for_user(user, scope)
            if me:
                theirs[:] = introduce(space, me, theirs, report)
            Sender(space, report, advance, skip_bad_rows, only_pretend, memory.for_user(user)).send(theirs)


def _by_space(by_user: dict[str, list[Item]], scope: str | None, report: Report) -> dict[Space, list[Item]]:
    """Each of mem0's agents has a scope. --scope renames a file's one agent, and never merges several."""
    agents = sorted({item.agent for items in by_user.values() for item in items if item.agent})
    if scope is not None and len(agents) > 1:
        raise InvalidInput(
            f"it names {len(agents)} agents, whom --scope would merge; without it, each gets its own scope"
        )
    if agents and scope is None:
        names = textwrap.shorten(", ".join(agents), 200, placeholder=" …")
        report.notice(f"An agent's memories are in the scope of its name, which --scope opens: {names}.")
    spaces = defaultdict(list)
    for user, items in by_user.items():
        for item in items:
            spaces[user, item.agent if scope is None else None].append(item)
    return spaces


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


def _preview(session: Session, spaces: dict[Space, list[Item]], report: Report) -> tuple[Memory, bool]:
    """The store itself can try out one batch of claims. Anything more needs a scratch copy."""
    scratch_session, plain = replace(session, db=":memory:"), replace(session, slots=None)
    scratch_session.opened = plain.opened = session.opened
    if session.is_missing():
        return scratch_session.open(), False
    memory = plain.open()
    is_simple = all(
        isinstance(its[0].said, Claim) and len(list(batches(its))) == 1 for its in spaces.values()
    )
    if is_simple and not session.slots:
        return memory, True
    scratch = scratch_session.open()
    copy_for_rehearsal(memory, scratch, spaces)
    report.notice("The counts come from a copy of the current facts, which knows of no earlier import.")
    return scratch, False
