"""`checkpoint` and `verify`. Both go to the store itself, and trust nothing that is cached."""

from contextlib import suppress

from troth._engine.call import Call
from troth._engine.space import rules_needed
from troth._ledger.audit import audited
from troth._ledger.chain import Broken, Chain
from troth._ledger.dump import check_checkpoint, missing_spaces
from troth._ledger.ledger import Ledger
from troth._ledger.log import Log, unwrap_secrets
from troth._ledger.store import Listing
from troth._model import requests
from troth._model.proofs import Checkpoint, Problem, Tip, Verification
from troth._model.times import to_datetime


def checkpoint(call: Call, request: requests.MakeCheckpoint) -> Checkpoint:
    ledger = call.engine.ledger
    call.tenant.catch_up()
    rule_log = call.tenant.ensure_stored(call.now)
    tips = {}
    for listing, last in ledger.store.listings(rule_log.id):
        chain = Chain(listing.log, {})
        chain.resume(last)
        tips[listing.log.hex()] = Tip(position=chain.position, hash=chain.tip.hex())
    return ledger.master.attest(
        Checkpoint, tenant=rule_log.id.hex(), made_at=to_datetime(call.now), tips=tips
    )


def verify(call: Call, request: requests.Verify) -> Verification:
    ledger, expected = call.engine.ledger, request.checkpoint.tips if request.checkpoint else {}
    ledger.check_key()
    rule_listing = ledger.store.find(ledger.tenant_lookup(call.tenant.name))
    listings = [listing for listing, _ in ledger.store.listings(rule_listing.log)] if rule_listing else []
    present = {listing.log.hex() for listing in listings}
    if request.checkpoint:
        check_checkpoint(request.checkpoint, present, _public_keys(ledger, listings))

    problems, entries, needed, rules_length = [], 0, 0, 0
    # The rule log goes last, so that it's at least as new as every space that refers to it.
    for listing in sorted(listings, key=lambda listing: listing.log == listing.tenant):
        log, problem = _audit(ledger, listing, expected.get(listing.log.hex()))
        if problem:  # look again, in case an erasure was under way
            log, problem = _audit(
                ledger, ledger.store.find(listing.lookup) or listing, expected.get(listing.log.hex())
            )
        problems += [problem] if problem else []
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

    if problems:
        ledger.check_key()  # what a rotation has just written looks like damage to the old key
    problems += missing_spaces(expected.keys() - present)
    for stray in ledger.store.unlisted():
        detail = "this log has entries, but no place in the directory"
        problems.append(Problem(kind="altered_directory", log=stray.hex(), position=None, detail=detail))
    return Verification(ok=not problems, logs=len(listings), entries=entries, problems=problems)


def _audit(ledger: Ledger, listing: Listing, expected: Tip | None) -> tuple[Log | None, Problem | None]:
    log = None
    try:
        log = Log.unwrap(ledger.master, listing)
        for _ in audited(log, ledger.rows(listing.log), expected):
            pass
    except Broken as damage:
        owner = {"user_id": log.secrets.user_id, "scope": log.secrets.scope} if log else {}
        return log, Problem(
            kind=damage.kind, log=listing.log.hex(), position=damage.position, detail=damage.detail, **owner
        )
    return log, None


def _public_keys(ledger: Ledger, listings: list[Listing]) -> set[str]:
    keys = {ledger.master.public_key.hex()}
    for listing in listings:
        with suppress(Broken):  # the audit reports it
            keys.update(unwrap_secrets(ledger.master, listing).signers)
    return keys
