"""The ledger's page: it verifies every entry, against a checkpoint too, and makes checkpoints."""

from typing import Any

from starlette.responses import Response

from troth import Checkpoint, InvalidInput
from troth._service import operations as op
from troth._service import requests
from troth_server._auth import may_audit_tenant
from troth_server._review.context import ReviewContext


def ledger(review: ReviewContext, status: int = 200, **outcome: Any) -> Response:
    context = {"report": None, "checkpoint": None, "problem": None} | outcome
    return review.show("ledger.html", status, may_verify=may_audit_tenant(review.grant), **context)


def verify(review: ReviewContext) -> Response:
    text = review.fields.get("checkpoint", "").strip()
    try:
        given = Checkpoint.model_validate_json(text) if text else None
    except ValueError:
        return ledger(review, 400, problem="That isn’t a checkpoint. Paste the whole of its file.")
    try:
        report = review.run(op.VERIFY, requests.Verify(given), in_space=False)
    except InvalidInput as error:
        return ledger(review, 400, problem=str(error))
    return ledger(review, report=report, checkpoint=given)


def checkpoint(review: ReviewContext) -> Response:
    made = review.run(op.CHECKPOINT, requests.MakeCheckpoint(), in_space=False)
    headers = {
        "Content-Disposition": f'attachment; filename="troth-checkpoint-{made.made_at:%Y%m%d-%H%M%S}.json"',
        "Cache-Control": "no-store",
    }
    return Response(made.model_dump_json(), headers=headers, media_type="application/json")
