"""Applies the policy `keep_messages`."""

import logging
from collections.abc import Callable
from contextlib import suppress

from troth._engine import clock
from troth._engine.context import OperationContext
from troth._engine.operations.erasure import RETENTION, erase
from troth._engine.tenant import announce_key
from troth._ledger.store import WriteConflict
from troth._model import requests
from troth._model.errors import LedgerDamaged, StoreError
from troth._model.operations import Address
from troth._model.times import FOREVER, SECOND, to_datetime
from troth._state.filters import retention_start

_MIN_INTERVAL = 3600 * SECOND

_logger = logging.getLogger("troth")


def expire_messages(ctx: OperationContext) -> None:
    """Erases the turns that are past `keep_messages`. It waits between batches, as each reloads the space."""
    if ctx.services.read_only or not (ctx.tenant.log is None or ctx.tenant.rules.policy.keep_messages):
        return
    with ctx.read() as view:
        start, state = retention_start(view.rules, ctx.now), view.state
        interval = min(_MIN_INTERVAL, (ctx.now - start) // 10)
        is_time = ctx.now - state.erased_at.get(RETENTION, -FOREVER) >= interval
        if not (state.oldest and state.oldest[-1] < start and is_time):
            return
        written = (entry.recorded_at for log in (state.log, ctx.tenant.entries) for entry in log)
        is_clock_right = clock.is_confirmed(ctx.now, written)
    if is_clock_right:
        erase(ctx, requests.Erase(before=to_datetime(start), source=RETENTION, reason="keep_messages"))
    else:
        _record_the_time(ctx)


def expire_all(ctx: OperationContext, should_stop: Callable[[], bool] = lambda: False) -> None:
    """Expires messages in each of the tenant's spaces, or in each of one user's."""
    ctx.tenant.catch_up()
    for log, _ in ctx.tenant.logs() if ctx.tenant.rules.policy.keep_messages else ():
        if should_stop():
            return
        names = log.secrets
        if names.user_id is not None and ctx.address.user_id in (None, names.user_id):
            with suppress(LedgerDamaged):  # it has been reported, and the others mustn't wait for its repair
                expire_messages(ctx.at(Address(ctx.address.tenant, names.user_id, names.scope)))


def _record_the_time(ctx: OperationContext) -> None:
    """Leaves a dated entry in the rule log. If the clock agrees with it tomorrow, it was right."""
    log, _, _ = ctx.tenant.current()
    if abs(ctx.now - log.chain.time) >= clock.MAX_AHEAD:
        # The turns are hidden either way, and the next call tries again.
        with suppress(WriteConflict, StoreError):
            ctx.tenant.check_clock(ctx.now)
            ctx.ledger.append([announce_key(log, ctx.now).commit])
            _logger.warning(
                "The clock has leapt ahead, so keep_messages waits a day before it erases anything"
            )
