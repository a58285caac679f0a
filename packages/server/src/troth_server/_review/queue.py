"""The queue's page, and a ruling on one of its cards."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from starlette.responses import Response

from troth import Conflict, Denied, InvalidInput, LedgerDamaged, NotFound
from troth._service import Permission, requests
from troth._service import operations as op
from troth._service.engine import Case, QueueFilter, QueuePage
from troth_server._review.reviewer import Reviewer
from troth_server._review.wording import REASON_FILTERS
from troth_server._service import require

_RULINGS = {"approve": "approved", "reject": "rejected", "undo": "undone"}
_MOST_KEPT = 25


class Card(NamedTuple):
    """Enough to find a case again, and to put it in its place."""

    key: str
    user_id: str
    scope: str | None
    ids: str
    is_contest: bool

    def case(self, reviewer: Reviewer) -> Case:
        return reviewer.queries.case(
            reviewer.grant, (self.user_id, self.scope), self.ids.split(), self.is_contest
        )


def queue(reviewer: Reviewer) -> Response:
    fields = reviewer.fields
    _, reasons = REASON_FILTERS.get(fields.get("why", ""), ("", ()))
    wanted = QueueFilter(fields.get("who", ""), fields.get("slot", ""), reasons)
    found = reviewer.queries.queue(reviewer.grant, wanted, fields.get("after", ""))
    return reviewer.show(
        "queue.html",
        damaged=reviewer.queries.damaged(reviewer.grant),
        queue=found,
        cards=cards(reviewer, found),
        filtered=wanted != QueueFilter(),
    )


def cards(reviewer: Reviewer, found: QueuePage) -> dict[str, Case]:
    """With the cards already ruled on from this page, which a browser without the script lists in `kept`."""
    kept = {}
    for card in _kept(reviewer):
        with suppress(NotFound, Denied, LedgerDamaged):
            kept[card.key] = card.case(reviewer)
    shown = [case.facts for case in kept.values()]
    return dict(
        sorted(({key: case for key, case in found.cases.items() if case.facts not in shown} | kept).items())
    )


def rule(reviewer: Reviewer) -> Response:
    require(reviewer.grant, Permission.RULE, "approve, reject or undo")
    fields = reviewer.fields
    verb = next((verb for verb in _RULINGS if verb in fields), None)
    if verb is None:
        raise InvalidInput("Nothing was stored, since the form didn’t say which button was pressed.")
    card = Card(
        fields.get("key", ""), *reviewer.space(), fields.get("ids", fields[verb]), "contest" in fields
    )
    try:
        problem = _apply(reviewer, card.case(reviewer), verb)
        case = card.case(reviewer)
    except NotFound:
        raise NotFound("Nothing was stored. This change has been erased since you loaded the page.") from None
    if problem is not None and _is_a_repeat(reviewer, case, verb):
        problem = None
    refusal = {"key": card.key, "problem": problem, "typed": reviewer.reason()}
    origin = reviewer.origin()
    if reviewer.wants_card:
        origin = replace(origin, refusal=None if problem is None else refusal)
        return origin.show("card.html", 200 if problem is None else 409, key=card.key, case=case)
    kept = [other for other in _kept(origin) if other.key != card.key][1 - _MOST_KEPT :]
    origin = replace(
        origin, fields={**origin.fields, "kept": json.dumps([*kept, card], separators=(",", ":"))}
    )
    return origin.redirect(f"case-{card.key}") if problem is None else origin.refuse(**refusal)


def _apply(reviewer: Reviewer, case: Case, verb: str) -> str | None:
    """None if it was stored. Otherwise why not, which is empty if the case has moved on."""
    id = reviewer.fields[verb]
    if case.version != reviewer.fields.get("shown"):
        return ""
    # One key for each state of a card lets only one ruling on it through, whichever server it reaches.
    common: dict[str, Any] = {"reason": reviewer.reason(), "idempotency_key": f"review {case.version}"}
    try:
        if verb == "undo" and case.ruling and case.ruling.stands and case.ruling.event.id == id:
            reviewer.run(op.UNDO, requests.Undo(id, **common))
        elif verb != "undo" and case.waits and id in case.displaces:
            # The engine compares `displaces` as it commits, so a write since the read can't slip past.
            ruling = op.APPROVE if verb == "approve" else op.REJECT
            reviewer.run(ruling, ruling.request(id, displaces=case.displaces[id], **common))
        else:
            return ""
    except Conflict:
        return ""
    except Denied as error:
        return str(error)
    return None


def _is_a_repeat(reviewer: Reviewer, case: Case, verb: str) -> bool:
    """Whether the card's latest ruling is this same one, by this same person."""
    if case.ruling is None:
        return False
    event = case.ruling.event
    sides = {one.id for fact in case.facts if fact.id == reviewer.fields[verb] for one in fact.events}
    is_same_side = not case.is_contest or event.id in {reviewer.fields[verb], *sides}
    return (event.by, event.kind) == (reviewer.grant.name, _RULINGS[verb]) and is_same_side


def _kept(reviewer: Reviewer) -> list[Card]:
    try:
        found = [Card(*card) for card in json.loads(reviewer.fields.get("kept", "[]"))[-_MOST_KEPT:]]
    except (ValueError, TypeError, KeyError, RecursionError):
        return []
    return [
        card
        for card in found
        if all(isinstance(part, str) for part in (*card[:2], card.scope or "", card.ids))
    ]
