"""The context that each view gets: one signed-in request, with its API key's permissions."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl, urlencode

from starlette.responses import RedirectResponse, Response

from troth import InvalidInput, NotFound, Who
from troth._service import Address, Operation, Permission
from troth._service.engine import Grant, ReviewQueries
from troth_server._auth import may
from troth_server._html import page
from troth_server._review import wording
from troth_server._service import Service

R = TypeVar("R")
View = Callable[["ReviewContext"], Response]

_PER_PAGE = 50


class Pagination(NamedTuple):
    number: int
    last: int


@dataclass(frozen=True)
class ReviewContext:
    service: Service
    queries: ReviewQueries
    views: Mapping[str, View]
    grant: Grant
    csrf: str
    path: str
    """The part of the path after "/review"."""
    fields: Mapping[str, str]
    """The query's and the form's fields, without the empty ones."""
    wants_card: bool = False
    """The request is from troth.js, which wants only the card's HTML."""
    refusal: Mapping[str, Any] | None = None
    """The error to show beside the form that was just refused."""

    def run(self, operation: Operation[..., R], request: Any, in_space: bool = True) -> R:
        space = self.space() if in_space else ()
        return self.service.run(operation, request, Address(self.grant.tenant, *space), self.grant)

    def space(self) -> tuple[str, str | None]:
        who = Who(self.fields.get("user"), self.fields.get("scope"))
        if who.user_id is None:
            raise NotFound("This address names no user.")
        return who.user_id, who.scope

    def scopes(self) -> list[str | None]:
        user_id, scope = self.space()
        self.queries.check_access(self.grant, (user_id, scope))
        scopes = self.service.engine.scopes(self.grant.tenant, user_id)
        if not scopes:
            raise NotFound(f"No user has the id “{user_id}”. It may have been erased.")
        if scope is not None and scope not in scopes:
            raise NotFound(f"This user has no scope called “{scope}”.")
        return scopes

    def reason(self) -> str | None:
        return self.fields.get("reason", "").strip() or None

    def known_on(self) -> datetime | None:
        """The last instant of the day that was asked for."""
        if "on" not in self.fields:
            return None
        try:
            return datetime.combine(date.fromisoformat(self.fields["on"]), time.max, UTC)
        except ValueError:
            raise InvalidInput("“As known on” takes a date, such as 2026-06-01.") from None

    def page_slice(self) -> slice:
        """The range of items on the requested page."""
        asked = self.fields.get("page", "")[:9]
        start = (max(1, int(asked)) - 1 if asked.isdecimal() else 0) * _PER_PAGE
        return slice(start, start + _PER_PAGE)

    def pages(self, total: int) -> Pagination:
        return Pagination(self.page_slice().stop // _PER_PAGE, max(1, math.ceil(total / _PER_PAGE)))

    def previous_page(self) -> "ReviewContext":
        """The context of the page that this form was submitted from."""
        path, fields = destination(self.fields.get("back", ""), self.views)
        return replace(self, path=path, fields=fields)

    def here(self, **changes: object) -> str:
        return link(self.path, **{**self.fields, **changes})

    def redirect(self, anchor: str) -> Response:
        return RedirectResponse(f"{self.here()}#{anchor}", 303)

    def show_refusal(self, **refusal: Any) -> Response:
        response = self.views[self.path](replace(self, refusal=refusal))
        response.status_code = 409 if response.status_code == 200 else response.status_code
        return response

    def show(self, template: str, status: int = 200, **context: Any) -> Response:
        shared = {
            "grant": self.grant,
            "csrf": self.csrf,
            "fields": self.fields,
            "link": link,
            "here": self.here,
            "wording": wording,
            "refusal": self.refusal,
            "may_rule": may(self.grant, Permission.RULE),
            "may_erase": may(self.grant, Permission.ADMINISTER),
        }
        return page(template, status, **shared | context)


def link(path: str, /, **fields: object) -> str:
    query = urlencode({name: value for name, value in fields.items() if value is not None})
    return f"/review{path}?{query}".rstrip("?")


def destination(address: str, views: Mapping[str, View]) -> tuple[str, dict[str, str]]:
    """Parses a review page's address. Any other gives the queue, which prevents an open redirect."""
    path, _, query = address.removeprefix("/review").partition("?")
    return (path, dict(parse_qsl(query))) if path in views else ("", {})
