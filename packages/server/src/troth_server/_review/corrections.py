"""Handles the form that corrects, ends or undoes a value."""

import json
from contextlib import suppress
from typing import Any

from starlette.responses import Response

from troth import Conflict, Denied, InvalidInput
from troth._service import Permission, requests
from troth._service import operations as op
from troth._service.engine import SlotSummary
from troth_server._auth import require
from troth_server._review.context import ReviewContext

_ACTIONS = {"correct": "corrected", "end": "retracted", "undo": "undone"}


def change(review: ReviewContext) -> Response:
    require(review.grant, Permission.RULE, "correct, end or undo a value")
    fields, previous = review.fields, review.previous_page()
    id, action = fields.get("id", ""), fields.get("action", "")
    slot, old = review.queries.slot_of(review.grant, review.space(), id)
    problem: str | None = ""
    if slot.version == fields.get("shown"):
        problem = _apply(review, slot, id, action, old)
    if problem == "":
        slot, _ = review.queries.slot_of(review.grant, review.space(), id)
        problem = None if _is_a_repeat(review, slot, action, old) else ""
    if problem is None:
        return previous.redirect(f"slot-{slot.key}")
    return previous.show_refusal(
        key=slot.key, id=id, problem=problem, typed=review.reason(), value=fields.get("value")
    )


def _apply(review: ReviewContext, slot: SlotSummary, id: str, action: str, old: Any) -> str | None:
    """Returns None on success, "" if the slot has changed meanwhile, or else the error to show."""
    if action not in _ACTIONS or not review.reason():
        return "Give a reason, for the record."
    common: dict[str, Any] = {"reason": review.reason(), "idempotency_key": f"review {slot.version}"}
    try:
        if action == "undo":
            review.run(op.UNDO, requests.Undo(id, **common))
        elif action == "end":
            review.run(op.CORRECT, requests.Correct(id, end=True, **common))
        elif (value := _typed_value(review, old)) == "":
            return "Type the right value. To leave none, use End."
        else:
            review.run(op.CORRECT, requests.Correct(id, value, **common))
    except Conflict:
        return ""
    except (Denied, InvalidInput) as error:
        return str(error)
    return None


def _typed_value(review: ReviewContext, old: Any) -> Any:
    """Keeps the old value's type, so that a number stays a number and a postcode stays text."""
    text = review.fields.get("value", "").strip()
    if not isinstance(old, str):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text


def _is_a_repeat(review: ReviewContext, slot: SlotSummary, action: str, old: Any) -> bool:
    if slot.ruling is None:
        return False
    event = slot.ruling.event
    is_same_value = action != "correct" or event.value == _typed_value(review, old)
    is_same_fact = action != "end" or event.value == old
    return (event.by, event.kind, event.reason) == (
        review.grant.name, _ACTIONS.get(action), review.reason()
    ) and is_same_value and is_same_fact  # fmt: skip
