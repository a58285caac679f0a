"""The list of users, and each user's pages."""

from datetime import UTC, datetime
from typing import Any

from starlette.responses import RedirectResponse, Response

from troth import LedgerDamaged
from troth._service import operations as op
from troth._service import requests, searchable
from troth._service.engine import QueuePage
from troth_server._review.queue import cards
from troth_server._review.reviewer import Reviewer
from troth_server._review.timelines import Timeline

_NOTHING_WAITS = QueuePage({}, 0, has_more=False)


def users(reviewer: Reviewer) -> Response:
    listed = reviewer.run(op.USERS, requests.Users(), in_space=False)
    damaged = {problem.user_id for problem in reviewer.queries.damaged(reviewer.grant) if problem.user_id}
    everyone = sorted({*listed, *damaged})
    wanted = searchable(reviewer.fields.get("q", ""))
    found = [id for id in everyone if wanted in searchable(id)] if wanted else everyone
    return reviewer.show(
        "users.html",
        users=found[reviewer.part()],
        pages=reviewer.pages(len(found)),
        damaged=damaged,
    )


def user(reviewer: Reviewer) -> Response:
    as_of, space, scopes = reviewer.known_on(), reviewer.space(), reviewer.scopes()
    if space[1] not in scopes:
        return RedirectResponse(reviewer.here(scope=scopes[0]), 303)
    queries, grant, fields = reviewer.queries, reviewer.grant, reviewer.fields
    query = fields.get("q", "")
    which = {name: fields.get(name) for name in ("thread", "around", "before", "later")}
    try:
        slots, total = queries.slots(grant, space, query, reviewer.part(), as_of)
        turns = queries.turns(grant, space, as_of, query=query, after=which.pop("later"), **which)
    except LedgerDamaged as damage:
        return reviewer.show("damaged.html", scopes=scopes, damage=str(damage))
    return reviewer.show(
        "user.html",
        scopes=scopes,
        slots=slots,
        pages=reviewer.pages(total),
        talk=turns,
        recall=queries.recall(grant, space, fields["ask"], as_of) if "ask" in fields else None,
        **_waiting(reviewer, None),
    )


def slot(reviewer: Reviewer) -> Response:
    fields, as_of = reviewer.fields, reviewer.known_on()
    name = fields.get("subject", ""), fields.get("predicate", "")
    try:
        summary, facts = reviewer.queries.slot(reviewer.grant, reviewer.space(), name, as_of)
    except LedgerDamaged as damage:
        return reviewer.show("damaged.html", scopes=reviewer.scopes(), damage=str(damage))
    timeline = Timeline(facts, as_of or datetime.now(UTC))
    return reviewer.show(
        "slot.html",
        slot=summary,
        timeline=timeline,
        bars=timeline.bars[reviewer.part()],
        pages=reviewer.pages(len(facts)),
        **_waiting(reviewer, name),
    )


def findings(reviewer: Reviewer) -> Response:
    scopes = reviewer.scopes()
    try:
        found = reviewer.run(op.INSPECT, requests.Inspect(as_of=reviewer.known_on()))
    except LedgerDamaged as damage:
        return reviewer.show("damaged.html", scopes=scopes, damage=str(damage))
    return reviewer.show(
        "findings.html", scopes=scopes, findings=found[reviewer.part()], pages=reviewer.pages(len(found))
    )


def _waiting(reviewer: Reviewer, slot: tuple[str, str] | None) -> dict[str, Any]:
    if "on" in reviewer.fields:
        return {"queue": _NOTHING_WAITS, "cards": {}}
    found = reviewer.queries.waiting(reviewer.grant, reviewer.space(), slot)
    return {"queue": found, "cards": cards(reviewer, found)}
