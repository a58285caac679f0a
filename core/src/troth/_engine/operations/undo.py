"""`undo`: takes back a message, a fact or a ruling, with all that followed from it."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from operator import attrgetter

from troth._engine.context import OperationContext
from troth._engine.transaction import Transaction
from troth._model import requests
from troth._model.entries import ClaimEntry, Entry, MessageEntry, RulingEntry
from troth._model.enums import Outcome
from troth._model.errors import Conflict, NotFound
from troth._model.results import Receipt
from troth._rules.succession import TimelineClaim, item_of
from troth._state.space import SpaceState


def undo(ctx: OperationContext, request: requests.Undo) -> Receipt:
    def decide(tx: Transaction) -> None:
        entry = tx.view.entry(request.id)
        if not isinstance(entry, ClaimEntry | MessageEntry) or getattr(entry, "expired", False):
            raise NotFound(
                f"the id {request.id!r} belongs to no stored message or fact, so it can't be undone"
            )
        if entry.position in tx.state.undone:
            raise Conflict("this was undone already; to bring it back, state it again")
        _undo_all(tx, _mistakes(tx.state, entry), request.source, request.reason)

    return ctx.write(request, decide)


def _undo_all(tx: Transaction, mistakes: Iterable[Entry], by: str, reason: str | None) -> None:
    """Also reopens the proposals that lapsed because of them."""
    state = tx.state
    mistakes = [entry for entry in dict.fromkeys(mistakes) if entry.position not in state.undone]
    lapses = [ruling for entry in mistakes for ruling in _lapses_after(state, entry)]
    for entry in dict.fromkeys([*mistakes, *lapses, *_corrections(state, mistakes)]):
        tx.add(RulingEntry(verb="undo", target=entry.position, by=by, reason=reason, outcome=Outcome.UNDONE))


def _mistakes(state: SpaceState, entry: ClaimEntry | MessageEntry) -> list[Entry]:
    if isinstance(entry, MessageEntry):
        return [*_claims_from(state, entry), entry]
    repeats = _statements_of(state, entry)
    rulings = [
        ruling
        for claim in repeats
        for table in (state.approvals, state.dismissals)
        if (ruling := table.get(claim.position)) and ruling.verb != "lapse"
    ]
    if not rulings:
        return list(repeats)
    latest = max(rulings, key=lambda ruling: ruling.position)
    if state.is_correction(latest):
        return [state.entries[latest.target]]
    if latest.verb == "reject":
        # A side of a contest is rejected claim by claim, so its other claims have rulings of their own.
        key = TimelineClaim(entry).key
        same = (claim for claim in state.record_of(entry).claims if TimelineClaim(claim).key == key)
        rulings += [ruling for claim in same if (ruling := state.dismissals.get(claim.position))]
    return [
        ruling for ruling in rulings if (ruling.recorded_at, ruling.verb) == (latest.recorded_at, latest.verb)
    ]


def _corrections(state: SpaceState, mistakes: list[Entry]) -> Iterator[RulingEntry]:
    """A correction ("sorry, I meant") undoes an earlier claim. Undoing it must restore that claim."""
    for claim in mistakes:
        for other in state.record_of(claim).claims if isinstance(claim, ClaimEntry) and claim.message else ():
            ruling = state.undone.get(other.position)
            if (
                ruling
                and isinstance(claim, ClaimEntry)
                and ruling.message == claim.message
                and other not in mistakes
            ):
                yield ruling


def _claims_from(state: SpaceState, message: MessageEntry) -> Iterator[ClaimEntry]:
    """The claims that were read from a message, and those of an agent's that quote it."""
    for entry in state.log[bisect_right(state.log, message.position, key=attrgetter("position")) :]:
        if (
            isinstance(entry, ClaimEntry)
            and not entry.erased
            and message.position in (entry.message, entry.quote and entry.quote[0])
        ):
            yield entry


def _statements_of(state: SpaceState, claim: ClaimEntry) -> list[ClaimEntry]:
    """The claim with its repeats, which share its fact's id, and the rest of its group."""
    spans = state.record_of(claim).timeline.spans([item_of(claim)])
    repeats = [span.point.claim for span in spans if span.opener.claim is claim]
    return list(dict.fromkeys([*state.members(claim), *repeats]))


def _lapses_after(state: SpaceState, entry: Entry) -> Iterator[RulingEntry]:
    """A lapse is recorded in the same commit as the change that caused it."""
    claim = state.entries.get(entry.target) if isinstance(entry, RulingEntry) else entry
    if not isinstance(claim, ClaimEntry):
        return
    cause = state.approvals.get(entry.position, entry)
    for other in state.record_of(claim).claims:
        for member in state.members(other) if other.is_held else ():
            lapse = state.dismissals.get(member.position)
            if lapse and lapse.verb == "lapse" and lapse.recorded_at == cause.recorded_at:
                yield lapse
