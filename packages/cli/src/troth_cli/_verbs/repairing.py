"""Copying a store, and mending a damaged log."""

import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from troth_cli import _options as options
from troth_cli import _views as views
from troth_cli._session import Session
from troth_cli._terminal import confirm, progress, say


def backup(session: Session, file: Annotated[Path, Argument(help="A file that doesn't exist yet.")]) -> None:
    """Copy a SQLite store whole. It's safe while the store is in use."""
    import troth

    session.require_store()
    with progress("Copying"):
        copy = troth.backup(session.target, file)
    done = f"Copied the store to {copy}. It opens with the same master key, which wasn't copied."
    session.show({"path": str(copy)}, lambda _: say(done))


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
    salvaging = partial(session.existing().salvage, log, reason=reason, source=source)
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
