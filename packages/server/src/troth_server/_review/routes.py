"""The review page's routes, with sign-in and CSRF protection."""

import hmac
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from urllib.parse import parse_qsl

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from troth import Denied, Unauthenticated
from troth._service.engine import Grant, ReviewQueries
from troth_server._html import page
from troth_server._limits import with_body_limit
from troth_server._middleware import public_error
from troth_server._review import corrections, erasure, ledger, queue, users
from troth_server._review.context import ReviewContext, View, destination, link
from troth_server._review.sessions import BrowserSession, SessionCookies
from troth_server._service import Service

_MAX_FORM_BYTES = 1 << 16
_VIEWS: dict[str, View] = {
    "": queue.queue,
    "/users": users.users,
    "/user": users.user,
    "/slot": users.slot,
    "/findings": users.findings,
    "/erase": erasure.preview,
    "/ledger": ledger.ledger,
}
_FORMS: dict[str, View] = {
    "": queue.rule,
    "/change": corrections.change,
    "/erase": erasure.erase,
    "/verify": ledger.verify,
    "/checkpoint": ledger.checkpoint,
}
_STALE_FORM = (
    "Nothing was stored. This page was opened under another sign-in, or the form came from another site. "
    "Reload the page and try again."
)


class _BrowserRequest(NamedTuple):
    request: Request
    session: BrowserSession
    fields: Mapping[str, str]
    token: str
    key: str | None
    grant: Grant | None


class SessionAuth:
    """Signs people in and out, and requires a session for every view."""

    def __init__(self, service: Service) -> None:
        self._service, self._queries = service, ReviewQueries(service.engine)
        self._cookies = SessionCookies(service.engine.derive_secret("review sessions"))

    def route(self, path: str, method: str, view: Callable[[_BrowserRequest], Response]) -> Route:
        # A checkpoint grows with the number of users.
        max_bytes = self._service.limits.max_body_bytes if path == "/verify" else _MAX_FORM_BYTES

        async def endpoint(request: Request) -> Response:
            fields = dict(parse_qsl(request.url.query))
            try:
                if method == "POST":
                    body = await with_body_limit(request, max_bytes).body()
                    fields.update(parse_qsl(body.decode(errors="replace")))
                return await self._service.slow_pool(lambda: view(self._identify(request, fields)))
            except Exception as error:
                cause, status, headers = public_error(error)
                back = _back(fields) if "back" in fields else None
                response = page("error.html", status, cause=str(cause), back=back, typed=fields.get("reason"))
                response.headers.update(headers)
                return response

        return Route(f"/review{path}", endpoint, methods=[method])

    def require_sign_in(self, path: str, view: View, browser: _BrowserRequest) -> Response:
        """Shows the sign-in form in the page's place, so that a shared link still leads there."""
        request, is_form = browser.request, browser.request.method == "POST"
        if browser.grant is None:
            if is_form:
                return self._sign_in_form(browser, _back(browser.fields), 401, problem="ended")
            return self._sign_in_form(browser, link(path, **browser.fields), 200)
        if is_form and not self._has_valid_token(browser, browser.key):
            raise Denied(_STALE_FORM)
        token, wants_card = (
            self._cookies.token(browser.session, browser.key),
            "X-Troth-Card" in request.headers,
        )
        return view(
            ReviewContext(
                self._service, self._queries, _VIEWS, browser.grant, token, path, browser.fields, wants_card
            )
        )

    def sign_in(self, browser: _BrowserRequest) -> Response:
        key, back = browser.fields.get("key", "").strip(), _back(browser.fields)
        if not self._has_valid_token(browser, None):
            return self._sign_in_form(browser, back, 403, problem="stale")
        try:
            self._service.authenticate(key)
        except Unauthenticated:
            return self._sign_in_form(browser, back, 401, problem="unknown")
        session = browser.session.without(browser.key).with_key(key)
        return self._cookies.write(browser.request, RedirectResponse(back, 303), session)

    def sign_out(self, browser: _BrowserRequest) -> Response:
        """A same-origin request needs no CSRF token, so signing out works from an old tab."""
        is_same_origin = browser.request.headers.get("Sec-Fetch-Site") == "same-origin"
        origin = browser.request.headers.get("Origin", "").partition("://")[2]
        if browser.key is None:
            return RedirectResponse(link(""), 303)
        if not (
            is_same_origin
            or origin == browser.request.url.netloc
            or self._has_valid_token(browser, browser.key)
        ):
            raise Denied(_STALE_FORM)
        return self._cookies.write(
            browser.request, RedirectResponse(link(""), 303), browser.session.without(browser.key)
        )

    def _identify(self, request: Request, fields: dict[str, str]) -> _BrowserRequest:
        session = self._cookies.read(request)
        token, rest = fields.get("csrf", ""), {name: text for name, text in fields.items() if name != "csrf"}
        for key in reversed(session.keys):
            with suppress(Unauthenticated):
                return _BrowserRequest(request, session, rest, token, key, self._service.authenticate(key))
        return _BrowserRequest(request, session, rest, token, None, None)

    def _has_valid_token(self, browser: _BrowserRequest, key: str | None) -> bool:
        is_same_origin = browser.request.headers.get("Sec-Fetch-Site", "same-origin") == "same-origin"
        expected = self._cookies.token(browser.session, key)
        return is_same_origin and hmac.compare_digest(browser.token.encode(), expected.encode())

    def _sign_in_form(
        self, browser: _BrowserRequest, back: str, status: int, problem: str | None = None
    ) -> Response:
        token, typed = self._cookies.token(browser.session, None), browser.fields.get("reason")
        form = page("sign_in.html", status, csrf=token, back=back, problem=problem, typed=problem and typed)
        # Another site's form arrives without the cookie, and a new one would sign its owner out.
        is_foreign = problem and browser.request.headers.get("Sec-Fetch-Site") == "cross-site"
        return form if is_foreign else self._cookies.write(browser.request, form, browser.session)


def _back(fields: Mapping[str, str]) -> str:
    path, query = destination(fields.get("back", ""), _VIEWS)
    return link(path, **query)


def review_routes(service: Service) -> list[Route]:
    auth = SessionAuth(service)
    # A browser sends a GET to a form's address when it restores a tab.
    redirects = {
        "/verify": "/ledger",
        "/checkpoint": "/ledger",
        "/change": "",
        "/sign-in": "",
        "/sign-out": "",
    }
    return [
        *(
            auth.route(path, "GET", partial(auth.require_sign_in, path, view))
            for path, view in _VIEWS.items()
        ),
        *(
            auth.route(path, "POST", partial(auth.require_sign_in, path, form))
            for path, form in _FORMS.items()
        ),
        auth.route("/sign-in", "POST", auth.sign_in),
        auth.route("/sign-out", "POST", auth.sign_out),
        *(
            Route(link(path), RedirectResponse(link(to), 303), methods=["GET"])
            for path, to in redirects.items()
        ),
    ]
