"""Commands that copy and repair a store: `export`, `restore`, `backup` and `salvage`."""

import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from troth_cli import _options as options
from troth_cli import _views as views
from troth_cli._session import Session, read_secret
from troth_cli._terminal import confirm, echo, escape_controls, progress, styled

if TYPE_CHECKING:
    pass


def export(
    session: Session,
    file: options.OutFile = None,
    all_users: options.AllUsers = False,
    readable: Annotated[bool, Option("--readable", help="Add each entry as plain text.")] = False,
) -> None:
    """Write a dump of the user, in all scopes. Exit 1 if --all-users had to leave out a damaged one."""
    memory = session.open_existing()
    with progress("Exporting"):
        dump = memory.export(file, all_users=all_users, readable=readable)
    skipped = dump.skipped if all_users else []
    if file is None:
        on_screen = sys.stdout.isatty()
        for line in dump:
            print(
                escape_controls(line) if on_screen else line
            )  # escaping would break a saved dump's signatures
    else:
        everyone = "every sound user" if skipped else "every user"
        whose = everyone if all_users else f"user {session.user_id}"
        session.show({"path": str(file)}, lambda _: echo(f"Exported {whose} to {file}."))
    if skipped:
        named = {problem.log: problem for problem in memory.verify().problems}  # the dump has no user ids
        with redirect_stdout(sys.stderr):
            echo(styled(f"Left out {views.plural(len(skipped), 'damaged log')}:", "red"))
            views.problems([named.get(problem.log, problem) for problem in skipped])
        raise Exit(1)


def restore(
    session: Session,
    file: Annotated[Path, Argument(help="From `troth export`.")],
    key_file: Annotated[
        Path | None, Option(metavar="FILE", help="The dump's master key, if it isn't this store's.")
    ] = None,
    in_place: Annotated[
        bool, Option("--in-place", help="Repair this store's damaged users, and leave the others.")
    ] = False,
) -> None:
    """Verify a dump, and load it."""
    file.stat()  # fail before creating a store for a missing file
    key = read_secret(key_file) if key_file else None
    with progress("Restoring"):
        restored = (session.open_existing() if in_place else session.open()).restore(
            file, key=key, in_place=in_place
        )
    if in_place:
        session.show(restored, lambda restored: views.repairs(restored.repairs))
        return
    entries, spaces = (
        views.plural(restored.entries, "entry", "entries"),
        views.plural(restored.spaces, "space"),
    )
    session.show(restored, lambda _: echo(f"Restored {entries} in {spaces}."))


def backup(session: Session, file: Annotated[Path, Argument(help="A file that doesn't exist yet.")]) -> None:
    """Copy a whole SQLite store. It's safe while the store is in use."""
    import troth

    session.require_store()
    with progress("Copying"):
        copy = troth.backup(session.target, file)
    done = f"Copied the store to {copy}. It opens with the same master key, which wasn't copied."
    session.show({"path": str(copy)}, lambda _: echo(done))


def salvage(
    session: Session,
    log: Annotated[str, Argument(help="Its id, from `troth verify`.")],
    reason: options.Reason = None,
    source: Annotated[
        str, Option(metavar="NAME", help="Who repairs. Over HTTP it is the key's name.")
    ] = "admin",
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
) -> None:
    """Keep the intact entries of a damaged log. It previews, and asks first."""
    salvaging = partial(session.open_existing().salvage, log, reason=reason, source=source)
    if dry_run:
        session.show(salvaging(dry_run=True), lambda preview: views.repairs([preview], "this would keep"))
        return
    if not yes:
        with redirect_stdout(sys.stderr):
            views.repairs([salvaging(dry_run=True)], "this would keep")
        confirm("The rest is dropped for good. Salvage?")
    with progress("Salvaging"):
        repair = salvaging()
    session.show(repair, lambda repair: views.repairs([repair]))
