"""A reviewer corrects, ends or undoes a value."""

import json
from contextlib import suppress
from typing import Any

from starlette.responses import Response

from troth import Conflict, Denied, InvalidInput
from troth._service import Permission, requests
from troth._service import operations as op
from troth._service.engine import SlotSummary
from troth_server._review.reviewer import Reviewer
from troth_server._service import require

_ACTIONS = {"correct": "corrected", "end": "retracted", "undo": "undone"}


def change(reviewer: Reviewer) -> Response:
    require(reviewer.grant, Permission.RULE, "correct, end or undo a value")
    fields, origin = reviewer.fields, reviewer.origin()
    id, action = fields.get("id", ""), fields.get("action", "")
    slot, old = reviewer.queries.slot_of(reviewer.grant, reviewer.space(), id)
    problem: str | None = ""
    if slot.version == fields.get("shown"):
        problem = _apply(reviewer, slot, id, action, old)
    if problem == "":
        slot, _ = reviewer.queries.slot_of(reviewer.grant, reviewer.space(), id)
        problem = None if _is_a_repeat(reviewer, slot, action, old) else ""
    if problem is None:
        return origin.redirect(f"slot-{slot.key}")
    return origin.refuse(
        key=slot.key, id=id, problem=problem, typed=reviewer.reason(), value=fields.get("value")
    )


def _apply(reviewer: Reviewer, slot: SlotSummary, id: str, action: str, old: Any) -> str | None:
    """None if it was stored. Otherwise why not, which is empty if the slot has moved on."""
    if action not in _ACTIONS or not reviewer.reason():
        return "Give a reason, for the record."
    common: dict[str, Any] = {"reason": reviewer.reason(), "idempotency_key": f"review {slot.version}"}
    try:
        if action == "undo":
            reviewer.run(op.UNDO, requests.Undo(id, **common))
        elif action == "end":
            reviewer.run(op.CORRECT, requests.Correct(id, end=True, **common))
        elif (value := _typed_value(reviewer, old)) == "":
            return "Type the right value. To leave none, use End."
        else:
            reviewer.run(op.CORRECT, requests.Correct(id, value, **common))
    except Conflict:
        return ""
    except (Denied, InvalidInput) as error:
        return str(error)
    return None


def _typed_value(reviewer: Reviewer, old: Any) -> Any:
    """A number stays a number, and a postcode of digits stays text."""
    text = reviewer.fields.get("value", "").strip()
    if not isinstance(old, str):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text


def _is_a_repeat(reviewer: Reviewer, slot: SlotSummary, action: str, old: Any) -> bool:
    if slot.ruling is None:
        return False
    event = slot.ruling.event
    is_same_value = action != "correct" or event.value == _typed_value(reviewer, old)
    is_same_fact = action != "end" or event.value == old
    return (event.by, event.kind, event.reason) == (
        reviewer.grant.name, _ACTIONS.get(action), reviewer.reason()
    ) and is_same_value and is_same_fact  # fmt: skip
