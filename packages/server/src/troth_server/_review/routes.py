"""Signing in and out, and the routes behind that."""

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
from troth_server._limits import limited
from troth_server._reporting import explain
from troth_server._review import corrections, erasing, ledger, queue, users
from troth_server._review.reviewer import Reviewer, View, destination, link
from troth_server._review.sessions import Cookies, Session
from troth_server._service import Service

_MAX_FORM_BYTES = 1 << 16
_VIEWS: dict[str, View] = {
    "": queue.queue,
    "/users": users.users,
    "/user": users.user,
    "/slot": users.slot,
    "/findings": users.findings,
    "/erase": erasing.preview,
    "/ledger": ledger.ledger,
}
_FORMS: dict[str, View] = {
    "": queue.rule,
    "/change": corrections.change,
    "/erase": erasing.erase,
    "/verify": ledger.verify,
    "/checkpoint": ledger.checkpoint,
}
_STALE_FORM = (
    "Nothing was stored. This page was opened under another sign-in, or the form came from another site. "
    "Reload the page and try again."
)


class _Visit(NamedTuple):
    request: Request
    session: Session
    fields: Mapping[str, str]
    token: str
    key: str | None
    grant: Grant | None


class SessionAuth:
    """Signs people in and out, and lets only them through."""

    def __init__(self, service: Service) -> None:
        self._service, self._queries = service, ReviewQueries(service.engine)
        self._cookies = Cookies(service.engine.derive_secret("review sessions"))

    def route(self, path: str, method: str, answer: Callable[[_Visit], Response]) -> Route:
        # A checkpoint grows with the number of users.
        most = self._service.limits.max_body_bytes if path == "/verify" else _MAX_FORM_BYTES

        async def endpoint(request: Request) -> Response:
            fields = dict(parse_qsl(request.url.query))
            try:
                if method == "POST":
                    body = await limited(request, most).body()
                    fields.update(parse_qsl(body.decode(errors="replace")))
                return await self._service.patient(lambda: answer(self._visit(request, fields)))
            except Exception as error:
                cause, status, headers = explain(error)
                back = _back(fields) if "back" in fields else None
                response = page("error.html", status, cause=str(cause), back=back, typed=fields.get("reason"))
                response.headers.update(headers)
                return response

        return Route(f"/review{path}", endpoint, methods=[method])

    def guard(self, path: str, view: View, visit: _Visit) -> Response:
        """Shows the sign-in form in the page's place, so that a shared link still leads there."""
        request, is_form = visit.request, visit.request.method == "POST"
        if visit.grant is None:
            if is_form:
                return self._form(visit, _back(visit.fields), 401, problem="ended")
            return self._form(visit, link(path, **visit.fields), 200)
        if is_form and not self._is_ours(visit, visit.key):
            raise Denied(_STALE_FORM)
        token, wants_card = self._cookies.token(visit.session, visit.key), "X-Troth-Card" in request.headers
        return view(
            Reviewer(self._service, self._queries, _VIEWS, visit.grant, token, path, visit.fields, wants_card)
        )

    def sign_in(self, visit: _Visit) -> Response:
        key, back = visit.fields.get("key", "").strip(), _back(visit.fields)
        if not self._is_ours(visit, None):
            return self._form(visit, back, 403, problem="stale")
        try:
            self._service.admit(key)
        except Unauthenticated:
            return self._form(visit, back, 401, problem="unknown")
        session = visit.session.without(visit.key).with_key(key)
        return self._cookies.write(visit.request, RedirectResponse(back, 303), session)

    def sign_out(self, visit: _Visit) -> Response:
        """It works from any tab of this site, however old."""
        is_same_origin = visit.request.headers.get("Sec-Fetch-Site") == "same-origin"
        origin = visit.request.headers.get("Origin", "").partition("://")[2]
        if visit.key is None:
            return RedirectResponse(link(""), 303)
        if not (is_same_origin or origin == visit.request.url.netloc or self._is_ours(visit, visit.key)):
            raise Denied(_STALE_FORM)
        return self._cookies.write(
            visit.request, RedirectResponse(link(""), 303), visit.session.without(visit.key)
        )

    def _visit(self, request: Request, fields: dict[str, str]) -> _Visit:
        session = self._cookies.read(request)
        token, rest = fields.get("csrf", ""), {name: text for name, text in fields.items() if name != "csrf"}
        for key in reversed(session.keys):
            with suppress(Unauthenticated):
                return _Visit(request, session, rest, token, key, self._service.admit(key))
        return _Visit(request, session, rest, token, None, None)

    def _is_ours(self, visit: _Visit, key: str | None) -> bool:
        is_same_origin = visit.request.headers.get("Sec-Fetch-Site", "same-origin") == "same-origin"
        expected = self._cookies.token(visit.session, key)
        return is_same_origin and hmac.compare_digest(visit.token.encode(), expected.encode())

    def _form(self, visit: _Visit, back: str, status: int, problem: str | None = None) -> Response:
        token, typed = self._cookies.token(visit.session, None), visit.fields.get("reason")
        form = page("sign_in.html", status, csrf=token, back=back, problem=problem, typed=problem and typed)
        # Another site's form arrives without the cookie, and a new one would sign its owner out.
        is_foreign = problem and visit.request.headers.get("Sec-Fetch-Site") == "cross-site"
        return form if is_foreign else self._cookies.write(visit.request, form, visit.session)


def _back(fields: Mapping[str, str]) -> str:
    path, query = destination(fields.get("back", ""), _VIEWS)
    return link(path, **query)


def review_routes(service: Service) -> list[Route]:
    auth = SessionAuth(service)
    # A browser asks for a form's address when a tab is restored, or at Enter in the address bar.
    landings = {
        "/verify": "/ledger",
        "/checkpoint": "/ledger",
        "/change": "",
        "/sign-in": "",
        "/sign-out": "",
    }
    return [
        *(auth.route(path, "GET", partial(auth.guard, path, view)) for path, view in _VIEWS.items()),
        *(auth.route(path, "POST", partial(auth.guard, path, form)) for path, form in _FORMS.items()),
        auth.route("/sign-in", "POST", auth.sign_in),
        auth.route("/sign-out", "POST", auth.sign_out),
        *(
            Route(link(path), RedirectResponse(link(to), 303), methods=["GET"])
            for path, to in landings.items()
        ),
    ]
