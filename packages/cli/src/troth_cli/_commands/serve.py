"""The `serve` command."""

from typing import Annotated

from typer import Option

from troth_cli._session import Session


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
        session.open().close()  # creates the default data folder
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
