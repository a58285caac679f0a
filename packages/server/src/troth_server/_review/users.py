"""The list of users, and each user's pages."""

from datetime import UTC, datetime
from typing import Any

from starlette.responses import RedirectResponse, Response

from troth import LedgerDamaged
from troth._service import operations as op
from troth._service import requests, searchable
from troth._service.engine import QueuePage
from troth_server._review.chart import TimelineChart
from troth_server._review.context import ReviewContext
from troth_server._review.queue import cards

_NOTHING_WAITS = QueuePage({}, 0, has_more=False)


def users(review: ReviewContext) -> Response:
    listed = review.run(op.USERS, requests.Users(), in_space=False)
    damaged = {problem.user_id for problem in review.queries.damaged(review.grant) if problem.user_id}
    everyone = sorted({*listed, *damaged})
    wanted = searchable(review.fields.get("q", ""))
    found = [id for id in everyone if wanted in searchable(id)] if wanted else everyone
    return review.show(
        "users.html",
        users=found[review.page_slice()],
        pages=review.pages(len(found)),
        damaged=damaged,
    )


def user(review: ReviewContext) -> Response:
    as_of, space, scopes = review.known_on(), review.space(), review.scopes()
    if space[1] not in scopes:
        return RedirectResponse(review.here(scope=scopes[0]), 303)
    queries, grant, fields = review.queries, review.grant, review.fields
    query = fields.get("q", "")
    which = {name: fields.get(name) for name in ("thread", "around", "before", "later")}
    try:
        slots, total = queries.slots(grant, space, query, review.page_slice(), as_of)
        turns = queries.turns(grant, space, as_of, query=query, after=which.pop("later"), **which)
    except LedgerDamaged as damage:
        return review.show("damaged.html", scopes=scopes, damage=str(damage))
    return review.show(
        "user.html",
        scopes=scopes,
        slots=slots,
        pages=review.pages(total),
        conversation=turns,
        recall=queries.recall(grant, space, fields["ask"], as_of) if "ask" in fields else None,
        **_waiting(review, None),
    )


def slot(review: ReviewContext) -> Response:
    fields, as_of = review.fields, review.known_on()
    name = fields.get("subject", ""), fields.get("predicate", "")
    try:
        summary, facts = review.queries.slot(review.grant, review.space(), name, as_of)
    except LedgerDamaged as damage:
        return review.show("damaged.html", scopes=review.scopes(), damage=str(damage))
    timeline = TimelineChart(facts, as_of or datetime.now(UTC))
    return review.show(
        "slot.html",
        slot=summary,
        timeline=timeline,
        bars=timeline.bars[review.page_slice()],
        pages=review.pages(len(facts)),
        **_waiting(review, name),
    )


def findings(review: ReviewContext) -> Response:
    scopes = review.scopes()
    try:
        found = review.run(op.INSPECT, requests.Inspect(as_of=review.known_on()))
    except LedgerDamaged as damage:
        return review.show("damaged.html", scopes=scopes, damage=str(damage))
    return review.show(
        "findings.html", scopes=scopes, findings=found[review.page_slice()], pages=review.pages(len(found))
    )


def _waiting(review: ReviewContext, slot: tuple[str, str] | None) -> dict[str, Any]:
    if "on" in review.fields:
        return {"queue": _NOTHING_WAITS, "cards": {}}
    found = review.queries.waiting(review.grant, review.space(), slot)
    return {"queue": found, "cards": cards(review, found)}
