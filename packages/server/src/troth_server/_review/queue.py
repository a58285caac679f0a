"""The review queue's page, and the form that approves, rejects or undoes one of its cards."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from starlette.responses import Response

from troth import Conflict, Denied, InvalidInput, LedgerDamaged, NotFound
from troth._service import Permission, requests
from troth._service import operations as op
from troth._service.engine import Case, QueueFilter, QueuePage
from troth_server._auth import require
from troth_server._review.context import ReviewContext
from troth_server._review.wording import REASON_FILTERS

_RULINGS = {"approve": "approved", "reject": "rejected", "undo": "undone"}
_MAX_KEPT = 25


class Card(NamedTuple):
    """Identifies a case, and its position on the page."""

    key: str
    user_id: str
    scope: str | None
    ids: str
    is_contest: bool

    def case(self, review: ReviewContext) -> Case:
        return review.queries.case(
            review.grant, (self.user_id, self.scope), self.ids.split(), self.is_contest
        )


def queue(review: ReviewContext) -> Response:
    fields = review.fields
    _, reasons = REASON_FILTERS.get(fields.get("why", ""), ("", ()))
    wanted = QueueFilter(fields.get("who", ""), fields.get("slot", ""), reasons)
    found = review.queries.queue(review.grant, wanted, fields.get("after", ""))
    return review.show(
        "queue.html",
        damaged=review.queries.damaged(review.grant),
        queue=found,
        cards=cards(review, found),
        filtered=wanted != QueueFilter(),
    )


def cards(review: ReviewContext, found: QueuePage) -> dict[str, Case]:
    """The waiting cases, plus those just decided, which a browser without JavaScript lists in `kept`."""
    kept = {}
    for card in _kept(review):
        with suppress(NotFound, Denied, LedgerDamaged):
            kept[card.key] = card.case(review)
    shown = [case.facts for case in kept.values()]
    return dict(
        sorted(({key: case for key, case in found.cases.items() if case.facts not in shown} | kept).items())
    )


def rule(review: ReviewContext) -> Response:
    require(review.grant, Permission.RULE, "approve, reject or undo")
    fields = review.fields
    verb = next((verb for verb in _RULINGS if verb in fields), None)
    if verb is None:
        raise InvalidInput("Nothing was stored, since the form didn’t say which button was pressed.")
    card = Card(fields.get("key", ""), *review.space(), fields.get("ids", fields[verb]), "contest" in fields)
    try:
        problem = _apply(review, card.case(review), verb)
        case = card.case(review)
    except NotFound:
        raise NotFound("Nothing was stored. This change has been erased since you loaded the page.") from None
    if problem is not None and _is_a_repeat(review, case, verb):
        problem = None
    refusal = {"key": card.key, "problem": problem, "typed": review.reason()}
    previous = review.previous_page()
    if review.wants_card:
        previous = replace(previous, refusal=None if problem is None else refusal)
        return previous.show("card.html", 200 if problem is None else 409, key=card.key, case=case)
    kept = [other for other in _kept(previous) if other.key != card.key][1 - _MAX_KEPT :]
    previous = replace(
        previous, fields={**previous.fields, "kept": json.dumps([*kept, card], separators=(",", ":"))}
    )
    return previous.redirect(f"case-{card.key}") if problem is None else previous.show_refusal(**refusal)


def _apply(review: ReviewContext, case: Case, verb: str) -> str | None:
    """Returns None on success, "" if the case has changed meanwhile, or else the error to show."""
    id = review.fields[verb]
    if case.version != review.fields.get("shown"):
        return ""
    # The key is the card's version, so only one of two concurrent rulings succeeds, on any server.
    common: dict[str, Any] = {"reason": review.reason(), "idempotency_key": f"review {case.version}"}
    try:
        if verb == "undo" and case.ruling and case.ruling.stands and case.ruling.event.id == id:
            review.run(op.UNDO, requests.Undo(id, **common))
        elif verb != "undo" and case.waits and id in case.displaces:
            # The engine compares `displaces` as it commits, which catches a write since this read.
            ruling = op.APPROVE if verb == "approve" else op.REJECT
            review.run(ruling, ruling.request(id, displaces=case.displaces[id], **common))
        else:
            return ""
    except Conflict:
        return ""
    except Denied as error:
        return str(error)
    return None


def _is_a_repeat(review: ReviewContext, case: Case, verb: str) -> bool:
    """Whether the card's latest ruling is this same one, by this same person."""
    if case.ruling is None:
        return False
    event = case.ruling.event
    sides = {one.id for fact in case.facts if fact.id == review.fields[verb] for one in fact.events}
    is_same_side = not case.is_contest or event.id in {review.fields[verb], *sides}
    return (event.by, event.kind) == (review.grant.name, _RULINGS[verb]) and is_same_side


def _kept(review: ReviewContext) -> list[Card]:
    try:
        found = [Card(*card) for card in json.loads(review.fields.get("kept", "[]"))[-_MAX_KEPT:]]
    except (ValueError, TypeError, KeyError, RecursionError):
        return []
    return [
        card
        for card in found
        if all(isinstance(part, str) for part in (*card[:2], card.scope or "", card.ids))
    ]
