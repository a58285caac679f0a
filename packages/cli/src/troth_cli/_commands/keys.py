"""Commands for API keys, and for the store's master key."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from troth_cli import _options as options
from troth_cli._session import Session, read_secret
from troth_cli._terminal import confirm, echo, echo_unwrapped, progress, styled, table

if TYPE_CHECKING:
    pass


def create_key(
    session: Session,
    name: Annotated[str, Argument(help="Rulings made with the key carry this name.")],
    role: Annotated[str, Option(metavar="NAME", help="admin, reviewer, agent, reader or auditor.")],
    users: Annotated[list[str] | None, Option(metavar="ID", help="A user it may reach; repeatable.")] = None,
    sources: Annotated[list[str] | None, Option(metavar="NAME", help="A source it may speak as.")] = None,
    origins: Annotated[list[str] | None, Option(metavar="KIND", help="An origin it may give.")] = None,
) -> None:
    """Print a new key. It is shown this once."""
    key = session.open().create_key(
        name, role, users=users or None, sources=sources or None, origins=origins or None
    )
    session.show(key, lambda key: echo_unwrapped(key.secret or ""))


def list_keys(session: Session) -> None:
    """List the tenant's keys, without their secrets."""
    session.show(
        session.open_for_reading().list_keys(),
        lambda found: table(
            ["name", "role", "users", "sources", "origins", "created", "state"],
            (
                [
                    key.name,
                    key.role,
                    ", ".join(key.users or ["all"]),
                    ", ".join(key.sources or ["default"]),
                    ", ".join(key.origins or ["all"]),
                    f"{key.created_at:%Y-%m-%d}",
                    styled("revoked", "red") if key.revoked else styled("active", "green"),
                ]
                for key in found
            ),
            "There are no keys. `troth keys create` makes one.",
        ),
    )


def revoke_key(session: Session, name: Annotated[str, Argument(help="The key's name.")]) -> None:
    """Revoke a key at once, on every server."""
    session.show(session.open_existing().revoke_key(name), lambda receipt: echo(f"Revoked {name}."))


def rotate_key(
    session: Session,
    key_file: Annotated[
        Path | None, Option(metavar="FILE", help="Holds the new key; else one is made.")
    ] = None,
    yes: options.Yes = False,
) -> None:
    """Re-encrypt the store under a new master key."""
    import troth

    new_key = read_secret(key_file) if key_file else None
    session.require_store()
    if not yes:
        confirm("Every process that has the store open must then open it again. Replace its master key?")
    with progress("Rotating"):
        troth.rotate_master_key(session.target, new_key)
    echo("The store has a new master key. Older dumps and checkpoints go with the old one.")
