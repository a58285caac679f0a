"""MCP over streamable HTTP, behind the server's API keys. No state is kept between requests."""

from functools import partial
from typing import cast

from mcp.server.request_state import RequestStateSecurity
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import INVALID_REQUEST
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from troth import MissingUser
from troth._service import PERMISSIONS, Address, Permission, view_through
from troth._service.engine import Engine, Grant, LocalTransport
from troth_mcp._server import Caller, Context, build_server, permissions_of
from troth_mcp._tools import tools_for


def http_app(engine: Engine) -> Starlette:
    """The application for `/mcp`. Whoever mounts it checks the key, and sets `request.state`."""

    def caller_of(context: Context) -> Caller:
        request = cast(Request, context.request)
        grant: Grant = request.state.grant
        only_user = grant.users[0] if grant.users and len(grant.users) == 1 else None
        if (user := _setting(request, "user") or only_user) is None:
            raise MissingUser("the connection names no user: add ?user=ID to the URL, or send Troth-User")
        # Even an administrator's key gives only an agent's tools, unless the connection asks for a role.
        requested = permissions_of((_setting(request, "role") or "agent").replace(",", " ").split())
        allowed = PERMISSIONS[grant.role]
        source = "agent" if not grant.sources or "agent" in grant.sources else grant.sources[0]
        memory = view_through(LocalTransport(engine, request.state.run), Address(grant.tenant))
        return Caller(
            memory.for_user(user, _setting(request, "scope")),
            tools_for(requested & allowed, source, "inferred"),
            may_ask=Permission.RULE in allowed,
            in_thread=partial(request.state.for_user, user),
        )

    security = RequestStateSecurity(keys=[engine.derive_secret("mcp")], bind_principal=_principal)
    app = build_server(caller_of, security).streamable_http_app(
        stateless_http=True,
        json_response=True,
        # The SDK's check needs a list of host names, and a DNS-rebinding page has no API key anyway.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    app.add_middleware(_refuse_foreign_origins)
    return app


def _refuse_foreign_origins(app: ASGIApp) -> ASGIApp:
    """The protocol asks for a 403 when another site's page calls. Other clients send no Origin."""

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        origin = headers.get("Origin")
        if origin is None or origin.partition("://")[2].lower() == headers.get("Host", "").lower():
            return await app(scope, receive, send)
        error = {"code": INVALID_REQUEST, "message": "a page from another origin may not call this server"}
        return await JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, 403)(scope, receive, send)

    return checked


def _setting(request: Request, name: str) -> str | None:
    return request.headers.get(f"Troth-{name}") or request.query_params.get(name) or None


def _principal(context: Context) -> str:
    request = cast(Request, context.request)
    grant = request.state.grant
    return repr((grant.tenant, grant.name, _setting(request, "user"), _setting(request, "scope")))
