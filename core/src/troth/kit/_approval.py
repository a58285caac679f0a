"""Asks a person to approve a held change or a blocked tool call, while the framework pauses the run."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from troth._client.memory import Memory
from troth._model.enums import Outcome
from troth._model.errors import Conflict, Denied, InvalidInput, NotFound
from troth._model.fields import check_id
from troth._model.results import Fact, Receipt
from troth.kit._block import inline
from troth.kit._errors import logger
from troth.kit._messages import digest
from troth.kit._tool_output import masked_receipt, proposal_line, receipt_text

SUMMARY_CHARS = 2000
NOT_ASKED = "No answer from a person applies: what they were asked is something else. Try again to ask."
UNDECIDED = "A person was asked, and hasn't decided."


class ApprovalAnswer(NamedTuple):
    """A person's ruling."""

    approved: bool
    by: str = "reviewer"
    reason: str | None = None

    @classmethod
    def of(cls, given: object) -> "ApprovalAnswer | None":
        """Reads True, False, "approve", "reject" or a mapping of the fields. Anything else is no answer."""
        fields = given if isinstance(given, Mapping) else {"approved": given}
        said, reason = fields.get("approved"), fields.get("reason")
        if isinstance(said, bool) or said in ("approve", "reject"):
            with suppress(ValueError):
                by = check_id(str(fields.get("by") or "reviewer"))
                return cls(said in (True, "approve"), by, None if reason is None else str(reason))
        return None


@dataclass(frozen=True)
class Approval:
    """The framework's way to ask, for one tool call. The call is run again once there is an answer."""

    id: str
    """The same when the call is run again, and different for any other. It gets one question."""
    ask: Callable[[str], ApprovalAnswer | None]
    """Given the question, returns the answer. Until there is one, it pauses the run or returns None."""

    def register(self, memory: Memory, call: object, question: str) -> bool:
        """Records the question. Returns False if this call has already asked a different one."""
        summary = f"{self._heading(call)} {question}"
        if len(summary) > SUMMARY_CHARS:
            summary = f"{summary[:SUMMARY_CHARS]}… ({digest(question)})"
        try:
            memory.record_decision(
                summary, source="agent", origin="inferred", idempotency_key=f"question:{digest(self.id)}"
            )
        except Conflict:
            return False
        return True

    def was_asked(self, memory: Memory, call: object = None) -> bool:
        """Whether its question is on record. If not, a framework's "approved" answered something else."""
        return any(each.summary.startswith(self._heading(call)) for each in memory.decisions())

    def _heading(self, call: object) -> str:
        start = f"Asked a person ({digest(self.id)[:12]}"
        return start if call is None else f"{start}-{digest(call)[:12]}):"


def rule_on_held(memory: Memory, receipt: Receipt, approval: Approval, call: object) -> str | None:
    """Asks a person about a write's held changes. Returns the text for the model, or None if none is held."""
    held = {each.id for each in receipt.changes if each.outcome in (Outcome.PENDING, Outcome.CONTESTED)}
    if not held:
        return None
    waiting = memory.pending()
    groups = {fact.group or fact.id: fact for fact in waiting if fact.id in held}
    if not groups:
        return "A person has decided on this change elsewhere. Call `recall` to see what holds."
    lines = [proposal_line(memory, fact) for fact in waiting if (fact.group or fact.id) in groups]
    question, unchanged = "\n".join(["Apply this change to memory?", *lines]), receipt_text(receipt, "")
    if not approval.register(memory, call, question):
        return f"{unchanged}\n{NOT_ASKED}"
    if (answer := approval.ask(question)) is None:
        return f"{unchanged}\n{UNDECIDED}"
    applied = receipt.model_copy(update={"changes": [one for one in receipt.changes if one.id not in held]})
    return "\n".join([receipt_text(applied, ""), *_rule(memory, list(groups.values()), answer)]).strip()


def _rule(memory: Memory, facts: Sequence[Fact], answer: ApprovalAnswer) -> list[str]:
    rule, verb = (memory.approve, "approved") if answer.approved else (memory.reject, "rejected")
    lines = []
    for fact in facts:
        try:
            receipt = rule(fact.id, source=answer.by, reason=answer.reason, displaces=fact.displaces)
        except (Conflict, Denied, InvalidInput, NotFound) as error:
            logger.error("A person's ruling on %s could not be stored: %s", fact.id, error)
            lines.append(
                f"not applied: a person's answer could not be stored ({inline(type(error).__name__)})."
            )
        else:
            lines.append(f"A person {verb} it. {receipt_text(masked_receipt(memory, receipt), '')}")
    return lines
