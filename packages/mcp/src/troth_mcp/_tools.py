"""The tools that only MCP has, and the permission that each tool needs. The rest come from the kit."""

from collections.abc import Collection
from typing import Annotated, Any

from pydantic import Field

from troth import Change, Denied, Event, Fact, Memory, NotFound, Outcome, Receipt
from troth._service import Permission, block, inline, quoted, receipt_text, slot
from troth.kit import Arguments, Reply, Tool, toolset
from troth_mcp import _outputs as outputs
from troth_mcp._masking import masked

Id = Annotated[str, Field(description="The id of the fact, as `pending` gives it.")]
Reason = Annotated[str | None, Field(description="Why. It stays on record.")]
Voice = dict[str, Any]

_PAGE_SIZE = 50


class PendingArguments(Arguments):
    """List the changes that wait for a person, and the values that are contested. None is a fact."""

    def answer(self, memory: Memory, voice: Voice) -> Reply:
        waiting = masked(memory, memory.pending())
        lines = [f"- {fact.state}, id {fact.id}: {describe_proposal(fact)}" for fact in waiting]
        return Reply(_listed("None of these holds yet.", lines, "Nothing is waiting."), waiting[:_PAGE_SIZE])


class InspectArguments(Arguments):
    """Find what deserves a look: facts that are contested, stale or unsupported, and unread messages."""

    def answer(self, memory: Memory, voice: Voice) -> Reply:
        found = memory.inspect()
        lines = [f"- {one.kind}: {inline(one.summary)} Suggestion: {inline(one.suggestion)}" for one in found]
        page = [one.model_copy(update={"facts": masked(memory, one.facts)}) for one in found[:_PAGE_SIZE]]
        return Reply(_listed("Findings:", lines, "Nothing needs a look."), page)


class ChangesArguments(Arguments):
    """List what has changed in memory, oldest first. This is the past: use `recall` for what holds now."""

    after: Annotated[str | None, Field(description="The cursor that the last call gave.")] = None

    def answer(self, memory: Memory, voice: Voice) -> Reply:
        feed = memory.changes(self.after if self.after and self.after != "0" else 0, limit=_PAGE_SIZE)
        lines = [_event_line(event) for event in masked(memory, feed.events)]
        listed = _listed("Past events. A value here may no longer hold.", lines, "Nothing has changed.")
        return Reply(f"{listed}\nCursor: {feed.cursor}", feed)


class AskPersonArguments(Arguments):
    """Put a pending or contested change to the person, who approves or rejects it in a dialog."""

    read_only = False

    id: Id

    def answer(self, memory: Memory, voice: Voice) -> Reply:
        """Only reports the change as held. The server then asks the person about every held change."""
        fact = _waiting(memory, self.id)
        held = Change(
            outcome=Outcome(fact.state),
            reason=fact.reason or "sources disagree",
            **fact.model_dump(include={"id", "subject", "predicate", "value"}),
        )
        return _receipt(memory, Receipt(changes=[held]))


class ApproveArguments(Arguments):
    """Apply a pending change, or pick one side of a contest. You can't approve your own proposal."""

    read_only = False

    id: Id
    reason: Reason = None

    def answer(self, memory: Memory, voice: Voice) -> Reply:
        # Over HTTP a ruling carries the key's name, so the engine can't see that it's the same model.
        if _waiting(memory, self.id).source == voice["source"]:
            raise Denied("you proposed this, and nobody approves their own proposal")
        return _receipt(memory, memory.approve(self.id, reason=self.reason, source=voice["source"]))


class RejectArguments(Arguments):
    """Turn down a pending change, or one side of a contest."""

    read_only = False

    id: Id
    reason: Reason = None

    def answer(self, memory: Memory, voice: Voice) -> Reply:
        return _receipt(memory, memory.reject(self.id, reason=self.reason, source=voice["source"]))


class VerifyArguments(Arguments):
    """Check that nothing stored has been altered."""

    def answer(self, memory: Memory, voice: Voice) -> Reply:
        result = memory.verify()
        damage = ", ".join(problem.kind for problem in result.problems)
        return Reply(f"All {result.entries} entries are sound." if result.ok else f"Damaged: {damage}.", None)


class TrustArguments(Arguments):
    """Score a source. Under the trust floor, all that it said is quarantined."""

    read_only = False

    source: Annotated[str, Field(description="The source's name.")]
    score: Annotated[float, Field(description="From -1 to 1. An unrated source has 0.5.")]
    predicate: Annotated[str | None, Field(description="Only for this attribute.")] = None

    def answer(self, memory: Memory, voice: Voice) -> Reply:
        receipt = memory.trust(self.source, self.score, self.predicate or None)
        return Reply(f"The trust in {inline(self.source)} is now {self.score:g}.", receipt)


class EraseArguments(Arguments):
    """Remove a subject, or one of its attributes, for good and from the history too. It can't be undone."""

    read_only = False

    subject: Annotated[str, Field(description="Whom or what to erase.")]
    predicate: Annotated[str | None, Field(description="Only this attribute.")] = None
    reason: Reason = None

    def answer(self, memory: Memory, voice: Voice) -> Reply:
        erased = memory.erase(
            self.subject, self.predicate or None, reason=self.reason, source=voice["source"]
        )
        return Reply(f"Erased {len(erased.facts)} claims, and words in {erased.redacted} messages.", None)


# Each tool, with the permission that it needs and the type of its structured output.
TOOLS: dict[str, tuple[Permission, type[outputs.Output]]] = {
    "remember": (Permission.WRITE, outputs.ChangesOutput),
    "recall": (Permission.READ, outputs.FactsOutput),
    "history": (Permission.READ, outputs.FactsOutput),
    "forget": (Permission.WRITE, outputs.ChangesOutput),
    "check_before_act": (Permission.READ, outputs.CheckOutput),
    "prune": (Permission.WRITE, outputs.ChangesOutput),
    "pending": (Permission.READ, outputs.FactsOutput),
    "inspect": (Permission.READ, outputs.FindingsOutput),
    "changes": (Permission.READ, outputs.FeedOutput),
    "ask_person": (Permission.READ, outputs.ChangesOutput),
    "approve": (Permission.RULE, outputs.ChangesOutput),
    "reject": (Permission.RULE, outputs.ChangesOutput),
    "verify": (Permission.AUDIT, outputs.Output),
    "trust": (Permission.ADMINISTER, outputs.ChangesOutput),
    "erase": (Permission.ADMINISTER, outputs.Output),
}
_MCP_ONLY: dict[str, type[Arguments]] = {
    "pending": PendingArguments,
    "inspect": InspectArguments,
    "changes": ChangesArguments,
    "ask_person": AskPersonArguments,
    "approve": ApproveArguments,
    "reject": RejectArguments,
    "verify": VerifyArguments,
    "trust": TrustArguments,
    "erase": EraseArguments,
}


def tools_for(permissions: Collection[Permission], source: str, origin: str) -> dict[str, Tool]:
    names = [name for name, (needed, _) in TOOLS.items() if needed in permissions]
    shared = toolset(source=source, origin=origin, include=[name for name in names if name not in _MCP_ONLY])
    own = [Tool(name, _MCP_ONLY[name], source, origin) for name in names if name in _MCP_ONLY]
    return {tool.name: tool for tool in (*shared, *own)}


def describe_proposal(fact: Fact) -> str:
    old = ", ".join(map(quoted, fact.displaces)) or "nothing"
    ended = "ended" if fact.value is None else f"no longer {quoted(fact.value)}"
    new = ended if fact.op == "retract" else quoted(fact.value)
    about = [f"from {inline(fact.source)}", *([inline(fact.reason)] if fact.reason else [])]
    quote = f" Quote: {quoted(fact.evidence)}" if fact.evidence else ""
    return f"{slot(fact.subject, fact.predicate)}: {old} → {new} ({'; '.join(about)}).{quote}"


def _waiting(memory: Memory, id: str) -> Fact:
    if fact := next((fact for fact in memory.pending() if fact.id == id), None):
        return fact
    raise NotFound(f"nothing waits under the id {id!r}; `pending` lists what does")


def _receipt(memory: Memory, receipt: Receipt) -> Reply:
    receipt = receipt.model_copy(update={"changes": masked(memory, receipt.changes)})
    return Reply(receipt_text(receipt, "Nothing changed."), receipt)


def _event_line(event: Event) -> str:
    what = slot(event.subject, event.predicate) if event.subject and event.predicate else inline(event.reason)
    value = "" if event.value is None else f" = {quoted(event.value)}"
    return f"- {event.at:%Y-%m-%d %H:%M}: {what}{value} (outcome then: {event.outcome})"


def _listed(heading: str, lines: list[str], if_empty: str) -> str:
    more = [f"{len(lines) - _PAGE_SIZE} more are left out."] if len(lines) > _PAGE_SIZE else []
    return block(heading, *lines[:_PAGE_SIZE], *more) if lines else if_empty
