"""`export` and `restore`. Both stream, a page of rows at a time."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from troth._engine.context import OperationContext
from troth._engine.operations.repair import restore_in_place
from troth._engine.operations.retention import expire_all
from troth._engine.operations.verification import unlisted_logs
from troth._ledger import codec
from troth._ledger.audit import audit, audited
from troth._ledger.chain import RELOAD, CorruptLog, Header
from troth._ledger.dump import DumpReader, DumpWriter, Section
from troth._ledger.keys import MasterKey
from troth._ledger.ledger import space_lookup
from troth._ledger.log import Log
from troth._ledger.store import Commit, Listing, Row, WriteConflict
from troth._model import requests
from troth._model.entries import Entry, RuleEntry
from troth._model.errors import Conflict, WrongKey
from troth._model.names import name_key
from troth._model.proofs import Restored
from troth._model.times import FOREVER, to_datetime
from troth._rules.rulebook import Rulebook
from troth._state.ids import Ids
from troth._text.redaction import readable

_ROWS_PER_COMMIT = 500
_MAX_BUFFERED_ROWS = 2000


def export(ctx: OperationContext, request: requests.Export) -> Iterator[str]:
    ledger = ctx.ledger
    expire_all(ctx)
    rule_log = ctx.tenant.ensure_stored(ctx.now)
    own_lookup = space_lookup(rule_log, ctx.address.user_id or "", ctx.address.scope)
    listed = [
        (listing, Header.unpack(last))
        for listing, last in ledger.store.listings(rule_log.id)
        if request.all_users
        or listing.log == rule_log.id
        or listing.lookup == own_lookup
        or ((log := ctx.tenant.unwrap(listing)) and log.secrets.user_id == ctx.address.user_id)
    ]
    listed.sort(key=lambda pair: pair[0].log != rule_log.id)
    return _lines(ctx, request, rule_log.id, listed)


def _lines(
    ctx: OperationContext,
    request: requests.Export,
    tenant: bytes,
    listed: list[tuple[Listing, Header | None]],
) -> Iterator[str]:
    """Each log is exported up to its length when the directory was read, so the dump is consistent."""
    writer, skipped = DumpWriter(ctx.ledger.master), []
    yield writer.heading(tenant, request.all_users, to_datetime(ctx.now))
    for listing, last in listed:
        rows = partial(_checked_rows, ctx, listing, last)
        log = None
        try:
            log = ctx.ledger.unwrap(listing)
            # A streamed line can't be taken back, so the whole log is checked before any of it is sent.
            checked = rows()
            held = list(islice(checked, _MAX_BUFFERED_ROWS))
            is_whole = not sum(1 for _ in checked)
        except CorruptLog as damage:
            skipped.append(ctx.tenant.incidents.note_damage(listing.log, damage, log))
            if listing.log == tenant or not request.all_users:
                raise
            continue
        is_readable = request.readable and (log.secrets.user_id is not None or request.all_users)
        names = {"user_id": log.secrets.user_id, "scope": log.secrets.scope} if is_readable else {}
        yield writer.listing(log, listing, **names)
        for row, _, entry in held if is_whole else rows():
            yield writer.row(row, **({"entry": _in_clear(log, entry)} if is_readable and entry else {}))
    for problem in [*skipped, *(unlisted_logs(ctx) if request.all_users else ())]:
        yield writer.skipped(problem, request.readable)
    yield writer.seal()


def _checked_rows(
    ctx: OperationContext, listing: Listing, last: Header | None
) -> Iterator[tuple[Row, Header, Entry | None]]:
    ledger = ctx.ledger
    tip = min(last.position, FOREVER) if last else FOREVER
    log = ledger.unwrap(listing)
    try:
        yield from audited(log, islice(ledger.rows(log.id), tip))
    except CorruptLog:
        later = (Header.unpack(row.header) for row in ledger.rows(log.id, after=tip))
        if not any(header and header != last and header.flags & RELOAD for header in later):
            raise
        if last and [row.header for row in ledger.store.page(log.id, max(tip - 1, 0), 1)] != [last.pack()]:
            raise
        raise Conflict("an erasure ran during the export; export again") from None
    if log.chain.last != last:
        # Either the last header gives a wrong position, which the whole log shows, or the store went back.
        audit(ledger.unwrap(listing), ledger.rows(log.id))
        raise Conflict("the store went back in time during the export; export again")


def _in_clear(log: Log, entry: Entry) -> dict[str, Any]:
    content: dict[str, Any] = codec.content_of(entry) | {"id": Ids(log.id).of(entry.position)}
    content["recorded_at"] = entry.recorded_at
    for name in content.keys() & {"recorded_at", "said_at"}:
        content[name] = to_datetime(content[name]).isoformat()
    if "text" in content:
        content["text"] = readable(content["text"])
    return content


def restore(ctx: OperationContext, request: requests.Restore) -> Restored:
    """Loads a dump in one transaction, which commits only after the dump's seal has been checked."""
    ctx.check_writable()
    ledger, reader = ctx.ledger, DumpReader(ctx.lines)
    master = ledger.master if request.key is None else MasterKey(request.key)
    if reader.heading.public_key != master.public_key.hex():
        raise WrongKey(
            "this dump was sealed under another master key; pass that one as key=, or set TROTH_KEY to it"
        )
    ctx.tenant.catch_up()
    if request.in_place:
        return restore_in_place(ctx, reader, master)
    loader = _DumpLoader(ctx, master)
    try:
        ledger.append(loader.commits(reader.sections()))
    except WriteConflict:
        raise Conflict(
            "restore goes only into empty spaces, and this store has written to one that the dump holds, "
            "or its rules changed meanwhile; nothing was changed. Restore into a new store, or "
            "to repair damaged users, restore in place"
        ) from None
    return Restored(spaces=loader.spaces, entries=loader.entries)


class _DumpLoader:
    def __init__(self, ctx: OperationContext, sealed_by: MasterKey) -> None:
        self._ctx, self._ledger, self._sealed_by = ctx, ctx.ledger, sealed_by
        self._rule_log: Log | None = None
        self._rules = Rulebook()
        if ctx.tenant.log:
            self._rule_log, _, self._rules = ctx.tenant.current()
        self._is_adopted = self._rule_log is not None
        self._present = (
            {listing.log for listing, _ in self._ledger.store.listings(self._rule_log.id)}
            if self._rule_log
            else set()
        )
        self.spaces = self.entries = 0

    def commits(self, sections: Iterable[Section]) -> Iterator[Commit]:
        for section in sections:
            source = Log.unwrap(self._sealed_by, section.listing)
            rules: list[RuleEntry] = []
            checked = audited(source, section.rows)
            # A rule log that is already here, or was set aside by an earlier restore, isn't stored twice.
            is_stored = not (source.id in self._present and source.secrets.user_id is None)
            while page := list(islice(checked, _ROWS_PER_COMMIT)):
                rules += [entry for _, _, entry in page if isinstance(entry, RuleEntry)]
                if is_stored:
                    rows, after = [row for row, _, _ in page], page[0][0].position - 1
                    yield Commit(
                        source.id, after, rows, listing=None if after else self._relisted(source).listing()
                    )
            if is_stored:
                self.entries += source.chain.position
                self.spaces += source.secrets.user_id is not None
                yield Commit(source.id, source.chain.position, listing=self._relisted(source).listing())
            if source.id == source.tenant:
                yield from self._take_rules(source, rules)

    def _relisted(self, source: Log) -> Log:
        """The same chain and keys, listed under this store's master key and this tenant."""
        master, name, secrets = self._ledger.master, self._ctx.tenant.name, source.secrets
        if self._rule_log is None:
            lookup = self._ledger.tenant_lookup(name)
        elif secrets.user_id is not None:
            lookup = space_lookup(self._rule_log, secrets.user_id, secrets.scope)
        else:
            lookup = os.urandom(16) if source.id == source.tenant else source.lookup
        adopted = source.chain.position if self._is_adopted else secrets.adopted
        log = source.rewrapped(master, lookup, tenant=name, adopted=adopted)
        log.tenant = self._rule_log.id if self._rule_log else source.id
        return log

    def _take_rules(self, source: Log, entries: list[RuleEntry]) -> Iterator[Commit]:
        """A new tenant takes the dump's rule log whole. Any other gains the rules that it lacks."""
        if self._rule_log is None:
            self._rule_log = self._relisted(source)
        elif missing := _missing(self._rules, entries):
            log = self._rule_log
            yield log.seal(missing, self._ctx.tenant.time(self._ctx.now)).commit


def _missing(rules: Rulebook, entries: list[RuleEntry]) -> list[RuleEntry]:
    """The dump's rules that this tenant lacks, except API keys, which must not gain access here."""
    lacking: dict[object, RuleEntry] = {}
    for entry in entries:
        content = entry.content
        if entry.rule == "slot" and (name := name_key(content["predicate"])) not in rules.declared:
            lacking["slot", name] = entry
        elif (
            entry.rule == "trust"
            and (scored := (content["source"], content["predicate"])) not in rules.scores
        ):
            lacking["trust", scored] = entry
        elif entry.rule == "signer" and content["source"] not in rules.signers:
            lacking["signer", content["source"]] = entry
        elif entry.rule == "policy" and not rules.has_policy:
            lacking["policy"] = entry
    return [RuleEntry(rule=entry.rule, content=entry.content, by=entry.by) for entry in lacking.values()]
