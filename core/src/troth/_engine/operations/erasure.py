"""`erase`: carries out an erasure plan, scrubs the store, and signs a receipt."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from troth._engine import receipts
from troth._engine.context import OperationContext
from troth._engine.erasure.conversations import AgeErasure, ThreadErasure
from troth._engine.erasure.plan import ErasurePlan
from troth._engine.erasure.report import erased_sentences, id_of, keep_hidden, unsure_sentences
from troth._engine.operations import repair
from troth._engine.transaction import review_flag
from troth._ledger.audit import audited
from troth._ledger.chain import RELOAD, CorruptLog, digest
from troth._ledger.keys import fresh_key
from troth._ledger.log import Log, PreparedCommit
from troth._ledger.store import Head, WriteConflict
from troth._model import requests
from troth._model.entries import Entry, ErasureEntry, MessageEntry
from troth._model.errors import NotFound
from troth._model.operations import Address
from troth._model.proofs import Erasure, Tip, canonical
from troth._model.times import DAY, parse_time, to_datetime
from troth._recall.vector_cache import vectors_to_keep
from troth._state.ids import Ids
from troth._state.space import SpaceState
from troth._state.view import View

_OUT_OF_REACH = (
    "transcripts, checkpoints and logs that your agent framework keeps",
    "backups and dumps made before now",
    "what was already sent to a model or an embedder",
)
_BUSY_JOURNAL = "the write-ahead log, because a reader holds it open or the disk is full; erase again later"
_UNREADABLE = "the damaged log {}, whose owner can't be read; salvage it"
RETENTION = "retention"


class _Erased(NamedTuple):
    log: bytes
    ruling: ErasureEntry
    """For a damaged log, which is deleted, a stand-in for the record in the rule log."""
    plan: ErasurePlan | None = None


def erase(ctx: OperationContext, request: requests.Erase) -> Erasure:
    if not request.dry_run:
        ctx.check_writable()
    store = ctx.ledger.store
    try:
        done = _erase_user(ctx, request) if request.everything else _erase_in_space(ctx, request)
    except NotFound:
        if not request.dry_run:
            store.scrub()  # an earlier try may have erased it, and failed before the scrub
        raise
    is_scrubbed = request.dry_run or store.scrub()
    rows = [] if request.dry_run else [store.page(log, ruling.stored_at - 1, 1)[0] for log, ruling, _ in done]
    previews = [(plan, Ids(log)) for log, _, plan in done if plan and request.dry_run]
    damaged = ctx.tenant.incidents.problems() if request.everything else []
    nameless = [problem for problem in damaged if problem.user_id is None]
    return ctx.ledger.master.attest(
        Erasure,
        dry_run=request.dry_run,
        erased_at=to_datetime(max((ruling.recorded_at for _, ruling, _ in done), default=ctx.now)),
        reason=request.reason,
        facts=[Ids(log).of(position) for log, ruling, _ in done for position in ruling.claims],
        redacted=sum(ruling.redacted for _, ruling, _ in done),
        tips={row.log.hex(): Tip(position=row.position, hash=digest(row.header).hex()) for row in rows},
        unsure=[id_of(Ids(log), *place) for log, ruling, _ in done for place in ruling.unsure],
        sentences=[one for plan, ids in previews for one in erased_sentences(plan, ids)],
        unsure_sentences=[one for plan, ids in previews for one in unsure_sentences(plan, ids)],
        out_of_reach=[
            *_OUT_OF_REACH,
            *store.out_of_reach,
            *([] if is_scrubbed else [_BUSY_JOURNAL]),
            *(_UNREADABLE.format(problem.log) for problem in nameless),
        ],
    )


def _plan(view: View, request: requests.Erase) -> ErasurePlan:
    if request.before is None:
        plan = (
            ErasurePlan.of(view, request)
            if request.thread is None
            else ThreadErasure(view.state, request.thread)
        )
        keep_hidden(plan, view)
        return plan
    before = parse_time(request.before).start

    def is_old(turn: MessageEntry) -> bool:
        # Old history that has just been imported gets time to be read, since its facts are to stay.
        is_awaited = turn.position in view.state.unread and view.now - turn.recorded_at < DAY
        return turn.said_at < before and not (is_awaited and request.source == RETENTION)

    return AgeErasure(view.state, is_old)


def _erase_in_space(ctx: OperationContext, request: requests.Erase) -> list[_Erased]:
    with ctx.space() as space:

        def attempt() -> list[_Erased]:
            space.catch_up()
            log, state, now = space.log, space.state, space.time(ctx.now)
            if log and (earlier := _earlier(log, state, request)):
                return [earlier]
            view = View(state, space.ids, ctx.address, now)
            plan = _plan(view, request)
            if log is None or not plan.replacements:
                return []
            entries = plan.entries(request)
            sealed, done = _sealed(log, entries, request, now, space.rules_head, review_flag(view))
            if not request.dry_run:
                ctx.tenant.check_clock(now, log.chain.time)
                kept = vectors_to_keep(view, log, ctx.ledger.store, plan.replacements)
                ctx.ledger.append([sealed.commit._replace(kept_vectors=kept)])
                space.note_stored(log, sealed)
                space.unload()
            return [done._replace(plan=plan)]

        return ctx.retry_on_conflict(attempt, lambda: space.log)


def _erase_user(ctx: OperationContext, request: requests.Erase) -> list[_Erased]:
    """Blanks every body in each of the user's spaces, and replaces each space's key and name."""
    ledger, tenant, key = ctx.ledger, ctx.tenant, request.idempotency_key
    erased: list[Address] = []

    def attempt(is_locked: bool = False) -> list[_Erased]:
        tenant.catch_up()
        if tenant.log is None:
            return []
        rule_log, _, rules = tenant.current()
        # With the name gone, this is how a retry finds the spaces that its first try erased.
        target = [key, ctx.address.user_id, *([] if request.all_scopes else [ctx.address.scope])]
        trace = rule_log.hash("erasure", canonical(target)).hex() if key else None
        logs = [log for log, _ in tenant.logs()]
        retried = [log for log in logs if trace and log.secrets.erased_under == trace]
        own = [
            log
            for log in logs
            if log.secrets.user_id == ctx.address.user_id
            and (request.all_scopes or log.secrets.scope == ctx.address.scope)
        ]
        commits, done, damaged = [], [], repair.logs_with_damaged_listing(ctx, rule_log)
        erased.clear()
        for log in retried or own:
            try:
                found = [entry for _, _, entry in audited(log, ledger.rows(log.id)) if entry]
            except CorruptLog:
                if not is_locked:
                    raise WriteConflict from None  # a concurrent erasure looks like damage, so retry locked
                damaged.append(log.id)
                continue
            state = SpaceState(rules, sorted(found, key=attrgetter("position")))
            if earlier := _earlier(log, state, request):
                done.append(earlier)
                continue
            plan = ErasurePlan.of_everything(state)
            entries = plan.entries(request, whole_log=log.chain.position)
            keyless = log.changed(body_key=fresh_key(), user_id=None, scope=None, erased_under=trace)
            sealed, one = _sealed(keyless, entries, request, max(ctx.now, log.chain.time), rule_log.head)
            commits.append(sealed.commit._replace(listing=keyless.listing()))
            done.append(one._replace(plan=plan))
            erased.append(ctx.address._replace(scope=log.secrets.scope))
        if damaged:
            commit, record = repair.deletion(ctx, rule_log, damaged, request)
            commits.append(commit)
            ruling = ErasureEntry(by=request.source, blanked=(), redacted=len(damaged))
            ruling.stored_at, ruling.recorded_at = record.stored_at, tenant.time(ctx.now)
            done.append(_Erased(rule_log.id, ruling))
        if commits and not request.dry_run:
            tenant.check_clock(ctx.now)
            ledger.append(commits)
            for log_id in damaged:
                tenant.incidents.damaged.pop(log_id, None)
        return done

    def attempt_locked() -> list[_Erased]:
        with ledger.store.exclusive(None):  # the user may be writing in any of their scopes
            return attempt(is_locked=True)

    try:
        done = attempt()
    except WriteConflict:
        done = ctx.retry_on_conflict(attempt_locked, lambda: None)
    for address in erased:
        with ctx.at(address).space() as space:
            space.catch_up()  # drops the text from the cache, and lets a rollback be detected
    return done


def _earlier(log: Log, state: SpaceState, request: requests.Erase) -> _Erased | None:
    if request.idempotency_key is None:
        return None
    key_hash, fingerprint = receipts.identify(log, request)
    for entry in state.requests.get(key_hash, ()):
        receipts.check_same_request(entry, fingerprint)
        assert isinstance(entry, ErasureEntry)
        return _Erased(log.id, entry)
    return None


def _sealed(
    log: Log, entries: Sequence[Entry], request: requests.Erase, now: int, rules: Head, flags: int = 0
) -> tuple[PreparedCommit, _Erased]:
    ruling = entries[-1]
    assert isinstance(ruling, ErasureEntry)
    ruling.recorded_at = now
    if request.idempotency_key is not None:
        ruling.key_hash, ruling.request = receipts.identify(log, request)
    sealed = log.seal(entries, now, rules, flags | RELOAD)
    return sealed._replace(commit=sealed.commit._replace(blanks=ruling.blanked)), _Erased(log.id, ruling)
