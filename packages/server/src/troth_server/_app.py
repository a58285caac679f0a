"""Builds the ASGI application from the routes."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from fastapi import FastAPI
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from troth import Denied, InvalidInput, NotFound, StoreError, Unavailable
from troth._service import OPERATIONS, wire
from troth._service.engine import Engine
from troth_server._api import OperationEndpoint
from troth_server._auth import bearer, may_audit_tenant
from troth_server._html import asset, page
from troth_server._kit import kit_routes
from troth_server._limits import Limits, with_body_limit
from troth_server._middleware import RequestMiddleware, problem_response
from troth_server._openapi import openapi
from troth_server._retention import expiring_messages
from troth_server._review import review_routes
from troth_server._service import Service
from troth_server._supervisor import Worker


def create_app(
    engine: Engine,
    *,
    limits: Limits | None = None,
    mounts: Mapping[str, ASGIApp] | None = None,
    worker: Worker | None = None,
) -> FastAPI:
    """Creates the application for an open engine. The caller closes the engine.

    Args:
        engine: The store to serve.
        limits: On the size and the rate of requests.
        mounts: Other applications by their exact path, behind the same keys and limits. Each finds the
            caller's `Grant` in `request.state.grant`, and runs operations under it with `request.state.run`.
            `await request.state.for_user(user_id, work)` runs blocking work in that user's share of threads.
        worker: Which of several processes this is.
    """
    service = Service(engine, limits or Limits(), worker)
    mounted = dict(mounts or {})

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            if worker is None or worker.number == 0:
                await stack.enter_async_context(expiring_messages(service))
            if worker:
                stack.enter_context(service.metrics.sharing())
            for other in mounted.values():
                if isinstance(other, Starlette):
                    await stack.enter_async_context(other.router.lifespan_context(other))
            yield

    routes = [
        *_status_routes(service),
        *(
            Route(wire.path(operation), OperationEndpoint(service, operation).handle, methods=["POST"])
            # Routes are matched in order, so the reads go first.
            for operation in sorted(OPERATIONS.values(), key=lambda one: one.permission.value)
        ),
        *kit_routes(service),
        *_public_routes(),
        *review_routes(service),
        *(Route(path, _RequireKey(service, other)) for path, other in mounted.items()),
    ]
    app = FastAPI(routes=list(routes), lifespan=lifespan, openapi_url=None)
    app.add_middleware(RequestMiddleware, metrics=service.metrics, paths={route.path for route in routes})
    app.add_exception_handler(HTTPException, _no_route)
    return app


def _status_routes(service: Service) -> list[Route]:
    async def healthz(request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def readyz(request: Request) -> Response:
        try:
            await service.probe_pool(service.ping)
        except StoreError as error:  # every store error is a 503 here
            raise Unavailable(str(error)) from error
        return JSONResponse({"status": "ready"})

    async def metrics(request: Request) -> Response:
        if not may_audit_tenant(await service.fast_pool(service.authenticate, bearer(request))):
            raise Denied("metrics need an auditor's or an admin's key that isn't limited to certain users")
        return Response(await service.slow_pool(service.metrics.render), media_type=CONTENT_TYPE_LATEST)

    return [Route("/healthz", healthz), Route("/readyz", readyz), Route("/metrics", metrics)]


def _public_routes() -> list[Route]:
    return [
        Route("/", lambda request: RedirectResponse("/review")),
        Route("/openapi.json", lambda request: JSONResponse(openapi())),
        Route("/docs", lambda request: page("api.html", **openapi())),
        Route("/static/troth.css", asset),
        Route("/static/troth.js", asset),
        Route("/static/icon.svg", asset),
    ]


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    headers = dict(error.headers or {})
    if request.url.path.startswith("/review/") and error.status_code == 404:
        return page("error.html", 404, cause="There is no page at this address.")
    if error.status_code == 405:
        return problem_response(InvalidInput(f"this route takes {headers.get('Allow', 'GET')}"), 405, headers)
    return problem_response(NotFound("no such route; /docs lists them"), error.status_code, headers)


class _RequireKey:
    """Wraps a mounted application in the API's key check and body limit."""

    def __init__(self, service: Service, app: ASGIApp) -> None:
        self._service, self._app = service, app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        service, secret = self._service, bearer(request)
        request.state.grant = grant = await service.fast_pool(service.authenticate, secret)
        request.state.run = partial(service.run, grant=grant)
        request.state.for_user = partial(service.slow_pool.for_user, secret)
        await self._app(scope, with_body_limit(request, service.limits.max_body_bytes).receive, send)
