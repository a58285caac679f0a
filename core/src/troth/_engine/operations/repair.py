"""Repairs of a damaged log: `salvage`, `restore` in place, and deletion. The rule log records each."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Literal

from troth._engine.context import OperationContext
from troth._ledger.audit import audit, audited
from troth._ledger.chain import NEEDS_REVIEW, RELOAD, CorruptLog
from troth._ledger.dump import DumpReader
from troth._ledger.keys import MasterKey
from troth._ledger.ledger import space_lookup
from troth._ledger.log import Log, as_ranges
from troth._ledger.salvage import IntactPart, intact_part, mended
from troth._ledger.store import Commit, Listing, Row
from troth._model import requests
from troth._model.entries import ClaimEntry, Entry, ErasureEntry, MessageEntry, RuleEntry
from troth._model.errors import Conflict, NotFound
from troth._model.proofs import Repair, Restored

Action = Literal["salvage", "restore", "erase"]


def salvage(ctx: OperationContext, request: requests.Salvage) -> Repair:
    if not request.dry_run:
        ctx.check_writable()
    ledger, log_id = ctx.ledger, bytes.fromhex(request.log)

    def attempt() -> Repair:
        with ledger.store.exclusive(None):
            repairs = _RepairBatch(ctx, "salvage", request.source, request.reason)
            listing = repairs.listings.get(log_id)
            if log_id == repairs.rule_log.id:
                raise Conflict("log: is the tenant's rule log, and a rule that is dropped could open a gate")
            # A log with no listing may be any tenant's, so an API key can't reach it.
            if listing is None and (ctx.grant or log_id not in ledger.store.unlisted()):
                raise NotFound("log: this tenant has no such log; verify names the damaged ones")
            if listing and _is_sound(ctx, listing):
                raise Conflict("log: is not damaged, so there is nothing to salvage")
            log = listing and ctx.tenant.unwrap(listing)
            repair = repairs.add(log_id, log, list(ledger.rows(log_id)))
            if not request.dry_run:
                repairs.store()
            return repair

    return ctx.retry_on_conflict(attempt, lambda: None)


def restore_in_place(ctx: OperationContext, reader: DumpReader, sealed_by: MasterKey) -> Restored:
    ledger = ctx.ledger
    by = ctx.grant.name if ctx.grant else "admin"
    before = _RepairBatch(ctx, "restore", by)
    unlisted, found = set(ledger.store.unlisted()), []
    for section in reader.sections():
        source = Log.unwrap(sealed_by, section.listing)
        rows = [row for row, _, _ in audited(source, section.rows)]
        listing = before.listings.get(source.id)
        is_stray = source.id in unlisted and source.tenant == before.rule_log.id
        if source.id != source.tenant and (is_stray or (listing and not _is_sound(ctx, listing))):
            found.append((source, rows))

    def attempt() -> list[Repair]:
        with ledger.store.exclusive(None):
            repairs, done = _RepairBatch(ctx, "restore", by), []
            for source, dumped in found:
                listing = repairs.listings.get(source.id)
                if not (listing and _is_sound(ctx, listing)):
                    log = (listing and ctx.tenant.unwrap(listing)) or repairs.relisted(source)
                    stored = list(ledger.rows(source.id))
                    done.append(repairs.add(source.id, log, mended(stored, dumped)))
            repairs.store()
            return done

    done = ctx.retry_on_conflict(attempt, lambda: None)
    return Restored(spaces=len(done), entries=sum(repair.kept for repair in done), repairs=done)


def logs_with_damaged_listing(ctx: OperationContext, rule_log: Log) -> list[bytes]:
    """The logs that may be this space's, if its listing is damaged: the id in it may be wrong too."""
    ledger = ctx.ledger
    lookup = space_lookup(rule_log, ctx.address.user_id or "", ctx.address.scope)
    found = ctx.tenant.find(lookup)
    if found is None or ctx.tenant.unwrap(found):
        return []
    strays = [log for log in ledger.store.unlisted() if ledger.opens(found._replace(log=log))]
    return list(dict.fromkeys([found.log, *strays]))


def deletion(
    ctx: OperationContext, rule_log: Log, logs: Sequence[bytes], request: requests.Erase
) -> tuple[Commit, RuleEntry]:
    """The commit that deletes an erased user's damaged logs, and its last record."""
    records = [_record("erase", log, request.source, request.reason) for log in logs]
    commit = rule_log.seal(records, ctx.tenant.time(ctx.now)).commit
    return commit._replace(discards=logs), records[-1]


class _RepairBatch:
    """Replaces damaged logs with their intact parts, in one transaction."""

    def __init__(self, ctx: OperationContext, action: Action, by: str, reason: str | None = None) -> None:
        ctx.tenant.catch_up()
        if ctx.tenant.log is None:
            raise NotFound("this tenant has nothing stored, so there is nothing to repair")
        self._ctx, self._action, self._by, self._reason = ctx, action, by, reason
        self.rule_log = ctx.tenant.log
        self.listings = {one.log: one for one, _ in ctx.ledger.store.listings(self.rule_log.id)}
        self._discards: list[bytes] = []
        self._commits: list[Commit] = []
        self._records: list[RuleEntry] = []

    def relisted(self, source: Log) -> Log:
        """A dump's log, for a space whose listing here can't be read."""
        ledger, names = self._ctx.ledger, source.secrets
        lookup = space_lookup(self.rule_log, names.user_id, names.scope) if names.user_id else source.lookup
        if (holder := ledger.store.find(lookup)) and holder.log != source.id:
            if ledger.opens(holder):
                raise Conflict(
                    f"the user {names.user_id!r} has a new log beside the damaged {source.id.hex()}, and "
                    "the two can't be joined; salvage the damaged one, or restore the dump into a new store"
                )
            self._discards.append(holder.log)
        adopted = names.adopted if source.tenant == self.rule_log.id else source.chain.position
        log = source.rewrapped(ledger.master, lookup, tenant=self._ctx.tenant.name, adopted=adopted)
        return Log(ledger.master, log.id, self.rule_log.id, lookup, log.secrets)

    def add(self, log_id: bytes, log: Log | None, rows: Sequence[Row]) -> Repair:
        """Without `log` its key is lost, and nothing can be kept."""
        intact = intact_part(log, rows) if log else IntactPart([], [], set())
        kept = len(intact.rows) - len(intact.unexplained)
        lost = len(rows) - kept
        self._discards.append(log_id)
        if log and intact.rows:
            ends = {key: min(until, len(intact.rows)) for key, until in log.secrets.signers.items()}
            # A retired key must not be valid for the positions that are now free.
            log = log.changed(signers=ends)
            self._commits.append(Commit(log_id, 0, intact.rows, listing=log.listing()))
            self._commits.append(self._closing_commit(log, intact, lost))
        self._records.append(_record(self._action, log_id, self._by, self._reason, kept=kept, lost=lost))
        user_id, scope = (log.secrets.user_id, log.secrets.scope) if log else (None, None)
        return Repair(log=log_id.hex(), user_id=user_id, scope=scope, kept=kept, lost=lost)

    def store(self) -> None:
        if self._records:
            tenant = self._ctx.tenant
            tenant.check_clock(self._ctx.now)
            record = self.rule_log.seal(self._records, tenant.time(self._ctx.now)).commit
            first, *rest = *self._commits, record
            tenant.ledger.append([first._replace(discards=self._discards), *rest])
            for log in self._discards:
                tenant.incidents.damaged.pop(log, None)

    def _closing_commit(self, log: Log, intact: IntactPart, lost: int) -> Commit:
        """Records the new blanks. A lost entry may have changed any fact, so it puts them all in doubt."""
        now = max(self._ctx.now, log.chain.time)
        ordered = sorted(intact.entries, key=attrgetter("position"))
        claims = [entry.position for entry in ordered if isinstance(entry, ClaimEntry) and not entry.erased]
        entries: list[Entry] = []
        if lost and claims:
            entries.append(MessageEntry(text="", said_at=now, expired=True, notes=[[0, 0, *claims]]))
        entries.append(ErasureEntry(by=self._by, reason=self._reason, blanked=as_ranges(intact.unexplained)))
        return log.seal(entries, now, self.rule_log.head, RELOAD | NEEDS_REVIEW).commit


def _record(action: Action, log: bytes, by: str, reason: str | None, **counts: int) -> RuleEntry:
    return RuleEntry(
        rule="repair", content={"action": action, "log": log.hex(), "reason": reason, **counts}, by=by
    )


def _is_sound(ctx: OperationContext, listing: Listing) -> bool:
    ledger = ctx.ledger
    try:
        audit(ledger.unwrap(listing), ledger.rows(listing.log))
    except CorruptLog:
        return False
    return True
