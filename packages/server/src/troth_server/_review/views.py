"""What each page shows. It reads and rules through the engine, with the signed-in key's own grant."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from starlette.responses import RedirectResponse, Response

from troth import Conflict, InvalidInput, LedgerDamaged, NotFound, Who
from troth._service import Address, Operation, Permission, fold, requests
from troth._service import operations as op
from troth._service.engine import Grant
from troth_server._html import page
from troth_server._review.queue import cases
from troth_server._review.sessions import Session
from troth_server._review.timelines import timelines
from troth_server._service import Service, may, may_audit_tenant, require

R = TypeVar("R")

_PER_PAGE = 50
_MOVED_ON = "That change has moved on since you loaded the page, so nothing was done. Here is the queue now."
_NOTICES = {"approve": "Approved.", "reject": "Rejected."}


@dataclass(frozen=True)
class Page(Generic[R]):
    items: Sequence[R]
    total: int
    number: int
    last: int


@dataclass(frozen=True)
class Reviewer:
    """One request from somebody who has signed in."""

    service: Service
    grant: Grant
    session: Session
    fields: Mapping[str, str]
    """The query's and the form's, less the empty ones."""

    def run(self, operation: Operation[..., R], request: Any, in_space: bool = True) -> R:
        space = self.space() if in_space else ()
        return self.service.run(operation, request, Address(self.grant.tenant, *space), self.grant)

    def space(self) -> tuple[str, str | None]:
        who = Who(self.fields.get("user"), self.fields.get("scope"))
        if who.user_id is None:
            raise NotFound("This address names no user.")
        return who.user_id, who.scope

    def known_on(self) -> datetime | None:
        """The last instant of the day that was asked for."""
        if "on" not in self.fields:
            return None
        try:
            return datetime.combine(date.fromisoformat(self.fields["on"]), time.max, UTC)
        except ValueError:
            raise InvalidInput("“As known on” takes a date, such as 2026-06-01.") from None

    def paged(self, items: Sequence[R]) -> Page[R]:
        last, asked = max(1, math.ceil(len(items) / _PER_PAGE)), self.fields.get("page", "")[:9]
        number = min(max(1, int(asked)), last) if asked.isdecimal() else 1
        return Page(items[(number - 1) * _PER_PAGE : number * _PER_PAGE], len(items), number, last)

    def show(self, template: str, status: int = 200, **context: Any) -> Response:
        shared = {"grant": self.grant, "csrf": self.session.csrf, "fields": self.fields, "link": link}
        return page(template, status, **shared, **context)


def link(path: str, **fields: object) -> str:
    query = urlencode({name: value for name, value in fields.items() if value is not None})
    return f"/review{path}?{query}".rstrip("?")


def queue(reviewer: Reviewer, refusal: str | None = None) -> Response:
    waiting = reviewer.run(op.PENDING, requests.Pending(all_users=True), in_space=False)
    return reviewer.show(
        "queue.html",
        409 if refusal else 200,
        cases=reviewer.paged(cases(waiting)),
        may_rule=may(reviewer.grant, Permission.RULE),
        notice=_NOTICES.get(reviewer.fields.get("done", "")),
        refusal=refusal,
    )


def rule(reviewer: Reviewer) -> Response:
    require(reviewer.grant, Permission.RULE, "approve or reject")
    fields = reviewer.fields
    ruling = op.APPROVE if "approve" in fields else op.REJECT
    waiting = cases(reviewer.run(op.PENDING, requests.Pending()))
    shown = {
        fact.id: fact for case in waiting if case.fingerprint == fields.get("shown") for fact in case.facts
    }
    if (fact := shown.get(fields.get(ruling.name, ""))) is None:
        return queue(reviewer, _MOVED_ON)
    reason = fields.get("reason", "").strip() or None
    try:  # the engine compares `displaces` as it commits, so a write since that read can't slip past
        reviewer.run(ruling, ruling.request(fact.id, reason=reason, displaces=fact.displaces))
    except (Conflict, NotFound):
        return queue(reviewer, _MOVED_ON)
    return RedirectResponse(link("", done=ruling.name, page=fields.get("page")), 303)


def users(reviewer: Reviewer) -> Response:
    everyone = reviewer.run(op.USERS, requests.Users(), in_space=False)
    wanted = fold(reviewer.fields.get("q", "").strip())
    return reviewer.show("users.html", users=reviewer.paged([id for id in everyone if wanted in fold(id)]))


def user(reviewer: Reviewer) -> Response:
    (user_id, scope), as_of = reviewer.space(), reviewer.known_on()
    facts, findings, damage = [], [], None
    try:
        facts = reviewer.run(op.FACTS, requests.Facts(state="all", as_of=as_of))
        findings = reviewer.run(op.INSPECT, requests.Inspect(as_of=as_of))
    except LedgerDamaged as error:
        damage = str(error)
    scopes = reviewer.service.engine.scopes(reviewer.grant.tenant, user_id)  # the reads above checked the key
    if scope is None and scopes and None not in scopes:
        return RedirectResponse(link("/user", **reviewer.fields, scope=scopes[0]), 303)
    query = reviewer.fields.get("q", "")
    slots = [slot for slot in timelines(facts, as_of or datetime.now(UTC)) if slot.mentions(query)]
    return reviewer.show(
        "user.html",
        slots=reviewer.paged(slots),
        findings=findings,
        scopes=scopes,
        damage=damage,
        may_verify=may_audit_tenant(reviewer.grant),
    )


def slot(reviewer: Reviewer) -> Response:
    fields, as_of = reviewer.fields, reviewer.known_on()
    request = requests.Facts(
        subject=fields.get("subject", ""), predicate=fields.get("predicate", ""), state="all", as_of=as_of
    )
    found = timelines(reviewer.run(op.FACTS, request), as_of or datetime.now(UTC))
    if not found:
        raise NotFound("Nothing is recorded in that slot.")
    return reviewer.show("slot.html", slot=found[0], bars=reviewer.paged(found[0].bars))


def verify(reviewer: Reviewer) -> Response:
    return reviewer.show("ledger.html", report=reviewer.run(op.VERIFY, requests.Verify(), in_space=False))
