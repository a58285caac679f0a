"""The pages that preview and confirm the erasure of a thread or a user."""

import hashlib
import secrets
from typing import Any, NamedTuple

from starlette.responses import Response

from troth import Erasure, Fact, LedgerDamaged, NotFound
from troth._service import Permission, canonical, requests
from troth._service import operations as op
from troth_server._auth import require
from troth_server._review.context import ReviewContext

_MAX_FACTS = 50


class _Preview(NamedTuple):
    erasure: Erasure
    turns: int
    facts: list[Fact]
    """The first of the facts that would be erased."""
    scopes: list[str | None]

    @property
    def version(self) -> str:
        return hashlib.sha256(canonical([self.erasure.facts, self.turns])).hexdigest()


def preview(review: ReviewContext) -> Response:
    require(review.grant, Permission.ADMINISTER, "erase")
    return _show(review, _preview(review), has_changed=False)


def erase(review: ReviewContext) -> Response:
    require(review.grant, Permission.ADMINISTER, "erase")
    try:
        now = _preview(review)
    except NotFound:
        pass  # a repeated submission, which gets the first one's receipt
    else:
        if now.version != review.fields.get("shown"):
            return _show(review, now, has_changed=True)
    request = _request(review, reason=review.reason(), idempotency_key=review.fields.get("once"))
    return review.show("erased.html", receipt=review.run(op.ERASE, request))


def _request(review: ReviewContext, **options: Any) -> requests.Erase:
    thread = review.fields.get("thread")
    return requests.Erase(thread=thread, everything=thread is None, **options)


def _preview(review: ReviewContext) -> _Preview:
    (user_id, scope), thread = review.space(), review.fields.get("thread")
    scopes = review.scopes() if thread is None else [scope]
    erasure = review.run(op.ERASE, _request(review, dry_run=True))
    turns, facts = 0, []
    for space in ((user_id, scope) for scope in scopes):
        try:
            turns += review.queries.turns(review.grant, space, thread=thread).total
            facts += review.queries.facts(review.grant, space, erasure.facts, _MAX_FACTS)
        except LedgerDamaged:
            continue  # its contents can't be listed, but it's still erased
    if thread is not None and not turns:
        raise NotFound("This user has no such conversation. It may have been erased.")
    return _Preview(erasure, turns, facts[:_MAX_FACTS], scopes)


def _show(review: ReviewContext, found: _Preview, has_changed: bool) -> Response:
    once = f"review {secrets.token_hex(16)}"
    return review.show(
        "erase.html", 409 if has_changed else 200, preview=found, has_changed=has_changed, once=once
    )
