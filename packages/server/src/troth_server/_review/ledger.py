"""The ledger's page: it verifies every entry, against a checkpoint too, and makes checkpoints."""

from typing import Any

from starlette.responses import Response

from troth import Checkpoint, InvalidInput
from troth._service import operations as op
from troth._service import requests
from troth_server._review.reviewer import Reviewer
from troth_server._service import may_audit_tenant


def ledger(reviewer: Reviewer, status: int = 200, **outcome: Any) -> Response:
    context = {"report": None, "checkpoint": None, "problem": None} | outcome
    return reviewer.show("ledger.html", status, may_verify=may_audit_tenant(reviewer.grant), **context)


def verify(reviewer: Reviewer) -> Response:
    text = reviewer.fields.get("checkpoint", "").strip()
    try:
        given = Checkpoint.model_validate_json(text) if text else None
    except ValueError:
        return ledger(reviewer, 400, problem="That isn’t a checkpoint. Paste the whole of its file.")
    try:
        report = reviewer.run(op.VERIFY, requests.Verify(given), in_space=False)
    except InvalidInput as error:
        return ledger(reviewer, 400, problem=str(error))
    return ledger(reviewer, report=report, checkpoint=given)


def checkpoint(reviewer: Reviewer) -> Response:
    made = reviewer.run(op.CHECKPOINT, requests.MakeCheckpoint(), in_space=False)
    headers = {
        "Content-Disposition": f'attachment; filename="troth-checkpoint-{made.made_at:%Y%m%d-%H%M%S}.json"',
        "Cache-Control": "no-store",
    }
    return Response(made.model_dump_json(), headers=headers, media_type="application/json")
