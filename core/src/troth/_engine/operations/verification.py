"""`checkpoint` and `verify`. Both go to the store itself, and trust nothing that is cached."""

from contextlib import suppress

from troth._engine.context import OperationContext
from troth._engine.incidents import problem_of
from troth._engine.space import rules_needed
from troth._ledger.audit import audit
from troth._ledger.chain import Chain, CorruptLog
from troth._ledger.dump import check_checkpoint, missing_spaces
from troth._ledger.ledger import Ledger
from troth._ledger.log import Log, unwrap_secrets
from troth._ledger.store import Listing
from troth._model import requests
from troth._model.errors import LedgerDamaged
from troth._model.proofs import Checkpoint, Problem, Tip, Verification
from troth._model.times import to_datetime


def checkpoint(ctx: OperationContext, request: requests.MakeCheckpoint) -> Checkpoint:
    ledger = ctx.ledger
    ctx.tenant.catch_up()
    rule_log = ctx.tenant.ensure_stored(ctx.now)
    tips = {}
    for listing, last in ledger.store.listings(rule_log.id):
        chain = Chain(listing.log, {})
        try:
            chain.resume(last)
        except CorruptLog as damage:
            ctx.tenant.incidents.note_damage(listing.log, damage, ctx.tenant.unwrap(listing))
            continue
        tips[listing.log.hex()] = Tip(position=chain.position, hash=chain.tip.hex())
    return ledger.master.attest(Checkpoint, tenant=rule_log.id.hex(), made_at=to_datetime(ctx.now), tips=tips)


def verify(ctx: OperationContext, request: requests.Verify) -> Verification:
    ledger, expected = ctx.ledger, request.checkpoint.tips if request.checkpoint else {}
    ledger.check_key()
    rule_listing = ledger.store.find(ledger.tenant_lookup(ctx.tenant.name))
    listings = [listing for listing, _ in ledger.store.listings(rule_listing.log)] if rule_listing else []
    present = {listing.log.hex() for listing in listings}
    if request.checkpoint:
        check_checkpoint(request.checkpoint, present, _public_keys(ledger, listings))

    incidents = ctx.tenant.incidents
    problems, entries, needed, rules_length = [], 0, 0, 0
    # The rule log goes last, so that it's at least as new as every space that refers to it.
    for listing in sorted(listings, key=lambda listing: listing.log == listing.tenant):
        log, problem = _audit(ledger, listing, expected.get(listing.log.hex()))
        if problem:  # look again, in case an erasure was under way
            log, problem = _audit(
                ledger, ledger.store.find(listing.lookup) or listing, expected.get(listing.log.hex())
            )
        if problem:
            ledger.check_key()  # what a rotation has just written looks like damage to the old key
            problems.append(_reported(ctx, listing.log, problem, log))
        else:
            incidents.damaged.pop(listing.log, None)
        entries += log.chain.position if log else 0
        if log and listing.log == listing.tenant:
            rules_length = needed if problem else log.chain.position
        elif log and not problem:
            needed = max(needed, rules_needed(log))
    if rule_listing and 0 < rules_length < needed:
        detail = f"the rule log ends at entry {rules_length}, but a later write saw entry {needed}"
        problems.append(
            Problem(kind="truncated", log=rule_listing.log.hex(), position=rules_length + 1, detail=detail)
        )

    problems += missing_spaces(expected.keys() - present)
    problems += unlisted_logs(ctx)
    for log_id in list(incidents.damaged):
        if all(problem.log != log_id.hex() for problem in problems):
            incidents.damaged.pop(log_id, None)  # another process has erased it
    _look_for_rollbacks(ctx)
    return Verification(
        ok=not problems,
        logs=len(listings),
        entries=entries,
        problems=problems,
        rollbacks=list(incidents.rollbacks),
    )


def unlisted_logs(ctx: OperationContext) -> list[Problem]:
    damage = CorruptLog("altered_directory", None, "is a log that has entries, but no place in the directory")
    return [ctx.tenant.incidents.note_damage(log, damage) for log in ctx.ledger.store.unlisted()]


def _audit(ledger: Ledger, listing: Listing, expected: Tip | None) -> tuple[Log | None, CorruptLog | None]:
    log = None
    try:
        log = Log.unwrap(ledger.master, listing)
        audit(log, ledger.rows(listing.log), expected)
    except CorruptLog as damage:
        return log, damage
    return log, None


def _reported(ctx: OperationContext, log_id: bytes, damage: CorruptLog, log: Log | None) -> Problem:
    """A log that only disagrees with a checkpoint is still served, so it isn't marked as damaged."""
    if damage.kind in ("truncated", "rewritten"):
        return problem_of(log_id, damage, log.secrets if log else None)
    return ctx.tenant.incidents.note_damage(log_id, damage, log)


def _look_for_rollbacks(ctx: OperationContext) -> None:
    with suppress(LedgerDamaged):
        ctx.tenant.catch_up()
    for space in ctx.services.spaces.of(ctx.tenant):
        with suppress(LedgerDamaged), space:
            if space.seen:
                space.catch_up()


def _public_keys(ledger: Ledger, listings: list[Listing]) -> set[str]:
    keys = {ledger.master.public_key.hex()}
    for listing in listings:
        with suppress(CorruptLog):  # the audit reports it
            keys.update(unwrap_secrets(ledger.master, listing).signers)
    return keys
