"""Middleware that gives each request an id, turns errors into problem details, and counts and logs it."""

import logging
import re
import secrets
import time
from collections.abc import Set

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from troth import TrothError, Unauthenticated
from troth._service import wire
from troth_server._limits import RateLimited
from troth_server._logs import RequestInfo, current_request, logger
from troth_server._metrics import Metrics

_REQUEST_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)
_PROBES = ("/healthz", "/readyz")
_CLIENT_LEFT = 499  # nginx's status code


def public_error(error: Exception) -> tuple[TrothError, int, dict[str, str]]:
    """The error to send to the caller, with its status and headers. Only its class is logged."""
    current = current_request.get()
    current.error = type(error).__name__
    if not isinstance(error, TrothError):
        logger.error("unexpected error", exc_info=error)
        error = TrothError(f"the server failed unexpectedly; its log has request {current.request_id}")
    if isinstance(error, RateLimited):
        return error, 429, {"Retry-After": str(error.seconds)}
    headers = {"WWW-Authenticate": 'Bearer realm="troth"'} if isinstance(error, Unauthenticated) else {}
    return error, wire.STATUSES[wire.public_class(error)], headers


def problem_response(error: TrothError, status: int, headers: dict[str, str]) -> Response:
    return Response(
        wire.encode_problem(error, status, current_request.get().request_id), status, headers, wire.PROBLEM
    )


class RequestMiddleware:
    def __init__(self, app: ASGIApp, metrics: Metrics, paths: Set[str]) -> None:
        self._app, self._metrics, self._paths = app, metrics, paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        given = Headers(scope=scope).get("X-Request-ID", "")
        request_id = given if _REQUEST_ID.fullmatch(given) else secrets.token_hex(8)
        token = current_request.set(RequestInfo(request_id))
        started, status = time.perf_counter(), None

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", request_id.encode())]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except ClientDisconnect:
            pass
        except Exception as error:
            if status is not None:
                raise  # too late for a status, so the server drops the connection
            await problem_response(*public_error(error))(scope, receive, send_with_id)
        finally:
            self._report(scope, status or _CLIENT_LEFT, time.perf_counter() - started)
            current_request.reset(token)

    def _report(self, scope: Scope, status: int, seconds: float) -> None:
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        route = path if path in self._paths else "unmatched"  # an unknown path may contain private data
        if route in _PROBES and status == 200:
            return
        self._metrics.count_request(route, status, seconds)
        details = {
            "method": scope["method"],
            "route": route,
            "status": status,
            "ms": round(seconds * 1000, 2),
        }
        logger.log(logging.ERROR if status >= 500 else logging.INFO, "request", extra={"details": details})
