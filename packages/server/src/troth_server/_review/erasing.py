"""An administrator erases a thread or a user, after a preview."""

import hashlib
import secrets
from typing import Any, NamedTuple

from starlette.responses import Response

from troth import Erasure, Fact, LedgerDamaged, NotFound
from troth._service import Permission, canonical, requests
from troth._service import operations as op
from troth_server._review.reviewer import Reviewer
from troth_server._service import require

_MOST_FACTS = 50


class _Preview(NamedTuple):
    erasure: Erasure
    turns: int
    facts: list[Fact]
    """Some of those that would go."""
    scopes: list[str | None]

    @property
    def version(self) -> str:
        return hashlib.sha256(canonical([self.erasure.facts, self.turns])).hexdigest()


def preview(reviewer: Reviewer) -> Response:
    require(reviewer.grant, Permission.ADMINISTER, "erase")
    return _show(reviewer, _preview(reviewer), has_changed=False)


def erase(reviewer: Reviewer) -> Response:
    require(reviewer.grant, Permission.ADMINISTER, "erase")
    try:
        now = _preview(reviewer)
    except NotFound:
        pass  # a repeated submission, which gets the first one's receipt
    else:
        if now.version != reviewer.fields.get("shown"):
            return _show(reviewer, now, has_changed=True)
    request = _request(reviewer, reason=reviewer.reason(), idempotency_key=reviewer.fields.get("once"))
    return reviewer.show("erased.html", receipt=reviewer.run(op.ERASE, request))


def _request(reviewer: Reviewer, **options: Any) -> requests.Erase:
    thread = reviewer.fields.get("thread")
    return requests.Erase(thread=thread, everything=thread is None, **options)


def _preview(reviewer: Reviewer) -> _Preview:
    (user_id, scope), thread = reviewer.space(), reviewer.fields.get("thread")
    scopes = reviewer.scopes() if thread is None else [scope]
    erasure = reviewer.run(op.ERASE, _request(reviewer, dry_run=True))
    turns, facts = 0, []
    for space in ((user_id, scope) for scope in scopes):
        try:
            turns += reviewer.queries.turns(reviewer.grant, space, thread=thread).total
            facts += reviewer.queries.facts(reviewer.grant, space, erasure.facts, _MOST_FACTS)
        except LedgerDamaged:
            continue  # what it holds can't be listed, and is erased all the same
    if thread is not None and not turns:
        raise NotFound("This user has no such conversation. It may have been erased.")
    return _Preview(erasure, turns, facts[:_MOST_FACTS], scopes)


def _show(reviewer: Reviewer, found: _Preview, has_changed: bool) -> Response:
    once = f"review {secrets.token_hex(16)}"
    return reviewer.show(
        "erase.html", 409 if has_changed else 200, preview=found, has_changed=has_changed, once=once
    )
