"""Signing in and out, and the routes behind that."""

from collections.abc import Callable, Mapping
from functools import partial
from urllib.parse import parse_qsl

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from troth import Unauthenticated
from troth_server._html import page
from troth_server._limits import limited
from troth_server._reporting import explain
from troth_server._review.sessions import Cookies, Session
from troth_server._review.views import Reviewer, link, queue, rule, slot, user, users, verify
from troth_server._service import Service

_MAX_FORM_BYTES = 1 << 16
_VIEWS: dict[str, Callable[[Reviewer], Response]] = {"": queue, "/users": users, "/user": user, "/slot": slot}


class _Door:
    """Signs people in and out, and lets only them through."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._cookies = Cookies(service.engine.derive_secret("review sessions"))

    def route(
        self, path: str, method: str, answer: Callable[[Request, Session, Mapping[str, str]], Response]
    ) -> Route:
        async def endpoint(request: Request) -> Response:
            session, fields = self._cookies.read(request), dict(parse_qsl(request.url.query))
            try:
                if method == "POST":
                    body = await limited(request, _MAX_FORM_BYTES).body()
                    fields.update(parse_qsl(body.decode(errors="replace")))
                    session.check_form(request, fields.pop("csrf", ""))
                return await self._service.patient(answer, request, session, fields)
            except Exception as error:
                cause, status, headers = explain(error)
                response = page("error.html", status, cause=str(cause))
                response.headers.update(headers)
                return response

        return Route(f"/review{path}", endpoint, methods=[method])

    def guard(
        self,
        view: Callable[[Reviewer], Response],
        request: Request,
        session: Session,
        fields: Mapping[str, str],
    ) -> Response:
        """Shows the sign-in form in the page's place, so that a shared link still leads there."""
        try:
            grant = self._service.admit(session.key or "")
        except Unauthenticated:
            return self._form(request, Session(csrf=session.csrf), request.url.path, request.url.query)
        return view(Reviewer(self._service, grant, session, fields))

    def sign_in(self, request: Request, session: Session, fields: Mapping[str, str]) -> Response:
        key, path, query = fields.get("key", "").strip(), fields.get("path", ""), fields.get("query", "")
        try:
            self._service.admit(key)
        except Unauthenticated:
            return self._form(request, session, path, query, refused=True)
        path = path.removeprefix("/review")
        destination = f"/review{path}?{query}".rstrip("?") if path in _VIEWS else link("")
        return self._cookies.write(request, RedirectResponse(destination, 303), Session(key))

    def sign_out(self, request: Request, session: Session, fields: Mapping[str, str]) -> Response:
        return self._cookies.write(request, RedirectResponse(link(""), 303), Session())

    def _form(
        self, request: Request, session: Session, path: str, query: str, refused: bool = False
    ) -> Response:
        status = 401 if request.method == "POST" else 200
        form = page("sign_in.html", status, csrf=session.csrf, path=path, query=query, refused=refused)
        return self._cookies.write(request, form, session)


def review_routes(service: Service) -> list[Route]:
    door = _Door(service)
    return [
        *(door.route(path, "GET", partial(door.guard, view)) for path, view in _VIEWS.items()),
        door.route("", "POST", partial(door.guard, rule)),
        door.route("/verify", "POST", partial(door.guard, verify)),
        door.route("/sign-in", "POST", door.sign_in),
        door.route("/sign-out", "POST", door.sign_out),
    ]
