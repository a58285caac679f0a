"""Stores claims and messages, and counts what became of them."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from troth import Claim, Conflict, Denied, InvalidInput, Memory, Outcome, Receipt, Unauthenticated
from troth._service import MAX_BATCH, Remember
from troth_cli._importing.meaning import Item
from troth_cli._importing.report import ALREADY_IMPORTED, NO_FACT, REPLY, Report

_BATCH_CHARS = 4 << 20  # well inside a server's limit on a request


class Refused(Exception):
    """The store refused a row, which the report names."""


@dataclass
class Sender:
    """Sends one user's items."""

    memory: Memory
    report: Report
    advance: Callable[[int], None]
    skip_bad_rows: bool = False
    dry_run: bool = False
    former: Memory | None = None
    """Where Troth 0.1 put these items, if that was another scope."""

    def send(self, items: list[Item]) -> None:
        """Empties the list as it goes, since the store's own copy grows meanwhile."""
        # This fails at once for a key that may not write, and gives the time by the store's clock.
        started = self.memory.write([], dry_run=True).recorded_at
        while items:
            for batch in batches(items[:MAX_BATCH]):
                self._send(batch, started)
            del items[:MAX_BATCH]

    def _send(self, batch: Sequence[Item], started: datetime | None) -> None:
        try:
            if isinstance(message := batch[0].said, Remember):
                self._count(batch[0], self._remember(message, batch[0].former_key, started))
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
                raise Refused from error

    def _remember(self, message: Remember, former_key: str | None, started: datetime | None) -> list[str]:
        trial = replace(message, idempotency_key=former_key, dry_run=True, read=False) if former_key else None
        if (trial and not _if_new(self.former or self.memory, trial, started)) or not (
            receipt := _if_new(self.memory, message, started)
        ):
            return [ALREADY_IMPORTED]
        is_reply = any(turn.role == "assistant" for turn in receipt.turns)
        return [change.outcome.value for change in receipt.changes] or [REPLY if is_reply else NO_FACT]

    def _write(self, batch: Sequence[Item], dry_run: bool) -> Receipt:
        return self.memory.write(
            [item.said for item in batch if isinstance(item.said, Claim)], dry_run=dry_run
        )

    def _refuses(self, batch: Sequence[Item]) -> bool:
        try:
            self._write(batch, dry_run=True)
        except (InvalidInput, Denied):
            return True
        return False

    def _count(self, item: Item, outcomes: list[str]) -> None:
        self.report.sent += 1
        for outcome in outcomes:
            self.report.outcomes[outcome] += 1
        if item.said.said_at is None and ALREADY_IMPORTED in outcomes:
            self.report.notice(
                "An undated row is imported once; if it is news again, date it with --said-at."
            )


def _if_new(memory: Memory, message: Remember, started: datetime | None) -> Receipt | None:
    try:
        receipt = memory.remember(**vars(message))
    except Conflict:  # it came before, with another zone, origin or details
        return None
    return None if started and receipt.recorded_at and receipt.recorded_at < started else receipt


def batches(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """Claims go together, and each message alone."""
    start = size = 0
    for end, item in enumerate(items, 1):
        size += len(str(item.said.value)) if isinstance(item.said, Claim) else _BATCH_CHARS
        is_last = end == len(items) or isinstance(items[end].said, Remember)
        if is_last or size >= _BATCH_CHARS or end - start == MAX_BATCH:
            yield items[start:end]
            start, size = end, 0


def copy_for_rehearsal(memory: Memory, scratch: Memory, spaces: Iterable[tuple[str, str | None]]) -> None:
    """Gives an empty store the rules of a real one, and the facts that hold there."""
    rules = memory.rules()
    scratch.declare([replace(slot, gate=None) for slot in rules.slots])  # what holds has passed its gate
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
