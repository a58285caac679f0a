"""Stores claims and messages, and counts the outcomes."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from troth import Claim, Conflict, Denied, InvalidInput, Memory, Outcome, Receipt, Unauthenticated
from troth._service import MAX_BATCH, Remember
from troth_cli._importing.interpreter import ImportItem
from troth_cli._importing.report import ALREADY_IMPORTED, NO_FACT, REPLY, Report

_BATCH_CHARS = 4 << 20  # well inside a server's limit on a request


class RowRejected(Exception):
    """The store refused a row, which the report names."""


@dataclass
class Sender:
    """Sends one user's items."""

    memory: Memory
    report: Report
    advance: Callable[[int], None]
    skip_bad_rows: bool = False
    dry_run: bool = False
    legacy_memory: Memory | None = None
    """Where Troth 0.1 put these items, if that was another scope."""

    def send(self, items: list[ImportItem]) -> None:
        """Empties the list as it goes, to free memory while the store's cache grows."""
        # This fails at once for a key that may not write, and gives the time by the store's clock.
        started = self.memory.write([], dry_run=True).recorded_at
        while items:
            for batch in batches(items[:MAX_BATCH]):
                self._send(batch, started)
            del items[:MAX_BATCH]

    def _send(self, batch: Sequence[ImportItem], started: datetime | None) -> None:
        try:
            if isinstance(message := batch[0].request, Remember):
                self._count(batch[0], self._remember(message, batch[0].legacy_key, started))
            else:
                for item, change in zip(batch, self._write(batch, self.dry_run).changes, strict=True):
                    is_old = change.outcome is Outcome.UNCHANGED and change.id is None
                    self._count(item, [ALREADY_IMPORTED if is_old else change.outcome.value])
            self.advance(len(batch))
        except Unauthenticated:
            raise
        except (InvalidInput, Denied) as error:
            # A batch is refused whole, at its first bad claim.
            if self.skip_bad_rows and len(batch) > 1:
                self._send(batch[: len(batch) // 2], started)
                self._send(batch[len(batch) // 2 :], started)
                return
            first = bisect_left(range(1, len(batch)), True, key=lambda size: self._refuses(batch[:size]))
            self.report.reject(batch[first].line, error)
            if not self.skip_bad_rows:
                raise RowRejected from error

    def _remember(self, message: Remember, legacy_key: str | None, started: datetime | None) -> list[str]:
        trial = replace(message, idempotency_key=legacy_key, dry_run=True, read=False) if legacy_key else None
        if (trial and not _remember_if_new(self.legacy_memory or self.memory, trial, started)) or not (
            receipt := _remember_if_new(self.memory, message, started)
        ):
            return [ALREADY_IMPORTED]
        is_reply = any(turn.role == "assistant" for turn in receipt.turns)
        return [change.outcome.value for change in receipt.changes] or [REPLY if is_reply else NO_FACT]

    def _write(self, batch: Sequence[ImportItem], dry_run: bool) -> Receipt:
        return self.memory.write(
            [item.request for item in batch if isinstance(item.request, Claim)], dry_run=dry_run
        )

    def _refuses(self, batch: Sequence[ImportItem]) -> bool:
        try:
            self._write(batch, dry_run=True)
        except (InvalidInput, Denied):
            return True
        return False

    def _count(self, item: ImportItem, outcomes: list[str]) -> None:
        self.report.sent += 1
        for outcome in outcomes:
            self.report.outcomes[outcome] += 1
        if item.request.said_at is None and ALREADY_IMPORTED in outcomes:
            self.report.notice(
                "An undated row is imported once; if it is news again, date it with --said-at."
            )


def _remember_if_new(memory: Memory, message: Remember, started: datetime | None) -> Receipt | None:
    try:
        receipt = memory.remember(**vars(message))
    except Conflict:  # imported before, with another zone, origin or metadata
        return None
    return None if started and receipt.recorded_at and receipt.recorded_at < started else receipt


def batches(items: Sequence[ImportItem]) -> Iterator[Sequence[ImportItem]]:
    """Batches consecutive claims. Each message is a batch of its own."""
    start = size = 0
    for end, item in enumerate(items, 1):
        size += len(str(item.request.value)) if isinstance(item.request, Claim) else _BATCH_CHARS
        is_last = end == len(items) or isinstance(items[end].request, Remember)
        if is_last or size >= _BATCH_CHARS or end - start == MAX_BATCH:
            yield items[start:end]
            start, size = end, 0


def copy_for_dry_run(memory: Memory, scratch: Memory, spaces: Iterable[tuple[str, str | None]]) -> None:
    """Copies a store's rules and current facts into an empty scratch store."""
    rules = memory.rules()
    scratch.declare([replace(slot, gate=None) for slot in rules.slots])  # these facts are approved already
    for space in spaces:
        claims = [
            Claim(
                *(fact.subject, fact.predicate, fact.value),
                op=fact.op,
                item=fact.item,
                valid_from=fact.valid_from if fact.precision else None,
                source=fact.source,
                origin="direct" if fact.ruled_by else fact.origin,
                said_at=fact.said_at,
            )
            for fact in memory.for_user(*space).facts(state=["current", "contested", "scheduled"])
        ]
        for start in range(0, len(claims), MAX_BATCH):
            scratch.for_user(*space).write(claims[start : start + MAX_BATCH])
    scratch.declare(rules.slots)
    scratch.set_policy(rules.policy)
    for source, scores in rules.trust.items():
        for predicate, score in scores.items():
            scratch.trust(source, score, None if predicate == "*" else predicate)
