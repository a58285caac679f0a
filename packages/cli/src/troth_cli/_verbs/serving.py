"""Running the HTTP server, and its keys."""

from typing import Annotated

from typer import Argument, Option

from troth_cli._session import Session
from troth_cli._terminal import say, say_lines, styled, table


def serve(
    session: Session,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen.", envvar="TROTH_HOST")
    ] = "127.0.0.1",
    port: Annotated[
        int | None, Option(metavar="N", help="0 picks a free one.", envvar="TROTH_PORT", show_default="8765")
    ] = None,
    policy: Annotated[str | None, Option(metavar="FILE", help="Replaces the tenant's policy.")] = None,
    max_body_bytes: Annotated[int | None, Option(metavar="N", help="The largest request.")] = None,
    max_dump_bytes: Annotated[int | None, Option(metavar="N", help="The largest dump to restore.")] = None,
    requests_per_minute: Annotated[int | None, Option(metavar="N", help="For each key.")] = None,
    cache_mb: Annotated[
        int | None, Option(metavar="N", help="RAM for open memories.", show_default="512")
    ] = None,
    workers: Annotated[int, Option(metavar="N", help="Processes that share the port.")] = 1,
) -> None:
    """Serve the HTTP API, the review page and MCP."""
    import troth_server

    limits = {
        "max_body_bytes": max_body_bytes,
        "max_dump_bytes": max_dump_bytes,
        "requests_per_minute": requests_per_minute,
    }
    if session.db is None:
        session.open().close()  # makes the user's data folder
    troth_server.serve(
        session.target,
        host=host,
        port=troth_server.DEFAULT_PORT if port is None else port,
        tenant=session.tenant,
        slots=session.slots or None,
        policy=policy,
        model=session.model,
        reader=session.reader(),
        checker=session.checker,
        embedder=session.embedder,
        cache_mb=cache_mb,
        workers=workers,
        limits=troth_server.Limits(**{name: limit for name, limit in limits.items() if limit is not None}),
    )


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
    session.show(key, lambda key: say_lines(key.secret or ""))


def list_keys(session: Session) -> None:
    """List the tenant's keys, without their secrets."""
    session.show(
        session.read().list_keys(),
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
    session.show(session.existing().revoke_key(name), lambda receipt: say(f"Revoked {name}."))
