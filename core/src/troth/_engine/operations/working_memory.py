"""An agent's working memory, and its record of what it knew: `observe`, `prune` and decisions."""

from collections.abc import Iterator, Mapping
from typing import Any

from troth._engine.context import OperationContext
from troth._engine.reconcile import entry_for, reconcile, said_at
from troth._engine.transaction import Transaction
from troth._engine.turns import without_secrets
from troth._model import requests
from troth._model.claims import Claim
from troth._model.entries import ClaimEntry, DecisionEntry, MessageEntry, RulingEntry, SkipEntry, Why
from troth._model.enums import Origin, Outcome, State
from troth._model.errors import Conflict, Denied, InvalidInput, NotFound
from troth._model.names import OWNER
from troth._model.results import Decision, Fact, Receipt, Verdict
from troth._model.slots import LESSON
from troth._model.times import to_datetime, utc_offset
from troth._recall.rendering import CHARS_PER_TOKEN, block, fact_line, note_line
from troth._recall.selection import BlockPart
from troth._rules.succession import TimelineClaim
from troth._state.notes import NoteRef
from troth._state.view import View


def observe(ctx: OperationContext, request: requests.Observe) -> Receipt:
    if not request.text.strip():
        raise InvalidInput("text: is empty")

    def decide(tx: Transaction) -> None:
        if request.origin == Origin.RECALLED:
            return tx.skip(SkipEntry(outcome=Outcome.IGNORED, why=Why.RECALLED))
        text = without_secrets(tx.state, request.text)
        tx.add(
            MessageEntry(
                text=text,
                kind=request.kind,
                tags=list(request.tags) or (),
                failed=request.failed,
                source=request.source,
                origin=Origin(request.origin),
                said_at=said_at(request.said_at, tx.now),
                offset=utc_offset(request.said_at),
                unsigned=request.source in tx.state.rules.signers,
                notes=[[0, len(text)]],
            )
        )
        return None

    return ctx.write(request, decide)


def prune(ctx: OperationContext, request: requests.Prune) -> Receipt:
    """Archiving a fact is a retraction, so the same gates apply. All of it applies or waits as one."""

    def decide(tx: Transaction) -> None:
        view, said = tx.view, said_at(request.said_at, tx.now)
        if request.origin == Origin.RECALLED:
            return tx.skip(SkipEntry(outcome=Outcome.IGNORED, why=Why.RECALLED))
        facts, notes = _to_archive(view, request)
        claims = [Claim(fact.subject, fact.predicate, fact.value, op="retract") for fact in facts]
        entries = [entry_for(tx, claim, request.source, request.origin, said) for claim in claims]
        for entry in entries:
            entry.archives = True
        saved = sum(map(len, map(fact_line, facts))) + sum(len(note_line(view.note(note))) for note in notes)
        if request.lesson and request.lesson.strip():
            lesson = entry_for(tx, Claim(OWNER, LESSON, request.lesson), request.source, request.origin, said)
            lesson.cites = tuple(dict.fromkeys(note.message.position for note in notes))
            entries.insert(0, lesson)
        reconcile(tx, entries)

        reported = [entry for entry in tx.reported if isinstance(entry, ClaimEntry | SkipEntry)]
        held = next(
            (entry for entry in reported if entry.outcome in (Outcome.PENDING, Outcome.QUARANTINED)), None
        )
        if (
            held is None
            and entries
            and not entries[0].archives
            and entries[0].outcome is Outcome.ADDED
            and entries[0] in reported
        ):
            saved -= len(fact_line(view.claim_as_fact(entries[0], State.CURRENT)))
        for note in notes:
            tx.add(
                RulingEntry(
                    verb="archive",
                    target=note.message.position,
                    note=None if note.text == note.message.text else note.start,
                    by=request.source,
                    outcome=held.outcome if held else Outcome.ARCHIVED,
                    group=(held.same_as or held.position) if held else None,
                )
            )
        if tx.entries and held is None:
            tx.entries[0].tokens_saved = max(0, saved // CHARS_PER_TOKEN)
        return None

    return ctx.write(request, decide)


def record_decision(ctx: OperationContext, request: requests.RecordDecision) -> Receipt:
    def decide(tx: Transaction) -> None:
        basis = [_basis_of(tx.view, _fact(tx.view, short_id)) for short_id in request.ids]
        tx.add(DecisionEntry(summary=request.summary, source=request.source, facts=basis))

    return ctx.write(request, decide)


def record_recall(ctx: OperationContext, recall: BlockPart) -> None:
    def decide(tx: Transaction) -> None:
        view = tx.view
        shown = [_basis_of(view, fact) for fact in (*recall.facts, *recall.history)]
        shown += [{"position": position} for position in recall.turns]
        # An erasure since the recall must not have its text written back.
        entries = [view.state.entries.get(one["position"]) for one in shown]
        if all(entry and not (entry.stands_for and entry.stored_at > ctx.read_up_to) for entry in entries):
            source = ctx.grant.name if ctx.grant else "user"
            tx.add(DecisionEntry(kind="recall", summary=block(recall.lines), source=source, facts=shown))

    if not ctx.services.read_only:
        ctx.write(None, decide)


def decisions(ctx: OperationContext, request: requests.Decisions) -> list[Decision]:
    with ctx.read(request.as_of) as view:
        entries = [entry for entry in view.state.decisions if entry.kind == request.kind]
        return [
            Decision(
                id=view.ids.of(entry.position),
                kind=entry.kind,
                summary=entry.summary,
                source=entry.source,
                recorded_at=to_datetime(entry.recorded_at),
                facts=list(_as_they_stood(view, entry)),
            )
            for entry in entries[0 if request.limit is None else max(0, len(entries) - request.limit) :]
        ]


def _to_archive(view: View, request: requests.Prune) -> tuple[list[Fact], list[NoteRef]]:
    facts: list[Fact] = []
    notes: list[NoteRef] = []
    for short_id in dict.fromkeys(request.ids):
        entry, start = view.entry(short_id), view.ids.parse(short_id)[1]
        if not isinstance(entry, MessageEntry):
            facts.append(_fact(view, short_id))
            if facts[-1].state not in (State.CURRENT, State.CONTESTED):
                raise Conflict(f"the fact {short_id} is {facts[-1].state}, so there is nothing to archive")
            continue
        named = [note for note in view.state.notes.get(entry.position, ()) if note.start == start]
        if start is None:
            named = [NoteRef(entry, 0, len(entry.text), ())]
        if not named:
            raise NotFound(f"no note has the id {short_id!r}")
        if entry.kind == "message" and entry.origin is Origin.DIRECT and request.origin != Origin.DIRECT:
            raise Denied(f"the note {short_id} is a person's word, which only a direct caller may archive")
        notes += [note for note in named if view.is_active(entry, note.start)]
    if notes and (view.rules.distrusts(request.source) or request.source in view.rules.signers):
        raise Denied(f"the source {request.source!r} is distrusted or must sign, so it can't archive notes")
    return facts, notes


def _fact(view: View, short_id: str) -> Fact:
    """The fact that a claim belongs to, as it stands."""
    claim = view.claim(short_id)
    record, own_id = view.state.record_of(claim), view.ids.of(claim.position)
    for fact in view.live_facts(record, record.timeline.items_touched_by(TimelineClaim(claim)))[0]:
        if fact.id == own_id or (
            fact.state is not State.PENDING and view.holds(claim) and fact.value == claim.value
        ):
            return fact
    retired = [*(fact for _, fact in view.past_and_present(record)), *view.off_the_timeline(record)]
    return next((fact for fact in retired if fact.id == own_id), None) or view.claim_as_fact(
        claim, State.SUPERSEDED
    )


def _basis_of(view: View, fact: Fact) -> Mapping[str, Any]:
    position = view.ids.parse(fact.id)[0]
    return {
        "position": position,
        "state": fact.state,
        "level": fact.verdict.level,
        "reasons": fact.verdict.reasons,
    }


def _as_they_stood(view: View, decision: DecisionEntry) -> Iterator[Fact]:
    for shown in decision.facts:
        if claim := view.state.claim_at(shown["position"]):
            yield view.claim_as_fact(
                claim, State(shown["state"]), Verdict(level=shown["level"], reasons=shown["reasons"])
            )
