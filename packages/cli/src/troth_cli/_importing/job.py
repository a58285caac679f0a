"""Groups the items by user and scope, and stores them, or does a dry run."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from troth import Claim, InvalidInput, Memory
from troth_cli._importing.interpreter import ImportItem
from troth_cli._importing.report import Report
from troth_cli._importing.sender import Sender, batches, copy_for_dry_run
from troth_cli._importing.speakers import store_user_name
from troth_cli._options import DEFAULT_USER
from troth_cli._session import Session
from troth_cli._terminal import progress

SpaceKey = tuple[str, str | None]
"""A user, and a scope if it isn't the command line's."""


def store(
    session: Session, items: list[ImportItem], report: Report, skip_bad_rows: bool, me: str | None
) -> None:
    """Empties `items`, to save memory. `me` is the user's name, in a chat with other people."""
    by_user = _by_user(items, session.user)
    report.users = sorted(by_user)
    spaces = _by_space(by_user, session.scope, report)
    by_user.clear()
    items.clear()
    memory, dry_run = _dry_run_target(session, spaces, report) if report.dry_run else (session.open(), False)
    with progress("Importing", report.facts + report.messages) as advance:
        for (user, scope), space_items in spaces.items():
            space = memory.for_user(user, scope)
            if me:
                space_items[:] = store_user_name(space, me, space_items, report)
            Sender(space, report, advance, skip_bad_rows, dry_run, memory.for_user(user)).send(space_items)


def _by_space(
    by_user: dict[str, list[ImportItem]], scope: str | None, report: Report
) -> dict[SpaceKey, list[ImportItem]]:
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


def _by_user(items: Sequence[ImportItem], chosen: str | None) -> dict[str, list[ImportItem]]:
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


def _dry_run_target(
    session: Session, spaces: dict[SpaceKey, list[ImportItem]], report: Report
) -> tuple[Memory, bool]:
    """The memory for a dry run, and whether it's the real one.

    The store can dry-run a single batch of claims. Anything more needs a scratch copy.
    """
    scratch_session, plain = replace(session, db=":memory:"), replace(session, slots=None)
    scratch_session.opened = plain.opened = session.opened
    if session.is_missing():
        return scratch_session.open(), False
    memory = plain.open()
    is_simple = all(
        isinstance(space_items[0].request, Claim) and len(list(batches(space_items))) == 1
        for space_items in spaces.values()
    )
    if is_simple and not session.slots:
        return memory, True
    scratch = scratch_session.open()
    copy_for_dry_run(memory, scratch, spaces)
    report.notice("The counts come from a copy of the current facts, which knows of no earlier import.")
    return scratch, False
