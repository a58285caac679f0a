"""`erase`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from troth._engine import receipts
from troth._engine.call import Call
from troth._engine.draft import review_flag
from troth._engine.erasure import Plan
from troth._engine.erasure_of_turns import AgePlan, ThreadPlan
from troth._ledger.chain import RELOAD, digest
from troth._ledger.keys import fresh_key
from troth._ledger.log import Log, unwrap_secrets
from troth._ledger.store import Commit, LostRace
from troth._model import requests
from troth._model.entries import Entry, ErasureEntry, MessageEntry
from troth._model.errors import LedgerDamaged, NotFound
from troth._model.operations import Address
from troth._model.proofs import Erasure, Tip, canonical
from troth._model.times import DAY, FOREVER, SECOND, parse_time, to_datetime
from troth._recall.catalogue import catalogue_of
from troth._recall.visibility import retired_ranges
from troth._state.filters import retention_start
from troth._state.ids import Ids
from troth._state.space import SpaceState
from troth._state.view import View

_OUT_OF_REACH = (
    "transcripts, checkpoints and logs that your agent framework keeps",
    "backups and dumps made before now",
    "what was already sent to a model or an embedder",
)
_BUSY_JOURNAL = "the write-ahead log, because a reader holds it open or the disk is full; erase again later"
_RETENTION = "retention"
_PAUSE = 3600 * SECOND


class _Done(NamedTuple):
    log: bytes
    ruling: ErasureEntry


def erase(call: Call, request: requests.Erase) -> Erasure:
    if not request.dry_run:
        call.check_writable()
    store = call.engine.ledger.store
    try:
        done = _erase_user(call, request) if request.everything else _erase_in_space(call, request)
    except NotFound:
        if not request.dry_run:
            store.scrub()  # an earlier try may have erased it, and got no further
        raise
    is_scrubbed = request.dry_run or store.scrub()
    rows = [] if request.dry_run else [store.page(log, ruling.stored_at - 1, 1)[0] for log, ruling in done]
    return call.engine.ledger.master.attest(
        Erasure,
        dry_run=request.dry_run,
        erased_at=to_datetime(max((ruling.recorded_at for _, ruling in done), default=call.now)),
        reason=request.reason,
        facts=[Ids(log).of(position) for log, ruling in done for position in ruling.claims],
        redacted=sum(ruling.redacted for _, ruling in done),
        tips={row.log.hex(): Tip(position=row.position, hash=digest(row.header).hex()) for row in rows},
        out_of_reach=[*_OUT_OF_REACH, *store.out_of_reach, *([] if is_scrubbed else [_BUSY_JOURNAL])],
    )


def expire_messages(call: Call) -> None:
    """Erases the turns that are past `keep_messages`. It waits between batches, as each reloads the space."""
    if call.engine.read_only or not (call.tenant.log is None or call.tenant.rules.policy.keep_messages):
        return

    def due(view: View) -> int | None:
        start, state = retention_start(view.rules, call.now), view.state
        rested = call.now - state.erased_at.get(_RETENTION, -FOREVER) >= min(_PAUSE, (call.now - start) // 10)
        return start if state.oldest and state.oldest[-1] < start and rested else None

    if (start := call.read(due)) is not None:
        erase(call, requests.Erase(before=to_datetime(start), source=_RETENTION, reason="keep_messages"))


def expire_all(call: Call, should_stop: Callable[[], bool] = lambda: False) -> None:
    """The same for each of the tenant's spaces, or for each of one user's."""
    call.tenant.catch_up()
    if call.tenant.log and call.tenant.rules.policy.keep_messages:
        for listing, _ in call.engine.ledger.store.listings(call.tenant.log.id):
            if should_stop():
                return
            with suppress(
                LedgerDamaged
            ):  # verify reports it, and the other spaces mustn't wait for its repair
                names = unwrap_secrets(call.engine.ledger.master, listing)
                if names.user_id is not None and call.address.user_id in (None, names.user_id):
                    expire_messages(call.at(Address(call.address.tenant, names.user_id, names.scope)))


def _plan(view: View, request: requests.Erase) -> Plan:
    if request.thread is not None:
        return ThreadPlan(view.state, request.thread, partial(retired_ranges, view, catalogue_of(view)))
    if request.before is None:
        return Plan.of(view, request)
    before = parse_time(request.before).start

    def is_old(turn: MessageEntry) -> bool:
        # Old history that has just been imported gets time to be read, since its facts are to stay.
        is_awaited = turn.position in view.state.unread and view.now - turn.recorded_at < DAY
        return turn.said_at < before and not (is_awaited and request.source == _RETENTION)

    return AgePlan(view.state, is_old)


def _erase_in_space(call: Call, request: requests.Erase) -> list[_Done]:
    with call.space() as space:

        def attempt() -> list[_Done]:
            space.catch_up()
            log, state, now = space.log, space.state, max(call.now, space.time)
            if log and (earlier := _earlier(log, state, request)):
                return [earlier]
            view = View(state, space.ids, call.address, now)
            plan = _plan(view, request)
            if log is None or not plan.gone:
                return []
            entries = plan.entries(request)
            commit, done = _sealed(log, entries, request, now, state.rules.position, review_flag(view))
            if not request.dry_run:
                call.engine.ledger.append([commit])
                space.forget()
            return [done]

        return call.contend(attempt, lambda: space.log)


def _erase_user(call: Call, request: requests.Erase) -> list[_Done]:
    """Blanks every body in each of the user's spaces, and replaces each space's key and name."""
    ledger, tenant, key = call.engine.ledger, call.tenant, request.idempotency_key

    def attempt() -> list[_Done]:
        tenant.catch_up()
        if tenant.log is None:
            return []
        # With the name gone, this is how a retry finds the spaces that its first try erased.
        target = [key, call.address.user_id, *([] if request.all_scopes else [call.address.scope])]
        trace = tenant.log.hash("erasure", canonical(target)).hex() if key else None
        listed = [
            (listing, unwrap_secrets(ledger.master, listing))
            for listing, _ in ledger.store.listings(tenant.log.id)
        ]
        retried = [listing for listing, secrets in listed if trace and secrets.erased_under == trace]
        own = [
            listing
            for listing, secrets in listed
            if secrets.user_id == call.address.user_id
            and (request.all_scopes or secrets.scope == call.address.scope)
        ]
        commits, done = [], []
        for listing in retried or own:
            log = Log.unwrap(ledger.master, listing)
            state = SpaceState(tenant.rules, sorted(log.load(ledger.store), key=attrgetter("position")))
            if earlier := _earlier(log, state, request):
                done.append(earlier)
                continue
            entries = Plan.of_everything(state).entries(request, whole_log=log.chain.position)
            keyless = log.changed(body_key=fresh_key(), user_id=None, scope=None, erased_under=trace)
            commit, one = _sealed(
                keyless, entries, request, max(call.now, log.chain.time), tenant.rules.position
            )
            commits.append(commit._replace(listing=keyless.listing()))
            done.append(one)
            call.engine.spaces.drop(call.address._replace(scope=log.secrets.scope))
        if not request.dry_run:
            ledger.append(commits)
        return done

    def attempt_alone() -> list[_Done]:
        with ledger.store.exclusive(None):  # the user may be writing in any of their scopes
            return attempt()

    try:
        return attempt()
    except LostRace:
        return call.contend(attempt_alone, lambda: None)


def _earlier(log: Log, state: SpaceState, request: requests.Erase) -> _Done | None:
    if request.idempotency_key is None:
        return None
    key_hash, fingerprint = receipts.identify(log, request)
    for entry in state.requests.get(key_hash, ()):
        receipts.check_same_request(entry, fingerprint)
        assert isinstance(entry, ErasureEntry)
        return _Done(log.id, entry)
    return None


def _sealed(
    log: Log, entries: Sequence[Entry], request: requests.Erase, now: int, rules_position: int, flags: int = 0
) -> tuple[Commit, _Done]:
    ruling = entries[-1]
    assert isinstance(ruling, ErasureEntry)
    ruling.recorded_at = now
    if request.idempotency_key is not None:
        ruling.key_hash, ruling.request = receipts.identify(log, request)
    commit = log.seal(entries, now, rules_position, flags | RELOAD).commit
    return commit._replace(blanks=ruling.blanked), _Done(log.id, ruling)
