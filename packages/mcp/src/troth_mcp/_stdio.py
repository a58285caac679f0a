"""MCP over stdio: one user's memory, for a client on the same machine."""

import asyncio
from collections.abc import Collection
from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.request_state import RequestStateSecurity
from mcp.server.stdio import stdio_server

from troth._service import Permission
from troth.kit import AnyMemory, Bridge, off_loop
from troth_mcp._server import Caller, build_server, permissions_of
from troth_mcp._tools import tools_for


def create_server(
    memory: AnyMemory,
    *,
    role: str | Collection[str] = "agent",
    source: str = "agent",
    origin: str = "inferred",
    ask: bool = True,
) -> Server[Any]:
    """Creates the MCP SDK's server object.

    Args:
        memory: A memory that is bound to a user. The caller closes it.
        role: The API key role, or roles, whose tools the model gets.
        source: The source of the model's writes.
        origin: The origin of the model's writes.
        ask: Whether to ask the person about a held change, if the client can show a dialog.
    """
    permissions = permissions_of([role] if isinstance(role, str) else role)
    may_ask = ask and bool(permissions & {Permission.WRITE, Permission.RULE})
    caller = Caller(Bridge(memory).user().memory, tools_for(permissions, source, origin), may_ask, off_loop)
    return build_server(lambda context: caller, RequestStateSecurity.ephemeral())


def serve_stdio(server: Server[Any]) -> None:
    """Serves until the client closes standard input."""

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(serve())
