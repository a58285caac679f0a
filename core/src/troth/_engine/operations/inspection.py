"""`inspect`: finds contested, stale, unsupported and look-alike facts, unread turns, and loops."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from troth._engine.context import OperationContext
from troth._model import requests
from troth._model.enums import State
from troth._model.errors import InvalidInput
from troth._model.names import name_key
from troth._model.results import Fact, Finding, FindingKind, Note
from troth._model.slots import FINISHED, INTENTION
from troth._model.times import parse_time
from troth._rules import verdict
from troth._rules.record import SlotRecord
from troth._rules.similarity import look_alike_pairs, same_failures
from troth._state.notes import NoteRef
from troth._state.view import View
from troth._text.words import words

_LOOP_LENGTH = 3


def inspect(ctx: OperationContext, request: requests.Inspect) -> list[Finding]:
    with ctx.read(request.as_of) as view:
        by_slot = {record: view.live_facts(record)[0] for record in view.state.records()}
        findings = [finding for record, facts in by_slot.items() for finding in _in_slot(view, record, facts)]
        return [*findings, *_unread(view), *_look_alikes(view, by_slot), *_loops(view)]


def _in_slot(view: View, record: SlotRecord, facts: list[Fact]) -> Iterator[Finding]:
    def finding(
        kind: FindingKind, what: str, suggestion: str, facts: list[Fact], notes: list[Note] | None = None
    ) -> Finding:
        summary = f"{record.subject}'s {record.predicate} {what}"
        return Finding(kind=kind, summary=summary, suggestion=suggestion, facts=facts, notes=notes or [])

    if contested := [fact for fact in facts if fact.state is State.CONTESTED]:
        yield finding("contested", "is contested", "Approve the value that is right.", contested)
    for fact in (fact for fact in facts if fact.state is State.CURRENT):
        reasons = fact.verdict.reasons
        if any(reason.startswith(verdict.STALE) for reason in reasons):
            yield finding(
                "stale", "is past its max_age", "Ask whether it still holds, and state it again.", [fact]
            )
        if {verdict.UNSUPPORTED.reason, verdict.CITES_RETIRED.reason, verdict.RESTORED.reason} & {*reasons}:
            yield finding(
                "unsupported", "has nothing to stand on", "Have a person confirm it, or retract it.", [fact]
            )
        if verdict.UNSURE.reason in reasons:
            yield finding(
                "low_confidence", "has a confidence under 0.5", "Confirm it, or retract it.", [fact]
            )
        if verdict.NOT_UNDERSTOOD.reason in reasons:
            runs = (run for run in view.holding(record) if view.ids.of(run.opener.claim.position) == fact.id)
            notes = [view.note(note) for run in runs for note in view.doubts(record, run.support)]
            yield finding(
                "unread",
                "may have been changed by a message",
                "State the value again, or reread the message with a model.",
                [fact],
                notes,
            )
        if record.predicate == INTENTION and _is_overdue(fact, view.now):
            yield finding(
                "overdue", "is past its due date", "Mark it done or cancelled, or give it a new date.", [fact]
            )


def _is_overdue(intention: Fact, now: int) -> bool:
    if isinstance(intention.value, dict) and intention.value.get("status") not in FINISHED:
        with suppress(InvalidInput):
            return parse_time(intention.value.get("due")).end <= now
    return False


def _unread(view: View) -> Iterator[Finding]:
    for _, message in sorted(view.state.unread.items()):
        yield Finding(
            kind="unread",
            summary=f"the message {view.ids.of(message.position)} has not been read",
            suggestion="Have it read, with `troth reread` or `memory.reread()`.",
            notes=[view.note(NoteRef(message, 0, len(message.text), ()))],
        )


def _look_alikes(view: View, by_slot: dict[SlotRecord, list[Fact]]) -> Iterator[Finding]:
    live = {record: facts for record, facts in by_slot.items() if facts}
    by_predicate: dict[str, dict[str, SlotRecord]] = defaultdict(dict)
    for record in live:
        by_predicate[name_key(record.predicate)][name_key(record.subject)] = record

    for one, other in look_alike_pairs(by_predicate):
        if not (view.rules.slot(one) and view.rules.slot(other)):
            for subject in sorted(by_predicate[one].keys() & by_predicate[other].keys()):
                first, second = by_predicate[one][subject], by_predicate[other][subject]
                yield Finding(
                    kind="look_alike",
                    summary=f"{first.subject} has both {first.predicate} and {second.predicate}",
                    suggestion="If they mean the same, declare one slot with the other as its alias.",
                    facts=[*live[first], *live[second]],
                )


def _loops(view: View) -> Iterator[Finding]:
    failures = [
        note
        for notes in view.state.notes.values()
        for note in notes
        if note.message.failed and view.is_active(note.message, note.start)
    ]
    for indexes in same_failures([(words(note.text), note.message.tags) for note in failures]):
        if len(indexes) >= _LOOP_LENGTH:
            yield Finding(
                kind="loop",
                summary=f"the same attempt has failed {len(indexes)} times",
                suggestion="Prune these with a lesson, and try another way.",
                notes=[view.note(failures[index]) for index in indexes],
            )
